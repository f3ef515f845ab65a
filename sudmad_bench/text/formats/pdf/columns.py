"""The order of reading on a page: runs joined into pieces, and pieces into columns and rows."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress, pairwise
from operator import attrgetter

from sudmad_bench.text.formats.pdf.model import (
    DROP_SIZE,
    WIDE_GAP,
    Face,
    GlyphRun,
    LinePiece,
    usual_size,
)

# In ems.
_NARROWEST_COLUMN = 7
_OVERHANG, _DEEPEST_INDENT = 1.5, 4
_SAME_LINE, _SCRIPT_SHIFT = 0.45, 0.65
_BAND_GAP = 2.5

_FEWEST_BESIDE, _MOST_TRIED, _DEEPEST = 3, 6, 5


def pieces_of(runs: Iterable[GlyphRun]) -> list[LinePiece]:
    """The runs, joined where one is drawn straight after another on the same line."""
    pieces: list[LinePiece] = []
    for run in runs:
        last = pieces[-1] if pieces else None
        if (
            last
            and -1.5 * last.size < run.left - last.right < WIDE_GAP * min(last.size, run.size)
            and abs(run.base - last.base) < _SCRIPT_SHIFT * max(last.size, run.size)
            and 0.4 < run.size / last.size < 2.5
            and not (_is_initial(last.runs[-1], run) or _is_initial(run, last))
        ):
            last.runs.append(run)
            last.right = max(last.right, run.right)
            if run.size > last.size and run.face != Face.MATH:
                last.base, last.size = run.base, run.size
        else:
            pieces.append(LinePiece([run], run.left, run.right, run.base, run.size, len(pieces)))
    for piece in pieces:
        if piece.runs[1:]:
            piece.size = usual_size(piece.runs)
            main = (run for run in piece.runs if run.size == piece.size)
            piece.base = max(main, key=lambda run: len(run.text)).base
    return pieces


def _is_initial(run: GlyphRun, beside: GlyphRun | LinePiece) -> bool:
    """Whether a run may be a drop capital, which need not belong to the line drawn next to it."""
    return run.size > DROP_SIZE * beside.size and len(run.text) < 5 and run.text.isupper()


def rows_of(pieces: Iterable[LinePiece]) -> list[list[LinePiece]]:
    """The pieces that share each line, from the top and from the left."""
    rows: list[list[LinePiece]] = []
    widest = None
    for piece in sorted(pieces, key=attrgetter("base")):
        if widest and piece.base - widest.base < _SAME_LINE * max(piece.size, widest.size):
            rows[-1].append(piece)
            if piece.right - piece.left > widest.right - widest.left:
                widest = piece
        else:
            rows.append([widest := piece])
    return [sorted(row, key=lambda piece: piece.left) if row[1:] else row for row in rows]


def is_long(piece: LinePiece) -> bool:
    """Whether a piece is wide enough to be a line of a column."""
    return piece.right - piece.left > _NARROWEST_COLUMN * piece.size


def columns_of(pieces: list[LinePiece]) -> Iterator[list[LinePiece]]:
    """The pieces of each column, and of each stretch that spans columns, in order of reading."""
    margins = Counter(int(piece.left) for piece in pieces if is_long(piece))
    follows = [_follows(*pair) for pair in pairwise(pieces)]
    opens_column = [margins[int(piece.left)] >= _FEWEST_BESIDE for piece in pieces[1:]]
    if sum(compress(opens_column, follows)) >= _FEWEST_BESIDE:
        return _divided(pieces, 0)  # The page may be drawn row by row, across its gutters.
    lines = pieces[:1]
    for piece, is_level, is_first in zip(pieces[1:], follows, opens_column, strict=True):
        if is_level and not is_first:
            lines[-1].runs += piece.runs
            lines[-1].right = piece.right
        else:
            lines.append(piece)
    return _divided(lines, 0)


def _follows(one: LinePiece, other: LinePiece) -> bool:
    """Whether a piece is further along the same line, as after a loose space or a cell."""
    return abs(one.base - other.base) < 0.1 and one.size == other.size and one.right < other.left


def _divided(pieces: list[LinePiece], depth: int) -> Iterator[list[LinePiece]]:
    """The columns on each side of the clearest gutter, and the stretches that span it."""
    gutter = _gutter(pieces) if depth < _DEEPEST else None
    if gutter is None:
        yield from [pieces] if pieces else []
        return
    for spans, zone in _zones(pieces, gutter):
        if spans:
            yield from _divided(zone, depth + 1)
            continue
        for band in _bands(zone, gutter):
            yield from _divided([p for p in band if _is_before(p, gutter)], depth + 1)
            yield from _divided([p for p in band if not _is_before(p, gutter)], depth + 1)


def _is_before(piece: LinePiece, gutter: float) -> bool:
    """Whether a piece belongs to the column on the left of a gutter."""
    return piece.left < gutter - 2 * piece.size or piece.left + piece.right < 2 * gutter


def _crosses(piece: LinePiece, gutter: float) -> bool:
    """Whether a piece spans a gutter, by more than a slightly overfull line does."""
    reach = _OVERHANG * piece.size if is_long(piece) else 0
    return piece.left < gutter - reach - piece.size and piece.right > gutter + reach


def _is_beside(piece: LinePiece, bases: Sequence[float]) -> bool:
    """Whether a piece is at about the height of one of some sorted baselines."""
    reach = 0.8 * piece.size
    return bisect_left(bases, piece.base - reach) < bisect_left(bases, piece.base + reach)


def _opens_at(piece: LinePiece, margin: float) -> bool:
    """Whether a piece is a line that starts at a margin, or is indented from it."""
    return -1 <= piece.left - margin < 2 * piece.size and is_long(piece)


def _gutter(pieces: Sequence[LinePiece]) -> float | None:
    """The left margin of a column that has another on its left, if there is one."""
    long = [piece for piece in pieces if is_long(piece)]
    if not long or min(piece.right for piece in long) > max(piece.left for piece in long):
        return None
    best, most = None, -len(long)
    for margin, _ in Counter(int(piece.left) for piece in long).most_common(_MOST_TRIED):
        bases = sorted(piece.base for piece in long if piece.right < margin)
        if not bases:
            continue
        beside = sum(_opens_at(piece, margin) and _is_beside(piece, bases) for piece in long)
        crossing = sum(_crosses(piece, margin) for piece in long)
        # The last column of a text may have a single line.
        is_gutter = beside >= _FEWEST_BESIDE or (beside and len(bases) > 5 * (crossing + 1))
        if is_gutter and beside - crossing > most:
            best, most = margin, beside - crossing
    if best is None:
        return None
    # The commonest margin may be that of indented lines.
    ends = sorted(piece.right for piece in long if piece.right < best)
    edge = ends[len(ends) * 3 // 4]
    outer = (p.left for p in long if max(edge, best - _DEEPEST_INDENT * p.size) < p.left < best)
    return min(outer, default=best)


def _zones(pieces: Sequence[LinePiece], gutter: float) -> list[tuple[bool, list[LinePiece]]]:
    """The page's stretches from the top, each with whether it spans the gutter."""
    zones: list[tuple[bool, list[LinePiece]]] = []
    above = None
    bases = sorted(piece.base for piece in pieces if _opens_at(piece, gutter))
    for row in rows_of(pieces):
        # A line that runs into the next column's text is only overfull.
        spans = any(_crosses(piece, gutter) and not _is_beside(piece, bases) for piece in row)
        if above and zones[-1][0] and not spans:  # It may be a spanning paragraph's last line.
            is_close = row[0].base - above.base < 1.5 * row[0].size and row[0].size == above.size
            spans = is_close and is_long(above) and row[-1].right < gutter and not row[1:]
            spans = spans and _crosses(above, gutter)
        if not zones or zones[-1][0] != spans:
            zones.append((spans, []))
        zones[-1][1].extend(row)
        above = row[0]
    return zones


def _bands(zone: list[LinePiece], gutter: float) -> Iterator[list[LinePiece]]:
    """A stretch of columns, divided where they all end and begin afresh further down.

    A gap across the columns may be chance, so it counts only if all above it was drawn first, and
    the page is not simply drawn row by row.
    """
    sides = [_is_before(piece, gutter) for piece in sorted(zone, key=lambda piece: piece.rank)]
    edges = [0]
    if 4 * sum(one != other for one, other in pairwise(sides)) < len(sides):
        latest = list(accumulate((piece.rank for piece in zone), max))
        earliest = list(accumulate((piece.rank for piece in reversed(zone)), min))[::-1]
        edges += [
            at
            for at, (above, below) in enumerate(pairwise(zone), 1)
            if below.base - above.base > _BAND_GAP * below.size and latest[at - 1] < earliest[at]
        ]
    return (zone[start:end] for start, end in pairwise([*edges, len(zone)]))
