"""Getting the models that a run's trials need, each trained once, in a worker."""

import json
import pickle
from collections.abc import Mapping, Sequence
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
from sudmad_bench.experiment.recipes import training_seed
from sudmad_bench.experiment.training import TrainingExamples
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.dependencies import UNSEEN, still_holds
from sudmad_bench.store import cache
from sudmad_bench.store.records import TrialOutcome
from sudmad_bench.support.digests import digest


class _Training(NamedTuple):
    """What makes one model: a setting, and the examples that it learns from."""

    method: Configured
    examples: TrainingExamples


class Trainer:
    """Trains models, and caches them so that an interrupted or extended run keeps the same ones.

    A user's setting takes models from the cache only once a recheck has put its label in
    `confirmed`. A recheck itself trains anew, and leaves the cache as it is.
    """

    def __init__(
        self, plan: Plan, versions: Versions, options: RunOptions, provenance: str
    ) -> None:
        self.confirmed: set[str] = set()
        self._plan, self._versions, self._options = plan, versions, options
        self._seed = training_seed(plan.experiment.seed)
        # A pickle is not safe to read with other versions of its libraries.
        self._software = [json.loads(provenance)[name] for name in ("python", "packages")]
        self._trained: dict[_Training, Answer] = {}

    def models_for(
        self, trials: Sequence[Trial], setup: WorkerSetup, summary: Summary, rechecking: bool
    ) -> tuple[list[Answer], list[int | None]]:
        """Return the models, and the place of each trial's among them, or None if it needs none.

        In place of a model that could not be trained stands the answer that its trials are to have.
        """
        places: dict[_Training, int] = {}
        needs = [
            places.setdefault(_Training(trial.method, examples), len(places)) if examples else None
            for trial, examples in zip(trials, map(self._plan.selection_for, trials), strict=True)
        ]
        for training in places:
            if model := self._cached(training):
                self._trained[training] = model
            elif training in self._trained:  # By a recheck.
                self._keep(training)
        if wanted := [training for training in places if training not in self._trained]:
            self._train(wanted, setup, summary, rechecking)
        return [self._versions.accept(self._trained[training]) for training in places], needs

    def _train(
        self, wanted: Sequence[_Training], setup: WorkerSetup, summary: Summary, rechecking: bool
    ) -> None:
        """Have workers train these models, and keep each as it comes."""

        def save(outcomes: Mapping[int, TrialOutcome]) -> None:
            for number, outcome in outcomes.items():
                succeeded = outcome.status == "ok"
                self._trained[wanted[number]] = outcome if succeeded else _as_trial_failure(outcome)
                summary.trained += succeeded
                if not rechecking:
                    self._keep(wanted[number])

        jobs = [
            TrainingJob(number, method.portable.key, examples.recipes, self._seed)
            for number, (method, examples) in enumerate(wanted)
        ]
        sets = {examples.training_set for _, examples in wanted}
        corpora = {each.key: pickled_parts(each.corpus.parts) for each in sets}
        answers = self._options.executor().execute(
            replace(setup, metrics={}, corpora=corpora), jobs
        )
        record(self._versions.accept_each(answers), save, own := Summary(), "Training", len(jobs))
        for training in wanted:
            if training not in self._trained:
                self._trained[training] = NotRun(next(iter(own.not_run)))

    def _keep(self, training: _Training) -> None:
        """Put a model in the cache, if its training succeeded."""
        if isinstance(model := self._trained[training], TrainingOutcome):
            cache.put({self._key(training): cache.Item(0, "", pickle.dumps(model))})

    def _cached(self, training: _Training) -> TrainingOutcome | None:
        """Return a cached model that still holds. A new database starts afresh."""
        method, versions = training.method, self._versions
        if self._options.force or self._options.retry_failed or not versions.stored_ids(method):
            return None
        if not versions.is_trusted(method) and method.label not in self.confirmed:
            return None
        for item in cache.get([self._key(training)]).values():
            outcome: TrainingOutcome = pickle.loads(item.value)
            used = {**method.facts, **outcome.used[method.portable.key]}
            holds = still_holds(used, method.facts, method.portable.folder)
            if holds and versions.accept(outcome) is outcome:
                return outcome
        return None

    def _key(self, training: _Training) -> str:
        """Return a model's key in the cache."""
        method, examples = training
        unseen = self._versions.dependencies(method).get(UNSEEN)
        return digest("model", method.facts, unseen, examples.key, self._seed, self._software)


def _as_trial_failure(outcome: TrialOutcome) -> TrialOutcome:
    """Return the outcome of a trial whose model's training ended in this way."""
    error = outcome.error if outcome.status == "skipped" else f"Training failed. {outcome.error}"
    return replace(outcome, error=error, seconds=None, training_seconds=outcome.seconds)
