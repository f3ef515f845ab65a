"""From cells to figures, and to the tests between them."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from sudmad_bench.analysis import verdicts
from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import board_of
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import Results, load_results
from sudmad_bench.analysis.statistics import ALPHA, holm
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.paper.cells import Cell
from sudmad_bench.report.paper.declaration import Table
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import FAILURES


@dataclass(frozen=True)
class Standing:
    """How a figure fared among its rivals. `tested` is None where there was too little to test."""

    bold: bool
    tested: Question | None
    p_holm: float = math.nan


@dataclass(frozen=True)
class Figure:
    """A cell's score, or its `difference` from another, and 95% interval; NaN where there is none.

    `failed` of the `problems` count as the worst score. `left_out` more were skipped, not run,
    not shared or have no score. The interval answers `question`.
    """

    cell: Cell
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    problems: int = 0
    failed: int = 0
    question: Question | None = None
    lower_is_better: bool = False
    is_mean: bool = False
    difference: bool = False
    standing: Standing | None = None
    settings_tried: int = 1
    on_these_texts: "Figure | None" = None

    @property
    def left_out(self) -> int:
        return len(self.cell.trials) - self.problems


class Scores:
    """An experiment's results under any metric. `ids` limits it to some trials, by their keys."""

    def __init__(
        self,
        database: Database,
        experiment: str | None,
        registry: Registry,
        question: Question,
        without: Collection[str] = (),
        ids: Mapping[Any, int] | None = None,
    ) -> None:
        self._source, self._registry = (database, experiment), registry
        self._without, self._ids = without, ids
        self.results = cache(self._load)
        self.references = References(database)
        # Where the authors are too few, a figure can still be about these texts.
        self.questions = [question, Question.THESE_TEXTS]

    def board(self, cells: Sequence[Cell]) -> Board | None:
        """These cells' methods on the problems that they share. None if that leaves no score."""
        asked = cells[0].selection
        own = self._of(cells, asked.metric)
        found = (board_of(self.results(asked.metric), t, self.questions) for t in own.tasks())
        scored = [board for board in found if len(board.values)]
        if len(scored) > 1 or own.trials["method"].nunique() > len(cells):
            raise InputError(
                f"'{cells[0].row}', '{cells[0].column}' mixes tasks or methods. Narrow it."
            )
        if scored and asked.pooled:
            return self.references.as_pooled(scored[0])
        return next(iter(scored), None)

    def settings_tried(self, cells: Sequence[Cell]) -> Mapping[str, int]:
        own = self._of(cells, cells[0].selection.metric)
        return own.settings_tried(pd.Index(own.trials["problem_id"].unique()))

    def _of(self, cells: Iterable[Cell], metric: str) -> Results:
        keys = [key for cell in cells for key in cell.trials]
        ids = keys if self._ids is None else [self._ids[key] for key in keys if key in self._ids]
        results = self.results(metric)
        return replace(results, trials=results.trials[results.trials["trial_id"].isin(ids)])

    def _load(self, metric: str | None) -> Results:
        results = load_results(*self._source, metric, self._registry).without(self._without)
        if self._ids is None:
            return results
        wanted = results.trials["trial_id"].isin(self._ids.values())
        # The notes are about the trials of other runs, which are left out here in any case.
        return replace(results, trials=results.trials[wanted], notes=())


def measure(
    table: Table, cells: Sequence[Cell], suites: Mapping[str, Scores]
) -> tuple[list[Figure], list[str]]:
    """A figure for each cell, and notes on what was left out."""
    if table.against and table.against not in (methods := {cell.method for cell in cells}):
        raise unknown_name("method to subtract", table.against, methods)
    contests: dict[Hashable, list[Cell]] = defaultdict(list)
    of_suite: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        contests[cell.contest].append(cell)
        of_suite[cell.selection.suite].append(cell)
    tried = {suite: suites[suite].settings_tried(own) for suite, own in of_suite.items()}
    figures: dict[int, Figure] = {}
    notes: list[str] = []
    for rivals in contests.values():
        suite = rivals[0].selection.suite
        scores = suites[suite]
        _check_scale(table, scores.results(rivals[0].selection.metric))
        # A baseline that is chosen after the fact is tested among all that it was chosen from.
        board = scores.board([each for cell in rivals for each in cell.candidates or [cell]])
        standings = _standings(board, table.against) if board and len(rivals) > 1 else {}
        for cell in rivals:
            found = _best_of(
                [
                    _figure(each, board if table.shared or table.against else scores.board([each]))
                    for each in cell.candidates or [cell]
                ]
            )
            if table.against and cell.method != table.against:
                found = _difference(found, board, table.against)
            figures[id(cell)] = replace(
                found,
                standing=standings.get(found.cell.method),
                settings_tried=tried[suite][found.cell.decomposer],
            )
        notes += scores.results(rivals[0].selection.metric).notes
        if board and table.shared:
            place = ", ".join(filter(None, [rivals[0].panel, rivals[0].across]))
            all_bold = standings and all(each.bold for each in standings.values())
            verdict = [verdicts.of_board(board)] if all_bold and not table.against else []
            notes += [f"{place}: {note}" if place else note for note in [*board.notes, *verdict]]
    return [figures[id(cell)] for cell in cells], list(dict.fromkeys(notes))


def _check_scale(table: Table, results: Results) -> None:
    ends = results.metrics.loc[results.asked_metric, ["best", "worst"]]
    if table.percent and max(map(abs, ends)) > 1:
        raise InputError(f"'{results.asked_metric}' is no fraction. Show it without percent.")


def _figure(cell: Cell, board: Board | None) -> Figure:
    if board is None:
        return Figure(cell)
    own = board.trials[board.trials["method"] == cell.method]
    failed = int(own["status"].isin(FAILURES).sum())
    figure = Figure(cell, problems=len(own), failed=failed, lower_is_better=board.direction < 0)
    figure = replace(figure, is_mean=not board.of_shares)
    if cell.method not in board.values:
        return figure

    def on(asked: Board) -> Figure:
        found = asked.mean_of(cell.method)
        question = None if math.isnan(found.low) else asked.evidence.question
        return replace(figure, value=found.mean, low=found.low, high=found.high, question=question)

    narrower = on(replace(board, questions=[Question.THESE_TEXTS])) if cell.published else None
    return replace(on(board), on_these_texts=narrower)


def _difference(figure: Figure, board: Board | None, base: str) -> Figure:
    if board is None or not {figure.cell.method, base} <= set(board.values.columns):
        return Figure(figure.cell, difference=True)
    found = board.difference(figure.cell.method, base)
    question = None if math.isnan(found.low) else board.evidence.question
    return replace(
        figure, value=found.mean, low=found.low, high=found.high, question=question, difference=True
    )


def _standings(board: Board, base: str) -> dict[str, Standing]:
    """Bold is for what could be the best or, against a `base`, for what is shown to differ."""
    methods = list(board.values.columns)
    if len(methods) < 2 or (base and base not in methods):
        return {}
    tested = board.evidence.question if board.evidence.jackknife else None
    if base:
        # These few comparisons were chosen in advance, so the other pairs do not count.
        methods.remove(base)
        adjusted = holm(board.p_values.loc[base, methods]).tolist()
        return {m: Standing(p < ALPHA, tested, p) for m, p in zip(methods, adjusted, strict=True)}
    bold = board.could_be_best if tested else (board.ranks == 1) & board.could_be_best
    return {method: Standing(bool(bold[method]), tested) for method in methods}


def _best_of(figures: Sequence[Figure]) -> Figure:
    """A method that skipped some of its problems cannot win on the rest."""
    if len(figures) == 1:
        return figures[0]
    most = max(figure.problems for figure in figures)
    whole = [
        f for f in figures if not math.isnan(f.value) and (f.problems == most or not f.left_out)
    ]
    return max(
        whole,
        key=lambda figure: -figure.value if figure.lower_is_better else figure.value,
        default=Figure(figures[0].cell),
    )
