"""A few numbers a sentence that follow its style, and the points at which their mean changes."""

import numpy as np
from ruptures import KernelCPD
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_decomposers.baselines.delta import delta_vectors
from sudmad_decomposers.baselines.vectors import Floats, sparse_unit_rows, z_scores
from sudmad_decomposers.shared.chunks import pool

_MOST_HALVINGS = 10


def style_signal(counts: sparse.csr_array, chunk_of: Indices, n_directions: int) -> Floats:
    """Sentences projected on the chunks' principal directions, each scaled to unit variance."""
    chunks = delta_vectors(pool(counts, chunk_of))
    directions = np.linalg.eigh(chunks.T @ chunks)[1][:, ::-1][:, : min(n_directions, len(chunks))]
    scale = sparse.diags_array(1 / np.sqrt(counts.sum(axis=0)))
    return z_scores(sparse_unit_rows(counts @ scale) @ directions)


def segment(signal: Floats, penalty: float, shortest: int, wanted: int) -> Indices:
    """Each segment's first sentence, by PELT. The penalty is halved until there are `wanted`."""
    n_sentences, n_dimensions = signal.shape
    shortest = max(1, min(shortest, n_sentences // wanted))
    if n_sentences < 2 * shortest or not signal.any():
        return np.zeros(1, dtype=np.int64)
    detector = KernelCPD(kernel="linear", min_size=shortest).fit(signal)
    criterion = (n_dimensions + 1) * np.log(n_sentences)
    for halvings in range(_MOST_HALVINGS):
        stops = detector.predict(pen=penalty * criterion / 2**halvings)
        if len(stops) >= wanted:
            break
    return np.array([0, *stops[:-1]])
