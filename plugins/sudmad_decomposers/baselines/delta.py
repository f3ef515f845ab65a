"""Cosine Delta's vectors."""

import numpy as np
from scipy import sparse

from sudmad_decomposers.baselines.vectors import Floats, ratio, unit_rows, z_scores


def delta_vectors(counts: sparse.csr_array) -> Floats:
    """Each unit's relative frequencies as z-scores across the units, scaled to unit length."""
    table = counts.toarray().astype(np.float64)
    return unit_rows(z_scores(ratio(table, table.sum(axis=1, keepdims=True))))
