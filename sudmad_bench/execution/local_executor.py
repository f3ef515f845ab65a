"""Running jobs on this machine."""

import os
import pickle
import queue
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from sudmad_bench.errors import InputError
from sudmad_bench.execution.batching import Batcher
from sudmad_bench.execution.jobs import Answer, Answers, Job, WorkerSetup
from sudmad_bench.execution.process import Limits, threads_for
from sudmad_bench.execution.supervisor import Supervisor


@dataclass(frozen=True)
class LocalExecutor:
    workers: int | None
    limits: Limits

    def check(self, setup: WorkerSetup) -> None:
        if os.name != "posix":
            raise InputError("Running experiments needs Linux or macOS. On Windows, use WSL.")

    def execute(self, setup: WorkerSetup, jobs: Iterable[Job]) -> Answers:
        batcher, pickled = Batcher(jobs, seconds=0.05), pickle.dumps(setup)
        count = self.workers or max(1, _cores() // threads_for(self.limits.threads))
        supervisors = [Supervisor(pickled, setup.roster(), self.limits) for _ in range(count)]
        # Bounded, so that workers wait for a slow database instead of filling the memory.
        finished: queue.Queue[list[tuple[int, Answer]] | BaseException | None] = queue.Queue(32)
        stopping = threading.Event()

        def keep_busy(supervisor: Supervisor) -> None:
            try:
                while not stopping.is_set() and (batch := batcher.take()):
                    started = time.perf_counter()
                    for job, answer in zip(batch, supervisor.run(batch), strict=False):
                        batcher.observe(job, time.perf_counter() - started)
                        finished.put([answer])
                        started = time.perf_counter()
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
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
