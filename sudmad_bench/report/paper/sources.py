"""A record of what a reproduction was made from, so that a stale one is noticed."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import suites
from sudmad_bench.plugin.dependencies import ABSENT, is_leftover, path_of
from sudmad_bench.report.common.tables import write_csv
from sudmad_bench.support.digests import digest
from sudmad_bench.support.places import plugin_packages
from sudmad_bench.support.resources import bundled

SOURCES = "sources.csv"
# The framework's part in a figure: reading texts, posing problems, seeds, scores and statistics.
_FRAMEWORK = (
    *("text", "corpora", "experiment", "analysis", "report/paper"),
    *("labels.py", "model.py", "plugin/contract.py", "support/digests.py"),
)
_DECLARATIONS = ("contents.toml", "published.csv", "tuning.toml")
_SETTINGS = ("corpora.toml", "defaults.toml")


def record(
    folder: Path, suite_names: Iterable[str], own: Iterable[Path], made: Iterable[str]
) -> str:
    """`own` are the user's experiment files and plugins, and `made` the files in `folder`."""
    declared = [f"experiments/{name}.toml" for name in suite_names if name in suites()]
    declared += [f"experiments/reproduction/{name}" for name in _DECLARATIONS]
    names = [
        *(f"module:{name}" for name in sorted(_code())),
        *(f"bundled:{name}" for name in sorted([*_SETTINGS, *declared])),
        *(f"path:{file.absolute()}" for file in dict.fromkeys(own)),
        *(f"output:{name}" for name in sorted(made)),
    ]
    text = io.StringIO()
    write_csv(text, ["file", "digest"], ([name, _state(name, folder)] for name in names))
    return text.getvalue()


def changed(folder: Path) -> list[str]:
    """The files that are no longer as they were when the reproduction in `folder` was written."""
    return [name for name, was in _recorded(folder).items() if _state(name, folder) != was]


def _recorded(folder: Path) -> Mapping[str, str]:
    try:
        with (folder / SOURCES).open(encoding="utf-8-sig", newline="") as file:
            found = {row["file"]: row["digest"] for row in csv.DictReader(file)}
    except (OSError, KeyError, ValueError, csv.Error):
        found = {}
    if not found:
        raise InputError(
            f"{folder} has no {SOURCES} as `reproduce` writes it. Name a reproduction's folder"
            " with -o, or run `reproduce` again."
        )
    return found


def _code() -> Iterator[str]:
    for place in [
        *plugin_packages() - {"sudmad_bench"},
        *(f"sudmad_bench/{n}" for n in _FRAMEWORK),
    ]:
        spec = find_spec(place.partition("/")[0])
        if spec and spec.origin:
            top = Path(spec.origin).parents[bool(spec.submodule_search_locations)]
            start = top / place if spec.submodule_search_locations else Path(spec.origin)
            for file in (start, *start.rglob("*")):
                name = file.relative_to(top)
                if (
                    file.is_file()
                    and file.suffix != ".md"
                    and not any(map(is_leftover, name.parts))
                ):
                    yield name.as_posix()


def _state(name: str, folder: Path) -> str:
    """The same under any Python and any line ends. Comment lines and empty ones do not count."""
    kind, _, rest = name.partition(":")
    path = {"output": folder / rest, "bundled": bundled(rest)}.get(kind) or path_of(name, "")
    if not path or not Path(path).is_file():
        return ABSENT
    lines = Path(path).read_text("utf-8", "backslashreplace").split("\n")
    if name.endswith((".py", ".toml")):
        lines = [line for line in lines if not line.lstrip().startswith("#")]
    return digest([line.rstrip() for line in lines if line.strip()])
