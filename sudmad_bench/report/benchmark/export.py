"""Rows as CSV, JSON Lines or Parquet, with one batch of rows in memory at a time."""

import math
import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from sudmad_bench.report.redaction import redacted
from sudmad_bench.report.tables import json_objects, write_csv
from sudmad_bench.store.rows import batched

Rows = Iterator[Sequence[Any]]

SUFFIXES = (".csv", ".jsonl", ".parquet")
_BATCH = 20_000
_PORTABLE = {str, int, bool, type(None)}


def write_rows(
    path: Path,
    suffix: str,
    columns: list[str],
    rows: Rows,
    declared: Mapping[str, type],
    labels: Collection[str],
) -> int:
    """Write rows in the format that `suffix` names, without their paths, and count them.

    `declared` gives the types of Parquet columns that have no value. `labels` stay distinct.
    """
    public, written = lru_cache(4096)(partial(redacted, among=frozenset(labels))), 0

    def cells() -> Rows:
        nonlocal written
        for row in rows:
            written += 1
            plain = (value if type(value) in _PORTABLE else _portable(value) for value in row)
            yield [public(value) if type(value) is str else value for value in plain]

    if suffix == ".parquet":
        _write_parquet(path, columns, cells(), declared)
        return written
    with path.open("w", encoding="utf-8", newline="") as file:
        if suffix == ".csv":
            write_csv(file, columns, cells())
        else:
            file.writelines(f"{line}\n" for line in json_objects(columns, cells()))
    return written


def _portable(value: Any) -> Any:
    """Return the value as a number or as text, which all three formats can hold."""
    if isinstance(value, Decimal):
        value = int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, int) and abs(value) < 2**63 else str(value)


def _write_parquet(
    path: Path, columns: list[str], rows: Rows, declared: Mapping[str, type]
) -> None:
    """Write Parquet, with the rows waiting on disk, as the last may decide a column's type."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    seen: list[set[type]] = [set() for _ in columns]
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        batches = 0
        for batch in batched(rows, _BATCH):
            by_column = list(zip(*batch, strict=True))
            for kinds, values in zip(seen, by_column, strict=True):
                kinds.update(map(type, values))
            pickle.dump(by_column, spool)
            batches += 1
        spool.seek(0)
        types = [
            _common_type(kinds - {type(None)} or {declared.get(name, str)})
            for name, kinds in zip(columns, seen, strict=True)
        ]
        schema = pa.schema([(name, arrow[kind]) for name, kind in zip(columns, types, strict=True)])
        with pq.ParquetWriter(path, schema) as writer:
            for _ in range(batches):
                writer.write_table(
                    pa.table(list(map(_cast, pickle.load(spool), types)), schema=schema)
                )


def _common_type(kinds: set[type]) -> type:
    """Return the one type that can hold values of all these types."""
    if len(kinds) == 1:
        return next(iter(kinds))
    return float if kinds == {int, float} else str


def _cast(values: Iterable[Any], kind: type) -> list[Any]:
    """Convert a column's values to one type, keeping those that are missing."""
    return [None if value is None else kind(value) for value in values]
