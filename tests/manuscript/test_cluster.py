import csv
import json

import pytest

from sudmad_bench.testing.texts import sample_corpus

CORPUS = sample_corpus(2, 6, 40)


@pytest.fixture
def essays(tmp_path):
    """Essays 1 to 12, by two authors in turn, among files that are not documents."""
    folder = tmp_path / "essays"
    (folder / ".git").mkdir(parents=True)
    for number, document in enumerate(CORPUS.documents, 1):
        encoding = ("utf-8", "utf-16", "utf-8-sig")[number % 3]
        (folder / f"{number}.txt").write_text(" ".join(document.sentences), encoding=encoding)
    for stray in (".DS_Store", "._1.txt", "~$draft.docx", "README.md", "scan.png", ".git/a.txt"):
        (folder / stray).write_bytes(b"\0\1\2")
    return folder


def test_a_folder_is_grouped_by_author_in_natural_order(command, essays):
    method = ("-d", "hmm-clustering", "--authors", 2)
    found = json.loads(
        command("cluster", "essays", essays / "3.txt", *method, "--format", "json").out
    )
    assert [row["document"] for row in found] == [f"essays/{n}.txt" for n in range(1, 13)]
    assert [row["author"] for row in found] in ([0, 1] * 6, [1, 0] * 6)
    assert command("cluster", essays, *method).out.startswith(
        "2 authors (as asked) in 12 documents"
    )


def test_tied_and_identical_documents_still_make_a_page(command, using, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("Yes yes yes yes. " * 10)
    outputs = ("--html", "page.html", "--distances", "d.csv")
    finished = command("cluster", "a.txt", "b.txt", *using("cycle"), *outputs)
    assert finished.out.startswith("0 authors (estimated) in 2 documents")
    assert "Unassigned" in (tmp_path / "page.html").read_text(encoding="utf-8")
    _, *rows = csv.reader((tmp_path / "d.csv").read_text().splitlines())
    assert [[float(cell) for cell in row[1:]] for row in rows] == [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["essays/1.txt"], "only one document"),
        (["essays", "absent.txt"], "Cannot read absent.txt"),
        (["essays", "empty"], "empty holds no documents"),
        (["essays", "essays/.DS_Store"], ".DS_Store looks like a binary"),
        (["essays", "--authors", "13"], "more authors (13) than documents (12)"),
        (["essays", "--distances", "essays/2.txt"], "is an input"),
        (["essays", "--distances", "a.csv", "--html", "a.csv"], "both name a.csv"),
        (["essays", "--html", "essays/2.txt"], "is an input"),
    ],
)
def test_bad_input_is_named(command, using, essays, tmp_path, arguments, cause):
    (tmp_path / "empty").mkdir()
    finished = command("cluster", *arguments, *using("halves"))
    assert (finished.status, finished.out) == (2, "")
    assert cause in finished.err
