"""Clustering a text's chunks with Gaussian mixtures, and choosing among the clusterings."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices, Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import in_order, presence
from sudmad_decomposers.shared.hmm import Chain, Posterior, WordModel, forward_backward

_KRYLOV_BLOCKS = 7
_MAX_ITERATIONS = 100
_TOLERANCE = 1e-3
_LEAST_VARIANCE = 1e-6
_LEAST_DIFFERENCE = 0.01


def candidate_clusterings(
    vectors: sparse.csr_array, n_clusters: int, seed: int, starts: int, *, wider_views: bool = True
) -> list[Labels]:
    """Return the distinct labellings from `starts` mixtures in each view of the leading directions.

    Authors need n - 1 directions, but subjects may take some of the first, so wider views follow.
    Every start is kept, because the likeliest fit often divides by subject.
    """
    if n_clusters == 1 or vectors.shape[0] <= n_clusters:
        return [np.arange(vectors.shape[0]) % n_clusters]
    rng = np.random.default_rng(seed)
    points = leading_directions(vectors, 2 * n_clusters + 2 if wider_views else n_clusters - 1, rng)
    wider = [points[:, : n_clusters + 1], points[:, : n_clusters + 2], points]
    views = [points[:, : n_clusters - 1], *map(unit_rows, wider if wider_views else [])]
    return distinct([spherical_mixture(view, n_clusters, rng, 1) for view in views * starts])


def distinct(clusterings: Sequence[Labels]) -> list[Labels]:
    """Return the clusterings without those that all but repeat an earlier one.

    Exact repeats grow rare as a text grows long, so its candidates would multiply.
    """
    numbered = np.array(list(map(in_order, clusterings)))
    kept = [0]
    for at, clusters in enumerate(numbered):
        if (numbered[kept] != clusters).mean(axis=1).min() >= _LEAST_DIFFERENCE:
            kept.append(at)
    return [clusterings[at] for at in kept]


def leading_directions(vectors: sparse.csr_array, count: int, rng: np.random.Generator) -> Floats:
    """Return the rows' first `count` principal components, once each row has unit length.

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
    """Scale each row to unit length, unless it is no more than rounding error."""
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def most_persistent(
    candidates: Sequence[Labels], counts: sparse.csr_array, chunks: Indices, smoothing: float
) -> Labels:
    """Return the candidate, a label a chunk, under which sentences stay longest in one cluster.

    A subject or a genre can last for as many chunks as an author does, but it comes and goes within
    them, and an author does not. `counts` and `chunks` have a row a sentence.
    """
    candidates = distinct(candidates)
    if len(candidates) == 1:
        return candidates[0]
    model = WordModel(presence(counts), "multinomial", smoothing)

    def merit(clusters: Labels) -> float:
        labels, n_clusters = clusters[chunks], int(clusters.max()) + 1
        evidence = model.held_out(np.eye(n_clusters)[labels])
        chain = Chain.from_labels(labels, n_clusters, smoothing)
        return persistence(forward_backward(evidence, chain))

    return max(candidates, key=merit)


def persistence(posterior: Posterior) -> float:
    """Return the changes of state that the steps would have in random order, over their own.

    One is added to the latter, so that a single state scores 0.
    """
    sizes = posterior.probabilities.sum(axis=0)
    shuffled = sizes.sum() - np.square(sizes).sum() / sizes.sum()
    return float(shuffled / (1 + posterior.moves.sum() - np.trace(posterior.moves)))


def diagonal_mixture(
    vectors: sparse.csr_array, n_clusters: int, seed: int, starts: int, variance_floor: float = 1e-6
) -> Labels:
    """Return each row's component in the likeliest of `starts` fits with diagonal covariances.

    This is the mixture on raw vectors that the papers of Aldebei et al. literally describe.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if vectors.shape[0] < max(2, n_clusters) or not vectors.shape[1]:
        return np.zeros(vectors.shape[0], dtype=np.int64)
    mixture = GaussianMixture(
        n_clusters,
        covariance_type="diag",
        reg_covar=variance_floor,
        n_init=starts,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return mixture.fit_predict(vectors.toarray())


def spherical_mixture(
    points: Floats, n_clusters: int, rng: np.random.Generator, starts: int = 5
) -> Labels:
    """Return each point's component in the likeliest of `starts` fits, each begun by k-means.

    It is fitted 25 times a document. With scikit-learn's, SequentialUD takes half as long again:
    see benchmarks/hand_written.py.
    """
    points = np.ascontiguousarray(points, dtype=np.float64)
    fits = [_fit(points, _spread_centres(points, n_clusters, rng)) for _ in range(starts)]
    return max(fits, key=lambda fit: fit[0])[1]


def _spread_centres(points: Floats, n_clusters: int, rng: np.random.Generator) -> Floats:
    """Draw each centre in proportion to its squared distance from the others (k-means++)."""
    chosen = [int(rng.integers(len(points)))]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < n_clusters:
        nearest = np.minimum(nearest, np.square(points - points[chosen[-1]]).sum(axis=1))
        reach = nearest.cumsum()
        chosen.append(int(reach.searchsorted(rng.random() * reach[-1])))
    return points[chosen]


@kernel()
def _fit(points: Floats, centres: Floats) -> tuple[float, Labels]:
    """Run k-means and then EM, moving `centres`. Return the mean log-likelihood and the labels."""
    (n_points, n_dimensions), n_clusters = points.shape, len(centres)
    labels = np.zeros(n_points, np.int64)
    variances, log_weights = np.zeros(n_clusters) + 1.0, np.zeros(n_clusters)
    shares = np.zeros(n_clusters)
    score, soft = -np.inf, False
    for _ in range(2 * _MAX_ITERATIONS):
        sizes, squares = np.zeros(n_clusters), np.zeros(n_clusters)
        sums = np.zeros((n_clusters, n_dimensions))
        previous, score = score, 0.0
        for point in range(n_points):
            top, total = -np.inf, 0.0
            for cluster in range(n_clusters):
                distance = 0.0
                for axis in range(n_dimensions):
                    distance += (points[point, axis] - centres[cluster, axis]) ** 2
                shares[cluster] = log_weights[cluster] - distance / (2 * variances[cluster])
                if shares[cluster] > top:
                    labels[point], top = cluster, shares[cluster]
            for cluster in range(n_clusters):
                shares[cluster] = (
                    np.exp(shares[cluster] - top) if soft else cluster == labels[point]
                )
                total += shares[cluster]
            score += (top + np.log(total)) / n_points
            for cluster in range(n_clusters):
                share = shares[cluster] / total
                sizes[cluster] += share
                for axis in range(n_dimensions):
                    sums[cluster, axis] += share * points[point, axis]
                    squares[cluster] += share * points[point, axis] ** 2

        settled = abs(score - previous) <= _TOLERANCE * (1.0 if soft else abs(score) / 10)
        if settled and soft:
            break
        if settled:
            score, soft = -np.inf, True
        for cluster in range(n_clusters):
            size = sizes[cluster] + 1e-12
            spread = squares[cluster] / size
            for axis in range(n_dimensions):
                centres[cluster, axis] = sums[cluster, axis] / size
                spread -= centres[cluster, axis] ** 2
            if soft:
                variance = variances[cluster] = spread / n_dimensions + _LEAST_VARIANCE
                log_weights[cluster] = np.log(size / n_points) - n_dimensions / 2 * np.log(variance)
    return score, labels
