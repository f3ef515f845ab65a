"""Metrics of the units that are set apart from a text's main author."""

import numpy as np
from numpy.typing import NDArray

import sudmad_bench as sb
from sudmad_bench.model import Labels


class GuestF1(sb.Metric):
    """The F1 for the units that are not by the author who wrote most."""

    name = "guest-f1"

    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        true = _guests(truth.labels)
        if truth.changes_only or not true.any():
            return None
        marked = np.where(predicted == sb.UNASSIGNED, ~true, _guests(predicted))
        return float(2 * np.count_nonzero(true & marked) / (true.sum() + marked.sum()))


class WronglyDivided(sb.Metric):
    """The share of texts by one author whose units do not all get one label. Lower is better."""

    name = "wrongly-divided"
    best = 0.0
    worst = 1.0

    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        if truth.labels.any():
            return None
        return float(sb.UNASSIGNED in predicted or _guests(predicted).any())


class GuestScore(sb.Metric):
    """The F1 for the guest's units or, where there is no guest, 1 if the text is left whole."""

    name = "guest-score"

    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        divided = WronglyDivided().score(truth, predicted)
        return GuestF1().score(truth, predicted) if divided is None else 1 - divided


def _guests(labels: Labels) -> NDArray[np.bool_]:
    """Return which units lack the commonest label or, on a tie, the first of those to appear."""
    names, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    counts[names == sb.UNASSIGNED] = 0
    return labels != names[np.lexsort((firsts, -counts))[0]]
