"""A temporary copy of a database, and the rows that put reference results into it."""

import contextlib
import sqlite3
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from sudmad_bench.labels import Run
from sudmad_bench.store import schema
from sudmad_bench.store.connection import Database
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.records import MethodRecord, ProblemRecord, StoredRecipe, TrueRun
from sudmad_bench.store.rows import batched, delete_where_in, insert_missing, insert_tuples
from sudmad_bench.store.writing import RunContext, packed_recipe


class ShippedTrial(NamedTuple):
    """A reference trial. `columns` are of `trials`, and `scores` has each value and tally."""

    id: int
    slot: str
    columns: Mapping[str, Any]
    runs: Sequence[Run]
    scores: Mapping[str, tuple[float | None, str | None]]


@contextlib.contextmanager
def temporary_copy(source: Database | None) -> Iterator[Database]:
    """Yield an SQLite copy of a database, with the same ids and name, or else an empty one."""
    with tempfile.TemporaryDirectory(prefix="sudmad-bench-") as folder:
        file = Path(folder, "reference.db")
        if source and source.path:
            source.read(_back_up, file)
        with open_database(file, create=True) as copy:
            if source and not source.path:
                source.read(lambda reader: copy.write(lambda writer: _copy_rows(reader, writer)))
            # Messages and pages go by this name. The connections keep to the temporary file.
            copy.path = (source.path or Path(source.url.database or "")) if source else copy.path
            yield copy


def _back_up(connection: sa.Connection, file: Path) -> None:
    """Copy an SQLite database whole, with its user's own views and tables."""
    driver: Any = connection.connection.driver_connection
    with contextlib.closing(sqlite3.connect(file)) as target:
        driver.backup(target)


def _copy_rows(reader: sa.Connection, writer: sa.Connection) -> None:
    """Copy the project's tables from a server into an empty database."""
    for table in schema.metadata.sorted_tables:
        with reader.execute(table.select().execution_options(yield_per=20_000)) as rows:
            insert_tuples(writer, table, map(tuple, rows))


def held_problems(connection: sa.Connection, experiment: str) -> dict[str, Any]:
    """Return the rows of the problems on which an experiment has trials, by key."""
    own = sa.select(schema.trials.c.problem_id).join(schema.entries)
    own = own.where(schema.entries.c.experiment == experiment)
    query = schema.problems.select().where(schema.problems.c.id.in_(own))
    return {row.key: row for row in connection.execute(query)}


def held_trials(connection: sa.Connection, experiment: str) -> Sequence[Any]:
    """Return each of an experiment's trials as its `id`, method's `label` and problem's `key`."""
    joined = schema.entries.join(schema.trials).join(schema.methods).join(schema.problems)
    query = sa.select(schema.trials.c.id, schema.methods.c.label, schema.problems.c.key)
    own = query.select_from(joined).where(schema.entries.c.experiment == experiment)
    return connection.execute(own).all()


def leave_out(connection: sa.Connection, experiment: str, trial_ids: Collection[int]) -> None:
    """Delete some of an experiment's entries. Only a temporary copy may lose them so."""
    entries = schema.entries.c
    delete_where_in(connection, entries.trial_id, trial_ids, entries.experiment == experiment)


def add_problems(
    connection: sa.Connection,
    problems: Mapping[int, tuple[ProblemRecord, Sequence[TrueRun], StoredRecipe]],
) -> dict[str, int]:
    """Store the problems that are absent, under the given ids. Return every id by key."""
    rows = ({"id": number, **asdict(record)} for number, (record, *_) in problems.items())
    ids, added = insert_missing(connection, schema.problems, rows)
    new = {ids[key]: problems[ids[key]] for key in added}
    truths = ((number, *run) for number, (_, runs, _) in new.items() for run in runs)
    insert_tuples(connection, schema.true_labels, truths)
    recipes = ((number, *packed_recipe(recipe)) for number, (*_, recipe) in new.items())
    insert_tuples(connection, schema.recipes, recipes)
    return ids


def add_trials(
    connection: sa.Connection, run: RunContext, method: MethodRecord, trials: Sequence[ShippedTrial]
) -> None:
    """Store a method's trials under their own ids, and enter them in the slots that are free.

    `save_trials` would number them anew, and check each against the experiment's other runs.
    """
    ids, _ = insert_missing(connection, schema.methods, [asdict(method)])
    common = {"method_id": ids[method.key], "run_id": run.run_id, "finished_at": ""}
    rows = ({"id": t.id, "key": f"reference {t.id}", **t.columns, **common} for t in trials)
    _, new = insert_missing(connection, schema.trials, rows)
    runs = ((t.id, *each) for t in trials if f"reference {t.id}" in new for each in t.runs)
    insert_tuples(connection, schema.predicted_labels, runs)
    scores = (
        (trial.id, run.metric_ids[label], label, *score)
        for trial in trials
        for label, score in trial.scores.items()
    )
    _insert_absent(connection, schema.scores, scores)
    entries = ((run.experiment, trial.slot, trial.id, run.run_id, None) for trial in trials)
    _insert_absent(connection, schema.entries, entries)


def _insert_absent(connection: sa.Connection, table: sa.Table, rows: Iterable[Any]) -> None:
    """Insert whole rows, but for those whose key is taken."""
    statement = table.insert().prefix_with("OR IGNORE").compile(connection)
    for batch in batched(rows, 20_000):
        connection.exec_driver_sql(str(statement), batch)
