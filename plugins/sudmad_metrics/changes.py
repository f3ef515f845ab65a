"""Metrics of where the author changes, whoever the authors are."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import sudmad_bench as sb
from sudmad_bench.model import Labels

Gaps = NDArray[np.bool_]
"""A value for each gap between neighbouring units."""


class WindowDiff(sb.Metric):
    """The share of sliding windows that hold the wrong number of changes. Lower is better."""

    name = "window-diff"
    best = 0.0
    worst = 1.0

    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        """Return Pevzner and Hearst's (2002) measure, with windows of half the mean true run."""
        if truth.unit == "documents" or len(predicted) < 2:
            return None
        true = _changes(truth.labels)
        width = max(1, round(len(predicted) / (2 * (np.count_nonzero(true) + 1))))
        wrong = _window_sums(true, width) != _window_sums(_changes(predicted), width)
        wrong |= _window_sums(_undecided(predicted), width) > 0
        return float(np.count_nonzero(wrong) / len(wrong))


class ChangeF1(sb.PooledMetric):
    """PAN's style-change score: the mean of the F1 for change and the F1 for no change."""

    name = "change-f1"

    def tally(self, truth: sb.Truth, predicted: Labels) -> Sequence[int] | None:
        """Return the counts of gaps rightly left alone, falsely marked, missed and found."""
        if truth.unit == "documents":
            return None
        true = _changes(truth.labels)
        marked = np.where(_undecided(predicted), ~true, _changes(predicted))
        return tuple(np.bincount(2 * true + marked, minlength=4).tolist())

    def from_tally(self, tally: Sequence[int]) -> float | None:
        """Return the mean over both classes of 2 TP / (2 TP + FP + FN), or 0 if TP is 0."""
        left_alone, false, missed, found = tally
        if not any(tally):
            return None
        return (
            sum(2 * hits / (2 * hits + false + missed) for hits in (left_alone, found) if hits) / 2
        )


def _changes(labels: Labels) -> Gaps:
    """Return whether the label changes at each gap."""
    return labels[1:] != labels[:-1]


def _undecided(predicted: Labels) -> Gaps:
    """Return whether each gap touches an unassigned unit."""
    unassigned = predicted == sb.UNASSIGNED
    return unassigned[1:] | unassigned[:-1]


def _window_sums(gaps: Gaps, width: int) -> NDArray[np.int64]:
    """Return how many gaps are marked in each window of `width` gaps."""
    totals = np.concatenate(([0], gaps.cumsum()))
    return totals[width:] - totals[:-width]
