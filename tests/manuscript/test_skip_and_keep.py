"""`--skip` leaves out ranges without renumbering the rest, and `--keep` brings a kind back."""

import json
import re

import pytest

from sudmad_bench import InputError
from sudmad_bench.text.extract import Page
from sudmad_bench.text.manuscript import Manuscript, read_manuscript
from sudmad_bench.text.ranges import without

TITLES = ("Ponds", "Weirs, old and new", "Mills", "Barges")
BOOK = Manuscript(
    "a.pdf",
    "x" * 2000,
    [(at, at + 1) for at in range(2000)],
    ["It is so."] * 2000,
    tuple(at // 500 for at in range(2000)),
    tuple(range(2000)),
    TITLES,
    page_starts=[
        Page(0, "iv"),
        *(Page(100 * page, str(page)) for page in range(1, 20) if page != 15),
    ],
)


@pytest.fixture
def paper(tmp_path):
    """Four sections of ten sentences, and a block of code."""
    text = "".join(f"# {title}\n\n{'The cat sat and sat. ' * 10}\n\n" for title in TITLES)
    (tmp_path / "a.md").write_text(f"{text}```\nplot it\n```")
    return tmp_path / "a.md"


@pytest.mark.parametrize(
    ("ranges", "spans"),
    [
        ("1,3-4", [(1, 1), (3, 4)]),
        ("1-50,100-200", [(1, 50), (100, 200)]),
        ("1,200–1,300,1,999", [(1200, 1300), (1999, 1999)]),
        ("p15-p16,p15", [(1601, 1700)]),
        ("1, 200", [(1, 1), (200, 200)]),
        ("s2-s3, 7", [(7, 7), (501, 1500)]),
        ("Weirs, old and new,barges,5", [(5, 5), (501, 1000), (1501, 2000)]),
        (["piv", "p10-p12,pp. 18-19"], [(1, 100), (1001, 1300), (1801, 2000)]),
    ],
)
def test_ranges_are_sentences_sections_titles_or_pages(ranges, spans):
    skipped = {number for first, last in spans for number in range(first, last + 1)}
    rest = without(BOOK, ranges)
    assert set(map(rest.number, range(len(rest.sentences)))) == set(range(1, 2001)) - skipped
    assert rest.left_out == {"skipped text": 3 * len(skipped)}


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ("s5", "--skip cannot take s5: the text has 4 sections"),
        ("p20", "pages run from iv to 19"),
        ("p3-p2", "earlier page first"),
        ("1,Locks", "'Locks' is none of them"),
        ("s1-s4", "leaves nothing"),
    ],
)
def test_a_wrong_range_is_refused(ranges, cause):
    with pytest.raises(InputError, match=cause):
        without(BOOK, ranges)


def test_every_output_keeps_the_numbers_of_the_whole(command, using, paper, tmp_path):
    page, brief = tmp_path / "a.html", tmp_path / "a.json"
    arguments = ("decompose", paper, *using("halves"), "--skip", "s1,21-30")
    shown = command(*arguments, "--html", page, "--summary", brief).out
    assert re.findall(r"(?m)^ *(\d+–\d+) +([AB])", shown) == [("11–20", "A"), ("31–40", "B")]
    assert (
        "skipped text 100" in shown and "Skipped: sentences 1–10 (Ponds, para. 1); 21–30" in shown
    )
    numbers = [*range(11, 21), *range(31, 41)]
    assert re.findall(r'data-number="(\d+)"', page.read_text()) == list(map(str, numbers))
    passages = json.loads(brief.read_text())["passages"]
    assert [(each["start"], each["stop"]) for each in passages] == [(10, 20), (30, 40)]
    rows = json.loads(command(*arguments, "--known", "Ann=s4", "--format", "json").out)
    assert [(row["index"] + 1, row["section"], row["name"]) for row in rows] == [
        (number, 3, "Ann") if number > 30 else (number, 1, None) for number in numbers
    ]
    assert "holds no sentence that is judged" in command(*arguments, "--known", "Ann=1-9").err


def test_verse_is_skipped_by_line(tmp_path):
    (tmp_path / "a.txt").write_text(
        "".join(f"The {w} sat\nand sat.\n" for w in ("cat", "dog", "fox"))
    )
    verse = read_manuscript(tmp_path / "a.txt", lines=True, skip="3-4").running
    assert verse.sentences == ["The cat sat and sat.", "The fox sat and sat."]
    assert (verse.first_lines, verse.owners) == ([0, 2], [0, 0, 1, 1])


def test_cluster_skips_a_range_in_each_document_that_has_it(command, using, paper, tmp_path):
    (tmp_path / "b.txt").write_text("A dog ran and ran. " * 10)
    arguments = ("cluster", paper, tmp_path / "b.txt", *using("cycle[labels=[0]]"), "--skip")
    shown = command(*arguments, "Mills").out
    assert "skipped text 50" in shown and "b.txt: --skip found no one place called 'Mills'" in shown
    assert "'Locks' is none of them" in command(*arguments, "Locks").err


def test_a_kind_is_kept_by_the_name_that_the_summary_gives(command, using, paper):
    arguments = ("decompose", paper, *using("halves"))
    assert "give --keep headings or code." in command(*arguments).out
    assert "in 41 sentences" in command(*arguments, "--keep", "code").out
    assert "Did you mean 'references'?" in command(*arguments, "--keep", "refrences").err
    assert read_manuscript(paper, keep=["code"], skip="2-40").sentences[1:] == ["plot it"]
