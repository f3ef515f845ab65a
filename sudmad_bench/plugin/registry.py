"""Finding plugins, and the components that they register."""

import contextlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from sudmad_bench import hookspecs
from sudmad_bench.components import KINDS, Component
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin import tracking
from sudmad_bench.plugin.dependencies import state_of_source
from sudmad_bench.plugin.one_file import Folder, PluginFile, at_home, settle_in
from sudmad_bench.plugin.parameters import configure
from sudmad_bench.plugin.specs import parse_spec
from sudmad_bench.support.digests import digest

HOOKS = {
    "loader": "sudmad_corpus_loaders",
    "merge": "sudmad_merge_strategies",
    "decomposer": "sudmad_decomposers",
    "metric": "sudmad_metrics",
}


class Registry:
    """Components by kind and name. `failures` maps each plugin that would not load to the cause."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        self.plugin_files: list[PluginFile] = []
        self._classes: dict[str, dict[str, Any]] = {kind: {} for kind in KINDS}
        self._origins: dict[type[Component], str] = {}
        self._modules: dict[str, str] = {}
        self._folders: dict[Path, Folder] = {}
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)

    @classmethod
    def discover(cls, plugin_files: Iterable[str | Path | PluginFile] = ()) -> "Registry":
        """Every installed plugin, and the given files. Only a broken file is an error."""
        registry = cls()
        for entry in entry_points(group=hookspecs.PROJECT):
            origin = entry.module if entry.dist is None else f"{entry.dist.name} ({entry.module})"
            registry._modules[origin] = entry.module
            registry._add_plugin(origin, entry.load)
        for file in plugin_files:
            registry._add_file(file if isinstance(file, PluginFile) else PluginFile.read(file))
        return registry

    def classes(self, kind: str) -> dict[str, Any]:
        return dict(sorted(self._classes[kind].items()))

    def find(self, kind: str, name: str) -> Any:
        """The class of this name, in any letter case."""
        for known, declared in self._classes[kind].items():
            if known.casefold() == name.casefold():
                self.note_use_of(declared)
                return declared
        broken = "".join(f" {line}" for line in self.failure_messages())
        raise InputError(f"{unknown_name(kind, name, self._classes[kind])}{broken}")

    def create(self, kind: str, name: str, params: Mapping[str, Any]) -> Any:
        component = configure(self.find(kind, name), params)
        if tracking.tracker is not None:
            tracking.tracker.use_parameters(list(vars(component).values()))
        return component

    def create_one(self, kind: str, written: str) -> Any:
        """The component for `name[parameter=value]`, which must not be a grid."""
        spec = parse_spec(written)
        if spec.size != 1:
            raise InputError(f"'{written}' is a grid. Give one value for each parameter here.")
        return self.create(kind, spec.name, next(spec.settings()))

    def origin(self, declared: type[Component]) -> str:
        """The package or file that registered a class; empty if none did."""
        return self._origins.get(declared, "")

    def note_use_of(self, declared: type[Component]) -> None:
        """In a worker, have the component at work depend on this class's modules."""
        if tracking.tracker is not None:
            caller = inspect.currentframe()
            with at_home(declared):
                for ancestor in declared.__mro__:
                    tracking.tracker.use_module(ancestor.__module__, frame=caller)
                # A class that a hook builds may rest on anything that the hook imports.
                named = getattr(sys.modules.get(declared.__module__), declared.__name__, None)
                hooks = self._modules.get(self.origin(declared), "")
                tracking.tracker.use_module(hooks, whole=named is not declared, frame=caller)

    def identity(self, declared: type[Component]) -> str:
        """Which code a registered class is: a one-file plugin's source, or else where it lives."""
        for file in self.plugin_files:
            if self.origin(declared) == str(file.path):
                return state_of_source(file.source)
        return digest(
            self._modules[self.origin(declared)], declared.__module__, declared.__qualname__
        )

    def failure_messages(self) -> list[str]:
        return [f"The plugin {name} failed to load: {why}" for name, why in self.failures.items()]

    def _add_file(self, file: PluginFile) -> None:
        if any(file.path.resolve() == other.path.resolve() for other in self.plugin_files):
            return
        origin = str(file.path)
        self._modules[origin] = file.module_name
        folder = self._folders.setdefault(file.path.parent, Folder(file.path.parent))
        with folder.entered():
            self._add_plugin(origin, file.load)
        for declared, registered_by in self._origins.items():
            if registered_by == origin:
                settle_in(declared, folder)
        if origin in self.failures:
            raise InputError(self.failure_messages()[-1])
        if origin not in self._origins.values():
            raise InputError(
                f"{origin} registers nothing. Add a hook such as:"
                " @sb.hookimpl def sudmad_decomposers(): return [MyMethod]"
            )
        self.plugin_files.append(file)

    def _add_plugin(self, origin: str, load: Callable[[], Any]) -> None:
        try:
            # Standard output is for results, whatever a plugin prints as it loads.
            with contextlib.redirect_stdout(sys.stderr):
                offered = self._call_hooks(load())
        except (Exception, SystemExit) as error:
            self.failures[origin] = f"{type(error).__name__}: {error}"
            return
        for declared in offered:
            for name, other in self._classes[declared.kind].items():
                if name.casefold() == declared.name.casefold():
                    raise InputError(
                        f"Two plugins register the {declared.kind} '{name}': {self._origins[other]}"
                        f" and {origin}. Rename one, or uninstall one."
                    )
            self._classes[declared.kind][declared.name] = declared
            self._origins[declared] = origin

    def _call_hooks(self, plugin: Any) -> list[type[Component]]:
        # One plugin at a time, so that a fault or a component can be traced to its package.
        self._manager.register(plugin)
        try:
            self._manager.check_pending()
            return [
                _checked_declaration(declared, kind)
                for kind, hook in HOOKS.items()
                for answer in getattr(self._manager.hook, hook)()
                for declared in answer
            ]
        finally:
            self._manager.unregister(plugin)


def _checked_declaration(declared: Any, kind: str) -> type[Component]:
    if not (isinstance(declared, type) and issubclass(declared, KINDS[kind])):
        raise TypeError(f"{HOOKS[kind]} must return subclasses of {KINDS[kind].__name__}")
    name = getattr(declared, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.+-]*", name)):
        raise TypeError(f'{declared.__name__} needs name = "..." of letters, digits and hyphens')
    return declared
