"""The search's shortcuts against the plain formulas that they stand for."""

from itertools import combinations, product

import numpy as np
import pytest

from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.changes import ChangePrior
from sudmad_decomposers.style_hmm.climbing import climb, gain, margins, summed
from sudmad_decomposers.style_hmm.windows import best_windows


def blocks(seed, number):
    """A precision, sizes, and a prior with some section starts."""
    rng = np.random.default_rng(seed)
    points, sizes = rng.normal(size=(number, 6)), rng.uniform(0.5, 1.5, number)
    precision = np.linalg.inv(np.eye(number) + points @ points.T) * np.outer(sizes, sizes) ** 0.5
    opens_section = np.append(False, rng.random(number - 1) < 0.3)
    return (
        precision,
        sizes,
        ChangePrior(opens_section, np.where(opens_section, 0, rng.normal(size=number))),
    )


def test_gain_is_the_likelihood_ratio_with_the_covariance_summed_over():
    rng = np.random.default_rng(0)
    points, members = rng.normal(size=(7, 5)), memberships(np.array([0, 0, 1, 1, 2, 0, 1]))

    def log_density(between_rows):
        """Rows with an inverse-Wishart covariance have a matrix t distribution."""
        left = np.linalg.slogdet(between_rows + points @ points.T)[1]
        return np.linalg.slogdet(between_rows)[1] - left

    precision = np.linalg.inv(np.eye(7) + points @ points.T)
    expected = log_density(np.eye(7) + members @ members.T) - log_density(np.eye(7))
    assert gain(precision, np.ones(7), members) == pytest.approx(expected)


@pytest.mark.parametrize(("seed", "n_groups", "ordered"), list(product(range(3), (2, 4), (0, 1))))
def test_a_climb_rises_and_ends_where_no_short_move_gains(seed, n_groups, ordered):
    precision, sizes, prior = blocks(seed, 20)
    weight, table = 0.03 * ordered, prior.table(n_groups)

    def merit(labels):
        cost = np.add(*prior.costs(labels, table))
        return gain(precision, sizes, np.eye(n_groups)[labels]) - weight * cost

    start = np.arange(20) * n_groups // 20
    costs = (prior.opens_section, weight * prior.surcharge, weight * table)
    end = climb(summed(precision), sizes, start, n_groups, *costs, bool(ordered))
    assert merit(end) > merit(start)
    assert len(set(end)) == n_groups
    for (low, high), group in product(combinations(range(21), 2), range(n_groups)):
        moved = np.concatenate([end[:low], [group] * (high - low), end[high:]])
        short = high - low <= (8 if ordered else 1) and len(set(end[low:high])) == 1
        if short and len(set(moved)) == n_groups:
            assert merit(moved) <= merit(end) + 1e-6


def test_margins_agree_with_moving_each_block():
    precision, sizes, _ = blocks(0, 9)
    labels = np.arange(9) % 3
    found, now = margins(precision, sizes, labels), gain(precision, sizes, memberships(labels))
    for block, group in product(range(9), range(3)):
        moved = memberships(np.where(np.arange(9) == block, group, labels))
        assert found[block, group] == pytest.approx(gain(precision, sizes, moved) - now)


def test_the_chances_of_all_divisions_sum_to_one():
    prior = ChangePrior(np.array([0, 0, 1, 0, 1, 0], bool), np.zeros(6))
    divisions = np.array([(0, *rest) for rest in product(range(3), repeat=5)])
    assert np.exp(-np.add(*prior.costs(divisions, prior.table(3)))).sum() == pytest.approx(1)


def test_the_first_window_is_the_planted_one():
    guest = (np.arange(40) >= 22) & (np.arange(40) < 27)
    points = np.random.default_rng(0).normal(size=(40, 30)) + 2 * guest[:, None]
    points -= points.mean(axis=0)
    precision = np.linalg.inv(np.eye(40) + points @ points.T / 300)
    assert (best_windows(summed(precision), np.ones(40), np.zeros((40, 40)))[0] == guest).all()
