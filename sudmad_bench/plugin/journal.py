"""A worker's scratch folder, and the dependencies that follow from its journal."""

import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from sudmad_bench.plugin.dependencies import FOLDER, Dependencies, name_of
from sudmad_bench.plugin.tracking import AT_WORK, JOURNAL
from sudmad_bench.support.digests import digest

# Python runs this as it starts, so a plugin's own subprocesses are tracked too.
_SITE_CUSTOMIZE = f"""\
import importlib.machinery, os, sys

_others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
if _usual := importlib.machinery.PathFinder.find_spec("sitecustomize", _others):
    exec(_usual.loader.get_code("sitecustomize"), globals())
if sys.version_info[:2] == {sys.version_info[:2]}:
    from sudmad_bench.plugin.tracking import start

    start()
"""


class Journal:
    """`folders` has, by key, the folder of each component's one-file plugin, or nothing."""

    def __init__(self, folders: Mapping[str, str]) -> None:
        self.scratch = tempfile.mkdtemp(prefix="sudmad-bench-")
        Path(self.scratch, "sitecustomize.py").write_text(_SITE_CUSTOMIZE)
        for name in (JOURNAL, AT_WORK):
            Path(self.scratch, name).touch()
        self._file = Path(self.scratch, JOURNAL).open("rb")  # noqa: SIM115 - outlives its folder
        self._folders, self._position = folders, 0
        self._uses: dict[tuple[str, str], set[tuple[str, bool]]] = defaultdict(set)
        self._states: dict[str, str] = {}
        self._written: set[str] = set()
        self._found: dict[str, Dependencies] = {}
        self._names: dict[tuple[str, str], str] = {}

    def __del__(self) -> None:
        self._file.close()

    def read(self, position: int | None = None) -> None:
        """Take in the entries before `position`, or all. The worker may be further on."""
        if position is not None and position <= self._position:
            return
        data = self._file.read(-1 if position is None else position - self._position)
        self._position += len(data)
        self._found = {}
        for kind, *rest in map(json.loads, data.split(b"\n")[:-1]):
            if kind == "use":
                self._uses[rest[0], rest[1]].add((rest[2], rest[3]))
            elif kind == "state":
                self._states[rest[0]] = rest[1]
            else:
                self._written |= {rest[0], os.path.dirname(rest[0])}

    def dependencies(self, component: str) -> Dependencies:
        """What it has used so far, but for what the worker wrote: that is output, or a cache."""
        if component not in self._found:
            folder, found = self._folders[component], {}
            for path in self._reached(component):
                if path in self._states and os.path.abspath(path) not in self._written:
                    if (path, folder) not in self._names:
                        self._names[path, folder] = name_of(path, folder)
                    found[self._names[path, folder]] = self._states[path]
            if folder and any(name.startswith("path:/") for name in found):
                found[FOLDER] = digest(folder)
            self._found[component] = found
        return self._found[component]

    def _reached(self, component: str) -> Iterator[str]:
        waiting = [("component", component)]
        seen = set(waiting)
        while waiting:
            for path, whole in self._uses.get(waiting.pop(), ()):
                yield path
                further = {("loading", path), *([("calls", path)] if whole else [])} - seen
                seen |= further
                waiting += further
