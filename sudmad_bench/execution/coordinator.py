"""Carrying out a plan: reuse what is stored, compute the rest, and store it. The only writer."""

import pickle
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial

from sudmad_bench.execution.jobs import TrialJob, WorkerSetup
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.provenance import run_record
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.execution.rescoring import score_stored
from sudmad_bench.experiment.definition import Experiment
from sudmad_bench.experiment.plan import Plan, Trial, make_plan
from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store import reading, writing
from sudmad_bench.store.connection import Database, Location, connected
from sudmad_bench.store.lifecycle import open_database, revisions, stored_revision
from sudmad_bench.store.records import TrialOutcome, TrialRecord, TrueRun
from sudmad_bench.store.rows import batched


def plan_for(experiment: Experiment, db: Location, options: RunOptions) -> Plan:
    """The plan, with stored problems left unmerged until needed. The database is only read."""
    with connected(db) as database:
        if options.force or not _is_current(database):
            return make_plan(experiment)
        return make_plan(
            experiment, lambda keys: database.read(partial(reading.stored_problems, digests=keys))
        )


def carry_out(plan: Plan, db: Location, options: RunOptions) -> Summary:
    options.executor().check(_setup(plan, corpora=set()))
    summary = Summary()
    metrics = [metric.metric_record() for metric in plan.metrics]
    with open_database(db, create=True) as database:
        run = database.write(partial(writing.save_run, run=run_record(plan), metrics=metrics))
        missing: list[Trial] = []
        unscored: list[int] = []
        for batch in _with_stored(plan, database, options):
            missing += [trial for trial, stored in batch if stored is None]
            reused = {trial.slot: stored for trial, stored in batch if stored is not None}
            slots = {slot: (stored.id, run.run_id) for slot, stored in reused.items()}
            database.write(partial(writing.enter_trials, experiment=plan.name, slots=slots))
            unscored += [s.id for s in reused.values() if s.status == "ok" and not s.fully_scored]
            summary.statuses.update(stored.status for stored in reused.values())
            summary.reused += len(reused)
            summary.trial_ids += [stored.id for stored in reused.values()]
        score_stored(database, unscored, plan.metrics, plan.registry, options, summary)
        if missing:
            _compute(plan, missing, database, run, options, summary)
    return summary


def still_to_do(plan: Plan, db: Location, options: RunOptions) -> list[Trial]:
    """What a run would compute. This neither creates nor changes the database."""
    with connected(db) as database:
        if not _is_current(database):
            return list(plan.trials())
        batches = _with_stored(plan, database, options)
        return [trial for batch in batches for trial, stored in batch if stored is None]


def _is_current(database: Database) -> bool:
    return stored_revision(database) == revisions()[-1]


def _with_stored(
    plan: Plan, database: Database, options: RunOptions
) -> Iterator[list[tuple[Trial, reading.StoredTrial | None]]]:
    """Each trial, with its stored result if that is to be kept."""
    metrics, redone = [metric.metric_record() for metric in plan.metrics], options.redone
    for trials in batched(plan.trials(), 10_000):
        keys = [trial.key for trial in trials]
        stored = database.read(partial(reading.stored_trials, keys=keys, wanted=metrics))
        kept = {key: found for key, found in stored.items() if found.status not in redone}
        yield list(zip(trials, map(kept.get, keys), strict=True))


def _compute(
    plan: Plan,
    trials: list[Trial],
    database: Database,
    run: writing.RunContext,
    options: RunOptions,
    summary: Summary,
) -> None:
    corpora = {corpus.name: corpus for corpus in plan.corpora.values()}
    method_record = cache(Configured.method_record)

    @lru_cache(maxsize=64)
    def true_runs(recipe: Recipe) -> list[TrueRun]:
        return recipe.true_runs(corpora[recipe.corpus].parts[recipe.part])

    def save(outcomes: Mapping[int, TrialOutcome]) -> None:
        records = []
        for number, outcome in outcomes.items():
            problem, method = trial = trials[number]
            truth, seed = true_runs(problem.recipe), problem.decomposer_seed
            records.append(
                TrialRecord(
                    trial.key,
                    trial.slot,
                    seed,
                    problem.record,
                    truth,
                    method_record(method),
                    outcome,
                )
            )
            summary.statuses[outcome.status] += 1
            summary.unscored += outcome.status == "ok" and outcome.error is not None
            if outcome.error and outcome.status != "skipped":
                summary.first_errors.setdefault(method.label, outcome.error)
        summary.trial_ids += database.write(
            lambda c: writing.save_trials(c, run, records, options.redone)
        )
        summary.computed += len(records)

    jobs = (
        TrialJob(number, method.label, problem.recipe, problem.decomposer_seed)
        for number, (problem, method) in enumerate(trials)
    )
    setup = _setup(plan, {trial.problem.recipe.corpus for trial in trials})
    record(options.executor().execute(setup, jobs), save, summary, "Trials", len(trials))


def _setup(plan: Plan, corpora: set[str]) -> WorkerSetup:
    return WorkerSetup(
        plan.registry.plugin_files,
        {method.label: method.shipment for method in plan.methods},
        {metric.label: metric.shipment for metric in plan.metrics},
        {
            # A fresh copy of each part leaves its cached arrays behind.
            corpus.name: pickle.dumps([replace(part) for part in corpus.parts])
            for corpus in plan.corpora.values()
            if corpus.name in corpora
        },
    )
