"""The baselines' steps, against peer libraries, brute force and cases worked on paper."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

import sudmad_bench as sb
from sudmad_decomposers.baselines import akiva_koppel, aldebei, change_point, clustering, vectors
from sudmad_decomposers.baselines.base import NcutSvmMethod
from sudmad_decomposers.baselines.ncut_svm import least_cut
from sudmad_decomposers.shared import fill


def test_commonest_words_break_ties_alphabetically():
    counts = sparse.csr_array([[2, 1, 0, 1], [0, 1, 5, 1]])
    vocabulary = ["pear", "fig", "the", "apple"]
    assert vectors.commonest_words(counts, vocabulary, 3).tolist() == [2, 3, 1]
    assert vectors.commonest_words(counts, vocabulary, 9).tolist() == [2, 3, 1, 0]


@pytest.mark.parametrize(
    ("size", "lengths"),
    [(1290, [40] * 32 + [10]), (325, [10] * 32 + [5]), (65, [7] * 9 + [2]), (9, [2] * 4 + [1])],
)
def test_chunks_shrink_in_a_short_text(size, lengths):
    chunks = akiva_koppel.AkivaKoppel2012().chunks(sb.Problem(("",) * size, 2))
    assert np.bincount(chunks).tolist() == lengths


def test_cores_round_up_as_in_the_2015_papers_example():
    clusters = np.repeat([0, 1], [42, 35])
    core = fill.best_of_each_cluster(np.arange(77.0), clusters, 0.8)
    assert np.flatnonzero(core).tolist() == [*range(42 - 34, 42), *range(77 - 28, 77)]
    assert fill.best_share(np.zeros(25), 0.28).tolist() == [True] * 7 + [False] * 18


@pytest.mark.parametrize("seed", range(5))
def test_normalised_cut_finds_the_best_cut_of_a_small_graph(seed):
    rng = np.random.default_rng(seed)
    side = rng.permutation([0] * 4 + [1] * 6)
    graph = rng.random((10, 10)) + 0.6 * (side[:, None] == side)
    graph = (graph + graph.T) * (1 - np.eye(10))

    def cost(inside):
        crossing = graph[inside][:, ~inside].sum()
        return crossing / graph[inside].sum() + crossing / graph[~inside].sum()

    subsets = [np.isin(range(10), s) for size in range(1, 6) for s in combinations(range(10), size)]
    found = clustering.normalised_cut(graph, 2, seed, 1e-6)
    assert adjusted_rand_score(min(subsets, key=cost), found) == 1


@pytest.mark.parametrize("n_clusters", [2, 3])
def test_local_search_finds_the_least_cut_of_even_graphs_where_the_relaxation_does_not(n_clusters):
    every = np.eye(n_clusters)[list(product(range(n_clusters), repeat=8))]
    every = every[every.any(axis=1).all(axis=1)]

    def cost(graph, members):
        links = graph @ members
        return ((links * (1 - members)).sum(axis=-2) / links.sum(axis=-2)).sum(axis=-1)

    least = {0: 0, 30: 0}
    for seed, starts in product(range(10), least):
        graph = np.random.default_rng(seed).random((8, 8))
        graph = (graph + graph.T) * (1 - np.eye(8))
        found = least_cut(graph, n_clusters, seed, NcutSvmMethod(cut_starts=starts))
        assert set(found) == set(range(n_clusters))
        least[starts] += cost(graph, np.eye(n_clusters)[found]) < cost(graph, every).min() + 1e-9
    assert least[0] < least[30] == 10


@pytest.mark.parametrize(("priors", "odds"), [("empirical", 1 / 2), ("uniform", 1)])
def test_naive_bayes_on_paper_and_without_words(priors, odds):
    # Smoothed, the first word has a chance of 1/2 in class 0 and 1/4 in class 1.
    counts, labels = sparse.csr_array([[1, 0], [0, 1], [0, 2]]), np.array([0, 0, 1])
    naive_bayes = aldebei.Aldebei2015(priors=priors)._naive_bayes
    scores = naive_bayes(counts, labels, sparse.csr_array([[2, 0]]))
    assert np.exp(np.diff(scores)) == pytest.approx(odds / 4)
    assert np.exp(np.diff(naive_bayes(counts[:, []], labels, counts[:, []]))) == pytest.approx(odds)


def test_delta_is_the_cosine_distance_between_z_scores():
    counts = np.random.default_rng(0).poisson(4, (7, 12))
    scores = zscore(counts / counts.sum(axis=1, keepdims=True))
    profiles = vectors.delta_vectors(sparse.csr_array(counts))
    assert 1 - profiles @ profiles.T == pytest.approx(cdist(scores, scores, "cosine"), abs=1e-9)


@pytest.mark.parametrize("groups", [[0, 0, 0, 0], [0, 0, 1, 1], [0, 1, 1, 2, 2, 0], [0, 0, 1]])
def test_the_tree_is_cut_into_as_many_groups_as_there_are_distinct_vectors(groups):
    labels = clustering.agglomerate(np.eye(3)[groups], None, "ward", 50)
    assert adjusted_rand_score(groups, labels) == 1


def test_the_signal_has_no_direction_in_which_the_chunks_are_alike():
    """Four centred chunks span three directions. A fourth would depend on the processor."""
    counts = sparse.csr_array(np.random.default_rng(0).poisson(1, (40, 30)))
    chunks = np.arange(40) // 10
    signal = change_point.style_signal(counts, chunks, 4)
    reordered = change_point.style_signal(counts[:, ::-1], chunks, 4)
    assert signal.shape == (40, 3) and np.abs(signal) == pytest.approx(np.abs(reordered))


def test_changes_are_found_where_the_mean_steps():
    signal = np.repeat([0.0, 2.0, 0.0], [30, 20, 50])[:, None]
    assert change_point.segment(signal, 1.0, 2, wanted=2).tolist() == [0, 30, 50]


def test_the_penalty_falls_until_every_author_has_a_segment():
    signal = np.repeat([0.0, 0.2], 50)[:, None]
    assert change_point.segment(signal, 1.0, 2, wanted=1).tolist() == [0]
    assert change_point.segment(signal, 1.0, 2, wanted=2).tolist() == [0, 50]
