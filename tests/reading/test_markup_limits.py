"""A document with too much markup is refused with the cause, before it takes much memory."""

import subprocess
import sys
import zipfile

import pytest

from books import epub, odt, read, tei, word, zipped
from sudmad_bench import InputError
from sudmad_bench.text import trees

CAPPED = """
import resource, sys
from pathlib import Path
import psutil
from sudmad_bench import InputError
from sudmad_bench.text.manuscript import read_manuscript

cap = psutil.Process().memory_info().vms + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    try:
        read_manuscript(Path(name))
    except InputError as error:
        print(error)
"""


def embedding(content, times=1):
    return zipped(
        {
            "word/document.xml": "<document>" + '<altChunk id="c"/>' * times + "</document>",
            "word/_rels/document.xml.rels": '<R><R Id="c" Type="a/aFChunk" Target="a"/></R>',
            "word/a": content,
        }
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_a_small_file_that_unpacks_hugely_is_refused_under_a_cap_on_memory(tmp_path):
    paths = [tmp_path / "long.docx", tmp_path / "dense.docx"]
    for path, millions in zip(paths, (30, 6), strict=True):
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("word/document.xml", "w") as part,
        ):
            part.writelines([b"<document>", *[b"<p/>" * 10**6] * millions, b"</document>"])
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    long, dense = done.stdout.splitlines()
    assert "limit of 100 MB" in long and "limit of 5,000,000 elements" in dense


@pytest.mark.parametrize(
    "saved", [word, odt, tei, lambda body: epub([body]), lambda body: f"<html>{body}"]
)
@pytest.mark.parametrize(
    ("body", "cause"),
    [("<a/>" * 9000, "8,000 elements"), ("<b>" * 3000, "nested deeper than")],
    ids=["many", "deep"],
)
def test_every_format_has_the_limits(monkeypatch, saved, body, cause):
    monkeypatch.setattr(trees, "MAX_NODES", 8000)
    with pytest.raises(InputError, match=cause):
        read(saved(body), "a")


def test_parts_and_entities_count_towards_one_limit(monkeypatch):
    monkeypatch.setattr(trees, "MAX_NODES", 1000)
    part = word("<w:p><w:r><w:t>So.</w:t></w:r></w:p>" * 100)
    assert len(read(embedding(part, 2), "a").sentences) == 200
    entity = f'<!DOCTYPE TEI [<!ENTITY e "{"<a/>" * 100}">]>'
    for content in (embedding(part, 4), tei("&e;" * 200, doctype=entity)):
        with pytest.raises(InputError, match="1,000 elements"):
            read(content, "a")


def test_documents_cannot_be_embedded_without_end():
    content = b"So."
    for _ in range(12):
        content = embedding(content)
    with pytest.raises(InputError, match="embedded in each other"):
        read(content, "a")
