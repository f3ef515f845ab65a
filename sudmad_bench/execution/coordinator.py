"""Carrying out a plan: reuse what is stored, compute the rest, and store it. The only writer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TypeVar

from sudmad_bench.execution.jobs import (
    Answer,
    Answers,
    TrainingOutcome,
    TrialJob,
    WorkerSetup,
    pickled_parts,
)
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.provenance import changed_libraries, run_record
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.execution.rescoring import score_experiments
from sudmad_bench.execution.training import Trainer, course_of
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

_LARGEST_LOAD = 128 * 2**20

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

        courses = [course_of(trial, self._plan) for trial, _ in missing]
        numbers = {course: n for n, course in enumerate(dict.fromkeys(filter(None, courses)))}
        trainer = Trainer(self._plan, self.versions, self._options, self._record.provenance)
        models = list(trainer.models(numbers, self.summary).values())
        needs = [numbers[course] if course else None for course in courses]

        def save(outcomes: Mapping[int, TrialOutcome]) -> None:
            finished = []
            for number, outcome in outcomes.items():
                if (need := needs[number]) is not None and isinstance(
                    model := models[need], TrainingOutcome
                ):
                    outcome = replace(outcome, training_seconds=model.seconds)
                finished.append((*missing[number], outcome))
            self._save(finished, true_runs)

        answers = self._answers([trial for trial, _ in missing], needs, models)
        record(answers, save, self.summary, "Trials", len(missing))

    def _answers(
        self, trials: Sequence[Trial], needs: Sequence[int | None], models: Sequence[Answer]
    ) -> Answers:
        """`needs` has each trial's place in `models`. Where training failed, its trials do."""
        made = {n: one.model for n, one in enumerate(models) if isinstance(one, TrainingOutcome)}
        yield [(n, models[k]) for n, k in enumerate(needs) if k is not None and k not in made]
        setup = _setup(self._plan, {trial.problem.recipe.corpus for trial in trials})
        for place, load in enumerate(_loads(made)):
            jobs = (
                TrialJob(number, method.shipment.key, problem.recipe, problem.decomposer_seed, need)
                for number, ((problem, method), need) in enumerate(zip(trials, needs, strict=True))
                if need in load or (need is None and place == 0)
            )
            executor = self._options.executor()
            yield from self.versions.vetted(executor.execute(replace(setup, models=load), jobs))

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


def _loads(models: Mapping[int, bytes]) -> list[dict[int, bytes]]:
    """Each worker holds all that it is sent, so a large grid's models are sent a few at a time."""
    loads: list[dict[int, bytes]] = [{}]
    for number, model in models.items():
        if loads[-1] and sum(map(len, [model, *loads[-1].values()])) > _LARGEST_LOAD:
            loads.append({})
        loads[-1][number] = model
    return loads


def _setup(plan: Plan, corpora: set[str]) -> WorkerSetup:
    return WorkerSetup(
        plan.registry.plugin_files,
        {method.shipment.key: method.shipment for method in plan.methods},
        {metric.label: metric.shipment for metric in plan.metrics},
        {
            corpus.name: pickled_parts(corpus.parts)
            for corpus in plan.corpora.values()
            if corpus.name in corpora
        },
    )
