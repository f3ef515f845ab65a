"""Rolling classification (Eder 2016), rewritten after stylo's `rolling.classify`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Indices, Labels, Writings
from sudmad_decomposers.shared.base import Count, Floats

_SHORTEST_SLICE = 200


class RollingClassifier(sb.Decomposer):
    """Eder (2016): gives each overlapping slice of the text to the nearest candidate."""

    name = "rolling-classifier"
    citation = (
        'Eder (2016), "Rolling stylometry", Digital Scholarship in the Humanities 31(3), 457-469,'
        " doi:10.1093/llc/fqv010"
    )
    version = "2"
    estimates_count = True

    classifier: Literal["svm", "delta"] = "svm"
    """A linear SVM, or the nearest sample by Burrows's Delta."""
    n_words: Count = 100
    """How many of the samples' commonest words are compared."""
    slice_words: Count = 5000
    """The length of a slice. A document that is to be labelled whole is one slice."""
    overlap: Annotated[int, Ge(0)] = 4500
    """How many words a slice shares with the next."""
    min_slices: Count = 10
    """Slices and their overlap are shortened until a running text is this many slices long."""

    def __post_init__(self) -> None:
        if self.overlap >= self.slice_words:
            raise ValueError("the overlap must be shorter than a slice.")

    def warm_up(self) -> None:
        samples = {"one": (("A b.",),), "other": (("C d.",),)}
        self.decompose(sb.Problem(("A b.", "C d."), samples=samples), 0)

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        writings = reference_set(problem)
        if not writings:
            raise sb.Unsupported(f"{self.name} needs samples. Give them, as in --sample NAME=PATH.")
        text, works, owners = word_columns(problem.sentences, writings, self.n_words)
        length = self.slice_words
        if problem.documents is None:
            length = min(length, max(_SHORTEST_SLICE, len(text.columns) // self.min_slices))
        overlap = self.overlap * length // self.slice_words
        training, writers = training_slices(works, owners, length, text.width)
        slices, slice_of = text_slices(text, problem.documents, length, overlap)
        scores = classify(training, writers, slices, self.classifier)
        labels = best_within_count(scores[slice_of], problem.n_authors)
        return sb.Decomposition(labels, names=tuple(writings))


@dataclass(frozen=True, eq=False)
class RunningText:
    """Each word's column, or `width` if it is not compared, and where each sentence starts."""

    columns: Indices
    edges: Indices
    width: int


def reference_set(problem: sb.Problem) -> Writings:
    """Return the samples, with each writer's known sentences as one more work."""
    writings = dict(problem.samples)
    for name in dict.fromkeys(filter(None, problem.known or ())):
        pairs = zip(problem.sentences, problem.known or (), strict=True)
        writings[name] = (*writings.get(name, ()), tuple(s for s, who in pairs if who == name))
    return writings


def word_columns(
    sentences: Sequence[str], writings: Writings, n_words: int
) -> tuple[RunningText, list[Indices], list[int]]:
    """Return the text and the reference works as columns of words, and each work's writer."""
    from sudmad_bench.text.tokens import tokenize

    owners = [number for number, works in enumerate(writings.values()) for _ in works]
    works = [tokenize(" ".join(w), lowercase=True) for w in chain.from_iterable(writings.values())]
    commonest = Counter(chain.from_iterable(works)).most_common(n_words)
    column = {word: at for at, (word, _) in enumerate(commonest)}
    words = [tokenize(sentence, lowercase=True) for sentence in sentences]
    edges = np.cumsum([0, *map(len, words)])
    text = RunningText(_columns(list(chain.from_iterable(words)), column), edges, len(column))
    return text, [_columns(work, column) for work in works], owners


def training_slices(
    works: Sequence[Indices], owners: Sequence[int], length: int, width: int
) -> tuple[Floats, Labels]:
    """Return the word rates and writers of the works' whole slices. A short work is one slice."""
    pieces = [
        (_rates(work[start : start + length], width), owner)
        for work, owner in zip(works, owners, strict=True)
        for start in range(0, max(1, len(work) - length + 1), length)
    ]
    return np.array([rates for rates, _ in pieces]), np.array([owner for _, owner in pieces])


def text_slices(
    text: RunningText, documents: Sequence[int] | None, length: int, overlap: int
) -> tuple[Floats, Indices]:
    """Return the slices' rates, and for each sentence the slice whose middle is nearest its own."""
    if documents is not None:
        spans = [(text.edges[start], text.edges[stop]) for start, stop, _ in to_runs(documents)]
        slice_of = np.array(documents)
    else:
        step = length - overlap
        spans = [(at, at + length) for at in range(0, max(1, text.edges[-1] - length + 1), step)]
        middles = (text.edges[:-1] + text.edges[1:]) / 2
        slice_of = np.rint((middles - length / 2) / step).clip(0, len(spans) - 1).astype(np.int64)
    return np.array([_rates(text.columns[a:b], text.width) for a, b in spans]), slice_of


def classify(training: Floats, writers: Labels, targets: Floats, classifier: str) -> Floats:
    """Return each target's score for each writer, on z-scores taken from the training slices."""
    from scipy.spatial.distance import cdist
    from sklearn.svm import SVC

    from sudmad_decomposers.baselines.vectors import ratio

    n_writers = writers.max() + 1
    if n_writers == 1 or not training.shape[1]:
        return np.zeros((len(targets), n_writers))
    mean, spread = training.mean(axis=0), training.std(axis=0).round(12)
    training, targets = ratio(training - mean, spread), ratio(targets - mean, spread)
    if classifier == "delta":
        distances = cdist(targets, training, "cityblock")
        return -np.column_stack([distances[:, writers == n].min(axis=1) for n in range(n_writers)])
    scores = SVC(kernel="linear").fit(training, writers).decision_function(targets)
    return np.column_stack([-scores, scores]) if n_writers == 2 else scores


def best_within_count(scores: Floats, n_authors: int | None) -> Labels:
    """Return each sentence's best candidate, among the `n_authors` who win most sentences."""
    wins = np.bincount(scores.argmax(axis=1), minlength=scores.shape[1])
    allowed = np.sort(np.argsort(-wins, kind="stable")[:n_authors])
    return allowed[scores[:, allowed].argmax(axis=1)]


def _columns(words: Sequence[str], column: Mapping[str, int]) -> Indices:
    """Return each word's column, or one past the last if it is not compared."""
    return np.array([column.get(word, len(column)) for word in words], dtype=np.int64)


def _rates(columns: Indices, width: int) -> Floats:
    """Return the relative frequency of each word that is compared."""
    return np.bincount(columns, minlength=width + 1)[:width] / max(1, len(columns))
