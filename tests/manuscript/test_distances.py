from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize, scale

from sudmad_bench.manuscript.distances import Profiles
from sudmad_bench.testing.texts import sample_corpus
from sudmad_bench.text.manuscript import Manuscript

TEXTS = [document.sentences for document in sample_corpus(2, 6, 40).documents]
PROFILES = Profiles.of([Manuscript("", "", [], text) for text in TEXTS])
SCORES = scale(normalize(CountVectorizer().fit_transform(map(" ".join, TEXTS)).toarray(), "l1"))


def test_distances_and_neighbours_are_scipys_cosine_of_the_standardised_rates():
    expected = squareform(pdist(SCORES, "cosine"))
    assert np.allclose(PROFILES.distances(), expected)
    nearest = np.array(PROFILES.nearest(3))
    assert np.array_equal(nearest[..., 0], expected.argsort(axis=1)[:, 1:4])
    assert np.allclose(nearest[..., 1], np.sort(expected, axis=1)[:, 1:4])


def test_the_map_is_scikit_learns_pca():
    points, explained = PROFILES.plane()
    peer = PCA(2)
    assert np.allclose(abs(points), abs(peer.fit_transform(normalize(SCORES))))
    assert np.allclose(explained, peer.explained_variance_ratio_)


def test_support_is_that_of_every_possible_resample():
    scores = scale(np.random.default_rng(3).normal(size=(3, 5)))
    draws = product(range(5), repeat=5)
    closest = np.array([pdist(scores[:, drawn], "cosine").argmin() for drawn in draws])
    expected = np.mean(closest == pdist(scores, "cosine").argmin())
    assert 0.4 < expected < 0.9
    assert Profiles(scores).tree(0).support == pytest.approx([expected, 1], abs=0.06)


def test_a_tie_is_not_support():
    assert Profiles(np.zeros((3, 4))).tree(0).support[0] == pytest.approx(1 / 3, abs=0.06)
