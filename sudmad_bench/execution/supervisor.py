"""Getting an answer for every job from a worker that may hang, crash or eat memory."""

import pickle
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sudmad_bench.errors import InputError, Unavailable
from sudmad_bench.execution.jobs import Answer, CheckJob, Job, NotRun, Roster, Signal
from sudmad_bench.execution.process import Limits, WorkerLost, WorkerProcess
from sudmad_bench.store.records import TrialOutcome

_START_SECONDS = 600
_SCORING_SECONDS = 10


class Supervisor:
    """Keeps one worker process, and replaces it whenever a job takes it down."""

    def __init__(self, pickled_setup: bytes, roster: Roster, limits: Limits) -> None:
        self._pickled_setup, self._roster, self._limits = pickled_setup, roster, limits
        self._folder = ""
        self._worker: WorkerProcess | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Answer]]:
        """Each job's number and answer, in order. Ends early if the supervisor is closed."""
        for folder, alike in groupby(jobs, lambda job: self._roster.folders.get(job.method, "")):
            # A pool that one plugin left behind would lend its helpers to the next.
            if folder and self._folder not in ("", folder):
                self._discard()
            self._folder = folder or self._folder
            yield from self._run(deque(alike))

    def _run(self, waiting: deque[Job]) -> Iterator[tuple[int, Answer]]:
        second_try = None
        while waiting:
            labelled: TrialOutcome | None = None
            started = time.monotonic()
            try:
                worker = self._worker or self._start()
                worker.send(pickle.dumps(list(waiting)))
                signal = Signal.STARTING
                while waiting:
                    started = time.monotonic()
                    signal, answer, position = worker.receive(self._limits_after(signal))
                    if signal is Signal.UNAVAILABLE:
                        self._discard()
                        raise Unavailable(answer.reason)
                    if labelled is not None:
                        answer = replace(labelled, scores=answer.scores, error=answer.error)
                    labelled = answer if signal is Signal.SCORING else None
                    if signal is Signal.FINISHED:
                        yield self._with_uses(waiting.popleft(), answer, worker, position)
            except WorkerLost as lost:
                self._discard()
                if self._closed:
                    return
                # An earlier trial's leak, or a signal from outside, is not this trial's fault.
                if lost.status == "failed" and second_try is not waiting[0]:
                    second_try = waiting[0]
                    continue
                answer = TrialOutcome(lost.status, time.monotonic() - started, str(lost))
                if labelled is not None:
                    answer = replace(labelled, error=f"Scoring failed. {lost}")
                yield self._with_uses(waiting.popleft(), answer, worker, None)
            except _CannotStart as error:
                self._discard()
                if not self._closed:
                    yield from ((job.number, NotRun(str(error))) for job in waiting)
                return

    def close(self) -> None:
        """Kill the worker now. Safe from any thread."""
        with self._lock:
            self._closed = True
            if self._worker is not None:
                self._worker.kill()

    def _with_uses(
        self, job: Job, answer: Answer, worker: WorkerProcess, position: int | None
    ) -> tuple[int, Answer]:
        if isinstance(answer, NotRun):
            return job.number, answer
        worker.journal.read(position)
        keys = [*filter(None, [job.method]), *self._roster.metrics]
        used = self._roster.folders if isinstance(job, CheckJob) else keys
        return job.number, replace(answer, used={k: worker.journal.dependencies(k) for k in used})

    def _limits_after(self, signal: Signal) -> Limits:
        """A short time-out is meant for the method, not for its imports or for the metrics."""
        least = {Signal.WARMING_UP: _START_SECONDS, Signal.SCORING: _SCORING_SECONDS}.get(signal, 0)
        return (
            self._limits if self._limits.seconds >= least else replace(self._limits, seconds=least)
        )

    def _start(self) -> WorkerProcess:
        for last_try in (False, True):
            with self._lock:
                if self._closed:
                    break
                self._worker = worker = WorkerProcess(self._roster.folders, self._limits.threads)
            try:
                worker.send(self._pickled_setup)
                fault = worker.receive(Limits(_START_SECONDS))
            except WorkerLost as lost:
                fault = str(lost)
            if fault is None:
                _refuse_if_over(worker, self._limits)
                return worker
            self._discard()
            if last_try:
                raise _CannotStart(f"a worker process could not start: {fault}")
        raise _CannotStart

    def _discard(self) -> None:
        with self._lock:
            if self._worker is not None:
                self._worker.kill()
                self._worker = None


class _CannotStart(Exception):
    pass


def _refuse_if_over(worker: WorkerProcess, limits: Limits) -> None:
    if limits.memory_bytes is not None and (idle := worker.memory(False)) > limits.memory_bytes:
        raise InputError(
            f"An idle worker takes {idle / 2**20:.0f} MB, which is over the memory limit. Raise it."
        )
