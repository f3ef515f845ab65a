"""What is stored of a method's answer."""

import json
import math
from collections.abc import Mapping
from typing import Any

from sudmad_bench.labels import to_runs
from sudmad_bench.model import Decomposition, Problem
from sudmad_bench.plugin.contract import in_scored_units
from sudmad_bench.store.records import TrialOutcome, pack_confidence


def outcome_of(result: Decomposition, problem: Problem, seconds: float | None) -> TrialOutcome:
    """Return what is stored of an answer that has been checked."""
    result = in_scored_units(result, problem)
    return TrialOutcome(
        "ok",
        seconds,
        diagnostics=_notes_of(result),
        runs=to_runs(result.labels),
        confidence=None if result.confidence is None else pack_confidence(result.confidence),
        p_several=result.p_several,
        verdict=result.verdict,
        names=result.names,
    )


def _notes_of(result: Decomposition) -> str | None:
    """Return the diagnostics and warnings as JSON. Bad ones never cost a trial its labels."""
    try:
        warnings = {"warnings": result.warnings} if result.warnings else {}
        notes = {**(result.diagnostics or {}), **warnings}
        return json.dumps(_plain(notes)) if notes else None
    except Exception as error:
        return json.dumps({"unreadable": f"{type(error).__name__}: {error}"[:1000]})


def _plain(value: Any) -> Any:
    """Convert a value to what JSON can hold."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        keys = (key if isinstance(key, str) else json.dumps(key) for key in map(_plain, value))
        return dict(zip(keys, map(_plain, value.values()), strict=True))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
