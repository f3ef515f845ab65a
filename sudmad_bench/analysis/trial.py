"""One stored trial: its details, the command that runs it again, and its text beside its answer."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.analysis.caveats import caveat_letters
from sudmad_bench.analysis.mistakes import find_errors
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.plugin.specs import split_label
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Database
from sudmad_bench.text.tokens import word_counts


def describe_trial(database: Database, trial_id: int) -> dict[str, Any]:
    """Return what is stored of a trial, with the command that runs it again as `rerun`.

    That command stores its result in another database, so that this one stays as it is.
    """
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
        "marks": caveat_letters(details),
        "experiments": [run["experiment"] for run in runs],
        "predicted_runs": labels.predicted_runs,
        "true_runs": labels.true_runs,
        "rerun": _rerun_command(details, runs[0], scratch) if runs else None,
    }


def _rerun_command(trial: Mapping[str, Any], run: Mapping[str, Any], db: str) -> str | None:
    """Return the command, or None for imported answers and a method that was passed from Python."""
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


def sentence_frame(database: Database, trial_id: int, source: str | Path | None) -> pd.DataFrame:
    """Return a row for each sentence of a trial. In clustering, each has its document's answer."""
    trial = database.read(lambda c: frames.trial_details(c, trial_id))
    if trial["status"] != "ok":
        raise InputError(
            f"Trial {trial_id} has no labels: its status is {trial['status']}."
            f" `sudmad-bench show {trial_id}` gives the cause."
        )
    [stored] = database.read(lambda c: reading.stored_labels(c, [trial_id]))
    problem = Rebuilder(database, source).problem(trial["problem_id"])
    errors, answer, authors = find_errors(stored), stored.answer(), stored.truth().authors
    size = len(problem.sentences)
    unit = np.arange(size) if problem.documents is None else np.array(problem.documents)
    named = {} if stored.changes_only else dict(enumerate(authors))
    return pd.DataFrame(
        {
            "sentence": np.arange(size),
            "document": pd.array(problem.documents or [None] * size, dtype="Int64"),
            "truth": [authors[number] for number in errors.true[unit]],
            "prediction": [named.get(number) for number in errors.predicted[unit].tolist()],
            "label": answer.labels[unit],
            "wrong": errors.wrong[unit],
            "confidence": np.nan if answer.confidence is None else answer.confidence[unit],
            "length": word_counts(problem.sentences),
            "distance": pd.array(errors.distance[unit], dtype="Int64"),
            "text": problem.sentences,
        }
    )
