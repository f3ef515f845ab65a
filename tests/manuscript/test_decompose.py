import csv
import io
import json
import re
import textwrap
import unicodedata
from itertools import chain

import docx
import pytest

import sudmad_bench as sb
from sudmad_bench.api.documents import attribute_sentences
from sudmad_bench.manuscript.inputs import AttributionRequest
from sudmad_bench.plugin.configured import resolve_decomposer
from sudmad_bench.testing.texts import sample_corpus
from sudmad_bench.text.manuscript import read_manuscript

METHOD = ("-d", "sequential-ud-refined", "--authors", "2")


def rows(finished):
    assert finished.status == 0, finished.err
    return json.loads(finished.out)


def table_lines(finished):
    return [" ".join(line.split()) for line in finished.out.splitlines()]


def test_json_has_a_row_a_sentence_with_offsets_and_the_labels_of_the_api(command, tmp_path):
    sentences = sample_corpus(2, 2, 60).sentences
    text = "\r\n".join(textwrap.wrap(" ".join(sentences), 50))
    (tmp_path / "text.txt").write_bytes(text.encode("utf-16"))
    found = rows(command("decompose", "text.txt", *METHOD, "--seed", 5, "--format", "json"))
    assert list(found[0])[:6] == ["index", "start", "end", "author", "confidence", "text"]
    assert [row["index"] for row in found] == list(range(240))
    assert all(text[row["start"] : row["end"]] == row["text"] for row in found)
    expected = sb.decompose(sentences, 2, "sequential-ud-refined", seed=5)
    assert [row["author"] for row in found] == expected.labels.tolist()
    assert [row["confidence"] for row in found] == expected.confidence.tolist()


def saved_forms(paragraphs, code_page):
    text = "\n\n".join(paragraphs)
    document, saved = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(saved)
    wrapped = "\n\n".join(textwrap.fill(paragraph, 60) for paragraph in paragraphs)
    return {
        "bom.txt": text.encode("utf-8-sig"),
        "utf16.txt": text.encode("utf-16"),
        "windows.txt": text.replace("\n", "\r\n").encode(code_page),
        "wrapped.txt": wrapped.replace("\n", "\r\n").encode(),
        "decomposed.txt": unicodedata.normalize("NFD", text).encode(),
        "marked.md": "\n\n".join(f"> {paragraph}" for paragraph in paragraphs).encode(),
        "word.docx": saved.getvalue(),
    }


@pytest.mark.parametrize(
    ("script", "code_page"),
    [("English", "cp1252"), ("Russian", "cp1251"), ("pointed Hebrew", "cp1255"),
     ("Japanese", "cp932"), ("Hindi", "utf-32")],
)  # fmt: skip
def test_every_way_of_saving_a_text_gives_the_same_answer(command, tmp_path, script, code_page):
    space = "" if script == "Japanese" else " "
    paragraphs = [
        space.join(document.sentences).replace("house", "café").replace("🌸", "桜")
        for document in sample_corpus(2, 2, 40, script).documents
    ]

    def answer(*source, stdin=b""):
        found = rows(command("decompose", *source, *METHOD, "--format", "json", stdin=stdin))
        return [(row["author"], row["confidence"]) for row in found]

    clean = answer(stdin="\n\n".join(paragraphs).encode())
    first = clean[0][0]
    truth = ([first] * 40 + [1 - first] * 40) * 2
    assert sum(a == b for (a, _), b in zip(clean, truth, strict=True)) > 150
    request = AttributionRequest(resolve_decomposer(METHOD[1]), 2, 0)
    for name, content in saved_forms(paragraphs, code_page).items():
        (tmp_path / name).write_bytes(content)
        result = attribute_sentences(read_manuscript(tmp_path / name), request).result
        assert list(zip(result.labels, result.confidence, strict=True)) == clean, name
    assert answer("windows.txt", "--encoding", code_page) == clean


@pytest.mark.slow
def test_the_default_method_estimates_the_count_of_a_piped_text(command):
    finished = command("decompose", stdin=" ".join(sample_corpus(2, 3, 100).sentences).encode())
    assert finished.out.startswith("Standard input: 2 authors (estimated) in 600 sentences")


def test_the_summary_gives_shares_words_and_passages(command, using, two_styles):
    lines = table_lines(command("decompose", "text.txt", *using("halves")))
    assert lines[0] == "text.txt: 2 authors (estimated) in 600 sentences"
    assert "A 50.0% 300 96% sat the cat" in lines
    assert "B 50.0% 300 96% ran a fox dog" in lines
    assert any(line.startswith("301–600 B 96% A dog ran and ran. A fox") for line in lines)
    assert not any("WARNING" in line for line in lines)


def test_one_author_is_not_presented_as_certain(command, two_styles):
    arguments = ("decompose", two_styles, "-d", "first-stage-hmm", "--authors", 1)
    assert rows(command(*arguments, "--format", "json"))[0]["confidence"] == 1
    assert "99%" not in command(*arguments).out
    assert "does not prove" in command("decompose", two_styles, "-d", "one-author").out


def test_many_passages_leave_the_summary_short(command, using, two_styles):
    lines = table_lines(command("decompose", two_styles, *using("cycle")))
    assert len(lines) < 60
    assert any(line.startswith("Shown: 40 of 600 passages") for line in lines)


def test_a_warning_is_seen_in_every_format_and_never_spoils_one(command, using, two_styles):
    method = using('halves[warning="Weak evidence"]')
    assert command("decompose", two_styles, *method).out.endswith("WARNING: Weak evidence\n")
    finished = command("decompose", two_styles, *method, "--format", "json")
    assert (len(rows(finished)), finished.err) == (600, "WARNING: Weak evidence\n")


def test_a_short_text_draws_a_warning_whatever_the_method(command, using):
    finished = command("decompose", "-", *using("cycle"), stdin=b"It is a short text. " * 20)
    assert "WARNING: 2 authors have fewer than 1,000 words" in finished.out


@pytest.mark.parametrize("labels", [(-1,), (-1, 30, 2)])
def test_bare_labels_with_gaps_and_abstentions_suit_every_output(
    command, using, two_styles, labels
):
    two_styles.write_text("The cat sat and sat. " * 30)
    arguments = ("decompose", two_styles, *using(f"cycle[labels={labels}]"))
    found = rows(command(*arguments, "--format", "json", "--html", "page.html"))
    assert {row["author"] for row in found} == {None, *labels[1:]}
    assert {row["confidence"] for row in found} == {None}
    for form in ("table", "markdown", "latex"):
        finished = command(*arguments, "--format", form)
        authors = set(re.findall(r"(?m)^[\s|]*\d+(?:–\d+)?[\s|&]+(\S+)", finished.out))
        assert authors == ({"?", "C", "AE"} if labels[1:] else {"?"}), finished.out


def test_users_text_stays_text(command, using):
    text = b"=1+1 \x1b]0;x [bold]red[/bold] 5% a_b and some more\n" * 20
    arguments = ("decompose", *using("halves"), "--lines", "--encoding", "utf-8", "--format")
    assert r"=1+1 \x1b]0;x [bold]red[/bold]" in command(*arguments, "table", stdin=text).out
    assert r"5\% a\_b" in command(*arguments, "latex", stdin=text).out
    first = next(csv.DictReader(io.StringIO(command(*arguments, "csv", stdin=text).out)))
    assert first["text"].startswith("'=1+1")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", (), "is empty"),
        (b"* * *\n\n---", (), "holds no words"),
        (bytes(range(256)) * 9, (), "binary"),
        (b"Too short. Far too short.", (), "too short to judge: 5 words"),
        (b"words and no stops " * 50, (), "1 sentence, and at least 10"),
        (None, ("--authors", "two"), "or auto"),
        (None, ("--authors", "0"), "from 1 up"),
        (None, ("--authors", "601"), "more authors (601) than sentences (600)"),
        (None, ("-d", "sequential-ud"), "--authors 2"),
        (None, ("-d", "halvs"), "Did you mean 'halves'"),
        (None, ("-d", "cycle[labels=(0,1,2)]", "--authors", "2"), "cycle is at fault"),
        (None, ("--encoding", "klingon"), "Unknown encoding"),
        (None, ("--html", "./text.txt"), "is an input"),
        (None, ("--html", "known.py"), "is an input"),
        (b"", ("--html", "absent/page.html"), "Cannot write"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_one_message_and_changes_nothing(
    command, using, two_styles, tmp_path, content, options, cause
):
    if content is not None:
        two_styles.write_bytes(content)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    given = (*using("halves"), "--html", "page.html", *options)
    latest = dict(zip(given[::2], given[1::2], strict=True))  # An option may be given only once.
    finished = command("decompose", two_styles, *chain(*latest.items()))
    assert (finished.status, finished.out) == (2, "")
    assert cause in finished.err
    assert finished.err.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
