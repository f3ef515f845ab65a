"""A worker together with the processes that it has started."""

import contextlib
import os
import shutil
import signal

import psutil

from sudmad_bench.plugin.tracking import SCRATCH_VARIABLE


def memory_of_family(worker: psutil.Process) -> int:
    """Bytes, with each page that forked processes share counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [worker, *worker.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                used = member.memory_full_info()
                total += getattr(used, "pss", used.uss)
    return total


def end_family(worker_id: int, scratch: str) -> None:
    """Kill them all, and remove their scratch folder.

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
