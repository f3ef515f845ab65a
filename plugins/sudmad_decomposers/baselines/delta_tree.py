"""The hierarchical clustering of `cosine-delta`."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

from sudmad_bench.model import Labels
from sudmad_decomposers.baselines.vectors import Floats


def cluster(vectors: Floats, n_clusters: int | None, linkage: str, max_clusters: int) -> Labels:
    """Cut the tree at `n_clusters` or, with None, where the mean silhouette is greatest."""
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
        # It is undefined for one cluster, which wins unless a cut scores above zero.
        return silhouette_score(delta, labels, metric="precomputed") if labels.any() else 0.0

    if n_clusters is not None:
        return cut(n_clusters)
    candidates = map(cut, range(1, min(max_clusters, n_units - 1) + 1))
    return max(candidates, key=silhouette)
