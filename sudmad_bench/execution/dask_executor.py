"""Running jobs on a dask.distributed cluster, under the same supervision as on one machine."""

import asyncio
import contextlib
import pickle
import queue
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sudmad_bench.errors import InputError
from sudmad_bench.execution.batching import Batcher
from sudmad_bench.execution.jobs import Answer, Answers, CheckJob, Job, NotRun, Roster, WorkerSetup
from sudmad_bench.execution.process import Limits
from sudmad_bench.execution.supervisor import Supervisor
from sudmad_bench.plugin.dependencies import ABSENT, WRITTEN, path_of, state_of

_WATCH_SECONDS = 1.0


@dataclass(frozen=True)
class DaskExecutor:
    address: str
    limits: Limits

    def check(self, setup: WorkerSetup) -> None:
        """Ask the workers present now. One that joins later is checked at its first trial."""
        with self._client() as client:
            pickled, vet = pickle.dumps(replace(setup, pickled_corpora={})), _vetter(setup.roster())
            answers = client.run(_check, pickled, setup.roster(), on_error="return")
            for worker, answer in answers.items():
                if isinstance(answer, BaseException):
                    raise _unfit(worker, str(answer))
                vet(worker, answer)
                if answer.error:
                    raise _unfit(worker, answer.error)

    def execute(self, setup: WorkerSetup, jobs: Iterable[Job]) -> Answers:
        from distributed import KilledWorker

        batcher, vet = Batcher(jobs, seconds=0.5), _vetter(setup.roster())
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        out: dict[Any, list[Job]] = {}
        with self._client() as client:
            # A task, not scattered data, so that the scheduler can remake it for a new worker.
            key = f"sudmad-setup-{uuid.uuid4().hex}"
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = client.submit(
                    _SharedSetup, key, pickle.dumps(setup), setup.roster(), self.limits, key=key
                )
            window, measured = 0, 0.0
            while True:
                if time.monotonic() - measured > _WATCH_SECONDS:
                    window, measured = 2 + 2 * sum(client.nthreads().values()), time.monotonic()
                while len(out) < window and (batch := batcher.take()):
                    future = client.submit(_run_batch, shared, _Opaque(batch), pure=False)
                    out[future] = batch
                    future.add_done_callback(finished.put)
                if not out:
                    return
                try:
                    future = finished.get(timeout=0.25)
                except queue.Empty:
                    yield []
                    continue
                batch = out.pop(future)
                try:
                    worker, answers = future.result()
                except KilledWorker:
                    lost = NotRun("several Dask workers in turn were lost while running it")
                    yield [(job.number, lost) for job in batch]
                    continue
                for job, (answer, seconds) in zip(batch, answers, strict=True):
                    vet(worker, answer)
                    batcher.observe(job, seconds)
                yield [
                    (job.number, answer) for job, (answer, _) in zip(batch, answers, strict=True)
                ]

    @contextlib.contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            from distributed import Client
            from distributed.client import FutureCancelledError
        except ImportError as error:
            raise InputError(
                "--dask needs the dask extra. In the project's folder: pip install '.[dask]'"
            ) from error
        try:
            client = Client(self.address, timeout=10, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"Cannot reach the Dask scheduler at {self.address}: {error}. Check that it runs."
            ) from error
        try:
            yield client
        except (OSError, FutureCancelledError) as error:
            raise InputError(
                f"Lost the Dask scheduler at {self.address}: {error}. Finished trials are stored;"
                " run the same command again."
            ) from error
        finally:
            client.close()


def _vetter(roster: Roster) -> Callable[[str, Answer], None]:
    """A function that refuses a worker whose files are not those of this machine."""

    @cache
    def state_here(name: str, folder: str) -> str:
        path = path_of(name, folder)
        return state_of(path) if path else ABSENT

    def vet(worker: str, answer: Answer) -> None:
        if isinstance(answer, NotRun):
            raise _unfit(worker, answer.reason)
        for key, used in answer.used.items():
            for name, state in used.items():
                if state != WRITTEN and state_here(name, roster.folders[key]) not in (
                    state,
                    ABSENT,
                ):
                    raise _unfit(worker, f"its {name.partition(':')[2]} differs from the one here")

    return vet


def _unfit(worker: str, reason: str) -> InputError:
    return InputError(
        f"The Dask worker {worker} cannot run this plan: {reason}. Install the same packages there"
        " and restart it."
    )


class _Opaque:
    """Keeps Dask from searching a long list of jobs for tasks."""

    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs


@dataclass(frozen=True)
class _SharedSetup:
    """One run's setup, which the Dask workers hold under `key`."""

    key: str
    pickled_setup: bytes
    roster: Roster
    limits: Limits


_supervisors: dict[str, dict[int, Supervisor]] = {}
_supervisors_lock = threading.Lock()


def _run_batch(run: _SharedSetup, batch: _Opaque) -> tuple[str, list[tuple[Answer, float]]]:
    from distributed import get_worker

    worker = get_worker()
    with _supervisors_lock:
        if run.key not in _supervisors:
            _supervisors[run.key] = {}
            threading.Thread(target=_clean_up_after, args=[run, worker], daemon=True).start()
        supervisor = _supervisors[run.key].setdefault(
            threading.get_ident(), Supervisor(run.pickled_setup, run.roster, run.limits)
        )
    answers, started = [], time.perf_counter()
    for _, answer in supervisor.run(batch.jobs):
        answers.append((answer, time.perf_counter() - started))
        started = time.perf_counter()
    return worker.address, answers


def _clean_up_after(run: _SharedSetup, worker: Any) -> None:
    """Kill the run's processes once its coordinator has gone, however it went."""
    # Dask drops the setup when the client leaves, even under a task that is still running.
    while True:
        time.sleep(_WATCH_SECONDS)
        with _supervisors_lock:
            if run.key not in worker.data:
                for supervisor in _supervisors.pop(run.key).values():
                    supervisor.close()
                return


async def _check(pickled_setup: bytes, roster: Roster) -> Answer:
    # Off the Dask worker's event loop, which must go on sending heartbeats.
    return await asyncio.to_thread(_answer_to_check, pickled_setup, roster)


def _answer_to_check(pickled_setup: bytes, roster: Roster) -> Answer:
    supervisor = Supervisor(pickled_setup, roster, Limits())
    try:
        [(_, answer)] = supervisor.run([CheckJob()])
    finally:
        supervisor.close()
    return answer
