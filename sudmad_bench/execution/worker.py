"""The program of a worker process, which serves one method, or the metrics of one plugin."""

import contextlib
import faulthandler
import os
import pickle
import random
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from sudmad_bench.errors import Unavailable, Unsupported
from sudmad_bench.execution.forkserver import serve
from sudmad_bench.execution.jobs import (
    Job,
    NotRun,
    Reply,
    ScoringJob,
    Signal,
    TrainingJob,
    TrainingOutcome,
    TrialJob,
    WorkerSetup,
)
from sudmad_bench.execution.outcomes import outcome_of
from sudmad_bench.execution.preloading import Preloader
from sudmad_bench.experiment.recipes import GroupTexts, Recipe, examples_of
from sudmad_bench.model import Problem
from sudmad_bench.plugin import tracking
from sudmad_bench.plugin.configured import CodeMismatch, Portable
from sudmad_bench.plugin.contract import (
    ContractError,
    apply_decomposer,
    apply_metric,
    fit,
    packed_model,
    unpacked_model,
)
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.store.features import Reuse, clock, join_run
from sudmad_bench.store.records import StoredLabels, TrialOutcome, TrueRun
from sudmad_bench.support.collector import collecting_rarely
from sudmad_bench.support.places import SCRATCH_VARIABLE

_LONGEST_ERROR = 20_000


def main() -> None:
    """Become a worker, take a setup from the supervisor, and do its jobs until it goes."""
    preloader = Preloader()
    channel_descriptor, crash_log_descriptor = serve(preloader)
    np.random.seed()  # Or every worker would draw the numbers of the process that forked it.
    for descriptor in (channel_descriptor, crash_log_descriptor):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(crash_log_descriptor, all_threads=False)
    tracking.track_subprocesses(os.environ[SCRATCH_VARIABLE])
    channel, own_id, tracker = Connection(channel_descriptor), os.getpid(), tracking.tracker()
    with contextlib.suppress(EOFError, ConnectionError):
        worker = Worker(channel.recv())
        channel.send(None)
        while True:
            for job in channel.recv():
                for reply in worker.do(job):
                    if os.getpid() != own_id:
                        return  # A plugin forked, and its child came back here.
                    preloader.note_imports()
                    channel.send((reply, tracker.flush()))


class Worker:
    """Does jobs, and keeps what they share: components, models and corpora."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._texts = GroupTexts(cache(lambda name: pickle.loads(setup.corpora[name])))
        self._built: dict[Recipe, tuple[Problem, list[TrueRun], bool]] = {}
        self._lifetime = contextlib.ExitStack()
        self._components: dict[str, Any] = {}
        self._warmed_up: set[str] = set()
        self._ready: dict[tuple[str, int | None], Any] = {}

    def do(self, job: Job) -> Iterator[Reply]:
        """Yield the replies to one job, of which the last has its answer."""
        setup = self._setup
        wanted = [setup.methods[job.method]] if job.method else setup.metrics.values()
        try:
            if missing := [each for each in wanted if each.key not in self._components]:
                yield Reply(Signal.WARMING_UP)
                self._components |= {each.key: self._load(each) for each in missing}
                yield Reply(Signal.STARTING)
            if isinstance(job, TrialJob | TrainingJob):
                yield from self._run(job)
            elif isinstance(job, ScoringJob):
                yield Reply(Signal.FINISHED, self._score(job.labels))
            else:
                yield Reply(Signal.FINISHED, TrialOutcome("ok"))
        except CodeMismatch as error:
            yield Reply(Signal.FINISHED, NotRun(str(error)))
        except Unavailable as error:
            yield Reply(Signal.UNAVAILABLE, NotRun(str(error)))

    def _load(self, portable: Portable) -> Any:
        """Rebuild a component, and stay in its plugin's folder, since no other plugin will come."""
        self._work_for(portable)
        with collecting_rarely():
            component = portable.unpack()
        self._lifetime.enter_context(in_plugin_folder(component))
        tracking.tracker().note_named(vars(component), portable.key)
        return component

    def _work_for(self, portable: Portable) -> None:
        """Tell the feature cache which setting is at work."""
        reuse = self._setup.reuse.get(portable.name, Reuse.CHECK_SOME)
        join_run(self._setup.run, portable.key, reuse)

    def _run(self, job: TrialJob | TrainingJob) -> Iterator[Reply]:
        """Train or run a method, first preparing it outside the time limit if that is needed."""
        self._work_for(self._setup.methods[job.method])
        wanted = (job.method, job.model if isinstance(job, TrialJob) else None)
        if wanted not in self._ready:
            yield Reply(Signal.WARMING_UP)
            ready, outcome = _attempt(partial(self._prepare, *wanted), 0)
            if outcome.status != "ok":
                yield Reply(Signal.FINISHED, replace(outcome, seconds=None))
                return
            self._ready[wanted] = ready
            if isinstance(job, TrialJob):
                self._build(job)
            yield Reply(Signal.STARTING)
        method = self._ready[wanted]
        yield self._trial(job, method) if isinstance(job, TrialJob) else self._train(job, method)

    def _prepare(self, key: str, model: int | None) -> Any:
        """Return a method that has warmed up, joined to its model if it has one."""
        method = self._components[key]
        if key not in self._warmed_up:
            with collecting_rarely():
                method.warm_up()
            self._warmed_up.add(key)
        return method if model is None else unpacked_model(method, self._setup.models[model])

    def _train(self, job: TrainingJob, method: Any) -> Reply:
        """Train a model."""
        examples = examples_of(job.recipes, self._texts)
        model, outcome = _attempt(lambda: packed_model(fit(method, examples, job.seed)), job.seed)
        trained = TrainingOutcome("ok", outcome.seconds, model=model) if model else outcome
        return Reply(Signal.FINISHED, trained)

    def _trial(self, job: TrialJob, method: Any) -> Reply:
        """Run a method on one problem."""
        recipe, (problem, truth, changes_only) = job.recipe, self._build(job)
        own_copy = replace(
            problem, annotations=dict(problem.annotations), samples=dict(problem.samples)
        )
        result, outcome = _attempt(partial(apply_decomposer, method, own_copy, job.seed), job.seed)
        if outcome.status != "ok":
            return Reply(Signal.FINISHED, outcome)
        result = replace(result, names=recipe.real_names(result.names))
        outcome = outcome_of(result, problem, outcome.seconds)
        labels = StoredLabels(
            trial_id=job.number,
            predicted_runs=list(outcome.runs),
            true_runs=truth,
            n_authors=recipe.n_authors,
            unit=recipe.unit,
            changes_only=changes_only,
            confidence=outcome.confidence,
            p_several=outcome.p_several,
            verdict=outcome.verdict,
            names=outcome.names,
            samples=recipe.samples,
        )
        return Reply(Signal.FINISHED, outcome, labels)

    def _score(self, labels: StoredLabels) -> TrialOutcome:
        """Apply each metric. One that fails leaves its error, and the others their scores."""
        truth, answer = labels.truth(), labels.answer()
        scores, errors = {}, []
        for label, metric in self._setup.metrics.items():
            try:
                if not metric.is_built_in:
                    self._work_for(metric)
                scores[label] = apply_metric(self._components[metric.key], truth, answer)
            except BaseException as error:
                errors.append(f"The metric '{label}' failed. {_describe(error)}")
        return TrialOutcome("ok", error="\n".join(errors) or None, scores=scores)

    def _build(self, job: TrialJob) -> tuple[Problem, list[TrueRun], bool]:
        """Return a problem, its true runs and whether they are only changes. The last is kept."""
        if (recipe := job.recipe) not in self._built:
            parts = job.parts or self._texts.parts_of(recipe.corpus)
            text = parts[0].only(recipe.authors) if job.parts else self._texts[recipe]
            built = recipe.problem(text, parts), recipe.true_runs(text), text.changes_only
            self._built = {recipe: built}
        return self._built[recipe]


def _attempt(work: Callable[[], Any], seed: int) -> tuple[Any, TrialOutcome]:
    """Call a method's code, and return what it gave, if anything, and how it ended."""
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


def _describe(error: BaseException) -> str:
    """Return the cause of an error on the first line, and then its traceback."""
    if isinstance(error, ContractError):
        return str(error)
    cause = traceback.format_exception_only(error)[-1].strip()[:1000]
    return f"{cause}\n{''.join(traceback.format_exception(error))[-_LONGEST_ERROR:]}"


if __name__ == "__main__":
    main()
