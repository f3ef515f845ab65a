"""Metrics of whether a text has more than one author.

A method that gives no verdict or probability is taken at its labels, as if it were certain.
"""

from collections.abc import Sequence

import numpy as np

import sudmad_bench as sb


class CollaborationsFound(sb.AnswerMetric):
    """The share of texts by several authors that are said to have several."""

    name = "collaborations-found"

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float | None:
        return float(_says_several(answer)) if _has_several(truth) else None


class FalseAlarms(sb.AnswerMetric):
    """The share of texts by one author that are said to have several. Lower is better."""

    name = "false-alarms"
    best = 0.0
    worst = 1.0

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float | None:
        return None if _has_several(truth) else float(_says_several(answer))


class SeveralBrier(sb.AnswerMetric):
    """The squared error of the probability of several authors. Lower is better."""

    name = "several-brier"
    best = 0.0
    worst = 1.0

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float:
        return (_p_several(answer) - _has_several(truth)) ** 2


class SeveralAuc(sb.CollectiveMetric):
    """How often a text by several authors gets a higher probability of that than one by one."""

    name = "several-auc"

    def observe(self, truth: sb.Truth, answer: sb.Decomposition) -> Sequence[float]:
        return _has_several(truth), _p_several(answer)

    def combine(self, observations: Sequence[Sequence[float]]) -> float | None:
        """Return the Mann-Whitney U over the number of pairs, with a tie counted as half."""
        several, p = np.reshape(observations, (-1, 2)).T
        positives, negatives = p[several == 1], np.sort(p[several == 0])
        if not len(positives) or not len(negatives):
            return None
        beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
            negatives, positives, "right"
        )
        return float(beaten.mean() / (2 * len(negatives)))


def _has_several(truth: sb.Truth) -> bool:
    """Return whether a text really has more than one author."""
    return bool(truth.labels.any())


def _says_several(answer: sb.Decomposition) -> bool:
    """Return whether the verdict, or else the number of labels, means several authors."""
    return answer.n_authors > 1 if answer.verdict is None else answer.verdict == "several"


def _p_several(answer: sb.Decomposition) -> float:
    """Return the method's probability of several authors, or the one its verdict implies."""
    if answer.p_several is not None:
        return answer.p_several
    return 0.5 if answer.verdict == "undecided" else float(_says_several(answer))
