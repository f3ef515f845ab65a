"""One stored trial: its details, the command that runs it again, and the units it got wrong."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sudmad_bench.analysis.caveats import caveat_letters
from sudmad_bench.corpora.dataframes import CorpusPlace
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import UNASSIGNED, Labels
from sudmad_bench.plugin.specs import split_label
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import StoredLabels
from sudmad_bench.text.tokens import word_counts


def describe_trial(database: Database, trial_id: int) -> dict[str, Any]:
    """Return what is stored of a trial, with the command that runs it again as `rerun`."""
    details, labels = database.read(
        lambda c: (frames.trial_details(c, trial_id), reading.stored_labels(c, [trial_id])[0])
    )
    rerun, runs = rerun_command(database, details), details.pop("runs")
    del details["method_id"]
    for name in ("params", "merge_params", "diagnostics"):
        details[name] = json.loads(details[name] or "{}")
    for name in ("count_given", "changes_only", "reconstruction", "imported"):
        details[name] = bool(details[name])
    return details | {
        "marks": caveat_letters(details),
        "experiments": [run["experiment"] for run in runs],
        "predicted_runs": labels.predicted_runs,
        "true_runs": labels.true_runs,
        "rerun": rerun,
    }


def rerun_command(database: Database, trial: Mapping[str, Any]) -> str | None:
    """Return the command that runs a trial again, and stores it in another database.

    There is none for a displaced trial, imported answers or a method that was passed from Python.
    """
    if not trial["runs"]:
        return None
    run = trial["runs"][0]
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
    scratch = f"{database.path.stem if database.path else 'results'}-trial-{trial['trial_id']}.db"
    return shlex.join([*words, "--db", scratch, "--force"])


def sentence_frame(database: Database, trial_id: int, source: CorpusPlace) -> pd.DataFrame:
    """Return a row for each sentence of a trial. In clustering, each has its document's answer."""
    trial = database.read(frames.trial_details, trial_id)
    if trial["status"] != "ok":
        raise InputError(
            f"Trial {trial_id} has no labels: its status is {trial['status']}."
            f" `sudmad-bench show {trial_id}` gives the cause."
        )
    [stored] = database.read(reading.stored_labels, [trial_id])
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


@dataclass(frozen=True, eq=False)
class UnitErrors:
    """A trial's truth, answer and errors, with a value for each scored unit.

    `predicted` is numbered as `true` is, and beyond for a spare cluster. Where the truth has only
    changes, `wrong` and `distance` are of the gap before each unit. `distance` is NaN where there
    is no change, or the units are documents in no order.
    """

    true: Labels
    predicted: Labels
    wrong: NDArray[np.bool_]
    distance: NDArray[np.float64]


def find_errors(stored: StoredLabels) -> UnitErrors:
    """Find the wrong units, as `matching-accuracy` or, with only changes, `change-f1` has them."""
    true, predicted = stored.truth().labels, stored.answer().labels
    if stored.changes_only:
        undecided = (predicted[1:] == UNASSIGNED) | (predicted[:-1] == UNASSIGNED)
        gaps = undecided | ((np.diff(true) != 0) != (np.diff(predicted) != 0))
        wrong = np.concatenate([[False], gaps])
    else:
        predicted = _matched(true, predicted)
        wrong = true != predicted
    changes = np.flatnonzero((np.diff(true) != 0) & (stored.unit == "sentences")) + 1
    places, edges = np.arange(len(true)), np.concatenate([[-np.inf], changes, [np.inf]])
    following = edges.searchsorted(places, side="right")
    ahead = edges[following] - places - (not stored.changes_only)
    distance = np.minimum(places - edges[following - 1], ahead)
    return UnitErrors(true, predicted, wrong, np.where(np.isinf(distance), np.nan, distance))


def wrong_passages(sentences: pd.DataFrame) -> pd.DataFrame:
    """Return the runs of wrong sentences that share a document, an author and a label."""
    alike = sentences.groupby(["document", "truth", "label", "wrong"], dropna=False).ngroup()
    runs = sentences.assign(run=alike.diff().ne(0).cumsum(), stop=sentences["sentence"] + 1)
    passages = (
        runs[runs["wrong"]]
        .groupby("run")
        .agg(
            start=("sentence", "first"),
            stop=("stop", "last"),
            truth=("truth", "first"),
            prediction=("prediction", "first"),
            label=("label", "first"),
            confidence=("confidence", "mean"),
            length=("length", "sum"),
            distance=("distance", "min"),
            text=("text", " ".join),
        )
    )
    return passages.reset_index(drop=True)


def _matched(true: Labels, predicted: Labels) -> Labels:
    """Renumber clusters as the authors with whom, one to one, they share the most units."""
    from scipy.optimize import linear_sum_assignment

    assigned = predicted != UNASSIGNED
    clusters, members = np.unique(predicted[assigned], return_inverse=True)
    authors = int(true.max()) + 1
    shared = np.bincount(members * authors + true[assigned], minlength=len(clusters) * authors)
    rows, columns = linear_sum_assignment(shared.reshape(-1, authors), maximize=True)
    numbers = np.empty(len(clusters), dtype=np.int64)
    numbers[rows] = columns
    spare = np.setdiff1d(np.arange(len(clusters)), rows)
    numbers[spare] = authors + np.arange(len(spare))
    renumbered = predicted.copy()
    renumbered[assigned] = numbers[members]
    return renumbered
