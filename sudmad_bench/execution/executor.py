"""Sharing jobs out among supervisors, and running them on this machine."""

import math
import os
import queue
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sudmad_bench.errors import InputError
from sudmad_bench.execution.jobs import Answer, Answers, Job, WorkerSetup
from sudmad_bench.execution.process import Limits, threads_for
from sudmad_bench.execution.supervisor import Supervisor

_LARGEST_BATCH = 200


class Batcher:
    """Hands out one method's jobs at a time, in batches that should take about `seconds`.

    Quick jobs go together, so that messages do not cost more than the work. A slow or untried
    setting goes alone.
    """

    def __init__(self, setup: WorkerSetup, jobs: Iterable[Job], seconds: float) -> None:
        self._seconds = seconds
        self._queues: dict[str, Iterator[Job]] = {"": iter(jobs)}  # Stored labels are read lazily.
        if setup.methods:
            by_method = defaultdict(list)
            for job in self._queues.pop(""):
                by_method[setup.method_name(job)].append(job)
            self._queues = {name: iter(own) for name, own in by_method.items()}
        self._serving: dict[object, str] = {}
        self._expected: dict[str, float] = {}
        self._lock = threading.Lock()

    def take(self, taker: object = None) -> list[Job]:
        """Return the next batch, which is empty once every job is out.

        Another method needs another process, so a taker keeps to its method while that has jobs,
        and then moves to the one that the fewest others serve.
        """
        batch: list[Job] = []
        with self._lock:
            while self._queues and not batch:
                if self._serving.get(taker) not in self._queues:
                    takers = Counter(self._serving.values())
                    self._serving[taker] = min(self._queues, key=takers.__getitem__)
                expected = 0.0
                for job in self._queues[self._serving[taker]]:
                    batch.append(job)
                    expected += self._expected.get(job.method, math.inf)
                    if expected >= self._seconds or len(batch) == _LARGEST_BATCH:
                        break
                else:
                    del self._queues[self._serving[taker]]
        return batch

    def observe(self, batch: Sequence[Job], seconds: float) -> None:
        """Learn from a batch's time: quickly that a setting is slow, and slowly that it is not."""
        for method in {job.method for job in batch}:
            self._expected[method] = max(seconds / len(batch), self._expected.get(method, 0) / 4)


@dataclass(frozen=True)
class LocalExecutor:
    """Runs jobs on this machine, with a thread and a supervisor for each of `workers`."""

    workers: int | None
    limits: Limits

    def check(self, setup: WorkerSetup) -> None:
        """Refuse a machine that cannot run workers."""
        if os.name != "posix":
            raise InputError("Running experiments needs Linux or macOS. On Windows, use WSL.")

    def execute(self, setup: WorkerSetup, jobs: Iterable[Job]) -> Answers:
        """Yield the answers as they come. Closing the generator kills the workers."""
        batcher = Batcher(setup, jobs, seconds=0.05)
        count = self.workers or max(1, _cores() // threads_for(self.limits.threads))
        supervisors = [Supervisor(setup, self.limits) for _ in range(count)]
        # Bounded, so that workers wait for a slow database instead of filling the memory.
        finished: queue.Queue[list[tuple[int, Answer]] | BaseException | None] = queue.Queue(16)
        stopping = threading.Event()

        def keep_busy(supervisor: Supervisor) -> None:
            try:
                while not stopping.is_set() and (batch := batcher.take(supervisor)):
                    started = time.perf_counter()
                    answers = supervisor.run(batch)
                    batcher.observe(batch, time.perf_counter() - started)
                    finished.put(answers)
                finished.put(None)
            except BaseException as error:
                finished.put(error)

        threads = [threading.Thread(target=keep_busy, args=[s], daemon=True) for s in supervisors]
        try:
            for thread in threads:
                thread.start()
            busy = len(threads)
            while busy:
                try:
                    message = finished.get(timeout=0.25)
                except queue.Empty:
                    message = []
                if isinstance(message, BaseException):
                    raise message
                busy -= message is None
                yield message or []
        finally:
            stopping.set()
            for supervisor in supervisors:
                supervisor.close()
            while any(thread.is_alive() for thread in threads):
                try:
                    finished.get(timeout=0.01)
                except queue.Empty:
                    continue


def _cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
