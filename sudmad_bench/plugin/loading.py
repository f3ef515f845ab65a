"""Loading code that is not installed: one-file plugins, and functions of scripts or notebooks."""

import contextlib
import io
import linecache
import os
import pkgutil
import sys
import tempfile
import types
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from sudmad_bench.errors import InputError
from sudmad_bench.plugin.tracking import tracker
from sudmad_bench.support.digests import digest_bytes
from sudmad_bench.support.fingerprints import outside_libraries
from sudmad_bench.support.places import SCRATCH_VARIABLE, is_library, plugin_packages

# What a process of the plugin's own pool imports, in order to find the plugin's functions.
_STUB = """\
from pathlib import Path
from sudmad_bench.plugin.loading import Folder, PluginFile

_file = PluginFile(Path({path!a}), {source!a})
Folder(_file.path.parent).enter()
_file.execute()
"""


@dataclass(frozen=True)
class PluginFile:
    """A one-file plugin. Its source travels with it, so workers need no copy on disk."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: str | Path) -> "PluginFile":
        """Read the plugin at a path."""
        try:
            return cls(Path(os.path.abspath(path)), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the plugin {path}: {error.strerror}.") from error

    @property
    def module_name(self) -> str:
        """The name of its module, which follows from its source."""
        return f"sudmad_plugin_{digest_bytes(self.source)}"

    def load(self) -> types.ModuleType:
        """Run the plugin, and let its subprocesses import it. Call this inside its `Folder`."""
        stub = _STUB.format(path=str(self.path), source=self.source)
        Path(_stub_folder().name, f"{self.module_name}.py").write_text(stub)
        return self.execute()

    def execute(self) -> types.ModuleType:
        """Run the source as a new module."""
        linecache.checkcache(str(self.path))
        if SCRATCH_VARIABLE in os.environ:
            tracker().ignore_source(str(self.path))
        module = sys.modules[self.module_name] = types.ModuleType(self.module_name)
        module.__file__ = str(self.path)
        exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        return module


@cache
def _stub_folder() -> "tempfile.TemporaryDirectory[str]":
    """Return the folder of the small modules by which subprocesses find one-file plugins."""
    return tempfile.TemporaryDirectory(prefix="sudmad-bench-")


class Folder:
    """The modules that a one-file plugin imports from beside it.

    They are in `sys.modules` only while one of its components is at work, so two plugins can each
    have a `utils`.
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
        self._last = [_stub_folder().name]

    @property
    def is_entered(self) -> bool:
        """Whether its modules can be imported now."""
        return self._path_outside is not None

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Make its modules importable within."""
        if self.is_entered:
            yield
            return
        self.enter()
        try:
            yield
        finally:
            self._leave()

    def enter(self) -> None:
        """Put the folder on the path, and its modules in place of others of the same names."""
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
        """Put back the path and the modules that were there before."""
        outside, self._path_outside = self._path_outside or [], None
        # What the plugin adds to the path is its own too.
        known = {*self._first, *outside, *self._last}
        added = [entry for entry in sys.path if entry not in known]
        if added:
            middle = sys.path.index(_stub_folder().name)
            self._first[:0] = [entry for entry in sys.path[:middle] if entry in added]
            self._last += [entry for entry in sys.path[middle:] if entry in added]
        if len(self._names_outside) != len(sys.modules):
            roots = {os.path.abspath(entry) for entry in [*self._first, *self._last]}
            new = [name for name in sys.modules if name not in self._names_outside]
            tops = {name for name in new if "." not in name and _places(sys.modules[name]) & roots}
            tops = (tops | self._modules.keys()) - plugin_packages().keys()
            self._modules |= {n: sys.modules[n] for n in new if n.partition(".")[0] in tops}
            self._names_outside = set(sys.modules)
        for name in self._modules:
            sys.modules.pop(name, None)
        sys.modules.update(self._hidden)
        sys.path[:] = [*outside, *filter(is_library, added)]


_CACHED: Any = type(cache(len))
_folders: dict[type, Folder] = {}
_NOTHING_TO_ENTER = contextlib.nullcontext()


def assign_folder(declared: type, folder: Folder) -> None:
    """Record the folder of the one-file plugin that registered a class."""
    _folders[declared] = folder


def current_folder() -> str:
    """Return the folder of the one-file plugin that is at work, or nothing."""
    return next((folder.path for folder in _folders.values() if folder.is_entered), "")


def in_plugin_folder(component: Any) -> contextlib.AbstractContextManager[None]:
    """Let a component import from beside its one-file plugin. Wrap every call of one in this."""
    folder = _folders.get(component if isinstance(component, type) else type(component))
    return _NOTHING_TO_ENTER if folder is None else folder.entered()


def _places(module: Any) -> set[str]:
    """Return the folders in which a top-level module was found, unless it is a library's."""
    own = getattr(module, "__dict__", {})
    if own.get("__spec__") is None:
        return set()
    found = own.get("__path__") or [own.get("__file__")]
    return {os.path.dirname(os.path.abspath(f)) for f in found if f and not is_library(f)}


def pickled(value: Any, module_name: str) -> bytes:
    """Pickle a value, with the named module's code if only this process can import that."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        """Sends a script's cached function too, where cloudpickle would send only its name."""

        def reducer_override(self, obj: Any) -> Any:
            """Return how to rebuild an object."""
            if (
                isinstance(obj, _CACHED)
                and (own := sys.modules.get(obj.__module__))
                and travels_by_value(own)
            ):
                return _cached_again, (obj.__wrapped__, obj.cache_parameters())
            return super().reducer_override(obj)

    home, sent = sys.modules.get(module_name), io.BytesIO()
    sent_anyway = module_name in {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    with contextlib.ExitStack() as registered:
        if home is not None and not sent_anyway and travels_by_value(home):
            cloudpickle.register_pickle_by_value(home)
            registered.callback(cloudpickle.unregister_pickle_by_value, home)
        Pickler(sent).dump(value)
    return sent.getvalue()


def _cached_again(function: Any, parameters: dict[str, Any]) -> Any:
    """Return a function with a new, empty cache."""
    return lru_cache(**parameters)(function)


def travels_by_value(module: types.ModuleType) -> bool:
    """Say whether a module is a script, or was loaded by its path."""
    package = module.__name__.partition(".")[0]
    return package == "__main__" or (
        outside_libraries(module)
        and not any(finder.find_spec(package, None) for finder in sys.meta_path)
    )
