import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from sudmad_decomposers.shared.hmm import WordModel

LABELS = np.arange(30) % 3
SHARES = np.eye(3)[LABELS]
UNITS = sparse.csr_array(np.random.default_rng(0).random((30, 200)) < 0.05, dtype=float)


@pytest.mark.parametrize(
    ("kind", "peer"), [("multinomial", MultinomialNB), ("bernoulli-unscaled", BernoulliNB)]
)
def test_emissions_agree_with_naive_bayes(kind, peer):
    expected = peer(alpha=0.5).fit(UNITS, LABELS).predict_joint_log_proba(UNITS) + np.log(3)
    np.testing.assert_allclose(WordModel(UNITS, kind, 0.5).self_trained(SHARES), expected)


def test_scaled_bernoulli_worked_on_paper():
    # Smoothed counts are 3, 2, 2 and 1 out of 8, and a sentence has two words.
    units = sparse.csr_array([[1.0, 1, 0, 0], [1, 0, 1, 0]])
    scores = WordModel(units, "bernoulli", 1).self_trained(np.ones((2, 1)))
    np.testing.assert_allclose(np.exp(scores), 3 / 4 * 1 / 2 * (1 - 1 / 2) * (1 - 1 / 4))


@pytest.mark.parametrize(("kind", "tolerance"), [("multinomial", 1e-9), ("bernoulli", 0.01)])
def test_holding_out_is_training_without_the_unit(kind, tolerance):
    model = WordModel(UNITS, kind, 1)
    shares = SHARES * (np.arange(30) >= 4)[:, None]
    expected = [model.self_trained(shares * (np.arange(30) != i)[:, None])[i] for i in range(30)]
    np.testing.assert_allclose(model.held_out(shares), expected, rtol=tolerance)
