"""Computing a plan's trials without storing them: first the models, and then the answers."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sudmad_bench.execution.jobs import (
    Answer,
    Answers,
    NotRun,
    TrainingOutcome,
    TrialJob,
    WorkerSetup,
    pickled_parts,
)
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary
from sudmad_bench.execution.training import Trainer
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.experiment.problems import PlannedProblem
from sudmad_bench.model import Corpus
from sudmad_bench.store.connection import Database
from sudmad_bench.store.features import Reuse
from sudmad_bench.store.records import RunRecord

_LARGEST_LOAD = 128 * 2**20


class TrialRunner:
    """Has workers compute trials of one plan, and notes in `versions` what they use."""

    def __init__(self, plan: Plan, database: Database, options: RunOptions, run: RunRecord) -> None:
        self.plan, self.options, self.run = plan, options, run
        self.versions = Versions(database, [*plan.methods, *plan.metrics])
        self.trainer = Trainer(plan, self.versions, options, run.provenance)
        self.parts = {corpus.name: corpus.parts for corpus in plan.corpora.values()}

    def answers(
        self,
        trials: Sequence[Trial],
        reuse: Mapping[str, Reuse],
        summary: Summary,
        rechecking: bool = False,
    ) -> Answers:
        """Train the models that trials need, and return the trials' answers, which come later.

        `reuse` says, by name, how components treat the cached features of other runs. The
        answers of a recheck are not scored.
        """
        setup = WorkerSetup.of(self.plan.methods, () if rechecking else self.plan.metrics)
        setup = replace(setup, run=self.run.key, reuse=reuse)
        models, needs = self.trainer.models_for(trials, setup, summary, rechecking)
        corpora = {problem.recipe.corpus for problem, _ in trials if not problem.record.part}
        setup = replace(setup, corpora={name: pickled_parts(self.parts[name]) for name in corpora})
        return self._execute(trials, setup, models, needs)

    def _execute(
        self,
        trials: Sequence[Trial],
        setup: WorkerSetup,
        models: Sequence[Answer],
        needs: Sequence[int | None],
    ) -> Answers:
        """Yield answers. `needs` has each trial's place in `models`, and it fails if that did."""
        made = {n: one for n, one in enumerate(models) if isinstance(one, TrainingOutcome)}

        def with_training_time(number: int, answer: Answer) -> tuple[int, Answer]:
            if (need := needs[number]) is None or isinstance(answer, NotRun):
                return number, answer
            return number, replace(answer, training_seconds=made[need].seconds)

        yield [(n, models[k]) for n, k in enumerate(needs) if k is not None and k not in made]
        for place, load in enumerate(_loads({n: one.model for n, one in made.items()})):
            jobs = (
                TrialJob(
                    number,
                    method.portable.key,
                    problem.recipe,
                    problem.decomposer_seed,
                    need,
                    self._parts_for(problem),
                )
                for number, ((problem, method), need) in enumerate(zip(trials, needs, strict=True))
                if need in load or (need is None and place == 0)
            )
            answers = self.options.executor().execute(replace(setup, models=load), jobs)
            with contextlib.closing(self.versions.accept_each(answers)) as accepted:
                for arrived in accepted:
                    yield [with_training_time(*pair) for pair in arrived]

    def _parts_for(self, problem: PlannedProblem) -> list[Corpus]:
        """Return a ready-made problem's part and those of its samples, without cached arrays."""
        if not problem.record.part:
            return []
        recipe, every = problem.recipe, self.parts[problem.recipe.corpus]
        others = {sample.part for sample in recipe.samples} - {problem.record.part}
        sampled = [part for part in every if part.part in others] if others else []
        return [replace(part) for part in (every[recipe.part], *sampled)]


def _loads(models: Mapping[int, bytes]) -> list[dict[int, bytes]]:
    """Divide models into loads of a bounded size, since each worker holds all that it is sent."""
    loads: list[dict[int, bytes]] = [{}]
    for number, model in models.items():
        if loads[-1] and sum(map(len, [model, *loads[-1].values()])) > _LARGEST_LOAD:
            loads.append({})
        loads[-1][number] = model
    return loads
