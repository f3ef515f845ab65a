"""Lines joined into paragraphs, which run on past floats and notes, and from column to column."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median, mode

import regex

from sudmad_bench.text.formats.pdf.model import Face, PrintedLine
from sudmad_bench.text.sentences import ends_in_stop

Lines = list[PrintedLine]

ITEM = regex.compile(r"(?:•|[–-]\s|\[[^\]\s]{1,12}\]\s|\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)]\s)")
_FIRST_WORD = regex.compile(r"\p{Han}|\p{Hiragana}|\p{Katakana}|\S*+")
_INDENT = 0.6
"""The least indent of a first line, in ems."""
_SPACED = 1.2
"""Lines that are this much further apart than is usual are of different paragraphs."""
_MOST_PASSED, _MOST_PAGES = 40, 2


def is_full(line: PrintedLine, following: PrintedLine) -> bool:
    """Whether a line has too little room left for the first word of the next."""
    word = len(_FIRST_WORD.match(following.text)[0])
    slack = 0.06 * (line.column.right - line.column.left) / line.size
    return line.room < 0.5 * (word + 1) + slack


def paragraphs_of(lines: Sequence[PrintedLine]) -> list[Lines]:
    """The lines of each paragraph. Whatever interrupts a sentence comes after its paragraph."""
    leading, indent = _leadings(lines), _usual_indent(lines)
    blocks: list[Lines] = []
    for line in lines:
        opens = not blocks or _is_first(blocks[-1], line, indent)
        if not opens and _continues(blocks[-1], line, leading.get(line.size, 1.2 * line.size)):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    paragraphs: list[Lines] = []
    for block in blocks:
        if broken := _broken_off(paragraphs[-_MOST_PASSED:], block):
            broken += block
        else:
            paragraphs.append(block)
    return paragraphs


def _broken_off(paragraphs: Sequence[Lines], block: Lines) -> Lines | None:
    """The paragraph that a block takes up again, if one was broken off at the end of a column."""
    line = block[0]
    is_flush = abs(line.indent) < _INDENT and bool(block[1:]) and line.face != Face.BOLD
    if ITEM.match(line.text) or not (line.text[0].islower() or is_flush):
        return None
    for earlier in reversed(paragraphs):
        last = earlier[-1]
        if line.column.page - last.column.page > _MOST_PAGES:
            break
        if not _is_alike(last, line):
            if last.size > line.size and not line.text[0].islower():  # A heading.
                break
        elif ends_in_stop(last.text):
            if earlier[1:]:
                break
        elif last.column is not line.column and is_full(last, line) and earlier[0].indent < 4:
            return earlier if earlier[1:] or line.text[0].islower() else None
        elif not line.text[0].islower():
            break
    return None


def _leadings(lines: Sequence[PrintedLine]) -> dict[float, float]:
    """The usual distance between the lines of a paragraph, for each type size."""
    distances = defaultdict(list)
    for above, below in pairwise(lines):
        if above.column is below.column and above.size == below.size:
            distances[below.size].append(below.base - above.base)
    return {
        size: min(median(sorted(found)[: len(found) // 2 + 1]), (2.5 if found[2:] else 2) * size)
        for size, found in distances.items()
    }


def _usual_indent(lines: Sequence[PrintedLine]) -> float:
    """The indent of a paragraph's first line, in ems, or infinity if they are not indented."""
    firsts = (line for line, below in pairwise(lines) if line.room < 2 and below.indent < 0.2)
    indents = [round(line.indent, 1) for line in firsts if line.indent > _INDENT]
    return mode(indents) if indents[2:] else math.inf


def _is_first(block: Lines, line: PrintedLine, indent: float) -> bool:
    """Whether a line has a paragraph's indent and follows an end, such as a letter's close."""
    if abs(line.indent - indent) > 0.1 or line.text[0].islower():
        return False
    return not is_full(block[-1], line) or (bool(block[1:]) and block[-1].indent < _INDENT)


def _is_alike(one: PrintedLine, other: PrintedLine) -> bool:
    """Whether two lines are of one kind and type size."""
    return one.kind == other.kind and abs(one.size - other.size) < 0.05 * one.size


def _continues(block: Lines, line: PrintedLine, leading: float) -> bool:
    """Whether a line belongs to the paragraph before it."""
    last = block[-1]
    if last.kind != line.kind:
        return False
    is_below = last.column is line.column
    is_spaced = is_below and line.base - last.base > _SPACED * leading
    is_stopped, is_item = ends_in_stop(last.text), bool(ITEM.match(line.text))
    if line.text[0].islower() and not is_item:
        if _is_alike(last, line):
            return not (is_spaced and is_stopped and last.text[-1] != ":") and (
                not is_spaced or last.face != Face.BOLD
            )
        # The sizes in the text layer of a scan vary from line to line.
        return is_below and line.base - last.base < 1.6 * line.size and not is_stopped
    if not _is_alike(last, line) or line.text[0] == "•":
        return False
    is_last_full = is_full(last, line) or (bool(block[1:]) and _is_flush(block[-2], last))
    if (last.face == Face.BOLD) != (line.face == Face.BOLD) and (is_stopped or not is_last_full):
        return False
    if is_spaced:  # A tall formula or a float may part the lines of a sentence.
        return is_last_full and not is_stopped and not is_item and abs(line.indent) < _INDENT
    shift = (line.left - last.left) / line.size if is_below else line.indent - last.indent
    if not is_stopped:
        is_next_entry = bool(block[1:]) and (shift < -_INDENT or is_item) and not is_last_full
        return not is_next_entry and (is_below or is_last_full)
    # A first line may be indented, or may hang.
    return is_last_full and not is_item and (abs(shift) < _INDENT or _may_open(block, shift))


def _is_flush(one: PrintedLine, other: PrintedLine) -> bool:
    """Whether two lines end at the same place, as in a justified block that is set in."""
    return abs(one.right - other.right) < 0.1 * one.size and len(other.text) > 25


def _may_open(block: Lines, shift: float) -> bool:
    """Whether a block is one line, which opens a paragraph whose next line is shifted."""
    return not block[1:] and (shift < 0 or block[0].indent < _INDENT or block[0].room < 0.2)
