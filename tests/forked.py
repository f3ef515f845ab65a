"""The real command in a process of its own, forked from one that has made its slow imports."""

import contextlib
import multiprocessing
import os
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path

from sudmad_bench.cli import main

_IMPORTED = [
    "sudmad_bench.api.running",
    "sudmad_bench.api.results",
    "sudmad_bench.cli",
    "alembic.command",
    "psycopg",
    "pytest",
]


class ForkedCommand:
    """For a run that a test disturbs. `start_command` also shows how Python starts and exits."""

    def __init__(self, *arguments):
        forkserver.set_forkserver_preload(_IMPORTED)
        with contextlib.chdir(Path(__file__).parent):  # The server outlives this test's folder.
            forkserver.ensure_running()
        self._errors = tempfile.NamedTemporaryFile("r", encoding="utf-8")  # noqa: SIM115
        self._process = multiprocessing.get_context("forkserver").Process(
            target=_run, args=(list(map(str, arguments)), dict(os.environ), self._errors.name)
        )
        self._process.start()

    def is_running(self):
        return self._process.is_alive()

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def finish(self, status=0):
        self._process.join(200)
        ended_with = self._process.exitcode
        self._process.kill()
        with self._errors:
            errors = self._errors.read()
        assert ended_with == status, errors
        assert "Traceback" not in errors


def _run(arguments, environment, errors):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(errors, os.O_WRONLY | os.O_APPEND), 2)
    sys.argv = ["sudmad-bench", *arguments]
    main()
