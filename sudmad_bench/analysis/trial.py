"""One stored trial, and the command that runs it again."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from sudmad_bench.analysis.marks import letters_of
from sudmad_bench.plugin.specs import split_label
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Database


def describe_trial(database: Database, trial_id: int) -> dict[str, Any]:
    """Its `rerun` stores the result in another database, so that this one stays as it is."""
    details, labels = database.read(
        lambda c: (frames.trial_details(c, trial_id), reading.stored_labels(c, [trial_id])[0])
    )
    runs = details.pop("runs")
    del details["method_id"]
    for name in ("params", "merge_params", "diagnostics"):
        details[name] = json.loads(details[name] or "{}")
    for name in ("count_given", "changes_only", "reconstruction", "imported"):
        details[name] = bool(details[name])
    scratch = f"{database.path.stem if database.path else 'results'}-trial-{trial_id}.db"
    return details | {
        "marks": letters_of(details),
        "experiments": [run["experiment"] for run in runs],
        "predicted_runs": labels.predicted_runs,
        "true_runs": labels.true_runs,
        "rerun": _rerun_command(details, runs[0], scratch) if runs else None,
    }


def _rerun_command(trial: Mapping[str, Any], run: Mapping[str, Any], db: str) -> str | None:
    """None for a function or class that was passed from Python, and for imported answers."""
    provenance = json.loads(run["provenance"])
    if trial["decomposer"] in provenance["unregistered"]:
        return None
    words = ["sudmad-bench", "run", "--corpus", provenance["corpora"][trial["corpus"]]["source"]]
    words += ["--part", trial["part"]] if trial["part"] else ["--authors", trial["authors"]]
    words += ["--merge", trial["merge_label"], "-d", split_label(trial["method"])[0]]
    if trial["trained_on"]:
        words += ["--train", provenance["training"][trial["trained_on"]]["source"]]
    words += ["--seed", str(trial["base_seed"]), "--repetition", str(trial["repetition"])]
    if not trial["count_given"] and trial["n_authors"] is not None:
        words.append("--withhold-count")
    for metric in json.loads(run["definition"]).get("metrics", ()):
        if metric in trial["scores"] and metric not in provenance["unregistered"]:
            words += ["--metric", metric]
    if provenance["catalogue"]:
        words += ["--catalogue", provenance["catalogue"]]
    for file in provenance["plugin_files"]:
        words += ["--plugin", file]
    return shlex.join([*words, "--db", db, "--force"])
