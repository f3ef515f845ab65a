"""Metrics that compare the predicted clusters with the true authors, ignoring order."""

from itertools import permutations
from operator import getitem

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_metrics.overlap import Counts, Overlap

# Every pairing of so few is tried, since importing scipy doubles the time a worker takes to start.
_FEW = 5


class _Agreement(sb.Metric):
    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        if truth.changes_only:
            return None
        overlap = Overlap.between(truth.labels, predicted)
        return float(self.from_overlap(overlap)) if len(overlap.cells) else self.worst

    def from_overlap(self, overlap: Overlap) -> float:
        raise NotImplementedError


class Purity(_Agreement):
    """The share of units by the commonest author of their cluster. It rewards splitting."""

    name = "purity"

    def from_overlap(self, overlap: Overlap) -> float:
        return overlap.cells.max(axis=1).sum() / overlap.units


class MatchingAccuracy(_Agreement):
    """The share of units that are right under the best one-to-one pairing with the authors."""

    name = "matching-accuracy"

    def from_overlap(self, overlap: Overlap) -> float:
        cells = overlap.cells
        if max(cells.shape) <= _FEW:
            rows = (cells if len(cells) <= cells.shape[1] else cells.T).tolist()
            pairings = permutations(range(len(rows[0])), len(rows))
            return max(sum(map(getitem, rows, pairing)) for pairing in pairings) / overlap.units

        from scipy.optimize import linear_sum_assignment

        return cells[linear_sum_assignment(cells, maximize=True)].sum() / overlap.units


class AdjustedRand(_Agreement):
    """Agreement on which pairs of units share an author, corrected so that chance scores 0."""

    name = "adjusted-rand"
    worst = -0.5

    def from_overlap(self, overlap: Overlap) -> float:
        same = _pairs(overlap.author_sizes)
        different = overlap.units * (overlap.units - 1) // 2 - same
        # Only a pair of assigned units can be right.
        joined = _pairs(overlap.cells)
        parted = (
            _pairs(overlap.cluster_sizes.sum(keepdims=True))
            - _pairs(overlap.cluster_sizes)
            - _pairs(overlap.author_sizes - overlap.unassigned)
            + joined
        )
        missed, false = same - joined, different - parted
        if missed == false == 0:
            return self.best
        scale = same * (missed + parted) + different * (joined + false)
        # Only unassigned units can take the ratio below the index's lower bound.
        return max(2 * (joined * parted - missed * false) / scale, self.worst)


class Nmi(_Agreement):
    """Mutual information of clusters and authors, divided by the mean of their entropies."""

    name = "nmi"

    def from_overlap(self, overlap: Overlap) -> float:
        # Each entropy takes the unassigned units at its worst: they all join the largest cluster,
        # and yet each is alone in its cell.
        unassigned = overlap.unassigned.sum()
        cluster_sizes = overlap.cluster_sizes.copy()
        cluster_sizes[cluster_sizes.argmax()] += unassigned
        units = overlap.units
        apart = _entropy(overlap.author_sizes, units) + _entropy(cluster_sizes, units)
        joint = _entropy(overlap.cells, units) + unassigned / units * np.log(units)
        if apart == 0:
            return self.worst if unassigned else self.best
        return min(max(2 * (apart - joint) / apart, self.worst), self.best)


class BCubedF(_Agreement):
    """The harmonic mean of BCubed precision and recall, each a mean over the units."""

    name = "bcubed-f"

    def from_overlap(self, overlap: Overlap) -> float:
        # An unassigned unit earns nothing, and is an intruder beside other authors' units.
        intruders = overlap.unassigned.sum() - overlap.unassigned
        links = overlap.cells**2 / overlap.units
        precision = (links / (overlap.cluster_sizes[:, None] + intruders)).sum()
        recall = (links / overlap.author_sizes).sum()
        return min(2 * precision * recall / (precision + recall), self.best)


def _pairs(sizes: Counts) -> int:
    return int((sizes * (sizes - 1)).sum()) // 2


def _entropy(sizes: Counts, units: int) -> float:
    shares = sizes[sizes > 0] / units
    return float(-shares @ np.log(shares))
