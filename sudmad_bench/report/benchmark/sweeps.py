"""Finding the parameters that an experiment varied, and the score at each of their values."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sudmad_bench.analysis.board import Board
from sudmad_bench.plugin.specs import trained_label, write_spec, write_value

MAX_CURVES = 6


@dataclass(frozen=True)
class Point:
    setting: Any
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    label: str
    marks: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Sweep:
    """One parameter of one component. Along a curve nothing else changes. The best come first."""

    component: str
    parameter: str
    curves: Sequence[Curve]


def sweeps(board: Board, ranked: pd.DataFrame) -> list[Sweep]:
    """`ranked` holds the board's rows of the leaderboard."""
    return [*_of_decomposers(ranked), *_of_merges(board, ranked.head(MAX_CURVES))]


def _of_decomposers(ranked: pd.DataFrame) -> Iterator[Sweep]:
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


def _of_merges(board: Board, leaders: pd.DataFrame) -> Iterator[Sweep]:
    for strategy, problems in board.problems.groupby("merge_strategy"):
        params = dict(zip(problems["merge_label"], problems["merge_params"], strict=True))
        for parameter, families in _families(params):
            for fixed, members in families:
                own = problems[problems["merge_label"].isin(list(members))]
                # Otherwise a change of authors would pass for an effect of the parameter.
                own = own[own.groupby("group")["merge_label"].transform("nunique") == len(members)]
                at = [(members[label], rows) for label, rows in own.groupby("merge_label")]
                curves = [
                    Curve(method, marks, [_point(board, method, *each) for each in at])
                    for method, marks in leaders[["method", "marks"]].to_numpy()
                ]
                if at:
                    yield Sweep(f"{write_spec(str(strategy), fixed)} merge", parameter, curves)


def _point(board: Board, method: str, setting: Any, problems: pd.DataFrame) -> Point:
    found = board.on(problems.index).mean_of(method)
    return Point(setting, found.mean, found.low, found.high)


Family = tuple[dict[str, Any], dict[str, Any]]
"""The values at which the other varied parameters are held, and this one's value by label."""


def _families(params: Mapping[str, str]) -> Iterator[tuple[str, list[Family]]]:
    """For each parameter, the sets of labels that differ in it alone. `params` holds JSON."""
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
