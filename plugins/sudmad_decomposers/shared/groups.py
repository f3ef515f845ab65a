"""A division into groups, as numbers or as a matrix."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sudmad_bench.model import Indices, Labels


def without_gaps(labels: Labels) -> Labels:
    """Renumbered from 0 in the same order, with no number left out."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def in_order(labels: Labels) -> Labels:
    """Renumbered in order of appearance, so that equal divisions have equal labels."""
    _, firsts, ranks = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[ranks]


def memberships(labels: Labels) -> NDArray[np.float64]:
    """A last axis is added, with a place for each group and 1.0 in the unit's own."""
    return np.eye(labels.max() + 1)[labels]


def members_of(groups: Indices) -> sparse.csr_array:
    """A row a group and a column a unit, with 1 where the unit belongs."""
    units = np.arange(len(groups), dtype=np.int32)
    return sparse.csr_array((np.ones(len(units), dtype=np.int32), (groups.astype(np.int32), units)))
