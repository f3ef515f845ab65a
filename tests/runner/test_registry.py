import subprocess
import sys

import pytest

import sudmad_bench as sb
from sudmad_bench.plugin.registry import Registry

NAMED = """
import sudmad_bench as sb
class Method(sb.Decomposer):
    name = {!r}
@sb.hookimpl
def sudmad_decomposers():
    return [Method]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def write(package, source):
        (tmp_path / f"{package}-1.dist-info").mkdir()
        (tmp_path / f"{package}-1.dist-info/METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        entry = f"[sudmad_bench]\n{package} = {package}\n"
        (tmp_path / f"{package}-1.dist-info/entry_points.txt").write_text(entry)
        (tmp_path / f"{package}.py").write_text(source)

    return write


def test_a_broken_plugin_is_named_and_the_rest_work(install):
    install("lacks_import", "import no_such_module")
    install("leaves", "raise SystemExit(1)")
    install("wrong_hook", NAMED.format("x").replace("sudmad_decomposers", "sudmad_decomposer"))
    install("sound", NAMED.format("sound"))
    registry = Registry.discover()
    assert sorted(name.split()[0] for name in registry.failures) == [
        "lacks_import",
        "leaves",
        "wrong_hook",
    ]
    assert {"sound", "random"} <= registry.classes("decomposer").keys()
    with pytest.raises(sb.InputError, match="no_such_module"):
        registry.find("decomposer", "what-it-would-have-offered")


def test_two_components_of_one_name_name_both_packages(install):
    install("rival", NAMED.format("Random"))
    with pytest.raises(sb.InputError) as refusal:
        Registry.discover()
    assert "rival" in str(refusal.value) and "sudmad_decomposers" in str(refusal.value)


@pytest.mark.parametrize(
    ("code", "light"),
    [
        ("import sudmad_bench.cli", "numpy pydantic"),
        ("from sudmad_bench.plugin.registry import Registry; Registry.discover()", ""),
    ],
)
def test_starting_and_registering_import_nothing_heavy(code, light):
    listing = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    heavy = f"{light} pandas scipy sklearn numba sqlalchemy matplotlib".split()
    assert not set(heavy) & set(listing.split())


UNTOUCHED = """
import builtins, importlib, importlib.machinery, os, sys

def state():
    loader = importlib.machinery.SourceFileLoader
    hooks = [*sys.meta_path, *sys.path_hooks, *sys.path]
    return hooks, dict(os.environ), builtins.__import__, importlib.import_module, dict(vars(loader))

added = []
sys.addaudithook(lambda event, _: event == "sys.addaudithook" and added.append(event))
before = state()
import sudmad_bench as sb
assert sb.Decomposer and sb.cached and sb.loaded
assert state() == before and not added

sb.cached(lambda batch: [1] * len(batch), ["a"], "key")
os.rmdir(os.getcwd())

def reads(batch):
    open(os.devnull).close()
    try:
        open("missing")
    except FileNotFoundError as error:
        assert error.filename == "missing"
    os.listdir("..")
    return [1] * len(batch)

reads([])
assert sb.cached(reads, ["a"], "key").tolist() == [1]
"""


def test_importing_changes_nothing_and_a_deleted_folder_breaks_nothing(tmp_path):
    (tmp_path / "doomed").mkdir()
    subprocess.run([sys.executable, "-Pc", UNTOUCHED], cwd=tmp_path / "doomed", check=True)
