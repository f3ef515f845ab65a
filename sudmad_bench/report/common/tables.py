"""A DataFrame as a terminal table, CSV, JSON, Markdown or LaTeX."""

import csv
import io
import itertools
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TextIO

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sudmad_bench.report.common import latex
from sudmad_bench.report.common.escaping import for_markdown, for_spreadsheet, for_terminal
from sudmad_bench.report.common.printed import Printed

_SEPARATORS = re.compile(r"[;\t\r]")


def print_table(
    frame: pd.DataFrame, form: str = "table", *, title: str = "", notes: Iterable[str] = ()
) -> None:
    """Write to standard output. Only a terminal table carries its title and notes there."""
    if form == "table":
        _print_for_terminal(frame, title)
        for note in notes:
            print(for_terminal(note))
    else:
        write_out(RENDERERS[form](frame), notes)


def write_out(text: str, notes: Iterable[str] = ()) -> None:
    """What may be redirected to a file, with notes that stay out of it."""
    sys.stdout.write(for_terminal(text) if sys.stdout.isatty() else text)
    for note in notes:
        print(for_terminal(note), file=sys.stderr)


def plain_rows(frame: pd.DataFrame) -> Iterator[list[Any]]:
    """Rows of Python values, with None for whatever is missing."""
    for row in frame.astype(object).itertuples(index=False, name=None):
        yield [_plain(value) for value in row]


def write_csv(file: TextIO, columns: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    plain = csv.writer(file, lineterminator="\n")
    # Quoting keeps a cell whole in spreadsheets that split at semicolons, tabs or lone CRs.
    quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in itertools.chain([columns], rows):
        risky = _SEPARATORS.search("".join([cell for cell in row if isinstance(cell, str)]))
        cells = [for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row]
        (quoted if risky else plain).writerow(cells)


def to_csv(frame: pd.DataFrame) -> str:
    text = io.StringIO()
    write_csv(text, list(frame.columns), plain_rows(frame))
    return text.getvalue()


def json_objects(columns: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    names, encoder = list(map(str, columns)), json.JSONEncoder(ensure_ascii=False, default=str)
    return (encoder.encode(dict(zip(names, map(_for_json, row), strict=True))) for row in rows)


def to_json(frame: pd.DataFrame) -> str:
    return "[" + ",\n ".join(json_objects(list(frame.columns), plain_rows(frame))) + "]\n"


def to_markdown(frame: pd.DataFrame) -> str:
    header, *rows = _cells(frame, for_markdown, "**{}**")
    rule = ["---:" if numeric else "---" for numeric in _numeric(frame)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def to_latex(frame: pd.DataFrame, keys: int = 1) -> str:
    return latex.tabulars(sheet_of(frame, keys=keys))


def sheet_of(frame: pd.DataFrame, title: str = "", keys: int = 1) -> latex.Sheet:
    return latex.Sheet(_entries(frame), _numeric(frame), title, keys)


RENDERERS: dict[str, Callable[[pd.DataFrame], str]] = {
    "csv": to_csv,
    "json": to_json,
    "markdown": to_markdown,
    "latex": to_latex,
}


def format_cell(value: Any) -> str:
    """A value as people read it: four decimals, and two significant digits for what is tiny."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"
    return str(value)


def _print_for_terminal(frame: pd.DataFrame, title: str) -> None:
    header, *rows = _cells(frame, for_terminal, "*{}")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    narrowest = 0
    for position, numeric in enumerate(_numeric(frame)):
        words = (word for row in [header, *rows] for word in row[position].split())
        longest = min(60, max(map(cell_len, words), default=1))
        narrowest += longest + 2
        table.add_column(
            Text(header[position]),
            justify="right" if numeric else "left",
            overflow="fold",
            min_width=longest,
        )
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console()
    # A number or a name is never cut: a narrow terminal wraps the line instead.
    console.width = max(console.width, narrowest) if console.is_terminal else max(160, narrowest)
    if title:
        console.print(Text(for_terminal(title), style="bold"), soft_wrap=True)
    console.print(table, crop=False)


def _entries(frame: pd.DataFrame) -> list[list[Printed]]:
    rows = [list(frame.columns), *plain_rows(frame)]
    return [[v if isinstance(v, Printed) else Printed(format_cell(v)) for v in row] for row in rows]


def _cells(frame: pd.DataFrame, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [[entry.in_line(escape, bold) for entry in row] for row in _entries(frame)]


def _numeric(frame: pd.DataFrame) -> list[bool]:
    """A `Printed` cell is a figure."""
    return [
        column.dtype.kind in "iuf" or any(isinstance(value, Printed) for value in column)
        for _, column in frame.items()
    ]


def _for_json(value: Any) -> Any:
    """JSON has no infinite number. Python's `float` and JavaScript's `Number` read this text."""
    if isinstance(value, dict):
        return {key: _for_json(inner) for key, inner in value.items()}
    return json.dumps(value) if isinstance(value, float) and math.isinf(value) else value


def _plain(value: Any) -> Any:
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
        return None
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value
