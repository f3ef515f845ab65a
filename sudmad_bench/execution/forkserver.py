"""Starting workers quickly, by forking each from a process that has imported the libraries.

That server never loads a plugin or runs a job, so each worker is as clean as a new interpreter.
The standard fork server does not fit: it runs the user's script again, and keeps the environment
and the code with which it began.

    coordinator -> server -> a keeper for each worker -> worker
"""

import atexit
import contextlib
import ctypes
import importlib
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import NoReturn

import psutil

from sudmad_bench.execution.preloading import Preloader
from sudmad_bench.support.digests import digest
from sudmad_bench.support.places import SCRATCH_VARIABLE

NUMBER = struct.Struct("i")
"""The form in which a keeper sends its worker's id, and later its exit status."""


class ForkServer:
    """The coordinator's side of a server. Libraries read its `environment` as they load."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.requests, theirs = socket.socketpair()
        command = [sys.executable, "-Pu", "-m", "sudmad_bench.execution.worker"]
        with theirs:
            self.process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=2,
                cwd="/",
                env=environment,
                start_new_session=True,
            )

    def stop(self) -> None:
        """End the server. Its workers go on."""
        self.requests.close()
        self.process.wait()


_server: ForkServer | None = None
_lock = threading.Lock()


def request_worker(
    environment: Mapping[str, str], method: str | None, scratch: str, files: Sequence[int]
) -> None:
    """Ask for a worker. `files` are its keeper's socket, and then those for `worker.main`.

    If `method` is None, the worker holds no library on account of any earlier one.
    """
    global _server
    name = os.fsencode(scratch)
    # The server keeps room for each worker's folder. Another filler makes it another server.
    environment = {**environment, SCRATCH_VARIABLE: ("-" if method is None else "+") * len(name)}
    request = name + digest(scratch if method is None else method).encode()
    with _lock, contextlib.ExitStack() as opened:
        if not _server or _server.environment != environment or _server.process.poll() is not None:
            _stop_server()
            _server = ForkServer(environment)
        opened.callback(os.close, folder := os.open(".", getattr(os, "O_PATH", os.O_RDONLY)))
        socket.send_fds(_server.requests, [request], [folder, 2, *files])


@atexit.register
def _stop_server() -> None:
    """End this process's server, if it has one."""
    if _server:
        _server.stop()


def _disown_server() -> None:
    """Keep a fork of the user's process from holding the server open, or waiting for its lock."""
    global _lock
    _lock = threading.Lock()
    _stop_server()  # It is no child of this process, which therefore does not wait.


if os.name == "posix":
    os.register_at_fork(after_in_child=_disown_server)


def serve(preloader: Preloader) -> list[int]:
    """Fork a worker for each request until the coordinator goes.

    Only a worker returns from here, with its files.
    """
    requests, size = socket.socket(fileno=0), len(os.environ[SCRATCH_VARIABLE])
    signal.signal(signal.SIGCHLD, _reap)
    while True:
        select.select([requests], [], [])
        if preloader.is_outdated():
            os.execv(sys.executable, sys.orig_argv)  # The request waits for the new code.
        request, files, _, _ = socket.recv_fds(requests, size + len(digest("")), 5)
        if not request:
            os._exit(0)
        preloader.prepare(request[size:].decode())
        if os.fork() == 0:
            requests.detach()
            return _fork_worker(request[:size], *files)
        for file in files:
            os.close(file)


def _reap(*_: object) -> None:
    """Collect the keepers that have ended, so that their workers' time counts as the command's."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_worker(scratch: bytes, folder: int, errors: int, lifeline: int, *own: int) -> list[int]:
    """Become a keeper, and fork a worker with the coordinator's present folder and error stream."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        for source, target in ((nothing.fileno(), 0), (errors, 1), (errors, 2)):
            os.dup2(source, target)
    os.close(errors)
    if worker := os.fork():
        for file in (folder, *own):
            os.close(file)
        _keep(worker, os.fsdecode(scratch), socket.socket(fileno=lifeline))
    os.setsid()
    os.fchdir(folder)
    os.close(folder)
    os.close(lifeline)
    # Other processes see only the environment that a program began with, so that is overwritten.
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    ctypes.memmove(getenv(SCRATCH_VARIABLE.encode()), scratch, len(scratch))
    # Its temporary files are then no dependencies, and go when it goes.
    os.environ[SCRATCH_VARIABLE] = os.environ["TMPDIR"] = tempfile.tempdir = os.fsdecode(scratch)
    importlib.invalidate_caches()
    return list(own)


def _keep(worker: int, scratch: str, lifeline: socket.socket) -> NoReturn:
    """Report a worker's id and exit status, and kill it if the coordinator goes without a word.

    A thread in the worker could not: a plugin that hangs in compiled code never lets one run.
    """

    def report() -> None:
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        with contextlib.suppress(OSError):
            lifeline.sendall(NUMBER.pack(status))
            lifeline.shutdown(socket.SHUT_WR)

    dismissed = b""
    try:
        lifeline.sendall(NUMBER.pack(worker))
        threading.Thread(target=report).start()
        dismissed = lifeline.recv(1)
    finally:
        try:
            if not dismissed:
                kill_process_tree(worker, scratch)
        finally:
            os._exit(0)


def kill_process_tree(worker_id: int, scratch: str) -> None:
    """Kill a worker and every process that it has started, and remove their scratch folder.

    A process may leave the worker's group, or be orphaned, but then it is still known by descent
    or by the scratch folder in its environment.
    """
    members = set()
    with contextlib.suppress(psutil.Error):
        members.add(worker := psutil.Process(worker_id))
        members.update(worker.children(recursive=True))
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(SCRATCH_VARIABLE) == scratch:
                members.add(process)
    for member in members:
        with contextlib.suppress(psutil.Error):
            member.kill()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(worker_id, signal.SIGKILL)
    shutil.rmtree(scratch, ignore_errors=True)
