"""Cosine Delta's vectors."""

import numpy as np
from scipy import sparse

from sudmad_decomposers.baselines.vectors import Floats, ratio, unit_rows


def delta_vectors(counts: sparse.csr_array) -> Floats:
    """Each unit's relative frequencies as z-scores across the units, scaled to unit length."""
    table = counts.toarray().astype(np.float64)
    rates = ratio(table, table.sum(axis=1, keepdims=True))
    # Rounded, so that a word with one rate everywhere does not score its floating-point error.
    centred = (rates - rates.mean(axis=0)).round(12)
    return unit_rows(ratio(centred, centred.std(axis=0)))
