"""How well the lesser hands in a text are told from the main one."""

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


def _guests(labels: Labels) -> NDArray[np.bool_]:
    """All but the commonest label, or on a tie the first. The truth plays no part in choosing."""
    names, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    counts[names == sb.UNASSIGNED] = 0
    return labels != names[np.lexsort((firsts, -counts))[0]]
