"""A spherical Gaussian mixture for a few dimensions.

It is fitted 25 times a document. With scikit-learn's, SequentialUD takes 1.5 to 2.3 times as long
for about the same purity: see benchmarks/hand_written.py.
"""

import numpy as np

from sudmad_bench.model import Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.hmm import Floats

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-3
_LEAST_VARIANCE = 1e-6


def spherical_mixture(
    points: Floats, n_clusters: int, rng: np.random.Generator, starts: int = 5
) -> Labels:
    """Each point's component in the likeliest of `starts` fits, each begun by k-means."""
    points = np.ascontiguousarray(points, dtype=np.float64)
    fits = [_fit(points, _spread_centres(points, n_clusters, rng)) for _ in range(starts)]
    return max(fits, key=lambda fit: fit[0])[1]


def _spread_centres(points: Floats, n_clusters: int, rng: np.random.Generator) -> Floats:
    """k-means++: each centre is drawn in proportion to its squared distance from the others."""
    chosen = [int(rng.integers(len(points)))]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < n_clusters:
        nearest = np.minimum(nearest, np.square(points - points[chosen[-1]]).sum(axis=1))
        reach = nearest.cumsum()
        chosen.append(int(reach.searchsorted(rng.random() * reach[-1])))
    return points[chosen]


@kernel()
def _fit(points: Floats, centres: Floats) -> tuple[float, Labels]:
    """The mean log-likelihood and the labels after k-means and then EM, which move `centres`."""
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
