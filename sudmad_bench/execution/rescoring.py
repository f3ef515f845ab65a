"""Scoring stored labels with new or edited metrics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sudmad_bench.execution.jobs import ScoringJob, WorkerSetup
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.execution.reuse import recheck_metrics
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import choose_metrics
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import experiments, reading, writing
from sudmad_bench.store.connection import Connection, Database, Location
from sudmad_bench.store.features import Reuse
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
    """Move one experiment, or all, to the present code of these metrics."""
    metrics, summary = choose_metrics(given, registry), Summary()
    with open_database(db) as database:
        names = database.read(reading.experiment_names, only=experiment)
        versions = Versions(database, metrics)
        scored = score_experiments(database, names, metrics, versions, options, summary)
    summary.computed = scored
    return summary


def score_experiments(
    database: Database,
    names: Sequence[str],
    metrics: Sequence[Configured],
    versions: Versions,
    options: RunOptions,
    summary: Summary,
) -> int:
    """Score each of their finished trials that lacks a score. Return how many it scored."""
    differing = recheck_metrics(database, metrics, versions, options, summary)
    summary.not_repeated |= differing

    def choose(connection: Connection) -> tuple[dict[str, list[str]], dict[int, bool]]:
        ids = writing.save_metrics(connection, versions.metric_records(metrics)).values()
        changed = {name: experiments.choose_metrics(connection, name, ids) for name in names}
        return changed, reading.unscored_trials(connection, ids, names)

    changed, is_current = database.write(choose)
    summary.metrics_changed = {name: labels for name, labels in changed.items() if labels}

    def jobs() -> Iterator[ScoringJob]:
        for batch in batched(is_current, 50):
            for labels in database.read(reading.stored_labels, trial_ids=batch):
                yield ScoringJob(labels.trial_id, labels)

    scored: list[int] = []

    def save(outcomes: Mapping[int, TrialOutcome]) -> None:
        records = versions.metric_records(metrics)
        database.write(
            lambda c: writing.save_scores(c, names, outcomes, writing.save_metrics(c, records))
        )
        scored.extend(trial for trial, outcome in outcomes.items() if not outcome.error)
        for trial, outcome in outcomes.items():
            if outcome.error and is_current[trial]:
                summary.unscored += 1
                summary.first_errors.setdefault("scoring", outcome.error)

    if is_current:
        afresh = dict.fromkeys(differing, Reuse.NEVER)
        setup = replace(WorkerSetup.of((), metrics), reuse=afresh)
        answers = versions.accept_each(options.executor().execute(setup, jobs()))
        record(answers, save, summary, "Scoring", len(is_current))
    return len(scored)
