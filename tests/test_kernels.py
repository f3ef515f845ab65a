"""numba's cache, for our kernels and for a plugin's in a worker, in real processes."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from sudmad_bench.support import progress
from sudmad_bench.support.kernels import (
    COMPILING,
    announcing_compilation,
    kernel,
    numba_environment,
)

pytestmark = pytest.mark.slow

OURS = "from sudmad_bench.support.kernels import kernel\ncompiled = kernel()\n"
THEIRS = "import numba\ncompiled = numba.njit(cache=True)\n"
# `middle` is not yet defined when `outer` is decorated.
OUTER = """
from inner import inner
@compiled
def outer(): return middle()
@compiled
def middle(): return inner()
"""
INNER = "import constants\n@compiled\ndef inner(): return constants.BASE + {}\n"
CALL = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"


def output_of(code, folder, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "SUDMAD"))}
    command = [sys.executable, "-c", code]
    environment |= variables
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def write_kernels(folder, header, step, base):
    for name, text in {
        "outer": header + OUTER,
        "inner": header + INNER.format(step),
        "constants": f"BASE = {base}",
    }.items():
        file = folder / f"{name}.py"
        if not file.exists() or file.read_text() != text:
            file.write_text(text)


@pytest.mark.parametrize(
    ("header", "variables"), [(OURS, {}), (THEIRS, numba_environment())], ids=["ours", "worker"]
)
def test_a_kernel_is_cached_until_what_it_uses_from_another_file_changes(
    header, variables, tmp_path
):
    found = []
    # The files differ in size, or Python could take an edit within the second for none.
    for step, base in ((1, 100), (1, 100), (20, 100), (20, 3000)):
        write_kernels(tmp_path, header, step, base)
        found.append(output_of(CALL, tmp_path, **variables))
    assert found == [["101", "0"], ["101", "1"], ["120", "0"], ["3020", "0"]]


def test_a_kernel_is_cached_where_neither_its_folder_nor_home_can_be_written(tmp_path):
    write_kernels(tmp_path, OURS, 1, 100)
    (blocked := tmp_path / "__pycache__").touch()  # Not even root can make a folder in a file.
    places = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "TMPDIR": str(tmp_path)}
    assert [output_of(CALL, tmp_path, **places) for _ in "12"] == [["101", "0"], ["101", "1"]]
    [folder] = tmp_path.glob("sudmad-bench-kernels-*")
    assert folder.stat().st_mode & 0o777 == 0o700 and list(folder.glob("*/outer.outer-*.nbi"))


UNCHANGED = """
import os, sys
import numba
from numba.core import caching, event

def state():
    classes = (caching.Cache, caching.CacheImpl)
    return [
        list(sys.meta_path),
        dict(os.environ),
        {name: value for name, value in vars(numba.config).items() if name.isupper()},
        [{name: repr(value) for name, value in vars(each).items()} for each in classes],
        {kind: list(listeners) for kind, listeners in event._registered.items() if listeners},
    ]

before = state()
from sudmad_bench.text.counts import count_tokens
count_tokens(["One two."])
print(*(old == new for old, new in zip(before, state())))
"""


def test_using_a_kernel_changes_nothing_for_other_code(tmp_path):
    assert output_of(UNCHANGED, tmp_path) == ["True"] * 5
    finders = "import sys; old = sys.meta_path[:]; import sudmad_bench; print(old == sys.meta_path)"
    assert output_of(finders, tmp_path) == ["True"]


def test_compiling_is_announced_only_within_the_block_and_only_for_the_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    said = []

    class Watcher:
        say_once = said.append

    token = progress.watcher.set(Watcher())
    try:
        with announcing_compilation():
            assert kernel()(_half)(8) == 4 and said == [COMPILING]
            assert kernel()(_half)(8) == numba.njit(_half)(8) == 4
        assert kernel()(_half)(8.0) == 4
    finally:
        progress.watcher.reset(token)
    assert said == [COMPILING]


def test_all_our_kernels_use_our_decorator():
    root = Path(__file__).parent.parent
    sources = [*root.glob("sudmad_bench/**/*.py"), *root.glob("plugins/**/*.py")]
    assert [file.name for file in sources if "njit" in file.read_text("utf-8")] == ["kernels.py"]


def _half(size):
    return size // 2
