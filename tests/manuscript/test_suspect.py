"""`--suspect` and `suspect=` test a named passage against the rest of its text."""

import json
import re

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry
from sudmad_decomposers.style_hmm.suspect.ranking import FAMILIES, GUEST, KINDS, PassageRanking
from sudmad_decomposers.style_hmm.suspect.sides import Sides, compared


@pytest.fixture(scope="module")
def books():
    bible = load_corpus("bible-en", Registry.discover()).parts[0]
    return {name: list(bible.only([name]).sentences) for name in ("Eze", "Prov", "Job")}


def outcome(sentences, suspect, **given):
    return sb.decompose(sentences, None, "one-author", suspect=suspect, **given).suspect


@pytest.mark.slow
def test_a_pasted_passage_is_unusual_and_nearest_to_its_writers_sample(books):
    text = books["Eze"][:200] + books["Prov"][300:450] + books["Eze"][200:400]
    samples = {"Ezekiel": books["Eze"][600:800], "Solomon": books["Prov"][500:800]}
    found = outcome(text, range(200, 350), samples=samples)
    assert found.p_value <= 0.05 and found.nearest == "Solomon"
    assert list(found.without) == ["dialogue", "names", "subject words", "all three"]
    assert found.nearer_to_rest is False and found.nothing_removed == ("dialogue",)
    assert found.samples["Ezekiel"] < found.samples["Solomon"]


@pytest.mark.slow
@pytest.mark.parametrize("step", [1, -1], ids=["English", "a language with no background"])
def test_a_passage_drawn_at_random_from_its_text_is_not_unusual(books, step):
    text, rng = [verse[::step] for verse in books["Job"][:400]], np.random.default_rng(0)
    for size in (20, 60, 200):
        assert outcome(text, rng.permutation(400)[:size]).p_value > 0.05


@pytest.mark.slow
def test_a_difference_that_is_all_in_the_dialogue_cannot_be_tested_without_it(books):
    found = outcome(books["Eze"][:200] + [f"“{v}”" for v in books["Prov"][:80]], range(200, 280))
    assert found.without["dialogue"] is found.without["all three"] is None
    assert found.without["names"] is not None


@pytest.mark.slow
def test_every_way_to_name_a_passage_gives_the_same_answer(books):
    text, titles = books["Job"][:200], np.repeat(["One", "Two", "Three", "Four"], 50)
    chosen = np.isin(titles, ["Two", "Four"])
    ways = ["s2,s4", "51-100, Four", ["s2", "151-200"], [range(50, 100), range(150, 200)], chosen]
    ways.append(chosen.astype(int))
    expected = outcome(text, np.flatnonzero(chosen))
    assert all(outcome(text, way, sections=iter(titles)) == expected for way in ways)


@pytest.mark.parametrize(
    ("suspect", "cause"),
    [
        ([], "holds no sentence"),
        (range(20), "holds the whole text"),
        ([20], "20 is no such index"),
        ([-1], "-1 is no such index"),
        ((3, 9), "takes the indices"),
        ([True, False], "each of the 20 sentences"),
        (3, "takes the indices"),
        ("s2", "`suspect` cannot take s2: the text has 1 section"),
        ("p3", "marks no pages"),
    ],
)
def test_a_bad_passage_is_refused(suspect, cause):
    with pytest.raises(sb.InputError, match=cause):
        outcome(["The cat sat."] * 20, suspect)


@pytest.mark.parametrize(
    ("suspect", "reason"),
    [
        (range(10), "The passage needs 150 words, and has 50."),
        (range(90), "The rest of the text needs 400 words, and has 50."),
    ],
)
def test_too_little_text_gives_no_p_value_and_says_why(suspect, reason):
    found = outcome(["The cat sat and sat."] * 100, suspect)
    assert (found.p_value, found.reason) == (None, reason)


@pytest.mark.slow
def test_the_command_reports_the_test_in_every_output(cli, using, books, tmp_path):
    chapters = [books["Job"][:9], books["Eze"][:150], books["Prov"][300:450], books["Eze"][150:300]]
    text = "".join(f"# <i>{n}\n\n" + "\n\n".join(c) + "\n\n" for n, c in enumerate(chapters, 1))
    (tmp_path / "a.md").write_text(text.replace("<", "&lt;"))
    given = ("decompose", "a.md", *using("halves"), "--skip", "s1", "--suspect")
    shown = cli(*given, "s3", "--summary", "a.json", "--html", "a.html").stdout
    record = json.loads((tmp_path / "a.json").read_text())["suspect"]
    page = (tmp_path / "a.html").read_text()
    assert record["p_value"] <= 0.05 and all(line in shown for line in record["in_words"])
    for said in ("more than is usual", "before seeing our division", "no proof of misconduct"):
        assert said in shown and said in page
    assert "(&lt;i&gt;3)" in page
    rows = cli(*given, "s3", "--format", "json")
    own = [row["index"] for row in json.loads(rows.stdout) if row["section"] == 2]
    assert record["passages"] == [{"start": own[0], "stop": own[-1] + 1}]
    assert record["in_words"][0] in rows.stderr
    assert re.search("--suspect holds no sentence", cli(*given, "s1", status=2).stderr)


@pytest.fixture
def ranking():
    """300 passages of each family and kind, of which a known few have a measure of 2."""
    families, kinds = np.repeat([*FAMILIES, GUEST], 900), np.tile(np.repeat(KINDS, 300), 4)
    measures = np.zeros((3600, 3))
    measures[:4, 0] = measures[900:909, 0] = measures[1200:1225, 0] = 2
    measures[1800, 1] = measures[:4, 2] = 2
    return PassageRanking(None, families, kinds, 0 * measures, measures, np.arange(3600) % 4 == 0)


def test_the_hardest_family_and_kind_decide_the_p_value(ranking):
    known, unknown = (ranking.test([2, 0, 0], np.zeros(3), kind) for kind in (KINDS[0], None))
    assert (known.n_as_different, known.p_value, known.power) == (9, (9 + 1 + 3) / 301, 0.25)
    assert unknown.p_value == (25 + 1 + 5) / 301


def test_only_a_passage_that_shares_names_is_judged_as_part_of_one_work(ranking):
    def p_value(measures, *p_names):
        return ranking.test(measures, np.zeros(3), KINDS[0], *p_names).p_value

    assert p_value([0, 2, 0]) == p_value([0, 0, 2]) == 1
    assert p_value([0, 2, 2]) == (4 + 1 + 2) / 301
    assert p_value([0, 2, 0], 0.001) == (1 + 1 + 1) / 301


def test_statistics_from_products_are_those_of_the_points():
    rng = np.random.default_rng(0)
    points, sizes = rng.normal(0.3, 1, (7, 40)), rng.uniform(0.2, 1, 7)
    own, rest = points[:3].sum(axis=0), points[3:].sum(axis=0)
    found, unit = compared(points @ points.T, sizes, 3), np.square(points).sum() / sizes.sum()
    gap = np.square(own / sizes[:3].sum() - rest / sizes[3:].sum()).sum() / unit
    assert found["cosine"] == pytest.approx(own @ rest / np.linalg.norm(own) / np.linalg.norm(rest))
    chance = 1 / sizes[:3].sum() + 1 / sizes[3:].sum()
    assert found["log distance"] == pytest.approx(np.log(gap / chance + 0.05))


def test_a_long_side_is_sampled_from_end_to_end():
    rest = [f"The cat sat on mat number n{number}." for number in range(10_000)]
    sides = Sides.of(["A dog ran off."] * 50, rest, ())
    assert 18 < sides.sizes[sides.n_own :].sum() < 21
    assert {"n0", "n9950"} <= set(sides.tokens.vocabulary)
