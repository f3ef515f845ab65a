"""From a name, class or function to a configured component, for this process or for a worker."""

import pickle
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from os import getcwd, path
from typing import Any

from sudmad_bench.components import KINDS, Component, Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.contract import TrainedModel
from sudmad_bench.plugin.dependencies import HOME, TRAINING, Dependencies
from sudmad_bench.plugin.loading import PluginFile, pickled, travels_by_value
from sudmad_bench.plugin.parameters import configure, decomposer_from, label_of, parameters_of
from sudmad_bench.plugin.registry import Plugin, Registry
from sudmad_bench.plugin.specs import parse_spec, trained_label
from sudmad_bench.support.digests import digest
from sudmad_bench.support.fingerprints import fingerprint, imported_constants
from sudmad_bench.support.places import is_built_in
from sudmad_bench.support.resources import defaults

DecomposerLike = str | Decomposer | type[Decomposer] | Callable[..., Any]
_DECLARED = ("name", "version", "reconstruction", "estimates_count", "best", "worst")


class CodeMismatch(Exception):
    """This process does not have the code that the plan was made with."""


@dataclass(frozen=True)
class Portable:
    """One setting of a component, in a form from which another process can rebuild it.

    `source` is the plugin that registers it, or a pickle: of a built-in component itself, or of
    the class or function from a script. `declared` is a digest of what the class declares.
    `constants` are values that it reads from modules which a worker imports for itself.
    """

    kind: str
    name: str
    params: Mapping[str, Any]
    key: str
    declared: str
    source: Plugin | bytes
    is_built_in: bool
    constants: Mapping[tuple[str, str], Any] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        """The folder of its one-file plugin, or nothing."""
        return str(self.source.path.parent) if isinstance(self.source, PluginFile) else ""

    @property
    def is_unregistered(self) -> bool:
        """Whether it comes from a script or notebook, so that no plugin registers it."""
        return isinstance(self.source, bytes) and not self.is_built_in

    def unpack(self) -> Any:
        """Rebuild the component, importing no other plugin."""
        try:
            if not isinstance(self.source, bytes):
                declared = _registry_of(self.source).find(self.kind, self.name)
                component = configure(declared, self.params)
            elif self.is_built_in:
                component = pickle.loads(self.source)
            else:
                component = configure(_as_class(pickle.loads(self.source)), self.params)
        except Exception as error:
            raise CodeMismatch(f"the {self.kind} '{self.name}' is missing ({error})") from error
        if _declared(type(component)) != self.declared:
            raise CodeMismatch(f"the code of the {self.kind} '{self.name}' differs from the plan's")
        for (module, name), value in self.constants.items():
            if repr(usual := getattr(sys.modules.get(module), name, value)) != repr(value):
                raise CodeMismatch(
                    f"{module}.{name} is {value!r} in your process, but {usual!r} when a worker"
                    f" imports {module}. Make it a parameter of '{self.name}'"
                )
        return component


_registry_of = cache(Registry.of_one)


@dataclass(frozen=True, eq=False)
class Configured:
    """A component with every parameter filled in.

    `facts` are the dependencies that are known before it runs.
    """

    component: Any
    label: str
    facts: Dependencies
    portable: Portable
    trained_on: str = ""

    def trained(self, label: str, content: str) -> "Configured":
        """Return the same setting as a method of its own, which learns from one training set."""
        facts = {**self.facts, f"{TRAINING}{label}": content}
        portable = replace(self.portable, key=digest(self.portable.key, label, content))
        return Configured(self.component, trained_label(self.label, label), facts, portable, label)


def resolve_decomposer(given: DecomposerLike | None) -> Decomposer:
    """Return the decomposer for anything that `decompose` accepts, for use in this process."""
    method: Decomposer | None
    if given is None or isinstance(given, str):
        method = Registry.discover().create_one("decomposer", given or defaults()["decomposer"])
    else:
        method = given if isinstance(given, TrainedModel) else _instance_of("decomposer", given)
    if method is None:
        raise InputError(f"A decomposer is a name, a Decomposer or a function, not {given!r}.")
    return method


def grid_size(given: Any) -> int:
    """Return the number of settings that `expand` would give."""
    return parse_spec(given).size if isinstance(given, str | Mapping) else 1


def expand(kind: str, given: Any, registry: Registry) -> list[Configured]:
    """Return each setting of a name with a grid, or the one of a class, instance or function."""
    if isinstance(given, str | Mapping):
        spec = parse_spec(given)
        declared = registry.find(kind, spec.name)
        return [_registered(configure(declared, setting), registry) for setting in spec.settings()]
    if isinstance(given, TrainedModel):
        raise InputError(
            f"A run must see {given.name} trained, to record and guard its training set."
            " Give the method itself, with train=CORPUS."
        )
    if (component := _instance_of(kind, given)) is None:
        raise InputError(f"{given!r} is not a {kind}. Give its name as text.")
    if not isinstance(getattr(component, "name", None), str):
        raise InputError(f'{type(component).__name__} needs name = "...".')
    if registry.origin(type(component)):
        return [_registered(component, registry)]
    if component.name in registry.classes(kind):
        raise InputError(f"A plugin already has a {kind} named '{component.name}'. Rename yours.")
    code = type(given) if isinstance(given, Component) else given
    module = getattr(code, "__module__", "")
    try:
        source = pickled(code, module)
    except Exception as error:
        raise InputError(
            f"'{component.name}' cannot be sent to a worker process: {error}."
            " Create such objects inside it."
        ) from error
    # What the worker imports for itself is noted there.
    own = _configured(component, fingerprint(code, cache(travels_by_value)), source, module)
    return [replace(own, portable=replace(own.portable, constants=_constants_of(code)))]


def _constants_of(code: Any) -> dict[tuple[str, str], Any]:
    """Return the values that a worker should find in the user's modules that it imports.

    A module that was edited after this process began is rightly different there, as are paths.
    """
    import psutil

    began = psutil.Process().create_time()
    return {
        (module, name): value
        for (module, name), value in imported_constants(code).items()
        if (file := getattr(sys.modules.get(module), "__file__", None))
        and not travels_by_value(sys.modules[module])
        and path.isfile(file)
        and path.getctime(file) < began
        and path.sep not in str(value)
    }


def _instance_of(kind: str, given: Any) -> Any:
    """Return a checked instance of a class, instance or function, or None if it is of no use."""
    if isinstance(given, KINDS[kind]):
        return configure(type(given), vars(given))
    if isinstance(given, type):
        return configure(given, {}) if issubclass(given, KINDS[kind]) else None
    is_function = kind == "decomposer" and callable(given)
    return configure(decomposer_from(given), {}) if is_function else None


def _registered(component: Component, registry: Registry) -> Configured:
    """Describe a setting of a class that a plugin registers."""
    declared = type(component)
    plugin, module = registry.plugin_of(declared), declared.__module__
    # The built-in hook would import every method, and each would then depend on all the others.
    built_in = not isinstance(plugin, PluginFile) and is_built_in(plugin.module)
    source = pickle.dumps(component) if built_in else plugin
    return _configured(component, registry.identity(declared), source, module, built_in)


def _configured(
    component: Any, code: str, source: Plugin | bytes, module: str, built_in: bool = False
) -> Configured:
    """Describe one setting. `code` identifies its code, which `module` defines."""
    params, label = parameters_of(component), label_of(component)
    declared = _declared(type(component))
    facts = {"declaration": digest(code, declared), f"parameters of {label}": digest(params)}
    key = digest(component.kind, facts)
    portable = Portable(component.kind, component.name, params, key, declared, source, built_in)
    file = getattr(sys.modules.get(module), "__file__", None)
    facts[HOME] = digest(portable.folder or path.dirname(file or getcwd()))
    return Configured(component, label, facts, portable)


def _declared(declared: type) -> str:
    """Return a digest of what the coordinator stores from its own copy of the class."""
    return digest([str(getattr(declared, name, None)) for name in _DECLARED])


def _as_class(code: Any) -> Any:
    """Return a class as it is, and a function as a decomposer class."""
    return code if isinstance(code, type) else decomposer_from(code)
