"""From a name, class or function to a configured component that another process can rebuild."""

import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from os import getcwd, path
from typing import Any

from sudmad_bench.components import KINDS, Component
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.dependencies import HOME, TRAINING, Dependencies
from sudmad_bench.plugin.fitting import Fitted
from sudmad_bench.plugin.functions import decomposer_from
from sudmad_bench.plugin.one_file import folder_of
from sudmad_bench.plugin.parameters import configure, label_of, parameters_of
from sudmad_bench.plugin.pickling import pickled, travels_by_value
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, trained_label
from sudmad_bench.plugin.tracking import Tracker
from sudmad_bench.support.digests import digest
from sudmad_bench.support.fingerprints import fingerprint

_DECLARED = ("name", "version", "reconstruction", "estimates_count", "best", "worst")


class CodeMismatch(Exception):
    """This process does not have the code that the plan was made with."""


@dataclass(frozen=True)
class Shipment:
    """`pickled` holds the class or function where no plugin registers it.

    `folder` is that of its one-file plugin, if it has one.
    """

    kind: str
    name: str
    params: Mapping[str, Any]
    key: str
    declared: str
    folder: str
    pickled: bytes | None

    def unpack(self, registry: Registry, tracker: Tracker) -> Any:
        tracker.work_as(self.key)
        try:
            if self.pickled is None:
                declared = registry.find(self.kind, self.name)
            else:
                declared = _as_class(pickle.loads(self.pickled))
                registry.note_use_of(declared)
            component = configure(declared, self.params)
        except Exception as error:
            raise CodeMismatch(f"the {self.kind} '{self.name}' is missing ({error})") from error
        if _declared(declared) != self.declared:
            raise CodeMismatch(f"the code of the {self.kind} '{self.name}' differs from the plan's")
        tracker.use_parameters(list(vars(component).values()))
        return component


@dataclass(frozen=True, eq=False)
class Configured:
    """A component with every parameter filled in.

    `facts` are the dependencies that are known before it runs.
    """

    component: Any
    label: str
    facts: Dependencies
    shipment: Shipment
    trained_on: str = ""

    def trained(self, label: str, content: str) -> "Configured":
        """The same setting, as a method of its own that learns from one training set."""
        facts = {**self.facts, f"{TRAINING}{label}": content}
        shipment = replace(self.shipment, key=digest(self.shipment.key, label, content))
        return Configured(self.component, trained_label(self.label, label), facts, shipment, label)


def grid_size(given: Any) -> int:
    return parse_spec(given).size if isinstance(given, str | Mapping) else 1


def expand(kind: str, given: Any, registry: Registry) -> list[Configured]:
    """Each setting of a name with a grid, or the one of a class, an instance or a function."""
    if isinstance(given, str | Mapping):
        spec = parse_spec(given)
        declared = registry.find(kind, spec.name)
        code = registry.identity(declared)
        return [_configured(configure(declared, setting), code) for setting in spec.settings()]
    if isinstance(given, Fitted):
        raise InputError(
            f"A run must see {given.name} trained, to record and guard its training set."
            " Give the method itself, with train=CORPUS."
        )
    source = type(given) if isinstance(given, Component) else given
    is_function = kind == "decomposer" and callable(source) and not isinstance(source, type)
    if not (is_function or (isinstance(source, type) and issubclass(source, KINDS[kind]))):
        raise InputError(f"{given!r} is not a {kind}. Give its name as text.")
    declared = _as_class(source)
    if not isinstance(getattr(declared, "name", None), str):
        raise InputError(f'{declared.__name__} needs name = "...".')
    component = configure(declared, vars(given) if isinstance(given, Component) else {})
    if registry.origin(declared):
        return [_configured(component, registry.identity(declared))]
    if declared.name in registry.classes(kind):
        raise InputError(f"A plugin already has a {kind} named '{declared.name}'. Rename yours.")
    try:
        packed = pickled(source, getattr(source, "__module__", ""))
    except Exception as error:
        raise InputError(
            f"'{declared.name}' cannot be sent to a worker process: {error}."
            " Create such objects inside it."
        ) from error
    # What the worker imports for itself is noted there.
    return [_configured(component, fingerprint(source, cache(travels_by_value)), packed, source)]


def _configured(
    component: Any, code: str, packed: bytes | None = None, source: Any = None
) -> Configured:
    params, label = parameters_of(component), label_of(component)
    declared = _declared(type(component))
    facts = {"declaration": digest(code, declared), f"parameters of {label}": digest(params)}
    key, folder = digest(component.kind, facts), folder_of(component)
    module = sys.modules.get(getattr(source or component, "__module__", ""))
    facts[HOME] = digest(folder or path.dirname(getattr(module, "__file__", None) or getcwd()))
    shipment = Shipment(component.kind, component.name, params, key, declared, folder, packed)
    return Configured(component, label, facts, shipment)


def _declared(declared: type) -> str:
    """What the coordinator stores from its own copy of the class, which may be an older one."""
    return digest([str(getattr(declared, name, None)) for name in _DECLARED])


def _as_class(source: Any) -> Any:
    return source if isinstance(source, type) else decomposer_from(source)
