import json
import runpy
import sys

import pytest

from plugin_files import write, write_methods
from sudmad_bench.components import KINDS

PLUGIN = '''
from typing import Annotated, Literal
from annotated_types import Ge
import sudmad_bench as sb

class Fussy(sb.Decomposer):
    """Needs [bold]two[/bold] sentences."""
    name = "fussy"
    version = "3"
    reconstruction = True
    width: Annotated[int, Ge(1)] | None = 4
    """How wide."""
    mode: Literal["a", "b"] = "a"

    def decompose(self, problem, seed):
        return [0] * max(2, len(problem.sentences))

@sb.hookimpl
def sudmad_decomposers():
    return [Fussy]
'''


@pytest.fixture
def fussy(tmp_path):
    (tmp_path / "fussy.py").write_text(PLUGIN)
    return ("--plugin", "fussy.py")


def test_list_describes_every_component(command, fussy, tmp_path):
    rows = json.loads(command("plugins", "list", *fussy, "--format", "json").out)
    assert {row["kind"] for row in rows} == set(KINDS)
    assert next(row for row in rows if row["name"] == "fussy") == {
        "kind": "decomposer",
        "name": "fussy",
        "version": "3",
        "package": str(tmp_path / "fussy.py"),
        "reconstruction": True,
        "estimates_count": False,
        "description": "Needs [bold]two[/bold] sentences.",
        "parameters": "width=4, mode=a",
        "trained": False,
    }
    shown = command("plugins", "list", *fussy).out
    assert all(row["name"] in shown for row in rows)
    assert "fussy [reconstruction]" in shown
    assert "[bold]two[/bold]" in shown


def test_list_explains_one_components_parameters(command, fussy):
    rows = json.loads(command("plugins", "list", "FUSSY", *fussy, "--format", "json").out)
    assert [list(row.values()) for row in rows] == [
        ["width", "4", "int >= 1 or none", "How wide."],
        ["mode", "a", "a or b", ""],
    ]
    assert "Did you mean 'purity'" in command("plugins", "list", "purty").err


def test_a_broken_plugin_is_named_and_the_rest_are_listed(command, tmp_path):
    record = tmp_path / "half_done-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: half-done\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[sudmad_bench]\nx = half_done\n")
    (tmp_path / "half_done.py").write_text("import no_such_library")
    sys.path.append(str(tmp_path))
    finished = command("plugins", "list")
    assert finished.status == 0
    assert "half-done" in finished.err
    assert "no_such_library" in finished.err
    assert "purity" in finished.out


def test_a_plugin_finds_its_helpers_in_every_check(command, tmp_path):
    write(tmp_path / "own/early.py", "CUT = 0")
    write(tmp_path / "own/late.py", "CUT = 0")
    body = "import late\ncut = early.CUT + late.CUT"
    plugin = write_methods(tmp_path / "own/m.py", "import early", '__doc__ = "Mine."', m=body)
    finished = command("plugins", "check", "m", "--plugin", plugin, "--format", "json")
    assert {row["status"] for row in json.loads(finished.out)} == {"passed"}


def test_check_exits_with_1_and_says_what_failed(command, fussy):
    finished = command("plugins", "check", "fussy[width=2]", *fussy, "--format", "json")
    (failure,) = (row for row in json.loads(finished.out) if row["status"] != "passed")
    assert (finished.status, failure["check"]) == (1, "tiny inputs")
    assert failure["detail"].startswith("one sentence: Malformed labels")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["merge", "metric", "loader", "trained"])  # The tutorial has one.
def test_a_new_package_registers_its_component_and_passes_its_own_tests(command, tmp_path, kind):
    choice = ["--trained"] if kind == "trained" else ["--kind", kind]
    assert command("plugins", "new", f"my-{kind}", *choice).status == 0
    module, package = f"sudmad_my_{kind}", tmp_path / f"my-{kind}"
    listed = command("plugins", "list", f"my-{kind}", "--plugin", package / "src" / f"{module}.py")
    assert listed.out.startswith(f"my-{kind}")
    sys.path.append(str(package / "src"))
    tests = runpy.run_path(package / "tests" / f"test_{module}.py")
    functions = [function for name, function in tests.items() if name.startswith("test_")]
    assert functions
    for function in functions:
        function(*[tmp_path][: function.__code__.co_argcount])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mine", "already exists"),
        ("Random", "already a decomposer"),
        ("bench", "sudmad_bench is already installed"),
        ("../out", "cannot name a package"),
        ("my method", "cannot name a package"),
    ],
)
def test_new_never_overwrites_or_shadows(command, tmp_path, name, cause):
    (tmp_path / "mine").mkdir()
    finished = command("plugins", "new", name)
    assert finished.status == 2
    assert cause in finished.err
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]
