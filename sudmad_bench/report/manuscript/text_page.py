"""The page of `decompose`: a timeline of the authors, and the text coloured by author."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

import numpy as np
import regex

from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.findings import Findings, Passage
from sudmad_bench.manuscript.words import even_edges
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.report.common.pages import render_page

CONFIDENT = 0.9
"""A sentence with less confidence than this is marked as doubtful."""

# Past either limit a browser struggles, so the page has only the start of the longest passages.
MAX_SENTENCES, MAX_CHARACTERS = 50_000, 6_000_000
_ABRIDGED_PASSAGES, _ABRIDGED_SENTENCES, _ABRIDGED_WIDTH = 1000, 5, 500
_MAX_LISTED = 500
_STEPS, _LINKS = 900, 150

_KANA = regex.compile(r"\p{Hiragana}")


@dataclass(frozen=True)
class Sentence:
    """`space` is whether any white space parts it from the sentence before.

    `title` is that of the section that it opens, if any.
    """

    index: int
    text: str
    space: bool
    confidence: float | None
    title: str


@dataclass(frozen=True)
class Excerpt:
    """What the page shows of one passage."""

    passage: Passage
    paragraphs: Sequence[Sequence[Sentence]]
    omitted: int


@dataclass(frozen=True)
class Link:
    """A stretch of the timeline, and the sentence on the page that it leads to."""

    start: int
    stop: int
    target: int


def text_page(findings: Findings, lines: bool = False) -> str:
    (manuscript,) = findings.manuscripts
    size = len(manuscript.sentences)
    abridged = size > MAX_SENTENCES or sum(map(len, manuscript.sentences)) > MAX_CHARACTERS
    passages = findings.longest_passages(_ABRIDGED_PASSAGES) if abridged else findings.passages
    excerpts = [_excerpt(findings, passage, abridged) for passage in passages]
    listed = findings.longest_passages(_MAX_LISTED)
    return render_page(
        "decompose.html",
        title=PurePath(manuscript.source).name,
        findings=findings,
        wording=wording,
        manuscript=manuscript,
        sentences=manuscript.sentences,
        by_line=lines,
        lanes=_lanes(findings),
        links=_links(size, listed, excerpts),
        ticks=_ticks(size),
        listed=listed,
        excerpts=excerpts,
        abridged=abridged,
        confident=CONFIDENT,
        # Japanese and Chinese draw the same characters differently. Empty means unknown.
        language="ja" if _KANA.search(manuscript.text, 0, 10_000) else "",
    )


def _excerpt(findings: Findings, passage: Passage, abridged: bool) -> Excerpt:
    (manuscript,) = findings.manuscripts
    stop = min(passage.stop, passage.start + _ABRIDGED_SENTENCES) if abridged else passage.stop
    paragraphs: list[list[Sentence]] = []
    for index in range(passage.start, stop):
        if not paragraphs or manuscript.paragraphs[index] != manuscript.paragraphs[index - 1]:
            paragraphs.append([])
        text = manuscript.sentences[index]
        shown = wording.opening(text, _ABRIDGED_WIDTH) if abridged else text
        space = bool(index) and manuscript.spans[index - 1][1] < manuscript.spans[index][0]
        opens = not index or manuscript.sections[index] != manuscript.sections[index - 1]
        title = manuscript.title(index) if opens else ""
        paragraphs[-1].append(Sentence(index, shown, space, findings.confidence(index), title))
    return Excerpt(passage, paragraphs, passage.stop - stop)


def _lanes(findings: Findings) -> dict[int, str]:
    """For each label, an SVG path of its probability: x is in sentences, and y from 0 to -100."""
    labels, probabilities = findings.result.labels, findings.result.probabilities
    edges = even_edges(len(labels), _STEPS)
    lanes = {}
    for label in (author.label for author in findings.authors):
        if probabilities is None or label == UNASSIGNED:
            values = (labels == label).astype(np.float64)
        else:
            values = probabilities[:, label]
        heights = np.round(100 * np.add.reduceat(values, edges[:-1]) / np.diff(edges)).astype(int)
        changes = np.flatnonzero(np.diff(heights, prepend=0))
        steps = "".join(f"H{edges[at]}V{-heights[at]}" for at in changes)
        lanes[label] = f"M0 0{steps}H{len(labels)}V0Z"
    return lanes


def _links(size: int, passages: Sequence[Passage], excerpts: Sequence[Excerpt]) -> list[Link]:
    shown = [s.index for excerpt in excerpts for paragraph in excerpt.paragraphs for s in paragraph]
    cuts = {*even_edges(size, _LINKS), *(passage.start for passage in passages)}
    return [
        Link(start, stop, shown[max(0, bisect_right(shown, start) - 1)])
        for start, stop in pairwise(sorted(cuts))
    ]


def _ticks(size: int) -> list[int]:
    rounded = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    step = next(step for step in rounded if size <= 9 * step)
    return [1, *range(step, size + 1, step)]
