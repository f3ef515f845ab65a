"""Placing a label for every document on the map, so that none hides another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rich.cells import cell_len

from sudmad_bench.manuscript.distances import Numbers, Profiles

MAX_LABELLED = 400
_MAX_NAMED = 100
WIDTH, LABEL_HEIGHT = 900, 16
_MARGIN, _STEP = 40, 2
_LETTER = 6.6
"""The width of a character, erring on the wide side."""


@dataclass(frozen=True)
class Point:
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
    """`label_width` is 0 where there are too many documents for labels."""

    points: Sequence[Point]
    height: int
    label_width: int
    explained: Numbers
    width: int = WIDTH
    label_height: int = LABEL_HEIGHT


def document_map(profiles: Profiles, tags: Sequence[str], names: Sequence[str]) -> DocumentMap:
    plane, explained = profiles.plane()
    height = min(360 + 2 * len(plane), 900)
    spans = np.ptp(plane, axis=0)
    shares = 0.5 + (plane - plane.min(axis=0) - spans / 2) / np.where(spans, spans, 1)
    places = (_MARGIN + shares * (np.array([WIDTH, height]) - 2 * _MARGIN)).round(1)
    if len(places) > MAX_LABELLED:
        return DocumentMap([Point(x, y, x, y) for x, y in places.tolist()], height, 0, explained)
    width = round(6 + _LETTER * max(map(len, tags)))
    points = _spread(places, width, height)
    if len(points) <= _MAX_NAMED:
        points = _named(points, names, width)
    return DocumentMap(points, height, width, explained)


def _spread(places: Numbers, width: int, height: int) -> list[Point]:
    """Each label takes the free place that is nearest to its document."""
    xs = np.arange(width // 2 + 2, WIDTH - width // 2 - 2, _STEP)
    ys = np.arange(_MARGIN - LABEL_HEIGHT // 2, height - LABEL_HEIGHT, _STEP)
    taken, points = np.zeros((len(ys), len(xs))), []
    for x, y in places.tolist():
        row, column = divmod(
            int((taken + (xs - x) ** 2 + (ys[:, None] - y) ** 2).argmin()), len(xs)
        )
        taken[np.ix_(abs(ys - ys[row]) <= LABEL_HEIGHT, abs(xs - xs[column]) <= width + 1)] = np.inf
        points.append(Point(x, y, int(xs[column]), int(ys[row])))
    return points


def _named(points: Sequence[Point], names: Sequence[str], width: int) -> list[Point]:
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
