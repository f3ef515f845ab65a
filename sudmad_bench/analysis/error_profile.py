"""Methods' errors on one board, pooled by distance to a change, by length and by confidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.mistakes import mark
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.text.tokens import tokenize

MAX_PROBLEMS = 200
_DISTANCES = (0, 1, 2, 3, 5, 10, 20, 50)
_LENGTHS = {"sentences": (0, 5, 10, 15, 20, 30, 50), "documents": (0, 100, 300, 1000, 3000, 10000)}
_PERCENTS = tuple(range(0, 100, 10))


@dataclass(frozen=True)
class ErrorProfile:
    """Each table has a row a method and bin, with its `units`, the share `wrong` and the `mean` of
    what was binned. `unread` has why, for each of the `problems` whose text could not be rebuilt.
    """

    problems: int
    unread: Sequence[str]
    by_distance: pd.DataFrame
    by_length: pd.DataFrame
    by_confidence: pd.DataFrame


def error_profile(
    database: Database, rebuilder: Rebuilder, board: Board, methods: Sequence[str]
) -> ErrorProfile:
    """Of the finished trials on a sample of problems. Their digests choose it, so it is fixed."""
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
            marking, answer = mark(stored), stored.answer()
            percents = None
            # A confidence is in a label, which says nothing of a change or of a unit without one.
            if answer.confidence is not None and not stored.changes_only:
                percents = np.round(100 * answer.confidence, 1)
                percents[answer.labels == UNASSIGNED] = np.nan
            values = {"distance": marking.distance, "length": lengths, "confidence": percents}
            first = int(stored.changes_only)  # No gap comes before the first unit.
            for kind, binned in values.items():
                if binned is not None:
                    counted = _sums(binned[first:], marking.wrong[first:], edges[kind])
                    sums[kind][method_of[stored.trial_id]] += counted
    tables = (_table(sums[kind], methods, _names(kind, edges[kind])) for kind in edges)
    return ErrorProfile(len(sample), unread, *tables)


def _sums(values: np.ndarray, wrong: np.ndarray, edges: Sequence[int]) -> np.ndarray:
    """For each bin: its units, the wrong ones, and the sum of their values."""
    known = ~np.isnan(values)
    bins = np.digitize(values[known], edges) - 1
    weights = (None, wrong[known], values[known])
    return np.array([np.bincount(bins, weight, len(edges)) for weight in weights], float).T


def _names(kind: str, edges: Sequence[int]) -> list[str]:
    if kind == "confidence":
        return [f"{low}–{low + 10}%" for low in edges]
    ranges = pairwise(edges)
    return [*(f"{a}–{b - 1}" if b - a > 1 else str(a) for a, b in ranges), f"{edges[-1]}+"]


def _table(sums: dict[str, np.ndarray], methods: Sequence[str], names: list[str]) -> pd.DataFrame:
    rows = [
        (method, place, names[place], int(units), wrong / units, total / units)
        for method in methods
        for place, (units, wrong, total) in enumerate(sums.get(method, ()))
        if units
    ]
    return pd.DataFrame(rows, columns=["method", "place", "bin", "units", "wrong", "mean"])
