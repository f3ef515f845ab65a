"""Choosing the labels to trust, and filling in the others from them (PIP and ModPIP)."""

import numpy as np

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats, Mask


def margins(scores: Floats, labels: Labels) -> Floats:
    """Return how far each row's score for its own label exceeds its best other score."""
    rows = np.arange(len(labels))
    others = np.array(scores, dtype=np.float64, order="F")
    others[rows, labels] = -np.inf
    return scores[rows, labels] - others.max(axis=1)


def best_share(merit: Floats, share: float) -> Mask:
    """Select the `share` with the greatest merit, rounded up. The earlier wins a tie."""
    # Rounded first, because 0.28 * 25 is a little over 7 in floating point.
    count = max(1, int(np.ceil(round(share * len(merit), 9))))
    kept = np.zeros(len(merit), dtype=bool)
    kept[np.argsort(-merit, kind="stable")[:count]] = True
    return kept


def best_of_each_cluster(merit: Floats, labels: Labels, share: float) -> Mask:
    """Select the `share` of each cluster, rounded up, that has the greatest merit."""
    kept = np.zeros(len(labels), dtype=bool)
    for cluster in range(labels.max() + 1):
        members = labels == cluster
        kept[members] = best_share(merit[members], share)
    return kept


def fill_gaps(labels: Labels, trusted: Mask, scores: Floats) -> Labels:
    """Keep the `trusted` labels and derive the rest from them; with none, keep all the labels.

    Each end of the text copies the nearest trusted label. A gap between two trusted sentences
    takes the left one's label up to a cut and the right one's after it. The cut gives the greatest
    sum of `scores` (a row a sentence, a column a label), and the earliest wins a tie.
    """
    anchors = np.flatnonzero(trusted)
    if not len(anchors):
        return labels.copy()
    filled = labels[anchors[np.maximum(np.cumsum(trusted) - 1, 0)]]
    for change in np.flatnonzero(np.diff(labels[anchors])):
        left, right = anchors[change], anchors[change + 1]
        gap = scores[left + 1 : right]
        gain_by_cut = np.cumsum(np.append(0.0, gap[:, labels[left]] - gap[:, labels[right]]))
        filled[left + 1 + gain_by_cut.argmax() : right] = labels[right]
    return filled
