"""From a name, class or function to a configured component, for this process or for a worker."""

import pickle
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from os import getcwd, path
from typing import Any

from sudmad_bench.components import KINDS, Component, Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.contract import TrainedModel
from sudmad_bench.plugin.dependencies import DECLARATION, HOME, PARAMETERS, TRAINING, Dependencies
from sudmad_bench.plugin.functions import decomposer_from, unwrapped
from sudmad_bench.plugin.loading import PluginFile, pickled, travels_by_value
from sudmad_bench.plugin.parameters import configure, label_of, parameters_of
from sudmad_bench.plugin.registry import Plugin, Registry
from sudmad_bench.plugin.specs import name_in_code, parse_spec, trained_label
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
    a script's class or function, as a `partial`. `declared` is a digest of what the class declares.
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
                component = _instance_of(self.kind, pickle.loads(self.source))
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

    `facts` are the dependencies that are known before it runs. `code` is its class or function, if
    no plugin registers it.
    """

    component: Any
    label: str
    facts: Dependencies
    portable: Portable
    trained_on: str = ""
    code: Any = None

    def trained(self, label: str, content: str) -> "Configured":
        """Return the same setting as a method of its own, which learns from one training set."""
        facts = {**self.facts, f"{TRAINING}{label}": content}
        portable = replace(self.portable, key=digest(self.portable.key, label, content))
        named = trained_label(self.label, label)
        return replace(self, label=named, facts=facts, portable=portable, trained_on=label)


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


def expand(kind: str, given: Any, registry: Registry, own: Iterable[Any] = ()) -> list[Configured]:
    """Return each setting of a name or table with a grid, or the one of anything else.

    A name is a plugin's, or that of one of the user's `own` classes, instances and functions.
    """
    if not isinstance(given, str | Mapping):
        return _of_code(kind, given, [{}], registry)
    spec = parse_spec(given)
    objects = (each for each in own if not isinstance(each, str))
    known = (parse_spec(each).code if isinstance(each, Mapping) else each for each in objects)
    named = (unwrapped(each)[0] for each in known if each and name_in_code(each) == spec.name)
    code = spec.code or next(named, None) or registry.find(kind, spec.name)
    return _of_code(kind, code, spec.settings(), registry)


def _of_code(
    kind: str, given: Any, settings: Iterable[dict[str, Any]], registry: Registry
) -> list[Configured]:
    """Describe some settings of a class, instance, function or `partial`."""
    if isinstance(given, TrainedModel):
        raise InputError(
            f"A run must see {given.name} trained, to record and guard its training set."
            " Give the method itself, with train=CORPUS."
        )
    components = [_instance_of(kind, given, **setting) for setting in settings]
    if (first := components[0]) is None:
        raise InputError(f"{given!r} is not a {kind}. Give its name as text.")
    if not isinstance(getattr(first, "name", None), str):
        raise InputError(f'{type(first).__name__} needs name = "...".')
    if registry.origin(type(first)):
        return [_registered(component, registry) for component in components]
    if first.name in registry.classes(kind):
        raise InputError(f"A plugin already has a {kind} named '{first.name}'. Rename yours.")
    code, _ = unwrapped(given)
    module = getattr(code, "__module__", "")
    try:
        sources = [pickled(partial(code, **unwrapped(each)[1]), module) for each in components]
    except Exception as error:
        raise InputError(
            f"'{first.name}' cannot be sent to a worker process: {error}."
            " Create such objects inside it."
        ) from error
    # What the worker imports for itself is noted there.
    identity, constants = fingerprint(code, cache(travels_by_value)), _constants_of(code)
    found = map(partial(_configured, module=module), components, [identity] * len(sources), sources)
    return [replace(c, portable=replace(c.portable, constants=constants), code=code) for c in found]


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


def _instance_of(kind: str, given: Any, /, **setting: Any) -> Any:
    """Return a checked instance of a class, instance, function or `partial`, or else None."""
    code, params = unwrapped(given)
    params |= setting
    if isinstance(code, type):
        return configure(code, params) if issubclass(code, KINDS[kind]) else None
    is_function = kind == "decomposer" and callable(code)
    return configure(decomposer_from(code, params), params) if is_function else None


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
    facts = {DECLARATION: digest(code, declared), PARAMETERS + label: digest(params)}
    key = digest(component.kind, facts)
    portable = Portable(component.kind, component.name, params, key, declared, source, built_in)
    file = getattr(sys.modules.get(module), "__file__", None)
    facts[HOME] = digest(portable.folder or path.dirname(file or getcwd()))
    return Configured(component, label, facts, portable)


def _declared(declared: type) -> str:
    """Return a digest of what the coordinator stores from its own copy of the class."""
    return digest([str(getattr(declared, name, None)) for name in _DECLARED])
