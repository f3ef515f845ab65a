"""Segmentation and merging against exhaustive search with scipy's Dirichlet-multinomial."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln
from scipy.stats import dirichlet_multinomial
from sklearn.metrics import adjusted_rand_score

import sudmad_bench as sb
from sudmad_decomposers.baselines import dirichlet
from sudmad_decomposers.baselines.bayes_ad import BayesAD, ContentWords

ALPHA = 0.3


def log_likelihood(rows):
    """Of the words in their given order, so without the multinomial coefficient."""
    counts = rows.sum(axis=0)
    orders = gammaln(counts.sum() + 1) - gammaln(counts + 1).sum()
    return dirichlet_multinomial.logpmf(counts, np.full(len(counts), ALPHA), counts.sum()) - orders


def random_text(seed):
    rng = np.random.default_rng(seed)
    styles = rng.dirichlet(np.full(12, 0.5), 3)
    table = np.array([rng.multinomial(8 + row, styles[rng.integers(3)]) for row in range(8)])
    counts = sparse.csr_array(table)
    return table, counts, dirichlet.MarginalLikelihood.for_text(counts, ALPHA)


@pytest.mark.parametrize(("penalty", "longest"), [(0.5, 8), (6, 8), (6, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_the_segmentation_is_the_best_of_all(seed, penalty, longest):
    table, counts, likelihood = random_text(seed)
    worth = {(a, b): log_likelihood(table[a:b]) - penalty for a, b in combinations(range(9), 2)}
    edges = [(0, *cuts, 8) for size in range(8) for cuts in combinations(range(1, 8), size)]
    allowed = [each for each in edges if np.diff(each).max() <= longest]
    best = max(allowed, key=lambda each: sum(worth[span] for span in pairwise(each)))
    assert tuple(dirichlet.segment(counts, likelihood, penalty, longest)) == best[:-1]


def test_the_gain_of_a_cluster_with_a_sample_is_that_of_joining_them():
    table, counts, likelihood = random_text(0)
    expected = [
        [
            log_likelihood(table[[a, b]]) - log_likelihood(table[[a]]) - log_likelihood(table[[b]])
            for b in range(5, 8)
        ]
        for a in range(5)
    ]
    assert likelihood.gains(counts[:5], counts[5:]) == pytest.approx(np.array(expected))


def test_content_words_cannot_see_common_words_or_punctuation():
    """The halves differ in their habits, and the odd and even fifties in their subject."""
    rng = np.random.default_rng(0)
    by_habit, by_subject = np.arange(200) // 100, np.arange(200) // 50 % 2
    habits = rng.dirichlet(np.ones(100), 2) / 2 + 1 / 200
    sentences = tuple(
        " ".join(f"common{word}" for word in rng.choice(100, 80, p=habits[habit]))
        + "".join(f" subject{subject}term{word}" for word in rng.choice(60, 3))
        + ".;"[habit]
        for habit, subject in zip(by_habit, by_subject, strict=True)
    )
    for method, expected in ((ContentWords(), by_subject), (BayesAD(), by_habit)):
        labels = method.decompose(sb.Problem(sentences, 2), 0).labels
        assert adjusted_rand_score(expected, labels) > 0.95


@pytest.mark.parametrize(("n_clusters", "tolerance"), [(None, 0), (None, 0.8), (2, 0), (5, 0)])
@pytest.mark.parametrize("seed", range(6))
def test_merging_takes_the_greatest_gain_each_time(seed, n_clusters, tolerance):
    table, counts, likelihood = random_text(seed)
    expected = np.arange(len(table))

    def gain(pair):
        apart = sum(log_likelihood(table[expected == cluster]) for cluster in pair)
        allowance = tolerance / sum(1 / table[expected == cluster].sum() for cluster in pair)
        return log_likelihood(table[np.isin(expected, pair)]) - apart + allowance

    while len(set(expected)) > (n_clusters or 1):
        pair = max(combinations(set(expected), 2), key=gain)
        if n_clusters is None and gain(pair) <= 0:
            break
        expected[expected == pair[1]] = pair[0]
    assert (
        adjusted_rand_score(expected, dirichlet.merge(counts, likelihood, n_clusters, tolerance))
        == 1
    )
