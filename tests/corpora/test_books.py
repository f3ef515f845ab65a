import json
import tomllib
from pathlib import Path

import pytest

import sudmad_bench as sb
import sudmad_corpora
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import make_plan
from sudmad_corpora.books import CataloguedBooks

BOOK = """A TITLE

CHAPTER I

Ann begins. She goes
on.

Zoë takes over here.

CHAPTER II

Zoë writes on.
[A note by the editor.]
She ends.
"""
DESCRIPTION = """
[joint]
file = "texts/book.txt"
encoding = "latin-1"
sections = [
    { author = "Ann", lines = [5, 6] },
    { author = "Zoë", lines = [8, 8] },
    { author = "Zoë", lines = [[12, 12], [14, 14]] },
]

[alone]
file = "texts/book.txt"
encoding = "latin-1"
sections = [{ author = "Ann", lines = [5, 8] }]
"""


@pytest.fixture
def described(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/book.txt").write_bytes(BOOK.replace("\n", "\r\n").encode("latin-1"))

    def problems(description=DESCRIPTION, **settings):
        (tmp_path / "mine.toml").write_text(description, encoding="utf-8")
        plan = make_plan(load_experiment(corpus=tmp_path / "mine.toml", repeats=1, **settings))
        [corpus] = plan.corpora.values()
        return {
            made.record.part: (made.recipe.problem(text), made.recipe.true_runs(text))
            for made, _ in plan.problems
            for text in [corpus.parts[made.recipe.part]]
        }

    return problems


def test_a_handover_within_a_chapter_is_no_section(described):
    found = described()
    assert list(found) == ["collaborations/joint", "single-author/alone"]
    problem, truth = found["collaborations/joint"]
    sentences = (
        "Ann begins.",
        "She goes on.",
        "Zoë takes over here.",
        "Zoë writes on.",
        "She ends.",
    )
    assert problem == sb.Problem(sentences, 2, None, {}, (0, 0, 0, 1, 1), (0, 0, 1, 2, 3))
    assert truth == [(0, 2, "Ann"), (2, 5, "Zoë")]


def test_structure_is_hidden_on_request_for_pages_and_in_a_merge(described):
    pages = DESCRIPTION.replace("[joint]", "[joint]\nsections_are_pages = true")
    for found in (
        described(merge="natural[sections=false]"),
        described(pages),
        described(merge="uniform[max_run=1]"),
    ):
        problem, _ = found["collaborations/joint"]
        assert len(problem.sentences) == 5
        assert (problem.sections, problem.paragraphs, problem.annotations) == (None, None, {})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[8, 8]", "[6, 8]", "lines 6 to 8 are out of order"),
        ("[8, 8]", "[7, 7]", "no words in lines 7-7"),
        ("[14, 14]", "[14, 15]", "has 14 lines"),
        ("[5, 6]", "[0, 6]", "greater than 0"),
        ('"Zoë", lines = [8', '"ZOË", lines = [8', "also spelt"),
        ("lines = [5, 6]", "line = [5, 6]", "Did you mean 'lines'"),
        ('encoding = "latin-1"', "", "not valid utf-8"),
        ("book.txt", "absent.txt", "Cannot read"),
        ("[joint]", "", "describes no books"),
    ],
)
def test_a_wrong_description_is_refused_with_the_cause(described, old, new, cause):
    with pytest.raises(sb.InputError, match=cause):
        described(DESCRIPTION.replace(old, new))


def test_the_catalogue_has_a_pinned_file_for_each_described_book():
    data = Path(sudmad_corpora.__file__).with_name("data") / "books.toml"
    books = tomllib.loads(data.read_text(encoding="utf-8"))
    downloads = read_catalogue()["books"].downloads
    assert [d.file for d in downloads] == [f"books/{book['file']}" for book in books.values()]
    assert all(len(d.url.split("/")[5]) == 40 for d in downloads)
    counts = [len({section["author"] for section in book["sections"]}) for book in books.values()]
    assert (len(counts), counts.count(1)) == (47, 23)


def test_austens_fragment_ends_within_a_section(real_corpora):
    [watsons] = CataloguedBooks().load([real_corpora / "books/watsons.txt"])
    last = max(n for n, each in enumerate(watsons.documents) if each.author == "Jane Austen")
    assert watsons.documents[last].sentences[-1].endswith("the visitors departed without her.")
    assert not any(watsons.documents[last + 1].annotations["section_start"])


@pytest.mark.slow
def test_run_prints_the_leaderboards_that_an_experiment_declares(described, command, tmp_path):
    described()
    (tmp_path / "study.toml").write_text(
        'corpus = "mine.toml"\nmerge = "natural[sections=true,false]"\nby = "merge_label"\n'
        'decomposers = ["one-author", "by-sections[method=each-alone]"]\nwithhold_count = true\n'
        '[[leaderboards]]\ndataset = "collaborations"\nmetrics = "matching-accuracy"\n'
        '[[leaderboards]]\nmetrics = "false-alarms"\n'
    )
    rows = json.loads(command("run", "study.toml", "-j", 1, "--format", "json").out)
    found = {(r["metric"], r["merge_label"], r["decomposer"]): r["mean"] for r in rows}
    assert len(found) == 8
    assert found["matching-accuracy", "natural", "by-sections"] == pytest.approx(4 / 5)
    assert found["matching-accuracy", "natural", "one-author"] == pytest.approx(3 / 5)
    assert found["false-alarms", "natural", "one-author"] == 0
