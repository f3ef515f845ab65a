"""Finding plugins, and the components that they register."""

import contextlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import pluggy

from sudmad_bench import hookspecs
from sudmad_bench.components import KINDS, Component
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.dependencies import state_of_source
from sudmad_bench.plugin.functions import decomposer_from
from sudmad_bench.plugin.loading import Folder, PluginFile, assign_folder
from sudmad_bench.plugin.parameters import configure
from sudmad_bench.plugin.specs import parse_spec
from sudmad_bench.plugin.tracking import tracker
from sudmad_bench.support.digests import digest
from sudmad_bench.support.places import SCRATCH_VARIABLE

Plugin = EntryPoint | PluginFile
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
        self._plugins: dict[str, Plugin] = {}
        self._folders: dict[Path, Folder] = {}
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)

    @classmethod
    def discover(cls, plugin_files: Iterable[str | Path | PluginFile] = ()) -> "Registry":
        """Load every installed plugin, and the given files. Only a broken file is an error."""
        registry = cls()
        for entry in entry_points(group=hookspecs.PROJECT):
            registry._add_entry(entry)
        for file in plugin_files:
            registry._add_file(file if isinstance(file, PluginFile) else PluginFile.read(file))
        return registry

    @classmethod
    def of_one(cls, plugin: Plugin) -> "Registry":
        """Load one plugin and no other, as a worker does."""
        registry = cls()
        if isinstance(plugin, PluginFile):
            registry._add_file(plugin)
        else:
            registry._add_entry(plugin)
        return registry

    def classes(self, kind: str) -> dict[str, Any]:
        """Return the components of one kind, by name, in order."""
        return dict(sorted(self._classes[kind].items()))

    def find(self, kind: str, name: str) -> Any:
        """Return the class of this name, in any letter case."""
        for known, declared in self._classes[kind].items():
            if known.casefold() == name.casefold():
                return declared
        broken = "".join(f" {line}" for line in self.failure_messages())
        raise InputError(f"{unknown_name(kind, name, self._classes[kind])}{broken}")

    def create(self, kind: str, name: str, params: Mapping[str, Any]) -> Any:
        """Return the component of this name, with these parameters."""
        component = configure(self.find(kind, name), params)
        if SCRATCH_VARIABLE in os.environ:  # One method is calling another.
            tracker().note_named(vars(component))
        return component

    def create_one(self, kind: str, written: str) -> Any:
        """Return the component for `name[parameter=value]`, which must not be a grid."""
        spec = parse_spec(written)
        if spec.size != 1:
            raise InputError(f"'{written}' is a grid. Give one value for each parameter here.")
        return self.create(kind, spec.name, next(spec.settings()))

    def origin(self, declared: type[Component]) -> str:
        """Return the name of the package or file that registered a class, or nothing."""
        return self._origins.get(declared, "")

    def plugin_of(self, declared: type[Component]) -> Plugin:
        """Return the plugin that registered a class."""
        return self._plugins[self.origin(declared)]

    def identity(self, declared: type[Component]) -> str:
        """Return a digest of a class's one-file plugin, or else of where the class lives."""
        plugin = self.plugin_of(declared)
        if isinstance(plugin, PluginFile):
            return state_of_source(plugin.source)
        return digest(plugin.module, declared.__module__, declared.__qualname__)

    def failure_messages(self) -> list[str]:
        """Return a sentence for each plugin that would not load."""
        return [f"The plugin {name} failed to load: {why}" for name, why in self.failures.items()]

    def _add_entry(self, entry: EntryPoint) -> None:
        """Load an installed plugin, or note why it will not load."""
        origin = entry.module if entry.dist is None else f"{entry.dist.name} ({entry.module})"
        # Without its distribution, which holds this machine's paths.
        self._plugins[origin] = EntryPoint(entry.name, entry.value, entry.group)
        self._add_plugin(origin, entry.load)

    def _add_file(self, file: PluginFile) -> None:
        """Load a one-file plugin, or refuse it."""
        if any(file.path.resolve() == other.path.resolve() for other in self.plugin_files):
            return
        origin = str(file.path)
        self._plugins[origin] = file
        folder = self._folders.setdefault(file.path.parent, Folder(file.path.parent))
        with folder.entered():
            self._add_plugin(origin, file.load)
        for declared, registered_by in self._origins.items():
            if registered_by == origin:
                assign_folder(declared, folder)
        if origin in self.failures:
            raise InputError(self.failure_messages()[-1])
        if origin not in self._origins.values():
            raise InputError(
                f"{origin} registers nothing. Add a hook such as:"
                " @sb.hookimpl def sudmad_decomposers(): return [MyMethod]"
            )
        self.plugin_files.append(file)

    def _add_plugin(self, origin: str, load: Callable[[], Any]) -> None:
        """Register the components of the module that `load` returns."""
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
        """Return the classes that one plugin's hooks offer."""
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
    """Return what a hook offered, if it is a named component of the right kind."""
    if kind == "decomposer" and inspect.isfunction(declared):
        declared = decomposer_from(declared)
    if not (isinstance(declared, type) and issubclass(declared, KINDS[kind])):
        raise TypeError(f"{HOOKS[kind]} must return subclasses of {KINDS[kind].__name__}")
    name = getattr(declared, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.+-]*", name)):
        raise TypeError(f'{declared.__name__} needs name = "..." of letters, digits and hyphens')
    return declared
