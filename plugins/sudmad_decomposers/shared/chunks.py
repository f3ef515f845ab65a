"""Grouping sentences into chunks, and count matrices over sentences or chunks."""

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_decomposers.shared.groups import members_of


def chunk_numbers(n_sentences: int, length: int) -> Indices:
    """Each sentence's chunk. Chunks are consecutive, and the last may be short."""
    return np.arange(n_sentences) // length


def pool(counts: sparse.csr_array, groups: Indices) -> sparse.csr_array:
    """A row a group: the sum of the rows of `counts` that have its number in `groups`."""
    return members_of(groups) @ counts


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """1.0 wherever `counts` has an entry."""
    entries = (np.ones(counts.nnz), counts.indices.copy(), counts.indptr.copy())
    return sparse.csr_array(entries, shape=counts.shape)


def frequent_words(counts: sparse.csr_array, min_count: int) -> Indices:
    """The columns whose total is at least `min_count`."""
    return np.flatnonzero(counts.sum(axis=0) >= min_count)
