"""The two steps that all the methods of Koppel and Akiva take: a graph cut and a linear SVM."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from sudmad_bench.model import Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.baselines import clustering
from sudmad_decomposers.baselines.base import NcutSvmMethod
from sudmad_decomposers.baselines.vectors import ratio, sparse_unit_rows
from sudmad_decomposers.shared.base import Floats

_LEAST_GAIN = 1e-12


def least_cut(similarity: Floats, n_clusters: int, seed: int, settings: NcutSvmMethod) -> Labels:
    """Return the least normalised cut found by local searches, as the papers' algorithm does.

    One search starts from the spectral relaxation, and the rest at random. On the nearly even
    graphs of similar books, the relaxation alone is often far from the least.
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


def svm_scores(
    training: sparse.csr_array,
    labels: Labels,
    targets: sparse.csr_array,
    method: NcutSvmMethod,
    seed: int,
) -> Floats:
    """Train a linear SVM on word counts, and return each target's score for each class.

    Each class is set against the rest. With two, the scores differ by the one decision function.
    """
    n_classes, n_words = labels.max() + 1, training.shape[1]
    if n_classes == 1 or n_words == 0:
        return np.zeros((targets.shape[0], n_classes))
    if method.scale_words:
        # Otherwise a few very common words make up nearly all of each vector's length.
        scale = sparse.diags_array(ratio(np.ones(n_words), np.sqrt(targets.sum(axis=0))))
        training, targets = training @ scale, targets @ scale
    if method.scale_lengths:
        training, targets = sparse_unit_rows(training), sparse_unit_rows(targets)
    model = LinearSVC(
        C=method.svm_cost,
        fit_intercept=method.svm_intercept,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(_with_short_indices(training), labels)
    scores = targets @ model.coef_.T + model.intercept_
    return np.hstack([-scores, scores]) / 2 if n_classes == 2 else scores


def _with_short_indices(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return the matrix with 32-bit indices, which are all that liblinear accepts."""
    entries = (matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32))
    return sparse.csr_array(entries, shape=matrix.shape)
