"""Where a trial went wrong: unit by unit, sentence by sentence, and in passages."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import UNASSIGNED, Labels
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import StoredLabels
from sudmad_bench.text.stretches import word_counts


@dataclass(frozen=True, eq=False)
class Marking:
    """A value a scored unit. `predicted` is numbered as `true` is, and beyond for a spare cluster.

    Where the truth has only changes, `wrong` and `distance` are of the gap before each unit.
    `distance` is NaN where there is no change, or the units are documents in no order.
    """

    true: Labels
    predicted: Labels
    wrong: NDArray[np.bool_]
    distance: NDArray[np.float64]


def mark(stored: StoredLabels) -> Marking:
    """`wrong` counts what `matching-accuracy` does or, with only changes, `change-f1`."""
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
    return Marking(true, predicted, wrong, np.where(np.isinf(distance), np.nan, distance))


def sentence_frame(database: Database, trial_id: int, source: str | Path | None) -> pd.DataFrame:
    """In clustering, each sentence has its document's answer."""
    trial = database.read(lambda c: frames.trial_details(c, trial_id))
    if trial["status"] != "ok":
        raise InputError(
            f"Trial {trial_id} has no labels: its status is {trial['status']}."
            f" `sudmad-bench show {trial_id}` gives the cause."
        )
    [stored] = database.read(lambda c: reading.stored_labels(c, [trial_id]))
    problem = Rebuilder(database, source).problem(trial["problem_id"])
    marking, answer, authors = mark(stored), stored.answer(), stored.truth().authors
    size = len(problem.sentences)
    unit = np.arange(size) if problem.documents is None else np.array(problem.documents)
    named = {} if stored.changes_only else dict(enumerate(authors))
    return pd.DataFrame(
        {
            "sentence": np.arange(size),
            "document": pd.array(problem.documents or [None] * size, dtype="Int64"),
            "truth": [authors[number] for number in marking.true[unit]],
            "prediction": [named.get(number) for number in marking.predicted[unit].tolist()],
            "label": answer.labels[unit],
            "wrong": marking.wrong[unit],
            "confidence": np.nan if answer.confidence is None else answer.confidence[unit],
            "length": word_counts(problem.sentences),
            "distance": pd.array(marking.distance[unit], dtype="Int64"),
            "text": problem.sentences,
        }
    )


def wrong_passages(sentences: pd.DataFrame) -> pd.DataFrame:
    """The runs of wrong sentences that share a document, an author and a label."""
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
