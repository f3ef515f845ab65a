"""The model of `trained-changes`: the probability of a change of author at each gap.

A first pass judges each gap by its surroundings. A second sees the first's scores, and compares
the passages that those suggest. Each learns from scores given to texts that their scorer never saw.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

import sudmad_bench as sb
from sudmad_decomposers.trained import learners, surface
from sudmad_decomposers.trained.learners import Classifier, Committee, folds_of, table
from sudmad_decomposers.trained.reading import Reading, learn_to_read
from sudmad_decomposers.trained.texts import REACH, Floats, Texts, Vectors


class ChangeModel:
    def __init__(
        self, examples: Sequence[sb.Example], embeddings: Floats | None, n_trees: int, seed: int
    ) -> None:
        texts = Texts([example.problem for example in examples])
        starts = np.concatenate([np.diff(e.labels, prepend=-1) != 0 for e in examples])
        targets = np.where(texts.position > 0, starts, learners.IGNORED)
        if not {0, 1} <= set(targets.tolist()):
            raise sb.Unsupported(
                "The training set needs places where the author changes, and places where the"
                " same author goes on."
            )
        self.reader, reading = learn_to_read(texts, embeddings)
        self._linear = [
            Committee(learners.linear(rows, 0.5, seed), rows, targets, 2, folds_of(texts, 5))
            for rows in _both_sentences(reading)
        ]
        first = _surroundings(reading, [each.held_out[:, 1] for each in self._linear])
        quick = learners.trees(1 + n_trees // 3, len(texts), seed)
        self._first = Committee(quick, first, targets, 2, folds_of(texts, 3))
        scores = self._first.held_out[:, 1]
        second = table(first, *_passages(reading, scores))
        careful = learners.trees_and_network(n_trees, len(texts), seed)
        self._second = Classifier(careful, second, targets, 2)
        self.threshold = best_threshold(scores[texts.position > 0])

    def probabilities(self, reading: Reading) -> Floats:
        """Of a change before each sentence. Those before a text's first mean nothing."""
        pairs = zip(self._linear, _both_sentences(reading), strict=True)
        first = _surroundings(reading, [scorer(rows)[:, 1] for scorer, rows in pairs])
        return self._second(table(first, *_passages(reading, self._first(first)[:, 1])))[:, 1]


def best_threshold(probabilities: Floats) -> float:
    """Marking the gaps above it gives the greatest macro F1, if the probabilities are true."""
    ranked = np.sort(probabilities)[::-1]
    marked, found, changes = np.arange(1, len(ranked) + 1), np.cumsum(ranked), ranked.sum()
    left_alone = len(ranked) - marked - (changes - found)
    merit = found / (marked + changes) + left_alone / (2 * len(ranked) - marked - changes)
    last = merit.argmax()
    return float(ranked[last : last + 2].mean())


def _both_sentences(reading: Reading) -> list[Vectors]:
    earlier = np.arange(len(reading.texts)) - 1
    shared = [weight * _shared_words(reading, width) for width, weight in ((1, 0.4), (3, 0.2))]
    words = sparse.hstack([reading.wording[earlier], reading.wording, *shared], format="csr")
    return [words, *(np.hstack([each[earlier], each]) for each in reading.views[2:])]


def _shared_words(reading: Reading, width: int) -> sparse.csr_matrix:
    """Which words occur on both sides of each gap, within `width` sentences."""
    texts, sides = reading.texts, []
    for offsets in (np.arange(-width, 0), np.arange(width)):
        gap, place = np.nonzero(texts.inside[:, REACH + offsets])
        members = (np.ones(len(gap), np.float32), (gap, gap + offsets[place]))
        sides.append(sparse.csr_matrix(members, (len(texts), len(texts))) @ reading.views[0])
    return sides[0].multiply(sides[1]).sign()


def _surroundings(reading: Reading, scores: list[Floats]) -> Floats:
    texts = reading.texts
    scores = [np.where(texts.position > 0, each, np.nan) for each in scores]
    return table(
        *texts.place(),
        texts.shifted(reading.surface, -1),
        reading.surface,
        *(texts.shifted(reading.novelty, by) for by in (-1, 0)),
        *(texts.shifted(texts.lengths, by) for by in (-2, 1)),
        *surface.contrast(texts, reading.surface, texts.nearness),
        *(column for likeness in reading.likenesses for column in likeness.nearby()),
        *(texts.shifted(each, by) for each in scores for by in (-1, 0, 1)),
    )


def _passages(reading: Reading, scores: Floats) -> list[Floats]:
    texts = reading.texts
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
        *surface.contrast(texts, reading.surface, weights),
        *(
            column
            for each in (weights, likeliest * np.sqrt(lengths / 100))
            for likeness in reading.likenesses
            for column in likeness.across(each)
        ),
    ]


def _unbroken(texts: Texts, changes: Floats) -> Floats:
    """For each place in a window, the chance that no other change parts it from the middle."""
    weights = texts.inside.astype(np.float32)
    weights[:, REACH + 1 :] *= np.cumprod(1 - changes[:, REACH + 1 :], axis=1)
    weights[:, : REACH - 1] *= np.cumprod(1 - changes[:, REACH - 1 : 0 : -1], axis=1)[:, ::-1]
    return weights
