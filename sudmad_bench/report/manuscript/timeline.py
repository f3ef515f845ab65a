"""The authors along a text, and the places on that line that lead into the text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.stability import aligned
from sudmad_bench.manuscript.words import even_edges
from sudmad_bench.model import UNASSIGNED

_STEPS, _LINKS, _MAX_RULES = 900, 150, 150
_SHORT, _PIN_WIDTH, _TIERS = 0.012, 0.04, 3
"""As shares of the text: a passage that needs a pin, and a pin's width on a phone."""


@dataclass(frozen=True)
class Link:
    """A stretch of the timeline, and the sentence on the page that it leads to."""

    start: int
    stop: int
    target: int


@dataclass(frozen=True)
class Timeline:
    """`lanes`, `rules` (between the sections), `support` and `doubts` are SVG paths with x in
    sentences. `unabridged` has the lanes of the answer with nothing ignored, by the matching label.

    `pins` gives each short passage, by its start, a height from 0 to 2 that its neighbours lack.
    """

    lanes: dict[int, str]
    unabridged: dict[int, str]
    support: str
    rules: str
    doubts: str
    links: Sequence[Link]
    pins: dict[int, int]


def timeline(
    findings: Findings, passages: Sequence[Passage], doubts: Sequence[Passage], shown: Sequence[int]
) -> Timeline:
    """`shown` are the sentences that the page has."""
    size, sections = len(findings.result.labels), findings.manuscripts[0].sections
    cuts = {*even_edges(size, _LINKS), *(edge for p in passages for edge in (p.start, p.stop))}
    starts = np.flatnonzero(np.diff(sections)) + 1
    return Timeline(
        lanes(findings),
        _unabridged(findings),
        _outline(findings.stability.support) if findings.stability else "",
        "".join(f"M{start} 0V-100" for start in starts) if len(starts) <= _MAX_RULES else "",
        "".join(f"M{doubt.start} 0V-100H{doubt.stop}V0Z" for doubt in doubts),
        [
            Link(start, stop, shown[max(0, bisect_right(shown, start) - 1)])
            for start, stop in pairwise(sorted(cuts))
        ],
        _pins(size, passages),
    )


def lanes(division: Division) -> dict[int, str]:
    """For each label, the outline of its probability."""
    labels, probabilities = division.result.labels, division.result.probabilities
    return {
        label: _outline(
            labels == label
            if probabilities is None or label == UNASSIGNED or division.result.n_authors == 1
            else probabilities[:, label]
        )
        for label in (author.label for author in division.authors)
    }


def _unabridged(findings: Findings) -> dict[int, str]:
    if findings.unabridged is None:
        return {}
    labels = aligned(findings.unabridged.labels, findings.result.labels)
    return {label: _outline(labels == label) for label in np.unique(labels).tolist()}


def _outline(shares: NDArray[np.float64 | np.bool_]) -> str:
    """With y from 0 to -100."""
    edges = even_edges(len(shares), _STEPS)
    means = np.add.reduceat(shares, edges[:-1], dtype=np.float64) / np.diff(edges)
    heights = np.round(100 * means).astype(int)
    changes = np.flatnonzero(np.diff(heights, prepend=0))
    steps = "".join(f"H{edges[at]}V{-heights[at]}" for at in changes)
    return f"M0 0{steps}H{len(shares)}V0Z"


def _pins(size: int, passages: Sequence[Passage]) -> dict[int, int]:
    latest: dict[int, list[float]] = defaultdict(lambda: [-1.0] * _TIERS)
    pins = {}
    for passage in (p for p in passages if p.stop - p.start < _SHORT * size):
        middle, tiers = (passage.start + passage.stop) / 2 / size, latest[passage.label]
        free = [tier for tier in (1, 0, 2) if middle - tiers[tier] >= _PIN_WIDTH]
        pins[passage.start] = tier = free[0] if free else tiers.index(min(tiers))
        tiers[tier] = middle
    return pins
