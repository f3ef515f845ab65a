"""Bringing one results database into another, without duplicates and without blending."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from sudmad_bench.store import current, schema
from sudmad_bench.store.connection import Database
from sudmad_bench.store.copying import Copier, IdMap
from sudmad_bench.store.experiments import (
    Displaced,
    Placed,
    choose_metrics,
    displace_outdated,
    enter_trials,
)
from sudmad_bench.store.reading import experiment_names
from sudmad_bench.store.records import FAILURES
from sudmad_bench.store.rows import insert_tuples


@dataclass
class MergeSummary:
    """What a merge did, for its report.

    The counts are of trials. `renamed` has, by an experiment's own name, its name here and what it
    differed in. `hidden` has the cause for each entry that a view of all experiments now leaves
    out.
    """

    added: int = 0
    repaired: int = 0
    already_present: int = 0
    renamed: dict[str, tuple[str, str]] = field(default_factory=dict)
    displaced: dict[str, Displaced] = field(default_factory=dict)
    hidden: dict[current.Entry, str] = field(default_factory=dict)


def merge_databases(source: Database, target: Database) -> MergeSummary:
    """Copy `source` into `target` in one transaction, so an interruption changes nothing."""
    return source.read(lambda reader: target.write(partial(_merge, reader)))


def _merge(reader: sa.Connection, writer: sa.Connection) -> MergeSummary:
    """Copy every row that the target lacks, and then join each experiment to its namesake."""
    summary, copier = MergeSummary(), Copier(reader, writer)
    copier.copy_versions()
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
    summary.hidden = current.hidden_across_experiments(writer)
    return summary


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

    A trial that the target has stays, unless it failed, or was displaced in the source.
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
    slots = {}
    for row in reader.execute(query.where(entries.c.experiment == name)).all():
        trial, ours = ids["trials"][row.trial_id], held.get(row.slot)
        if trial in gone_here and gone_here[trial].displaced_at > row.started_at:
            continue
        later = ours is None or row.started_at > ours.started_at
        repairs = ours is not None and ours.status in FAILURES and row.status == "ok"
        follows = ours is None or ours.trial_id == trial or ours.trial_id in gone_there
        if repairs or (later and follows):
            slots[row.slot] = Placed(trial, ids["runs"][row.run_id], row.scoring_error)
            summary.repaired += repairs
    displaced = enter_trials(writer, here, slots) | displace_outdated(writer, here, {})
    if displaced:
        summary.displaced[here] = displaced
    history = {t: row for t, row in gone_there.items() if t not in gone_here and t not in displaced}
    insert_tuples(writer, noted, ((here, trial, *row[2:]) for trial, row in history.items()))
    _join_metrics(reader, writer, name, here, ids["metrics"])


def _join_metrics(
    reader: sa.Connection, writer: sa.Connection, name: str, here: str, ids: IdMap
) -> None:
    """Use the source's version of each metric that it chose later than the target did."""
    ours = current.chosen_metrics(writer, here)
    for label, latest in current.chosen_metrics(reader, name).items():
        if label not in ours or latest.chosen_at > ours[label].chosen_at:
            choose_metrics(writer, here, [ids[latest.id]], latest.chosen_at)
