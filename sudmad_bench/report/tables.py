"""The one table model, and a DataFrame as a terminal table, CSV, JSON, Markdown or LaTeX."""

import csv
import io
import itertools
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sudmad_bench.report import latex
from sudmad_bench.report.escaping import for_json, for_markdown, for_spreadsheet, for_terminal

_SEPARATORS = re.compile(r"[;\t\r]")


@dataclass(frozen=True)
class Printed:
    """One entry of a table. `sign` points to a footnote; `detail` follows or is under `text`.

    `tied` is a lesser mark than `bold`.
    """

    text: str
    bold: bool = False
    sign: str = ""
    detail: str = ""
    tied: bool = False

    def in_line(
        self, escape: Callable[[str], str] = str, bold: str = "{}", tied: str = "{}"
    ) -> str:
        """Return the entry as one line of text. `bold` and `tied` are templates for those marks."""
        text = (bold if self.bold else tied if self.tied else "{}").format(
            escape(self.text)
        ) + self.sign
        return f"{text} {escape(self.detail)}" if self.detail else text


@dataclass(frozen=True)
class Grid:
    """A table for people to read, in any form. The first row is the header.

    `numeric` columns are set to the right. The first `keys` columns recur if it is continued.
    """

    rows: Sequence[Sequence[Printed]]
    numeric: Sequence[bool]
    title: str = ""
    keys: int = 1

    @classmethod
    def of(cls, frame: pd.DataFrame, title: str = "", keys: int = 1) -> "Grid":
        """Format a frame's values. Those that are `Printed` already count as numbers."""
        rows = [
            [value if isinstance(value, Printed) else Printed(format_cell(value)) for value in row]
            for row in [list(frame.columns), *plain_rows(frame)]
        ]
        numeric = [
            column.dtype.kind in "iuf" or any(isinstance(value, Printed) for value in column)
            for _, column in frame.items()
        ]
        return cls(rows, numeric, title, keys)

    def texts(self, escape: Callable[[str], str], bold: str, tied: str) -> list[list[str]]:
        """Return each entry as one line of text, as `Printed.in_line` writes it."""
        return [[entry.in_line(escape, bold, tied) for entry in row] for row in self.rows]


def print_table(
    frame: pd.DataFrame, form: str = "table", *, title: str = "", notes: Iterable[str] = ()
) -> None:
    """Print a frame. Only a terminal table has its title and notes on standard output."""
    if form == "table":
        _print_for_terminal(Grid.of(frame, title))
        for note in notes:
            print(for_terminal(note))
    else:
        forms: dict[str, Callable[[pd.DataFrame], str]]
        forms = {"csv": to_csv, "json": to_json, "markdown": to_markdown, "latex": to_latex}
        write_out(forms[form](frame), notes)


def write_out(text: str, notes: Iterable[str] = ()) -> None:
    """Print text that may be redirected to a file, and notes that stay out of that file."""
    sys.stdout.write(for_terminal(text) if sys.stdout.isatty() else text)
    for note in notes:
        print(for_terminal(note), file=sys.stderr)


def plain_rows(frame: pd.DataFrame) -> Iterator[list[Any]]:
    """Yield rows of Python values, with None for whatever is missing."""
    for row in frame.astype(object).itertuples(index=False, name=None):
        yield [_plain(value) for value in row]


def write_csv(file: TextIO, columns: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write rows as CSV, in which no spreadsheet will take a text for a formula."""
    plain = csv.writer(file, lineterminator="\n")
    # Quoting keeps a cell whole in spreadsheets that split at semicolons, tabs or lone CRs.
    quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in itertools.chain([columns], rows):
        risky = _SEPARATORS.search("".join([cell for cell in row if isinstance(cell, str)]))
        cells = [for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row]
        (quoted if risky else plain).writerow(cells)


def to_csv(frame: pd.DataFrame) -> str:
    """Return a frame as CSV, with every digit."""
    text = io.StringIO()
    write_csv(text, list(frame.columns), plain_rows(frame))
    return text.getvalue()


def json_objects(columns: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield each row as a JSON object on one line."""
    names, encoder = list(map(str, columns)), json.JSONEncoder(ensure_ascii=False, default=str)
    return (encoder.encode(dict(zip(names, map(_for_json, row), strict=True))) for row in rows)


def to_json(frame: pd.DataFrame) -> str:
    """Return a frame as a JSON list of objects."""
    objects = json_objects(list(frame.columns), plain_rows(frame))
    return for_json("[" + ",\n ".join(objects) + "]\n")


def to_markdown(frame: pd.DataFrame) -> str:
    """Return a frame as a Markdown table."""
    grid = Grid.of(frame)
    header, *rows = grid.texts(for_markdown, "**{}**", "*{}*")
    rule = ["---:" if numeric else "---" for numeric in grid.numeric]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def to_latex(frame: pd.DataFrame, keys: int = 1) -> str:
    """Return a frame as LaTeX. The first `keys` columns recur wherever it is continued."""
    return latex.tabulars(Grid.of(frame, keys=keys))


def format_cell(value: Any) -> str:
    """Return a value as people read it: four decimals, or two digits of a tiny number."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"
    return str(value)


def _print_for_terminal(grid: Grid) -> None:
    """Print a grid in aligned columns, wrapping text but cutting no number or name."""
    header, *rows = grid.texts(for_terminal, "*{}", "~{}")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    console, narrowest = Console(), 0
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    crowded = console.is_terminal and sum(widths) + 2 * (len(widths) - 1) > console.width
    for position, numeric in enumerate(grid.numeric):
        words = (word for row in [header, *rows] for word in row[position].split())
        longest = min(60, max(map(cell_len, words), default=1))
        narrowest += longest + 2
        # Where there is no room, headings are wrapped before any entry is.
        widest = max([longest, *(cell_len(row[position]) for row in rows)])
        table.add_column(
            Text(header[position]),
            justify="right" if numeric else "left",
            overflow="fold",
            min_width=longest,
            max_width=widest if crowded else None,
        )
    for row in rows:
        table.add_row(*map(Text, row))
    # A number or a name is never cut: a narrow terminal wraps the line instead.
    console.width = max(console.width, narrowest) if console.is_terminal else max(160, narrowest)
    if grid.title:
        console.print(Text(for_terminal(grid.title), style="bold"), soft_wrap=True)
    console.print(table, crop=False)


def _for_json(value: Any) -> Any:
    """Replace infinity, which JSON lacks, by text that Python and JavaScript read as a number."""
    if isinstance(value, dict):
        return {key: _for_json(inner) for key, inner in value.items()}
    return json.dumps(value) if isinstance(value, float) and math.isinf(value) else value


def _plain(value: Any) -> Any:
    """Return a numpy or pandas scalar as a Python value, or None if it is missing."""
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
        return None
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value
