"""Running `sudmad-bench` in this process. Tests ask for the `command` fixture."""

import io
import sys
from dataclasses import dataclass

import pytest

from sudmad_bench.cli import main
from sudmad_bench.support.kernels import numba_environment


@dataclass(frozen=True)
class Finished:
    status: int
    out: str
    err: str
    stdout = property(lambda self: self.out)
    stderr = property(lambda self: self.err)


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Calls the real entry point, in `tmp_path`, without paying for a new interpreter."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, value in numba_environment().items():
        monkeypatch.setenv(name, value)  # The command sets it, and it must not outlast the test.

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["sudmad-bench", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit:
            main()
        return Finished(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def checked(command, monkeypatch):
    """Like `cli`, for tests that are not about the process. Its workers are still real ones."""
    monkeypatch.delenv("SUDMAD_BENCH_DB", raising=False)

    def run(*arguments, status=0):
        done = command(*arguments)
        assert done.status == status, done.err
        return done

    return run
