"""The verdict, its grounds, and the background that informs it."""

import json

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_decomposers.style_hmm import verdict
from sudmad_decomposers.style_hmm.background import english, learn_background
from sudmad_decomposers.style_hmm.features import find_features
from sudmad_decomposers.style_hmm.fitted import FITTED, Fitted
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.text import measure
from synthetic import sentences_by

TWO = sentences_by("Ann", 300) + sentences_by("Bob", 300)
OTHERS = {name: (tuple(sentences_by(name, 400)),) for name in ("Cy", "Di", "Eve", "Flo")}


@pytest.mark.parametrize(
    ("log_odds", "expected", "as_strong", "as_weak"),
    [(3, "several", "none", "2"), (0.5, "undecided", "1", "1"), (-2.5, "one", "2", "none")],
)
def test_the_verdict_counts_the_reference_books_on_each_side(
    log_odds, expected, as_strong, as_weak
):
    settings = StyleHmm(short_text=0)
    text, books = measure(sb.Problem(tuple(TWO)), settings), Fitted({}, {}, {}, (-3, -1, 1), (0, 2))
    found = verdict.judge(log_odds, text, books, settings)
    assert found.verdict == expected
    assert found.p_several == pytest.approx(1 / (1 + np.exp(-log_odds)))
    assert found.warnings == ((verdict.UNDECIDED,) if expected == "undecided" else ())
    assert f"in {as_strong} of 3 reference books" in found.grounds[0]
    assert f"in {as_weak} of 2 known collaborations" in found.grounds[1]


def test_one_author_comes_with_the_division_that_was_rejected():
    result = sb.decompose(sentences_by("Ann", 600), None, "style-hmm[deciding_odds=1.1]")
    assert (result.verdict, result.n_authors) == ("one", 1)
    assert result.p_several < 0.5 and len(result.grounds) == 2
    assert set(result.rejected) == {0, 1}


def test_an_undecided_text_gets_its_best_division_and_keeps_its_sure_sentences():
    result = sb.decompose(TWO, None, "style-hmm[deciding_odds=1e30]")
    assert (result.verdict, result.warnings) == ("undecided", (verdict.UNDECIDED,))
    assert np.mean(result.labels == np.arange(600) // 300) > 0.99
    assert np.median(result.confidence) > 0.95


def test_the_grounds_rest_on_all_the_books():
    books = json.loads(FITTED.read_text(encoding="utf-8"))["sentences"]
    assert (len(books["one"]), len(books["several"])) == (23, 24)


def test_a_background_weighs_a_habit_above_a_word_that_belongs_to_one_work():
    def work(writer, number):
        habit, subject = " upon" * 2 * (writer % 2), " whale" * 2 * (number == 0)
        plain = sentences_by("Ann", 400, (writer, number))
        return tuple(s + (habit + subject if n else " upon whale") for n, s in enumerate(plain))

    found = learn_background({f"{w}": (work(w, 0), work(w, 1)) for w in range(4)})
    weights = dict(zip(found.words, found.weights, strict=True))
    assert max(weights, key=weights.get) == "upon"
    assert weights["whale"] < weights["upon"] / 20


def test_a_background_is_used_and_the_english_one_only_for_english():
    plain, helped = (sb.decompose(TWO, None, "style-hmm", background=b) for b in (None, OTHERS))
    assert helped.verdict == "several" and helped.p_several != plain.p_several
    assert not english().suits(find_features(TWO, pairs=False))


@pytest.mark.parametrize(
    ("sentences", "background", "message"),
    [
        (TWO, dict(list(OTHERS.items())[:2]), "at least 3 writers"),
        (TWO, OTHERS | {"Gus": (("Too little.",),)}, "the least has 3"),
        ([sentence[::-1] for sentence in TWO], OTHERS, "another language"),
    ],
)
def test_a_background_that_cannot_help_is_left_out_with_a_warning(sentences, background, message):
    result = sb.decompose(sentences, None, "style-hmm", background=background)
    assert result.warnings[-1].startswith("The background was not used")
    assert message in result.warnings[-1]
    assert result.p_several == sb.decompose(sentences, None, "style-hmm").p_several
