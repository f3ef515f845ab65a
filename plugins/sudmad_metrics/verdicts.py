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
        several, p = np.reshape(observations, (-1, 2)).T
        ours, rivals = p[several == 1], np.sort(p[several == 0])
        if not len(ours) or not len(rivals):
            return None
        beaten = np.searchsorted(rivals, ours, "left") + np.searchsorted(rivals, ours, "right")
        return float(beaten.mean() / (2 * len(rivals)))


def _has_several(truth: sb.Truth) -> bool:
    return bool(truth.labels.any())


def _says_several(answer: sb.Decomposition) -> bool:
    return answer.n_authors > 1 if answer.verdict is None else answer.verdict == "several"


def _p_several(answer: sb.Decomposition) -> float:
    if answer.p_several is not None:
        return answer.p_several
    return 0.5 if answer.verdict == "undecided" else float(_says_several(answer))
