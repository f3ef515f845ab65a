"""From cells to figures, and to the tests between them."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from sudmad_bench.analysis import verdicts
from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import board_of
from sudmad_bench.analysis.parts import MIXED_MEANS, Part
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import Results, load_results
from sudmad_bench.analysis.statistics import ALPHA, holm
from sudmad_bench.components import PooledMetric
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.paper.cells import Cell
from sudmad_bench.report.paper.declaration import Table
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import FAILURES


@dataclass(frozen=True)
class Standing:
    """How a figure fared on shared `problems`. `tested` is None with too little to test."""

    bold: bool
    tested: Question | None
    problems: int
    p_holm: float = math.nan


@dataclass(frozen=True)
class Figure:
    """A cell's score, or its `difference` from another, and 95% interval; NaN where there is none.

    `failed` and `undefined` of the `problems` count as the worst score. `left_out` more were
    skipped, not run, not shared or have no score. The interval answers `question`.
    """

    cell: Cell
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    problems: int = 0
    failed: int = 0
    undefined: int = 0
    corpora: frozenset[str] = frozenset()
    part: Part = Part.UNDIVIDED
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
            if not isinstance(scored[0].code.of(scored[0].metric), PooledMetric):
                raise InputError(f"'{asked.metric}' has no counts to pool, or lacks its --plugin.")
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
            if results.part == Part.MIXED:
                raise InputError(MIXED_MEANS)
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
    tried = {
        suite: suites[suite].settings_tried(own)
        for suite, own in _grouped(cells, lambda cell: cell.selection.suite).items()
    }
    figures: dict[int, Figure] = {}
    notes: list[str] = []
    for rivals in _contests(cells):
        first = rivals[0]
        scores = suites[first.selection.suite]
        results = scores.results(first.selection.metric)
        _check_scale(table, results)
        # A baseline that is chosen after the fact is tested among all that it was chosen from.
        board = scores.board([each for cell in rivals for each in cell.candidates or [cell]])
        found = [_chosen(table, cell, scores, board) for cell in rivals]
        standings = _standings(board, found, table.against) if board and len(rivals) > 1 else {}
        for cell, figure in zip(rivals, found, strict=True):
            figures[id(cell)] = replace(
                figure,
                standing=standings.get(figure.cell.method),
                settings_tried=tried[first.selection.suite][figure.cell.decomposer],
                part=results.part,
            )
        notes += results.notes
        if board and table.shared:
            place = ", ".join(filter(None, [first.panel, first.across]))
            all_bold = standings and all(each.bold for each in standings.values())
            verdict = [verdicts.of_board(board)] if all_bold and not table.against else []
            notes += [f"{place}: {note}" if place else note for note in [*board.notes, *verdict]]
    return [figures[id(cell)] for cell in cells], list(dict.fromkeys(notes))


def _grouped(cells: Iterable[Cell], key: Callable[[Cell], Any]) -> dict[Any, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return groups


def _contests(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """A board has one figure a method, so a line that has more is divided by its texts."""
    for line in _grouped(cells, lambda cell: cell.contest).values():
        entrants = {(c.method, c.trials) for cell in line for c in cell.candidates or [cell]}
        if len(entrants) == len(dict(entrants)):
            yield line
        else:
            yield from _grouped(line, lambda cell: cell.selection.texts()).values()


def _chosen(table: Table, cell: Cell, scores: Scores, shared: Board | None) -> Figure:
    figure = _best_of(
        [
            _figure(each, shared if table.shared or table.against else scores.board([each]))
            for each in cell.candidates or [cell]
        ]
    )
    if table.against and figure.cell.method != table.against:
        return _difference(figure, shared, table.against)
    return figure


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
    undefined, corpora = int(own["undefined"].sum()), frozenset(own["corpus"])
    figure = replace(figure, undefined=undefined, corpora=corpora, is_mean=not board.of_shares)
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


def _standings(board: Board, figures: Sequence[Figure], base: str) -> dict[str, Standing]:
    """Bold is for what could be the best or, against a `base`, for what is shown to differ."""
    methods, size = list(board.values.columns), len(board.values)
    if len(methods) < 2 or (base and base not in methods):
        return {}
    tested = board.evidence.question if board.evidence.jackknife else None
    if base:
        # These few comparisons were chosen in advance, so the other pairs do not count.
        methods.remove(base)
        adjusted = zip(methods, holm(board.p_values.loc[base, methods]).tolist(), strict=True)
        return {method: Standing(p < ALPHA, tested, size, p) for method, p in adjusted}
    bold = board.could_be_best
    if not tested:  # Then it describes the figures as they are shown, on all their problems.
        shown = pd.Series({f.cell.method: board.direction * f.value for f in figures})
        merits = shown.reindex(methods).round(12)
        bold = (merits == merits.max()) & (merits > -math.inf)
    return {method: Standing(bool(bold[method]), tested, size) for method in methods}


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
