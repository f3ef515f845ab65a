"""Choosing among the divisions with one count, and among the counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.fitted import Fitted, weigh
from sudmad_decomposers.style_hmm.study import Measures, Study

_LOOK_AROUND = 5, 2
"""How many counts below and above a given one are searched, to split and join from."""
FIRST_REACH, ROOM = 5, 2
_BLOCKS_AN_AUTHOR = 3
_AUTHORS_A_DOCUMENT = 0.8
_SPURIOUS = -2.0  # The usual log odds of a split of one author.
_EVERY_COUNT_TO, _STEP_BEYOND = 24, 1.07


@dataclass(frozen=True, eq=False)
class Ranking:
    """Divisions of the blocks into `count` groups, a row each, with their `chances`, best first.

    `pairs` are the measures of each two groups of the best, and `odds` the log odds that those two
    are different authors.
    """

    divisions: Labels
    chances: Floats
    pairs: Measures
    odds: Floats

    @property
    def count(self) -> int:
        return int(self.divisions[0].max()) + 1


def rank(study: Study, count: int, fitted: Fitted) -> Ranking:
    """The search must have explored `count`."""
    divisions = study.divisions(count)
    scores = weigh(study.of_divisions(divisions), fitted.division)
    order = np.argsort(-scores, kind="stable")
    pairs = study.of_pairs(divisions[order[0]])
    return Ranking(divisions[order], softmax(scores[order]), pairs, weigh(pairs, fitted.pair))


def rank_given(study: Study, count: int, fitted: Fitted) -> Ranking:
    below, above = _LOOK_AROUND
    study.search.explore(range(max(2, count - below), min(count + above, len(study.sizes)) + 1))
    return rank(study, count, fitted)


def rank_counts(study: Study, fitted: Fitted) -> tuple[list[Ranking], Floats]:
    """A ranking for each count from 2, and its chance if there are several authors at all."""
    every = possible_counts(study)
    reach = FIRST_REACH if study.ordered else every[-1]
    while True:
        counts = [count for count in every if count <= reach]
        study.search.explore(counts)
        rankings = [rank(study, count, fitted) for count in counts]
        chances = softmax(weigh(of_counts(study, rankings), fitted.count))
        one_author = rankings[0].odds[0] < -np.log(study.settings.deciding_odds)
        if counts == every or one_author or safest(rankings, chances).count < reach - ROOM:
            return rankings, chances
        reach *= 2


def safest(rankings: Sequence[Ranking], chances: Floats) -> Ranking:
    """The count nearest the truth on average, so that a range can outweigh the likeliest."""
    counts = np.array([ranking.count for ranking in rankings])
    nearness = np.minimum.outer(counts, counts) / np.maximum.outer(counts, counts)
    return rankings[(nearness @ chances).argmax()]


def possible_counts(study: Study) -> list[int]:
    n_blocks = len(study.sizes)
    most = n_blocks // _BLOCKS_AN_AUTHOR if study.ordered else int(_AUTHORS_A_DOCUMENT * n_blocks)
    most, counts = min(most, study.settings.max_authors or most), [2]
    while counts[-1] < most:
        beyond = int(counts[-1] * _STEP_BEYOND) if counts[-1] >= _EVERY_COUNT_TO else 0
        counts.append(min(most, max(counts[-1] + 1, beyond)))
    return counts


def of_counts(study: Study, rankings: Sequence[Ranking]) -> Measures:
    """A count is as good as its closest two groups are distinct, and those of the counts below."""
    counts = np.array([ranking.count for ranking in rankings])
    best = [ranking.divisions[0] for ranking in rankings]
    weakest = np.array([ranking.odds.min() for ranking in rankings])
    if not study.ordered:
        seats = [study.of_groups(labels) for labels in best]
        measures = {name: np.array([seat[name] for seat in seats]) for name in seats[0]}
        closest = np.array([ranking.pairs["common separation"].min() for ranking in rankings])
        return measures | {
            "silhouette": measures["silhouette"] / (max(measures["silhouette"].max(), 0) + 0.02),
            "closest pair": np.log(closest.clip(0) + 0.05),
            "few among many": np.log(len(study.sizes) / 50) / counts,
        }
    smallest = [np.bincount(labels, study.sizes).min() / len(labels) for labels in best]
    return {
        "weakest pair": weakest,
        "next weakest pair": np.append(weakest[1:], min(weakest[-1], _SPURIOUS)),
        "weakest pairs so far": weakest.cumsum(),
        "count": counts.astype(float),
        "within sections so far": np.cumsum([r.pairs["within sections"].max() for r in rankings]),
        "smallest share": np.log(smallest).clip(-6),
    }
