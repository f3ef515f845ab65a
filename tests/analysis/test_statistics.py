"""The jackknife against scipy, brute force and a simulation."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sudmad_bench.analysis.evidence import evidence_for
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.statistics import holm

AUTHORS, TEXTS = Question
simulation = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "error_rates.py"))
)


def evidence(groups, question=AUTHORS, **columns):
    """A problem for each group, whose letters are its authors."""
    usual = {"corpus": "c", "part": "", "merge_label": "m", "unit": "sentences"}
    usual |= {"counts_for": "", "half": ""}
    own = {"authors": list(map(",".join, groups)), "text_digest": range(len(groups))}
    return evidence_for(pd.DataFrame(usual | own | columns), [question])


def assert_matches(found, peer):
    assert (found.low, found.high) == pytest.approx(peer.confidence_interval())
    assert found.p_value == pytest.approx(peer.pvalue)


def test_separate_groups_give_students_t_over_their_means():
    values = np.random.default_rng(1).normal(0.3, 1, (4, 5))
    found = evidence(np.repeat(["AB", "CD", "EFG", "H"], 5)).jackknife.estimate(values.ravel())
    assert_matches(found, stats.ttest_1samp(values.mean(axis=1), 0))


@pytest.mark.parametrize(("authors", "size"), [("ABC", 2), ("ABCDEFGH", 2), ("ABCDEF", 4)])
def test_all_groups_of_some_authors_give_students_t_over_the_authors(authors, size):
    own = dict(zip(authors, np.random.default_rng(2).normal(size=8), strict=False))
    groups = list(itertools.combinations(authors, size))
    values = np.array([np.mean([own[author] for author in group]) for group in groups])
    found = evidence(groups).jackknife.estimate(values)
    assert_matches(found, stats.ttest_1samp(list(own.values()), 0))


def test_unequal_groups_agree_with_brute_force():
    groups = np.repeat(["AB", "AC", "BCD", "DE", "AE"], [7, 1, 3, 2, 4])
    values = np.random.default_rng(3).random(len(groups))
    has = np.array([[author in group for group in groups] for author in "ABCDE"])
    # Each row, times the values, is how far the mean moves without one author.
    moves = ~has / (~has).sum(axis=1, keepdims=True) - 1 / len(groups)
    freedoms = []
    for effects in (has / np.sqrt(has.sum(axis=0)), groups == np.unique(groups)[:, None]):
        spread = np.linalg.svd(moves @ effects.T, compute_uv=False) ** 2
        freedoms.append(spread.sum() ** 2 / (spread**2).sum())
    error = np.sqrt(4 / 5 * ((moves @ values) ** 2).sum())
    assert evidence(groups).jackknife.estimate(values).high == pytest.approx(
        values.mean() + stats.t.ppf(0.975, min(freedoms)) * error
    )


def test_these_texts_give_students_t_or_welchs_over_the_merges():
    first, second = np.random.default_rng(4).normal([[1], [5]], [[1], [3]], (2, 6))
    assert_matches(
        evidence(["AB"] * 6, TEXTS).jackknife.estimate(first), stats.ttest_1samp(first, 0)
    )
    both = evidence(["AB"] * 6 + ["AC"] * 6, TEXTS).jackknife.estimate(2 * np.r_[first, -second])
    assert_matches(both, stats.ttest_ind(first, second, equal_var=False))


def test_more_merges_or_another_edition_add_no_authors():
    groups, values = ["AB", "AC", "BC"], np.array([0.9, 0.7, 0.6])
    once = evidence(groups).jackknife.estimate(values)
    again = evidence([*groups, "ab", "ac", "bc"], corpus=["plain"] * 3 + ["tagged"] * 3)
    assert again.basis == "3 authors"
    assert again.jackknife.estimate(np.tile(values, 2)).low == pytest.approx(once.low)


def test_ready_made_problems_share_named_authors_but_not_anonymous_ones():
    parts, values = list("1234"), np.array([0.9, 0.7, 0.6, 0.65])
    for names in ("", "author-1,author-2"):
        found = evidence(parts, part=parts, authors=names)
        assert found.basis == "4 anonymous problems"
        assert_matches(found.jackknife.estimate(values), stats.ttest_1samp(values, 0))
    books = ['"Rice, J.",Besant', '"Rice, J.",Besant', '"Twain, J.",Warner', "Conrad,Ford"]
    assert evidence(parts, part=parts, authors=books).basis.startswith("6 authors")
    assert evidence(parts, part=parts, authors="Becker,Posner").jackknife is None


@pytest.mark.parametrize(
    ("groups", "question", "columns", "why"),
    [
        (["ABCD"] * 10, AUTHORS, {}, "the same 4 authors"),
        (["AB", "AC", "AD"], AUTHORS, {}, "one author has a part in every"),
        (["AB", "CD"] * 5, AUTHORS, {}, "only two separate groups"),
        (["AB"] * 10, TEXTS, {"unit": "documents"}, "no new evidence"),
        (["AB"] * 10, TEXTS, {"text_digest": "same"}, "no new evidence"),
        (["AB"] * 2, TEXTS, {}, "too few times"),
        (["AB"] * 5 + ["CD"], TEXTS, {}, "too few times"),
        (["AB"] * 3, TEXTS, {"part": list("123")}, "one form only"),
    ],
)
def test_too_little_to_tell(groups, question, columns, why):
    found = evidence(groups, question, **columns)
    assert found.jackknife is None and why in found.basis


def test_no_spread_is_not_taken_for_certainty():
    jackknife = evidence("ABC").jackknife
    assert jackknife.estimate(np.zeros(3)).p_value == 1
    found = jackknife.estimate(np.full(3, 0.1))
    assert found.p_value == pytest.approx(0.25) and np.isnan([found.low, found.high]).all()


def test_holm_on_paper():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([[0.7, 0.6], [0.1, 0.3]]).tolist() == [[1, 1], [0.2, 0.3]]


def test_the_correction_agrees_with_rotating_the_data_and_testing_again():
    jackknife = evidence(["AB"] * 3, TEXTS).jackknife
    scores = np.random.default_rng(5).normal(size=(3, 4)) + np.arange(4)
    pairs = np.triu_indices(4, 1)
    turned = stats.special_ortho_group.rvs(3, 4000, random_state=0) @ scores
    again = stats.ttest_rel(turned[..., pairs[0]], turned[..., pairs[1]], axis=1).pvalue
    raw = stats.ttest_rel(scores[:, pairs[0]], scores[:, pairs[1]]).pvalue
    order = np.argsort(raw)
    chances = [(again[:, order[n:]].min(axis=1) <= raw[order[n]]).mean() for n in range(6)]
    found = jackknife.step_down(scores, pairs)[order]
    assert found == pytest.approx(np.maximum.accumulate(chances), abs=0.025)
    assert (found < holm(raw)[order] - 0.05).any()


def test_the_correction_ignores_the_order_of_methods_and_of_problems():
    groups = np.array(["AB", "AC", "BCD", "DE", "AE", "F", "GH", "HI"])
    rng, pairs = np.random.default_rng(6), np.triu_indices(5, 1)
    scores = rng.normal(size=(8, 5)) + np.arange(5)
    found = evidence(groups).jackknife.step_down(scores, pairs)
    rows, columns = rng.permutation(8), rng.permutation(5)
    moved = tuple(np.argsort(columns)[side] for side in pairs)
    again = evidence(groups[rows]).jackknife.step_down(scores[rows][:, columns], moved)
    assert again == pytest.approx(found)


def test_copies_of_a_method_cost_no_power():
    scores = np.random.default_rng(7).normal([0, 1], 1, (12, 2))[:, [0, 1, 1, 1, 1]]
    found = evidence("ABCDEFGHIJKL").jackknife.step_down(scores, np.triu_indices(5, 1))
    alone = stats.ttest_rel(scores[:, 0], scores[:, 1]).pvalue
    assert found == pytest.approx([alone] * 4 + [1] * 6, abs=0.005)


def test_small_clusters_are_tested_as_clusters():
    chains = ("ABCD", "EFGH", "IJKL", "MNOP", "QRST", "UVWX")
    found = evidence([chain[n : n + 2] for chain in chains for n in range(3)])
    values = np.random.default_rng(8).normal(0.3, 1, (6, 3))
    assert_matches(found.jackknife.estimate(values.ravel()), stats.ttest_1samp(values.mean(1), 0))
    assert found.basis == "24 authors (worth about 6 independent cases)"


def test_strata_agree_with_brute_force():
    rng = np.random.default_rng(9)
    groups = np.array(["".join(rng.choice(list("ABCDEFG"), 2, replace=False)) for _ in range(24)])
    strata, values = np.repeat([0, 1, 2], [5, 7, 12]), rng.random(24)
    columns = {"counts_for": np.where(strata < 2, "s", "t"), "half": np.array(list("ab "))[strata]}
    has = np.array([[author in group for group in groups] for author in "ABCDEFG"])
    # Each row, times the values, is how far the mean moves without one author.
    moves, weights = np.zeros(has.shape), np.zeros(24)
    for stratum, weight in enumerate([1 / 4, 1 / 4, 1 / 2]):
        own = strata == stratum
        left, units = own & ~has, (own & has).any(axis=1).sum()
        shift = left / left.sum(axis=1, keepdims=True) - own / own.sum()
        moves += weight * np.sqrt(1 - 1 / units) * shift
        weights += weight * own / own.sum()
    freedoms = []
    for effects in (has, groups == np.unique(groups)[:, None]):
        spread = np.linalg.svd(moves @ effects.T, compute_uv=False) ** 2
        freedoms.append(spread.sum() ** 2 / (spread**2).sum())
    margin = stats.t.ppf(0.975, min(freedoms)) * np.linalg.norm(moves @ values)
    found = evidence(groups, **columns).jackknife.estimate(values)
    assert (found.mean, found.high) == pytest.approx((weights @ values, weights @ values + margin))


def test_a_cluster_that_grows_meets_no_cliff():
    """Each further pair in one chain moves the expected width of the interval only a little."""
    widths = []
    for length in range(1, 30):
        design = simulation.chains([1] * 12 + [length])
        scores = np.random.default_rng(length).normal(size=(12 + length, 2000))
        found = design.jackknife().estimate(scores)
        widths.append((found.high - found.low).mean())
    assert abs(np.diff(np.log(widths))).max() < 0.12


@pytest.mark.slow
def test_error_rates():
    """The quick form of benchmarks/error_rates.py, with all sources of noise together."""
    rng = np.random.default_rng(0)
    found = pd.DataFrame(
        simulation.error_rates(design, simulation.SOURCES[-1], "normal", 200, rng)
        for design in [*simulation.designs(8, rng), simulation.tracks(6, 12, 2, rng)]
    )
    found.loc[len(found)] = simulation.rates_for_these_texts([3, 10], 200, rng)
    assert found.pop("coverage").min() >= 0.93
    assert 0 < found.mean(axis=None) <= 0.05 and found.max(axis=None) <= 0.1
