"""No control character from a file or its name is printed, in any format."""

import json
import re

import pytest

from books import zipped

CONTROLS = "\x1b]0;x\x07\x9b2J\u202e\u2066\x7f"
PRINTED = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMS = ["table", "csv", "json", "markdown", "latex"]


@pytest.fixture
def folder(tmp_path):
    """Two pages with controls in their names, titles, page labels and text, and another file."""
    (folder := tmp_path / "texts").mkdir()
    section = (
        f'<h1>Pond {CONTROLS}</h1><span class="pagenum" title="{CONTROLS} 3"></span>'
        f"<p>{f'The {CONTROLS} cat sat and sat. ' * 10}</p>"
    )
    for name in ("a.html", "b.html", "c.bin"):
        (folder / f"{CONTROLS}{name}").write_text(section * 2)
    return folder


@pytest.mark.parametrize("form", FORMS)
def test_results_show_them_as_escapes(command, using, folder, form):
    options = (*using("cycle[labels=[0]]"), "--encoding", "utf-8", "--format", form)
    for arguments in (
        ("decompose", folder / f"{CONTROLS}a.html", "--skip", "1", "--known", "Ann=s2"),
        ("cluster", folder),
    ):
        finished = command(*arguments, *options)
        assert finished.status == 0 and "u202e" in finished.out
        assert not PRINTED.search(finished.out + finished.err)


def test_json_still_holds_the_text_as_it_was(command, using, folder, tmp_path):
    options = (*using("halves"), "--encoding", "utf-8", "--summary", tmp_path / "a.json")
    finished = command("decompose", folder / f"{CONTROLS}a.html", *options, "--format", "json")
    assert "\x9b2J\u202e" in json.loads(finished.out)[0]["text"]
    assert not PRINTED.search((tmp_path / "a.json").read_text())


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        (f"{CONTROLS}.txt", b"", ()),
        ("a.odt", zipped({"mimetype": f"application/vnd.oasis.opendocument.{CONTROLS}"}), ()),
        ("a.md", f"# {CONTROLS}a\n\nSo.".encode(), ("--skip", "Locks", "--encoding", "utf-8")),
        (
            "a.tex",
            f"\\input{{\x9b\u202e}}{'It is just so. ' * 10}".encode(),
            ("--encoding", "utf-8"),
        ),
    ],
    ids=["name", "member", "title", "notice"],
)
def test_errors_and_notices_show_them_as_escapes(command, using, tmp_path, name, content, options):
    (tmp_path / name).write_bytes(content)
    finished = command("decompose", tmp_path / name, *using("halves"), *options)
    assert "x9b" in finished.out + finished.err
    assert not PRINTED.search(finished.out + finished.err)
