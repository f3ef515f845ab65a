"""The page of `decompose`: the verdict, a timeline, the passages, and the text by author."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import PurePath

import numpy as np
import regex
from numpy.typing import NDArray

from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.explanation import explain_passages
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.manuscript.stability import aligned
from sudmad_bench.manuscript.vocabulary import even_edges
from sudmad_bench.model import CONFIDENT, UNASSIGNED
from sudmad_bench.report.html import render_page
from sudmad_bench.report.manuscript.names import shown_notices
from sudmad_bench.report.manuscript.suspect import SuspectReport
from sudmad_bench.report.wording import direction, opening
from sudmad_bench.text.manuscript import Manuscript

# Past either limit a browser struggles, so the page has only the start of the longest passages.
MAX_SENTENCES, MAX_CHARACTERS = 50_000, 6_000_000
_ABRIDGED_PASSAGES = 1000
_MAX_PASSAGES, _MAX_SECTIONS, _MAX_DOUBTS = 200, 600, 50
_KANA = regex.compile(r"\p{Hiragana}")
_ABRIDGED_SENTENCES, _ABRIDGED_WIDTH = 5, 500
# In bytes, which allow for wide scripts. A block ends with a paragraph unless it would be too long.
_USUAL_BLOCK, _LONGEST_BLOCK, _LINE = 1400, 2400, 80
_STEPS, _LINKS, _MAX_RULES = 900, 150, 150
_SHORT, _PIN_WIDTH, _TIERS = 0.012, 0.04, 3
"""As shares of the text: a passage that needs a pin, and a pin's width on a phone."""


@dataclass(frozen=True)
class SectionBar:
    """One section's bar of authors.

    `runs` are as `to_runs` gives them, and `shares` pairs labels with shares, largest first.
    """

    start: int
    size: int
    runs: Sequence[tuple[int, int, int]]
    shares: Sequence[tuple[int, float]]


@dataclass(frozen=True)
class ShownSentence:
    """A sentence on the page. `space` is whether white space parts it from the one before."""

    index: int
    text: str
    space: bool
    confidence: float | None


@dataclass(frozen=True)
class TextBlock:
    """So little text that every screen and sheet has its author's name, with any title it opens."""

    start: int
    title: str
    paragraphs: list[list[ShownSentence]] = field(default_factory=list)


@dataclass(frozen=True)
class Excerpt:
    """What the page shows of one passage: its sentences up to `stop`."""

    passage: Passage
    blocks: Sequence[TextBlock]
    stop: int


@dataclass(frozen=True)
class TimelineLink:
    """A stretch of the timeline, and the sentence on the page that it leads to."""

    start: int
    stop: int
    target: int


@dataclass(frozen=True)
class Timeline:
    """The authors along the text, and the places on that line that lead into the text.

    `lanes`, `rules` (between the sections), `support`, `doubts` and `suspected` are SVG paths with
    x in sentences. `unabridged` has the lanes with nothing ignored, by the matching label.
    `pins` gives each short passage, by its start, a height from 0 to 2 that its neighbours lack.
    """

    lanes: dict[int, str]
    unabridged: dict[int, str]
    support: str
    rules: str
    doubts: str
    suspected: str
    links: Sequence[TimelineLink]
    pins: dict[int, int]


def text_page(findings: Attribution, lines: bool = False) -> str:
    """Return the page's HTML. With `lines`, each sentence stands on a line of its own."""
    (manuscript,) = findings.manuscripts
    size = len(manuscript.sentences)
    abridged = size > MAX_SENTENCES or sum(map(len, manuscript.sentences)) > MAX_CHARACTERS
    passages = findings.longest_passages(_ABRIDGED_PASSAGES) if abridged else findings.passages
    excerpts = [_excerpt(findings, passage, abridged, lines) for passage in passages]
    shown = [index for each in excerpts for index in range(each.passage.start, each.stop)]
    on_page = set(shown)
    listed = findings.longest_passages(_MAX_PASSAGES)
    stretches = [each for each in findings.doubts if each.start in on_page]
    longest = sorted(stretches, key=lambda each: each.start - each.stop)[:_MAX_DOUBTS]
    boundaries = findings.stability.boundaries if findings.stability else ()
    return render_page(
        "decompose.html",
        title=PurePath(manuscript.source).name,
        findings=findings,
        suspect=SuspectReport.of(findings),
        wording=wording,
        manuscript=manuscript,
        place=partial(_place, manuscript),
        size=size,
        by_line=lines,
        timeline=_timeline(findings, listed, shown),
        alternative_lanes=findings.alternative and _lanes(findings.alternative),
        sections=_sections(findings),
        listed=listed,
        reasons=dict(zip(listed, explain_passages(findings, listed), strict=True)),
        boundaries={boundary.at: boundary for boundary in boundaries},
        listed_doubts=sorted(longest, key=lambda each: each.start),
        # By the last sentence of a stretch, that stretch and the next, if there is one.
        doubt_ends={
            max(at for at in range(each.start, each.stop) if at in on_page): (each, following)
            for each, following in zip(stretches, [*stretches[1:], None], strict=False)
        },
        excerpts=excerpts,
        on_page=on_page,
        abridged=abridged,
        confident=CONFIDENT,
        notices=shown_notices(findings),
        # Japanese and Chinese draw the same characters differently. Empty means unknown.
        language="ja" if _KANA.search(manuscript.text, 0, 10_000) else "",
    )


def _place(manuscript: Manuscript, index: int) -> str:
    """Cite a sentence's place, isolating a right-to-left title from the number that follows."""
    title = opening(manuscript.title(index), 60)
    if direction(title) == "rtl":
        title = f"\N{RIGHT-TO-LEFT ISOLATE}{title}\N{POP DIRECTIONAL ISOLATE}"
    return ", ".join(filter(None, (title, manuscript.locator(index))))


def _sections(findings: Attribution) -> list[SectionBar]:
    """Return a bar for each section, or none if there is nothing to compare or too much to read."""
    spans = to_runs(findings.manuscripts[0].sections)
    if len(findings.authors) < 2 or not 1 < len(spans) <= _MAX_SECTIONS:
        return []
    sections = []
    for start, stop, _ in spans:
        labels = findings.result.labels[start:stop]
        shares = [(label, n / len(labels)) for label, n in Counter(labels.tolist()).most_common()]
        # No bar is wider than this many pixels.
        sampled = labels[:: 1 + len(labels) // 300]
        sections.append(SectionBar(start, len(sampled), to_runs(sampled), shares))
    return sections


def _excerpt(findings: Attribution, passage: Passage, abridged: bool, by_line: bool) -> Excerpt:
    """Divide a passage, or only its start if `abridged`, into blocks and paragraphs."""
    (book,) = findings.manuscripts
    stop = min(passage.stop, passage.start + _ABRIDGED_SENTENCES) if abridged else passage.stop
    blocks: list[TextBlock] = []
    length = 0
    for index in range(passage.start, stop):
        new_section = not index or book.sections[index] != book.sections[index - 1]
        new_paragraph = book.paragraphs[index] != book.paragraphs[index - 1]
        full = length > (_USUAL_BLOCK if new_paragraph else _LONGEST_BLOCK)
        if not blocks or new_section or full:
            blocks.append(TextBlock(index, book.title(index) if new_section else "", [[]]))
            length = 0
        elif new_paragraph:
            blocks[-1].paragraphs.append([])
        text = book.sentences[index]
        text = opening(text, _ABRIDGED_WIDTH) if abridged else text
        space = bool(index) and book.spans[index - 1][1] < book.spans[index][0]
        blocks[-1].paragraphs[-1].append(
            ShownSentence(index, text, space, findings.confidence(index))
        )
        length += len(text.encode(errors="replace")) + _LINE * (new_paragraph or by_line)
    return Excerpt(passage, blocks, stop)


def _timeline(findings: Attribution, passages: Sequence[Passage], shown: Sequence[int]) -> Timeline:
    """Draw the timeline. Its links lead only to the `shown` sentences, which the page has."""
    size, sections = len(findings.result.labels), findings.manuscripts[0].sections
    cuts = {*even_edges(size, _LINKS), *(edge for p in passages for edge in (p.start, p.stop))}
    starts = np.flatnonzero(np.diff(sections)) + 1
    return Timeline(
        _lanes(findings),
        _unabridged(findings),
        _outline(findings.stability.support) if findings.stability else "",
        "".join(f"M{start} 0V-100" for start in starts) if len(starts) <= _MAX_RULES else "",
        _bars((doubt.start, doubt.stop) for doubt in findings.doubts),
        _bars((start, stop) for start, stop, is_in in to_runs(findings.request.suspected) if is_in),
        [
            TimelineLink(start, stop, shown[max(0, bisect_right(shown, start) - 1)])
            for start, stop in pairwise(sorted(cuts))
        ],
        _pins(size, passages),
    )


def _bars(stretches: Iterable[tuple[int, int]]) -> str:
    """Return an SVG path that fills each stretch, from its start to its stop."""
    return "".join(f"M{start} 0V-100H{stop}V0Z" for start, stop in stretches)


def _lanes(division: Division) -> dict[int, str]:
    """Return the outline of each label's probability along the text."""
    labels, probabilities = division.result.labels, division.result.probabilities
    return {
        label: _outline(
            labels == label
            if probabilities is None or label == UNASSIGNED or division.result.n_authors == 1
            else probabilities[:, label]
        )
        for label in (author.label for author in division.authors)
    }


def _unabridged(findings: Attribution) -> dict[int, str]:
    """Return the outlines of the answer with nothing ignored, under the matching labels."""
    if findings.unabridged is None:
        return {}
    labels = aligned(findings.unabridged.labels, findings.result.labels)
    return {label: _outline(labels == label) for label in np.unique(labels).tolist()}


def _outline(shares: NDArray[np.float64 | np.bool_]) -> str:
    """Return an SVG path of shares from 0 to 1 along the text, with y from 0 to -100."""
    edges = even_edges(len(shares), _STEPS)
    means = np.add.reduceat(shares, edges[:-1], dtype=np.float64) / np.diff(edges)
    heights = np.round(100 * means).astype(int)
    changes = np.flatnonzero(np.diff(heights, prepend=0))
    steps = "".join(f"H{edges[at]}V{-heights[at]}" for at in changes)
    return f"M0 0{steps}H{len(shares)}V0Z"


def _pins(size: int, passages: Sequence[Passage]) -> dict[int, int]:
    """Give each short passage a height for its pin, so that it does not hide its neighbours'."""
    latest: dict[int, list[float]] = defaultdict(lambda: [-1.0] * _TIERS)
    pins = {}
    for passage in (p for p in passages if p.stop - p.start < _SHORT * size):
        middle, tiers = (passage.start + passage.stop) / 2 / size, latest[passage.label]
        free = [tier for tier in (1, 0, 2) if middle - tiers[tier] >= _PIN_WIDTH]
        pins[passage.start] = tier = free[0] if free else tiers.index(min(tiers))
        tiers[tier] = middle
    return pins
