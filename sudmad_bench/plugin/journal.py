"""A worker's scratch folder, and the dependencies that follow from its journal."""

import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from sudmad_bench.plugin.dependencies import WRITTEN, Dependencies, name_of, state_of
from sudmad_bench.plugin.tracking import AT_WORK, JOURNAL

# Python runs this as it starts, so a plugin's own subprocesses are tracked too.
_SITE_CUSTOMIZE = f"""\
import importlib.machinery, os, sys

_others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
if _usual := importlib.machinery.PathFinder.find_spec("sitecustomize", _others):
    exec(_usual.loader.get_code("sitecustomize"), globals())
if sys.version_info[:2] == {sys.version_info[:2]}:
    from sudmad_bench.plugin.interception import start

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
        self._changed: dict[tuple[str, str], set[str]] = defaultdict(set)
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
        self._found, created = {}, set()
        for kind, *rest in map(json.loads, data.split(b"\n")[:-1]):
            if kind == "use":
                self._uses[rest[0], rest[1]].add((rest[2], rest[3]))
            elif kind == "state":
                self._states[rest[0]] = rest[1]
            elif kind == "changed":
                self._changed[rest[0], rest[1]].add(rest[2])
            else:
                created.add(rest[2])
        # A file that a trial has made, such as a model that it found missing, counts from then on.
        for path in self._states if created else ():
            if os.path.abspath(path) in created:
                self._states[path] = state_of(path)

    def dependencies(self, component: str) -> Dependencies:
        """What it has used so far."""
        if component not in self._found:
            users, paths = self._reached(component)
            changed = set().union(*(self._changed[user] for user in users))
            folder, found = self._folders[component], {}
            for path in paths & self._states.keys():
                if (path, folder) not in self._names:
                    self._names[path, folder] = name_of(path, folder)
                own = os.path.abspath(path) in changed
                found[self._names[path, folder]] = WRITTEN if own else self._states[path]
            self._found[component] = found
        return self._found[component]

    def _reached(self, component: str) -> tuple[set[tuple[str, str]], set[str]]:
        waiting = [("component", component)]
        users, paths = set(waiting), set()
        while waiting:
            for path, whole in self._uses.get(waiting.pop(), ()):
                paths.add(path)
                further = {("loading", path), *([("calls", path)] if whole else [])} - users
                users |= further
                waiting += further
        return users, paths
