"""What the coordinator sends to a worker process, and what the worker does with it."""

import json
import pickle
import random
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Any

import numpy as np

from sudmad_bench.errors import Unsupported
from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.labels import from_runs, majority_labels, to_runs
from sudmad_bench.model import Corpus, Labels, Problem, Truth
from sudmad_bench.plugin.contract import ContractError, Score, apply_decomposer, apply_metric
from sudmad_bench.plugin.registry import PluginFile, Registry
from sudmad_bench.plugin.shipping import CodeMismatch, Shipment
from sudmad_bench.store.records import StoredLabels, TrialOutcome, truth_from
from sudmad_bench.support.resources import defaults

_LONGEST_ERROR = 20_000


@dataclass(frozen=True)
class WorkerSetup:
    """All that a worker needs besides its jobs: it reads no corpus and no database."""

    plugin_files: Sequence[PluginFile]
    methods: Mapping[str, Shipment]
    metrics: Mapping[str, Shipment]
    pickled_corpora: Mapping[str, bytes]


@dataclass(frozen=True, slots=True)
class TrialJob:
    """`number` is how the coordinator knows the job again."""

    number: int
    method: str
    recipe: Recipe
    seed: int


@dataclass(frozen=True, slots=True)
class ScoringJob:
    number: int
    labels: StoredLabels
    method = ""


@dataclass(frozen=True, slots=True)
class CheckJob:
    """Only asks whether the worker has the plan's code."""

    number = 0
    method = ""


@dataclass(frozen=True, slots=True)
class NotRun:
    """The answer of a worker that lacks the right code. It says nothing about the method."""

    reason: str


Job = TrialJob | ScoringJob | CheckJob
Answer = TrialOutcome | NotRun


class Signal(Enum):
    """What a message from a worker says of the job in hand."""

    WARMING_UP = auto()
    STARTING = auto()
    SCORING = auto()
    """The labels, and any scores so far, come along: they outlive a metric that crashes."""
    FINISHED = auto()


Message = tuple[Signal, Answer | None]


class Workshop:
    """Does jobs, inside a worker process."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._registry = cache(lambda: Registry.discover(setup.plugin_files))
        self._method = cache(lambda label: setup.methods[label].unpack(self._registry()))
        self._metric = cache(lambda label: setup.metrics[label].unpack(self._registry()))
        self._parts = cache(lambda name: pickle.loads(setup.pickled_corpora[name]))
        self._warmed_up: set[str] = set()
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
            methods = {label: self._method(label) for label in wanted}
        except CodeMismatch as error:
            yield Signal.FINISHED, NotRun(str(error))
            return
        if isinstance(job, CheckJob):
            yield Signal.FINISHED, TrialOutcome("ok")
        elif isinstance(job, ScoringJob):
            yield Signal.SCORING, TrialOutcome("ok")
            yield from _score(metrics, job.labels.truth(), from_runs(job.labels.predicted_runs))
        else:
            yield from self._trial(job, methods[job.method], metrics)

    def _trial(self, job: TrialJob, method: Any, metrics: Mapping[str, Any]) -> Iterator[Message]:
        if method.name not in self._warmed_up:
            yield Signal.WARMING_UP, None
            try:
                method.warm_up()
            except BaseException as error:
                yield Signal.FINISHED, TrialOutcome("failed", error=_describe(error))
                return
            self._warmed_up.add(method.name)
            self._built(job.recipe)
            yield Signal.STARTING, None
        problem, truth = self._built(job.recipe)
        outcome = _decompose(method, problem, job.seed)
        if outcome.status == "ok":
            yield Signal.SCORING, outcome
            yield from _score(metrics, truth, from_runs(outcome.runs))
        else:
            yield Signal.FINISHED, outcome

    def _build(self, recipe: Recipe) -> tuple[Problem, Truth]:
        corpus: Corpus = self._parts(recipe.corpus)[recipe.part]
        runs = recipe.true_runs(corpus)
        return recipe.problem(corpus), truth_from(
            runs, recipe.n_authors, recipe.unit, corpus.changes_only
        )


def _decompose(method: Any, problem: Problem, seed: int) -> TrialOutcome:
    # A plugin that forgets its seed must still not depend on which trials ran before it.
    random.seed(seed)
    np.random.seed(seed)
    own_copy = replace(problem, annotations=dict(problem.annotations))
    started = time.perf_counter()
    try:
        result = apply_decomposer(method, own_copy, seed)
        seconds = time.perf_counter() - started
        notes = {**result.diagnostics, **({"warnings": result.warnings} if result.warnings else {})}
        diagnostics = _as_json(notes) if notes else None
    except Unsupported as error:
        return TrialOutcome("skipped", error=str(error))
    except BaseException as error:
        return TrialOutcome("failed", time.perf_counter() - started, _describe(error))
    labels = result.labels
    if problem.documents is not None:
        labels = majority_labels(labels, problem.documents)
    return TrialOutcome("ok", seconds, diagnostics=diagnostics, runs=to_runs(labels))


def _score(metrics: Mapping[str, Any], truth: Truth, labels: Labels) -> Iterator[Message]:
    scores: dict[str, Score] = {}
    errors = []
    for name, metric in metrics.items():
        # Report what is in hand before trying a stranger's metric; the usual ones come first.
        if scores and name not in defaults()["metrics"]:
            yield Signal.SCORING, TrialOutcome("ok", scores=scores)
        try:
            scores[name] = apply_metric(metric, truth, labels)
        except BaseException as error:
            errors.append(f"The metric '{name}' failed. {_describe(error)}")
    yield Signal.FINISHED, TrialOutcome("ok", error="\n".join(errors) or None, scores=scores)


def _describe(error: BaseException) -> str:
    """The cause on the first line, then the traceback."""
    if isinstance(error, ContractError):
        return str(error)
    cause = traceback.format_exception_only(error)[-1].strip()[:1000]
    return f"{cause}\n{''.join(traceback.format_exception(error))[-_LONGEST_ERROR:]}"


def _as_json(notes: Mapping[str, Any]) -> str:
    loose = json.dumps(notes, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    return json.dumps(json.loads(loose, parse_constant=lambda _: None))
