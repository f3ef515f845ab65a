"""A trial is reused exactly while all that it used is unchanged."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import sudmad_merges
from commands import run_command
from plugin_files import set_cut, write, write_methods, write_metric
from stored import rows, trial_count
from sudmad_bench.plugin.dependencies import name_of
from sudmad_bench.support.kernels import numba_environment

ROOT = Path(__file__).parents[2]
BY_PATH = """\
spec = importlib.util.spec_from_file_location("by_path", HERE / "by_path.py")
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
cut = module.CUT"""
# Each way to come by a number, with the file that holds it.
WAYS = {
    "first": ("top.py", "cut = top.CUT"),
    "inside": ("inside.py", "from inside import CUT as cut"),
    "dynamic": ("dynamic.py", "cut = importlib.import_module('dyna' + 'mic').CUT"),
    "bypath": ("by_path.py", BY_PATH),
    "deep": ("deeper.py", "import deep\ncut = deep.cut()"),
    "data": ("data.txt", "cut = int((HERE / 'data.txt').read_text())"),
    "listed": ("many/a.txt", "cut = sum(int(f.read_text()) for f in HERE.glob('many/*'))"),
    "kept": ("kept.txt", "import keeper\ncut = keeper.cut()"),
    "address": (
        "cuts.sqlite",
        "[[cut]] = sqlite3.connect(f'file:{HERE}/cuts.sqlite?mode=ro', uri=True).execute(QUERY)",
    ),
    "child": (
        "in_child.py",
        "code = 'import in_child; print(in_child.CUT)'\n"
        "cut = int(subprocess.check_output([sys.executable, '-c', code], cwd=HERE))",
    ),
    "program": ("arg.txt", "cut = int(subprocess.check_output(['cat', HERE / 'arg.txt']))"),
    "shell": ("t.sh", "cut = int(subprocess.check_output('cat t.sh', shell=True, cwd=HERE))"),
    "copied": (
        "../copied.txt",
        "with tempfile.TemporaryDirectory() as folder:\n"
        "    cut = int(Path(shutil.copy('copied.txt', folder)).read_text())",
    ),
    "outside": ("../outside.txt", "cut = int((HERE.parent / 'outside.txt').read_text())"),
}
TOP = """\
import importlib.util, os, shutil, sqlite3, subprocess, sys, tempfile
from pathlib import Path
HERE, QUERY = Path(__file__).parent, 'PRAGMA user_version'
"""


pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


def test_an_edit_to_anything_that_a_method_used_recomputes_it(run, outdated, tmp_path):
    home = tmp_path / "plugin"
    write(home / "deep.py", "def cut():\n    import deeper\n    return deeper.CUT")
    write(
        home / "keeper.py",
        "import functools, pathlib\n@functools.cache\n"
        "def cut(): return int(pathlib.Path(__file__).with_name('kept.txt').read_text())",
    )
    bodies = {name: body for name, (_, body) in WAYS.items() if name != "first"}
    plugins = [
        write_methods(home / "m.py", TOP, untouched="cut = 7", **bodies),
        write_methods(home / "other.py", "import top", first=WAYS["first"][1]),
    ]
    methods = [*WAYS, "untouched"]
    for cut in (11, 22):
        for file, _ in WAYS.values():
            (set_version if file.endswith(".sqlite") else set_cut)(home / file, cut)
        assert cut == 11 or outdated(methods, plugins) == list(WAYS)
        assert run(methods, plugins) == dict.fromkeys(WAYS, cut) | {"untouched": 7}
    assert trial_count("r.db") == 2 * len(WAYS) + 1

    write(home / "inside.py", "# A remark.\n\nCUT = (\n    22\n)\n")
    for unused in ("m.py~", "#m.py#", "notes.txt", "unused.py", "many/.DS_Store"):
        write(home / unused, "0")
    assert outdated(methods, plugins) == []

    set_cut(home / "many/b.txt", 11)
    assert outdated(methods, plugins) == ["listed"]
    assert run(["listed"], plugins)["listed"] == 33
    assert trial_count("r.db") == 2 * len(WAYS) + 2


def set_version(path, number):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {number}")


def test_a_setting_depends_on_what_an_earlier_one_left_in_memory(run, outdated, tmp_path):
    top = f"{TOP}import functools\nread = functools.cache(lambda: int(Path('cut.txt').read_text()))"
    plugin = write_methods(tmp_path / "m.py", top, "more: int = 0", m="cut = read() + self.more")
    set_cut(tmp_path / "cut.txt", 11)
    assert run(["m[more=0,1]"], plugin) == {"m": 11, "m[more=1]": 12}
    set_cut(tmp_path / "cut.txt", 22)
    assert outdated(["m[more=0,1]"], [plugin]) == ["m", "m[more=1]"]


def test_a_metrics_files_are_not_its_methods(run, outdated, tmp_path):
    method = write_methods(tmp_path / "m.py", m="cut = 7")
    metric = write_metric(tmp_path / "own.py", "__import__('helper').CUT / 100")
    for cut in (11, 22):
        set_cut(tmp_path / "helper.py", cut)
        assert cut == 11 or outdated(["m"], [method]) == []
        run(["m"], [method, metric], metrics="own")
        assert rows("r.db", "SELECT value FROM results WHERE metric = 'own'") == [(cut / 100,)]
    assert trial_count("r.db") == 1


def test_a_file_that_a_parameter_names_counts_though_nothing_sees_it_opened(run, tmp_path):
    reads = "cut = int(subprocess.check_output('cat ' + str(self.model) + '*', shell=True))"
    plugin = write_methods(tmp_path / "m.py", TOP, "model: Path = Path('small.bin')", m=reads)
    set_cut(tmp_path / "small.bin", 5)
    for cut in (11, 22):
        set_cut(tmp_path / "large.bin", cut)
        assert run(["m[model=small.bin,large.bin]"], plugin) == {"m": 5, "m[model=large.bin]": cut}
    assert trial_count("r.db") == 3


def test_what_a_method_keeps_changing_is_no_dependency(run, tmp_path):
    bodies = {
        "text": "f = Path('cache.txt')\nf.write_text(f.read_text() + '.' if f.exists() else '')",
        "sql": "sqlite3.connect('c.sqlite').execute(f'PRAGMA user_version = {seed}')",
        "own": "f = Path(f'{seed}.log')\nf.write_text(os.urandom(9).hex())\nf.read_text()",
        "tool": "subprocess.run(f'echo {seed} > out.txt', shell=True)",
        "memory": "import joblib\njoblib.Memory(self.cache, verbose=0).cache(abs)(seed)",
    }
    members = {"memory": "cache: Path = Path('memory')"}
    plugins = [
        write_methods(tmp_path / f"{n}.py", TOP, members.get(n, ""), **{n: f"{body}\ncut = 1"})
        for n, body in bodies.items()
    ]
    for repeats in (1, 5, 6, 6):
        run(bodies, plugins, repeats=repeats)
    assert trial_count("r.db") == 6 * len(bodies)


def test_a_model_that_a_method_makes_when_it_is_missing_counts_from_then_on(run, tmp_path):
    body = "self.model.exists() or self.model.write_text('11')\ncut = int(self.model.read_text())"
    plugin = write_methods(tmp_path / "m.py", TOP, "model: Path = Path('model.txt')", m=body)
    assert run(["m"], plugin) == run(["m"], plugin) == {"m": 11} and trial_count("r.db") == 1
    set_cut(tmp_path / "model.txt", 22)
    assert run(["m"], plugin) == {"m": 22}


def test_a_project_without_packages_can_be_copied_and_edited(tmp_path, toy_corpus):
    script = (
        "import sudmad_bench as sb\nfrom src.methods import m\n"
        f"sb.run(name='e', corpus={str(toy_corpus)!r}, decomposers=[m], db='../r.db', jobs=1)"
    )
    for cut in (11, 22):
        method = f"def m(sentences): return [n >= {cut} for n in range(len(sentences))]"
        write(tmp_path / f"p{cut}/src/methods.py", method)
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path / f"p{cut}", check=True)
        first_run = "SELECT stop FROM results JOIN predicted_runs USING (trial_id) WHERE start = 0"
        assert set(rows(tmp_path / "r.db", first_run)) == {(cut,)}


def test_a_copy_of_a_plugin_is_known_by_its_own_files(run, tmp_path):
    write_methods(tmp_path / "one/m.py", "import utils", m="cut = utils.CUT")
    set_cut(tmp_path / "one/utils.py", 11)
    assert run(["m"], "one/m.py") == {"m": 11}
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    assert run(["m"], "two/m.py") == {"m": 11} and trial_count("r.db") == 1
    set_cut(tmp_path / "two/utils.py", 22)
    assert run(["m"], "two/m.py") == {"m": 22}
    write_methods(tmp_path / "two/renamed.py", "import utils", m="cut = utils.CUT + 1")
    assert run(["m"], "two/renamed.py") == {"m": 23}


def test_mending_a_broken_helper_runs_the_trial_again(run, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    plugin = write_methods(tmp_path / "m.py", m="from helper import CUT as cut")
    write(tmp_path / "helper.py", "import os\nos._exit(1)")
    with pytest.warns(RuntimeWarning, match="exited with status 1"):
        assert run(["m"], plugin) == {}
    write(tmp_path / "helper.py", "CUT = (")
    with pytest.warns(RuntimeWarning, match="SyntaxError"):
        assert run(["m"], plugin) == {}
    [kept] = tmp_path.glob("__pycache__/helper.*")
    kept.write_bytes(kept.read_bytes()[:20])  # As a full disk leaves it.
    set_cut(tmp_path / "helper.py", 11)
    assert run(["m"], plugin) == {"m": 11}


def test_a_file_edited_in_mid_run_is_never_blended(run, tmp_path):
    body = (
        "cut = int(Path('data.txt').read_text())\n"
        "subprocess.run('echo 22 > data.t*', shell=True, executable='bash')  # Unseen, as an edit."
    )
    plugin = write_methods(tmp_path / "m.py", TOP, m=body)
    set_cut(tmp_path / "data.txt", 11)
    with pytest.warns(RuntimeWarning, match="2 trials were not run, because data.txt changed"):
        assert run(["m"], plugin, repeats=3) == {"m": 11}
    assert run(["m"], plugin, repeats=3) == {"m": 22}


def test_each_plugin_has_its_own_helpers(run, tmp_path, monkeypatch):
    """At the top of the file, inside a method, and in a pool, with a third `utils` on the path."""
    set_cut(tmp_path / "elsewhere/utils.py", 1)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    top = (
        "import importlib, multiprocessing, os, sys, joblib\n"
        "sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))\n"
        "import utils, added\n"
        "def own(): return importlib.import_module('late').CUT"
    )
    body = (
        "from package import inner\nimport statistics\n"
        "found = {utils.CUT, added.CUT, inner.CUT, own()}\n"
        "found.update(joblib.Parallel(2)([joblib.delayed(own)(), joblib.delayed(utils.cut)()]))\n"
        "with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "    found.add(pool.apply(own))\n"
        "[cut] = found"
    )
    expected = {"ann": 11, "ben": 22}
    for name, cut in expected.items():
        write_methods(tmp_path / name / "m.py", top, **{name: body})
        write(tmp_path / name / "utils.py", f"CUT = {cut}\ndef cut(): return CUT")
        for helper in ("late.py", "lib/added.py", "package/__init__.py", "package/inner.py"):
            set_cut(tmp_path / name / helper, cut)
    write(tmp_path / "ben/statistics.py", "raise ImportError('This is not the library.')")
    assert run(expected, ["ann/m.py", "ben/m.py"], repeats=2) == expected
    assert not {"utils", "added", "package"} & set(sys.modules)


def test_a_kernel_follows_an_edit_to_what_it_calls_in_another_file(run, tmp_path):
    kernel = "from numba import njit\n{}\n@njit(cache=True)\ndef {}(): return {}"
    write(tmp_path / "outer.py", kernel.format("from inner import inner", "outer", "inner()"))
    plugin = write_methods(tmp_path / "m.py", m="import outer\ncut = outer.outer()")
    for step, constant in ((1, 10), (2, 10), (2, 20)):
        set_cut(tmp_path / "constants.py", constant)
        write(
            tmp_path / "inner.py",
            kernel.format("import constants", "inner", f"constants.CUT + {step}"),
        )
        assert run(["m"], plugin) == {"m": constant + step}
    loads = "import sudmad_bench, outer; outer.outer(); print(len(outer.outer.stats.cache_hits))"
    as_a_worker = os.environ | numba_environment()
    assert subprocess.check_output([sys.executable, "-c", loads], env=as_a_worker).strip() == b"1"


def test_editing_one_built_in_method_recomputes_no_other(tmp_path, toy_corpus):
    for package in [ROOT / "sudmad_bench", *(ROOT / "plugins").iterdir()]:
        shutil.copytree(package, tmp_path / "copy" / package.name)
    for bundled in ("migrations", "experiments", "defaults.toml", "corpora.toml"):
        (tmp_path / "copy" / bundled).symlink_to(ROOT / bundled)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "copy")}}
    command = ["run", "--corpus", toy_corpus, "-j", 1, "-d", "random", "-d", "cosine-delta"]
    command += ["-d", "by-sections[method=cosine-delta]"]
    run_command(*command, **options)

    def to_run(*edited):
        for file in edited:
            with (tmp_path / "copy" / file).open("a") as source:
                source.write("\nEDITED = True\n")
        plan = run_command(*command, "--dry-run", "--format", "csv", **options).stdout
        return [line.split(",")[2] for line in plan.split() if line.endswith(",1")]

    assert not to_run("sudmad_bench/analysis/statistics.py", "sudmad_bench/report/latex.py")
    # It finds its inner method by name, and so depends on all that finding plugins imports.
    assert to_run("sudmad_decomposers/style_hmm/method.py") == ["by-sections[method=cosine-delta]"]
    edited = to_run("sudmad_decomposers/baselines/cosine_delta.py")
    assert edited == ["cosine-delta", "by-sections[method=cosine-delta]"]


def test_an_installed_plugins_file_has_one_name_wherever_python_was_started(monkeypatch):
    file = Path(sudmad_merges.__file__)
    monkeypatch.syspath_prepend(file.parents[2])
    assert name_of(str(file), "") == "module:sudmad_merges/__init__.py"


SCRIPT = """{padding}
from functools import lru_cache
import sudmad_bench as sb

WORDS = {{"the", "of", "and", "to", "in", "it"}}

@lru_cache(maxsize=9)
def is_common(word):
    return word in WORDS if word == word.lower() else is_common(word.lower())

def method(sentences):
    return [int(is_common(s.split()[0]) or s in {{"a", "b", "c"}}) for s in sentences]

sb.run(corpus={corpus!r}, decomposers=[method], db="r.db", jobs=1)
"""


def test_a_function_is_the_same_on_any_line_in_any_file_and_process(tmp_path, toy_corpus):
    for number in (1, 2):
        source = SCRIPT.format(padding="pass\n" * number, corpus=str(toy_corpus))
        script = write(tmp_path / f"folder{number}" / f"script{number}.py", source)
        environment = os.environ | {"PYTHONHASHSEED": str(number)}
        subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, check=True)
    assert rows(tmp_path / "r.db", "SELECT status FROM trials") == [("ok",)]


def test_a_changed_library_is_reported_and_recomputes_nothing(run, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    for version in (1, 2):
        write(tmp_path / "lib-0.dist-info/METADATA", f"Name: lib\nVersion: {version}\n")
        run(["random"])
    assert "computed with lib 1 (now 2)" in capsys.readouterr().err
    assert trial_count("r.db") == 1
