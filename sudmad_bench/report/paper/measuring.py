"""The stored results of one suite's plan: figures, leaderboards and paired tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from sudmad_bench.analysis import ranking
from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import board_of
from sudmad_bench.analysis.comparison import against
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import TASK, Results, load_results
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Ranking
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.report.paper.cells import Cell
from sudmad_bench.report.paper.contents import Contents, Suite
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import FAILURES

SEEN = "†"


@dataclass(frozen=True)
class Figure:
    """A cell's score and 95% interval, in percent; NaN where there is none.

    `failed` of the `problems` count as the worst score. `left_out` more were planned, but were
    skipped, not run or have no score. The interval answers `question`.
    """

    cell: Cell
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    problems: int = 0
    failed: int = 0
    question: Question | None = None
    on_these_texts: "Figure | None" = None

    @property
    def left_out(self) -> int:
        return len(self.cell.trials) - self.problems


class SuiteResults:
    """Only the plan's trials, whatever else its experiment has gathered in other runs."""

    def __init__(self, database: Database, plan: Plan, suite: Suite, question: Question) -> None:
        self.plan, self._database = plan, database
        self.suite = suite.model_copy(update={"by": suite.by or tuple(plan.experiment.by)})
        slots = [trial.slot for trial in plan.trials()]
        self._ids = database.read(lambda c: reading.entered_trials(c, plan.name, slots))
        self._results = cache(self._load)
        self._references = References(database)
        # Where the authors are too few, a figure can still be about these texts.
        self._questions = [question, Question.THESE_TEXTS]

    def figure(self, cell: Cell) -> Figure:
        results = self._results(cell.selection.metric)
        if cell.candidates:
            return self._best_of(results, cell.candidates)
        ids = [self._ids[key] for key in cell.trials if key in self._ids]
        own = replace(results, trials=results.trials[results.trials["trial_id"].isin(ids)])
        found = (board_of(results, trials, self._questions) for trials in own.tasks())
        scored = [board for board in found if len(board.values)]
        if not scored:
            return Figure(cell)
        if len(scored) > 1 or own.trials["method"].nunique() > 1:
            raise InputError(f"'{cell.row}', '{cell.column}' mixes tasks or methods. Narrow it.")
        figure = self._measured(cell, scored[0])
        if cell.published is None:
            return figure
        narrower = replace(scored[0], questions=[Question.THESE_TEXTS])
        return replace(figure, on_these_texts=self._measured(cell, narrower))

    def leaderboard(self, contents: Contents) -> pd.DataFrame:
        """With a `mark` on each method whose tuning saw some of its board's texts."""
        results, by = self._headline(), self.suite.by
        board = ranking.leaderboard(
            results, self._references, by, self.suite.ranked, self._questions
        )
        key = [*by, *TASK, "method"]
        corpora = results.trials.groupby(key, dropna=False)["corpus"].unique()
        seen = map(
            contents.seen_in_tuning,
            board["decomposer"],
            board.join(corpora.rename("seen"), on=key)["seen"],
        )
        # The published tables must not depend on what else the database holds.
        return board.drop(columns="settings_tried").assign(mark=[f" {SEEN}" * one for one in seen])

    def ahead_of(self, method: str) -> Iterator[dict[str, Any]]:
        """On each board, the untrained rival with the widest lead, and any other shown to win."""
        results = self._headline().without(["trained"])
        ranked = results.only(self.suite.ranked) if self.suite.ranked else results
        for trials in ranked.tasks(self.suite.by):
            rivals = [name for name in trials["method"].unique() if name != method]
            leads = [
                trials.iloc[0][list(self.suite.by)].to_dict() | row
                for pair, row in against(results, trials, rivals, method, self._questions)
                if pair.ranks[method] > 1
            ]
            leads.sort(key=lambda row: abs(row["difference"]), reverse=True)
            yield from (row for place, row in enumerate(leads) if place == 0 or row["better"])

    def _headline(self) -> Results:
        """For the first leaderboard that the experiment declares, or else the usual ones."""
        first = next(iter(self.plan.experiment.leaderboards), Ranking())
        results = self._results(next(iter(first.metrics), None))
        return results.within(first.dataset, first.withhold_count)

    def _load(self, metric: str | None) -> Results:
        results = load_results(self._database, self.plan.name, metric, self.plan.registry)
        planned = results.trials["trial_id"].isin(self._ids.values())
        # The notes are about the trials of earlier runs, which are left out here in any case.
        return replace(results, trials=results.trials[planned], notes=())

    def _measured(self, cell: Cell, board: Board) -> Figure:
        [method] = board.values.columns
        pooled = cell.selection.pooled
        found = self._references.pooled_estimate(board, method) if pooled else board.mean_of(method)
        failed = int(board.trials["status"].isin(FAILURES).sum())
        percents = (100 * found.mean, 100 * found.low, 100 * found.high)
        question = None if math.isnan(found.low) else board.evidence.question
        return Figure(cell, *percents, len(board.values), failed, question)

    def _best_of(self, results: Results, candidates: Sequence[Cell]) -> Figure:
        """A method that skipped some of its problems cannot win on the rest."""
        figures = [self.figure(replace(cell, candidates=())) for cell in candidates]
        best, worst = results.metrics.loc[results.asked_metric, ["best", "worst"]]
        whole = [f for f in figures if not f.left_out and not math.isnan(f.value)]
        return max(whole, key=lambda f: (best - worst) * f.value, default=Figure(candidates[0]))
