"""The jackknife against scipy, brute force and a simulation."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.statistics import beats, corrected, evidence_for, holm

AUTHORS, TEXTS = Question
simulation = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "error_rates.py"))
)


def evidence(groups, question=AUTHORS, **columns):
    """A problem for each group, whose letters are its authors."""
    usual = {"corpus": "c", "part": "", "merge_label": "m", "unit": "sentences"}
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
    for effects in (has, groups == np.unique(groups)[:, None]):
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
    assert evidence(parts, part=parts, authors=books).basis == "6 authors"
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
    nan = np.nan
    adjusted = corrected(np.array([[nan, 0.04, 0.03], [0.04, nan, 0.01], [0.03, 0.01, nan]]))
    assert adjusted[[0, 2, 1], [1, 0, 2]] == pytest.approx([0.06, 0.06, 0.03])
    assert np.argwhere(beats(np.array([3, 2, 1]), adjusted)).tolist() == [[1, 2]]


@pytest.mark.parametrize("authors", [4, 8, 16])
def test_error_rates_for_new_authors(authors):
    """The quick form of benchmarks/error_rates.py, with all sources of noise together."""
    rng = np.random.default_rng(authors)
    found = pd.DataFrame(
        rates
        for design in simulation.designs(authors, rng)
        for rates in simulation.error_rates(design, AUTHORS, 600, rng, simulation.SOURCES[-1:])
    )
    assert len(found) >= 6
    assert found.pop("coverage").min() >= 0.93
    assert found.max(axis=None) <= 0.06


def test_error_rates_for_these_texts_and_power():
    rng = np.random.default_rng(0)
    [rates] = simulation.error_rates(simulation.all_pairs(3, 3), TEXTS, 5000, rng, [(0, 0, 1)])
    assert rates.pop("coverage") >= 0.93 and max(rates.values()) <= 0.06
    assert simulation.power(100, rng).loc[(16, 13), "gap 2"] > 0.9
