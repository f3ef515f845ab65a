"""Reading the documented views, a batch of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from sudmad_bench.store.reading import trials_in
from sudmad_bench.store.schema import trials

T = TypeVar("T")
_ORDER = {
    "results": ("experiment", "trial_id", "metric"),
    "predicted_runs": ("trial_id", "start"),
    "true_runs": ("problem_id", "start"),
}


def column_types(connection: sa.Connection) -> dict[str, type]:
    """The Python type of each column of the views, by name."""
    inspector = sa.inspect(connection)
    return {
        column["name"]: column["type"].python_type
        for view in _ORDER
        for column in inspector.get_columns(view)
        # SQLite knows no type for a computed column.
        if not isinstance(column["type"], sa.types.NullType)
    }


def stream_view(
    connection: sa.Connection,
    name: str,
    experiment: str | None,
    consume: Callable[[list[str], Iterator[Sequence[Any]]], T],
) -> T:
    """Give `consume` the column names and the rows, in a fixed order, as they arrive."""
    columns = [column["name"] for column in sa.inspect(connection).get_columns(name)]
    view = sa.table(name, *map(sa.column, columns))
    query = sa.select(view).order_by(*(view.c[column] for column in _ORDER[name]))
    if experiment is not None:
        query = query.where(_belongs(view, experiment, trials_in(connection, experiment)))
    with connection.execute(query.execution_options(yield_per=10_000)) as rows:
        return consume(columns, iter(rows))


def _belongs(
    view: sa.TableClause, experiment: str, trial_ids: sa.Select[Any]
) -> sa.ColumnElement[bool]:
    if "experiment" in view.c:
        return view.c.experiment == experiment
    if "trial_id" in view.c:
        return view.c.trial_id.in_(trial_ids)
    return view.c.problem_id.in_(sa.select(trials.c.problem_id).where(trials.c.id.in_(trial_ids)))
