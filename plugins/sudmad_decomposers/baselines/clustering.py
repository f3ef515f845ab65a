"""Clustering units and finding each cluster's core. Labels run from 0 with none left out."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from sudmad_bench.model import Labels
from sudmad_decomposers.baselines.vectors import Floats, unit_rows
from sudmad_decomposers.shared.groups import without_gaps

_K_MEANS_STARTS = 5


def k_means(points: Floats, n_clusters: int, seed: int, weights: Floats | None = None) -> Labels:
    if len(points) <= n_clusters:
        return np.arange(len(points))
    with warnings.catch_warnings():
        # Raised when there are fewer distinct points than clusters, which is allowed here.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = KMeans(n_clusters, n_init=_K_MEANS_STARTS, random_state=seed)
        return without_gaps(model.fit_predict(points, sample_weight=weights))


def normalised_cut(similarity: Floats, n_clusters: int, seed: int, floor: float) -> Labels:
    """The spectral relaxation: k-means on the unit rows of the graph's leading eigenvectors.

    scikit-learn's `spectral_clustering` does not scale the rows to unit length, and costs the
    baselines about a point of purity with several authors: see benchmarks/hand_written.py.
    """
    n_units = len(similarity)
    if n_units <= n_clusters:
        return np.arange(n_units)
    graph = similarity + floor
    np.fill_diagonal(graph, 0)
    scale = graph.sum(axis=1) ** -0.5
    graph *= np.outer(scale, scale)
    # LAPACK's drivers for a subset of eigenvectors can return too few when eigenvalues repeat.
    leading = eigh(graph, overwrite_a=True, driver="evd")[1][:, -n_clusters:]
    return k_means(unit_rows(leading), n_clusters, seed)


def best_of_each_cluster(merit: Floats, labels: Labels, share: float) -> NDArray[np.bool_]:
    """Marks the `share` of each cluster, rounded up, that has the greatest merit."""
    kept = np.zeros(len(labels), dtype=bool)
    for cluster in range(labels.max() + 1):
        members = labels == cluster
        kept[members] = best_share(merit[members], share)
    return kept


def best_share(merit: Floats, share: float) -> NDArray[np.bool_]:
    """Marks the `share` with the greatest merit, rounded up. The earlier wins a tie."""
    # Rounded first, because 0.28 * 25 is a little over 7 in floating point.
    count = max(1, int(np.ceil(round(share * len(merit), 9))))
    kept = np.zeros(len(merit), dtype=bool)
    kept[np.argsort(-merit, kind="stable")[:count]] = True
    return kept
