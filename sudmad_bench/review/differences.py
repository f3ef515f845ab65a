"""How a recomputed trial differs from the stored one, and the likely cause."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import requires
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sudmad_bench.execution.provenance import changed_libraries
from sudmad_bench.experiment.plan import left_out_fact
from sudmad_bench.model import UNASSIGNED, Decomposition, Labels
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.dependencies import (
    DECLARATION,
    HOME,
    PARAMETERS,
    TRAINING,
    WRITTEN,
    path_of,
    state_of,
)
from sudmad_bench.store.records import CONFIDENCE_ROUNDING, StoredLabels, are_close

"""Confidences are stored to the nearest 0.005, so the least change can move one by a step."""
_LISTED = 5


@dataclass(frozen=True)
class StoredResult:
    """What a database says of a trial. `scores` has a value and a tally by metric."""

    status: str
    labels: StoredLabels
    scores: Mapping[str, tuple[float, str | None]]


class Cause(NamedTuple):
    """The likely cause of a difference. `kind` is text, code, library, time limit or unknown."""

    kind: str
    detail: str


def in_answer(then: StoredResult, now: StoredResult) -> Iterator[str]:
    """Yield each difference in a trial's status or answer, in words."""
    if then.status != now.status:
        yield f"status {then.status}, now {now.status}"
    elif then.status == "ok":
        yield from _in_labels(then.labels.answer(), now.labels.answer(), then.labels.unit)


def in_scores(then: StoredResult, now: StoredResult, metrics: Iterable[str]) -> dict[str, str]:
    """Return each difference in the scores of these metrics, in words, by metric."""
    found = {}
    for name in metrics if then.status == now.status else ():
        if name in then.scores and name not in now.scores:
            found[name] = f"{name} now fails"
        elif name in then.scores:
            (old, old_tally), (new, new_tally) = then.scores[name], now.scores[name]
            if not are_close(old, new):
                found[name] = f"{name} {_shown(old, new)}, now {_shown(new, old)}"
            elif not are_close(json.loads(old_tally or "[]"), json.loads(new_tally or "[]")):
                found[name] = f"other counts for {name}"
    return found


def in_training(method: Configured, dependencies: str, corpus: str) -> Cause | None:
    """Return how the examples that a method learns from for a corpus have changed, if they have."""
    used, label = json.loads(dependencies), method.trained_on
    for name, change in (
        (f"{TRAINING}{label}", f"the training set {label} has changed"),
        (left_out_fact(label, corpus), f"other examples of {label} are left out as test text"),
    ):
        if used.get(name) != method.facts.get(name):
            return Cause("text", change)
    return None


def edits_to(component: Configured, dependencies: str) -> Cause | None:
    """Return which of the code and files that a stored version used have changed, if any."""
    used, facts, folder = json.loads(dependencies), component.facts, component.portable.folder
    if not any(name.startswith(PARAMETERS) for name in used):
        return Cause("unknown", f"an older release kept too little of {component.label} to tell")
    changed = [
        name
        for name, was in used.items()
        if name != HOME
        and not name.startswith(TRAINING)
        and was != WRITTEN
        and was != (facts.get(name) or ((path := path_of(name, folder)) and state_of(path)))
    ]
    words = {DECLARATION: "its source", PARAMETERS + component.label: "its defaults"}
    files = [words.get(name, name.split(":", 1)[-1]) for name in changed]
    return (
        Cause("code", f"{component.label} has changed in {some_of(files, _LISTED)}")
        if files
        else None
    )


def in_surroundings(then: Mapping[str, Any], now: Mapping[str, Any]) -> Cause:
    """Compare two provenances, for a difference that neither text nor code explains."""
    if libraries := changed_libraries([json.dumps(then)], json.dumps(now)):
        libraries.sort(key=lambda change: change.split()[0].lower() not in _required())
        return Cause("library", some_of(libraries, _LISTED))
    if then["platform"] != now["platform"]:
        return Cause("unknown", f"it was computed on {then['platform']} (now {now['platform']})")
    return Cause(
        "unknown",
        "no text, code or library has changed: the method does not repeat itself from its seed,"
        " or the stored result was edited",
    )


def _in_labels(old: Decomposition, new: Decomposition, unit: str) -> Iterator[str]:
    """Yield each difference between two answers, in words."""
    if len(old.labels) != len(new.labels):
        yield f"{len(old.labels):,} {unit}, now {len(new.labels):,}"
        return
    if moved := _relabelled(old.labels, new.labels):
        yield f"labels of {moved:,} of {len(old.labels):,} {unit}"
    elif _names(old) != _names(new):
        yield "names"
    # Older releases stored none of these three.
    elif old.confidence is not None and not are_close(
        old.confidence, new.confidence, CONFIDENCE_ROUNDING
    ):
        yield "confidences"
    if old.verdict not in (None, new.verdict):
        yield f"verdict {old.verdict}, now {new.verdict}"
    elif old.p_several is not None and not are_close(old.p_several, new.p_several):
        yield "p_several"


def _relabelled(old: Labels, new: Labels) -> int:
    """Return the fewest units whose label must change, however the groups are numbered.

    That is the labelled units less the heaviest one-to-one matching of old groups to new ones.
    """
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
    """Return the name that an answer gives each unit."""
    named = dict(enumerate(answer.names))
    return [named.get(label) for label in answer.labels.tolist()]


def _shown(value: float, other: float) -> str:
    """Write a score with enough digits to tell it from `other`."""
    if math.isnan(value):
        return "undefined"
    return f"{value:.4f}" if f"{value:.4f}" != f"{other:.4f}" else f"{value:.10f}"


@cache
def _required() -> set[str]:
    """Return the libraries that the built-in methods rest on, which are the first to suspect."""
    always = (line for line in requires("sudmad-bench") or () if "extra" not in line)
    return {"python", *(re.split(r"[^\w.-]", line)[0].lower() for line in always)}


def some_of(items: Sequence[str], limit: int = 10) -> str:
    """List the first items, and count the rest."""
    more = f" and {len(items) - limit:,} more" if items[limit:] else ""
    return ", ".join(items[:limit]) + more
