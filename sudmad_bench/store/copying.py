"""Copying the rows that one results database lacks from another, under its own ids."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from sudmad_bench.store import schema
from sudmad_bench.store.records import now, without_source
from sudmad_bench.store.rows import batched, insert_missing, insert_tuples, select_where_in
from sudmad_bench.store.writing import extend_dependencies
from sudmad_bench.support.digests import digest

IdMap = dict[int, int]
"""From an id in the source to the same row's id in the target."""


class Copier:
    """Copies rows from one database to another, and keeps each table's map of ids in `ids`.

    Copy the versions first, then the runs, then the trials.
    """

    def __init__(self, reader: sa.Connection, writer: sa.Connection, with_source: bool) -> None:
        self._reader, self._writer, self._with_source = reader, writer, with_source
        self.ids: dict[str, IdMap] = {}
        self._new_method_keys: dict[int, str] = {}

    def copy_versions(self) -> None:
        """Copy the methods and metrics."""
        for table in (schema.methods, schema.metrics):
            self.ids[table.name] = {
                row.id: self._version_like(table, row)
                for row in self._reader.execute(sa.select(table).order_by(table.c.id)).all()
            }
        keys = sa.select(schema.methods.c.id, schema.methods.c.key)
        here = dict(self._writer.execute(keys).all())
        for number, key in self._reader.execute(keys):
            if here[self.ids["methods"][number]] != key:
                self._new_method_keys[number] = here[self.ids["methods"][number]]

    def copy_runs(self, names: Mapping[str, str]) -> None:
        """Copy each run under its experiment's name in the target.

        A run that the target has under another name gets a new key.
        """
        runs = schema.runs
        held = dict(self._writer.execute(sa.select(runs.c.key, runs.c.experiment)).all())
        rows = []
        for row in self._reader.execute(sa.select(runs).order_by(runs.c.id)).mappings():
            name = names[row["experiment"]]
            key = row["key"] if held.get(row["key"], name) == name else digest(row["key"], name)
            rows.append({**row, "key": key, "experiment": name, "merged_at": now()})
        self.copy_keyed(runs, rows)

    def copy_trials(self) -> tuple[int, int]:
        """Copy trials with their problems, labels and scores. Count the new and the old."""
        problems = self._reader.execute(sa.select(schema.problems).order_by(schema.problems.c.id))
        new_problems = self.copy_keyed(schema.problems, problems.mappings())
        self._copy_owned(schema.true_labels, new_problems, "problems")
        trials = self._reader.execute(sa.select(schema.trials).order_by(schema.trials.c.id))
        new = self.copy_keyed(
            schema.trials,
            (
                {**row, "error": self.error(row["error"])}
                for batch in batched(trials.mappings())
                for row in self._kept_apart(batch)
            ),
        )
        self._copy_owned(schema.predicted_labels, new, "trials")
        self._copy_owned(schema.confidences, new, "trials")
        self._copy_lacking(schema.recipes, "problems")
        self._copy_lacking(schema.scores, "trials")
        return len(new), len(self.ids["trials"]) - len(new)

    def error(self, stored: str | None) -> str | None:
        """Return an error as the target is to have it, since a traceback quotes the source."""
        return without_source(stored) if stored and not self._with_source else stored

    def _version_like(self, table: sa.Table, row: Any) -> int:
        """Return the target's id for a method or metric, adding it if none agrees.

        Two versions may share a key and differ in a file that they turned out to use.
        """
        namesakes = self._writer.execute(sa.select(table).where(table.c.label == row.label)).all()
        by_key, key = {other.key: other for other in namesakes}, row.key
        while key in by_key:
            if extend_dependencies(self._writer, table, by_key[key], row.dependencies):
                return int(by_key[key].id)
            key = digest(key)
        for other in namesakes:
            if other.dependencies == row.dependencies:
                return int(other.id)
        values = self._translated(table, row._mapping) | {"key": key}
        values.pop("revision", None)
        if key != row.key:
            values["source_digest"] = digest(row.source_digest, row.dependencies)
        return insert_missing(self._writer, table, [values])[0][key]

    def _kept_apart(self, rows: list[Any]) -> Iterable[Mapping[str, Any]]:
        """Yield trials, with a new key for each whose key has another result in the target.

        A method that ignores its seed gives such results.
        """
        trials = schema.trials
        # A trial's key is made from its method's, which may be another here.
        rows = [
            {**row, "key": digest(row["key"], new)} if new else row
            for row in rows
            for new in [self._new_method_keys.get(row["method_id"])]
        ]
        keys = [row["key"] for row in rows]
        held = {
            r.key: r for r in select_where_in(self._writer, trials.select(), trials.c.key, keys)
        }
        for row in rows:
            other = held.get(row["key"])
            same = other is None or (
                (other.method_id, other.status)
                == (self.ids["methods"][row["method_id"]], row["status"])
                and (
                    other.finished_at == row["finished_at"]
                    or _predicted(self._writer, other.id) == _predicted(self._reader, row["id"])
                )
            )
            yield row if same else {**row, "key": digest(row["key"], row["finished_at"])}

    def copy_keyed(self, table: sa.Table, rows: Iterable[Any]) -> list[int]:
        """Copy the rows whose keys the target lacks, and return their ids in the source."""
        mapping = self.ids.setdefault(table.name, {})
        added: list[int] = []
        for batch in batched(rows):
            by_key, new = insert_missing(
                self._writer, table, (self._translated(table, row) for row in batch)
            )
            mapping |= {row["id"]: by_key[row["key"]] for row in batch}
            added += {row["key"]: row["id"] for row in batch if row["key"] in new}.values()
        return added

    def _copy_owned(self, table: sa.Table, owners: Collection[int], kind: str) -> None:
        """Copy all of a table's rows for these new owners, which are in the table `kind`."""
        for batch in batched(owners, 50):
            rows = select_where_in(self._reader, sa.select(table), table.columns[0], batch)
            insert_tuples(self._writer, table, ((self.ids[kind][own], *r) for own, *r in rows))

    def _copy_lacking(self, table: sa.Table, kind: str) -> None:
        """Copy the rows that the target lacks, for every owner in the table `kind`."""
        owner, primary = table.columns[0], list(table.primary_key)
        for batch in batched(self.ids[kind], 500):
            theirs = select_where_in(self._reader, sa.select(table), owner, batch)
            translated = (tuple(self._translated(table, row._mapping).values()) for row in theirs)
            rows = {row[: len(primary)]: row for row in translated}
            here = map(self.ids[kind].get, batch)
            for present in select_where_in(self._writer, sa.select(*primary), owner, here):
                rows.pop(tuple(present), None)
            insert_tuples(self._writer, table, rows.values())

    def _translated(self, table: sa.Table, row: Mapping[Any, Any]) -> dict[str, Any]:
        """Return a row without its id, and with the target's ids in its foreign keys."""
        values = {name: value for name, value in row.items() if name != "id"}
        for link in table.foreign_keys:
            if (there := values[link.parent.name]) is not None:
                values[link.parent.name] = self.ids[link.column.table.name][there]
        return values


def _predicted(connection: sa.Connection, trial_id: int) -> list[tuple[Any, ...]]:
    """Return a trial's labels in a form that can be compared."""
    labels = schema.predicted_labels
    query = sa.select(labels.c.start, labels.c.label).where(labels.c.trial_id == trial_id)
    return sorted(map(tuple, connection.execute(query)))
