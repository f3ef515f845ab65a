import csv
import io
import json
from pathlib import Path

import pytest

from books import CHAPTERS, in_every_format, prose, tei
from sudmad_bench.testing.texts import sample_corpus

BOOKS = in_every_format(CHAPTERS)
BY_SECTION = '''
import sudmad_bench as sb

class BySection(sb.Decomposer):
    """An author a section."""
    name = "by-section"
    estimates_count = True

    def decompose(self, problem, seed):
        return problem.sections or problem.paragraphs

@sb.hookimpl
def sudmad_decomposers():
    return [BySection]
'''


@pytest.fixture
def decompose(command):
    Path("plugin.py").write_text(BY_SECTION)

    def run(name, content, *options):
        Path(name).write_bytes(content)
        return command("decompose", name, "--plugin", "plugin.py", "-d", "by-section", *options)

    return run


@pytest.mark.parametrize(
    ("name", "places"),
    [("a.txt", "line 9 Chapter 2, line 11"), ("a.epub", "para. 1 Chapter 2, para. 2")],
)
def test_passages_are_printed_by_chapter(decompose, name, places):
    printed = " ".join(decompose(name, BOOKS[name]).out.split())
    assert f"17–32 B Chapter 2, {places} Then Ben walked" in printed
    assert "in 3 sections. Left out, in words: headings 6." in printed


def test_rows_give_each_sentences_place(decompose):
    finished = decompose("a.txt", BOOKS["a.txt"], "--format", "csv")
    row = list(csv.DictReader(io.StringIO(finished.out)))[24]
    assert list(row.items())[6:11] == [
        *(("section", "1"), ("line", "11"), ("paragraph", "3")),
        *(("page", ""), ("section_title", "Chapter 2")),
    ]
    assert "in 3 sections" in finished.err
    rows = json.loads(decompose("a.docx", BOOKS["a.docx"], "--format", "json").out)
    assert (rows[24]["section"], rows[24]["line"]) == (1, None)


def test_without_sections_a_method_is_given_none(decompose):
    rows = json.loads(
        decompose("a.md", BOOKS["a.md"], "--sections", "none", "--format", "json").out
    )
    assert [(row["section"], row["author"]) for row in rows] == [(0, n // 8) for n in range(48)]


def test_the_summary_file_says_what_was_read_left_out_and_guessed(decompose):
    finished = decompose("a.txt", BOOKS["a.txt"].decode().encode("utf-16"), "--summary", "s.json")
    summary = json.loads(Path("s.json").read_text(encoding="utf-8"))
    assert (summary["n_authors"], summary["n_sections"], summary["n_sentences"]) == (3, 3, 48)
    (read,) = summary["read"]
    assert (read["sections"], read["words_left_out"]) == (list(CHAPTERS), {"headings": 6})
    assert read["encoding"].upper().startswith("UTF-16")
    assert read["notices"][0] in finished.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("a.txt",), "a.txt is an input"),
        (("s", "--html", "./s"), "both name s."),
        (("absent/s.json",), "Cannot write absent/s.json"),
    ],
)
def test_the_summary_file_overwrites_no_input_and_no_page(decompose, options, cause):
    finished = decompose("a.txt", BOOKS["a.txt"], "--summary", *options)
    assert finished.status == 2 and cause in finished.err
    assert Path("a.txt").read_bytes() == BOOKS["a.txt"]


def test_titles_stay_text_on_the_page_and_in_a_spreadsheet(decompose):
    body = "".join(f"<div><head>=&lt;b&gt;{n}</head><p>{prose(n)}</p></div>" for n in ("Al", "Bo"))
    finished = decompose("a.xml", tei(body).encode(), "--html", "a.html", "--format", "csv")
    assert finished.out.endswith(",'=<b>Bo,\n")
    page = Path("a.html").read_text(encoding="utf-8")
    assert '<h3 dir="ltr">=&lt;b&gt;Bo</h3>' in page
    assert "<b>Bo" not in page


def test_verse_by_line_gets_the_labels_of_its_sentences(command):
    sentences = sample_corpus(2, 2, 40).sentences
    verse = "".join(sentence.replace(" ", "\n", 2) + "\n" for sentence in sentences)

    def answer(*options):
        method = ("-d", "sequential-ud-refined", "--authors", 2, "--format", "json")
        rows = json.loads(command("decompose", *method, *options, stdin=verse.encode()).out)
        return [(row["author"], row["confidence"]) for row in rows]

    assert answer("--lines") == [label for label in answer() for _ in range(3)]


def test_cluster_reads_every_format_and_names_what_it_passes_over(command, using):
    Path("texts").mkdir()
    others = {"list.xml": b"<list/>", "old.doc": b"x", "README.md": b"About."}
    for name, content in (BOOKS | others).items():
        Path("texts", name).write_bytes(content)
    finished = command("cluster", "texts", *using("halves"), "--summary", "s.json")
    assert "in 7 documents" in finished.out
    assert "texts/list.xml, texts/old.doc, texts/README.md." in finished.out
    summary = json.loads(Path("s.json").read_text(encoding="utf-8"))
    assert summary["passed_over"] == [f"texts/{name}" for name in others]
