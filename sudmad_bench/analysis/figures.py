"""Measuring a table: each cell's score and interval, and the tests between cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from sudmad_bench.analysis.board import Board, board_of
from sudmad_bench.analysis.cells import Cell
from sudmad_bench.analysis.comparison import board_verdict, scope_of
from sudmad_bench.analysis.layouts import TableLayout
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.ranking import as_pooled
from sudmad_bench.analysis.results import MIXED_NOTE, Results, Split, load_results
from sudmad_bench.analysis.revisions import describe_outdated, describe_retrained
from sudmad_bench.analysis.statistics import ALPHA, Estimate, holm
from sudmad_bench.analysis.tracks import OVERALL
from sudmad_bench.components import PooledMetric
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import FAILURES

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Significance:
    """How a figure fared in the tests on shared `problems`.

    The best is `bold`, and one that could be the best is `tied`. `tested` is None if the evidence
    is too little for any test, or to rule out a trivial baseline.
    """

    bold: bool
    tested: Question | None
    problems: int
    tied: bool = False
    p_holm: float = math.nan
    p_adjusted: float = math.nan


@dataclass(frozen=True)
class Figure:
    """A cell's score, or its `difference` from another, and its 95% interval; NaN if it has none.

    `failed` and `undefined` of the `problems` count as the worst score. The interval answers
    `question`. A cell with a published figure is also measured `on_these_texts`.
    """

    cell: Cell
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    problems: int = 0
    failed: int = 0
    undefined: int = 0
    corpora: frozenset[str] = frozenset()
    split: Split = Split.UNDIVIDED
    question: Question | None = None
    lower_is_better: bool = False
    is_mean: bool = False
    difference: bool = False
    significance: Significance | None = None
    settings_tried: int = 1
    on_these_texts: "Figure | None" = None

    @property
    def left_out(self) -> int:
        """The number of the cell's trials that were skipped, not run, not shared or not scored."""
        return len(self.cell.trials) - self.problems

    def estimated(self, found: Estimate[float], board: Board) -> "Figure":
        """Return a copy with the value and interval that were found on a board."""
        question = None if math.isnan(found.low) else board.evidence.question
        return replace(self, value=found.mean, low=found.low, high=found.high, question=question)


@dataclass(frozen=True)
class MeasuredTable:
    """A layout with a figure for each cell. `notes` say what was left out."""

    layout: TableLayout
    figures: Sequence[Figure]
    notes: Sequence[str] = ()


class ScoreSource:
    """An experiment's results under any metric.

    `ids` limits it to some trials, by their keys. `named` is as in `Results`, and the revisions
    among `methods` are added as in `load_results`.
    """

    def __init__(
        self,
        database: Database,
        experiment: str | None,
        registry: Registry,
        question: Question,
        without: Collection[str] = (),
        ids: Mapping[Any, int] | None = None,
        named: bool = False,
        methods: Collection[str] = (),
    ) -> None:
        self._database, self._experiment, self._registry = database, experiment, registry
        self._without, self._ids, self._named, self._methods = without, ids, named, methods
        self._loaded: dict[str | None, Results] = {}
        # Where the authors are too few, a figure can still be about these texts.
        self.questions = [question, Question.THESE_TEXTS]

    def results(self, metric: str | None) -> Results:
        """Return the results under a metric, or under each task's usual one. Each is read once."""
        metric = None if metric == OVERALL else metric
        if metric not in self._loaded:
            found = self._loaded[metric] = self._load(metric)
            if len(labels := list(found.ranked_by())) == 1:
                self._loaded.setdefault(labels[0], replace(found, asked_metric=labels[0]))
        return self._loaded[metric]

    def board(self, cells: Sequence[Cell]) -> Board | None:
        """Return these cells' methods on the problems that they share, or None with no score."""
        asked, own = cells[0].selection, self.of(cells)
        tasks = [t for t in own.tasks() if own.asked_metric or t["track"].iloc[0] == OVERALL]
        found = (board_of(self.results(asked.metric), t, self.questions) for t in tasks)
        scored = [board for board in found if len(board.values)]
        if len(scored) > 1 or own.trials["method"].nunique() > len(cells):
            raise InputError(
                f"'{cells[0].row}', '{cells[0].column}' mixes tasks or methods. Narrow it."
            )
        if scored and asked.pooled:
            if not isinstance(own.code_of(scored[0].metric), PooledMetric):
                raise InputError(f"'{asked.metric}' has no counts to pool, or lacks its --plugin.")
            return as_pooled(scored[0])
        return next(iter(scored), None)

    def of(self, cells: Sequence[Cell]) -> Results:
        """Return the results of these cells' trials alone, under the first one's metric."""
        asked = [(key, cell.method) for cell in cells for key in cell.trials]
        if self._ids is not None:
            asked = [(self._ids[key], method) for key, method in asked if key in self._ids]
        results = self.results(cells[0].selection.metric)
        own = results.trials[results.trials["trial_id"].isin(dict(asked))]
        # A current trial is there twice if it was also asked for by its revision.
        if (twice := own["trial_id"].duplicated(keep=False)).any():
            own = own[~twice | own.set_index(["trial_id", "method"]).index.isin(asked)]
        return replace(results, trials=own)

    def _load(self, metric: str | None) -> Results:
        """Read the results under a metric, refusing a mix of development and test authors."""
        results = load_results(
            self._database, self._experiment, metric, self._registry, self._methods
        )
        results = replace(results.without(self._without), named=self._named)
        if self._ids is None:
            if results.split == Split.MIXED:
                raise InputError(MIXED_NOTE)
            return results
        wanted = results.trials["trial_id"].isin(self._ids.values())
        # The notes are about the trials of other runs, which are left out here in any case.
        return replace(results, trials=results.trials[wanted], notes=())


def measure(
    table: TableLayout, cells: Sequence[Cell], suites: Mapping[str, ScoreSource]
) -> MeasuredTable:
    """Compute a figure for each cell, and test the cells that stand in line against each other."""
    if table.against and table.against not in (methods := {cell.method for cell in cells}):
        raise unknown_name("method to subtract", table.against, methods)
    by_suite = grouped(cells, lambda cell: cell.selection.suite)
    shown = {suite: suites[suite].of(own) for suite, own in by_suite.items()}
    tried = {suite: own.settings_tried(own.trials["problem_id"]) for suite, own in shown.items()}
    figures: dict[int, Figure] = {}
    notes = [note for own in shown.values() for note in describe_outdated(own.trials)]
    if len(shown) > 1:
        notes += describe_retrained(pd.concat(own.trials for own in shown.values()))
    for rivals in _compared(cells):
        first = rivals[0]
        scores = suites[first.selection.suite]
        results = scores.results(first.selection.metric)
        _check_scale(table, results)
        # A baseline that is chosen after the fact is tested among all that it was chosen from.
        entrants = [each for cell in rivals for each in cell.candidates or [cell]]
        board = scores.board(entrants)
        shared = table.shared or table.against or len(entrants) == 1
        shared = shared or first.selection.track == OVERALL  # All must have the same tracks.
        found = [
            _best_of([_figure(each, board if shared else scores.board([each])) for each in own])
            for own in (cell.candidates or [cell] for cell in rivals)
        ]
        if table.against:
            found = [_less_base(figure, board, table.against) for figure in found]
        tests = _significance(board, found, table.against) if board and len(rivals) > 1 else {}
        for cell, figure in zip(rivals, found, strict=True):
            figures[id(cell)] = replace(
                figure,
                significance=tests.get(figure.cell.method),
                settings_tried=tried[first.selection.suite][figure.cell.decomposer],
                split=results.split,
            )
        notes += [*results.notes, *(cell.note for cell in rivals if cell.note)]
        if board and (table.shared or board.tracks):
            place = ", ".join(filter(None, [first.panel, first.across]))
            undecided = tests and (board.unbeaten_baseline or board.could_be_best.all())
            told = (undecided and not table.against) or any(scope_of(board))
            verdict = [board_verdict(board)] if told else []
            notes += [f"{place}: {note}" if place else note for note in [*board.notes, *verdict]]
    return MeasuredTable(table, [figures[id(cell)] for cell in cells], list(dict.fromkeys(notes)))


def grouped(items: Iterable[_Item], key: Callable[[_Item], Any]) -> dict[Any, list[_Item]]:
    """Return the items by their key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _compared(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Yield each set of cells to compare. A line that repeats a method is divided by its texts."""
    for line in grouped(cells, lambda cell: cell.comparison_key).values():
        entrants = {(c.method, c.trials) for cell in line for c in cell.candidates or [cell]}
        if len(entrants) == len(dict(entrants)):
            yield line
        else:
            yield from grouped(line, lambda cell: cell.selection.texts()).values()


def _check_scale(table: TableLayout, results: Results) -> None:
    """Refuse to show in percent a metric that is not a fraction."""
    ends = results.metrics[["best", "worst"]].reindex([results.asked_metric])
    if table.percent and ends.abs().max(axis=None) > 1:
        raise InputError(f"'{results.asked_metric}' is no fraction. Show it without percent.")


def _figure(cell: Cell, board: Board | None) -> Figure:
    """Return a cell's score on a board, with its counts."""
    if board is None:
        return Figure(cell)
    own = board.trials[board.trials["method"] == cell.method]
    figure = Figure(
        cell,
        problems=len(own),
        failed=int(own["status"].isin(FAILURES).sum()),
        undefined=int(own["undefined"].sum()),
        corpora=frozenset(own["corpus"]),
        lower_is_better=board.direction < 0,
        is_mean=not board.of_pseudo_values,
    )
    if cell.method not in board.values:
        return figure
    if cell.published:
        narrow = replace(board, questions=[Question.THESE_TEXTS])
        on_these_texts = figure.estimated(narrow.mean_of(cell.method), narrow)
        figure = replace(figure, on_these_texts=on_these_texts)
    return figure.estimated(board.mean_of(cell.method), board)


def _less_base(figure: Figure, board: Board | None, base: str) -> Figure:
    """Return a figure as its paired difference from the method `base`, unless it is that one's."""
    method = figure.cell.method
    if method == base:
        return figure
    if board is None or not {method, base} <= set(board.values.columns):
        return Figure(figure.cell, difference=True)
    return replace(figure.estimated(board.difference(method, base), board), difference=True)


def _significance(board: Board, figures: Sequence[Figure], base: str) -> dict[str, Significance]:
    """Decide by method what is bold: the best, or what is shown to differ from `base`."""
    methods, size = list(board.values.columns), len(board.values)
    if len(methods) < 2 or (base and base not in methods):
        return {}
    tested = board.evidence.question if board.evidence.jackknife else None
    if base:
        # These few comparisons were chosen in advance, so the other pairs do not count.
        methods.remove(base)
        adjusted = board.p_against(board.values[base], methods)
        bounds = holm(board.p_values.loc[base, methods]).tolist()
        return {
            method: Significance(p < ALPHA, tested, size, p_holm=bound, p_adjusted=p)
            for method, p, bound in zip(methods, adjusted.tolist(), bounds, strict=True)
        }
    tested = None if board.unbeaten_baseline else tested
    # Bold describes the figures as they are shown, on all their problems.
    shown = pd.Series({f.cell.method: board.direction * f.value for f in figures})
    merits = shown.reindex(methods).round(12)
    bold = (merits == merits.max()) & (merits > -math.inf)
    tied = board.could_be_best & ~bold & bool(tested)
    return {m: Significance(bool(bold[m]), tested, size, bool(tied[m])) for m in methods}


def _best_of(figures: Sequence[Figure]) -> Figure:
    """Return the best figure. A method that skipped some of its problems cannot win on the rest."""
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
