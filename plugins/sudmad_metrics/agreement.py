"""Metrics that compare the predicted clusters with the true authors, ignoring order."""

from dataclasses import dataclass
from itertools import permutations
from operator import getitem

import numpy as np
from numpy.typing import NDArray

import sudmad_bench as sb
from sudmad_bench.model import Labels

Counts = NDArray[np.int64]
# Every pairing of so few is tried, since importing scipy doubles the time a worker takes to start.
_FEW = 5


@dataclass(frozen=True, eq=False)
class Contingency:
    """The contingency table of predicted clusters and true authors.

    `cells[c, a]` counts author a's units in cluster c, and `unassigned[a]` those in no cluster.
    """

    cells: Counts
    unassigned: Counts
    cluster_sizes: Counts
    author_sizes: Counts
    units: int

    @classmethod
    def between(cls, true: Labels, predicted: Labels) -> "Contingency":
        """Return the table for true and predicted labels."""
        authors, rows = _without_gaps(true), _without_gaps(predicted)
        if predicted.min() != sb.UNASSIGNED:
            rows = rows + 1  # The first row is kept for the unassigned.
        width, height = authors.max() + 1, rows.max() + 1
        cells = np.bincount(rows * width + authors, minlength=height * width).reshape(-1, width)
        return cls(cells[1:], cells[0], cells[1:].sum(axis=1), cells.sum(axis=0), len(true))


def _without_gaps(labels: Labels) -> Labels:
    """Return the labels renumbered from 0, in the same order of size."""
    return np.searchsorted(np.unique(labels), labels)


class _Agreement(sb.Metric):
    """A metric that is a function of the contingency table."""

    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        if truth.changes_only:
            return None
        table = Contingency.between(truth.labels, predicted)
        return float(self.from_table(table)) if len(table.cells) else self.worst

    def from_table(self, table: Contingency) -> float:
        """Return the score for a table that has at least one cluster."""
        raise NotImplementedError


class Purity(_Agreement):
    """The share of units by the commonest author of their cluster. It rewards splitting."""

    name = "purity"

    def from_table(self, table: Contingency) -> float:
        """Return the sum over clusters of the largest cell, divided by the number of units."""
        return table.cells.max(axis=1).sum() / table.units


class MatchingAccuracy(_Agreement):
    """The share of units that are right under the best one-to-one pairing with the authors."""

    name = "matching-accuracy"

    def from_table(self, table: Contingency) -> float:
        """Return the largest sum of cells in distinct rows and columns, per unit."""
        cells = table.cells
        if max(cells.shape) <= _FEW:
            rows = (cells if len(cells) <= cells.shape[1] else cells.T).tolist()
            pairings = permutations(range(len(rows[0])), len(rows))
            return max(sum(map(getitem, rows, pairing)) for pairing in pairings) / table.units

        from scipy.optimize import linear_sum_assignment

        return cells[linear_sum_assignment(cells, maximize=True)].sum() / table.units


class AdjustedRand(_Agreement):
    """Agreement on which pairs of units share an author, corrected so that chance scores 0."""

    name = "adjusted-rand"
    worst = -0.5

    def from_table(self, table: Contingency) -> float:
        """Return Hubert and Arabie's (1985) index from the counts of pairs of units.

        It is 2 (TP TN - FN FP) / ((TP + FN)(FN + TN) + (FP + TN)(TP + FP)), where a positive is a
        pair in one cluster. Below, TP is `joined`, TN `parted`, FN `missed` and FP `false`.
        """
        same = _pairs(table.author_sizes)
        different = table.units * (table.units - 1) // 2 - same
        # Only a pair of assigned units can be right.
        joined = _pairs(table.cells)
        parted = (
            _pairs(table.cluster_sizes.sum(keepdims=True))
            - _pairs(table.cluster_sizes)
            - _pairs(table.author_sizes - table.unassigned)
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

    def from_table(self, table: Contingency) -> float:
        """Return 2 (H(A) + H(C) - H(A, C)) / (H(A) + H(C)), for authors A and clusters C."""
        # Each entropy takes the unassigned units at its worst: they all join the largest cluster,
        # and yet each is alone in its cell.
        unassigned = table.unassigned.sum()
        cluster_sizes = table.cluster_sizes.copy()
        cluster_sizes[cluster_sizes.argmax()] += unassigned
        units = table.units
        apart = _entropy(table.author_sizes, units) + _entropy(cluster_sizes, units)
        joint = _entropy(table.cells, units) + unassigned / units * np.log(units)
        if apart == 0:
            return self.worst if unassigned else self.best
        return min(max(2 * (apart - joint) / apart, self.worst), self.best)


class BCubedF(_Agreement):
    """The harmonic mean of BCubed precision and recall, each a mean over the units."""

    name = "bcubed-f"

    def from_table(self, table: Contingency) -> float:
        """Return 2 P R / (P + R), with the BCubed measures of Bagga and Baldwin (1998).

        P is the sum over cells of cell² / (cluster size × units), and R the same with the author's
        size.
        """
        # An unassigned unit earns nothing, and is an intruder beside other authors' units.
        intruders = table.unassigned.sum() - table.unassigned
        links = table.cells**2 / table.units
        precision = (links / (table.cluster_sizes[:, None] + intruders)).sum()
        recall = (links / table.author_sizes).sum()
        return min(2 * precision * recall / (precision + recall), self.best)


def _pairs(sizes: Counts) -> int:
    """Return the number of pairs within groups of these sizes."""
    return int((sizes * (sizes - 1)).sum()) // 2


def _entropy(sizes: Counts, units: int) -> float:
    """Return -sum(p log p) in nats, where p is a size divided by `units`."""
    shares = sizes[sizes > 0] / units
    return float(-shares @ np.log(shares))


class AuthorCountError(sb.Metric):
    """The error in the number of authors, as a share of the larger count. Lower is better."""

    name = "author-count-error"
    best = 0.0
    worst = 1.0

    def score(self, truth: sb.Truth, predicted: Labels) -> float | None:
        if truth.n_authors is None:
            return None
        found = len(np.unique(predicted[predicted != sb.UNASSIGNED]))
        return abs(found - truth.n_authors) / max(found, truth.n_authors)


class Coverage(sb.Metric):
    """The share of units that were given an author."""

    name = "coverage"

    def score(self, truth: sb.Truth, predicted: Labels) -> float:
        return float(np.count_nonzero(predicted != sb.UNASSIGNED) / len(predicted))
