"""Storing trials. Every write can be repeated safely, by this runner or by another."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from sudmad_bench.store import schema
from sudmad_bench.store.records import MetricRecord, RunRecord, TrialOutcome, TrialRecord
from sudmad_bench.store.rows import (
    delete_where_in,
    insert_missing,
    insert_tuples,
    select_where_in,
)


@dataclass(frozen=True)
class RunContext:
    """What all the trials of one run have in common."""

    experiment: str
    run_id: int
    metric_ids: Mapping[str, int]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def save_run(
    connection: sa.Connection, run: RunRecord, metrics: Sequence[MetricRecord]
) -> RunContext:
    ids, _ = insert_missing(connection, schema.runs, [_row(run)])
    return RunContext(run.experiment, ids[run.key], save_metrics(connection, metrics))


def save_metrics(connection: sa.Connection, metrics: Sequence[MetricRecord]) -> dict[str, int]:
    """Returns their ids by label."""
    ids, _ = insert_missing(connection, schema.metrics, map(_row, metrics))
    return {metric.label: ids[metric.key] for metric in metrics}


def save_trials(
    connection: sa.Connection,
    run: RunContext,
    records: Sequence[TrialRecord],
    overwrite: Sequence[str] = (),
) -> list[int]:
    """Store trials whole, and return their ids.

    One already stored is kept unless its status is in `overwrite`. A failure never erases labels.
    """
    problem_ids = _save_problems(connection, records)
    methods = {record.method for record in records}
    method_ids, _ = insert_missing(connection, schema.methods, map(_row, methods))
    rows = {
        record.key: {
            "key": record.key,
            "problem_id": problem_ids[record.problem.key],
            "method_id": method_ids[record.method.key],
            "seed": record.seed,
            "status": record.outcome.status,
            "seconds": record.outcome.seconds,
            "error": _storable(record.outcome.error),
            "diagnostics": record.outcome.diagnostics,
            "finished_at": now(),
        }
        for record in records
    }
    ids, new = insert_missing(connection, schema.trials, rows.values())
    trials = schema.trials.c
    stored = sa.select(trials.key, trials.status).where(trials.status.in_(overwrite))
    replaced = {
        key
        for key, status in select_where_in(connection, stored, trials.key, rows.keys() - new)
        if status != "ok" or rows[key]["status"] == "ok"
    }
    reset_trials(connection, {ids[key]: rows[key] for key in replaced})
    written = {ids[r.key]: r.outcome for r in records if r.key in new or r.key in replaced}
    insert_tuples(
        connection,
        schema.predicted_labels,
        ((trial, *run) for trial, outcome in written.items() for run in outcome.runs),
    )
    _insert_scores(connection, written, run.metric_ids)
    enter_trials(connection, run.experiment, {r.slot: (ids[r.key], run.run_id) for r in records})
    return list(ids.values())


def reset_trials(connection: sa.Connection, rows: Mapping[int, Mapping[str, Any]]) -> None:
    """Give stored trials new values, and drop their labels and scores. Their ids stay."""
    for table in (schema.predicted_labels, schema.scores):
        delete_where_in(connection, table.c.trial_id, rows)
    if rows:
        update = sa.update(schema.trials).where(schema.trials.c.id == sa.bindparam("trial"))
        connection.execute(update, [{**row, "trial": trial} for trial, row in rows.items()])


def enter_trials(
    connection: sa.Connection, experiment: str, slots: Mapping[str, tuple[int, int]]
) -> None:
    """Put a (trial id, run id) in each slot of an experiment, in place of whatever was there."""
    entries = schema.entries
    delete_where_in(connection, entries.c.slot, slots, entries.c.experiment == experiment)
    insert_tuples(connection, entries, ((experiment, slot, *ids) for slot, ids in slots.items()))


def save_scores(
    connection: sa.Connection, outcomes: Mapping[int, TrialOutcome], metric_ids: Mapping[str, int]
) -> None:
    """Replace stored trials' scores under these metrics. A metric that failed keeps no old one."""
    scores = schema.scores
    delete_where_in(connection, scores.c.trial_id, outcomes, scores.c.metric.in_(list(metric_ids)))
    _insert_scores(connection, outcomes, metric_ids)
    update = sa.update(schema.trials).where(schema.trials.c.id == sa.bindparam("trial"))
    errors = [{"trial": trial, "error": _storable(o.error)} for trial, o in outcomes.items()]
    connection.execute(update, errors)


def _insert_scores(
    connection: sa.Connection, outcomes: Mapping[int, TrialOutcome], metric_ids: Mapping[str, int]
) -> None:
    rows = (
        (trial, name, metric_ids[name], s.value, None if s.tally is None else json.dumps(s.tally))
        for trial, outcome in outcomes.items()
        for name, s in outcome.scores.items()
    )
    insert_tuples(connection, schema.scores, rows)


def _save_problems(connection: sa.Connection, records: Iterable[TrialRecord]) -> dict[str, int]:
    by_key = {record.problem.key: record for record in records}
    ids, new = insert_missing(
        connection, schema.problems, (_row(r.problem) for r in by_key.values())
    )
    rows = ((ids[key], *run) for key in new for run in by_key[key].true_runs)
    insert_tuples(connection, schema.true_labels, rows)
    return ids


def _row(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}


def _storable(text: str | None) -> str | None:
    """PostgreSQL refuses NUL, and neither database takes a lone surrogate."""
    return text and text.replace("\0", "\\0").encode(errors="backslashreplace").decode()
