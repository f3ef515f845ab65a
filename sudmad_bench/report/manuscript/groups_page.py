"""The page of `cluster`: the method's groups, beside a map and a tree made from Cosine Delta."""

import io
import math
import os
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from rich.cells import cell_len
from scipy.cluster.hierarchy import leaves_list
from scipy.ndimage import maximum_filter1d

from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.delta import RESAMPLES, BootstrapTree, DeltaProfiles, Numbers
from sudmad_bench.manuscript.explanation import explain_passages
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.model import CONFIDENT, UNASSIGNED, Explanation
from sudmad_bench.report.html import render_page
from sudmad_bench.report.manuscript.names import brief_names, shown_notices
from sudmad_bench.report.redaction import shared_folders
from sudmad_bench.report.tables import write_csv

SUPPORTED = 0.7
"""A document with less support than this is doubtful."""
_NEIGHBOURS = 3
_MAX_TABULATED = 16
MAX_LABELLED = 400
WIDTH, LABEL_HEIGHT = 900, 16
_MARGIN, _STEP, _DOT = 40, 3, 3
_LETTER = 6.4
"""The width of a character in a fixed-width font, erring on the wide side."""
_SHORT_NAME, _LONGEST_NAME = 28, 120
_ROOM = 6
"""The map's least area, as a multiple of its labels'. With less, they stray far from their dots."""
_ON_DOT, _ON_LABEL = 1e5, 1e9
"""What it costs a label to cover something, as a squared distance from its document."""
MAX_LEAVES = 400
LARGE_BRANCH = 5


@dataclass(frozen=True)
class DocumentEntry:
    """A document on the page. Its `number` serves only for links.

    `nearest` pairs indices with distances, and `doubts` are the causes for doubting its author.
    """

    number: int
    name: str
    label: int
    nearest: Sequence[tuple[int, float]]
    doubts: Sequence[str]
    why: Explanation


@dataclass(frozen=True)
class MapPoint:
    """A document lies at (`x`, `y`), and its label is centred on (`label_x`, `label_y`).

    The label is `width` wide. It has no `name` where there are too many documents for labels.
    """

    x: float
    y: float
    label_x: float
    label_y: float
    name: str = ""
    width: int = 0


@dataclass(frozen=True)
class DocumentMap:
    """The documents on their first two principal components."""

    points: Sequence[MapPoint]
    height: int
    explained: Numbers
    width: int = WIDTH
    label_height: int = LABEL_HEIGHT
    dot: int = _DOT


@dataclass(frozen=True)
class Fork:
    """A join in the tree, with `x` from 0 at the root's end of the axis to 100 at the leaves'.

    `support` and `transfer` are as in `BootstrapTree`, in percent and rounded down. A small branch
    has no `transfer`, which would say little more.
    """

    x: float
    distance: float
    support: int
    transfer: int | None


@dataclass(frozen=True)
class Dendrogram:
    """A tree with a row a document, so that names can wrap and pages can break.

    `leaves` are documents, from the top. `forks` holds, by row, the fork just above it. `path` is
    in SVG, with row n between y = n and y = n + 1. `ticks` pairs a distance with its x.
    """

    leaves: Sequence[int]
    forks: dict[int, Fork]
    path: str
    ticks: Sequence[tuple[float, float]]


def groups_page(findings: Attribution) -> str:
    """Return the page's HTML."""
    sources = [manuscript.source for manuscript in findings.manuscripts]
    names, profiles = brief_names(findings), DeltaProfiles.of(findings.manuscripts)
    folder = PurePath(*shared_folders(sources)).name
    if len(suffixes := {PurePath(name).suffix for name in names}) == 1:
        names = [name.removesuffix(*suffixes) for name in names]
    entries, tree, download = _entries(findings, profiles, names), None, None
    if 2 < len(entries) <= MAX_LEAVES:
        tree = _dendrogram(profiles.tree(findings.request.seed))
        # Without a byte-order mark, Excel misreads any name that is not ASCII.
        table = distances_csv(findings, profiles).encode("utf-8-sig", "replace")
        download = f"data:text/csv;charset=utf-8;base64,{b64encode(table).decode()}"
    return render_page(
        "cluster.html",
        title=folder if folder not in ("", os.pardir) else "Documents",
        findings=findings,
        wording=wording,
        entries=entries,
        chart=_document_map(profiles, entries),
        tree=tree,
        distances=profiles.distances() if len(entries) <= _MAX_TABULATED else None,
        download=download,
        common_words=profiles.scores.shape[1],
        resamples=RESAMPLES,
        confident=CONFIDENT,
        notices=shown_notices(findings),
        supported=SUPPORTED,
        large_branch=LARGE_BRANCH,
        max_leaves=MAX_LEAVES,
    )


def distances_csv(findings: Attribution, profiles: DeltaProfiles | None = None) -> str:
    """Return the table of every pair's distance, with the names along the top and down the side."""
    names = brief_names(findings)
    profiles = profiles or DeltaProfiles.of(findings.manuscripts)
    distances = profiles.distances().round(5)
    rows = ([name, *row.tolist()] for name, row in zip(names, distances, strict=True))
    write_csv(
        text := io.StringIO(), [f"Cosine Delta on {profiles.scores.shape[1]} words", *names], rows
    )
    return text.getvalue()


def _entries(
    findings: Attribution, profiles: DeltaProfiles, names: Sequence[str]
) -> list[DocumentEntry]:
    """Describe each document: its neighbours, any doubts, and the reasons for its author."""
    labels = findings.result.labels.tolist()
    sizes = Counter(labels)
    reasons = explain_passages(findings, findings.pieces)
    entries = []
    for at, nearest in enumerate(profiles.nearest(_NEIGHBOURS)):
        label, confidence, support = labels[at], findings.confidence(at), findings.support(at)
        doubts = ["unassigned"] if label == UNASSIGNED else []
        if confidence is not None and confidence < CONFIDENT:
            doubts.append(f"confidence {wording.certainty(confidence)}")
        if support is not None and support < SUPPORTED:
            doubts.append(f"support {support:.0%}")
        other = labels[nearest[0][0]]
        if other != label and UNASSIGNED not in (label, other) and sizes[label] > 1:
            doubts.append(f"nearest to {names[nearest[0][0]]}, of {findings.called(other)}")
        entries.append(DocumentEntry(at + 1, names[at], label, nearest, doubts, reasons[at]))
    return entries


def _document_map(profiles: DeltaProfiles, entries: Sequence[DocumentEntry]) -> DocumentMap:
    """Place the documents, and a label with the name of each."""
    plane, explained = profiles.plane()
    names = _shortened([entry.name for entry in entries]) if len(plane) <= MAX_LABELLED else []
    widths = [
        round(8 + _LETTER * cell_len(f"{wording.letter(entry.label)} {name}"))
        for entry, name in zip(entries, names, strict=False)
    ]
    height = max(min(360 + 2 * len(plane), WIDTH), _ROOM * sum(widths) * LABEL_HEIGHT // WIDTH)
    spans = np.ptp(plane, axis=0)
    shares = 0.5 + (plane - plane.min(axis=0) - spans / 2) / np.where(spans, spans, 1)
    places = (_MARGIN + shares * (np.array([WIDTH, height]) - 2 * _MARGIN)).round(1).tolist()
    points = _labelled(places, names, widths, height) or [MapPoint(x, y, x, y) for x, y in places]
    return DocumentMap(points, height, explained)


def _shortened(names: Sequence[str]) -> list[str]:
    """Cut the middle out of long names, but no more of it than leaves them all distinct."""
    for most in range(_SHORT_NAME, _LONGEST_NAME + 1, 4):
        cut = [n if len(n) <= most else f"{n[: most // 2]}…{n[1 - most // 2 :]}" for n in names]
        if len(set(cut)) == len(cut):
            break
    return cut


def _labelled(
    places: Sequence[Sequence[float]], names: Sequence[str], widths: Sequence[int], height: int
) -> list[MapPoint]:
    """Give each name the free place that is nearest to its document."""
    xs, ys = np.arange(0, WIDTH, _STEP), np.arange(LABEL_HEIGHT, height - LABEL_HEIGHT, _STEP)
    taken, points = np.zeros((len(ys), len(xs))), []

    def take(x: float, y: float, across: float, up: float, cost: float) -> None:
        """Mark the rows that a label's middle must avoid, in the columns that something covers."""
        taken[np.ix_(abs(ys - y) <= up + LABEL_HEIGHT / 2, abs(xs - x) <= across + _STEP)] += cost

    for x, y in places:
        take(x, y, _DOT, _DOT, _ON_DOT)
    for (x, y), name, width in zip(places, names, widths, strict=False):
        cells = 2 * math.ceil(width / 2 / _STEP) + 1
        blocked = maximum_filter1d(taken, cells, mode="constant", cval=_ON_LABEL)
        # The distance to the label's edge, with a slight pull to its middle.
        gaps = (abs(xs - x) - width / 2).clip(0) ** 2 + abs(xs - x) + (ys[:, None] - y) ** 2
        row, column = divmod(int((gaps + blocked).argmin()), len(xs))
        take(xs[column], ys[row], width / 2, LABEL_HEIGHT / 2 + 2, _ON_LABEL)
        points.append(MapPoint(x, y, int(xs[column]), int(ys[row]), name, width))
    return points


def _dendrogram(tree: BootstrapTree) -> Dendrogram:
    """Lay out a tree. Each fork lies between its branches, in a gap between rows of its own."""
    leaves, heights = leaves_list(tree.merges).tolist(), tree.merges[:, 2]
    step = 0.1 if np.ptp(heights) < 0.6 else 0.2
    low, high = max(0, int(heights.min() / step - 0.5)), int(heights.max() / step) + 1

    def across(distance: float) -> float:
        return round(100 * (high - distance / step) / (high - low), 2)

    # For each node: its first row, and where the line to its parent starts.
    nodes = {leaf: (row, 100.0, row + 0.5) for row, leaf in enumerate(leaves)}
    forks, path = {}, []
    for number, (upper, lower, distance, size) in enumerate(tree.merges.tolist()):
        (first, x1, y1), (gap, x2, y2) = nodes[int(upper)], nodes[int(lower)]
        x = across(distance)
        path.append(f"M{x1:g} {y1:g}H{x:g}V{y2:g}H{x2:g}")
        # Just inside the lower row, as a line on the edge would be cut in two.
        nodes[len(leaves) + number] = (first, x, gap + 0.05)
        if number < len(heights) - 1:  # Every tree has the root.
            support, transfer = (int(100 * s[number] + 1e-9) for s in (tree.support, tree.transfer))
            forks[gap] = Fork(x, distance, support, transfer if size >= LARGE_BRANCH else None)
    ticks = [(tick * step, across(tick * step)) for tick in range(low, high + 1)]
    return Dendrogram(leaves, forks, "".join(path), ticks)
