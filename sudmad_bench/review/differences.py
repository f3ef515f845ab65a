"""How a recomputed trial differs from the stored one, and the likely cause."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import requires
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sudmad_bench.execution.provenance import changed_libraries
from sudmad_bench.model import UNASSIGNED, Decomposition, Labels
from sudmad_bench.plugin.dependencies import HOME, TRAINING, WRITTEN, path_of, state_of
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store.records import StoredLabels

_ROUNDING = 1e-9
_CONFIDENCE_ROUNDING = 0.0051
"""Confidences are stored to the nearest 0.005, so the least change can move one by a step."""
_LISTED = 5


@dataclass(frozen=True)
class Stored:
    """What a database says of a trial. `scores` has a value and a tally by metric."""

    status: str
    labels: StoredLabels
    scores: Mapping[str, tuple[float, str | None]]


class Cause(NamedTuple):
    """`kind` is text, code, library, time limit or unknown."""

    kind: str
    detail: str


def in_answer(then: Stored, now: Stored) -> Iterator[str]:
    if then.status != now.status:
        yield f"status {then.status}, now {now.status}"
    elif then.status == "ok":
        yield from _in_labels(then.labels.answer(), now.labels.answer(), then.labels.unit)


def in_scores(then: Stored, now: Stored, metrics: Iterable[str]) -> dict[str, str]:
    """By metric, of those that were computed again."""
    found = {}
    for name in metrics if then.status == now.status else ():
        if name in then.scores and name not in now.scores:
            found[name] = f"{name} now fails"
        elif name in then.scores:
            (old, old_tally), (new, new_tally) = then.scores[name], now.scores[name]
            if not _close(old, new):
                found[name] = f"{name} {_shown(old, new)}, now {_shown(new, old)}"
            elif not _close(json.loads(old_tally or "[]"), json.loads(new_tally or "[]")):
                found[name] = f"other counts for {name}"
    return found


def edits_to(component: Configured, dependencies: str) -> Cause | None:
    """From what the stored version used."""
    used, facts, folder = json.loads(dependencies), component.facts, component.shipment.folder
    if not any(name.startswith("parameters ") for name in used):
        return Cause("unknown", f"an older release kept too little of {component.label} to tell")
    changed = [
        name
        for name, was in used.items()
        if name != HOME
        and was != WRITTEN
        and was != (facts.get(name) or ((path := path_of(name, folder)) and state_of(path)))
    ]
    if texts := [name for name in changed if name.startswith(TRAINING)]:
        return Cause("text", f"the {texts[0]} has changed")
    words = {"declaration": "its source", f"parameters of {component.label}": "its defaults"}
    files = [words.get(name, name.split(":", 1)[-1]) for name in changed]
    return Cause("code", f"{component.label} has changed in {_some(files)}") if files else None


def in_surroundings(then: Mapping[str, Any], now: Mapping[str, Any]) -> Cause:
    """From two provenances, for a difference that neither text nor code explains."""
    if libraries := changed_libraries([json.dumps(then)], json.dumps(now)):
        libraries.sort(key=lambda change: change.split()[0].lower() not in _required())
        return Cause("library", _some(libraries))
    if then["platform"] != now["platform"]:
        return Cause("unknown", f"it was computed on {then['platform']} (now {now['platform']})")
    return Cause(
        "unknown",
        "no text, code or library has changed: the method does not repeat itself from its seed,"
        " or the stored result was edited",
    )


def _in_labels(old: Decomposition, new: Decomposition, unit: str) -> Iterator[str]:
    if len(old.labels) != len(new.labels):
        yield f"{len(old.labels):,} {unit}, now {len(new.labels):,}"
        return
    if moved := _relabelled(old.labels, new.labels):
        yield f"labels of {moved:,} of {len(old.labels):,} {unit}"
    elif _names(old) != _names(new):
        yield "names"
    # Older releases stored none of these three.
    elif old.confidence is not None and not _close(
        old.confidence, new.confidence, _CONFIDENCE_ROUNDING
    ):
        yield "confidences"
    if old.verdict not in (None, new.verdict):
        yield f"verdict {old.verdict}, now {new.verdict}"
    elif old.p_several is not None and not _close(old.p_several, new.p_several):
        yield "p_several"


def _relabelled(old: Labels, new: Labels) -> int:
    """The fewest units that must change, whatever numbers the groups have."""
    both = (old != UNASSIGNED) & (new != UNASSIGNED)
    pairs, counts = np.unique([old[both], new[both]], axis=1, return_counts=True)
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in pairs)
    kept = counts.sum()
    if len(counts) > min(len(set(rows)), len(set(columns))):
        table = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
        table[rows, columns] = counts
        kept = table[linear_sum_assignment(table, maximize=True)].sum()
    return int(np.count_nonzero((old != UNASSIGNED) | (new != UNASSIGNED)) - kept)


def _names(answer: Decomposition) -> list[str | None]:
    named = dict(enumerate(answer.names))
    return [named.get(label) for label in answer.labels.tolist()]


def _close(old: Any, new: Any, tolerance: float = _ROUNDING) -> bool:
    first, second = np.array(old, np.float64), np.array(new, np.float64)
    return first.shape == second.shape and np.allclose(first, second, _ROUNDING, tolerance, True)


def _shown(value: float, other: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.4f}" if f"{value:.4f}" != f"{other:.4f}" else f"{value:.10f}"


@cache
def _required() -> set[str]:
    """The libraries that the built-in methods rest on, which are the first to suspect."""
    always = (line for line in requires("sudmad-bench") or () if "extra" not in line)
    return {"python", *(re.split(r"[^\w.-]", line)[0].lower() for line in always)}


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _LISTED:,} more" if items[_LISTED:] else ""
    return ", ".join(items[:_LISTED]) + more
