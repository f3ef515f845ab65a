"""Getting the models that a run's trials need, each trained once, in a worker."""

import json
import pickle
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from sudmad_bench.execution.jobs import (
    Answer,
    NotRun,
    TrainingJob,
    TrainingOutcome,
    WorkerSetup,
    pickled_parts,
)
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary, record
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.experiment.training import Lesson, training_seed
from sudmad_bench.plugin.dependencies import still_holds
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store import cache
from sudmad_bench.store.records import TrialOutcome
from sudmad_bench.support.digests import digest


class Course(NamedTuple):
    """What makes one model."""

    method: Configured
    lesson: Lesson


def course_of(trial: Trial, plan: Plan) -> Course | None:
    if not trial.method.trained_on:
        return None
    problem, training_set = trial.problem.record, plan.training_sets[trial.method.trained_on]
    return Course(trial.method, training_set.lesson_for(problem.corpus, problem.part))


class Trainer:
    """A model is also cached, so that an interrupted or extended run goes on with the same one."""

    def __init__(
        self, plan: Plan, versions: Versions, options: RunOptions, provenance: str
    ) -> None:
        self._plan, self._versions, self._options = plan, versions, options
        self._seed = training_seed(plan.experiment.seed)
        # A pickle is not safe to read with other versions of its libraries.
        self._software = [json.loads(provenance)[name] for name in ("python", "packages")]

    def models(self, courses: Collection[Course], summary: Summary) -> dict[Course, Answer]:
        """A `TrainingOutcome` for each, or else the answer that each of its trials is to have."""
        found: dict[Course, Answer] = {c: kept for c in courses if (kept := self._kept(c))}
        wanted = [course for course in courses if course not in found]
        wanted.sort(key=lambda course: course.method.shipment.folder)

        def save(outcomes: Mapping[int, TrialOutcome]) -> None:
            for number, outcome in outcomes.items():
                found[wanted[number]] = outcome if outcome.status == "ok" else _blamed(outcome)
                if outcome.status == "ok":
                    summary.trained += 1
                    cache.put({self._key(wanted[number]): cache.Item(0, "", pickle.dumps(outcome))})

        own = Summary()
        if wanted:
            jobs = [
                TrainingJob(number, method.shipment.key, lesson.recipes, self._seed)
                for number, (method, lesson) in enumerate(wanted)
            ]
            answers = self._options.executor().execute(self._setup(wanted), jobs)
            record(self._versions.vetted(answers), save, own, "Training", len(jobs))
        return {c: found.get(c) or NotRun(next(iter(own.not_run))) for c in courses}

    def _kept(self, course: Course) -> TrainingOutcome | None:
        """Only for a method that the database knows, so that a new database starts afresh."""
        method = course.method
        if self._options.redone or not self._versions.stored_ids(method):
            return None
        for item in cache.get([self._key(course)]).values():
            outcome: TrainingOutcome = pickle.loads(item.value)
            used = {**method.facts, **outcome.used[method.shipment.key]}
            holds = still_holds(used, method.facts, method.shipment.folder)
            if holds and self._versions.vet(outcome) is outcome:
                return outcome
        return None

    def _key(self, course: Course) -> str:
        method, lesson = course
        return digest("model", method.facts, lesson.datasets, self._seed, self._software)

    def _setup(self, courses: Collection[Course]) -> WorkerSetup:
        sets = {lesson.training_set for _, lesson in courses}
        return WorkerSetup(
            self._plan.registry.plugin_files,
            {method.shipment.key: method.shipment for method, _ in courses},
            {},
            {each.key: pickled_parts(each.corpus.parts) for each in sets},
        )


def _blamed(outcome: TrialOutcome) -> TrialOutcome:
    error = outcome.error if outcome.status == "skipped" else f"Training failed. {outcome.error}"
    return replace(outcome, error=error, seconds=None, training_seconds=outcome.seconds)
