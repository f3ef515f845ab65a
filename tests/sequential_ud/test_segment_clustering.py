from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from sudmad_decomposers.shared.groups import chunk_numbers, frequent_words, pool, presence
from sudmad_decomposers.shared.hmm import Chain, forward_backward
from sudmad_decomposers.shared.mixture import (
    candidate_clusterings,
    distinct,
    leading_directions,
    most_persistent,
    persistence,
    spherical_mixture,
)


def chunks_by(authors):
    rng = np.random.default_rng(0)
    rates = rng.beta(1, 3, (max(authors) + 1, 300))
    return sparse.csr_array(rng.random((len(authors), 300)) < rates[authors], dtype=float)


def test_chunks_worked_on_paper():
    counts = sparse.csr_array([[1, 0, 0], [2, 1, 0], [0, 0, 1], [0, 0, 0], [0, 1, 0]])
    pooled = pool(counts, chunk_numbers(5, 2))
    assert pooled.toarray().tolist() == [[3, 1, 0], [0, 0, 1], [0, 1, 0]]
    assert presence(pooled).toarray().tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 0]]
    assert frequent_words(counts, 2).tolist() == [0, 1]


@pytest.mark.parametrize("per_author", [2, 60])
def test_leading_directions_agree_with_pca(per_author):
    vectors = chunks_by(np.repeat(np.arange(4), per_author))
    expected = PCA(3, svd_solver="full").fit_transform(normalize(vectors.toarray()))
    found = leading_directions(vectors, 3, np.random.default_rng(0))
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-4)


def test_the_mixture_agrees_with_scikit_learn_where_k_means_would_not():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(0, 0.2, (300, 2)), rng.normal(1.5, 1, (300, 2))])
    expected = GaussianMixture(2, covariance_type="spherical", random_state=0).fit_predict(points)
    assert adjusted_rand_score(expected, spherical_mixture(points, 2, rng)) > 0.98


def certain_of(labels):
    labels = np.array(labels)
    return forward_backward(1000 * np.eye(2)[labels], Chain.from_labels(labels, 2))


def test_persistence_compares_the_changes_with_those_of_every_order():
    labels = [0, 0, 1, 1, 1, 0, 0]
    shuffled = np.mean([np.count_nonzero(np.diff(order)) for order in permutations(labels)])
    assert persistence(certain_of(labels)) == pytest.approx(shuffled / (2 + 1))
    assert persistence(certain_of([0] * 7)) == pytest.approx(0)


def test_an_author_is_preferred_to_a_subject_that_lasts_longer_but_comes_and_goes():
    rng = np.random.default_rng(0)
    chunks = chunk_numbers(1200, 30)
    by_author, by_subject = np.arange(40) // 3 % 2, np.arange(40) // 20
    digressing = np.arange(1200) % 30 >= 22
    habits, topics = rng.dirichlet(np.ones(50), (2, 2))
    style = rng.multinomial(5, habits[by_author[chunks]])
    subject = rng.multinomial(15, topics[by_subject[chunks] ^ digressing])
    counts = sparse.csr_array(np.hstack([style, subject]))
    candidates = [by_subject, np.zeros(40, dtype=int), 1 - by_subject, by_author]
    for order in (candidates, candidates[::-1]):
        assert most_persistent(order, counts, chunks, 1.0) is by_author


@pytest.mark.parametrize("wider_views", [True, False])
def test_authors_are_recovered_and_listed_once(wider_views):
    authors = np.repeat([0, 1, 2, 0, 2, 1], 8)
    found = candidate_clusterings(chunks_by(authors), 3, 0, 5, wider_views=wider_views)
    assert [adjusted_rand_score(authors, each) for each in found] == [1]


def test_clusterings_that_differ_in_under_a_hundredth_count_as_one():
    halves, near, far = (np.arange(1000) // cut % 2 for cut in (500, 509, 510))
    kept = distinct([halves, 1 - halves, near, far])
    assert [each.tolist() for each in kept] == [halves.tolist(), far.tolist()]


def test_a_less_likely_fit_is_a_candidate_too():
    """Of three plain groups, any one may be set against the other two."""
    groups = np.repeat([0, 1, 2], [12, 10, 8])
    found = candidate_clusterings(chunks_by(groups), 2, 0, 5)
    for alone in range(3):
        assert any(adjusted_rand_score(groups == alone, each) > 0.7 for each in found)


@pytest.mark.parametrize("vectors", [np.ones((40, 5)), np.zeros((40, 5)), np.zeros((40, 0))])
def test_identical_chunks_are_one_cluster(vectors):
    assert not np.any(candidate_clusterings(sparse.csr_array(vectors), 3, 0, 5))
