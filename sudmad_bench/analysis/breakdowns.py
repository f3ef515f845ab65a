"""A leaderboard broken down: its means by corpus and parameter, and its errors by kind of unit."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sudmad_bench.analysis.board import Board, boards
from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.trial import find_errors
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.plugin.specs import trained_label, write_spec, write_value
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.text.tokens import tokenize

MAX_CURVES, MAX_COLUMNS = 6, 14
MAX_PROBLEMS = 200
_DISTANCES = (0, 1, 2, 3, 5, 10, 20, 50)
_LENGTHS = {"sentences": (0, 5, 10, 15, 20, 30, 50), "documents": (0, 100, 300, 1000, 3000, 10000)}
_PERCENTS = tuple(range(0, 100, 10))


class Point(NamedTuple):
    """A mean score and its 95% interval, at one value `x` of whatever was varied."""

    x: Any
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """One method's scores as a parameter varies and nothing else does."""

    label: str
    marks: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Sweep:
    """The curves along one parameter of one component, the best first."""

    component: str
    parameter: str
    curves: Sequence[Curve]


@dataclass(frozen=True)
class Breakdown:
    """One task's leaderboards for the commonest values of the column `facet`.

    `left_out` counts the other values.
    """

    facet: str
    parts: Sequence[Board]
    left_out: int


def by_corpus(task: Results) -> Breakdown:
    """Split a task as `leaderboard --by corpus` does, or more finely if there is one corpus."""
    trials, facet = task.trials, "corpus"
    if trials["corpus"].nunique() == 1:
        most = {"language": math.inf} | dict.fromkeys(
            ["dataset", "authors", "merge_label"], MAX_COLUMNS
        )
        facet = next((each for each in most if 1 < trials[each].nunique() <= most[each]), facet)
    sizes = trials.groupby(facet).size().sort_values(ascending=False, kind="stable")
    largest = replace(task, trials=trials[trials[facet].isin(sizes.index[:MAX_COLUMNS])])
    parts = [part for part in boards(largest, [facet]) if len(part.values)]
    return Breakdown(facet, parts, len(sizes[MAX_COLUMNS:]))


def sweeps(board: Board, ranked: pd.DataFrame) -> list[Sweep]:
    """Find every varied parameter of a method or a merge. `ranked` is the board's leaderboard."""
    return [*_decomposer_sweeps(ranked), *_merge_sweeps(board, ranked.head(MAX_CURVES))]


def _decomposer_sweeps(ranked: pd.DataFrame) -> Iterator[Sweep]:
    """Yield the sweeps of the methods' parameters, whose points are rows of the leaderboard."""
    for (decomposer, trained_on), rows in ranked.groupby(["decomposer", "trained_on"], sort=False):
        by_method = rows.set_index("method")
        for parameter, families in _families(by_method["params"].to_dict()):
            curves = [
                Curve(
                    trained_label(write_spec(str(decomposer), fixed), trained_on),
                    rows["marks"].iloc[0],
                    [
                        Point(setting, *by_method.loc[method, ["mean", "ci_low", "ci_high"]])
                        for method, setting in members.items()
                    ],
                )
                for fixed, members in families[:MAX_CURVES]
            ]
            yield Sweep(str(decomposer), parameter, curves)


def _merge_sweeps(board: Board, leaders: pd.DataFrame) -> Iterator[Sweep]:
    """Yield the sweeps of the merges' parameters, with a curve for each leading method."""
    for strategy, problems in board.problems.groupby("merge_strategy"):
        params = dict(zip(problems["merge_label"], problems["merge_params"], strict=True))
        for parameter, families in _families(params):
            for fixed, members in families:
                own = problems[problems["merge_label"].isin(list(members))]
                # Otherwise a change of authors would pass for an effect of the parameter.
                own = own[own.groupby("group")["merge_label"].transform("nunique") == len(members)]
                at = [(members[n], board.on(rows.index)) for n, rows in own.groupby("merge_label")]
                curves = [
                    Curve(method, marks, [_point(x, part, method) for x, part in at])
                    for method, marks in leaders[["method", "marks"]].to_numpy()
                ]
                if at:
                    yield Sweep(f"{write_spec(str(strategy), fixed)} merge", parameter, curves)


def _point(x: Any, board: Board, method: str) -> Point:
    """Return a method's mean and interval on a board, as the point at `x`."""
    found = board.mean_of(method)
    return Point(x, found.mean, found.low, found.high)


_Family = tuple[dict[str, Any], dict[str, Any]]
"""The values at which the other varied parameters are held, and this one's value by label."""


def _families(params: Mapping[str, str]) -> Iterator[tuple[str, list[_Family]]]:
    """Yield each parameter with the sets of labels that differ in it alone. `params` holds JSON."""
    settings = {label: json.loads(text) for label, text in params.items()}
    names = sorted({name for values in settings.values() for name in values})
    varied = [n for n in names if len({write_value(v.get(n)) for v in settings.values()}) > 1]
    for name in varied:
        held: dict[str, dict[str, Any]] = {}
        members: dict[str, dict[str, Any]] = defaultdict(dict)
        for label, values in settings.items():
            fixed = {other: values.get(other) for other in varied if other != name}
            key = write_spec("", fixed)
            held[key], members[key][label] = fixed, values.get(name)
        if families := [(held[key], each) for key, each in members.items() if len(each) > 1]:
            yield name, families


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
        for stored in database.read(reading.stored_labels, method_of):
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
