"""Getting an answer for every job from workers that may hang, crash or eat memory."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sudmad_bench.errors import InputError, Unavailable
from sudmad_bench.execution.jobs import (
    Answer,
    Job,
    LoadingJob,
    NotRun,
    Reply,
    ScoringJob,
    Signal,
    WorkerSetup,
)
from sudmad_bench.execution.process import START_SECONDS, Limits, WorkerLost, WorkerProcess
from sudmad_bench.plugin.configured import Portable
from sudmad_bench.store.records import TrialOutcome

_SCORING_SECONDS = 10


class Supervisor:
    """Runs jobs in one worker for the method in hand, and one for each plugin's metrics.

    What a worker uses is then its components' alone, and a metric that crashes costs no labels.
    """

    def __init__(self, setup: WorkerSetup, limits: Limits) -> None:
        self._setup = setup
        self._method = ""
        self._runner = _SupervisedWorker(replace(setup, metrics={}), limits)
        by_plugin: dict[object, dict[str, Portable]] = defaultdict(dict)
        for label, metric in setup.metrics.items():
            by_plugin[None if metric.is_built_in else metric.source][label] = metric
        # A short time-out is meant for the method, and not for the metrics.
        limits = replace(limits, seconds=max(limits.seconds, _SCORING_SECONDS))
        self._scorers = [
            _SupervisedWorker(WorkerSetup({}, metrics, run=setup.run, reuse=setup.reuse), limits)
            for metrics in by_plugin.values()
        ]

    def run(self, jobs: Sequence[Job]) -> list[tuple[int, Answer]]:
        """Return each job's number and answer, in order. Some are missing if it is closed."""
        answers: list[Answer] = []
        to_score: dict[int, Job] = {}
        for place, (job, reply) in enumerate(zip(jobs, self._replies(jobs), strict=False)):
            answers.append(reply.answer or TrialOutcome("ok"))
            if reply.labels or not job.method:
                to_score[place] = ScoringJob(job.number, reply.labels) if reply.labels else job
        for scorer in self._scorers:
            replies = list(scorer.run(list(to_score.values())))
            if len(replies) < len(to_score):
                return []
            for place, reply in zip(to_score, replies, strict=True):
                answers[place] = _with_scores(answers[place], reply.answer)
        return [(job.number, answer) for job, answer in zip(jobs, answers, strict=False)]

    def load_all(self) -> list[Answer]:
        """Have a worker load each component, to show whether this machine has the plan's code."""
        jobs = [*map(LoadingJob, self._setup.methods), LoadingJob()]
        return [answer for _, answer in self.run(jobs)]

    def close(self) -> None:
        """Kill the workers now. This is safe from any thread."""
        for worker in (self._runner, *self._scorers):
            worker.close()

    def _replies(self, jobs: Sequence[Job]) -> Iterator[Reply]:
        """Yield each job's reply from its method's worker, or an empty one if it has no method."""
        for name, alike in groupby(jobs, self._setup.method_name):
            if not name:
                yield from (Reply(Signal.FINISHED) for _ in alike)
                continue
            if name != self._method:
                self._runner.discard()
                self._method = name
            yield from self._runner.run(list(alike))


class _SupervisedWorker:
    """Keeps one worker process, and replaces it whenever a job takes it down."""

    def __init__(self, setup: WorkerSetup, limits: Limits) -> None:
        self._setup, self._limits = setup, limits
        self._warm_up_limits = replace(limits, seconds=max(limits.seconds, START_SECONDS))
        self._process: WorkerProcess | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, jobs: Sequence[Job]) -> Iterator[Reply]:
        """Yield each job's last reply, in order. It ends early if the worker is closed."""
        waiting, second_try = deque(jobs), None
        while waiting:
            started = time.monotonic()
            try:
                process = self._started(self._setup.method_name(waiting[0]))
                process.send(list(waiting))
                limits = self._limits
                while waiting:
                    started = time.monotonic()
                    reply, position = process.receive(limits)
                    if reply.signal is Signal.UNAVAILABLE:
                        self.discard()
                        raise Unavailable(reply.answer.reason)
                    warming_up = reply.signal is Signal.WARMING_UP
                    limits = self._warm_up_limits if warming_up else self._limits
                    if reply.signal is Signal.FINISHED:
                        yield self._with_dependencies(waiting.popleft(), reply, process, position)
            except WorkerLost as lost:
                self.discard()
                if self._closed:
                    return
                # An earlier trial's leak, or a signal from outside, is not this trial's fault.
                if lost.outcome.status == "failed" and second_try is not waiting[0]:
                    second_try = waiting[0]
                    continue
                outcome = replace(lost.outcome, seconds=time.monotonic() - started)
                reply = Reply(Signal.FINISHED, outcome)
                yield self._with_dependencies(waiting.popleft(), reply, process, None)
            except _CannotStart as error:
                if not self._closed:
                    yield from (Reply(Signal.FINISHED, NotRun(str(error))) for _ in waiting)
                return

    def discard(self) -> None:
        """Kill the process, so that the next job has a new one."""
        with self._lock:
            if self._process is not None:
                self._process.kill()
                self._process = None

    def close(self) -> None:
        """Kill the process, and start no other."""
        self._closed = True
        self.discard()

    def _started(self, method: str) -> WorkerProcess:
        """Return a process that has its setup. One that fails to start is given a second try."""
        fault = ""
        for _ in range(2):
            try:
                with self._lock:
                    if self._closed:
                        break
                    if self._process is not None:
                        return self._process
                    process = self._process = WorkerProcess(method, self._limits)
                process.send(self._setup)
                process.receive(Limits(START_SECONDS))
            except WorkerLost as lost:
                fault = str(lost)
                self.discard()
                continue
            limit = self._limits.memory_bytes
            if limit is not None and (idle := process.memory(with_children=False)) > limit:
                self.discard()
                raise InputError(
                    f"An idle worker takes {idle / 2**20:.0f} MB, which is over the memory limit."
                    " Raise it."
                )
            return process
        raise _CannotStart(f"a worker process could not start: {fault}")

    def _with_dependencies(
        self, job: Job, reply: Reply, process: WorkerProcess, position: int | None
    ) -> Reply:
        """Add to an answer what its components had used by this place in the journal."""
        if not isinstance(reply.answer, TrialOutcome):
            return reply
        process.journal.read(position)
        served = [self._setup.methods[job.method]] if job.method else self._setup.metrics.values()
        used = {each.key: process.journal.dependencies(each.key, each.folder) for each in served}
        return reply._replace(answer=replace(reply.answer, used=used))


class _CannotStart(Exception):
    """No worker process could be had."""


def _with_scores(answer: Answer, scored: Answer | None) -> Answer:
    """Add one worker's scores to an answer. If that worker failed, the labels are still kept."""
    if not isinstance(answer, TrialOutcome) or scored is None:
        return answer
    if isinstance(scored, NotRun):
        return scored
    error = scored.error if scored.status == "ok" else f"Scoring failed. {scored.error}"
    return replace(
        answer,
        scores={**answer.scores, **scored.scores},
        error="\n".join(filter(None, [answer.error, error])) or None,
        used={**answer.used, **scored.used},
    )
