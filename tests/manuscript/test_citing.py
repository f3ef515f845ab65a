"""What a reader is told of named passages and samples is true of the text."""

import json
import re

import pytest

from sudmad_bench.api.documents import FileOptions, decompose_file
from sudmad_bench.manuscript.inputs import AttributionRequest
from sudmad_bench.plugin.configured import resolve_decomposer

TITLES = ("Ponds", "Weirs", "Mills \u202e", "Barges")


def sentences(title, count=10):
    return " ".join(
        f"The cat sat by the {title[:5]} for {at} hours, and then it walked slowly home again."
        for at in range(count)
    )


@pytest.fixture
def paper(tmp_path):
    """Four sections of ten different sentences."""
    path = tmp_path / "a.md"
    path.write_text("".join(f"# {t}\n\n{sentences(t)}\n\n" for t in TITLES), encoding="utf-8")
    return path


@pytest.mark.slow
def test_a_suspected_passage_is_cited_and_drawn_without_what_was_skipped(cli, paper, using):
    outputs = ("--summary", "s.json", "--html", "p.html")
    done = cli("decompose", paper, *using("halves"), "--suspect=s1-s3", "--skip=s2", *outputs)
    assert "The passage is sentences 1–10 (Ponds) and 21–30 (Mills" in done.stdout
    passages = json.loads(paper.with_name("s.json").read_text())["suspect"]["passages"]
    assert passages == [{"start": 0, "stop": 10}, {"start": 20, "stop": 30}]
    page = paper.with_name("p.html").read_text()
    assert re.search(r'suspected passage is"><path class="\w+" d="M0 0V-100H20V0Z"', page)
    assert "\u202e" not in page


def findings(paper, known=(), **options):
    request = AttributionRequest(resolve_decomposer("one-author"), None, 0)
    return decompose_file(paper, request, FileOptions(**options), known=known)


@pytest.mark.parametrize(("known", "skip"), [("Ann=s1,s4", []), ("Ann=s1-s4", ["s2-s3"])])
def test_known_passages_are_written_and_cited_as_other_ranges_are(paper, known, skip):
    notice = "Known to be by Ann: sentences 1–10 (Ponds) and 31–40 (Barges)."
    assert notice in findings(paper, [known], skip=skip).notices


@pytest.mark.parametrize(("copied", "counts"), [(4, []), (7, ["7"])])
def test_a_sample_that_repeats_the_text_draws_a_warning(paper, copied, counts):
    draft = paper.with_name("draft.txt")
    draft.write_text(f"{sentences('Ponds', copied)} {sentences('Locks')}")
    warnings = " ".join(findings(paper, samples=[f"Ann={draft}"]).warnings)
    assert re.findall(r"sample of Ann has (\d+) of the text's own sentences", warnings) == counts
