"""Carrying out a plan: reuse what is stored, compute the rest, and store it. The only writer."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

from sudmad_bench.execution.jobs import WorkerSetup
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.provenance import changed_libraries, run_record
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.execution.rescoring import score_experiments
from sudmad_bench.execution.reuse import Found, find_checked, find_stored
from sudmad_bench.execution.runner import TrialRunner
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.experiment.recipes import GroupTexts, Recipe
from sudmad_bench.store import current, experiments, history, reading, writing
from sudmad_bench.store.connection import Connection, Database, Location, connected
from sudmad_bench.store.features import Reuse
from sudmad_bench.store.lifecycle import open_database, schema_revision, schema_revisions
from sudmad_bench.store.reading import StoredTrial
from sudmad_bench.store.records import FAILURES, TrialOutcome, TrialRecord, TrueRun
from sudmad_bench.store.rows import batched
from sudmad_bench.support.digests import canonical_json, digest

T = TypeVar("T")


def carry_out(plan: Plan, db: Location, options: RunOptions) -> Summary:
    """Bring an experiment up to its plan, and say what was done."""
    options.executor().check(WorkerSetup.of(plan.methods, plan.metrics))
    records = [problem.record for problem, _ in plan.problems]
    with open_database(db, create=True) as database:
        runner = TrialRunner(plan, database, options, run_record(plan))
        run = _Run(runner, database)
        database.write(partial(writing.describe_problems, records=records))
        found, not_repeated = find_checked(runner, database, run.summary)
        run.summary.not_repeated |= not_repeated
        run.reuse([(trial, stored) for trial, stored in found if stored and options.keeps(stored)])
        score_experiments(
            database, [plan.name], plan.metrics, runner.versions, options, run.summary
        )
        run.compute([(trial, stored) for trial, stored in found if not options.keeps(stored)])
        return run.summary


def still_to_do(plan: Plan, db: Location, options: RunOptions) -> list[Trial]:
    """Return what a run would compute if its rechecks passed. This changes no database."""
    with connected(db) as database:
        if schema_revision(database) != schema_revisions()[-1]:
            return list(plan.trials())
        found = find_stored(plan, database, Versions(database, plan.methods), options)
        return [trial for trial, stored in found if not options.keeps(stored)]


class _Run:
    """The writing of one run to an open database."""

    def __init__(self, runner: TrialRunner, database: Database) -> None:
        self.summary = Summary()
        self._runner, self._database = runner, database
        self._plan, self._versions, self._record = runner.plan, runner.versions, runner.run
        self._context = self._save_run()
        self._texts = GroupTexts(runner.parts.__getitem__)
        self._saved_problems: set[str] = set()
        self._displaced_at: int | None = None

    def reuse(self, found: Sequence[tuple[Trial, StoredTrial]]) -> None:
        """Enter stored trials in the experiment."""
        summary = self.summary
        for batch in batched(found, 10_000):
            by_slot = {trial.slot: stored for trial, stored in batch}
            summary.displaced |= self._write(partial(self._enter, stored=by_slot))
            summary.trial_ids |= {slot: stored.id for slot, stored in by_slot.items()}
        summary.statuses.update(stored.status for _, stored in found)
        summary.reused = len(found)
        computed_by = {stored.run_id for _, stored in found}
        then = self._database.read(reading.provenances, run_ids=computed_by)
        summary.libraries = changed_libraries(then, self._record.provenance)

    def compute(self, missing: Sequence[Found]) -> None:
        """Compute trials, and store each as it comes."""
        if not missing:
            return
        self._context = self._save_run()  # A recheck may have given a metric a new version.
        forced = [*self._plan.methods, *self._plan.metrics] if self._runner.options.force else []
        afresh = [*self.summary.not_repeated, *(each.portable.name for each in forced)]
        trials, reuse = [trial for trial, _ in missing], dict.fromkeys(afresh, Reuse.NEVER)
        answers = self._runner.answers(trials, reuse, self.summary)
        record(answers, partial(self._save, missing), self.summary, "Trials", len(missing))

    def _save(self, missing: Sequence[Found], outcomes: Mapping[int, TrialOutcome]) -> None:
        """Store, in one transaction, the outcomes of some of the missing trials."""
        records, successes, summary = [], {}, self.summary
        method_record, true_runs = cache(self._versions.method_record), cache(self._true_runs)
        for number, outcome in outcomes.items():
            trial, earlier = missing[number]
            problem, method, slot = trial.problem, method_record(trial.method), trial.slot
            # Two runs that give a trial one answer store it once, unless it was asked for again.
            again = self._record.key if earlier else ""
            key = digest(problem.record.key, method.key, outcome.status, outcome.runs, again)
            if earlier and earlier.status == "ok" and outcome.status in FAILURES:
                successes[slot], slot = earlier, ""  # A failure never takes a success's place.
            truth = () if problem.record.key in self._saved_problems else true_runs(problem.recipe)
            seed, recipe = problem.decomposer_seed, problem.recipe.stored()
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
        self._saved_problems |= {record.problem.key for record in records}
        summary.displaced |= displaced
        summary.trial_ids |= {slot: stored.id for slot, stored in successes.items()}
        summary.trial_ids |= {record.slot: ids[record.key] for record in records if record.slot}
        summary.computed += len(records)

    def _true_runs(self, recipe: Recipe) -> Sequence[TrueRun]:
        """Return the runs of a problem's true authors."""
        return recipe.true_runs(self._texts[recipe])

    def _save_run(self) -> writing.RunContext:
        """Store the run, with the present versions of its metrics. This can be repeated."""
        metrics = self._versions.metric_records(self._plan.metrics)
        return self._database.write(partial(writing.save_run, run=self._record, metrics=metrics))

    def _enter(
        self, connection: Connection, stored: Mapping[str, StoredTrial]
    ) -> experiments.Displaced:
        """Put stored trials in their slots of the experiment."""
        run_id = self._context.run_id
        slots = {slot: experiments.Placed(trial.id, run_id) for slot, trial in stored.items()}
        return experiments.enter_trials(connection, self._plan.name, slots)

    def _write(self, work: Callable[[Connection], T]) -> T:
        """Do some writing, and in the same transaction displace the trials that it outdates."""
        if self._displaced_at == self._versions.changes:
            return self._database.write(work)
        plan, claims = self._plan, current.run_claims(self._record.provenance)
        claims |= dict(current.problem_claim(problem.record) for problem, _ in plan.problems)
        for method in plan.methods:
            used = canonical_json(self._versions.dependencies(method))
            claims |= current.code_claims(method.component.name, used)
        metrics, sources = self._versions.metric_records(plan.metrics), self._versions.sources()

        def displace_first(connection: Connection) -> tuple[experiments.Displaced, T]:
            writing.save_metrics(connection, metrics)
            history.keep_sources(connection, sources)
            gone = experiments.displace_outdated(
                connection, plan.name, claims, self._context.run_id
            )
            return gone, work(connection)

        displaced, result = self._database.write(displace_first)
        self.summary.displaced |= displaced
        self._displaced_at = self._versions.changes
        return result
