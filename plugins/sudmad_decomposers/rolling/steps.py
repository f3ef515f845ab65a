"""Slices of running text as rates of common words, and their classification."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Indices, Labels, Writings
from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.baselines.vectors import Floats, ratio


@dataclass(frozen=True, eq=False)
class Running:
    """Each word's column, or `width` if it is not compared, and where each sentence starts."""

    columns: Indices
    edges: Indices
    width: int


def reference_set(problem: sb.Problem) -> Writings:
    """The samples, with each writer's known sentences as one more work."""
    writings = dict(problem.samples)
    for name in dict.fromkeys(filter(None, problem.known or ())):
        pairs = zip(problem.sentences, problem.known or (), strict=True)
        writings[name] = (*writings.get(name, ()), tuple(s for s, who in pairs if who == name))
    return writings


def word_columns(
    sentences: Sequence[str], writings: Writings, n_words: int
) -> tuple[Running, list[Indices], list[int]]:
    """The text and the reference works as columns, and each work's writer."""
    owners = [number for number, works in enumerate(writings.values()) for _ in works]
    works = [tokenize(" ".join(w), lowercase=True) for w in chain.from_iterable(writings.values())]
    commonest = Counter(chain.from_iterable(works)).most_common(n_words)
    column = {word: at for at, (word, _) in enumerate(commonest)}
    words = [tokenize(sentence, lowercase=True) for sentence in sentences]
    edges = np.cumsum([0, *map(len, words)])
    text = Running(_columns(list(chain.from_iterable(words)), column), edges, len(column))
    return text, [_columns(work, column) for work in works], owners


def training_slices(
    works: Sequence[Indices], owners: Sequence[int], length: int, width: int
) -> tuple[Floats, Labels]:
    """Each work cut into whole slices, or kept whole if it is shorter than one."""
    pieces = [
        (_rates(work[start : start + length], width), owner)
        for work, owner in zip(works, owners, strict=True)
        for start in range(0, max(1, len(work) - length + 1), length)
    ]
    return np.array([rates for rates, _ in pieces]), np.array([owner for _, owner in pieces])


def slices(
    text: Running, documents: Sequence[int] | None, length: int, overlap: int
) -> tuple[Floats, Indices]:
    """The slices' rates, and for each sentence the slice whose middle is nearest to its own."""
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
    """A row a target and a column a writer, on z-scores taken from the training slices."""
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
    """Where the count is given, only the candidates who win most sentences may have any."""
    wins = np.bincount(scores.argmax(axis=1), minlength=scores.shape[1])
    allowed = np.sort(np.argsort(-wins, kind="stable")[:n_authors])
    return allowed[scores[:, allowed].argmax(axis=1)]


def _columns(words: Sequence[str], column: Mapping[str, int]) -> Indices:
    return np.array([column.get(word, len(column)) for word in words], dtype=np.int64)


def _rates(columns: Indices, width: int) -> Floats:
    return np.bincount(columns, minlength=width + 1)[:width] / max(1, len(columns))
