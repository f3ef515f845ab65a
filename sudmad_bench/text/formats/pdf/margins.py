"""What stands in the margins of pages: line numbers, running heads and page numbers."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sudmad_bench.text.formats.pdf.columns import is_long, rows_of
from sudmad_bench.text.formats.pdf.model import LARGER, LinePiece
from sudmad_bench.text.layout.apparatus import running_lines

Pages = Sequence[list[LinePiece]]

_NUMBER = re.compile(r"\d{1,5}")
_LEADING = re.compile(r" *+(\d{1,5}) ++(?=\S)")
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_DOTS = re.compile(r"(?:\. ?){8}")
_STEPS = (1, 2, 3, 4, 5, 10)
_FEWEST, _MOST_STACKS = 3, 8
_SET_APART = 1.6
"""The least distance of a running head from the text, in ems."""


def line_numbers(pages: Pages) -> list[LinePiece]:
    """The numbers that stand one above another beside the text, and count up in even steps."""
    # The pages in a table of contents count up too.
    is_dotted = (sum(bool(_DOTS.search(p.text)) for p in page) >= _FEWEST for page in pages)
    stacks = [
        [] if dotted else list(_stacks(page)) for page, dotted in zip(pages, is_dotted, strict=True)
    ]
    counting = [stack for page in stacks for stack in page if _counts_up(stack)]
    margins = {round(edge) for stack in counting for p in stack for edge in (p.left, p.right)}
    found = []
    for page, candidates in zip(pages, stacks, strict=True):
        long = [piece for piece in page if is_long(piece)] if margins else []
        for stack in candidates:
            first, counts = stack[0], _counts_up(stack)
            # A page with few lines has too few numbers to tell, but has them in the same place.
            if counts or {round(first.left), round(first.right)} & margins:
                middle = _middle(first)
                beside = [p for p in long if not counts or first.base <= p.base <= stack[-1].base]
                if beside and 5 * sum(_runs_past(p, middle) for p in beside) < len(beside):
                    found += stack
    return found


def cut_leading_numbers(page: list[LinePiece]) -> int:
    """Cut line numbers that are too close to stand apart from their lines, and count them."""
    found = ((p.runs[0], _LEADING.match(p.runs[0].text)) for p in page if is_long(p))
    numbered = sorted(((run, n) for run, n in found if n), key=lambda pair: pair[0].base)
    steps = [int(b[1]) - int(a[1]) for (_, a), (_, b) in pairwise(numbered)]
    if steps.count(1) < max(_FEWEST + 1, 0.8 * sum(map(is_long, page)) - 1):
        return 0
    for run, number in numbered:
        run.text = run.text[number.end() :]
    return len(numbered)


def _runs_past(piece: LinePiece, place: float) -> bool:
    """Whether a piece reaches well to both sides of a place."""
    return piece.left + piece.size < place < piece.right - piece.size


def _stacks(page: list[LinePiece]) -> Iterator[list[LinePiece]]:
    """The page's largest groups of bare numbers that stand one above another."""
    numbers = (piece for piece in page if not is_long(piece) and _NUMBER.fullmatch(piece.text))
    stacks: list[list[LinePiece]] = []
    for piece in sorted(numbers, key=_middle):
        if not stacks or _middle(piece) - _middle(stacks[-1][-1]) > 0.6 * piece.size:
            stacks.append([])
        stacks[-1].append(piece)
    for stack in sorted(stacks, key=len, reverse=True)[:_MOST_STACKS]:
        yield sorted(stack, key=lambda piece: piece.base)


def _middle(piece: LinePiece) -> float:
    """The place halfway along a piece."""
    return (piece.left + piece.right) / 2


def _counts_up(stack: list[LinePiece]) -> bool:
    """Whether most numbers of a stack exceed the one above by the same small step."""
    steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(stack))
    even = max(steps[step] for step in _STEPS)
    return (len(stack) >= _FEWEST and 2 * even >= len(stack)) or steps == {5: 1}


def furniture(pages: Pages, body: float) -> list[LinePiece]:
    """The running heads, running feet and page numbers. `body` is the usual type size."""
    rows = [rows_of(page) for page in pages]
    texts = [[" ".join([piece.text for piece in row]) for row in page] for page in rows]
    found = running_lines(texts)
    # A head that changes with each section is known by its number, or by the place of the others.
    by_offset, by_place = defaultdict(list), defaultdict(list)
    for number, page in enumerate(rows):
        for at, inner in ((0, 1), (len(page) - 1, len(page) - 2)) if page[1:] else ():
            piece = page[at][0]
            if abs(piece.base - page[inner][0].base) > _SET_APART * body:
                by_place[round(piece.base)].append((number, at))
                for shown in _OUTER_NUMBER.findall(texts[number][at]):
                    if len(page[at]) > 1:
                        by_offset[int(shown) - number, round(piece.base)].append((number, at))
    found.update(place for places in by_offset.values() if places[1:] for place in places)
    for places in by_place.values():
        if len(places) >= _FEWEST and 3 * len(found.intersection(places)) >= 2 * len(places):
            found.update(places)
    outer = (rows[number][at] for number, at in found)
    heads = [piece for row in outer if min(p.size for p in row) < LARGER * body for piece in row]
    return list({id(piece): piece for piece in (*heads, *_watermarks(pages, body))}.values())


def _watermarks(pages: Pages, body: float) -> Iterator[LinePiece]:
    """The text in type unlike the body's that stands in the same place on nearly every page."""
    places = defaultdict(list)
    for piece in (piece for page in pages for piece in page if piece.size != body):
        places[piece.text, round(piece.left), round(piece.base)].append(piece)
    for pieces in places.values():
        yield from pieces if len(pieces) >= max(_FEWEST, 0.8 * len(pages)) else ()
