"""A view or a query as CSV, JSON Lines or Parquet, with one batch of rows in memory at a time."""

import math
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from sudmad_bench.report.common.output import draft_of
from sudmad_bench.report.common.tables import json_objects, write_csv
from sudmad_bench.store.connection import Connection, Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.rows import batched
from sudmad_bench.store.user_sql import stream_query
from sudmad_bench.store.views import column_types, stream_view

Rows = Iterator[Sequence[Any]]
Consumer = Callable[[list[str], Rows], None]

_BATCH = 20_000
_PORTABLE = {str, int, bool, type(None)}


def export_view(path: Path, db: Location, view: str, experiment: str | None) -> int:
    """Returns the number of rows written, as `export_query` does."""
    return _export(path, db, lambda c, consume: stream_view(c, str(view), experiment, consume))


def export_query(path: Path, db: Location, sql: str) -> int:
    return _export(path, db, lambda c, consume: stream_query(c, sql, consume))


def _export(path: Path, db: Location, stream: Callable[[Connection, Consumer], None]) -> int:
    suffix = path.suffix.lower()

    def write(connection: Connection) -> int:
        declared, count = column_types(connection), 0

        def portable(rows: Rows) -> Rows:
            nonlocal count
            for row in rows:
                count += 1
                yield [value if type(value) in _PORTABLE else _portable(value) for value in row]

        def consume(columns: list[str], rows: Rows) -> None:
            if suffix == ".parquet":
                _write_parquet(draft, columns, portable(rows), declared)
                return
            with draft.open("w", encoding="utf-8", newline="") as file:
                if suffix == ".csv":
                    write_csv(file, columns, portable(rows))
                else:
                    file.writelines(f"{line}\n" for line in json_objects(columns, portable(rows)))

        stream(connection, consume)
        return count

    with (
        open_database(db) as database,
        draft_of(path, (".csv", ".jsonl", ".parquet"), database) as draft,
    ):
        return database.read(write)


def _portable(value: Any) -> Any:
    """The value as a number or as text, which all three formats can hold."""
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
    """Parquet needs its types first, and the last row may decide them, so rows wait on disk."""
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
    if len(kinds) == 1:
        return next(iter(kinds))
    return float if kinds == {int, float} else str


def _cast(values: Iterable[Any], kind: type) -> list[Any]:
    return [None if value is None else kind(value) for value in values]
