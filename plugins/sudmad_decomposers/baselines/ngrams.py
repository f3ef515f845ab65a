"""The steps of `daks-clark` after tagging."""

import warnings
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer

from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.baselines.vectors import Floats


def count_ngrams(
    sentences: Sequence[Sequence[str]], unit_of: Indices, shortest: int, longest: int
) -> sparse.csr_array:
    """A row a unit and a column an n-gram. An n-gram may cross sentences, but not units.

    `CountVectorizer` gives the same counts, seconds a trial later: see benchmarks/hand_written.py.
    """
    number = {token: n for n, token in enumerate(sorted(set(chain.from_iterable(sentences))))}
    tokens = np.fromiter(map(number.__getitem__, chain.from_iterable(sentences)), dtype=np.int64)
    units = np.repeat(unit_of, [len(sentence) for sentence in sentences]).astype(np.int32)
    starts, grams, blocks = np.arange(len(tokens)), np.zeros_like(tokens), []
    bounded = np.append(units, -1)
    for length in range(1, longest + 1):
        inside = bounded[starts + length - 1] == units[starts]
        starts = starts[inside]
        extended = grams[inside] * len(number) + tokens[starts + length - 1]
        distinct, grams = np.unique(extended, return_inverse=True)
        if length >= shortest:
            entries = (np.ones(len(grams)), (units[starts], grams.astype(np.int32)))
            blocks.append(sparse.csr_array(entries, shape=(unit_of[-1] + 1, len(distinct))))
    return sparse.hstack(blocks, format="csr")


def tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(TfidfTransformer().fit_transform(counts)) if counts.nnz else counts


def dot_products(vectors: sparse.csr_array) -> Floats:
    """Every pair of rows. The few columns that many rows share are quicker multiplied dense."""
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1]) > vectors.shape[0] / 20
    common, rare = vectors[:, shared].toarray(), vectors[:, ~shared]
    return common @ common.T + (rare @ rare.T).toarray()


def typical_members(products: Floats, clusters: Labels, deviations: float) -> NDArray[np.bool_]:
    """Marks the units at a usual distance from their cluster's mean, given all dot products.

    A cluster in which none qualifies is kept whole.
    """
    core = np.ones(len(clusters), dtype=bool)
    for cluster in range(clusters.max() + 1):
        members = np.flatnonzero(clusters == cluster)
        block = products[np.ix_(members, members)]
        squares = block.diagonal() - 2 * block.mean(axis=1) + block.mean()
        # Rounded, so that floating-point error cannot make an outlier of an equal distance.
        distances = np.sqrt(squares.round(12).clip(min=0))
        typical = np.abs(distances - distances.mean()) < deviations * distances.std()
        if typical.any():
            core[members] = typical
    return core


def relabel_outliers(
    vectors: sparse.csr_array, clusters: Labels, core: NDArray[np.bool_], n_trees: int, seed: int
) -> Labels:
    """Label the units outside the cores with a random forest trained on the cores.

    Fully grown trees give a training unit its own label back, so the cores are not predicted.
    """
    labels = clusters.copy()
    if clusters.any() and not core.all():
        forest = RandomForestClassifier(n_trees, random_state=seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            labels[~core] = forest.fit(vectors[core], clusters[core]).predict(vectors[~core])
    return labels
