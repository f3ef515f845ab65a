"""Running jobs on a dask.distributed cluster, under the same supervision as on one machine."""

import asyncio
import contextlib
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
from sudmad_bench.execution.executor import Batcher
from sudmad_bench.execution.jobs import Answer, Answers, Job, NotRun, WorkerSetup
from sudmad_bench.execution.process import Limits
from sudmad_bench.execution.supervisor import Supervisor
from sudmad_bench.plugin.dependencies import ABSENT, WRITTEN, path_of, state_of

_WATCH_SECONDS = 1.0


@dataclass(frozen=True)
class DaskExecutor:
    """Runs jobs on the cluster whose scheduler is at `address`."""

    address: str
    limits: Limits

    def check(self, setup: WorkerSetup) -> None:
        """Refuse a cluster whose workers lack the plan's code. Later ones are checked at work."""
        with self._client() as client:
            validate, without_texts = _validator(setup), replace(setup, corpora={})
            replies = client.run(_check, _Opaque(without_texts), on_error="return")
            for worker, answers in replies.items():
                if isinstance(answers, BaseException):
                    raise _unfit(worker, str(answers))
                for answer in answers:
                    validate(worker, answer)
                    if answer.error:
                        raise _unfit(worker, answer.error)

    def execute(self, setup: WorkerSetup, jobs: Iterable[Job]) -> Answers:
        """Yield the answers as they come. Closing the generator ends the run on the cluster."""
        from distributed import KilledWorker

        batcher, validate = Batcher(setup, jobs, seconds=0.5), _validator(setup)
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        out: dict[Any, list[Job]] = {}
        with self._client() as client:
            # A task, not scattered data, so that the scheduler can remake it for a new worker.
            key = f"sudmad-setup-{uuid.uuid4().hex}"
            shared = _submit(client, _SharedSetup, key, _Opaque(setup), self.limits, key=key)
            window, measured = 0, 0.0
            while True:
                if time.monotonic() - measured > _WATCH_SECONDS:
                    window, measured = 2 + 2 * sum(client.nthreads().values()), time.monotonic()
                while len(out) < window and (batch := batcher.take()):
                    future = _submit(client, _run_batch, shared, _Opaque(batch), pure=False)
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
                    worker, answers, seconds = future.result()
                except KilledWorker:
                    lost = NotRun("several Dask workers in turn were lost while running it")
                    yield [(job.number, lost) for job in batch]
                    continue
                for _, answer in answers:
                    validate(worker, answer)
                batcher.observe(batch, seconds)
                yield answers

    @contextlib.contextmanager
    def _client(self) -> Iterator[Any]:
        """Connect to the scheduler, and turn its faults into messages."""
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


def _submit(client: Any, *task: Any, **options: Any) -> Any:
    """Submit a task, without Dask's warning that the texts in it are large."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(*task, **options)


def _validator(setup: WorkerSetup) -> Callable[[str, Answer], None]:
    """Return a function that refuses a worker whose files are not those of this machine."""

    folders = {component.key: component.folder for component in setup.components()}

    @cache
    def state_here(name: str, folder: str) -> str:
        path = path_of(name, folder)
        return state_of(path) if path else ABSENT

    def validate(worker: str, answer: Answer) -> None:
        if isinstance(answer, NotRun):
            raise _unfit(worker, answer.reason)
        for key, used in answer.used.items():
            for name, state in used.items():
                if state != WRITTEN and state_here(name, folders[key]) not in (state, ABSENT):
                    raise _unfit(worker, f"its {name.partition(':')[2]} differs from the one here")

    return validate


def _unfit(worker: str, reason: str) -> InputError:
    """Return the error for a Dask worker that cannot run the plan."""
    return InputError(
        f"The Dask worker {worker} cannot run this plan: {reason}. Install the same packages there"
        " and restart it."
    )


class _Opaque:
    """A wrapper that keeps Dask from searching a large value for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


@dataclass(frozen=True)
class _SharedSetup:
    """One run's setup, which the Dask workers hold under `key`."""

    key: str
    setup: _Opaque
    limits: Limits


_supervisors: dict[str, dict[int, Supervisor]] = {}
_supervisors_lock = threading.Lock()


def _run_batch(run: _SharedSetup, batch: _Opaque) -> tuple[str, list[tuple[int, Answer]], float]:
    """Run jobs on a Dask worker, and return its address, their answers and the seconds taken."""
    from distributed import get_worker

    worker = get_worker()
    with _supervisors_lock:
        if run.key not in _supervisors:
            _supervisors[run.key] = {}
            threading.Thread(target=_clean_up_after, args=[run, worker], daemon=True).start()
        own, thread = _supervisors[run.key], threading.get_ident()
        if thread not in own:
            own[thread] = Supervisor(run.setup.content, run.limits)
    started = time.perf_counter()
    return worker.address, own[thread].run(batch.content), time.perf_counter() - started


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


async def _check(setup: _Opaque) -> list[Answer]:
    """Load each component on a Dask worker, off its event loop, which must send heartbeats."""
    with contextlib.closing(Supervisor(setup.content, Limits())) as supervisor:
        return await asyncio.to_thread(supervisor.load_all)
