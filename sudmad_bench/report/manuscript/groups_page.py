"""The page of `cluster`: the method's groups, beside a map and a tree made from Cosine Delta."""

import io
import os
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
from rich.cells import cell_len
from scipy.cluster.hierarchy import leaves_list

from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.explanation import Explanation, explain_passages
from sudmad_bench.manuscript.result import Attribution, Passage
from sudmad_bench.manuscript.vocabulary import RESAMPLES, BootstrapTree, DeltaProfiles, Numbers
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.report.html import render_page
from sudmad_bench.report.manuscript.doubts import CONFIDENT, SUPPORTED, Doubts, find_doubts
from sudmad_bench.report.manuscript.summary import shown_notices
from sudmad_bench.report.tables import write_csv
from sudmad_bench.report.wording import shared_folders, short_names

_NEIGHBOURS = 3
_MAX_TABULATED = 16
MAX_LABELLED = 400
_MAX_NAMED = 100
WIDTH, LABEL_HEIGHT = 900, 16
_MARGIN, _STEP = 40, 2
_LETTER = 6.6
"""The width of a character, erring on the wide side."""
MAX_LEAVES = 400
LARGE_BRANCH = 5


@dataclass(frozen=True)
class DocumentEntry:
    """A document on the page. Its `tag`, such as B12, is its author's letter and its `number`.

    `nearest` pairs indices with distances, and `doubts` are the causes for doubting its author.
    """

    number: int
    tag: str
    name: str
    label: int
    nearest: Sequence[tuple[int, float]]
    doubts: Sequence[str]
    why: Explanation


@dataclass(frozen=True)
class MapPoint:
    """A document lies at (`x`, `y`), and its label is centred on (`label_x`, `label_y`).

    `name` is empty where there is no room for it. `side` is 1 to the right, or -1 to the left.
    """

    x: float
    y: float
    label_x: float
    label_y: float
    name: str = ""
    side: int = 1


@dataclass(frozen=True)
class DocumentMap:
    """The documents on their first two principal components. Without labels, `label_width` is 0."""

    points: Sequence[MapPoint]
    height: int
    label_width: int
    explained: Numbers
    width: int = WIDTH
    label_height: int = LABEL_HEIGHT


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
    names, profiles = short_names(sources), DeltaProfiles.of(findings.manuscripts)
    folder = PurePath(*shared_folders(sources)).name
    if len(suffixes := {PurePath(name).suffix for name in names}) == 1:
        names = [name.removesuffix(*suffixes) for name in names]
    doubts = find_doubts(findings)
    entries, tree, download = _entries(findings, profiles, names, doubts), None, None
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
        chart=_document_map(profiles, [entry.tag for entry in entries], names),
        tree=tree,
        distances=profiles.distances() if len(entries) <= _MAX_TABULATED else None,
        download=download,
        common_words=profiles.scores.shape[1],
        resamples=RESAMPLES,
        doubts=doubts,
        confident=CONFIDENT,
        notices=shown_notices(findings),
        supported=SUPPORTED,
        large_branch=LARGE_BRANCH,
        max_leaves=MAX_LEAVES,
    )


def distances_csv(findings: Attribution, profiles: DeltaProfiles | None = None) -> str:
    """Return the table of every pair's distance, with the names along the top and down the side."""
    names = short_names([manuscript.source for manuscript in findings.manuscripts])
    profiles = profiles or DeltaProfiles.of(findings.manuscripts)
    distances = profiles.distances().round(5)
    rows = ([name, *row.tolist()] for name, row in zip(names, distances, strict=True))
    write_csv(
        text := io.StringIO(), [f"Cosine Delta on {profiles.scores.shape[1]} words", *names], rows
    )
    return text.getvalue()


def _entries(
    findings: Attribution, profiles: DeltaProfiles, names: Sequence[str], unsure: Doubts
) -> list[DocumentEntry]:
    """Describe each document: its neighbours, any doubts, and the reasons for its author."""
    labels = findings.result.labels.tolist()
    sizes = Counter(labels)
    reasons = explain_passages(
        findings, [Passage(n, n + 1, own, None) for n, own in enumerate(labels)]
    )
    entries = []
    for at, nearest in enumerate(profiles.nearest(_NEIGHBOURS)):
        label, confidence, support = labels[at], findings.confidence(at), findings.support(at)
        doubts = ["unassigned"] if label == UNASSIGNED else []
        if confidence is not None and unsure.marks(confidence):
            doubts.append(f"confidence {wording.certainty(confidence)}")
        if support is not None and support < SUPPORTED:
            doubts.append(f"support {support:.0%}")
        other = labels[nearest[0][0]]
        if other != label and UNASSIGNED not in (label, other) and sizes[label] > 1:
            doubts.append(f"nearest to {wording.letter(other)}{nearest[0][0] + 1}")
        tag = f"{wording.letter(label)}{at + 1}"
        entries.append(DocumentEntry(at + 1, tag, names[at], label, nearest, doubts, reasons[at]))
    return entries


def _document_map(
    profiles: DeltaProfiles, tags: Sequence[str], names: Sequence[str]
) -> DocumentMap:
    """Place the documents, and a label for each so that none hides another."""
    plane, explained = profiles.plane()
    height = min(360 + 2 * len(plane), 900)
    spans = np.ptp(plane, axis=0)
    shares = 0.5 + (plane - plane.min(axis=0) - spans / 2) / np.where(spans, spans, 1)
    places = (_MARGIN + shares * (np.array([WIDTH, height]) - 2 * _MARGIN)).round(1)
    if len(places) > MAX_LABELLED:
        return DocumentMap([MapPoint(x, y, x, y) for x, y in places.tolist()], height, 0, explained)
    width = round(6 + _LETTER * max(map(len, tags)))
    points = _spread(places, width, height)
    if len(points) <= _MAX_NAMED:
        points = _named(points, names, width)
    return DocumentMap(points, height, width, explained)


def _spread(places: Numbers, width: int, height: int) -> list[MapPoint]:
    """Give each label the free place that is nearest to its document."""
    xs = np.arange(width // 2 + 2, WIDTH - width // 2 - 2, _STEP)
    ys = np.arange(_MARGIN - LABEL_HEIGHT // 2, height - LABEL_HEIGHT, _STEP)
    taken, points = np.zeros((len(ys), len(xs))), []
    for x, y in places.tolist():
        row, column = divmod(
            int((taken + (xs - x) ** 2 + (ys[:, None] - y) ** 2).argmin()), len(xs)
        )
        taken[np.ix_(abs(ys - ys[row]) <= LABEL_HEIGHT, abs(xs - xs[column]) <= width + 1)] = np.inf
        points.append(MapPoint(x, y, int(xs[column]), int(ys[row])))
    return points


def _named(points: Sequence[MapPoint], names: Sequence[str], width: int) -> list[MapPoint]:
    """Put each name on the first side of its label that is free."""
    taken = [(point.label_x, point.label_y, width / 2) for point in points]
    named = list(points)
    for at, (point, name) in enumerate(zip(points, names, strict=True)):
        text = name if len(name) <= 26 else f"{name[:12]}…{name[-13:]}"
        reach = _LETTER * cell_len(text) / 2
        for side in (1, -1):
            x, y = point.label_x + side * (width / 2 + 4 + reach), point.label_y
            clear = all(abs(x - u) > reach + r or abs(y - v) >= 14 for u, v, r in taken)
            if clear and reach < x < WIDTH - reach:
                taken.append((x, y, reach + 4))
                named[at] = replace(point, name=text, side=side)
                break
    return named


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
