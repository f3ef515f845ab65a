"""Scoring stored labels with new or edited metrics."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from sudmad_bench.execution.jobs import ScoringJob, WorkerSetup
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.experiment.plan import choose_metrics
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store import reading, writing
from sudmad_bench.store.connection import Database, Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.records import TrialOutcome
from sudmad_bench.store.rows import batched


def rescore(
    given: Sequence[Any],
    registry: Registry,
    db: Location,
    experiment: str | None,
    options: RunOptions,
) -> Summary:
    """Score each finished trial that lacks a score from the present code of these metrics."""
    metrics = choose_metrics(given, registry)
    records = [metric.metric_record() for metric in metrics]
    summary = Summary()
    with open_database(db) as database:
        trial_ids = database.read(lambda c: reading.unscored_trials(c, records, experiment))
        score_stored(database, trial_ids, metrics, registry, options, summary)
    summary.computed = len(trial_ids) - summary.unscored - summary.not_run.total()
    return summary


def score_stored(
    database: Database,
    trial_ids: Sequence[int],
    metrics: Sequence[Configured],
    registry: Registry,
    options: RunOptions,
    summary: Summary,
) -> None:
    if not trial_ids:
        return
    metric_ids = database.write(
        lambda c: writing.save_metrics(c, [m.metric_record() for m in metrics])
    )

    def jobs() -> Iterator[ScoringJob]:
        for batch in batched(trial_ids, 50):
            for labels in database.read(partial(reading.stored_labels, trial_ids=batch)):
                yield ScoringJob(labels.trial_id, labels)

    def save(outcomes: Mapping[int, TrialOutcome]) -> None:
        database.write(lambda connection: writing.save_scores(connection, outcomes, metric_ids))
        for outcome in outcomes.values():
            if outcome.error:
                summary.unscored += 1
                summary.first_errors.setdefault("scoring", outcome.error)

    setup = WorkerSetup(registry.plugin_files, {}, {m.label: m.shipment for m in metrics}, {})
    record(options.executor().execute(setup, jobs()), save, summary, "Scoring", len(trial_ids))
