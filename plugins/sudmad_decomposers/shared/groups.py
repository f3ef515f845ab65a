"""Dividing sentences into groups, such as chunks or clusters, and counting words by group."""

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.shared.base import Floats


def without_gaps(labels: Labels) -> Labels:
    """Renumber the labels from 0 in the same order, with no number left out."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def in_order(labels: Labels) -> Labels:
    """Renumber the labels in order of appearance, so that equal divisions have equal labels."""
    _, firsts, ranks = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[ranks]


def memberships(labels: Labels) -> Floats:
    """Return the labels one-hot encoded, along a new last axis."""
    return np.eye(labels.max() + 1)[labels]


def members_of(groups: Indices) -> sparse.csr_array:
    """Return a sparse matrix with a row a group, a column a unit and 1 where the unit belongs."""
    units = np.arange(len(groups), dtype=np.int32)
    return sparse.csr_array((np.ones(len(units), dtype=np.int32), (groups.astype(np.int32), units)))


def chunk_numbers(n_sentences: int, length: int) -> Indices:
    """Return each sentence's chunk. Chunks are consecutive, and the last may be short."""
    return np.arange(n_sentences) // length


def windows_of(sizes: Floats, sections: Indices) -> Indices:
    """Return each unit's window, where each section is cut evenly into windows of about size 1."""
    sections = without_gaps(sections)
    totals = np.bincount(sections, sizes)
    parts = np.maximum(1, totals.round()).astype(int)
    middles = sizes.cumsum() - sizes / 2 - (totals.cumsum() - totals)[sections]
    within = (middles / totals[sections] * parts[sections]).astype(int)
    return without_gaps((parts.cumsum() - parts)[sections] + within)


def pool(counts: sparse.csr_array, groups: Indices) -> sparse.csr_array:
    """Return a row for each group: the sum of the rows of `counts` that belong to it."""
    return members_of(groups) @ counts


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """Return a matrix that has 1.0 wherever `counts` has an entry."""
    entries = (np.ones(counts.nnz), counts.indices.copy(), counts.indptr.copy())
    return sparse.csr_array(entries, shape=counts.shape)


def frequent_words(counts: sparse.csr_array, min_count: int) -> Indices:
    """Return the columns whose total is at least `min_count`."""
    return np.flatnonzero(counts.sum(axis=0) >= min_count)
