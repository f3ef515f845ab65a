"""What went wrong, and where the results came from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sudmad_bench.report.benchmark.wording import without_passwords


@dataclass(frozen=True)
class RunSetup:
    """The runs of an experiment that share a definition and a provenance."""

    experiment: str
    runs: int
    last_started: str
    definition: str
    provenance: Mapping[str, Any]


def causes(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each method, status and first line of an error. Skips follow the failures."""
    troubled = trials[(trials["status"] != "ok") | trials["error"].notna()]
    errors = troubled["error"].fillna("No cause was recorded.").map(without_passwords)
    found = (
        troubled.assign(error=errors, cause=[text.strip().partition("\n")[0] for text in errors])
        .groupby(["method", "status", "cause"], as_index=False)
        .agg(
            trials=("trial_id", "size"),
            trial_id=("trial_id", "first"),
            error=("error", "first"),
            marks=("marks", "first"),
        )
    )
    found = found.assign(skipped=found["status"] == "skipped")
    return found.sort_values(["skipped", "trials"], ascending=[True, False], kind="stable")


def setups(runs: pd.DataFrame) -> list[RunSetup]:
    """The latest first."""
    found = [
        RunSetup(
            experiment,
            len(same),
            same["started_at"].max(),
            without_passwords(json.dumps(json.loads(definition), ensure_ascii=False)),
            json.loads(provenance),
        )
        for (experiment, definition, provenance), same in runs.groupby(
            ["experiment", "definition", "provenance"]
        )
    ]
    return sorted(found, key=lambda setup: setup.last_started, reverse=True)


def code_versions(trials: pd.DataFrame) -> pd.DataFrame:
    columns = ["decomposer", "version", "source_digest", "marks"]
    return trials.groupby(columns, as_index=False).agg(trials=("trial_id", "size"))
