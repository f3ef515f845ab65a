"""Adding a format takes one new module, and no edit to any other."""

import sys

import pytest

from books import read
from sudmad_bench import InputError
from sudmad_bench.manuscript.inputs import find_documents
from sudmad_bench.text import formats

SUBTITLES = """
from sudmad_bench.text.extract import Extract
from sudmad_bench.text.formats import FileFormat

def read(text, source, keep):
    return Extract(" ".join(cue.split("\\n", 2)[2] for cue in text.split("\\n\\n")))

FORMAT = FileFormat("SubRip", (".srt",), str, lambda text, suffix: " --> " in text, read)
"""
CUES = "1\n00:00:01,000 --> 00:00:02,000\nIt was\n\n2\n00:00:02,000 --> 00:00:03,000\nso. Yes."


@pytest.fixture
def add_subtitles(monkeypatch, tmp_path):
    def add():
        (tmp_path / "subrip.py").write_text(SUBTITLES)
        monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
        formats.registry.cache_clear()

    yield add
    formats.registry.cache_clear()
    sys.modules.pop(f"{formats.__name__}.subrip", None)


def test_a_new_module_is_read_searched_for_and_offered(add_subtitles, tmp_path):
    (tmp_path / "a.srt").write_text(CUES)
    with pytest.raises(InputError, match="a subtitle file, which is not read"):
        read(CUES, "a.srt")
    with pytest.raises(InputError, match="holds no documents"):
        find_documents([tmp_path])
    add_subtitles()
    for name in ("a.srt", "Standard input"):
        found = read(CUES, name)
        assert (found.format, found.sentences) == ("SubRip", ["It was so.", "Yes."])
    assert find_documents([tmp_path])[0] == [tmp_path / "a.srt"]
    with pytest.raises(InputError, match=r"Save it as .*SubRip"):
        read("a,b", "a.csv")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "<div>One.</div>", "Markdown"),
        ("a.txt", "<div>One.</div>", "HTML"),
        ("a.html", "<TEI><p>One.</p></TEI>", "TEI"),
    ],
)
def test_priority_settles_a_file_that_two_formats_could_read(name, text, expected):
    assert read(text, name).format == expected
