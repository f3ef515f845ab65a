"""The posterior over divisions, the verdict, and the background that informs them."""

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_decomposers.style_hmm import verdict
from sudmad_decomposers.style_hmm.background import learn_background
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.features import Tokens
from sudmad_decomposers.style_hmm.fitted import DATA, bundled
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.posterior import DivisionPosterior, Ranking
from sudmad_decomposers.style_hmm.search import Search
from sudmad_decomposers.style_hmm.similarity import cosines
from sudmad_decomposers.style_hmm.statistics import Describer
from sudmad_decomposers.style_hmm.text import Text
from synthetic import sentences_by

TWO = sentences_by("Ann", 300) + sentences_by("Bob", 300)
OTHERS = {name: (tuple(sentences_by(name, 400)),) for name in ("Cy", "Di", "Eve", "Flo")}


def blocked(sentences, backgrounds=(), **fields):
    text = Text.of(sb.Problem(tuple(sentences), **fields), StyleHmm())
    return BlockedText.of(text, 2, backgrounds)


def test_the_posterior_sums_over_divisions_as_worked_on_paper():
    chances = {1: [0.05], 2: [0.1, 0.2], 3: [0.05], 4: [0.25], 5: [0.3], 6: [0.05]}
    found = DivisionPosterior({k: Ranking(np.zeros(len(p)), np.log(p)) for k, p in chances.items()})
    assert np.exp(found.several) == pytest.approx(19)
    assert np.exp(found.log_odds([2], [3])) == pytest.approx(6)
    # Four is not the likeliest, but it is the nearest on average.
    assert found.count_if_several() == 4
    assert (found.count_range(4), found.count_range(1)) == ((2, 5), (1, 5))


def test_the_consensus_matches_labels_before_it_averages():
    ranking = Ranking(np.array([[0, 0, 1, 1], [1, 1, 1, 0]]), np.log([0.75, 0.25]))
    assert ranking.consensus(np.ones(4))[:, 0] == pytest.approx([1, 1, 0.25, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("log_odds", "expected", "as_strong"),
    [(5, "several", "none"), (3.5, "several", "1"), (2, "undecided", "10"), (0, "undecided", "10"),
     (-2, "one", "10"), (-4, "one", "100")],
)  # fmt: skip
def test_several_needs_high_odds_that_one_writer_seldom_reaches(log_odds, expected, as_strong):
    odds = np.repeat([-3, 3, 4], [90, 9, 1])
    reference = verdict.OneWriterTexts(["flat unknown"] * 100, np.full(100, 5000), odds)
    found = verdict.judged(sb.Decomposition(np.zeros(600)), log_odds, blocked(TWO), reference)
    assert found.verdict == expected
    assert found.p_several == pytest.approx(1 / (1 + np.exp(-log_odds)))
    assert found.warnings == ((verdict.UNDECIDED,) if expected == "undecided" else ())
    assert "Of 100 texts" in found.grounds[0] and f" {as_strong} showed" in found.grounds[0]
    often = {"10": "sometimes", "100": "often"}.get(as_strong, "seldom")
    assert found.grounds[0].startswith(f"One writer's style {often} varies this much.")


def test_a_text_is_compared_with_those_of_its_kind_and_length():
    kinds = ["flat modern"] * 600 + ["documents literary"] * 300
    reference = verdict.OneWriterTexts(
        kinds, np.repeat([2e3, 5e4, 5e4], 300), np.repeat([0, 1, 2], 300)
    )
    assert set(reference.most_like("flat modern", 3000)) == {0}
    assert set(reference.most_like("flat modern", 90_000)) == {1}
    assert set(reference.most_like("documents literary", 20_000)) == {2}


def test_the_bundled_fit_is_small_and_has_hundreds_of_texts_of_each_form():
    assert sum(file.stat().st_size for file in DATA.parent.rglob("*.npz")) < 10e6
    forms = [kind.split()[0] for kind in bundled().reference.kinds]
    assert min(map(forms.count, ("flat", "sections", "documents"))) > 300


def test_the_bundled_network_is_fitted_on_the_statistics_that_are_measured():
    text = blocked(TWO, [learn_background(OTHERS)], sections=tuple(np.arange(600) // 50))
    search = Search(text, None, None)
    search.explore([2])
    measured = Describer(text, None).describe(search.divisions(2))
    assert {name for name in bundled().divisions.inputs if "sample" not in name} | {
        "has samples"
    } == set(measured)


@pytest.mark.parametrize("count", [3, 20])
def test_group_statistics_equal_those_of_the_groups_own_points(count):
    background = learn_background(OTHERS)
    text = blocked(TWO, [background], documents=tuple(np.arange(600) // 20))
    labels = np.arange(30) % count
    points = background.place(text.text.features.tokens, text.text.sections, text.blocks)
    groups = np.eye(count)[labels].T @ points
    windows, squares = (np.bincount(labels, (text.lengths / 1000) ** n) for n in (1, 2))
    shared = background.mean_error * (np.outer(windows, windows) - np.diag(squares))
    between = cosines(groups @ groups.T - shared)[np.triu_indices(count, 1)]
    found = Describer(text, None).describe(labels[None])
    assert found["closest group cosine"] == pytest.approx(between.max(), abs=1e-4)
    assert found["mean group cosine"] == pytest.approx(between.mean(), abs=1e-4)


def test_a_background_weighs_a_habit_above_an_equally_common_word_that_comes_in_bursts():
    def work(writer):
        plain = sentences_by(writer, 2000)
        return tuple(
            s + " upon" * (n % 100 == 0) + " whale" * (n < 20) for n, s in enumerate(plain)
        )

    found = learn_background({name: (work(name),) for name in OTHERS})
    weights = dict(zip(found.tokens, found.weights, strict=False))
    assert weights["whale"] < weights["upon"] / 3


def test_two_passages_by_one_writer_depart_from_a_background_in_the_same_way():
    passages = [sentences_by(name, 100, n) for name in ("Ann", "Bob") for n in range(2)]
    numbers = np.arange(400) // 100
    points = learn_background(OTHERS).place(
        Tokens.of([s for passage in passages for s in passage]), numbers, numbers
    )
    found = cosines(points @ points.T)
    assert min(found[0, 1], found[2, 3]) > found[:2, 2:].max() + 0.2


@pytest.mark.parametrize("n_writers", [5, 16])
def test_unrelated_writers_share_nothing_on_average_however_small_the_background(n_writers):
    background = learn_background(
        {f"known {n}": (tuple(sentences_by(f"known {n}", 400)),) for n in range(n_writers)}
    )
    text = Tokens.of([s for n in range(30) for s in sentences_by(f"stranger {n}", 100)])
    writers, pairs = np.arange(3000) // 100, np.triu_indices(30, 1)
    points = background.place(text, writers, writers)
    corrected = background.products(points, np.bincount(writers, text.lengths))
    assert abs(corrected[pairs].mean()) < (points @ points.T)[pairs].mean() / 2


def test_a_given_background_is_used():
    plain, helped = (sb.decompose(TWO, None, "style-hmm", background=b) for b in (None, OTHERS))
    assert helped.n_authors == 2 and helped.p_several != plain.p_several


@pytest.mark.parametrize(
    ("sentences", "background", "message"),
    [
        (TWO, dict(list(OTHERS.items())[:2]), "needs 3 writers"),
        (TWO, dict(list(OTHERS.items())[:2]) | {"Gus": (("Too little.",),)}, "and has 2"),
        ([sentence[::-1] for sentence in TWO], OTHERS, "another language"),
    ],
)
def test_a_background_that_cannot_help_is_left_out_with_a_warning(sentences, background, message):
    result = sb.decompose(sentences, None, "style-hmm", background=background)
    assert result.warnings[-1].startswith("The writing given with --background was not used")
    assert message in result.warnings[-1]
    assert result.p_several == sb.decompose(sentences, None, "style-hmm").p_several
