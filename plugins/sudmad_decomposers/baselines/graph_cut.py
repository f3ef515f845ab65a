"""Searching for the least normalised cut directly, as the algorithm that the papers use does."""

import numpy as np

from sudmad_bench.model import Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.baselines import clustering
from sudmad_decomposers.baselines.parameters import NcutSvmMethod
from sudmad_decomposers.baselines.vectors import Floats

_LEAST_GAIN = 1e-12


def least_cut(similarity: Floats, n_clusters: int, seed: int, settings: NcutSvmMethod) -> Labels:
    """The best of several local searches: one from the spectral relaxation, the rest at random.

    On the nearly even graphs of similar books, the relaxation alone is often far from the least.
    """
    relaxed = clustering.normalised_cut(similarity, n_clusters, seed, settings.similarity_floor)
    if not settings.cut_starts or len(relaxed) <= n_clusters:
        return relaxed
    graph = similarity + settings.similarity_floor
    np.fill_diagonal(graph, 0)
    rng = np.random.default_rng(seed)
    starts = [relaxed, *(rng.permutation(relaxed) for _ in range(settings.cut_starts - 1))]
    return max((_improve(graph, start) for start in starts), key=lambda found: found[0])[1]


@kernel()
def _improve(graph: Floats, start: Labels) -> tuple[float, Labels]:
    """Move single units for as long as that lowers the cut, and leave no cluster empty.

    Returns the labels, and the sum of the shares of their clusters' weight that stay inside. That
    is the number of clusters less the normalised cut.
    """
    labels, n_units, n_clusters = start.copy(), len(start), start.max() + 1
    links = np.zeros((n_clusters, n_units))
    for unit in range(n_units):
        links[labels[unit]] += graph[unit]
    degrees, volumes, sizes = links.sum(axis=0), links.sum(axis=1), np.bincount(labels)
    inside = np.zeros(n_clusters)
    for unit in range(n_units):
        inside[labels[unit]] += links[labels[unit], unit]

    moved = True
    while moved:
        moved = False
        for unit in range(n_units):
            home, degree = labels[unit], degrees[unit]
            if sizes[home] == 1 or volumes[home] <= degree:
                continue
            without = (inside[home] - 2 * links[home, unit]) / (volumes[home] - degree)
            best, greatest = home, inside[home] / volumes[home] - without + _LEAST_GAIN
            for other in range(n_clusters):
                joined = (inside[other] + 2 * links[other, unit]) / (volumes[other] + degree)
                gain = joined - inside[other] / volumes[other]
                if other != home and gain > greatest:
                    best, greatest = other, gain
            if best != home:
                for cluster, sign in ((home, -1), (best, 1)):
                    inside[cluster] += sign * 2 * links[cluster, unit]
                    volumes[cluster] += sign * degree
                    sizes[cluster] += sign
                    links[cluster] += sign * graph[unit]
                labels[unit], moved = best, True
    return (inside / volumes).sum(), labels
