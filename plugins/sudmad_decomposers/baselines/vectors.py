"""Choosing words, and comparing the vectors made of them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.shared.mixture import unit_rows


def commonest_words(counts: sparse.csr_array, vocabulary: Sequence[str], limit: int) -> Indices:
    """Return the `limit` columns with the greatest totals. Ties are broken alphabetically."""
    totals = counts.sum(axis=0).round(9)
    least = np.sort(totals)[-limit] if len(totals) > limit else 0
    contenders = np.flatnonzero(totals >= least).tolist()
    contenders.sort(key=lambda word: (-totals[word], vocabulary[word]))
    return np.array(contenders[:limit], dtype=np.int64)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Return the quotient, for a numerator that is zero wherever the denominator is."""
    return numerator / np.where(denominator > 0, denominator, 1)


def z_scores(table: Floats) -> Floats:
    """Standardise each column to mean 0 and variance 1. A constant column becomes 0."""
    # Rounded, so that a column with one value throughout does not score its floating-point error.
    centred = (table - table.mean(axis=0)).round(12)
    return ratio(centred, centred.std(axis=0))


def sparse_unit_rows(counts: sparse.csr_array) -> sparse.csr_array:
    """Scale each row of a sparse matrix to unit length. A row of zeros stays."""
    lengths = np.sqrt(counts.power(2).sum(axis=1))
    return sparse.diags_array(ratio(np.ones(len(lengths)), lengths)) @ counts


def delta_vectors(counts: sparse.csr_array) -> Floats:
    """Return Cosine Delta's vectors: word rates as z-scores across the units, at unit length."""
    table = counts.toarray().astype(np.float64)
    return unit_rows(z_scores(ratio(table, table.sum(axis=1, keepdims=True))))


class Cosine:
    """Cosine similarity, with a cluster's mean as its centroid."""

    def similarity(self, left: Floats, right: Floats) -> Floats:
        """Return the similarity of each row of `left` to each row of `right`."""
        return unit_rows(left) @ unit_rows(right).T

    def graph(self, vectors: Floats) -> Floats:
        """Return the weight of the edge between each two units, for a normalised cut."""
        return self.similarity(vectors, vectors)

    def centroids(self, vectors: Floats, labels: Labels) -> Floats:
        """Return a row for each cluster."""
        members = memberships(labels).T
        return members @ unit_rows(vectors) / members.sum(axis=1, keepdims=True)
