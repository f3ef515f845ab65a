"""Grids and partials of plain functions, and many runs in one process."""

import os
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import set_cut, write
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.registry import Registry

PLUGIN = """
import sudmad_bench as sb

def listed(sentences, span=(1, 2)):
    assert isinstance(span, tuple)
    return [int(n >= sum(span)) for n in range(len(sentences))]

@sb.hookimpl
def sudmad_decomposers():
    return [listed]
"""


def cut(sentences, at=5):
    return [int(n >= at) for n in range(len(sentences))]


def after(at, sentences, **more):
    return cut(sentences, at + sum(more.values()))


@pytest.mark.slow
def test_a_function_takes_a_grid_in_every_notation(run, tmp_path):
    methods = [
        cut,
        "cut[at=6,7]",
        {"name": cut, "at": np.arange(8, 10)},
        "listed[span=(1,2),(4,7)]",
    ]
    write(tmp_path / "p.py", PLUGIN)
    assert run(methods, plugins=["p.py"]) == {
        "cut": 5,
        **{f"cut[at={at}]": at for at in range(6, 10)},
        "listed": 3,
        "listed[span=(4,7)]": 11,
    }


@pytest.mark.slow
def test_each_partial_is_a_setting_that_displaces_no_other(run):
    run([partial(cut, at=2)])
    run([partial(after, 3), partial(cut, at=5)])
    assert run([partial(partial(after, 3), more=4)]) == {
        "cut[at=2]": 2,
        "cut": 5,
        "after[at=3]": 3,
        "after[at=3,more=4]": 7,
    }
    assert sb.query("SELECT * FROM displaced_trials", "r.db").empty
    assert sb.verify("r.db", decomposers=[cut, after], jobs=1).attrs["verified"]


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (partial(cut, att=2), "Did you mean 'at'?"),
        (partial(cut, sentences=[]), "gets 'sentences' from each problem"),
        (partial(cut, at=object()), "must be numbers, text"),
        (partial(cut, 1, 2, 3), "too many positional"),
        ({"name": cut, "at": []}, "empty list"),
        (after, "Cannot supply the argument 'at'"),
    ],
)
def test_a_bad_setting_of_a_function_names_its_cause(method, cause):
    with pytest.raises(sb.InputError, match=cause):
        expand("decomposer", method, Registry())


def sent_back(sentences, expression="0"):
    """Fails with the value of an expression, so that a test can read it."""
    raise ValueError(eval(expression))


@pytest.fixture
def in_worker(run):
    def value(expression, **options):
        with pytest.warns(RuntimeWarning):
            run([partial(sent_back, expression=expression)], force=True, **options)
        errors = sb.query("SELECT error FROM results ORDER BY trial_id", "r.db")["error"]
        return errors.iloc[-1].partition("\n")[0].removeprefix("ValueError: ")

    return value


@pytest.mark.slow
def test_runs_share_a_server_and_its_libraries_but_no_state(in_worker, monkeypatch):
    server = "__import__('psutil').Process().parent().ppid()"
    loaded = "[name in __import__('sys').modules for name in ('scipy.linalg', 'wave')]"
    first = in_worker(f"__import__('scipy.linalg') and __import__('wave') and {server}")
    assert (in_worker(server), in_worker(loaded)) == (first, "[True, False]")
    os.kill(int(first), signal.SIGKILL)
    assert in_worker(f"__import__('scipy.linalg') and {server}") != first
    assert in_worker(loaded, memory_limit="1GB") == "[False, False]"
    monkeypatch.setenv("CHOSEN", "later")
    assert in_worker("__import__('os').environ['CHOSEN']") == "later"


@pytest.mark.slow
def test_a_file_that_the_server_has_loaded_never_runs_stale(in_worker, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for number in (3, 4):
        set_cut(tmp_path / "site" / "sitecustomize.py", number)
        assert in_worker("__import__('sitecustomize').CUT") == str(number)


ESCAPING = """
import os, signal, sudmad_bench as sb

def escaping(sentences, coordinator=0):
    if os.fork() == 0:
        os.setsid()
        if os.fork():
            os._exit(0)
    else:
        os.wait()
        os.kill(coordinator, signal.SIGKILL)
    signal.pause()

method = {"name": escaping, "coordinator": os.getpid()}
sb.run(corpus="texts", merge="natural", decomposers=[method], jobs=1)
"""


@pytest.mark.slow
def test_no_process_outlives_a_killed_coordinator(run):
    # Each of them holds the pipe, so this returns only once all have gone.
    done = subprocess.run([sys.executable, "-c", ESCAPING], stderr=subprocess.PIPE, timeout=120)
    assert done.returncode == -signal.SIGKILL, done.stderr
