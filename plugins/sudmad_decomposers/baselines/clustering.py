"""Clustering units by k-means, by a graph's eigenvectors or by a tree. Labels have no gaps."""

import warnings

import numpy as np
from scipy.cluster import hierarchy
from scipy.linalg import eigh
from scipy.spatial.distance import squareform
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import without_gaps
from sudmad_decomposers.shared.mixture import unit_rows

_K_MEANS_STARTS = 5


def k_means(points: Floats, n_clusters: int, seed: int, weights: Floats | None = None) -> Labels:
    """Return the points' k-means clusters, or a cluster each if there are too few."""
    from sklearn.cluster import KMeans  # Here, because `cosine-delta` does not need it.

    if len(points) <= n_clusters:
        return np.arange(len(points))
    with warnings.catch_warnings():
        # Raised when there are fewer distinct points than clusters, which is allowed here.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = KMeans(n_clusters, n_init=_K_MEANS_STARTS, random_state=seed)
        return without_gaps(model.fit_predict(points, sample_weight=weights))


def normalised_cut(similarity: Floats, n_clusters: int, seed: int, floor: float) -> Labels:
    """Cut a graph by k-means on the unit rows of the leading eigenvectors of D^-½ W D^-½.

    This is the spectral relaxation of Ng, Jordan and Weiss (2001). scikit-learn's
    `spectral_clustering` does not scale the rows to unit length, and costs the baselines about a
    point of purity with several authors: see benchmarks/hand_written.py.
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


def agglomerate(
    vectors: Floats,
    n_clusters: int | None,
    linkage: str,
    max_clusters: int,
    min_silhouette: float = 0.0,
) -> Labels:
    """Cluster unit vectors hierarchically, by their cosine distance.

    The tree is cut at `n_clusters` or, with None, where the mean silhouette is greatest. It is
    left whole if no cut exceeds `min_silhouette`.
    """
    n_units = len(vectors)
    if n_units == 1:
        return np.zeros(1, dtype=np.int64)
    delta = (1 - vectors @ vectors.T).clip(min=0)
    np.fill_diagonal(delta, 0)
    condensed = squareform(delta, checks=False)
    # Ward's criterion needs Euclidean distances, which between unit vectors are sqrt(2 delta).
    tree = hierarchy.linkage(np.sqrt(2 * condensed) if linkage == "ward" else condensed, linkage)

    def cut(count: int) -> Labels:
        return hierarchy.fcluster(tree, count, "maxclust").astype(np.int64) - 1

    def silhouette(labels: Labels) -> float:
        if not labels.any():
            return min_silhouette
        return float(silhouette_score(delta, labels, metric="precomputed"))

    if n_clusters is not None:
        return cut(n_clusters)
    candidates = map(cut, range(1, min(max_clusters, n_units - 1) + 1))
    return max(candidates, key=silhouette)
