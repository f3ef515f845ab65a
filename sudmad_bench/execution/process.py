"""A worker process seen from outside, with limits on its time and memory.

The process pools tried do not fit: the standard one and loky fail every pending task after one
crash, and pebble waits for ever on a worker that exits with status 0 and cannot limit memory.
"""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

import psutil

from sudmad_bench.plugin.tracking import JOURNAL, Journal
from sudmad_bench.store.records import TrialOutcome
from sudmad_bench.support.kernels import numba_environment
from sudmad_bench.support.places import SCRATCH_VARIABLE

DEFAULT_TIMEOUT = 3600.0
_POLL_MILLISECONDS = 20
_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "BLIS", "RAYON")
_THREAD_VARIABLES = (*(f"{name}_NUM_THREADS" for name in _LIBRARIES), "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Limits:
    """What a worker may take for one job, and its number of threads."""

    seconds: float = DEFAULT_TIMEOUT
    memory_bytes: int | None = None
    threads: int | None = None


def threads_for(asked: int | None) -> int:
    """Return the number of threads asked for, or else this machine's `OMP_NUM_THREADS`, or one."""
    usual = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return asked or (usual.isdecimal() and int(usual)) or 1


def _with_threads(asked: int | None) -> dict[str, str]:
    """Return the environment, where a library's own setting yields only to a number asked for."""
    chosen = dict.fromkeys(_THREAD_VARIABLES, str(threads_for(asked)))
    return {**os.environ, **chosen} if asked else {**chosen, **os.environ}


class WorkerLost(Exception):
    """A worker died or broke a limit. `outcome` is that of the job in hand."""

    def __init__(self, outcome: TrialOutcome) -> None:
        super().__init__(outcome.error)
        self.outcome = outcome


class WorkerProcess:
    """A new worker, as the leader of a process group, with a scratch folder and a journal."""

    def __init__(self, threads: int | None = None) -> None:
        self._scratch = scratch = tempfile.mkdtemp(prefix="sudmad-bench-")
        self._journal_file = Path(scratch, JOURNAL).open("w+b")  # noqa: SIM115 - outlives its folder
        self.journal = Journal(self._journal_file)
        self._channel, theirs = Pipe()
        self._crash_log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        descriptors = (theirs.fileno(), self._crash_log.fileno())
        self._process = subprocess.Popen(
            [sys.executable, "-Pu", "-m", "sudmad_bench.execution.worker", *map(str, descriptors)],
            stdin=subprocess.PIPE,
            stdout=2,
            pass_fds=descriptors,
            start_new_session=True,
            env=_with_threads(threads)
            | numba_environment()
            | {
                "PYTHONHASHSEED": "0",
                "PYTHONPATH": os.pathsep.join(str(entry) or "." for entry in sys.path),
                SCRATCH_VARIABLE: scratch,
                # Its temporary files are then no dependencies, and go when it goes.
                "TMPDIR": scratch,
            },
        )
        theirs.close()
        self._watched = psutil.Process(self._process.pid)
        self._readable = select.poll()
        self._readable.register(self._channel, select.POLLIN)
        self._killed = False

    def send(self, message: object) -> None:
        """Send the worker a message."""
        try:
            self._channel.send(message)
        except OSError:
            raise self._death() from None

    def receive(self, limits: Limits) -> Any:
        """Wait for the next message. Raise `WorkerLost` if the worker dies or breaks a limit."""
        deadline = time.monotonic() + limits.seconds
        tick = 0
        while True:
            tick += 1
            arrived = self._readable.poll(_POLL_MILLISECONDS)
            # Finding a plugin's own subprocesses is slow, so it is done less often.
            if limits.memory_bytes and self.memory(tick % 10 == 0) > limits.memory_bytes:
                cause = f"Exceeded the memory limit of {limits.memory_bytes / 2**20:.0f} MB."
                raise WorkerLost(
                    TrialOutcome("failed", error=cause, memory_limit=limits.memory_bytes)
                )
            if arrived:
                try:
                    return self._channel.recv()
                except (EOFError, OSError):
                    raise self._death() from None
            if self._process.poll() is not None and not self._readable.poll(0):
                raise self._death()
            if time.monotonic() > deadline:
                cause = f"Timed out after {limits.seconds:g} seconds."
                raise WorkerLost(TrialOutcome("timeout", error=cause, time_limit=limits.seconds))

    def memory(self, with_children: bool) -> int:
        """Return the bytes that it holds in memory."""
        if with_children:
            return _memory_of_tree(self._watched)
        with contextlib.suppress(psutil.Error):
            return int(self._watched.memory_info().rss)
        return 0

    def kill(self) -> None:
        """Kill it, with every process that it has started."""
        if not self._killed:
            self._killed = True
            kill_process_tree(self._process.pid, self._scratch)
            self._process.wait()
            if self._process.stdin is not None:
                self._process.stdin.close()

    def __del__(self) -> None:
        self._crash_log.close()
        self._journal_file.close()

    def _death(self) -> WorkerLost:
        """Return the error that says how it died."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        code = self._process.returncode
        if code is None:
            cause = "The worker process closed its connection."
        elif code < 0:
            cause = f"The worker process was killed by signal {-code} ({signal.strsignal(-code)})."
        else:
            cause = f"The worker process exited with status {code}."
        self._crash_log.seek(0)
        report = self._crash_log.read().decode(errors="replace")
        return WorkerLost(TrialOutcome("failed", error=f"{cause}\n{report}".strip()))


def _memory_of_tree(worker: psutil.Process) -> int:
    """Return the bytes of a process and its descendants, with each shared page counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [worker, *worker.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                used = member.memory_full_info()
                total += getattr(used, "pss", used.uss)
    return total


def kill_process_tree(worker_id: int, scratch: str) -> None:
    """Kill a worker and every process that it has started, and remove their scratch folder.

    A process may leave the worker's group, or be orphaned, but then it is still known by descent
    or by the scratch folder in its environment.
    """
    members = set()
    with contextlib.suppress(psutil.Error):
        members.update(psutil.Process(worker_id).children(recursive=True))
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(SCRATCH_VARIABLE) == scratch:
                members.add(process)
    for member in members - {psutil.Process()}:
        with contextlib.suppress(psutil.Error):
            member.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(worker_id, signal.SIGKILL)
