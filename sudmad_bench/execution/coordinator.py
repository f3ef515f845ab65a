"""Carrying out a plan: reuse what is stored, compute the rest, and store it. The only writer."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TypeVar

from sudmad_bench.execution.jobs import TrialJob, WorkerSetup
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.provenance import changed_libraries, run_record
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.execution.rescoring import score_experiments
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.experiment.recipes import GroupTexts, Recipe
from sudmad_bench.store import current, experiments, reading, writing
from sudmad_bench.store.connection import Connection, Database, Location, connected
from sudmad_bench.store.lifecycle import open_database, revisions, stored_revision
from sudmad_bench.store.reading import StoredTrial
from sudmad_bench.store.records import FAILURES, TrialOutcome, TrialRecord, TrueRun
from sudmad_bench.store.rows import batched
from sudmad_bench.support.digests import digest_bytes

T = TypeVar("T")
Found = tuple[Trial, StoredTrial | None]
"""A planned trial, with the stored one that answers it if there is any."""


def carry_out(plan: Plan, db: Location, options: RunOptions) -> Summary:
    options.executor().check(_setup(plan, corpora=set()))
    with open_database(db, create=True) as database:
        run = _Run(plan, database, options)
        missing = run.enter_stored()
        score_experiments(
            database, [plan.name], plan.metrics, run.versions, plan.registry, options, run.summary
        )
        if missing:
            run.compute(missing)
        return run.summary


def still_to_do(plan: Plan, db: Location, options: RunOptions) -> list[Trial]:
    """What a run would compute. This neither creates nor changes the database."""
    with connected(db) as database:
        if stored_revision(database) != revisions()[-1]:
            return list(plan.trials())
        batches = _with_stored(plan, database, Versions(database, plan.methods), options)
        return [t for batch in batches for t, stored in batch if not _kept(stored, options)]


def _kept(stored: StoredTrial | None, options: RunOptions) -> bool:
    return stored is not None and stored.status not in options.redone


def _with_stored(
    plan: Plan, database: Database, versions: Versions, options: RunOptions
) -> Iterator[list[Found]]:
    """The experiment's own trial if that will do, and otherwise the latest success anywhere."""
    labels = {n: method.label for method in plan.methods for n in versions.stored_ids(method)}
    for batch in batched(plan.problems, 2000):
        keys = [problem.record.key for problem, _ in batch] if labels else []
        stored = database.read(
            partial(reading.stored_trials, problem_keys=keys, ids=labels, experiment=plan.name)
        )
        stored.sort(key=lambda s: (s.held and _kept(s, options), s.status == "ok", s.held, s.id))
        best = {(trial.problem_key, labels[trial.method_id]): trial for trial in stored}
        yield [
            (Trial(problem, method), best.get((problem.record.key, method.label)))
            for problem, methods in batch
            for method in methods
        ]


class _Run:
    def __init__(self, plan: Plan, database: Database, options: RunOptions) -> None:
        self._plan, self._database, self._options = plan, database, options
        self.summary = Summary()
        self.versions = Versions(database, [*plan.methods, *plan.metrics])
        self._record = run_record(plan)
        metrics = self.versions.metric_records(plan.metrics)
        self._context = database.write(partial(writing.save_run, run=self._record, metrics=metrics))
        self._settled_at: int | None = None

    def enter_stored(self) -> list[Found]:
        """Returns the trials that are still to be computed."""
        missing: list[Found] = []
        computed_by: set[int | None] = set()
        for batch in _with_stored(self._plan, self._database, self.versions, self._options):
            missing += [found for found in batch if not _kept(found[1], self._options)]
            reused = {t.slot: s for t, s in batch if s and _kept(s, self._options)}
            if reused:
                self.summary.displaced |= self._write(partial(self._enter, stored=reused))
            self.summary.statuses.update(stored.status for stored in reused.values())
            self.summary.reused += len(reused)
            self.summary.trial_ids |= {slot: stored.id for slot, stored in reused.items()}
            computed_by |= {stored.run_id for stored in reused.values()}
        then = self._database.read(partial(reading.provenances, run_ids=computed_by))
        self.summary.libraries = changed_libraries(then, self._record.provenance)
        return missing

    def compute(self, missing: list[Found]) -> None:
        # A worker serves one plugin folder, so each folder's trials go together.
        missing.sort(key=lambda found: found[0].method.shipment.folder)
        corpora = {corpus.name: corpus.parts for corpus in self._plan.corpora.values()}
        texts = GroupTexts(corpora.__getitem__)
        true_runs = lru_cache(maxsize=64)(lambda recipe: recipe.true_runs(texts[recipe]))

        def save(outcomes: Mapping[int, TrialOutcome]) -> None:
            self._save([(*missing[n], outcome) for n, outcome in outcomes.items()], true_runs)

        jobs = (
            TrialJob(number, method.shipment.key, problem.recipe, problem.decomposer_seed)
            for number, ((problem, method), _) in enumerate(missing)
        )
        setup = _setup(self._plan, {trial.problem.recipe.corpus for trial, _ in missing})
        answers = self.versions.vetted(self._options.executor().execute(setup, jobs))
        record(answers, save, self.summary, "Trials", len(missing))

    def _save(
        self,
        finished: Sequence[tuple[Trial, StoredTrial | None, TrialOutcome]],
        true_runs: Callable[[Recipe], list[TrueRun]],
    ) -> None:
        records, successes, summary = [], {}, self.summary
        method_record = cache(self.versions.method_record)
        for trial, earlier, outcome in finished:
            problem, method, slot = trial.problem, method_record(trial.method), trial.slot
            # Two runs that compute one trial store it once, unless it was asked for again.
            again = self._record.key if earlier else ""
            key = digest_bytes(
                f"{problem.record.key} {method.key} {outcome.status} {again}".encode()
            )
            if earlier and earlier.status == "ok" and outcome.status in FAILURES:
                successes[slot], slot = earlier, ""  # A failure never takes a success's place.
            truth, recipe = true_runs(problem.recipe), problem.recipe.stored()
            seed = problem.decomposer_seed
            records.append(
                TrialRecord(key, slot, seed, problem.record, truth, method, outcome, recipe)
            )
            summary.statuses[outcome.status] += 1
            summary.unscored += outcome.status == "ok" and outcome.error is not None
            if outcome.error and outcome.status != "skipped":
                summary.first_errors.setdefault(method.label, outcome.error)

        def store(connection: Connection) -> tuple[dict[str, int], experiments.Displaced]:
            ids, displaced = writing.save_trials(connection, self._context, records)
            return ids, displaced | self._enter(connection, successes)

        ids, displaced = self._write(store)
        summary.displaced |= displaced
        summary.trial_ids |= {slot: stored.id for slot, stored in successes.items()}
        summary.trial_ids |= {record.slot: ids[record.key] for record in records if record.slot}
        summary.computed += len(records)

    def _enter(
        self, connection: Connection, stored: Mapping[str, StoredTrial]
    ) -> experiments.Displaced:
        run_id = self._context.run_id
        slots = {slot: experiments.Placed(trial.id, run_id) for slot, trial in stored.items()}
        return experiments.enter_trials(connection, self._plan.name, slots)

    def _write(self, work: Callable[[Connection], T]) -> T:
        """What the new entries outdate leaves the experiment in the same transaction."""
        if self._settled_at == self.versions.changes:
            return self._database.write(work)
        plan, claims = self._plan, current.run_claims(self._record.provenance)
        claims |= dict(current.problem_claim(problem.record) for problem, _ in plan.problems)
        for method in plan.methods:
            claims |= current.code_claims(method.component.name, self.versions.dependencies(method))
        metrics = self.versions.metric_records(plan.metrics)

        def settle_first(connection: Connection) -> tuple[experiments.Displaced, T]:
            writing.save_metrics(connection, metrics)
            gone = experiments.displace_outdated(
                connection, plan.name, claims, self._context.run_id
            )
            return gone, work(connection)

        displaced, result = self._database.write(settle_first)
        self.summary.displaced |= displaced
        self._settled_at = self.versions.changes
        return result


def _setup(plan: Plan, corpora: set[str]) -> WorkerSetup:
    return WorkerSetup(
        plan.registry.plugin_files,
        {method.shipment.key: method.shipment for method in plan.methods},
        {metric.label: metric.shipment for metric in plan.metrics},
        {
            # A fresh copy of each part leaves its cached arrays behind.
            corpus.name: pickle.dumps([replace(part) for part in corpus.parts])
            for corpus in plan.corpora.values()
            if corpus.name in corpora
        },
    )
