"""Calling a component, and holding its answer to the contract."""

import contextlib
import math
import operator
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from sudmad_bench.components import (
    AnswerMetric,
    CollectiveMetric,
    Decomposer,
    MergeStrategy,
    Metric,
    PooledMetric,
    TrainedDecomposer,
)
from sudmad_bench.errors import InputError, Unsupported
from sudmad_bench.labels import majority_labels, with_range_held
from sudmad_bench.model import (
    UNASSIGNED,
    Corpus,
    Decomposition,
    Example,
    Labels,
    Layout,
    Problem,
    Reason,
    Truth,
    Verdict,
)
from sudmad_bench.plugin.known_writers import impose_known
from sudmad_bench.plugin.loading import in_plugin_folder

_LARGEST_LABEL = 2**31 - 1  # What an SQL INTEGER holds.
SIGNS_AS_AUTHORS = (
    "The labels -1 and +1 were read as two authors. To leave sentences unassigned, number the"
    " authors from 0, or return an sb.Decomposition."
)
SIGN_AS_UNASSIGNED = (
    "The label -1 was read as unassigned. If it stands for an author, number the authors from 0."
)


class ContractError(Exception):
    """A component gave an answer of the wrong form."""


@dataclass(frozen=True)
class Score:
    """A metric's value for one problem, with the counts or observations behind it, if any."""

    value: float | None
    tally: tuple[float, ...] | None = None


class TrainedModel(Decomposer):
    """A trained method with its model, which serves like any other decomposer."""

    method: TrainedDecomposer
    model: Any

    @property
    def name(self) -> str:  # type: ignore[override]
        """The method's name."""
        return self.method.name

    @property
    def estimates_count(self) -> bool:  # type: ignore[override]
        """Whether the method can do without the number of authors."""
        return self.method.estimates_count

    def decompose(self, problem: Problem, seed: int) -> Any:
        with in_plugin_folder(self.method):
            return self.method.predict(self.model, problem, seed)


def fit(method: TrainedDecomposer, examples: Sequence[Example], seed: int) -> TrainedModel:
    """Train a method, and join it to its model."""
    with in_plugin_folder(method):
        return TrainedModel(method=method, model=method.train(examples, seed))


def packed_model(fitted: TrainedModel) -> bytes:
    """Pickle a model for other workers."""
    import cloudpickle

    with in_plugin_folder(fitted.method):
        try:
            return bytes(cloudpickle.dumps(fitted.model))
        except Exception as error:
            raise TypeError(f"The model cannot be sent to other workers: {error}") from error


def unpacked_model(method: TrainedDecomposer, packed: bytes) -> TrainedModel:
    """Join a method to a model that `packed_model` pickled."""
    with in_plugin_folder(method):
        return TrainedModel(method=method, model=pickle.loads(packed))


@contextlib.contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turn a plugin's exception in this process into one message."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{culprit} failed: {type(error).__name__}: {error}") from error


def apply_decomposer(decomposer: Decomposer, problem: Problem, seed: int) -> Decomposition:
    """Run a decomposer on a problem, and return its checked answer."""
    if problem.n_authors is None and not decomposer.estimates_count:
        raise Unsupported(f"{decomposer.name} must be told the number of authors.")
    with in_plugin_folder(decomposer):
        answer: Any = decomposer.decompose(problem, seed)
    is_bare = not isinstance(answer, Decomposition)
    answer = Decomposition(answer) if is_bare else answer
    labels = _checked_labels(answer.labels, len(problem.sentences))
    if (used := np.unique(labels).tolist()) in ([-1], [-1, 1]):
        # As from np.sign or a one-class classifier. One who abstains would also use the label 0.
        are_signs = is_bare and 1 in used
        warning = SIGNS_AS_AUTHORS if are_signs else SIGN_AS_UNASSIGNED
        answer = replace(answer, warnings=(*_checked_sentences(answer.warnings), warning))
        labels = labels.clip(0) if are_signs else labels
    answer = replace(answer, labels=labels)
    return checked_answer(answer, problem, trained=isinstance(decomposer, TrainedModel))


def checked_answer(answer: Decomposition, problem: Problem, trained: bool = False) -> Decomposition:
    """Return an answer in its proper types, held to the known passages, or refuse it."""
    size = len(problem.sentences)
    result = replace(
        answer,
        labels=_checked_labels(answer.labels, size),
        confidence=_checked_probabilities(answer.confidence, "confidence", size, ndim=1),
        probabilities=_checked_probabilities(answer.probabilities, "probabilities", size, ndim=2),
        p_several=None if answer.p_several is None else float(answer.p_several),
        warnings=_checked_sentences(answer.warnings),
        grounds=_checked_sentences(answer.grounds),
        rejected=None if answer.rejected is None else _checked_labels(answer.rejected, size),
    )
    if not 0 <= (result.p_several or 0) <= 1:
        raise ContractError("Malformed p_several: it must lie between 0 and 1.")
    if result.verdict not in (None, *get_args(Verdict)):
        raise ContractError(f"Malformed verdict: it is one of {', '.join(get_args(Verdict))}.")
    # Purity rises with every extra label, so a method must not exceed the count it was given.
    if problem.n_authors is not None and result.n_authors > problem.n_authors:
        raise ContractError(
            f"Malformed labels: {result.n_authors} different ones for {problem.n_authors} authors."
        )
    if result.probabilities is not None and result.labels.max() >= result.probabilities.shape[1]:
        raise ContractError("Malformed probabilities: every label needs a column.")
    if result.rejected is not None and result.n_authors > 1:
        raise ContractError("Malformed answer: only one of one author has a rejected division.")
    names = _checked_names(result, problem, trained)
    result = replace(result, names=names, n_authors_range=_checked_range(result))
    return impose_known(result, problem.known or (), problem.n_authors)


def apply_reasons(
    decomposer: Decomposer,
    problem: Problem,
    answer: Decomposition,
    passages: Sequence[range],
    seed: int,
) -> list[Reason | None]:
    """Ask a decomposer what decided each passage, and check what it says."""
    with in_plugin_folder(decomposer):
        reasons = list(decomposer.give_reasons(problem, answer, passages, seed))
    if len(reasons) != len(passages) or not all(isinstance(r, Reason | None) for r in reasons):
        raise ContractError("Malformed reasons: give a Reason or None for each passage.")
    authors = set(answer.labels.tolist()) - {UNASSIGNED}
    for at, (passage, reason) in enumerate(zip(passages, reasons, strict=True)):
        if reason is None:
            continue
        if reason.runner_up not in authors - {answer.labels[passage.start]}:
            raise ContractError("Malformed reasons: a runner-up is another of the answer's labels.")
        weights = {str(feature): float(weight) for feature, weight in reason.features.items()}
        reasons[at] = Reason(int(reason.runner_up), weights, bool(reason.literal))
    return reasons


def in_scored_units(result: Decomposition, problem: Problem) -> Decomposition:
    """Return the answer with a row a document, where the problem is one of clustering."""
    if problem.documents is None:
        return result
    owners = np.asarray(problem.documents)
    labels, lengths = majority_labels(result.labels, owners), np.bincount(owners)
    starts = np.cumsum(lengths) - lengths
    confidence = probabilities = None
    if result.probabilities is not None:
        probabilities = np.add.reduceat(result.probabilities, starts) / lengths[:, None]
    if result.confidence is not None:
        agrees = (result.labels == labels[owners]) & (result.labels != UNASSIGNED)
        confidence = np.add.reduceat(result.confidence * agrees, starts) / lengths
    rejected = None if result.rejected is None else majority_labels(result.rejected, owners)
    by_document = replace(
        result, labels=labels, confidence=confidence, probabilities=probabilities, rejected=rejected
    )
    return with_range_held(by_document)


def apply_merge(strategy: MergeStrategy, corpus: Corpus, seed: int) -> Layout:
    """Run a merge strategy on a corpus, and return its checked layout."""
    with in_plugin_folder(strategy):
        layout = strategy.merge(corpus, np.random.default_rng(seed))
    if not isinstance(layout, Layout) or layout.unit not in ("sentences", "documents"):
        raise ContractError("A merge strategy must return a Layout of sentences or documents.")
    order = np.asarray(layout.order)
    if order.ndim != 1 or not len(order) or order.dtype.kind not in "iu":
        raise ContractError("A layout's order must be a non-empty list of sentence numbers.")
    if order.min() < 0 or order.max() >= len(corpus.author_of_sentence):
        raise ContractError("The layout names a sentence that the corpus does not have.")
    for author, numbers in layout.samples.items():
        spare = np.setdiff1d(corpus.sentences_by(author), order) if author in corpus.authors else ()
        if not len(numbers) or not np.isin(numbers, spare).all():
            raise ContractError(
                f"The sample of {author} must be their own text, and not be merged."
            )
    if layout.outsiders and not layout.samples:
        raise ContractError("A layout with outsiders needs samples too.")
    return replace(layout, order=order.astype(np.int64, copy=False))


def apply_metric(metric: Metric, truth: Truth, answer: Labels | Decomposition) -> Score:
    """Score an answer with a metric of any kind."""
    answer = answer if isinstance(answer, Decomposition) else Decomposition(answer)
    predicted = answer.labels
    # The next metric is given the same arrays.
    truth.labels.flags.writeable = predicted.flags.writeable = False
    tally: tuple[float, ...] | None = None
    value = None
    with in_plugin_folder(metric):
        if isinstance(metric, PooledMetric):
            counts = metric.tally(truth, predicted)
            if counts is not None:
                tally = counts = tuple(map(int, counts))
                value = metric.from_tally(counts)
        elif isinstance(metric, CollectiveMetric):
            observed = metric.observe(truth, answer)
            tally = None if observed is None else tuple(map(float, observed))
        elif isinstance(metric, AnswerMetric):
            value = metric.judge(truth, answer)
        else:
            value = metric.score(truth, predicted)
    return Score(None if value is None or math.isnan(value) else float(value), tally)


def _checked_labels(given: Any, size: int) -> Labels:
    """Return a whole number for each of `size` sentences, or refuse the labels."""
    try:
        labels = np.asarray(given)
    except ValueError as error:
        raise ContractError(f"Malformed labels: {error}") from error
    if labels.shape != (size,):
        found = f"shape {labels.shape}" if labels.ndim else type(given).__name__
        raise ContractError(f"Malformed labels: expected {size}, one a sentence, but got {found}.")
    kind = labels.dtype.kind
    if kind not in "biuf" or (kind == "f" and not np.array_equal(labels, np.round(labels))):
        raise ContractError("Malformed labels: they must be whole numbers.")
    if labels.min() < UNASSIGNED or labels.max() > _LARGEST_LABEL:
        raise ContractError("Malformed labels: number them from 0, with -1 for unassigned.")
    return labels.astype(np.int64)


def _checked_sentences(given: Any) -> tuple[str, ...]:
    """Return one message, or several, as a tuple of strings."""
    return (given,) if isinstance(given, str) and given else tuple(map(str, given or ()))


def _checked_names(
    result: Decomposition, problem: Problem, trained: bool
) -> tuple[str | None, ...]:
    """Return a name or None for each label. Only a trained method may bring its own."""
    given: Any = result.names
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise ContractError("Malformed names: give a tuple, with a name or None for each label.")
    names = tuple(None if name is None else str(name) for name in given)
    if names and result.labels.max() >= len(names):
        raise ContractError("Malformed names: every label needs a name or None.")
    candidates = {*problem.samples, *(problem.known or ())}
    for name in (name for name in names if name is not None):
        if name not in candidates and not trained:
            raise ContractError(f"Malformed names: '{name}' has no sample and no known passage.")
        if names.count(name) > 1:
            raise ContractError(f"Malformed names: '{name}' has more than one label.")
    return names


def _checked_range(result: Decomposition) -> tuple[int, int] | None:
    """Return the least and the greatest count of authors, or refuse them."""
    if result.n_authors_range is None:
        return None
    try:
        low, high = map(operator.index, result.n_authors_range)
    except (TypeError, ValueError) as error:
        raise ContractError("Malformed n_authors_range: give two whole numbers.") from error
    if not 1 <= low <= (result.n_authors or low) <= high:
        raise ContractError(
            f"Malformed n_authors_range: {low} to {high} must start at 1 or more, and hold the"
            f" labels' count of {result.n_authors}."
        )
    return low, high


def _checked_probabilities(given: Any, name: str, size: int, ndim: int) -> Any:
    """Return an array of numbers from 0 to 1 with a row a sentence, or refuse it."""
    if given is None:
        return None
    values = np.asarray(given, dtype=np.float64)
    if values.ndim != ndim or len(values) != size:
        raise ContractError(f"Malformed {name}: shape {values.shape} for {size} sentences.")
    if not np.all((values > -1e-6) & (values < 1 + 1e-6)):
        raise ContractError(f"Malformed {name}: values must lie between 0 and 1.")
    return values.clip(0, 1)
