"""The model of `trained-changes`: the chance of a change at each gap, and from that the labels.

A first pass judges each gap by its surroundings. A second sees the first's scores, and compares
the passages that those suggest. Each learns from scores given to texts that their scorer never saw.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Labels
from sudmad_decomposers.trained import learners
from sudmad_decomposers.trained.features import TextFeatures, fit_extractor, surface_contrast
from sudmad_decomposers.trained.learners import FoldEnsemble, PaddedClassifier, folds_of, table
from sudmad_decomposers.trained.texts import (
    REACH,
    Floats,
    JoinedTexts,
    Vectors,
    compact,
    products,
    summing,
)


class ChangeModel:
    """Two passes of classifiers over the gaps, trained on construction."""

    def __init__(
        self, examples: Sequence[sb.Example], embeddings: Floats | None, n_trees: int, seed: int
    ) -> None:
        texts = JoinedTexts([example.problem for example in examples])
        starts = np.concatenate([np.diff(e.labels, prepend=-1) != 0 for e in examples])
        targets = np.where(texts.position > 0, starts, learners.IGNORED)
        if not {0, 1} <= set(targets.tolist()):
            raise sb.Unsupported(
                "The training set needs places where the author changes, and places where the"
                " same author goes on."
            )
        self.extractor, features = fit_extractor(texts, embeddings)
        self._linear = [
            FoldEnsemble(learners.linear(rows, 0.5, seed), rows, targets, 2, folds_of(texts, 5))
            for rows in _both_sentences(features)
        ]
        first = _surroundings(features, [each.held_out[:, 1] for each in self._linear])
        quick = learners.trees(1 + n_trees // 3, len(texts), seed)
        self._first = FoldEnsemble(quick, first, targets, 2, folds_of(texts, 3))
        scores = self._first.held_out[:, 1]
        second = table(first, *_passages(features, scores))
        careful = learners.trees_and_network(n_trees, len(texts), seed)
        self._second = PaddedClassifier(careful, second, targets, 2)
        self.threshold = best_threshold(scores[texts.position > 0])

    def probabilities(self, features: TextFeatures) -> Floats:
        """Return the chance of a change before each sentence. That of a first means nothing."""
        pairs = zip(self._linear, _both_sentences(features), strict=True)
        first = _surroundings(features, [scorer(rows)[:, 1] for scorer, rows in pairs])
        return self._second(table(first, *_passages(features, self._first(first)[:, 1])))[:, 1]


def best_threshold(probabilities: Floats) -> float:
    """Return the threshold that gives the greatest macro F1, if the probabilities are true."""
    ranked = np.sort(probabilities)[::-1]
    marked, found, changes = np.arange(1, len(ranked) + 1), np.cumsum(ranked), ranked.sum()
    left_alone = len(ranked) - marked - (changes - found)
    merit = found / (marked + changes) + left_alone / (2 * len(ranked) - marked - changes)
    last = merit.argmax()
    return float(ranked[last : last + 2].mean())


def _both_sentences(features: TextFeatures) -> list[Vectors]:
    """Return the linear models' inputs: the sentences on both sides of each gap."""
    earlier = np.arange(len(features.texts)) - 1
    shared = [weight * _shared_words(features, width) for width, weight in ((1, 0.4), (3, 0.2))]
    words = sparse.hstack([features.wording[earlier], features.wording, *shared], format="csr")
    return [words, *(np.hstack([each[earlier], each]) for each in features.views[2:])]


def _shared_words(features: TextFeatures, width: int) -> sparse.csr_matrix:
    """Return which words occur on both sides of each gap, within `width` sentences."""
    texts, sides = features.texts, []
    for offsets in (np.arange(-width, 0), np.arange(width)):
        gap, place = np.nonzero(texts.inside[:, REACH + offsets])
        members = (np.ones(len(gap), np.float32), (gap, gap + offsets[place]))
        sides.append(sparse.csr_matrix(members, (len(texts), len(texts))) @ features.views[0])
    return sides[0].multiply(sides[1]).sign()


def _surroundings(features: TextFeatures, scores: list[Floats]) -> Floats:
    """Return the first pass's input: the features and linear scores around each gap."""
    texts = features.texts
    scores = [np.where(texts.position > 0, each, np.nan) for each in scores]
    return table(
        *texts.place(),
        texts.shifted(features.surface, -1),
        features.surface,
        *(texts.shifted(features.novelty, by) for by in (-1, 0)),
        *(texts.shifted(texts.lengths, by) for by in (-2, 1)),
        *surface_contrast(texts, features.surface, texts.nearness),
        *(column for similarity in features.similarities for column in similarity.nearby()),
        *(texts.shifted(each, by) for each in scores for by in (-1, 0, 1)),
    )


def _passages(features: TextFeatures, scores: Floats) -> list[Floats]:
    """Return what the second pass adds: comparisons of the passages that `scores` suggest."""
    texts = features.texts
    scores = scores * (texts.position > 0)
    around = texts.windows(scores, outside=0)
    weights, lengths = _unbroken(texts, around), texts.windows(texts.lengths, outside=0)
    likeliest = _unbroken(texts, around.round())
    around[:, REACH] = 0
    rivals = [around.max(axis=1), around[:, REACH - 2 : REACH + 3].max(axis=1)]
    earlier, elsewhere = texts.before(scores), texts.total(scores) - scores
    sizes = (weights, weights * lengths, likeliest * lengths)
    return [
        *(texts.shifted(scores, by) for by in range(-3, 4)),
        *(earlier, elsewhere - earlier, elsewhere, rivals[0]),
        *(scores - rival for rival in rivals),
        *(size.reshape(-1, 2, REACH).sum(axis=2) for size in sizes),
        *surface_contrast(texts, features.surface, weights),
        *(
            column
            for each in (weights, likeliest * np.sqrt(lengths / 100))
            for similarity in features.similarities
            for column in similarity.across(each)
        ),
    ]


def _unbroken(texts: JoinedTexts, changes: Floats) -> Floats:
    """Return each window place's chance that no other change parts it from the middle."""
    weights = texts.inside.astype(np.float32)
    weights[:, REACH + 1 :] *= np.cumprod(1 - changes[:, REACH + 1 :], axis=1)
    weights[:, : REACH - 1] *= np.cumprod(1 - changes[:, REACH - 1 : 0 : -1], axis=1)[:, ::-1]
    return weights


class AuthorCounts:
    """How many authors the training texts have for a given number of segments."""

    def __init__(self, examples: Sequence[sb.Example]) -> None:
        segments = [len(to_runs(example.labels)) for example in examples]
        authors = [e.problem.n_authors or len(np.unique(e.labels)) for e in examples]
        self._segments, group = np.unique(segments, return_inverse=True)
        self._authors = np.bincount(group, authors) / np.bincount(group)

    def usual(self, n_segments: int) -> int:
        """Return the count that is usual for so many segments, and two at least if it can be."""
        mean = np.interp(n_segments, self._segments, self._authors)
        return min(n_segments, max(2, round(float(mean))))


def cut(changes: Floats, threshold: float, n_authors: int | None) -> Labels:
    """Return each sentence's segment, cutting at likely changes and enough for `n_authors`.

    `changes` has a probability for each gap between two sentences.
    """
    marked = changes > threshold
    marked[np.argsort(-changes, kind="stable")[: (n_authors or 1) - 1]] = True
    return np.concatenate([[0], np.cumsum(marked)])


def authors_of(segment: Labels, views: Sequence[Vectors], n_authors: int) -> Labels:
    """Return each segment's author, who is never that of the segment before it.

    The segments least like those before them bring in the new authors. Each of the others goes to
    the earlier author whom it is most like.
    """
    members = summing(segment)
    pooled = [normalize(members @ compact(view)) for view in views]
    similarities = np.sum([products(each, each) for each in pooled], axis=0)
    familiarity = [
        similarities[at, : at - 1].max() if at > 1 else -np.inf for at in range(len(similarities))
    ]
    newcomers = set(np.argsort(familiarity, kind="stable")[:n_authors].tolist())
    authors = np.zeros(len(similarities), dtype=np.int64)
    for at in range(1, len(similarities)):
        similarity = np.bincount(authors[:at], similarities[at, :at]) / np.bincount(authors[:at])
        similarity[authors[at - 1]] = -np.inf
        authors[at] = len(similarity) if at in newcomers else similarity.argmax()
    return authors


def confidence(changes: Floats, segment: Labels) -> Floats:
    """Return the chance that no change parts a sentence from the middle of its segment.

    It is multiplied by the chance of each change that cuts the segment off from a longer one.
    """
    found, sizes = np.ones(len(segment)), np.bincount(segment)
    for start, stop, at in to_runs(segment):
        middle = (start + stop) // 2
        found[start:middle] = np.cumprod(1 - changes[start:middle][::-1])[::-1]
        found[middle + 1 : stop] = np.cumprod(1 - changes[middle : stop - 1])
        if at > 0 and sizes[at] <= sizes[at - 1]:
            found[start:stop] *= changes[start - 1]
        if stop < len(segment) and sizes[at] < sizes[at + 1]:
            found[start:stop] *= changes[stop - 1]
    return found
