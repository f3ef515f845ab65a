"""What `decompose` and `cluster` say while they work, in real pipes and terminals."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest

import sudmad_bench as sb
from sudmad_bench.support import progress_display
from sudmad_bench.support.kernels import COMPILING

PLUGIN = '''
import os, time
import numpy as np
import sudmad_bench as sb

class Waits(sb.Decomposer):
    """Answers while it has permits, and otherwise waits to be given more."""
    name = "waits"
    estimates_count = True
    permits: int = 100
    calls = []

    def decompose(self, problem, seed):
        self.calls.append(seed)
        while len(self.calls) > self.permits and not os.path.exists("go"):
            time.sleep(0.01)
        size = len(problem.sentences)
        return np.arange(size) >= half(whole(size))

@sb.hookimpl
def sudmad_decomposers():
    return [Waits]
'''
PLAIN_HELPERS = """
def half(size):
    return size // 2

def whole(size):
    return size
"""
COMPILED_HELPERS = "import numba" + PLAIN_HELPERS.replace("def ", "@numba.njit(cache=True)\ndef ")
WITH_PATIENCE = """
import sys
from sudmad_bench.cli import main
from sudmad_bench.support import progress_display as display

seconds = float(sys.argv.pop(1))
display.QUIET_SECONDS = display.FIRST_LINE_SECONDS = display.NEXT_LINE_SECONDS = seconds
main()
"""
CONTROL = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\r")
ERASED = "\x1b[1A\x1b[2K"


@pytest.fixture
def start(tmp_path, two_styles):
    """Starts the command in a process of its own, with the text piped to it."""
    (tmp_path / "waits.py").write_text(PLUGIN + PLAIN_HELPERS)

    @contextlib.contextmanager
    def started(*arguments, patience, terminal=False):
        ours, theirs = pty.openpty() if terminal else os.pipe()
        command = [sys.executable, "-c", WITH_PATIENCE, str(patience), *map(str, arguments)]
        with subprocess.Popen(
            [*command, "--plugin", "waits.py", "--format", "csv"],
            cwd=tmp_path,
            env=os.environ | {"TERM": "xterm", "FORCE_COLOR": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=theirs,
            encoding="utf-8",
        ) as process:
            os.close(theirs)
            try:
                with process.stdin:
                    process.stdin.write(two_styles.read_text())
                yield process, lambda until=None: read(ours, until)
            finally:
                process.kill()
                os.close(ours)

    return started


@pytest.fixture
def watch(command, monkeypatch, tmp_path, two_styles):
    """Runs the command here, with the method held up `until` some text is on standard error."""
    (tmp_path / "waits.py").write_text(PLUGIN + PLAIN_HELPERS)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")

    def listen(descriptor, until):
        try:
            first = read(descriptor, until)
        finally:
            (tmp_path / "go").touch()
        return first + read(descriptor, None)

    def watched(*arguments, until, patience, terminal=False):
        for name in ("QUIET_SECONDS", "FIRST_LINE_SECONDS", "NEXT_LINE_SECONDS"):
            monkeypatch.setattr(progress_display, name, patience)
        ours, theirs = pty.openpty() if terminal else os.pipe()
        with ThreadPoolExecutor(1) as pool:
            heard = pool.submit(listen, ours, until)
            with os.fdopen(theirs, "w", 1, "utf-8") as errors, contextlib.redirect_stderr(errors):
                done = command(*arguments, "--plugin", "waits.py", "--format", "csv")
        os.close(ours)
        assert done.status == 0, heard.result()
        return done.out, heard.result()

    return watched


def read(descriptor, until):
    seen = b""
    with contextlib.suppress(OSError):  # How a terminal ends.
        while not (until and until.encode() in seen) and (more := os.read(descriptor, 4096)):
            seen += more
            assert len(seen) < 100_000, f"gave up waiting for {until}"
    assert not until or until.encode() in seen, seen
    return seen.decode(errors="replace")


@pytest.mark.slow
def test_compiling_is_announced_once_and_short_runs_say_no_more(start, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    (tmp_path / "waits.py").write_text(PLUGIN + COMPILED_HELPERS)
    said = []
    for _ in ("first", "second"):
        arguments = ("decompose", "-d", "waits")
        with start(*arguments, patience=600, terminal=True) as (process, errors):
            assert len(process.stdout.readlines()) == 601
            said.append(CONTROL.sub("", errors()).strip())
    assert said == [COMPILING, ""]


def test_a_log_gets_plain_lines_and_the_results_get_none(watch, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"The {name} sat upon the mat. " * 200)
    arguments = ("cluster", "a.txt", "b.txt", "c.txt", "-d", "waits[permits=4]", "--stability")
    out, log = watch(*arguments, until="Reruns for stability: 3 of 19 in 0:00:", patience=0.1)
    assert [row.split(",")[0] for row in out.splitlines()] == ["index", "0", "1", "2"]
    assert re.fullmatch(r"([A-Z][a-z ]+: [ -~]+\n)+", log.replace(f"{COMPILING}\n", ""))


def test_a_terminal_shows_any_method_at_work_and_file_names_as_they_are(watch):
    arguments = ("decompose", "text.txt", "-d", "waits[permits=0]", "--html", "[red]:cat:[\x1b[2J]")
    out, shown = watch(*arguments, until="Finding the authors: 0:00:", patience=0, terminal=True)
    assert shown.count("Wrote [red]:cat:[\\x1b[2J].") == 1
    assert not CONTROL.search(out)


@pytest.mark.slow
def test_ctrl_c_wipes_the_line_and_leaves_the_cursor_shown(start):
    arguments = ("decompose", "-d", "waits[permits=0]")
    with start(*arguments, patience=0, terminal=True) as (process, errors):
        shown = errors("Finding the authors")
        assert shown.rfind("\x1b[?25h") > shown.rfind("\x1b[?25l")
        process.send_signal(signal.SIGINT)
        last = errors()
        assert process.wait() == 130
    assert ERASED in last and "\x1b[?25l" not in last
    assert not CONTROL.sub("", last.rpartition(ERASED)[2]).strip()


@pytest.mark.slow
def test_a_run_with_nothing_done_yet_says_what_may_be_keeping_it(watch, toy_corpus):
    arguments = ("run", "--corpus", toy_corpus, "-d", "waits[permits=0]", "-j", 1, "--db", "r.db")
    _, log = watch(*arguments, until="compile)\n", patience=0.1)
    assert re.search(r"Trials: 0 of \d+ in 0:00:\d\d \(a first run", log)


def test_python_callers_hear_nothing(capfd, monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel = numba.njit(cache=True)(_half)

    def halves(sentences):
        return [at >= kernel(len(sentences)) for at in range(len(sentences))]

    result = sb.decompose(["One two."] * 20, 2, halves, stability=True)
    assert result.stability.runs == 19 and kernel.stats.cache_misses
    assert capfd.readouterr() == ("", "")


def _half(size):
    return size // 2
