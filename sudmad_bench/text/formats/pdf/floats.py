"""The lines that fonts and geometry show not to be prose: notes, formulas, code and floats."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

import regex

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.formats.pdf.model import LARGER, SMALLER, Face, PrintedLine
from sudmad_bench.text.layout.prose import CAPTION_WORD
from sudmad_bench.text.sentences import ends_in_stop

# A label such as [1] may as well be a reference's, so it is handed on.
_NOTE = regex.compile(r"\(?(?:\d{1,3}|[*∗†‡§¶¹²³⁴-⁹]++)[).]?\s*+(?:[^\d\s(]|\Z)")
_CAPTION = regex.compile(
    rf"""(?x) {CAPTION_WORD}
    \.?\s*+ (?: [A-Z]?\.?\d++(?:[.-]\d++)*+[a-z]? | [IVX]++ )
    (?: \s*+[:.|：–—] | \s*+\Z | \s++[\p{{Lu}}\p{{Lo}}] )"""
)
_WORD = regex.compile(r"\p{L}{3,}+|\p{Lo}")
_SMALL_WORD = regex.compile(r"\b[\p{Ll}\p{Lo}]{2,}+")
_STEP = regex.compile(r"(\d{1,2}):(?!\S)")
_CASELESS = regex.compile(r"\p{Lo}{8}")  # East Asian fonts all have a fixed pitch.
_PHRASE = regex.compile(r"\p{L}{2} \p{Ll}{2,}+[,\s]++\p{Ll}{2}")
_TITLE = regex.compile(r"(?:[\d.]++\s)?\p{Lu}\p{L}++(?: \p{L}++)?")
_LETTER = regex.compile(r"\p{L}")
_CODE_SIGN = regex.compile(r"[^\p{L}\p{M}\s.,;:!?'\"\p{Pi}\p{Pf}\p{Pd}]")
_EQUATION_NUMBER = regex.compile(r"(?:\A|\t)\((?:[A-Z]\.?)?\d[\d.]*+[a-z]?\)\Z")
_NEXT_LINE = 1.5
"""The farthest that the next line of a caption or note lies, in ems."""
_PAST_NOTES = 1.6
"""A gap of so many lines ends the notes."""
_DISPLAYED = 2.6
"""An indent of more ems than a paragraph or a list has."""
_TINY = 0.7
_LONGEST_CAPTION, _LONGEST_CELL = 25, 5


def mark_lines(columns: Sequence[list[PrintedLine]], body: float) -> None:
    """Set the `kind` of each line that is not prose. `body` is the usual type size."""
    lines = [line for column in columns for line in column]
    typed = sum(len(line.text) for line in lines if line.face == Face.MONOSPACED)
    is_typescript = typed > 0.9 * sum(len(line.text) for line in lines)
    note_runs_on = False
    for column in columns:
        if not is_typescript:
            _mark_code(column)
        _mark_algorithms(column)
        _mark_formulas(column)
        _mark_tables(column)
        _mark_figures(column, body)
        notes = _footnotes(column, body, note_runs_on)
        for line in notes:
            line.kind = NonProse.NOTES
        note_runs_on = bool(notes) and not ends_in_stop(notes[-1].text)


def _mark_code(column: list[PrintedLine]) -> None:
    """Mark monospaced lines, unless they are sentences, as a typed letter's are."""
    for is_typed, group in groupby(column, lambda line: line.face == Face.MONOSPACED):
        lines = list(group)
        text = " ".join(line.text for line in lines) if is_typed else ""
        is_prose = 30 * len(_CODE_SIGN.findall(text)) < len(text) and (
            ends_in_stop(text) or len(text) > 50 * len(lines) > 50
        )
        if text and not is_prose and not _CASELESS.search(text):
            for line in lines:
                line.kind = NonProse.CODE


def _mark_algorithms(column: list[PrintedLine]) -> None:
    """Mark the numbered steps of pseudocode, and the lines between them."""
    steps = [
        (at, int(step[1])) for at, line in enumerate(column) if (step := _STEP.match(line.text))
    ]
    pairs = [(a, b) for (a, m), (b, n) in pairwise(steps) if n == m + 1 and b - a < 4]
    if pairs[1:] and any(NonProse.CODE in column[at].cut for at, _ in steps):
        for start, end in pairs:
            for line in column[start : end + 1]:
                line.kind = NonProse.CODE


def _mark_formulas(column: list[PrintedLine]) -> None:
    """Mark displayed formulas, with their numbers and the parts that stand above and below."""
    has_math = any(NonProse.CODE in line.cut for line in column)
    for line in column:
        if has_math and line.indent > _DISPLAYED and not _LETTER.search(line.text):
            line.kind = NonProse.CODE
        elif terms := line.cut.get(NonProse.CODE, 0):
            words = len(_WORD.findall(line.text))
            is_displayed = line.indent > _DISPLAYED and words <= 2 + terms // 2 and line.room > 1
            is_displayed = is_displayed and not _PHRASE.search(line.text)
            if (
                is_displayed
                or (not words and line.indent > 1)
                or _EQUATION_NUMBER.search(line.text)
            ):
                line.kind = NonProse.CODE
    for ordered in (column, column[::-1]):
        for formula, line in pairwise(ordered):
            if formula.kind == NonProse.CODE and line.indent > _DISPLAYED and not line.kind:
                is_near = abs(line.base - formula.base) < _NEXT_LINE * formula.size
                if is_near and len(_WORD.findall(line.text)) <= 1:
                    line.kind = NonProse.CODE


def _mark_tables(column: list[PrintedLine]) -> None:
    """Mark the rows whose cells line up with those of a row close by."""
    rows = [(at, line) for at, line in enumerate(column) if line.gaps and _has_cells(line)]
    for (start, above), (end, below) in pairwise(rows):
        shared = sum(
            min(one[1], other[1]) - max(one[0], other[0]) > 0.5 * below.size
            for one in above.gaps[:20]
            for other in below.gaps[:20]
        )
        between = column[start + 1 : end]
        is_close = len(between) < 4 and all(map(_may_be_cell, between))
        if is_close and shared >= min(2, len(above.gaps), len(below.gaps)):
            for line in column[start : end + 1]:
                line.kind = line.kind or NonProse.TABLES


def _may_be_cell(line: PrintedLine) -> bool:
    """Whether a line without gaps is set in or short, as the rest of a wrapped cell is."""
    return line.indent > _DISPLAYED or len(line.text.split()) < _LONGEST_CELL


def _has_cells(line: PrintedLine) -> bool:
    """Whether a line's gaps divide cells, and are not loose spaces or the one after a label."""
    if NonProse.CODE in line.cut and line.indent < 2 and _PHRASE.search(line.text):
        return False  # Formulas have left the gaps.
    cells = line.text.split("\t")
    widths = [end - start for start, end in line.gaps]
    if len(cells) == 2:
        is_short = all(len(cell.split()) < _LONGEST_CELL for cell in cells)
        return is_short and not _WORD.search(cells[1]) and bool(cells[1])
    is_justified = abs(line.room) < 0.5 and line.indent < 2 and max(widths) < 3.5 * line.size
    is_loose = is_justified and 3 * len(_SMALL_WORD.findall(line.text)) > 2 * len(cells)
    return len(cells) > 2 and not is_loose and len(cells[-1].split()) < 2 * _LONGEST_CELL


def _mark_figures(column: list[PrintedLine], body: float) -> None:
    """Mark captions, and the text of the figures and tables that they stand beside."""
    for at, line in enumerate(column):
        if line.kind == NonProse.CAPTIONS or not _opens_caption(column, at):
            continue
        end = at + 1
        while end < min(len(column), at + _LONGEST_CAPTION) and _runs_on(
            *column[end - 1 : end + 1]
        ):
            end += 1
        for each in column[at:end]:
            each.kind = NonProse.CAPTIONS
        for side in (range(at - 1, -1, -1), range(end, len(column))):
            for other in side:
                if column[other].kind == NonProse.CAPTIONS or _is_text(column, other, body):
                    break
                column[other].kind = column[other].kind or NonProse.CAPTIONS
    for line in column:
        if line.size < _TINY * body and len(line.text.split()) < _LONGEST_CELL and line.indent > 2:
            line.kind = line.kind or NonProse.CAPTIONS


def _opens_caption(column: list[PrintedLine], at: int) -> bool:
    """Whether a line opens with a float's label, and not in the middle of a paragraph."""
    line, above = column[at], column[at - 1]
    if not _CAPTION.match(line.text):
        return False
    return not at or bool(above.kind) or above.room > 4 or not _runs_on(above, line)


def _runs_on(above: PrintedLine, below: PrintedLine) -> bool:
    """Whether two lines are of one block, by their type and their spacing."""
    is_last = ends_in_stop(above.text) and above.room > above.indent + 4 and len(above.text) > 12
    is_alike = abs(above.size - below.size) < 0.05 * above.size
    return is_alike and below.base - above.base < _NEXT_LINE * above.size and not is_last


def _is_text(column: list[PrintedLine], at: int, body: float) -> bool:
    """Whether a line near a caption belongs to a paragraph or a heading, and not the float."""
    line = column[at]
    if line.kind or line.gaps[1:]:
        return False
    words = len(_WORD.findall(line.text))
    if line.size < SMALLER * body:
        above = column[max(0, at - 1)]
        is_full = any(abs(each.room) < 2 and each.indent < 3 for each in (line, above))
        return line.size > _TINY * body and is_full and (words > 5 or ends_in_stop(line.text))
    is_heading = line.face == Face.BOLD or line.size >= LARGER * body or line.text.isupper()
    is_centred = abs(line.indent - line.room) < 1
    return line.indent < 4 or words > 5 or ends_in_stop(line.text) or (is_heading and is_centred)


def _footnotes(column: list[PrintedLine], body: float, runs_on: bool) -> list[PrintedLine]:
    """The notes at the foot of a column. `runs_on` says that the last column's were unfinished."""
    small = len(column)
    while small and column[small - 1].size < SMALLER * body:
        small -= 1
    last = column[small - 1]
    # Small type is otherwise a quotation or, under a heading, a list of references.
    follows_text = small and last.size < LARGER * body and last.face != Face.BOLD
    leading = median([b.base - a.base for a, b in pairwise(column)] or [0])
    notes: list[PrintedLine] = []
    is_note = False
    for at in range(small, len(column)):
        line = column[at]
        drop = (line.base - column[at - 1].base) / line.size if at else math.inf
        if (
            is_note and drop * line.size > _PAST_NOTES * leading and not line.kind
        ):  # As from an address to an abstract.
            is_note = False
        if not line.kind and not is_note:
            is_marked = bool(_NOTE.match(line.text))
            if is_marked and not line.opens_raised and _TITLE.fullmatch(column[at - 1].text):
                break
            is_rest = runs_on and drop > _NEXT_LINE and not notes
            is_raised = line.opens_raised and bool(small or drop > _NEXT_LINE)
            is_note = is_raised or bool(follows_text and (is_marked or is_rest))
        if is_note:
            notes.append(line)
    return notes
