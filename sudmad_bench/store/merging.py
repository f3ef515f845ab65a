"""Bringing one results database into another, without duplicates and without blending."""

import itertools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import sqlalchemy as sa

from sudmad_bench.store import current, schema
from sudmad_bench.store.connection import Database
from sudmad_bench.store.experiments import (
    PUT_BACK,
    WITHDRAWN,
    Displaced,
    Placed,
    choose_metrics,
    displace,
    displace_outdated,
    enter_trials,
)
from sudmad_bench.store.history import number_revisions
from sudmad_bench.store.reading import experiment_names
from sudmad_bench.store.records import FAILURES, now
from sudmad_bench.store.rows import (
    batched,
    delete_where_in,
    insert_missing,
    insert_tuples,
    select_where_in,
)
from sudmad_bench.store.writing import extend_dependencies
from sudmad_bench.support.digests import digest

IdMap = dict[int, int]
"""From an id in the source to the same row's id in the target."""


@dataclass
class MergeSummary:
    """What a merge did, for its report.

    The counts are of trials. `renamed` has, by an experiment's own name, its name here and what it
    differed in. `renumbered` has the number here of each revision that had another, by decomposer
    and number. `sources_left` says whether users' source stayed behind.
    """

    added: int = 0
    repaired: int = 0
    already_present: int = 0
    renamed: dict[str, tuple[str, str]] = field(default_factory=dict)
    displaced: dict[str, Displaced] = field(default_factory=dict)
    renumbered: dict[tuple[str, int], int] = field(default_factory=dict)
    sources_left: bool = False


def merge_databases(source: Database, target: Database, with_source: bool = False) -> MergeSummary:
    """Copy `source` into `target` in one transaction, so an interruption changes nothing.

    The target may be meant for other people, so users' source is copied only `with_source`.
    """
    return source.read(lambda reader: target.write(partial(_merge, with_source, reader)))


def _merge(with_source: bool, reader: sa.Connection, writer: sa.Connection) -> MergeSummary:
    """Copy every row that the target lacks, and then join each experiment to its namesake."""
    summary, copier = MergeSummary(), _Copier(reader, writer)
    copier.copy_versions()
    summary.renumbered = _renumber(reader, writer, copier.ids["methods"])
    kept = reader.execute(schema.method_sources.select()).mappings()
    if with_source:
        copier.copy_keyed(schema.method_sources, kept.all())
    else:
        summary.sources_left = kept.first() is not None
    names: dict[str, str] = {}
    theirs = experiment_names(reader)
    for name in theirs:
        taken = {*names.values(), *theirs} - {name}
        names[name], difference = _name_here(reader, writer, name, taken, copier.ids["metrics"])
        if difference:
            summary.renamed[name] = (names[name], difference)
    copier.copy_runs(names)
    summary.added, summary.already_present = copier.copy_trials()
    for name, here in names.items():
        _join(reader, writer, name, here, copier.ids, summary)
    return summary


def _renumber(
    reader: sa.Connection, writer: sa.Connection, ids: IdMap
) -> dict[tuple[str, int], int]:
    """Number the copied methods' revisions after the target's own, and return those that differ."""
    methods = schema.methods.c
    query = sa.select(*methods["id", "decomposer", "revision"]).order_by("revision", "id")
    theirs = reader.execute(query).all()
    number_revisions(writer, dict.fromkeys(ids[row.id] for row in theirs))
    here = {row.id: row.revision for row in writer.execute(query)}
    moved = (row for row in theirs if here[ids[row.id]] != row.revision)
    return {(row.decomposer, row.revision): here[ids[row.id]] for row in moved}


def _name_here(
    reader: sa.Connection, writer: sa.Connection, name: str, taken: set[str], metric_ids: IdMap
) -> tuple[str, str]:
    """Return an experiment's name in the target and, if that is a new one, what differs.

    Two experiments of one name are the same if they agree, or if either is the other at an earlier
    time.
    """
    runs, difference = _run_keys(reader, name), ""
    claims = _claims(reader, name, metric_ids)
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    for candidate in itertools.chain([name], numbered):
        here = _run_keys(writer, candidate)
        if candidate in taken or (candidate != name and here and not here & runs):
            continue
        if here <= runs or runs <= here:
            break
        if not (faults := current.disagreements(_claims(writer, candidate, {}), claims)):
            break
        difference = difference or current.describe(faults[0])
    return candidate, difference


def _run_keys(connection: sa.Connection, experiment: str) -> set[str]:
    """Return the keys of an experiment's runs."""
    runs = schema.runs.c
    return set(connection.scalars(sa.select(runs.key).where(runs.experiment == experiment)))


def _claims(connection: sa.Connection, experiment: str, metric_ids: IdMap) -> current.Claims:
    """Return an experiment's claims, with its metrics as their ids in the target."""
    chosen = current.chosen_metrics(connection, experiment)
    metrics = {("metric", label): metric_ids.get(row.id, row.id) for label, row in chosen.items()}
    claims = current.EntryClaims(connection, experiment).claims() | metrics
    # A text that differs explains the problems that differ.
    return dict(sorted(claims.items(), key=lambda claim: claim[0][0] != "text"))


def _join(
    reader: sa.Connection,
    writer: sa.Connection,
    name: str,
    here: str,
    ids: Mapping[str, IdMap],
    summary: MergeSummary,
) -> None:
    """Enter the source's experiment `name` into the target's experiment `here`.

    A trial that the target has stays, unless it failed, or was displaced in the source. Of a run
    that asked for a trial, its withdrawal and the undoing of that, the last prevails.
    """
    entries, trials, noted = schema.entries, schema.trials, schema.displacements
    query = sa.select(entries, trials.c.status, schema.runs.c.started_at)
    query = query.join_from(entries, trials).join_from(entries, schema.runs)
    held = {row.slot: row for row in writer.execute(query.where(entries.c.experiment == here))}
    gone_here = {r.trial_id: r for r in writer.execute(noted.select().filter_by(experiment=here))}
    gone_there = {
        ids["trials"][row.trial_id]: row
        for row in reader.execute(noted.select().filter_by(experiment=name))
    }
    theirs = reader.execute(query.where(entries.c.experiment == name)).all()
    emptied = {row.slot: row for row in gone_here.values() if row.reason == WITHDRAWN}
    slots = {}
    for row in theirs:
        trial, ours = ids["trials"][row.trial_id], held.get(row.slot)
        if _left_since(gone_here.get(trial, emptied.get(row.slot)), row, gone_there.get(trial)):
            continue
        later = ours is None or row.started_at > ours.started_at
        repairs = ours is not None and ours.status in FAILURES and row.status == "ok"
        follows = ours is None or ours.trial_id == trial or ours.trial_id in gone_there
        if repairs or (later and follows):
            slots[row.slot] = Placed(trial, ids["runs"][row.run_id], row.scoring_error)
            summary.repaired += repairs
    filled = {row.slot for row in theirs}
    withdrawn = {
        row.trial_id: WITHDRAWN
        for slot, row in held.items()
        if slot not in filled and (note := gone_there.get(row.trial_id))
        if note.reason == WITHDRAWN and _left_since(note, row, gone_here.get(row.trial_id))
    }
    displaced = enter_trials(writer, here, slots) | displace_outdated(writer, here, {})
    history = {
        trial: (*row[2:5], ids["runs"].get(row.run_id), row.scoring_error)
        for trial, row in gone_there.items()
        if trial not in displaced
        if trial not in gone_here or gone_here[trial].displaced_at < row.displaced_at
    }
    displaced |= displace(writer, here, withdrawn)
    if displaced:
        summary.displaced[here] = displaced
    delete_where_in(writer, noted.c.trial_id, history, noted.c.experiment == here)
    insert_tuples(writer, noted, ((here, trial, *row) for trial, row in history.items()))
    _join_metrics(reader, writer, name, here, ids["metrics"])


def _left_since(note: Any, entry: Any, own_note: Any) -> bool:
    """Say whether one database notes that a trial left after the other last wanted its entry."""
    undone = own_note.displaced_at if own_note and own_note.reason == PUT_BACK else ""
    wanted = max(entry.started_at, undone)
    return bool(note and note.reason != PUT_BACK and note.displaced_at > wanted)


def _join_metrics(
    reader: sa.Connection, writer: sa.Connection, name: str, here: str, ids: IdMap
) -> None:
    """Use the source's version of each metric that it chose later than the target did."""
    ours = current.chosen_metrics(writer, here)
    for label, latest in current.chosen_metrics(reader, name).items():
        if label not in ours or latest.chosen_at > ours[label].chosen_at:
            choose_metrics(writer, here, [ids[latest.id]], latest.chosen_at)


class _Copier:
    """Copies rows from one database to another, and keeps each table's map of ids in `ids`.

    Copy the versions first, then the runs, then the trials.
    """

    def __init__(self, reader: sa.Connection, writer: sa.Connection) -> None:
        self._reader, self._writer = reader, writer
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
            (row for batch in batched(trials.mappings()) for row in self._kept_apart(batch)),
        )
        self._copy_owned(schema.predicted_labels, new, "trials")
        self._copy_owned(schema.confidences, new, "trials")
        self._copy_lacking(schema.recipes, "problems")
        self._copy_lacking(schema.scores, "trials")
        return len(new), len(self.ids["trials"]) - len(new)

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
