"""Bulk operations that reading, writing and merging share."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

import sqlalchemy as sa

T = TypeVar("T")
Row = Mapping[str, Any]


def batched(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Yield the items in lists that are short enough for an SQL IN clause."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def select_where_in(
    connection: sa.Connection, query: Any, column: sa.Column[Any], values: Iterable[Any]
) -> Iterator[Any]:
    """Yield a query's rows whose `column` has one of any number of values."""
    for batch in batched(values):
        yield from connection.execute(query.where(column.in_(batch))).all()


def delete_where_in(
    connection: sa.Connection, column: sa.Column[Any], values: Iterable[Any], *also: Any
) -> None:
    """Delete the rows whose `column` has one of the values, and that meet `also`."""
    for batch in batched(values):
        connection.execute(sa.delete(column.table).where(column.in_(batch), *also))


def _ids_by_key(connection: sa.Connection, table: sa.Table, keys: Iterable[str]) -> dict[str, int]:
    """Return the id of each row that has one of these keys."""
    return dict(select_where_in(connection, sa.select(table.c.key, table.c.id), table.c.key, keys))


def insert_missing(
    connection: sa.Connection, table: sa.Table, rows: Iterable[Row]
) -> tuple[dict[str, int], Collection[str]]:
    """Add the rows whose keys are absent, and return every id by key, and the new keys."""
    by_key = {row["key"]: row for row in rows}
    ids = _ids_by_key(connection, table, by_key)
    new = {key: row for key, row in by_key.items() if key not in ids}
    if new:
        names = list(next(iter(new.values())))
        insert_tuples(connection, table, map(itemgetter(*names), new.values()), names)
        ids |= _ids_by_key(connection, table, new)
    return ids, new.keys()


def insert_tuples(
    connection: sa.Connection,
    table: sa.Table,
    rows: Iterable[Sequence[Any]],
    names: Sequence[str] = (),
) -> None:
    """Insert rows whose values are in the order of `names`, or else of all the columns.

    The rows go straight to the driver, which is much faster than SQLAlchemy's handling of
    dictionaries.
    """
    names = names or table.c.keys()
    marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(names))
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({marks})"
    for batch in batched(rows, 20_000):
        connection.exec_driver_sql(statement, batch)
