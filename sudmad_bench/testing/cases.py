"""What each kind of component is tried on, and what its answer must be like."""

import copy
import io
import numbers
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sudmad_bench.components import (
    CollectiveMetric,
    CorpusLoader,
    Decomposer,
    MergeStrategy,
    Metric,
    TrainedDecomposer,
)
from sudmad_bench.errors import InputError, Unsupported
from sudmad_bench.model import UNASSIGNED, Corpus, Document, Example, Labels, Problem, Truth
from sudmad_bench.plugin.contract import (
    ContractError,
    apply_decomposer,
    apply_merge,
    apply_metric,
    fit,
    packed_model,
    unpacked_model,
)
from sudmad_bench.testing.texts import (
    OTHER_SCRIPTS,
    annotate,
    sample_corpus,
    sample_examples,
    with_candidates,
)

TRAINING, OUTPUT, TINY, SCRIPTS = "training", "output", "tiny inputs", "non-Latin text"
Call = Callable[[Any, Any], object]
_SEED = 2**31 - 1  # The largest that a run can give.


@dataclass(frozen=True)
class Case:
    """One input to try. `call(component, given)` answers it, or declines with a `refusal`."""

    check: str
    description: str
    call: Call
    given: Any
    refusal: tuple[type[Exception], ...] = ()


def decomposer_cases(decomposer: Decomposer) -> Iterator[Case]:
    """Yield the cases for a decomposer, training it first if it learns."""
    if not isinstance(decomposer, TrainedDecomposer):
        yield from _labelling_cases(decomposer, _decompose)
        return
    named, segments = sample_examples(changes_only=False), sample_examples(changes_only=True)
    call = partial(_decline, "Training gave no model.")
    for examples in (named, segments):
        # Whatever goes wrong here is seen again, and reported, in the cases of training.
        with suppress(Exception, SystemExit), _silenced():
            model = packed_model(fit(decomposer, copy.deepcopy(examples), _SEED))
            call = partial(_predict, model)
            break
    yield Case(TRAINING, "named authors", _train, named, (Unsupported,))
    yield Case(TRAINING, "change points only", _train, segments, (Unsupported,))
    yield from _labelling_cases(decomposer, call)
    one = Example(Problem(named[0].problem.sentences[:1], 1), np.zeros(1, dtype=np.int64))
    yield Case(TINY, "training on one problem", _train, named[:1], (Unsupported,))
    yield Case(TINY, "training on one sentence", _train, [one], (Unsupported,))


def _train(decomposer: TrainedDecomposer, examples: Sequence[Example]) -> object:
    """Train a model, pickle it as for a worker, and return its answer to one problem."""
    model = packed_model(fit(decomposer, examples, _SEED))
    return _predict(model, decomposer, Problem(sample_corpus(2, 2, 10).sentences, 2))


def _predict(model: bytes, decomposer: TrainedDecomposer, problem: Problem) -> object:
    """Return a model's answer, which must be the same when it is asked twice."""
    fitted = unpacked_model(decomposer, model)
    first = _decompose(fitted, problem)
    if not all(map(np.array_equal, first, _decompose(fitted, problem))):
        raise ContractError("One model gave two answers. Leave it unchanged, and use the seed.")
    return first


def _decline(reason: Any, decomposer: Decomposer, problem: Problem) -> object:
    """Decline a case that needs a model, where training gave none."""
    raise Unsupported(reason)


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard all that is printed or warned within."""
    with (
        redirect_stdout(io.StringIO()) as printed,
        redirect_stderr(printed),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _labelling_cases(decomposer: Decomposer, call: Call) -> Iterator[Case]:
    """Yield problems of usual, tiny and non-Latin text, to divide and to cluster."""

    def both_tasks(
        check: str, description: str, sentences: Sequence[str], count: int | None, length: int = 1
    ) -> Iterator[Case]:
        """The sentences as one text, then as documents of `length` sentences."""
        problem = Problem(tuple(sentences), count, annotations=annotate(sentences))
        yield Case(check, description, call, problem, (Unsupported,))
        problem = replace(problem, documents=tuple(at // length for at in range(len(sentences))))
        yield Case(check, f"{description}, as documents", call, problem, (Unsupported,))

    two, three = sample_corpus(2, 3, 40).sentences, sample_corpus(3, 3, 20).sentences
    yield Case(OUTPUT, "two authors, no annotations", call, Problem(two, 2), (Unsupported,))
    yield from both_tasks(OUTPUT, "two authors", two, 2, length=40)
    yield from both_tasks(OUTPUT, "three authors", three, 3, length=20)
    tiny = {
        "one sentence": (two[:1], 1),
        "one author": (two[:12], 1),
        "as many authors as sentences": (two[:3], 3),
        "a dozen sentences": (two[34:46], 2),
        "empty sentences": (("", " ", "", "..."), 2),
        "identical sentences": (two[:1] * 70, 2),
        "no repeated word": (("Alpha beta.", "Gamma delta.", "Epsilon.", "Zeta eta."), 2),
    }
    for description, (sentences, count) in tiny.items():
        yield from both_tasks(TINY, description, sentences, count)
    if decomposer.estimates_count:
        yield from both_tasks(OUTPUT, "an unknown count", three, None, length=20)
        yield from both_tasks(TINY, "one sentence and an unknown count", two[:1], None)
    for script in OTHER_SCRIPTS:
        yield from both_tasks(SCRIPTS, script, sample_corpus(2, 2, 30, script).sentences, 2, 30)
    yield from _known_writer_cases(decomposer, call)


def _known_writer_cases(decomposer: Decomposer, call: Call) -> Iterator[Case]:
    """Yield problems with samples, known passages or a background."""

    def case(check: str, description: str, problem: Problem, **changes: Any) -> Case:
        return Case(check, description, call, replace(problem, **changes), (Unsupported,))

    problem = with_candidates()
    size, (first, *_) = len(problem.sentences), problem.samples
    known = (first,) * 20 + (None,) * (size - 30) + ("Zoë",) * 10
    documents = tuple(at // 20 for at in range(size))
    yield case(OUTPUT, "samples, one by an outsider", problem)
    yield case(OUTPUT, "samples, as documents", problem, documents=documents)
    yield case(OUTPUT, "one sample", problem, samples={first: problem.samples[first]})
    yield case(OUTPUT, "known passages", problem, samples={}, known=known)
    yield case(OUTPUT, "a background", problem, samples={}, background=problem.samples)
    yield case(TINY, "one-word samples", problem, samples={"Ann": (("Yes",),), "Bo": (("…",),)})
    yield case(TINY, "all sentences known", problem, known=(first,) * size)
    yield case(TINY, "samples and one sentence", Problem(("Yes.",), 1, samples=problem.samples))
    if decomposer.estimates_count:
        yield case(OUTPUT, "samples and an unknown count", problem, n_authors=None, known=known)
    yield case(SCRIPTS, "Japanese samples", with_candidates("Japanese"))


def _decompose(decomposer: Decomposer, problem: Problem) -> tuple[Any, ...]:
    """Return the parts of a decomposer's checked answer that must repeat."""
    result = apply_decomposer(decomposer, problem, _SEED)
    # Another process may add floating-point numbers in another order.
    confidence = None if result.confidence is None else result.confidence.round(4)
    return result.labels, confidence, result.names


def merge_cases() -> Iterator[Case]:
    """Yield the corpora on which a merge strategy is tried."""
    corpora = [
        (OUTPUT, "two authors", sample_corpus(2, 30, 20)),
        (OUTPUT, "five authors", sample_corpus(5, 12, 5)),
        (TINY, "one sentence", sample_corpus(1, 1, 1)),
        (TINY, "a sentence an author", sample_corpus(3, 1, 1)),
        (TINY, "one-sentence documents", sample_corpus(2, 12, 1)),
        *((SCRIPTS, script, sample_corpus(2, 12, 5, script)) for script in OTHER_SCRIPTS),
    ]
    for check, description, corpus in corpora:
        yield Case(check, description, _merge, corpus, (InputError,))


def _merge(strategy: MergeStrategy, corpus: Corpus) -> object:
    """Return a strategy's checked layout."""
    return apply_merge(strategy, corpus, _SEED)


def metric_cases() -> Iterator[Case]:
    """Yield the labellings on which a metric is tried."""

    def case(check: str, description: str, truth: Truth, predicted: Sequence[int]) -> Case:
        return Case(check, description, _score, (truth, np.array(predicted, dtype=np.int64)))

    true = np.repeat([0, 1, 0, 2], [12, 9, 6, 3])
    near = np.roll(true, 2).tolist()
    segments = Truth(np.repeat([0, 1, 2, 3], [12, 9, 6, 3]), None, changes_only=True)
    yield case(OUTPUT, "a near miss", Truth(true, 3), near)
    yield case(OUTPUT, "one label for all", Truth(true, 3), [0] * 30)
    yield case(OUTPUT, "labels with gaps", Truth(true, 3), [7 * label for label in near])
    yield case(OUTPUT, "some unassigned", Truth(true, 3), [UNASSIGNED] * 5 + near[5:])
    yield case(OUTPUT, "all unassigned", Truth(true, 3), [UNASSIGNED] * 30)
    yield case(OUTPUT, "documents", Truth(true, 3, "documents"), near)
    yield case(OUTPUT, "change points only", segments, near)
    yield Case("best score", "the true labels", _score_perfect, (Truth(true, 3), true.copy()))
    yield Case("renamed labels", "a near miss", _score_renamed, (Truth(true, 3), np.array(near)))
    yield case(TINY, "one unit", Truth(np.array([0]), 1), [0])
    yield case(TINY, "one author", Truth(np.array([0, 0]), 1), [0, 1])
    yield case(TINY, "a unit an author", Truth(np.array([0, 1]), 2), [0, 0])


def _score(metric: Metric, given: tuple[Truth, Labels]) -> float | None:
    """Return a metric's value, which must be no better than its `best`."""
    found = apply_metric(metric, *given)
    value = found.value
    if isinstance(metric, CollectiveMetric) and found.tally is not None:
        # Beside a text by one author, rightly labelled.
        alone = np.zeros(30, dtype=np.int64)
        other = apply_metric(metric, Truth(alone, 1), alone.copy()).tally
        value = metric.combine([found.tally, *filter(None, [other])])
    if value is not None and (value - metric.best) * np.sign(metric.best - metric.worst) > 1e-9:
        raise ContractError(f"It scores {value}, which is better than `best` ({metric.best}).")
    return value


def _score_perfect(metric: Metric, given: tuple[Truth, Labels]) -> float | None:
    """Return the score of the true labels, which must be the metric's `best`."""
    value = _score(metric, given)
    if value is not None and not np.isclose(value, metric.best):
        raise ContractError(f"They score {value}, but `best` is {metric.best}.")
    return value


def _score_renamed(metric: Metric, given: tuple[Truth, Labels]) -> float | None:
    """Return a score, which must not change when the labels are renumbered."""
    truth, predicted = given
    value, renamed = _score(metric, given), _score(metric, (truth, (predicted + 1) % 3))
    if value != renamed and not np.isclose(*np.array([value, renamed], dtype=float)):
        raise ContractError(f"It scores {value}, but {renamed} with the labels renumbered.")
    return value


def loader_cases(sample: Sequence[Path], scratch: Path) -> Iterator[Case]:
    """Yield the sample and some bad files, which are written in `scratch`."""
    # Without a sample, only a loader that needs no file can show its output.
    yield Case(OUTPUT, "the sample", _load, tuple(sample), () if sample else (Unsupported,))
    suffix = sample[0].suffix if sample else ".txt"
    strays = {
        "an empty folder": (scratch / "folder", None),
        "an empty file": (scratch / f"empty{suffix}", b""),
        "a binary file": (scratch / f"דוגמה 例{suffix}", bytes(range(256)) * 8),
    }
    for description, (path, content) in strays.items():
        if content is None:
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(content)
        yield Case("bad files", description, _load_stray, (path,))


def _load(loader: CorpusLoader, paths: Sequence[Path]) -> object:
    """Return the corpora that a loader reads, once their form is checked."""
    try:
        loaded = loader.load(paths)
        parts = [loaded] if isinstance(loaded, Corpus) else loaded
        if not isinstance(parts, Sequence) or not all(isinstance(p, Corpus) for p in parts):
            raise ContractError("`load` must return a Corpus, or a list of them.")
        if not parts or not all(part.documents for part in parts):
            raise ContractError("The corpus is empty.")
    except Exception as error:
        if paths:
            raise
        raise Unsupported("Give --sample PATH, a file or folder that it should read.") from error
    if len({part.part for part in parts}) < len(parts):
        raise ContractError("Each ready-made problem needs a `part` name of its own.")
    for document in (document for part in parts for document in part.documents):
        _check_document(document)
    return parts


def _check_document(document: Document) -> None:
    """Refuse a document whose fields have the wrong types or lengths."""
    if isinstance(document.sentences, str):
        raise ContractError("A document's `sentences` must be a tuple of strings, not one string.")
    if not all(isinstance(x, str) for x in (document.author, document.name, *document.sentences)):
        raise ContractError("A document's author, name and sentences must be strings.")
    for layer, values in document.annotations.items():
        if len(values) != len(document.sentences):
            raise ContractError(f"The annotation '{layer}' needs one string for each sentence.")


def _load_stray(loader: CorpusLoader, paths: Sequence[Path]) -> None:
    """Try a loader on a file that is not its own. `recognises` must never raise."""
    if not isinstance(loader.recognises(paths[0]), numbers.Integral | np.bool_):
        raise ContractError("`recognises` must return True or False.")
    with suppress(InputError, OSError):  # A run turns either into one message.
        loader.load(paths)
