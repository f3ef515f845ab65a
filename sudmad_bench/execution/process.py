"""A worker process seen from outside, with limits on its time and memory.

The process pools tried do not fit: the standard one and loky fail every pending task after one
crash, and pebble waits for ever on a worker that exits with status 0 and cannot limit memory.
"""

import contextlib
import os
import shutil
import signal
import socket
import struct
import sys
import tempfile
import time
from dataclasses import dataclass
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Any

import psutil

from sudmad_bench.execution.forkserver import NUMBER, kill_process_tree, request_worker
from sudmad_bench.plugin.tracking import JOURNAL, Journal
from sudmad_bench.store.records import TrialOutcome
from sudmad_bench.support.kernels import numba_environment

DEFAULT_TIMEOUT = 3600.0
START_SECONDS = 600
_POLL_SECONDS = 0.02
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


def _environment(threads: int | None) -> dict[str, str]:
    """Return a worker's environment. A library's own setting yields only to `threads` asked for."""
    chosen = dict.fromkeys(_THREAD_VARIABLES, str(threads_for(threads)))
    here = psutil.Process().cwd()
    path = os.pathsep.join(str(Path(here, entry)) for entry in sys.path)
    return {
        **({**os.environ, **chosen} if threads else {**chosen, **os.environ}),
        **numba_environment(),
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": path,
    }


class WorkerLost(Exception):
    """A worker died or broke a limit. `outcome` is that of the job in hand."""

    def __init__(self, outcome: TrialOutcome) -> None:
        super().__init__(outcome.error)
        self.outcome = outcome


class WorkerProcess:
    """A new worker, as the leader of a process group, with a scratch folder and a journal."""

    def __init__(self, method: str, limits: Limits) -> None:
        self._scratch = scratch = tempfile.mkdtemp(prefix="sudmad-bench-")
        self._journal_file = Path(scratch, JOURNAL).open("w+b")  # noqa: SIM115 - outlives its folder
        self.journal = Journal(self._journal_file)
        self._channel, theirs = Pipe()
        self._crash_log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._keeper, lifeline = socket.socketpair()
        self._killed = False
        try:
            with theirs, lifeline:
                files = [each.fileno() for each in (lifeline, theirs, self._crash_log)]
                # Another method's libraries must not count against a limit on memory.
                sharing = None if limits.memory_bytes else method
                request_worker(_environment(limits.threads), sharing, scratch, files)
            self._keeper.settimeout(START_SECONDS)
            [self._id] = NUMBER.unpack(self._keeper.recv(NUMBER.size))
        except (OSError, struct.error) as error:
            shutil.rmtree(scratch)
            cause = (
                error if isinstance(error, OSError) else "Python ended as it loaded sudmad-bench"
            )
            raise WorkerLost(TrialOutcome("failed", error=f"{cause}.")) from None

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
            ready = wait([self._channel, self._keeper], _POLL_SECONDS)
            # Finding a plugin's own subprocesses is slow, so it is done less often.
            if limits.memory_bytes and self.memory(tick % 10 == 0) > limits.memory_bytes:
                cause = f"Exceeded the memory limit of {limits.memory_bytes / 2**20:.0f} MB."
                raise WorkerLost(
                    TrialOutcome("failed", error=cause, memory_limit=limits.memory_bytes)
                )
            if self._channel in ready:
                try:
                    return self._channel.recv()
                except (EOFError, OSError):
                    raise self._death() from None
            if ready:
                raise self._death()
            if time.monotonic() > deadline:
                cause = f"Timed out after {limits.seconds:g} seconds."
                raise WorkerLost(TrialOutcome("timeout", error=cause, time_limit=limits.seconds))

    def memory(self, with_children: bool) -> int:
        """Return the bytes that it holds in memory."""
        with contextlib.suppress(psutil.Error):
            worker = psutil.Process(self._id)
            return _memory_of_tree(worker) if with_children else int(worker.memory_info().rss)
        return 0

    def kill(self) -> None:
        """Kill it, with every process that it has started."""
        if not self._killed:
            self._killed = True
            kill_process_tree(self._id, self._scratch)
            wait([self._keeper])
            with contextlib.suppress(OSError):
                self._keeper.send(b".")  # The keeper has nothing left to kill.

    def __del__(self) -> None:
        self._keeper.close()
        self._crash_log.close()
        self._journal_file.close()

    def _death(self) -> WorkerLost:
        """Return the error that says how it died."""
        status = self._keeper.recv(NUMBER.size) if wait([self._keeper], 2) else b""
        [code] = NUMBER.unpack(status) if status else [None]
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
