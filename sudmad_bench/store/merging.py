"""Bringing one results database into another, without duplicates and without blending."""

import itertools
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import sqlalchemy as sa

from sudmad_bench.store import current, schema
from sudmad_bench.store.connection import Database
from sudmad_bench.store.copying import Copier, IdMap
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
from sudmad_bench.store.records import FAILURES
from sudmad_bench.store.rows import delete_where_in, insert_tuples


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
    summary, copier = MergeSummary(), Copier(reader, writer, with_source)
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
        _join(reader, writer, name, here, copier, summary)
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
    copier: Copier,
    summary: MergeSummary,
) -> None:
    """Enter the source's experiment `name` into the target's experiment `here`.

    A trial that the target has stays, unless it failed, or was displaced in the source. Of a run
    that asked for a trial, its withdrawal and the undoing of that, the last prevails.
    """
    entries, trials, noted, ids = schema.entries, schema.trials, schema.displacements, copier.ids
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
            slots[row.slot] = Placed(
                trial, ids["runs"][row.run_id], copier.error(row.scoring_error)
            )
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
        trial: (*row[2:5], ids["runs"].get(row.run_id), copier.error(row.scoring_error))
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
