"""The records of a CSV, JSON or Parquet file, read into one form."""

import ast
import csv
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import Any, NamedTuple

import sudmad_bench as sb
from sudmad_bench.text import files
from sudmad_bench.text.names import composed
from sudmad_corpora import sources
from sudmad_corpora.sources import Entry

JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".tab", ".json", *JSON_LINES, *PARQUET)
_MAX_TITLE_LINES = 50

_Placed = Iterator[tuple[str, dict[str, Any]]]
"""Each record's place, such as "Line 3", and its cells by column."""


class NoHeader(Exception):
    """None of a CSV's first lines has the columns that are wanted."""


class Record(NamedTuple):
    """One row of a file. Its `cells` are by folded column name, and leave out missing values."""

    file: PurePath
    place: str
    cells: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.place} of {self.file}"

    def text(self, *columns: str) -> str:
        """Return the first of these cells that the row has, as text, or "" if it has none."""
        column = next((column for column in columns if column in self.cells), columns[0])
        value = self.cells.get(column, "")
        if isinstance(value, list | dict):
            raise sb.InputError(
                f"'{column}' on {self.place.lower()} of {self.file} must be a string."
            )
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    def items(self, *columns: str) -> list[Any] | None:
        """Return the first of these cells that holds a list, or None if none does."""
        lists = (_as_list(self.cells.get(column)) for column in columns)
        return next((each for each in lists if each is not None), None)


def read_records(
    file: Entry, encoding: str | None, is_header: Callable[[list[str]], bool]
) -> list[Record]:
    """Return a file's records. Those of a CSV follow the first line that `is_header` accepts."""
    data, path = sources.content(file), PurePath(str(file))
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        placed = _parquet_rows(data, path)
    elif suffix in (".json", *JSON_LINES):
        placed = _json_rows(files.decode(data, str(path), encoding) if data else "", path)
    else:
        placed = _csv_rows(files.extract_text(data, str(path), encoding), path, is_header)
    return [Record(path, place, folded_cells(cells)) for place, cells in placed]


def fold(column: str) -> str:
    """Return a column's name in a form that ignores case, spacing and underscores."""
    return " ".join(composed(column).replace("_", " ").casefold().split())


def folded_cells(cells: dict[str, Any]) -> dict[str, Any]:
    """Return cells by folded column name, without those that are null or NaN."""
    return {fold(key): cell for key, cell in cells.items() if cell is not None and cell == cell}


def _as_list(cell: Any) -> list[Any] | None:
    """Return a cell's list, which a CSV holds as JSON or as Python prints it."""
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            # NumPy prints no commas, and Python would join its strings into one.
            if repr(value := ast.literal_eval(cell)) == cell:
                return list(value)
    return cell if isinstance(cell, list) else None


def _parquet_rows(data: bytes, path: PurePath) -> _Placed:
    """Yield the rows of a Parquet file."""
    import pyarrow as pa
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        files.check_size(sum(group.total_byte_size for group in groups), str(path))
        rows = file.read().to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise sb.InputError(f"{path} is not a whole Parquet file. Save it again.") from error
    return ((f"Row {number}", row) for number, row in enumerate(rows, 1))


def _json_rows(text: str, path: PurePath) -> _Placed:
    """Yield the objects of a JSON array, or of JSON Lines, or a file's only object."""
    if path.suffix.lower() not in JSON_LINES:
        with suppress(json.JSONDecodeError, RecursionError):
            whole = json.loads(text)
            for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
                if not isinstance(item, dict):
                    raise sb.InputError(f"Item {number} of {path} is not a JSON object.")
                yield f"Item {number}", item
            return
        if text.lstrip().startswith("["):
            raise sb.InputError(f"{path} is not a whole JSON array. Export it again.")
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                yield f"Line {number}", dict(json.loads(line).items())
            except (ValueError, AttributeError, RecursionError) as error:
                raise sb.InputError(
                    f"Line {number} of {path} is not a JSON object. Write one object a line."
                ) from error


def _csv_rows(text: str, path: PurePath, is_header: Callable[[list[str]], bool]) -> _Placed:
    """Yield the rows below the header, without blank rows and repeated headers."""
    csv.field_size_limit(files.MAX_FILE_BYTES)
    lines = io.StringIO(text, newline="")
    header_line, delimiter, header = _header(lines, is_header)
    # A tab-separated file is often written with no quoting, so that `"` is only a character.
    quoted = delimiter != "\t" or _is_well_quoted(lines, delimiter)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = header_line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            if any(map(str.strip, cells)) and not _repeats(header, cells):
                yield f"Line {line}", dict(zip(header, cells, strict=False))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise sb.InputError(
            f"Cannot read line {line} of {path}: {error}. Put each text in double quotes, "
            "and double any quote inside it."
        ) from error


def _header(
    lines: io.StringIO, is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    """Read up to the header, and return its line number, its delimiter and its columns."""
    for number, line in enumerate(islice(lines, _MAX_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if is_header(header := [fold(cell) for cell in cells]):
                while not header[-1]:
                    header.pop()
                return number, delimiter, header
    raise NoHeader


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Return whether a row is the header again, as in files that were joined."""
    return all(fold(cell) == column for cell, column in zip(cells, header, strict=False))


def _is_well_quoted(lines: io.StringIO, delimiter: str) -> bool:
    """Return whether the remaining lines parse with quoting, without consuming them."""
    start, well_quoted = lines.tell(), False
    with suppress(csv.Error):
        well_quoted = all(True for _ in csv.reader(lines, delimiter=delimiter, strict=True))
    lines.seek(start)
    return well_quoted
