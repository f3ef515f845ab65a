"""Clustering a sequence of chunks in its leading singular directions."""

import numpy as np
from scipy import sparse

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.hmm import Floats
from sudmad_decomposers.shared.mixture import spherical_mixture

_KRYLOV_BLOCKS = 7


def candidate_clusterings(
    vectors: sparse.csr_array, n_clusters: int, seed: int, starts: int, *, wider_views: bool = True
) -> list[Labels]:
    """A Gaussian mixture's labels in each of four views of the leading directions, or in one.

    Authors need n - 1 directions, but subjects may take some of the first, so wider views follow.
    """
    if n_clusters == 1 or vectors.shape[0] <= n_clusters:
        return [np.arange(vectors.shape[0]) % n_clusters]
    rng = np.random.default_rng(seed)
    if not wider_views:
        points = leading_directions(vectors, n_clusters - 1, rng)
        return [spherical_mixture(points, n_clusters, rng, starts)]
    points = leading_directions(vectors, 2 * n_clusters + 2, rng)
    wider = [points[:, : n_clusters + 1], points[:, : n_clusters + 2], points]
    views = [points[:, : n_clusters - 1], *map(unit_rows, wider)]
    return [spherical_mixture(view, n_clusters, rng, starts) for view in views]


def leading_directions(vectors: sparse.csr_array, count: int, rng: np.random.Generator) -> Floats:
    """The rows' first `count` principal components, once each row is scaled to unit length.

    A block Krylov method, whose cost is fixed. scikit-learn's sparse `PCA` is nearly as quick (see
    benchmarks/hand_written.py), but fails on short texts and on identical rows.
    """
    n_rows = vectors.shape[0]
    # `vectors.power` would first sort every row.
    squares = sparse.csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape)
    lengths = np.sqrt(squares.sum(axis=1))[:, None]
    scale = 1 / np.where(lengths > 0, lengths, 1)

    def times_gram(block: Floats) -> Floats:
        product = scale * (vectors @ (vectors.T @ (scale * (block - block.mean(axis=0)))))
        return product - product.mean(axis=0)

    basis = images = np.empty((n_rows, 0))
    block = rng.standard_normal((n_rows, count + 2))
    for _ in range(_KRYLOV_BLOCKS):
        fresh = np.linalg.qr(np.hstack([basis, block]))[0][:, basis.shape[1] :]
        block = times_gram(fresh)
        basis, images = np.hstack([basis, fresh]), np.hstack([images, block])
    variances, axes = np.linalg.eigh(basis.T @ images)
    # Rounding error must not pass for a direction in which identical rows differ.
    spreads = np.sqrt(np.where(variances > 1e-12, variances, 0))
    return basis @ (axes * spreads)[:, : -count - 1 : -1]


def unit_rows(points: Floats) -> Floats:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
