"""Tables in LaTeX, ruled by `booktabs` and scaled down by `adjustbox` where they are too wide.

So that the type stays readable, long entries are wrapped, and a large table is continued below or
on another page. That goes by counts of characters and lines; LaTeX does all the measuring.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sudmad_bench.report.escaping import for_latex, one_line

if TYPE_CHECKING:
    from sudmad_bench.report.tables import Grid, Printed

_PACKAGES = "% Needs \\usepackage{adjustbox,booktabs,makecell}\n"
# In characters: a line of prose, the widest table, a text in it, and a figure's heading or detail.
_PROSE, _TABLE, _TEXT, _NARROW = 70, 110, 26, 12
_FONT = "\\fontsize{8}{10}\\selectfont\\setlength{\\tabcolsep}{4pt}\n"
_LINES_A_PAGE = 52
# A word, or as much of one as ends in punctuation after a letter.
_PIECE = re.compile(r".{1,26}?(?: |$|(?<=[^\W\d])[-–,_/@=\[])|.{26}")
_PART = re.compile(r".{2,11}[-,_/@=\[]|.{1,12}")

_Cell = tuple[list[str], int]
"""The LaTeX of each line of an entry, and the number of characters in the longest."""


def tabulars(grid: Grid) -> str:
    """Return a grid for the running text, or for a float of the user's own."""
    blocks = (block for page in _pages([grid], _LINES_A_PAGE) for block in page)
    return _PACKAGES + "{" + _FONT + "".join(blocks) + "}\n"


def floats(grids: Sequence[Grid], caption: str, label: str, footnote: str = "") -> str:
    """Return a `table` with its caption, label and footnote, continued as often as it needs."""
    name = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", label.encode("punycode").decode()).strip("-")
    # A caption is in the document's own type, which may be half as large again.
    pages = _pages(grids, _LINES_A_PAGE - 1.5 * len(_wrapped(caption, _PROSE)), footnote)
    headings = [rf"\caption[]{{{_breakable(caption)}}}\label{{{name}}}"]
    headings += [rf"\tablename~\ref{{{name}}}, continued.\par"] * (len(pages) - 1)
    return _PACKAGES + "".join(
        f"\\begin{{table}}[tp]\n{heading}\n\\centering{_FONT}{''.join(page)}\\end{{table}}\n"
        for heading, page in zip(headings, pages, strict=True)
    )


def paragraph(text: str, heading: bool = False) -> str:
    """Return a line of text to stand above a table, as its `heading`, or below it."""
    after = r"\nopagebreak" if heading else r"\medskip"
    return rf"\smallskip{{\raggedright {_breakable(text)}\par}}{after}"


def _pages(grids: Sequence[Grid], room: float, footnote: str = "") -> list[list[str]]:
    """Return the blocks of each page, where the first page has `room` for so many lines."""
    pages: list[list[str]] = [[]]
    for grid in grids:
        for alignment, (header, *body) in _column_groups(grid):
            above = _height(header) + 2 + len(_wrapped(grid.title, _PROSE))
            if pages[-1] and room < above + sum(map(_height, body)):
                pages.append([])
                room = _LINES_A_PAGE
            rows, room = [header], room - above
            for row in body:
                if len(rows) > 1 and _height(row) > room:
                    pages[-1].append(_tabular(grid.title, alignment, rows))
                    pages.append([])
                    rows, room = [header], _LINES_A_PAGE - above
                rows.append(row)
                room -= _height(row)
            pages[-1].append(_tabular(grid.title, alignment, rows))
    if footnote:
        pages += [[]] * (room < len(_wrapped(footnote, _PROSE)))
        pages[-1].append(rf"\smallskip{{\raggedright {_breakable(footnote)}\par}}" + "\n")
    return pages


def _column_groups(grid: Grid) -> Iterator[tuple[str, list[Sequence[_Cell]]]]:
    """Yield the alignment and rows of as few equal groups of columns as will be readable."""
    columns = list(map(_column, zip(*grid.rows, strict=True), grid.numeric))
    widths = [2 + max(width for _, width in column) for column in columns]
    every = list(range(len(columns)))
    keys, rest = every[: grid.keys], every[grid.keys :]
    groups = [every]
    for count in range(2, len(rest) + 1):
        if all(sum(widths[n] for n in group) <= _TABLE for group in groups):
            break
        size = math.ceil(len(rest) / count)
        groups = [keys + rest[start : start + size] for start in range(0, len(rest), size)]
    for group in groups:
        alignment = "".join("r" if grid.numeric[n] else "l" for n in group)
        yield alignment, list(zip(*(columns[n] for n in group), strict=True))


def _column(entries: Sequence[Printed], numeric: bool) -> list[_Cell]:
    """Wrap a column's entries, and then its heading to about their width."""
    body = [_cell(entry, _NARROW + 6 if numeric else _TEXT) for entry in entries[1:]]
    return [_cell(entries[0], max([_NARROW, *(width for _, width in body)])), *body]


def _cell(entry: Printed, width: int) -> _Cell:
    """Wrap one entry, with its detail underneath."""
    text, detail = _wrapped(entry.text, width), _wrapped(entry.detail, width)
    mark = r"\textbf{{{}}}" if entry.bold else r"\textit{{{}}}" if entry.tied else "{}"
    lines = [mark.format(for_latex(line)) for line in text] or [""]
    # The sign hangs in the gap, so that digits stay in line.
    lines[-1] += rf"\rlap{{{for_latex(entry.sign)}}}" if entry.sign else ""
    return [*lines, *map(for_latex, detail)], max(map(len, text + detail), default=0)


def _wrapped(text: str, width: int) -> list[str]:
    """Break text into lines of at most `width` characters, unless a single word is longer."""
    lines: list[str] = []
    for piece in _PIECE.findall(one_line(text)):
        if lines and len(lines[-1] + piece.rstrip()) <= width:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.strip() for line in lines]


def _height(row: Sequence[_Cell]) -> float:
    """Return the lines that a row takes, with the gap that follows a row of several."""
    count = max((len(lines) for lines, _ in row), default=1)
    return count + 0.2 * (count > 1)


def _tabular(title: str, alignment: str, rows: Sequence[Sequence[_Cell]]) -> str:
    """Return one `tabular` under its title, scaled down if the page is too small for it."""
    written: list[str] = []
    for row in rows:
        cells = (
            rf"\makecell[t{side}]{{" + r"\\ ".join(lines) + "}" if lines[1:] else lines[0]
            for (lines, _), side in zip(row, alignment, strict=True)
        )
        # Or a second line would seem to belong to the next row.
        gap = r" \addlinespace[2pt]" if written and _height(row) > 1 else ""
        written.append(" & ".join(cells) + r" \\" + gap)
    source = [
        r"\par\medskip" + (rf" {_breakable(title)}\par\nopagebreak\smallskip" if title else ""),
        r"\noindent\begin{adjustbox}{max width=\linewidth, max totalheight=0.92\textheight}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", written[0], r"\midrule", *written[1:], r"\bottomrule"),
        r"\end{tabular}",
        r"\end{adjustbox}\par",
    ]
    return "\n".join(source) + "\n"


def _breakable(text: str) -> str:
    """Escape prose, and let LaTeX break a long word in it, such as a method with its settings."""
    words = (_PART.findall(word) if word[16:] else [word] for word in one_line(text).split())
    return " ".join(r"\allowbreak{}".join(map(for_latex, parts)) for parts in words)
