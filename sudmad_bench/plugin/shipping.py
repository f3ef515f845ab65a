"""Describing a configured component so that another process can rebuild exactly that one."""

import pickle
import pickletools
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sudmad_bench.components import KINDS, Component
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.functions import decomposer_from
from sudmad_bench.plugin.parameters import configure, label_of, parameters_of
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec
from sudmad_bench.store.records import MethodRecord, MetricRecord
from sudmad_bench.support.digests import canonical_json, digest, digest_bytes


class CodeMismatch(Exception):
    """This process does not have the code that the plan was made with."""


@dataclass(frozen=True)
class Pickled:
    """A pickle holds a notebook's code, but only the names of the `packages` that it may use."""

    data: bytes
    packages: Mapping[str, str]

    @classmethod
    def of(cls, source: Any, name: str, registry: Registry) -> "Pickled":
        import cloudpickle

        home = sys.modules.get(getattr(source, "__module__", ""))
        package = getattr(home, "__name__", "").partition(".")[0]
        if (
            home
            and package != "__main__"
            and not any(finder.find_spec(package, None) for finder in sys.meta_path)
        ):
            cloudpickle.register_pickle_by_value(home)  # Loaded by path: no worker can import it.
        try:
            data = cloudpickle.dumps(source)
        except Exception as error:
            raise InputError(
                f"'{name}' cannot be sent to a worker process: {error}."
                " Create such objects inside it."
            ) from error
        words = {word for _, word, _ in pickletools.genops(data) if isinstance(word, str)}
        return cls(data, registry.sources.by_package(words))

    def agrees_with(self, registry: Registry) -> bool:
        # One that is absent here may be only a word in the pickle that is also a file's name.
        here = registry.sources.by_package(self.packages)
        return all(here.get(name, theirs) == theirs for name, theirs in self.packages.items())


@dataclass(frozen=True)
class Shipment:
    """`pickled` holds the class or function where no plugin registers it."""

    kind: str
    name: str
    params: Mapping[str, Any]
    source_digest: str
    pickled: Pickled | None

    def unpack(self, registry: Registry) -> Any:
        try:
            if self.pickled is None:
                declared = registry.find(self.kind, self.name)
                same = registry.source_digest(declared) == self.source_digest
            else:
                declared = _as_class(pickle.loads(self.pickled.data))
                same = self.pickled.agrees_with(registry)
            if same:
                return configure(declared, self.params)
        except Exception as error:
            raise CodeMismatch(f"the {self.kind} '{self.name}' is missing ({error})") from error
        raise CodeMismatch(f"the code of the {self.kind} '{self.name}' differs from the plan's")


@dataclass(frozen=True, eq=False)
class Configured:
    """A component with every parameter filled in."""

    component: Any
    label: str
    key: str
    shipment: Shipment

    def method_record(self) -> MethodRecord:
        return MethodRecord(
            key=self.key,
            decomposer=self.component.name,
            label=self.label,
            params=canonical_json(self.shipment.params),
            version=str(self.component.version),
            source_digest=self.shipment.source_digest,
            reconstruction=int(self.component.reconstruction),
        )

    def metric_record(self) -> MetricRecord:
        metric = self.component
        return MetricRecord(
            self.key,
            self.label,
            str(metric.version),
            self.shipment.source_digest,
            metric.best,
            metric.worst,
        )


def grid_size(given: Any) -> int:
    return parse_spec(given).size if isinstance(given, str | Mapping) else 1


def expand(kind: str, given: Any, registry: Registry) -> list[Configured]:
    """Each setting of a name with a grid, or the one of a class, an instance or a function."""
    if isinstance(given, str | Mapping):
        spec = parse_spec(given)
        declared = registry.find(kind, spec.name)
        components = [configure(declared, setting) for setting in spec.settings()]
        return _configured(components, registry.source_digest(declared), None)
    source = type(given) if isinstance(given, Component) else given
    is_function = kind == "decomposer" and callable(source) and not isinstance(source, type)
    if not (is_function or (isinstance(source, type) and issubclass(source, KINDS[kind]))):
        raise InputError(f"{given!r} is not a {kind}. Give its name as text.")
    declared = _as_class(source)
    if not isinstance(getattr(declared, "name", None), str):
        raise InputError(f'{declared.__name__} needs name = "...".')
    component = configure(declared, vars(given) if isinstance(given, Component) else {})
    if registry.origin(declared):
        return _configured([component], registry.source_digest(declared), None)
    if declared.name in registry.classes(kind):
        raise InputError(f"A plugin already has a {kind} named '{declared.name}'. Rename yours.")
    pickled = Pickled.of(source, declared.name, registry)
    return _configured([component], digest(digest_bytes(pickled.data), pickled.packages), pickled)


def _configured(
    components: list[Any], source_digest: str, pickled: Pickled | None
) -> list[Configured]:
    found = []
    for component in components:
        params = parameters_of(component)
        shipment = Shipment(component.kind, component.name, params, source_digest, pickled)
        key = digest(component.name, str(component.version), source_digest, params)
        found.append(Configured(component, label_of(component), key, shipment))
    return found


def _as_class(source: Any) -> Any:
    return source if isinstance(source, type) else decomposer_from(source)
