"""Storing trials and scores. Neither is ever changed, and every write can be repeated safely."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from sudmad_bench.errors import InputError
from sudmad_bench.plugin.dependencies import joined
from sudmad_bench.store import schema
from sudmad_bench.store.experiments import Placed, enter_trials
from sudmad_bench.store.history import number_revisions
from sudmad_bench.store.records import (
    MethodRecord,
    MetricRecord,
    ProblemRecord,
    RunRecord,
    StoredRecipe,
    TrialOutcome,
    TrialRecord,
    now,
)
from sudmad_bench.store.rows import insert_missing, insert_tuples, select_where_in
from sudmad_bench.support.digests import canonical_json


@dataclass(frozen=True)
class RunContext:
    """What all the trials of one run have in common."""

    experiment: str
    run_id: int
    metric_ids: Mapping[str, int]


def save_run(
    connection: sa.Connection, run: RunRecord, metrics: Sequence[MetricRecord]
) -> RunContext:
    """Store a run and its metrics, and return their ids."""
    ids, _ = insert_missing(connection, schema.runs, [_row(run)])
    return RunContext(run.experiment, ids[run.key], save_metrics(connection, metrics))


def save_metrics(connection: sa.Connection, metrics: Sequence[MetricRecord]) -> dict[str, int]:
    """Store versions of metrics, and return their ids by label."""
    ids = _save_versions(connection, schema.metrics, metrics)
    return {metric.label: ids[metric.key] for metric in metrics}


def save_trials(
    connection: sa.Connection, run: RunContext, records: Sequence[TrialRecord]
) -> tuple[dict[str, int], dict[int, str]]:
    """Store trials whole, and enter those that have a slot.

    Returns their ids by key, and the trials that they displaced.
    """
    problem_ids = _save_problems(connection, records)
    method_ids = _save_versions(connection, schema.methods, {record.method for record in records})
    rows = (
        {
            "key": record.key,
            "problem_id": problem_ids[record.problem.key],
            "method_id": method_ids[record.method.key],
            "run_id": run.run_id,
            "seed": record.seed,
            "status": record.outcome.status,
            "seconds": record.outcome.seconds,
            "error": None if record.outcome.status == "ok" else _storable(record.outcome.error),
            "diagnostics": record.outcome.diagnostics,
            "p_several": record.outcome.p_several,
            "verdict": record.outcome.verdict,
            "training_seconds": record.outcome.training_seconds,
            "names": json.dumps(record.outcome.names) if record.outcome.names else None,
            "time_limit": record.outcome.time_limit,
            "memory_limit": record.outcome.memory_limit,
            "finished_at": now(),
        }
        for record in records
    )
    ids, new = insert_missing(connection, schema.trials, rows)
    written = {ids[record.key]: record.outcome for record in records if record.key in new}
    insert_tuples(
        connection,
        schema.predicted_labels,
        ((trial, *run) for trial, outcome in written.items() for run in outcome.runs),
    )
    insert_tuples(
        connection,
        schema.confidences,
        ((trial, o.confidence) for trial, o in written.items() if o.confidence is not None),
    )
    _insert_scores(connection, written, run.metric_ids)
    slots = {
        r.slot: Placed(ids[r.key], run.run_id, _scoring_error(r.outcome)) for r in records if r.slot
    }
    return ids, enter_trials(connection, run.experiment, slots)


def save_scores(
    connection: sa.Connection,
    experiments: Collection[str],
    outcomes: Mapping[int, TrialOutcome],
    metric_ids: Mapping[str, int],
) -> None:
    """Add the scores that stored trials lack, and note in these experiments if a metric failed."""
    scores, entries = schema.scores.c, schema.entries.c
    query = sa.select(scores.trial_id, scores.metric_id)
    present = set(map(tuple, select_where_in(connection, query, scores.trial_id, outcomes)))
    _insert_scores(connection, outcomes, metric_ids, present)
    update = sa.update(schema.entries).where(
        entries.trial_id == sa.bindparam("trial"),
        entries.experiment.in_([sa.literal(name) for name in experiments]),
    )
    errors = [{"trial": t, "scoring_error": _scoring_error(o)} for t, o in outcomes.items()]
    connection.execute(update, errors)


def describe_problems(connection: sa.Connection, records: Iterable[ProblemRecord]) -> None:
    """Give stored problems their present track, language and genre, which no key covers."""
    table, by_key = schema.problems, {record.key: record for record in records}
    query = sa.select(*table.c["key", "track", "language", "genre"])
    changed = [
        {"wanted": row.key, "track": new.track, "language": new.language, "genre": new.genre}
        for row in select_where_in(connection, query, table.c.key, by_key)
        if (new := by_key[row.key]) and row[1:] != (new.track, new.language, new.genre)
    ]
    if changed:
        connection.execute(sa.update(table).where(table.c.key == sa.bindparam("wanted")), changed)


def extend_dependencies(connection: sa.Connection, table: sa.Table, row: Any, more: str) -> bool:
    """Add to a stored version what its later trials used. Return False if they disagree."""
    known = json.loads(row.dependencies)
    both = joined(known, json.loads(more))
    if both is not None and both != known:
        update = sa.update(table).where(table.c.id == row.id)
        connection.execute(update.values(dependencies=canonical_json(both)))
    return both is not None


def _save_versions(
    connection: sa.Connection, table: sa.Table, versions: Iterable[MethodRecord | MetricRecord]
) -> dict[str, int]:
    """Store methods or metrics, or extend their dependencies, and return the ids by key."""
    by_key = {version.key: version for version in versions}
    ids, new = insert_missing(connection, table, map(_row, by_key.values()))
    query = sa.select(*table.c["id", "key", "dependencies"])
    older = select_where_in(connection, query, table.c.key, by_key.keys() - new)
    grown = [row for row in older if row.dependencies != by_key[row.key].dependencies]
    for row in grown:
        if not extend_dependencies(connection, table, row, by_key[row.key].dependencies):
            raise InputError(
                f"Another run is storing {by_key[row.key].label} with other files. Finished trials"
                " are stored; run the command again."
            )
    if table is schema.methods:
        number_revisions(
            connection, [*(row.id for row in grown), *sorted(map(ids.__getitem__, new))]
        )
    return ids


def _insert_scores(
    connection: sa.Connection,
    outcomes: Mapping[int, TrialOutcome],
    metric_ids: Mapping[str, int],
    present: Collection[tuple[int, int]] = (),
) -> None:
    """Store each outcome's scores, except the (trial id, metric id) pairs in `present`."""
    rows = (
        (trial, metric_ids[name], name, s.value, None if s.tally is None else json.dumps(s.tally))
        for trial, outcome in outcomes.items()
        for name, s in outcome.scores.items()
        if (trial, metric_ids[name]) not in present
    )
    insert_tuples(connection, schema.scores, rows)


def _save_problems(connection: sa.Connection, records: Iterable[TrialRecord]) -> dict[str, int]:
    """Store the trials' problems with their truths and recipes, and return the ids by key."""
    by_key = {record.problem.key: record for record in records}
    rows = (_row(record.problem) for record in by_key.values())
    ids, new = insert_missing(connection, schema.problems, rows)
    runs = ((ids[key], *run) for key in new for run in by_key[key].true_runs)
    insert_tuples(connection, schema.true_labels, runs)
    # A problem from revision 0001 gains its recipe when it is made again.
    owner = schema.recipes.c.problem_id
    older = [ids[key] for key in by_key if key not in new]
    have = {row[0] for row in select_where_in(connection, sa.select(owner), owner, older)}
    recipes = (
        (ids[key], *packed_recipe(record.recipe))
        for key, record in by_key.items()
        if record.recipe is not None and ids[key] not in have
    )
    insert_tuples(connection, schema.recipes, recipes)
    return ids


def packed_recipe(recipe: StoredRecipe) -> tuple[str, bytes, int, str | None]:
    """Return a recipe as the columns of its row, without the problem's id."""
    spans = zlib.compress(recipe.spans, 1)
    samples = json.dumps(recipe.samples) if recipe.samples else None
    return json.dumps(recipe.authors), spans, int(recipe.structured), samples


def _row(record: Any) -> dict[str, Any]:
    """Return a record's fields by name."""
    return {name: getattr(record, name) for name in record.__slots__}


def _scoring_error(outcome: TrialOutcome) -> str | None:
    """Return the error of a metric that failed on a finished trial, or None."""
    return _storable(outcome.error) if outcome.status == "ok" else None


def _storable(text: str | None) -> str | None:
    """Escape NUL, which PostgreSQL refuses, and lone surrogates, which both databases do."""
    return text and text.replace("\0", "\\0").encode(errors="backslashreplace").decode()
