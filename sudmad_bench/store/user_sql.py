"""Running a user's own query. The database enforces that it only reads."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import sqlalchemy as sa

from sudmad_bench.errors import InputError
from sudmad_bench.store.frames import as_frame

T = TypeVar("T")
_READS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
# What SQLite lacks, each with the fewest values for which PostgreSQL's is not NULL.
_AGGREGATES: dict[str, tuple[Callable[[list[float]], Any], int]] = {
    "median": (np.median, 1),
    "stddev": (partial(np.std, ddof=1), 2),
    "stddev_samp": (partial(np.std, ddof=1), 2),
    "stddev_pop": (np.std, 1),
}


class _Aggregate:
    def __init__(self, summarise: Callable[[list[float]], Any], fewest: int) -> None:
        self._summarise, self._fewest = summarise, fewest
        self._values: list[float] = []

    def step(self, value: Any) -> None:
        if value is not None:
            self._values.append(float(value))

    def finalize(self) -> Any:
        if len(self._values) < self._fewest:
            return None
        with np.errstate(all="ignore"):  # An infinite score gives NaN, which SQLite makes NULL.
            return float(self._summarise(self._values))


def query_frame(connection: sa.Connection, sql: str) -> pd.DataFrame:
    return stream_query(connection, sql, lambda columns, rows: as_frame(rows, columns))


def stream_query(
    connection: sa.Connection, sql: str, consume: Callable[[list[str], Iterator[Sequence[Any]]], T]
) -> T:
    """Give `consume` the column names and the rows as they arrive. Needs a reading transaction."""
    driver: Any = connection.connection.driver_connection
    open_cursor = _sqlite_cursor if connection.dialect.name == "sqlite" else _postgresql_cursor
    try:
        with open_cursor(driver) as cursor:
            cursor.execute(sql)
            if cursor.description is None:
                raise InputError("The query is empty. Write one SELECT statement.")
            return consume(_distinct([column[0] for column in cursor.description]), iter(cursor))
    except connection.dialect.loaded_dbapi.Error as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"The query failed: {cause}. Queries are read-only: write one SELECT statement, for"
            " instance on the views results, predicted_runs and true_runs."
        ) from error


@contextmanager
def _sqlite_cursor(driver: sqlite3.Connection) -> Iterator[sqlite3.Cursor]:
    def authorize(action: int, subject: str | None, *_: Any) -> int:
        # Table-valued functions such as json_each declare a table; SQLite itself guards the schema.
        allowed = action in _READS or (action, subject) in (
            (sqlite3.SQLITE_UPDATE, "sqlite_master"),
            (sqlite3.SQLITE_PRAGMA, "table_info"),
        )
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    for name, definition in _AGGREGATES.items():
        driver.create_aggregate(name, 1, partial(_Aggregate, *definition))
    driver.set_authorizer(authorize)
    try:
        yield driver.cursor()
    finally:
        driver.set_authorizer(None)


def _postgresql_cursor(driver: Any) -> Any:
    # A named cursor takes exactly one query, so no COMMIT can end the read-only transaction.
    cursor = driver.cursor(name="user_query")
    cursor.itersize = 10_000
    return cursor


def _distinct(names: list[str]) -> list[str]:
    """Number repeated names, which JSON objects and Parquet cannot hold."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return distinct
