"""Tables that fit the page of LaTeX's `article`, with no package.

Widths are estimated here, from above, so that the output is a plain `tabular` that can be edited.
A table is set smaller, then wrapped, and then continued below, until it fits.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

from sudmad_bench.report.common.escaping import for_latex, one_line
from sudmad_bench.report.common.printed import Printed

# In points. The bare width leaves room for an indent, and for a document in 12-point type.
_PAGE_WIDTH, _BARE_WIDTH, _PAGE_HEIGHT = 340, 300, 530
_CAPTION_LINE, _TITLE_LINE = 12, 16
_EMS = {
    letter: width
    for letters, width in {
        "ijl.,:;![]'| ": 0.28,
        "ftrsI()_": 0.4,
        "-": 0.34,
        "0123456789acegoz–*/": 0.5,
        "bdhknpquvxy": 0.56,
        "wABCDEFGHJKLNOPQRSTUVXYZ=+−<>": 0.79,
        "m%": 0.84,
    }.items()
    for letter in letters
}
_WIDEST_EM, _BOLDER = 1.03, 1.17
# Text is wrapped to the first width to keep the larger type, and to the second to keep one table.
_WRAP_PAST_EMS, _TIGHT_EMS = 14, 9
# A number, a short word, or as much of a long one as ends where a line can well break.
_PIECE = re.compile(r"[-−+]?[\d.]{1,28}(?: |$)|\S{1,16}(?: |$)|\S{2,15}[-–,_/@=\[]|\S{1,16}")

Row = Sequence[Printed]


@dataclass(frozen=True)
class Sheet:
    """The first row is the header. The first `keys` columns recur wherever it is continued."""

    rows: Sequence[Row]
    numeric: Sequence[bool]
    title: str = ""
    keys: int = 1

    @cached_property
    def columns(self) -> "list[_Column]":
        return list(map(_measured, zip(*self.rows, strict=True)))


@dataclass(frozen=True)
class _Type:
    """`em` is that of Computer Modern, whose small sizes are drawn wider."""

    size: int
    em: float
    gap: int

    @property
    def line(self) -> int:
        return self.size + 2

    def room(self, columns: int, width: float = _PAGE_WIDTH) -> float:
        """For text, in ems."""
        return (width - 2 * self.gap * columns) / self.em


_BARE, _LARGER, _SMALLEST = _Type(10, 10, 6), _Type(9, 9.25, 5), _Type(8, 8.5, 3)


@dataclass(frozen=True)
class _Block:
    source: str
    height: float


@dataclass(frozen=True)
class _Column:
    """Widths in ems: with no line wrapped, with headings and prose wrapped, and at the least."""

    natural: float
    usual: float
    least: float


def tabulars(sheet: Sheet) -> str:
    """For the running text, or for a float of the user's own."""
    natural = [column.natural for column in sheet.columns]
    if sum(natural) <= _BARE.room(len(natural), _BARE_WIDTH):
        blocks = list(_blocks(sheet, range(len(natural)), natural, _BARE, repeat(_PAGE_HEIGHT)))
        return "\n".join(block.source for block in blocks)
    kind = _type_for([sheet])
    return "{" + _set_in(kind, _fitted(sheet, kind, repeat(_PAGE_HEIGHT))) + "}\n"


def floats(sheets: Sequence[Sheet], caption: str, label: str) -> str:
    """One `table`, and as many continuations as it needs."""
    kind = _type_for(sheets)
    first_room = _PAGE_HEIGHT - _CAPTION_LINE * (2 + _width(caption) / _BARE.room(1))
    later_room = _PAGE_HEIGHT - 2 * _CAPTION_LINE
    heights = chain([first_room], repeat(later_room))
    pages: list[list[_Block]] = [[]]
    for sheet in sheets:
        for block in _fitted(sheet, kind, heights):
            room = later_room if len(pages) > 1 else first_room
            if pages[-1] and sum(b.height for b in [*pages[-1], block]) > room:
                pages.append([])
            pages[-1].append(block)
    name = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", label.encode("punycode").decode()).strip("-")
    first = rf"\caption[]{{{_breakable(caption)}}}\label{{{name}}}"
    headings = [first, *[rf"\tablename~\ref{{{name}}}, continued.\par"] * (len(pages) - 1)]
    return "".join(
        "\\begin{table}[tp]\n\\setlength{\\emergencystretch}{\\linewidth}\n"
        f"{heading}\n\\centering{_set_in(kind, page)}\\end{{table}}\n"
        for heading, page in zip(headings, pages, strict=True)
    )


def paragraph(text: str, heading: bool = False) -> str:
    return rf"\smallskip{{\raggedright {_breakable(text)}\par}}" + (
        r"\nopagebreak" if heading else r"\medskip"
    )


def _set_in(kind: _Type, blocks: Iterable[_Block]) -> str:
    font = rf"\fontsize{{{kind.size}}}{{{kind.line}}}\selectfont"
    spacing = rf"\setlength{{\tabcolsep}}{{{kind.gap}pt}}\setlength{{\parindent}}{{0pt}}"
    return f"{font}{spacing}\n" + "".join(f"\\par\\medskip\n{b.source}\\par\n" for b in blocks)


def _type_for(sheets: Sequence[Sheet]) -> _Type:
    widths = ([column.usual for column in sheet.columns] for sheet in sheets)
    return _LARGER if all(sum(each) <= _LARGER.room(len(each)) for each in widths) else _SMALLEST


def _measured(entries: Sequence[Printed]) -> _Column:
    lines = [[_width(*line) for line in _lines(entry)] for entry in entries]
    pieces = (
        _width(piece.strip(), bold)
        for entry in entries
        for text, bold in _lines(entry)
        for piece in _pieces(text)
    )
    least, body = max(pieces, default=0), max(map(max, lines[1:]), default=0)
    return _Column(max(map(max, lines)), max(least, min(body, _WRAP_PAST_EMS)), least)


def _fitted(sheet: Sheet, kind: _Type, heights: Iterator[float]) -> Iterator[_Block]:
    for shown in _column_groups(sheet, kind):
        widths = _shared_out([sheet.columns[n] for n in shown], kind.room(len(shown)))
        yield from _blocks(sheet, shown, widths, kind, heights)


def _column_groups(sheet: Sheet, kind: _Type) -> list[list[int]]:
    """As few as will fit, of about equal length."""
    every = list(range(len(sheet.columns)))
    first, rest = every[: sheet.keys], every[sheet.keys :]
    tight = [
        column.least if numeric else max(column.least, min(column.usual, _TIGHT_EMS))
        for column, numeric in zip(sheet.columns, sheet.numeric, strict=True)
    ]
    for count in range(1, len(rest)):
        size = -(-len(rest) // count)
        groups = [first + rest[start : start + size] for start in range(0, len(rest), size)]
        if all(sum(tight[n] for n in group) <= kind.room(len(group)) for group in groups):
            return groups
    return [[*first, n] for n in rest] or [every]


def _shared_out(columns: Sequence[_Column], room: float) -> list[float]:
    """Spare room goes first to the columns that lack the least."""
    widths = [column.least for column in columns]
    for wanted in ([c.usual for c in columns], [c.natural for c in columns]):
        order = sorted(range(len(columns)), key=lambda n: wanted[n] - widths[n])
        for place, n in enumerate(order):
            share = max(room - sum(widths), 0) / (len(order) - place)
            widths[n] = min(wanted[n], widths[n] + share)
    return widths


def _blocks(
    sheet: Sheet,
    shown: Sequence[int],
    widths: Sequence[float],
    kind: _Type,
    heights: Iterator[float],
) -> Iterator[_Block]:
    """A `tabular` cannot break across pages, so a long one is several, of these `heights`."""
    header, *body = (
        _row([row[n] for n in shown], widths, [sheet.numeric[n] for n in shown], kind)
        for row in sheet.rows
    )
    title = rf"{_breakable(sheet.title)}\par\nopagebreak" + "\n" if sheet.title else ""
    above = header.height + _TITLE_LINE * (1 + _width(sheet.title) / kind.room(1))
    parts: list[list[_Block]] = [[]]
    height = next(heights)
    for row in body:
        if parts[-1] and above + sum(r.height for r in [*parts[-1], row]) > height:
            parts.append([])
            height = next(heights)
        parts[-1].append(row)
    alignment = "".join("r" if sheet.numeric[n] else "l" for n in shown)
    for part in parts:
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header.source, r"\hline"]
        lines += [*(row.source for row in part), r"\hline", r"\end{tabular}", ""]
        yield _Block(title + "\n".join(lines), above + sum(row.height for row in part))


def _row(row: Row, widths: Sequence[float], numeric: Sequence[bool], kind: _Type) -> _Block:
    cells, tallest = [], 1
    for entry, width, right in zip(row, widths, numeric, strict=True):
        count = sum(_wrapped(text, bold, width) for text, bold in _lines(entry))
        write = _breakable if count > 1 else for_latex
        cell = rf"\textbf{{{write(entry.text)}}}" if entry.bold else write(entry.text)
        # The sign hangs in the gap, so that digits stay in line.
        cell += rf"\rlap{{{for_latex(entry.sign)}}}" if entry.sign else ""
        cell += rf"\\ {write(entry.detail)}" if entry.detail else ""
        if count > 1:
            ragged = r"\raggedleft" if right else r"\raggedright"
            cell = rf"\parbox[t]{{{width * kind.em:.1f}pt}}{{{ragged} {cell}\strut}}"
        cells.append(cell)
        tallest = max(tallest, count)
    # Or a second line would seem to belong to the next row.
    end, space = (r" \\", 0) if tallest == 1 else (r" \\ \noalign{\vskip 2pt}", 2)
    return _Block(" & ".join(cells) + end, tallest * kind.line + space)


def _lines(entry: Printed) -> list[tuple[str, bool]]:
    return [(entry.text, entry.bold), *[(entry.detail, False)] * bool(entry.detail)]


def _wrapped(text: str, bold: bool, width: float) -> int:
    """How many lines it takes."""
    count, line = 1, ""
    for piece in _pieces(text):
        if line and _width((line + piece).strip(), bold) > width + 1e-6:
            count, line = count + 1, ""
        line += piece
    return count


def _pieces(text: str) -> list[str]:
    return _PIECE.findall(one_line(text))


def _breakable(text: str) -> str:
    # TeX breaks after a hyphen by itself.
    joints = {" ": " ", "-": "{}"}
    pieces = _pieces(text)
    ends = [joints.get(piece[-1], r"\allowbreak{}") for piece in pieces[:-1]]
    return "".join(for_latex(piece) + end for piece, end in zip(pieces, [*ends, ""], strict=False))


def _width(text: str, bold: bool = False) -> float:
    return sum(_EMS.get(letter, _WIDEST_EM) for letter in one_line(text)) * (_BOLDER if bold else 1)
