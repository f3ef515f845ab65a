"""Which stored versions of a run's components still hold, and what its own trials use."""

import contextlib
import json
import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from sudmad_bench.execution.jobs import Answer, Answers, NotRun
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.dependencies import (
    HOME,
    PARAMETERS,
    TRAINING,
    UNSEEN,
    WRITTEN,
    Dependencies,
    joined,
    path_of,
    rests_on_user_code,
    state_of,
    still_holds,
)
from sudmad_bench.plugin.sources import KeptSource, source_files
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import MethodRecord, MetricRecord
from sudmad_bench.support.digests import canonical_json, digest


@dataclass
class _Version:
    """One setting as it is in this run. `stored_ids` are its versions that still hold."""

    component: Configured
    used: dict[str, str]
    key: str = ""
    stored_ids: list[int] = field(default_factory=list)
    last_seen: Dependencies | None = None

    @classmethod
    def new(cls, component: Configured, unseen: str) -> "_Version":
        """Return a version that has used nothing yet."""
        facts = {name: fact for name, fact in component.facts.items() if name != HOME}
        return cls(component, facts | ({UNSEEN: unseen} if unseen else {}))


class Versions:
    """The versions of a run's components. A version has one state of all that it depends on.

    Its dependencies grow as its trials use more, and a run never sees a file in two states.
    `changes` counts the times that they have changed.
    """

    def __init__(self, database: Database, components: Sequence[Configured]) -> None:
        self.changes = 0
        self._versions: dict[str, _Version] = {}
        self._outdated_keys: set[str] = set()
        self._files: dict[str, str] = {}
        self._written: set[str | None] = set()
        self._path_of = cache(path_of)
        stored = database.read(reading.stored_versions)
        # Only the latest state of what cannot be seen is worth a recheck.
        rows = sorted((row.id, kind, row) for (kind, _), own in stored.items() for row in own)
        latest = {(kind, re.split(r"[\[@]", row.label)[0]): row for _, kind, row in rows}
        on_disk = cache(state_of)
        for component in components:
            portable = component.portable
            last = latest.get((portable.kind, portable.name))
            unseen = json.loads(last.dependencies).get(UNSEEN, "") if last else ""
            version = self._versions[portable.key] = _Version.new(component, unseen)
            for row in stored.get((portable.kind, component.label), ()):
                used = json.loads(row.dependencies)
                holds = still_holds(used, component.facts, portable.folder, on_disk)
                if holds and used.get(UNSEEN, "") == unseen:
                    version.stored_ids.append(row.id)
                    version.key = version.key or row.key
                    self._add(version, used)
                else:
                    self._outdated_keys.add(row.key)

    def stored_ids(self, component: Configured) -> list[int]:
        """Return the ids of a setting's stored versions that still hold."""
        return self._of(component).stored_ids

    def dependencies(self, component: Configured) -> Dependencies:
        """Return all that a setting is known to depend on so far."""
        return self._of(component).used

    def sources(self) -> dict[tuple[str, str], KeptSource]:
        """Return the user's own source that the methods are known to depend on so far."""
        found: dict[tuple[str, str], KeptSource] = {}
        for version in self._versions.values():
            if version.component.portable.kind == "decomposer":
                unread = {n: state for n, state in version.used.items() if (n, state) not in found}
                found |= source_files(version.component, unread)
        return found

    def is_trusted(self, component: Configured) -> bool:
        """Say whether a setting runs only the project's own code, which reads nothing unseen."""
        return component.portable.is_built_in and not rests_on_user_code(self._of(component).used)

    def renew(self, changed: Configured) -> None:
        """Start a new version of every setting of a component, as something unseen has changed."""
        unseen, name = uuid.uuid4().hex, (changed.portable.kind, changed.portable.name)
        for key, version in self._versions.items():
            if (version.component.portable.kind, version.component.portable.name) == name:
                self._versions[key] = _Version.new(version.component, unseen)
        self.changes += 1

    def method_record(self, method: Configured) -> MethodRecord:
        """Return the row of `methods` for a setting's present version."""
        version, declared = self._of(method), method.component
        return MethodRecord(
            key=self._key(version),
            decomposer=declared.name,
            label=method.label,
            params=canonical_json(method.portable.params),
            version=str(declared.version),
            source_digest=self._code_digest(version),
            reconstruction=int(declared.reconstruction),
            dependencies=canonical_json(version.used),
            trained_on=method.trained_on,
        )

    def metric_records(self, metrics: Iterable[Configured]) -> list[MetricRecord]:
        """Return the rows of `metrics` for their present versions."""
        return [
            MetricRecord(
                key=self._key(self._of(metric)),
                label=metric.label,
                version=str(metric.component.version),
                source_digest=self._code_digest(self._of(metric)),
                best=metric.component.best,
                worst=metric.component.worst,
                dependencies=canonical_json(self._of(metric).used),
            )
            for metric in metrics
        ]

    def accept_each(self, answers: Answers) -> Answers:
        """Pass each answer through `accept` as it comes."""
        with contextlib.closing(answers):
            for arrived in answers:
                yield [(number, self.accept(answer)) for number, answer in arrived]

    def accept(self, answer: Answer) -> Answer:
        """Note what an answer used, and return it, unless a file has changed in mid-run."""
        for key, used in () if isinstance(answer, NotRun) else answer.used.items():
            version = self._versions[key]
            if used != version.last_seen:
                if changed := self._add(version, used):
                    return NotRun(f"{changed} changed during the run")
                version.last_seen = used
        return answer

    def _of(self, component: Configured) -> _Version:
        """Return a setting's version."""
        return self._versions[component.portable.key]

    def _add(self, version: _Version, used: Dependencies) -> str | None:
        """Add to a version's dependencies, or return a file that was seen in another state."""
        component = version.component
        paths = {name: self._path_of(name, component.portable.folder) for name in used}
        self._written |= {paths[name] for name in used if used[name] == WRITTEN}
        found = dict(used)
        for name, path in paths.items():
            if path and self._files.setdefault(path, used[name]) != used[name]:
                if path not in self._written:
                    return path
                found[name] = WRITTEN  # By this run, in another worker or for another method.
        if any(name.startswith("path:/") and found[name] != WRITTEN for name in found):
            found[HOME] = component.facts[HOME]
        if (both := joined(version.used, found)) is None:
            return f"a module of {component.label} that only its workers have"
        self.changes += both != version.used
        version.used = both
        return None

    def _key(self, version: _Version) -> str:
        """Return a version's key, which is fixed when it is first asked for."""
        if not version.key:
            version.key = digest(version.used)
            while version.key in self._outdated_keys:  # It differs in a file not yet used.
                version.key = digest(version.key)
        return version.key

    def _code_digest(self, version: _Version) -> str:
        """Return a digest of its code and files, which settings that use the same ones share."""
        used = version.used
        code = {n: used[n] for n in used if not n.startswith((PARAMETERS, TRAINING))}
        return digest(code, self._key(version) if digest(used) in self._outdated_keys else "")
