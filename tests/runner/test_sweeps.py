"""Grids and partials of plain functions, and many runs in one process."""

from functools import partial

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import write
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
