"""Segmentation and merging against exhaustive search with scipy's Dirichlet-multinomial."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln
from scipy.stats import dirichlet_multinomial
from sklearn.metrics import adjusted_rand_score

from sudmad_decomposers.baselines import dirichlet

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


@pytest.mark.parametrize("n_clusters", [None, 2, 5])
@pytest.mark.parametrize("seed", range(6))
def test_merging_takes_the_greatest_gain_each_time(seed, n_clusters):
    table, counts, likelihood = random_text(seed)
    expected = np.arange(len(table))

    def gain(pair):
        apart = sum(log_likelihood(table[expected == cluster]) for cluster in pair)
        return log_likelihood(table[np.isin(expected, pair)]) - apart

    while len(set(expected)) > (n_clusters or 1):
        pair = max(combinations(set(expected), 2), key=gain)
        if n_clusters is None and gain(pair) <= 0:
            break
        expected[expected == pair[1]] = pair[0]
    assert adjusted_rand_score(expected, dirichlet.merge(counts, likelihood, n_clusters)) == 1
