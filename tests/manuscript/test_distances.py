from itertools import product

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize, scale

from sudmad_bench.manuscript.delta import DeltaProfiles
from sudmad_bench.testing.texts import sample_corpus
from sudmad_bench.text.manuscript import Manuscript

TEXTS = [document.sentences for document in sample_corpus(2, 6, 40).documents]
PROFILES = DeltaProfiles.of([Manuscript("", "", [], text) for text in TEXTS])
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
    assert DeltaProfiles(scores).tree(0).support == pytest.approx([expected, 1], abs=0.06)


def test_transfer_support_is_that_of_every_possible_resample():
    def branches(scores):
        root = to_tree(linkage(pdist(scores, "cosine"), "average"), rd=True)
        return [set(node.pre_order()) for node in root[1]]

    scores = scale(np.random.default_rng(3).normal(size=(9, 4)))
    # One word alone would leave only ties.
    draws = [drawn for drawn in product(range(4), repeat=4) if len(set(drawn)) > 1]
    trees = [branches(scores[:, drawn]) for drawn in draws]
    expected = [
        1 - np.mean([min(len(own ^ other) for other in tree) for tree in trees]) / most
        for own in branches(scores)[9:-1]
        for most in [min(len(own) - 1, 9 - len(own))]
    ]
    tree = DeltaProfiles(scores).tree(0)
    assert tree.transfer[:-1] == pytest.approx(expected, abs=0.06)
    assert (tree.transfer - tree.support).max() > 0.2


@pytest.mark.parametrize(("usual", "kept"), [(20, 100), (150, 150), (600, 500)])
def test_short_documents_are_compared_on_fewer_words(usual, kept):
    words = ["".join(letters) for letters in product("bcdfghjklm", repeat=3)]
    texts = [words[:usual] + words[600 + 100 * n : 700 + 100 * n] for n in range(3)]
    assert DeltaProfiles.of([Manuscript("", "", [], text) for text in texts]).scores.shape == (
        3,
        kept,
    )


def test_a_tie_is_not_support():
    assert DeltaProfiles(np.zeros((3, 4))).tree(0).support[0] == pytest.approx(1 / 3, abs=0.06)
