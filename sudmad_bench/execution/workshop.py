"""What a worker process does with its jobs."""

import json
import math
import pickle
import random
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from sudmad_bench.errors import Unavailable, Unsupported
from sudmad_bench.execution.jobs import (
    CheckJob,
    Job,
    Message,
    NotRun,
    ScoringJob,
    Signal,
    TrainingJob,
    TrainingOutcome,
    TrialJob,
    WorkerSetup,
)
from sudmad_bench.experiment.recipes import GroupTexts, Recipe
from sudmad_bench.experiment.training import examples_of
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Decomposition, Problem, Truth
from sudmad_bench.plugin.contract import (
    ContractError,
    Score,
    apply_decomposer,
    apply_metric,
    in_scored_units,
)
from sudmad_bench.plugin.fitting import fit, packed_model, unpacked_model
from sudmad_bench.plugin.keeping import clock
from sudmad_bench.plugin.one_file import at_home
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import CodeMismatch
from sudmad_bench.plugin.tracking import Tracker
from sudmad_bench.store.records import (
    TrialOutcome,
    pack_confidence,
    stored_answer,
    truth_from,
)
from sudmad_bench.support.collector import collecting_rarely
from sudmad_bench.support.resources import defaults

_LONGEST_ERROR = 20_000


class Workshop:
    """Does jobs, inside a worker process."""

    def __init__(self, setup: WorkerSetup, tracker: Tracker) -> None:
        self._setup, self._tracker = setup, tracker
        self._registry = cache(lambda: Registry.discover(setup.plugin_files))
        self._method = cache(lambda key: setup.methods[key].unpack(self._registry(), tracker))
        self._metric = cache(lambda name: setup.metrics[name].unpack(self._registry(), tracker))
        self._texts = GroupTexts(cache(lambda name: pickle.loads(setup.pickled_corpora[name])))
        defaults()  # Read now, or the file would be put down to a metric.
        self._warmed_up: set[str] = set()
        self._ready: dict[tuple[str, int | None], Any] = {}
        self._built = lru_cache(maxsize=1)(self._build)

    def prepare(self) -> str | None:
        """Load the plugins, outside any trial's time limit. Returns the cause if that fails."""
        try:
            self._registry()
        except Exception as error:
            return str(error)
        return None

    def do(self, job: Job) -> Iterator[Message]:
        wanted = self._setup.methods if isinstance(job, CheckJob) else filter(None, [job.method])
        try:
            metrics = {label: self._metric(label) for label in self._setup.metrics}
            methods = {key: self._method(key) for key in wanted}
        except CodeMismatch as error:
            yield Signal.FINISHED, NotRun(str(error))
            return
        if isinstance(job, CheckJob):
            yield Signal.FINISHED, TrialOutcome("ok")
        elif isinstance(job, ScoringJob):
            yield Signal.SCORING, TrialOutcome("ok")
            yield from self._score(metrics, job.labels.truth(), job.labels.answer())
            self._tracker.notice_unseen_writes()
        else:
            try:
                yield from self._work(job, methods[job.method], metrics)
            except Unavailable as error:
                yield Signal.UNAVAILABLE, NotRun(str(error))

    def _work(
        self, job: TrialJob | TrainingJob, method: Any, metrics: Mapping[str, Any]
    ) -> Iterator[Message]:
        self._tracker.work_as(job.method)
        wanted = (job.method, job.model if isinstance(job, TrialJob) else None)
        if wanted not in self._ready:
            yield Signal.WARMING_UP, None
            ready, outcome = _attempt(partial(self._make_ready, method, *wanted), 0)
            if outcome.status != "ok":
                yield Signal.FINISHED, replace(outcome, seconds=None)
                return
            self._ready[wanted] = ready
            if isinstance(job, TrialJob):
                self._built(job.recipe)
            yield Signal.STARTING, None
        if isinstance(job, TrialJob):
            yield from self._trial(job, self._ready[wanted], metrics)
        else:
            yield Signal.FINISHED, self._train(job, method)

    def _make_ready(self, method: Any, key: str, model: int | None) -> Any:
        if key not in self._warmed_up:
            with at_home(method), collecting_rarely():
                method.warm_up()
            self._warmed_up.add(key)
        return method if model is None else unpacked_model(method, self._setup.models[model])

    def _train(self, job: TrainingJob, method: Any) -> TrialOutcome:
        examples = examples_of(job.recipes, self._texts)
        model, outcome = _attempt(lambda: packed_model(fit(method, examples, job.seed)), job.seed)
        self._tracker.notice_unseen_writes()
        return TrainingOutcome("ok", outcome.seconds, model=model) if model else outcome

    def _trial(self, job: TrialJob, method: Any, metrics: Mapping[str, Any]) -> Iterator[Message]:
        problem, truth = self._built(job.recipe)
        outcome = _decompose(method, problem, job.seed)
        outcome = replace(outcome, names=job.recipe.real_names(outcome.names))
        self._tracker.notice_unseen_writes()
        if outcome.status == "ok":
            yield Signal.SCORING, outcome
            yield from self._score(metrics, truth, stored_answer(outcome.runs, outcome))
        else:
            yield Signal.FINISHED, outcome

    def _score(
        self, metrics: Mapping[str, Any], truth: Truth, answer: Decomposition
    ) -> Iterator[Message]:
        scores: dict[str, Score] = {}
        errors = []
        for name, metric in metrics.items():
            # Report what is in hand before trying a stranger's metric; the usual ones come first.
            if scores and name not in defaults()["metrics"]:
                yield Signal.SCORING, TrialOutcome("ok", scores=scores)
            self._tracker.work_as(self._setup.metrics[name].key)
            try:
                scores[name] = apply_metric(metric, truth, answer)
            except BaseException as error:
                errors.append(f"The metric '{name}' failed. {_describe(error)}")
        yield Signal.FINISHED, TrialOutcome("ok", error="\n".join(errors) or None, scores=scores)

    def _build(self, recipe: Recipe) -> tuple[Problem, Truth]:
        corpus = self._texts[recipe]
        runs = recipe.true_runs(corpus)
        return recipe.problem(corpus, self._texts.parts_of(recipe.corpus)), truth_from(
            runs, recipe.n_authors, recipe.unit, corpus.changes_only, recipe.samples
        )


def _attempt(work: Callable[[], Any], seed: int) -> tuple[Any, TrialOutcome]:
    """What a method's work gives, if anything, and how it ended."""
    # A plugin that forgets its seed must still not depend on which trials ran before it.
    random.seed(seed)
    np.random.seed(seed)
    started = clock()
    try:
        return work(), TrialOutcome("ok", clock() - started)
    except Unavailable:
        raise
    except Unsupported as error:
        return None, TrialOutcome("skipped", error=str(error))
    except BaseException as error:
        return None, TrialOutcome("failed", clock() - started, _describe(error))


def _decompose(method: Any, problem: Problem, seed: int) -> TrialOutcome:
    own_copy = replace(
        problem, annotations=dict(problem.annotations), samples=dict(problem.samples)
    )
    result, outcome = _attempt(partial(apply_decomposer, method, own_copy, seed), seed)
    return outcome_of(result, problem, outcome.seconds) if outcome.status == "ok" else outcome


def outcome_of(result: Decomposition, problem: Problem, seconds: float | None) -> TrialOutcome:
    """What is stored of an answer that has been checked."""
    result = in_scored_units(result, problem)
    return TrialOutcome(
        "ok",
        seconds,
        diagnostics=_notes_of(result),
        runs=to_runs(result.labels),
        confidence=None if result.confidence is None else pack_confidence(result.confidence),
        p_several=result.p_several,
        verdict=result.verdict,
        names=result.names,
    )


def _describe(error: BaseException) -> str:
    """The cause on the first line, then the traceback."""
    if isinstance(error, ContractError):
        return str(error)
    cause = traceback.format_exception_only(error)[-1].strip()[:1000]
    return f"{cause}\n{''.join(traceback.format_exception(error))[-_LONGEST_ERROR:]}"


def _notes_of(result: Decomposition) -> str | None:
    """As JSON. Notes that cannot be written never cost a trial its labels."""
    try:
        warnings = {"warnings": result.warnings} if result.warnings else {}
        notes = {**(result.diagnostics or {}), **warnings}
        return json.dumps(_plain(notes)) if notes else None
    except Exception as error:
        return json.dumps({"unreadable": f"{type(error).__name__}: {error}"[:1000]})


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        keys = (key if isinstance(key, str) else json.dumps(key) for key in map(_plain, value))
        return dict(zip(keys, map(_plain, value.values()), strict=True))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
