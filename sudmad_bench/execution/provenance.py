"""What a run records about itself."""

import json
import platform
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from sudmad_bench.corpora.loading import LoadedCorpus, corpus_source
from sudmad_bench.experiment.definition import LeaderboardSpec, ProblemBlock
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.experiment.rebuilding import recorded_merges
from sudmad_bench.store.records import MethodRecord, RunRecord, now


def run_record(plan: Plan) -> RunRecord:
    """Return a run's definition and provenance: its texts, merges, plugins and libraries."""
    catalogue = plan.experiment.catalogue or Path("corpora.toml")
    provenance = {
        **_surroundings(),
        "corpora": {
            corpus.name: _facts_of(asked, corpus) for asked, corpus in plan.corpora.items()
        },
        "training": {
            label: {
                "source": each.source,
                "checksums": dict(each.corpus.checksums),
                "models": list(map(asdict, plan.overlaps[label])),
            }
            for label, each in plan.training_sets.items()
        },
        "missing": plan.missing(),
        "merges": plan.merges,
        "catalogue": str(catalogue.absolute()) if catalogue.is_file() else None,
        "plugin_files": [str(file.path) for file in plan.registry.plugin_files],
        "unregistered": sorted(
            {m.portable.name for m in (*plan.methods, *plan.metrics) if m.portable.is_unregistered}
        ),
    }
    definition = json.dumps(plan.experiment.settings(), default=_describe)
    return RunRecord(uuid.uuid4().hex, plan.name, now(), definition, json.dumps(provenance))


def import_record(
    experiment: str,
    method: MethodRecord,
    earlier: Sequence[Mapping[str, Any]],
    plugin_files: Sequence[str],
) -> RunRecord:
    """Return the record of an import.

    It takes its texts and merges from the runs that posed the problems, given oldest first.
    """
    provenance = {
        **_surroundings(),
        "corpora": _recorded_corpora(earlier),
        "merges": recorded_merges(earlier),
        "catalogue": next(filter(None, (run["catalogue"] for run in reversed(earlier))), None),
        "plugin_files": list(plugin_files),
        "unregistered": [method.decomposer],
    }
    definition = json.dumps({"name": experiment, "imported": method.label})
    return RunRecord(uuid.uuid4().hex, experiment, now(), definition, json.dumps(provenance))


def _facts_of(asked: str, corpus: LoadedCorpus) -> dict[str, Any]:
    """Return where a corpus is, its checksums and, if only some were loaded, its parts."""
    facts: dict[str, Any] = {
        "source": corpus_source(asked, corpus),
        "checksums": dict(corpus.checksums),
    }
    if len(corpus.parts) < len(corpus.listed):
        facts["parts"] = [part.part for part in corpus.parts]
    return facts


def _recorded_corpora(runs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the last of these runs' facts of each corpus, with all the parts that they loaded."""
    found: dict[str, Any] = {}
    for name, facts in (item for run in runs for item in run["corpora"].items()):
        before = found.get(name, {"parts": []})
        if "parts" not in facts:
            found[name] = facts
        elif "parts" in before:
            found[name] = facts | {"parts": sorted({*before["parts"], *facts["parts"]})}
    return found


def changed_libraries(earlier: Iterable[str], present: str) -> list[str]:
    """Return each version that differs between provenances, as in "numpy 2.0.1 (now 2.1.0)"."""
    here = _versions_in(present)
    return sorted(
        {
            f"{name} {version} (now {here[name]})"
            for provenance in set(earlier)
            for name, version in _versions_in(provenance).items()
            if here.get(name, version) != version
        }
    )


def _surroundings() -> dict[str, Any]:
    """Return the versions of Python, the platform and every installed package."""
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "packages": _package_versions(),
    }


def _versions_in(provenance: str) -> dict[str, str]:
    """Return the versions of Python and of each package in a provenance."""
    facts = json.loads(provenance)
    return {"Python": facts["python"], **facts["packages"]}


def _package_versions() -> dict[str, str]:
    """Return the version of each installed package."""
    versions: dict[str, str] = {}
    for distribution in distributions():
        # Parsing all of a long README as mail headers would take most of a resumed run's time.
        header = (distribution.read_text("METADATA") or "")[:2000].splitlines()
        fields = dict(line.split(": ", 1) for line in reversed(header) if ": " in line)
        if "Name" in fields and "Version" in fields:
            versions.setdefault(fields["Name"].lower(), fields["Version"])
    return dict(sorted(versions.items()))


def _describe(value: Any) -> Any:
    """Return what is written in JSON for a block, a leaderboard or a Python object."""
    if isinstance(value, LeaderboardSpec):
        return value.model_dump(exclude_defaults=True)
    return (
        value.settings()
        if isinstance(value, ProblemBlock)
        else getattr(value, "__name__", str(value))
    )
