"""One-file plugins. Each imports from its own folder, whatever other folders hold."""

import contextlib
import linecache
import os
import pkgutil
import sys
import tempfile
import types
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from sudmad_bench.errors import InputError
from sudmad_bench.plugin import tracking
from sudmad_bench.support.digests import digest_bytes
from sudmad_bench.support.places import is_library, plugin_packages

# What a process of the plugin's own pool imports, in order to find the plugin's functions.
_STAND_IN = """\
from pathlib import Path
from sudmad_bench.plugin.one_file import Folder, PluginFile

_file = PluginFile(Path({path!a}), {source!a})
Folder(_file.path.parent).enter()
_file.execute()
"""


@dataclass(frozen=True)
class PluginFile:
    """Its source travels with it, so workers need no copy on disk."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: str | Path) -> "PluginFile":
        try:
            return cls(Path(os.path.abspath(path)), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the plugin {path}: {error.strerror}.") from error

    @property
    def module_name(self) -> str:
        return f"sudmad_plugin_{digest_bytes(self.source)}"

    def load(self) -> types.ModuleType:
        """Call it inside the plugin's `Folder`."""
        stand_in = _STAND_IN.format(path=str(self.path), source=self.source)
        Path(_stand_ins().name, f"{self.module_name}.py").write_text(stand_in)
        return self.execute()

    def execute(self) -> types.ModuleType:
        linecache.checkcache(str(self.path))
        if tracking.tracker is not None:
            tracking.tracker.leave_out(str(self.path))
        module = sys.modules[self.module_name] = types.ModuleType(self.module_name)
        module.__file__ = str(self.path)
        exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        return module


@cache
def _stand_ins() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="sudmad-bench-")


class Folder:
    """The modules that a plugin imports from beside it. They are in `sys.modules` only while one
    of its components is at work, so two plugins can each have a `utils`.
    """

    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self._modules: dict[str, types.ModuleType] = {}
        self._hidden: dict[str, types.ModuleType] = {}
        self._path_outside: list[str] | None = None
        self._names_outside: set[str] = set()
        self._offered = {module.name for module in pkgutil.iter_modules([self.path])}
        self._offered -= {"__main__", "sudmad_bench", *plugin_packages()}
        libraries = list(filter(is_library, sys.path))
        self._would_hide = any(PathFinder.find_spec(name, libraries) for name in self._offered)
        self._first = [self.path]
        self._last = [_stand_ins().name]

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        if self._path_outside is not None:
            yield
            return
        self.enter()
        try:
            yield
        finally:
            self._leave()

    def enter(self) -> None:
        tops = self._offered | {name.partition(".")[0] for name in self._modules}
        taken = {top for top in tops if top in sys.modules and _places(sys.modules[top])}
        rivals = [name for name in sys.modules if name.partition(".")[0] in taken] if taken else []
        self._hidden = {name: sys.modules.pop(name) for name in rivals}
        self._path_outside = list(sys.path)
        sys.modules.update(self._modules)
        if len(self._names_outside) != len(sys.modules):
            self._names_outside = set(sys.modules)
        # As for a script, its folder comes first; but it never hides a library.
        libraries = list(filter(is_library, sys.path)) if self._would_hide else []
        sys.path[:] = dict.fromkeys([*libraries, *self._first, *sys.path, *self._last])

    def _leave(self) -> None:
        outside, self._path_outside = self._path_outside or [], None
        # What the plugin adds to the path is its own too.
        known = {*self._first, *outside, *self._last}
        added = [entry for entry in sys.path if entry not in known]
        if added:
            middle = sys.path.index(_stand_ins().name)
            self._first[:0] = [entry for entry in sys.path[:middle] if entry in added]
            self._last += [entry for entry in sys.path[middle:] if entry in added]
        if len(self._names_outside) != len(sys.modules):
            roots = {os.path.abspath(entry) for entry in [*self._first, *self._last]}
            new = [name for name in sys.modules if name not in self._names_outside]
            tops = {name for name in new if "." not in name and _places(sys.modules[name]) & roots}
            tops = (tops | self._modules.keys()) - plugin_packages()
            self._modules |= {n: sys.modules[n] for n in new if n.partition(".")[0] in tops}
            self._names_outside = set(sys.modules)
        for name in self._modules:
            sys.modules.pop(name, None)
        sys.modules.update(self._hidden)
        sys.path[:] = [*outside, *filter(is_library, added)]


_folders: dict[type, Folder] = {}
_NOTHING_TO_ENTER = contextlib.nullcontext()


def settle_in(declared: type, folder: Folder) -> None:
    _folders[declared] = folder


def folder_of(component: Any) -> str:
    """Empty unless a one-file plugin registered it."""
    return _folders[type(component)].path if type(component) in _folders else ""


def at_home(component: Any) -> contextlib.AbstractContextManager[None]:
    """Wrap every call of a component, or of its class, in this."""
    folder = _folders.get(component if isinstance(component, type) else type(component))
    return _NOTHING_TO_ENTER if folder is None else folder.entered()


def _places(module: Any) -> set[str]:
    """The folders in which a top-level module was found. None for a library or a plugin file."""
    own = getattr(module, "__dict__", {})
    if own.get("__spec__") is None:
        return set()
    found = own.get("__path__") or [own.get("__file__")]
    return {os.path.dirname(os.path.abspath(f)) for f in found if f and not is_library(f)}
