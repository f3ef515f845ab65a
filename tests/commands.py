"""The real command, in a real process."""

import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "sudmad_bench"]


def run_command(*arguments, status=0, wrapper=(), **options):
    done = subprocess.run(
        [*wrapper, *COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def start_command(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
