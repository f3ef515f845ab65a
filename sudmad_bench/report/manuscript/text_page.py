"""The page of `decompose`: the verdict, a timeline, the passages, and the text by author."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import regex

from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.reasons import reasons_for
from sudmad_bench.report.common.pages import render_page
from sudmad_bench.report.manuscript.doubts import CONFIDENT, find_doubts
from sudmad_bench.report.manuscript.excerpts import excerpt
from sudmad_bench.report.manuscript.timeline import lanes, timeline
from sudmad_bench.text.manuscript import Manuscript

# Past either limit a browser struggles, so the page has only the start of the longest passages.
MAX_SENTENCES, MAX_CHARACTERS = 50_000, 6_000_000
_ABRIDGED_PASSAGES = 1000
_MAX_PASSAGES, _MAX_SECTIONS, _MAX_DOUBTS = 200, 600, 50

_KANA = regex.compile(r"\p{Hiragana}")


@dataclass(frozen=True)
class Section:
    """`runs` are as `to_runs` gives them, and `shares` pairs labels with shares, largest first."""

    start: int
    size: int
    runs: Sequence[tuple[int, int, int]]
    shares: Sequence[tuple[int, float]]


def text_page(findings: Findings, lines: bool = False) -> str:
    (manuscript,) = findings.manuscripts
    size = len(manuscript.sentences)
    abridged = size > MAX_SENTENCES or sum(map(len, manuscript.sentences)) > MAX_CHARACTERS
    passages = findings.longest_passages(_ABRIDGED_PASSAGES) if abridged else findings.passages
    excerpts = [excerpt(findings, passage, abridged, lines) for passage in passages]
    shown = [index for each in excerpts for index in range(each.passage.start, each.stop)]
    on_page = set(shown)
    listed, doubts = findings.longest_passages(_MAX_PASSAGES), find_doubts(findings)
    stretches = [each for each in doubts.stretches if each.start in on_page]
    least_sure = sorted(stretches, key=lambda each: each.confidence or 0)[:_MAX_DOUBTS]
    boundaries = findings.stability.boundaries if findings.stability else ()
    return render_page(
        "decompose.html",
        title=PurePath(manuscript.source).name,
        findings=findings,
        wording=wording,
        manuscript=manuscript,
        place=partial(_place, manuscript),
        size=size,
        by_line=lines,
        timeline=timeline(findings, listed, doubts.stretches, shown),
        rejected_lanes=findings.rejected and lanes(findings.rejected),
        sections=_sections(findings),
        listed=listed,
        reasons=dict(zip(listed, reasons_for(findings, listed), strict=True)),
        boundaries={boundary.at: boundary for boundary in boundaries},
        doubts=doubts,
        listed_doubts=sorted(least_sure, key=lambda each: each.start),
        # By the last sentence of a stretch, the next stretch, or None after the last.
        next_doubt={
            max(at for at in range(each.start, each.stop) if at in on_page): following
            for each, following in zip(stretches, [*stretches[1:], None], strict=False)
        },
        excerpts=excerpts,
        on_page=on_page,
        abridged=abridged,
        confident=CONFIDENT,
        # Japanese and Chinese draw the same characters differently. Empty means unknown.
        language="ja" if _KANA.search(manuscript.text, 0, 10_000) else "",
    )


def _place(manuscript: Manuscript, index: int) -> str:
    """A right-to-left title is isolated, or it would draw in the number that follows it."""
    title = wording.opening(manuscript.title(index), 60)
    if wording.direction(title) == "rtl":
        title = f"\N{RIGHT-TO-LEFT ISOLATE}{title}\N{POP DIRECTIONAL ISOLATE}"
    return ", ".join(filter(None, (title, manuscript.locator(index))))


def _sections(findings: Findings) -> list[Section]:
    """None where there is nothing to compare, or too much to read."""
    spans = to_runs(findings.manuscripts[0].sections)
    if len(findings.authors) < 2 or not 1 < len(spans) <= _MAX_SECTIONS:
        return []
    sections = []
    for start, stop, _ in spans:
        labels = findings.result.labels[start:stop]
        shares = [(label, n / len(labels)) for label, n in Counter(labels.tolist()).most_common()]
        # No bar is wider than this many pixels.
        sampled = labels[:: 1 + len(labels) // 300]
        sections.append(Section(start, len(sampled), to_runs(sampled), shares))
    return sections
