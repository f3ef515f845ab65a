"""Which units a trial got wrong, and error rates by distance to a change, length and confidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sudmad_bench.analysis.board import Board
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import UNASSIGNED, Labels
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import StoredLabels
from sudmad_bench.text.tokens import tokenize

MAX_PROBLEMS = 200
_DISTANCES = (0, 1, 2, 3, 5, 10, 20, 50)
_LENGTHS = {"sentences": (0, 5, 10, 15, 20, 30, 50), "documents": (0, 100, 300, 1000, 3000, 10000)}
_PERCENTS = tuple(range(0, 100, 10))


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


@dataclass(frozen=True)
class ErrorProfile:
    """Error rates, in tables with a row for each method and bin.

    A row has its `units`, the share `wrong` and the `mean` of what was binned. `unread` has the
    reason for each of the `problems` whose text could not be rebuilt.
    """

    problems: int
    unread: Sequence[str]
    by_distance: pd.DataFrame
    by_length: pd.DataFrame
    by_confidence: pd.DataFrame


def error_profile(
    database: Database, rebuilder: Rebuilder, board: Board, methods: Sequence[str]
) -> ErrorProfile:
    """Pool the errors of finished trials on a sample of problems, which their digests choose."""
    sample = board.problems.sort_values("text_digest", kind="stable").head(MAX_PROBLEMS)
    trials = board.trials[board.trials["method"].isin(methods) & (board.trials["status"] == "ok")]
    edges = {
        "distance": _DISTANCES,
        "length": _LENGTHS[sample["unit"].iloc[0]],
        "confidence": _PERCENTS,
    }
    sums: dict[str, dict[str, Any]] = {kind: defaultdict(float) for kind in edges}
    words, unread = cache(lambda sentence: len(tokenize(sentence))), []
    for _, own in trials[trials["problem_id"].isin(sample.index)].groupby("problem_id"):
        lengths = None
        try:
            problem = rebuilder.problem(int(own["problem_id"].iloc[0]))
            lengths = np.array(list(map(words, problem.sentences)))
            if problem.documents is not None:
                lengths = np.bincount(problem.documents, lengths)
        except InputError as fault:
            unread.append(str(fault))
        method_of = dict(zip(own["trial_id"].tolist(), own["method"], strict=True))
        for stored in database.read(partial(reading.stored_labels, trial_ids=method_of)):
            errors, answer = find_errors(stored), stored.answer()
            percents = None
            # A confidence is in a label, which says nothing of a change or of a unit without one.
            if answer.confidence is not None and not stored.changes_only:
                percents = np.round(100 * answer.confidence, 1)
                percents[answer.labels == UNASSIGNED] = np.nan
            values = {"distance": errors.distance, "length": lengths, "confidence": percents}
            first = int(stored.changes_only)  # No gap comes before the first unit.
            for kind, binned in values.items():
                if binned is not None:
                    counted = _sums(binned[first:], errors.wrong[first:], edges[kind])
                    sums[kind][method_of[stored.trial_id]] += counted
    tables = (_table(sums[kind], methods, _names(kind, edges[kind])) for kind in edges)
    return ErrorProfile(len(sample), unread, *tables)


def _sums(values: np.ndarray, wrong: np.ndarray, edges: Sequence[int]) -> np.ndarray:
    """Return, for each bin, its units, the wrong ones, and the sum of their values."""
    known = ~np.isnan(values)
    bins = np.digitize(values[known], edges) - 1
    weights = (None, wrong[known], values[known])
    return np.array([np.bincount(bins, weight, len(edges)) for weight in weights], float).T


def _names(kind: str, edges: Sequence[int]) -> list[str]:
    """Return the label of each bin, such as "5–9"."""
    if kind == "confidence":
        return [f"{low}–{low + 10}%" for low in edges]
    ranges = pairwise(edges)
    return [*(f"{a}–{b - 1}" if b - a > 1 else str(a) for a, b in ranges), f"{edges[-1]}+"]


def _table(sums: dict[str, np.ndarray], methods: Sequence[str], names: list[str]) -> pd.DataFrame:
    """Turn each method's sums into one of the tables of an `ErrorProfile`."""
    rows = [
        (method, place, names[place], int(units), wrong / units, total / units)
        for method in methods
        for place, (units, wrong, total) in enumerate(sums.get(method, ()))
        if units
    ]
    return pd.DataFrame(rows, columns=["method", "place", "bin", "units", "wrong", "mean"])
