"""A worker process seen from outside, with limits on its time and memory.

The process pools tried do not fit: the standard one and loky fail every pending task after one
crash, and pebble waits for ever on a worker that exits with status 0 and cannot limit memory.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from typing import Any

import psutil

from sudmad_bench.execution.family import end_family, memory_of_family
from sudmad_bench.plugin.journal import Journal
from sudmad_bench.plugin.tracking import SCRATCH_VARIABLE
from sudmad_bench.store.records import Status

DEFAULT_TIMEOUT = 3600.0
_POLL_MILLISECONDS = 20
_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "BLIS", "RAYON")
_THREAD_VARIABLES = (*(f"{name}_NUM_THREADS" for name in _LIBRARIES), "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Limits:
    seconds: float = DEFAULT_TIMEOUT
    memory_bytes: int | None = None
    threads: int | None = None


def threads_for(asked: int | None) -> int:
    """What was asked for, or else what this machine's `OMP_NUM_THREADS` says, or else one."""
    usual = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return asked or (usual.isdecimal() and int(usual)) or 1


def _with_threads(asked: int | None) -> dict[str, str]:
    """The environment, in which a library's own setting yields only to a number asked for."""
    chosen = dict.fromkeys(_THREAD_VARIABLES, str(threads_for(asked)))
    return {**os.environ, **chosen} if asked else {**chosen, **os.environ}


class WorkerLost(Exception):
    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class WorkerProcess:
    def __init__(self, folders: Mapping[str, str], threads: int | None = None) -> None:
        self.journal = Journal(folders)
        scratch = self.journal.scratch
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
            | {
                "PYTHONHASHSEED": "0",
                "PYTHONPATH": os.pathsep.join(str(entry) or "." for entry in [scratch, *sys.path]),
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

    def send(self, pickled: bytes) -> None:
        try:
            self._channel.send_bytes(pickled)
        except OSError:
            raise self._death() from None

    def receive(self, limits: Limits) -> Any:
        deadline = time.monotonic() + limits.seconds
        tick = 0
        while True:
            tick += 1
            arrived = self._readable.poll(_POLL_MILLISECONDS)
            # Finding a plugin's own subprocesses is slow, so it is done less often.
            if limits.memory_bytes and self.memory(tick % 10 == 0) > limits.memory_bytes:
                megabytes = limits.memory_bytes / 2**20
                raise WorkerLost("failed", f"Exceeded the memory limit of {megabytes:.0f} MB.")
            if arrived:
                try:
                    return self._channel.recv()
                except (EOFError, OSError):
                    raise self._death() from None
            if self._process.poll() is not None and not self._readable.poll(0):
                raise self._death()
            if time.monotonic() > deadline:
                raise WorkerLost("timeout", f"Timed out after {limits.seconds:g} seconds.")

    def memory(self, with_children: bool) -> int:
        """Resident bytes."""
        if with_children:
            return memory_of_family(self._watched)
        with contextlib.suppress(psutil.Error):
            return int(self._watched.memory_info().rss)
        return 0

    def kill(self) -> None:
        if not self._killed:
            self._killed = True
            end_family(self._process.pid, self.journal.scratch)
            self._process.wait()
            if self._process.stdin is not None:
                self._process.stdin.close()

    def __del__(self) -> None:
        self._crash_log.close()

    def _death(self) -> WorkerLost:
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
        return WorkerLost(
            "failed", f"{cause}\n{self._crash_log.read().decode(errors='replace')}".strip()
        )
