"""The two shaded tables: each method on each corpus, and each method against each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import boards
from sudmad_bench.analysis.comparison import record
from sudmad_bench.analysis.results import Results
from sudmad_bench.report.common.palette import look

MAX_COLUMNS = 14
_FINER = {"dataset": "data set", "authors": "group of authors", "merge_label": "merge"}
_DARKEST = 0.62
"""Type stays legible on a wash of this strength."""


@dataclass(frozen=True)
class GridCell:
    mean: float
    colour: str
    is_best: bool


@dataclass(frozen=True)
class Column:
    """`cells` is by method, and lacks those that are not ranked here."""

    name: str
    problems: int
    cells: dict[str, GridCell]


@dataclass(frozen=True)
class HeatMap:
    facet: str
    noun: str
    methods: Sequence[str]
    columns: Sequence[Column]
    left_out: int


@dataclass(frozen=True)
class Duel:
    """One method's record against another. It is `ahead` if it is shown to be better."""

    wins: int
    ties: int
    losses: int
    difference: float
    ahead: bool

    @property
    def colour(self) -> str:
        lead = (self.wins - self.losses) / (self.wins + self.ties + self.losses)
        return look(0 if lead > 0 else 1).wash(0.7 * _DARKEST * abs(lead))


def heat_map(task: Results, board: Board, methods: Sequence[str]) -> HeatMap:
    """The means of `leaderboard --by corpus`, or by something finer if there is one corpus."""
    trials, facet = task.trials, "corpus"
    if trials["corpus"].nunique() == 1:
        facet = next((f for f in _FINER if 1 < trials[f].nunique() <= MAX_COLUMNS), facet)
    sizes = trials.groupby(facet).size().sort_values(ascending=False, kind="stable")
    largest = replace(task, trials=trials[trials[facet].isin(sizes.index[:MAX_COLUMNS])])
    parts = [part for part in boards(largest, [facet]) if len(part.values)]
    means = [part.means for part in parts]
    merits = [(board.direction * mean).round(12) for mean in means]
    shown = pd.Series([v for merit in merits for name, v in merit.items() if name in methods])
    finite = shown[shown.abs() < math.inf]
    low, span = (finite.min(), (finite.max() - finite.min()) or 1) if len(finite) else (0, 1)
    columns = [
        Column(
            part.problems[facet].iloc[0],
            len(part.values),
            {
                name: GridCell(
                    mean[name],
                    look(0).wash(0.03 + _DARKEST * min(max((merit[name] - low) / span, 0), 1)),
                    merit[name] == merit.max(),
                )
                for name in mean.index.intersection(methods)
            },
        )
        for part, mean, merit in zip(parts, means, merits, strict=True)
    ]
    return HeatMap(facet, _FINER.get(facet, facet), methods, columns, len(sizes[MAX_COLUMNS:]))


def duels(board: Board, methods: Sequence[str]) -> list[list[Duel | None]]:
    """Row against column, as `compare` counts them, on the leaderboard's problems."""
    table: list[list[Duel | None]] = [[None] * len(methods) for _ in methods]
    for row, a in enumerate(methods):
        for column, b in enumerate(methods[:row]):
            wins, ties, losses = record(board, a, b)
            difference = float(board.means[a]) - float(board.means[b])
            table[row][column] = Duel(wins, ties, losses, difference, board.beats.loc[a, b])
            table[column][row] = Duel(losses, ties, wins, -difference, board.beats.loc[b, a])
    return table
