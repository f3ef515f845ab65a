"""A tree laid out with a row a document, so that names can wrap and pages can break."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import leaves_list

from sudmad_bench.manuscript.distances import Tree

MAX_LEAVES = 400
LARGE_BRANCH = 5


@dataclass(frozen=True)
class Fork:
    """`x` runs from 0 at the root's end of the axis to 100 at the leaves'.

    `support` and `transfer` are as in `Tree`, in percent and rounded down. A small branch has no
    `transfer`, which would say little more.
    """

    x: float
    distance: float
    support: int
    transfer: int | None


@dataclass(frozen=True)
class Dendrogram:
    """`leaves` are documents, from the top. `forks` holds, by row, the fork just above it.

    `path` is in SVG, with row n between y = n and y = n + 1. `ticks` pairs a distance with its x.
    """

    leaves: Sequence[int]
    forks: dict[int, Fork]
    path: str
    ticks: Sequence[tuple[float, float]]


def dendrogram(tree: Tree) -> Dendrogram:
    """Each fork lies between its two branches, where it has a gap between rows to itself."""
    leaves, heights = leaves_list(tree.merges).tolist(), tree.merges[:, 2]
    step = 0.1 if np.ptp(heights) < 0.6 else 0.2
    low, high = max(0, int(heights.min() / step - 0.5)), int(heights.max() / step) + 1

    def across(distance: float) -> float:
        return round(100 * (high - distance / step) / (high - low), 2)

    # For each node: its first row, and where the line to its parent starts.
    nodes = {leaf: (row, 100.0, row + 0.5) for row, leaf in enumerate(leaves)}
    forks, path = {}, []
    for number, (upper, lower, distance, size) in enumerate(tree.merges.tolist()):
        (first, x1, y1), (gap, x2, y2) = nodes[int(upper)], nodes[int(lower)]
        x = across(distance)
        path.append(f"M{x1:g} {y1:g}H{x:g}V{y2:g}H{x2:g}")
        # Just inside the lower row, as a line on the edge would be cut in two.
        nodes[len(leaves) + number] = (first, x, gap + 0.05)
        if number < len(heights) - 1:  # Every tree has the root.
            support, transfer = (int(100 * s[number] + 1e-9) for s in (tree.support, tree.transfer))
            forks[gap] = Fork(x, distance, support, transfer if size >= LARGE_BRANCH else None)
    ticks = [(tick * step, across(tick * step)) for tick in range(low, high + 1)]
    return Dendrogram(leaves, forks, "".join(path), ticks)
