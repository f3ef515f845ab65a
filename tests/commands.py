"""The real command, in a real process."""

import json
import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "sudmad_bench"]
_IN_TURN = """
import json, sys
from sudmad_bench.cli import main

statuses = []
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as exit:
        statuses.append(exit.code)
print(statuses)
"""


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


def run_commands(*commands, wrapper):
    """In one process, which pays for the imports once. Returns their statuses and their errors."""
    script = [sys.executable, "-c", _IN_TURN, json.dumps(commands, default=str)]
    done = subprocess.run([*wrapper, *script], capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stderr


def start_command(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
