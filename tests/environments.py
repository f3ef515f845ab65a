"""A user's environment: the wheel, installed apart, beside libraries borrowed from this one."""

import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from a copy that is then removed, so that nothing can be read from the source."""
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.db")
    )
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=source,
        check=True,
    )
    shutil.rmtree(source)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture
def shell(tmp_path, wheel):
    """Runs shell commands in `tmp_path / "empty"`, and returns what they print."""
    home, folder = tmp_path / "venv", tmp_path / "empty"
    folder.mkdir()
    venv.create(home, symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    borrowed = (f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    (libraries / "borrowed.pth").write_text("".join(borrowed))
    for program in ("pip", "pytest"):
        script = home / "bin" / program
        script.write_text(f'#!/bin/sh\nexec python -P -m {program} "$@"\n')
        script.chmod(0o755)
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PIP_", "PYTEST_", "PYTHONPATH", "SUDMAD_BENCH_"))
    } | {
        "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # To pip, 0 means that there is no isolation.
    }

    def run(commands):
        script = ["taskset", "--cpu-list", str(_own_core()), "sh", "-ec", commands]
        done = subprocess.run(script, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(f"pip install --quiet --no-deps --no-compile --ignore-installed {wheel}")
    assert str(home) in run("python -c 'import sudmad_bench as sb; print(sb.__file__)'")
    _lend_compiled_kernels(libraries)
    return run


def _own_core():
    """A run starts a worker for each core that it may use, and each imports every library."""
    cores = sorted(os.sched_getaffinity(0))
    return cores[int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % len(cores)]


def _lend_compiled_kernels(libraries):
    """numba takes them only for the same source, and compiles any that no test has used yet."""
    for package in [ROOT / "sudmad_bench", *(ROOT / "plugins").iterdir()]:
        for kernel in package.rglob("*.nb[ci]"):
            copy = libraries / kernel.relative_to(package.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(kernel, copy)


def readme_journeys():
    """The commands for a manuscript, for a method of one's own and for questions."""
    section = (ROOT / "README.md").read_text("utf-8").partition("## Three tasks")[2]
    return re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S)
