"""Which stored versions of a run's components still hold, and what its own trials use."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from sudmad_bench.execution.jobs import Answer, Answers, NotRun
from sudmad_bench.plugin.dependencies import (
    HOME,
    TRAINING,
    WRITTEN,
    Dependencies,
    joined,
    path_of,
    state_of,
    still_holds,
)
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import MethodRecord, MetricRecord
from sudmad_bench.support.digests import canonical_json, digest


class Versions:
    """A version is a component with one state of all that it depends on.

    Its dependencies grow as its trials use more, and a run never sees a file in two states.
    `changes` counts the times that they have grown.
    """

    def __init__(self, database: Database, components: Sequence[Configured]) -> None:
        self.changes = 0
        self._components = {each.shipment.key: each for each in components}
        self._used = {
            key: {name: fact for name, fact in each.facts.items() if name != HOME}
            for key, each in self._components.items()
        }
        self._holding: dict[str, list[Any]] = defaultdict(list)
        self._outdated_keys: set[str] = set()
        self._keys: dict[str, str] = {}
        self._files: dict[str, str] = {}
        self._written: set[str | None] = set()
        self._vetted: dict[str, Dependencies] = {}
        self._path_of = cache(path_of)
        stored = database.read(reading.stored_versions)
        on_disk = cache(state_of)
        for key, each in self._components.items():
            for version in stored.get((each.shipment.kind, each.label), ()):
                used = json.loads(version.dependencies)
                if still_holds(used, each.facts, each.shipment.folder, on_disk):
                    self._holding[key].append(version)
                    self._keys.setdefault(key, version.key)
                    self._take_in(key, used)
                else:
                    self._outdated_keys.add(version.key)

    def stored_ids(self, component: Configured) -> list[int]:
        return [version.id for version in self._holding[component.shipment.key]]

    def dependencies(self, component: Configured) -> str:
        return canonical_json(self._used[component.shipment.key])

    def method_record(self, method: Configured) -> MethodRecord:
        key, declared = self._key(method), method.component
        return MethodRecord(
            key=key,
            decomposer=declared.name,
            label=method.label,
            params=canonical_json(method.shipment.params),
            version=str(declared.version),
            source_digest=self._code_digest(method),
            reconstruction=int(declared.reconstruction),
            dependencies=self.dependencies(method),
            trained_on=method.trained_on,
        )

    def metric_records(self, metrics: Iterable[Configured]) -> list[MetricRecord]:
        return [
            MetricRecord(
                self._key(metric),
                metric.label,
                str(metric.component.version),
                self._code_digest(metric),
                metric.component.best,
                metric.component.worst,
                self.dependencies(metric),
            )
            for metric in metrics
        ]

    def vetted(self, answers: Answers) -> Answers:
        """The same answers, but for those that rest on a file that has changed in mid-run."""
        with contextlib.closing(answers):
            for arrived in answers:
                yield [(number, self.vet(answer)) for number, answer in arrived]

    def vet(self, answer: Answer) -> Answer:
        for key, used in () if isinstance(answer, NotRun) else answer.used.items():
            if used != self._vetted.get(key):
                if changed := self._take_in(key, used):
                    return NotRun(f"{changed} changed during the run")
                self._vetted[key] = used
        return answer

    def _take_in(self, key: str, used: Dependencies) -> str | None:
        """Returns a file that the run has seen in another state, if there is one."""
        component, known = self._components[key], self._used[key]
        paths = {name: self._path_of(name, component.shipment.folder) for name in used}
        self._written |= {paths[name] for name in used if used[name] == WRITTEN}
        found = dict(used)
        for name, path in paths.items():
            if path and self._files.setdefault(path, used[name]) != used[name]:
                if path not in self._written:
                    return path
                found[name] = WRITTEN  # By this run, in another worker or for another method.
        if any(name.startswith("path:/") and found[name] != WRITTEN for name in found):
            found[HOME] = component.facts[HOME]
        if (both := joined(known, found)) is None:
            return f"a module of {component.label} that only its workers have"
        self._used[key] = both
        self.changes += both != known
        return None

    def _key(self, component: Configured) -> str:
        own = component.shipment.key
        if own not in self._keys:
            key = digest(self._used[own])
            while key in self._outdated_keys:  # It differs in a file that has not been used yet.
                key = digest(key)
            self._keys[own] = key
        return self._keys[own]

    def _code_digest(self, component: Configured) -> str:
        """Shared by the settings that use the same files."""
        used = self._used[component.shipment.key]
        code = {
            n: state for n, state in used.items() if not n.startswith(("parameters ", TRAINING))
        }
        return digest(code, self._key(component) if digest(used) in self._outdated_keys else "")
