"""The lines of a column, with drop capitals joined and note marks and formulas taken out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import regex

from sudmad_bench.text.extract import Kept, NonProse
from sudmad_bench.text.formats.pdf.columns import is_long, rows_of
from sudmad_bench.text.formats.pdf.model import (
    DROP_SIZE,
    SMALLER,
    UNREADABLE,
    WIDE_GAP,
    Face,
    GlyphRun,
    LinePiece,
    PrintedColumn,
    PrintedLine,
    usual_size,
)

AFTER_INITIAL = "\x01"
"""Follows a drop capital, which may be a word or only the start of one."""

# In ems.
_WORD_SPACE, _CELL_GAP, _RAISED = 0.15, 1.1, 0.15
_MOST_INITIALS = 20

_INITIAL = regex.compile(r"[\p{Pi}\p{Pf}\"'¿¡]?\p{Lu}\p{M}*['’]?")
_MARK = regex.compile(r"[\d\s,;–−\-*∗⋆†‡§¶()\[\]]++")
_BULLET = regex.compile(rf"\A[•◦▪➢■●○‣∙·{UNREADABLE}]\s++")
_MATH = "\x00"
# Digits, brackets, some operators and the names of functions are set in the font of the text.
_OPERAND = r"""(?: \d++(?:\.\d++)? | -{3,} | [\p{Sm}\p{Sk}\p{Lm}/] | (?<!\p{L})
    (?: \p{Greek} | log|ln|exp|sin|cos|tan|max|min|lim|sup|inf|det|mod|gcd|arg|dim ) (?!\p{L}) )"""
_TERM = rf"(?: \x00 | {_OPERAND} | [()\[\]] )"
_FORMULA = regex.compile(
    rf"{_TERM} (?: [ ]?{_TERM} | [.;:!](?=\x00) | ,(?=[ ]?\x00) )*+", regex.VERBOSE
)
_LEFTWARD = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
_MAY_RUN_LEFTWARD = re.compile("[\u0590-\u08ff]")
_RIGHT_TO_LEFT = regex.compile(rf"[{_LEFTWARD}](?:[\p{{M}} ,،־]*+[{_LEFTWARD}])*+\p{{M}}*+")
# Writers differ on whether a bracket is stored as it looks or as it is meant.
_MIRRORED = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\S)[(\[](?!\w)")
_MIRRORS = dict(zip("()[]", ")(][", strict=True))
_LEFT_TO_RIGHT = regex.compile(
    r"\p{Bidi_Class=L}(?:[ \d.,:/@&'’_-]*+\p{Bidi_Class=L})*+|\d(?:[.,:/]?\d)*+"
)


def column_lines(
    pieces: list[LinePiece], page: int, is_leftward: bool, keep: Kept
) -> list[PrintedLine]:
    """The lines that a column's pieces make up, from the top."""
    rows = rows_of(_with_initials(pieces))
    column = _column(rows, page)
    lines = [_line(row, column, keep) for row in rows]
    for line in lines:
        if is_leftward or _MAY_RUN_LEFTWARD.search(line.text):
            against = _LEFT_TO_RIGHT if is_leftward else _RIGHT_TO_LEFT
            line.text = against.sub(lambda m: "".join(regex.findall(r"\X", m[0])[::-1]), line.text)
            line.text = _MIRRORED.sub(lambda sign: _MIRRORS[sign[0]], line.text)
    return lines


def _column(rows: Sequence[list[LinePiece]], page: int) -> PrintedColumn:
    """A column with its margins, past which a few lines may stick out."""
    long = [row for row in rows if any(map(is_long, row))] or rows
    lefts, rights = sorted(row[0].left for row in long), sorted(row[-1].right for row in long)
    outliers = (len(long) + 4) // 12
    return PrintedColumn(page, lefts[outliers], rights[-1 - outliers])


def _with_initials(pieces: list[LinePiece]) -> list[LinePiece]:
    """The pieces, with each drop capital moved to the start of the first line beside it."""
    initials = [p for p in pieces if not is_long(p) and _INITIAL.fullmatch(p.text)]
    for initial in sorted(initials, key=lambda piece: -piece.size)[:_MOST_INITIALS]:
        beside = [
            piece
            for piece in pieces
            if initial.size > DROP_SIZE * piece.size
            and -piece.size < piece.left - initial.right < 1.5 * piece.size
            and -0.5 * piece.size < initial.base - piece.base < 0.85 * initial.size
        ]
        if beside:
            first = min(beside, key=lambda piece: piece.base)
            run = first.runs[0]
            is_word = first.left - min(piece.left for piece in beside) > _WORD_SPACE * first.size
            run.text = initial.text + (" " if is_word else AFTER_INITIAL) + run.text.lstrip()
            for piece in beside:
                piece.left = initial.left
            pieces = [piece for piece in pieces if piece is not initial]
    return pieces


def _line(row: list[LinePiece], column: PrintedColumn, keep: Kept) -> PrintedLine:
    """The line that a row of pieces makes."""
    main = max(row, key=lambda piece: piece.right - piece.left) if row[1:] else row[0]
    right = max(main.right, row[-1].right)
    first = row[0].runs[0]
    line = PrintedLine("", row[0].left, right, main.base, main.size, first.face, column, [], {})
    runs = [run for piece in row for run in piece.runs]
    if len(runs) == 1 and first.face != Face.MATH:
        line.text = first.text.strip()
    else:
        line.face = _shared_face(runs)
        line.opens_raised = _is_raised(first, line)
        line.text = _without_formulas(_joined(runs, line, keep), line).strip()
        if first.face == Face.BOLD != line.face or first.text.strip() == "Proof.":
            label = list(takewhile(lambda run: run.face == first.face, runs))
            line.opening = "".join(run.text for run in label).strip()
            line.size = min(line.size, usual_size(runs[len(label) :] or runs))
            gaps = (run.left - label[-1].right for run in runs[len(label) :][:1])
            line.is_opening_apart = any(gap > WIDE_GAP * line.size for gap in gaps)
    if not line.text[:1].isalpha():
        line.text = _BULLET.sub("• ", line.text)
    return line


def _shared_face(runs: Sequence[GlyphRun]) -> Face:
    """The face of nearly all the letters of some runs, or else the plain one."""
    faces: Counter[Face] = Counter()
    for run in runs:
        if run.face != Face.MATH:
            faces[run.face] += sum(map(str.isalpha, run.text))
    return next((face for face, n in faces.items() if n > 0.9 * faces.total()), Face.PLAIN)


def _is_raised(run: GlyphRun, line: PrintedLine) -> bool:
    """Whether a run is a superscript."""
    return run.size < SMALLER * line.size and line.base - run.base > _RAISED * line.size


def _joined(runs: Sequence[GlyphRun], line: PrintedLine, keep: Kept) -> str:
    """The text of a line's runs, with a stand-in for mathematics. Notes the gaps and the marks."""
    parts: list[str] = []
    last, is_math = None, False
    for run in runs:
        text = run.text.strip()
        gap = (run.left - last.right) / line.size if last else 0
        if last and text == last.text.strip() and abs(run.left - last.left) < 0.1 * line.size:
            continue  # It is printed twice, to look bold.
        space = " " if gap > _WORD_SPACE or (run.text[:1] == " " and gap > 0.03) else ""
        if last and gap > _CELL_GAP:
            line.gaps.append((last.right, run.left))
            space = "\t"
        is_script = is_math and not space and run.size < SMALLER * line.size
        if last and not is_script and _is_raised(run, line) and _MARK.fullmatch(text):
            if NonProse.NOTE_MARKS not in keep:
                line.cut[NonProse.NOTE_MARKS] = line.cut.get(NonProse.NOTE_MARKS, 0) + 1
                text = space = ""
        elif not last and _BULLET.match(text + " "):
            pass
        elif is_math := (is_script or run.face == Face.MATH) and NonProse.CODE not in keep:
            text = text if text in (".", ",") else _MATH + text[-1:] * text.endswith((".", ","))
        parts += space, text
        last = run
    return "".join(parts)


def _without_formulas(text: str, line: PrintedLine) -> str:
    """A line's text without its mathematics, which is counted."""

    def cut(found: regex.Match[str]) -> str:
        formula = found[0]
        if _MATH not in formula:
            return formula
        line.cut[NonProse.CODE] = line.cut.get(NonProse.CODE, 0) + len(formula.split())
        unclosed = formula.count("(") - formula.count(")")  # Such a bracket is the sentence's.
        if unclosed > 0:
            return "(" if "(" in (formula[0], formula[-1]) else ""
        return ")" * (unclosed < 0 < found.start())

    return re.sub("  +", " ", _FORMULA.sub(cut, text)) if _MATH in text else text
