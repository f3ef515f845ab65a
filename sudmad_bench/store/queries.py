"""Streaming the documented views and a user's own queries. The database enforces read-only use."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from sudmad_bench.errors import InputError
from sudmad_bench.store.frames import as_frame
from sudmad_bench.store.reading import trials_in
from sudmad_bench.store.schema import trials

Stream = tuple[list[str], Iterator[Sequence[Any]]]
"""The names of the columns, and the rows as they arrive."""
_ORDER = {
    "results": ("experiment", "trial_id", "metric"),
    "history": ("experiment", "trial_id", "metric"),
    "predicted_runs": ("trial_id", "start"),
    "true_runs": ("problem_id", "start"),
}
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


def column_types(connection: sa.Connection) -> dict[str, type]:
    """Return the Python type of each column of the views, by name."""
    inspector = sa.inspect(connection)
    return {
        column["name"]: column["type"].python_type
        for view in _ORDER
        for column in inspector.get_columns(view)
        # SQLite knows no type for a computed column.
        if not isinstance(column["type"], sa.types.NullType)
    }


@contextmanager
def stream_view(connection: sa.Connection, name: str, experiment: str | None) -> Iterator[Stream]:
    """Open a view, with its rows in a fixed order."""
    columns = [column["name"] for column in sa.inspect(connection).get_columns(name)]
    view = sa.table(name, *map(sa.column, columns))
    query = sa.select(view).order_by(*(view.c[column] for column in _ORDER[name]))
    if experiment is not None:
        query = query.where(_belongs(view, experiment, trials_in(connection, experiment)))
    with connection.execute(query.execution_options(yield_per=10_000)) as rows:
        yield columns, iter(rows)


def _belongs(
    view: sa.TableClause, experiment: str, trial_ids: sa.Select[Any]
) -> sa.ColumnElement[bool]:
    """Return the condition that a view's row belongs to an experiment."""
    if "experiment" in view.c:
        return view.c.experiment == experiment
    if "trial_id" in view.c:
        return view.c.trial_id.in_(trial_ids)
    return view.c.problem_id.in_(sa.select(trials.c.problem_id).where(trials.c.id.in_(trial_ids)))


class _Aggregate:
    """An SQLite aggregate that applies a function to all the values that are not NULL."""

    def __init__(self, summarise: Callable[[list[float]], Any], fewest: int) -> None:
        self._summarise, self._fewest = summarise, fewest
        self._values: list[float] = []

    def step(self, value: Any) -> None:
        """Take the value of one row."""
        if value is not None:
            self._values.append(float(value))

    def finalize(self) -> Any:
        """Return the aggregate, or None if there are too few values."""
        if len(self._values) < self._fewest:
            return None
        with np.errstate(all="ignore"):  # An infinite score gives NaN, which SQLite makes NULL.
            return float(self._summarise(self._values))


def query_frame(connection: sa.Connection, sql: str) -> pd.DataFrame:
    """Run a user's query, and return its rows as a DataFrame."""
    with stream_query(connection, sql) as (columns, rows):
        return as_frame(rows, columns)


@contextmanager
def stream_query(connection: sa.Connection, sql: str) -> Iterator[Stream]:
    """Open a user's query, in a reading transaction."""
    driver: Any = connection.connection.driver_connection
    open_cursor = _sqlite_cursor if connection.dialect.name == "sqlite" else _postgresql_cursor
    try:
        with open_cursor(driver) as cursor:
            cursor.execute(sql)
            if cursor.description is None:
                raise InputError("The query is empty. Write one SELECT statement.")
            yield _distinct([column[0] for column in cursor.description]), iter(cursor)
    except connection.dialect.loaded_dbapi.Error as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"The query failed: {cause}. Queries are read-only: write one SELECT statement, for"
            " instance on the views results, history, predicted_runs and true_runs."
        ) from error


@contextmanager
def _sqlite_cursor(driver: sqlite3.Connection) -> Iterator[sqlite3.Cursor]:
    """Yield a cursor that can only read, and has the extra aggregates."""

    def authorize(action: int, subject: str | None, *_: Any) -> int:
        """Allow reading and refuse all else."""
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
    """Return a cursor that fetches one query's rows in batches."""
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
