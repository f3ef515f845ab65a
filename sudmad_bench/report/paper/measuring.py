"""The stored results of one suite's plan: figures, leaderboards and paired tests."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.analysis import ranking
from sudmad_bench.analysis.boards import Board, boards
from sudmad_bench.analysis.comparison import paired
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import TASK, Results, load_results
from sudmad_bench.analysis.statistics import ALPHA, Estimate, estimate, holm
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.report.paper.cells import Cell
from sudmad_bench.report.paper.contents import Suite
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import FAILURES


@dataclass(frozen=True)
class Figure:
    """A cell's score and 95% interval, in percent; NaN where there is none.

    `failed` of the `problems` count as the worst score. `left_out` more were planned, but were
    skipped, not run or have no score.
    """

    cell: Cell
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    problems: int = 0
    failed: int = 0

    @property
    def left_out(self) -> int:
        return len(self.cell.trials) - self.problems


class SuiteResults:
    """Only the plan's trials, whatever else its experiment has gathered in other runs."""

    def __init__(self, database: Database, plan: Plan, suite: Suite) -> None:
        self.plan, self.suite, self._database = plan, suite, database
        slots = [trial.slot for trial in plan.trials()]
        self._ids = database.read(lambda c: reading.entered_trials(c, plan.name, slots))
        self._results = cache(self._load)

    def figure(self, cell: Cell) -> Figure:
        results = self._results(cell.selection.metric)
        ids = [self._ids[key] for key in cell.trials if key in self._ids]
        own = replace(results, trials=results.trials[results.trials["trial_id"].isin(ids)])
        scored = [board for board in boards(own) if len(board.values)]
        if not scored:
            return Figure(cell)
        if len(scored) > 1 or own.trials["method"].nunique() > 1:
            raise InputError(f"'{cell.row}', '{cell.column}' mixes tasks or methods. Narrow it.")
        board = scored[0]
        found = (
            self._pooled(board) if cell.selection.pooled else board.mean_of(board.values.columns[0])
        )
        failed = int(board.trials["status"].isin(FAILURES).sum())
        return Figure(
            cell, 100 * found.mean, 100 * found.low, 100 * found.high, len(board.values), failed
        )

    def leaderboard(self) -> pd.DataFrame:
        references = References(self._database, self.plan.registry)
        return ranking.leaderboard(self._ranked(), references, self.suite.by)

    def ahead_of(self, method: str) -> Iterator[dict[str, Any]]:
        """Each rival that a paired test puts ahead, on all the problems that the two share."""
        results = self._ranked()
        for trials in results.tasks(self.suite.by):
            tests = list(_against_rivals(replace(results, trials=trials), method))
            task = trials.iloc[0][[*self.suite.by, *TASK]].to_dict()
            for test, adjusted in zip(tests, holm([t["p_value"] for t in tests]), strict=True):
                if test["ahead"] and test["p_value"] < ALPHA:
                    yield task | test | {"p_holm": adjusted}

    def _load(self, metric: str | None) -> Results:
        results = load_results(self._database, self.plan.name, metric)
        planned = results.trials["trial_id"].isin(self._ids.values())
        # The notes are about the trials of earlier runs, which are left out here in any case.
        return replace(results, trials=results.trials[planned], notes=())

    def _ranked(self) -> Results:
        results = self._results(None)
        return results.only(self.suite.ranked) if self.suite.ranked else results

    def _pooled(self, board: Board) -> Estimate:
        """The score of the summed counts, with a jackknife that leaves out each problem."""
        if board.trials["tally"].isna().any():
            return Estimate(math.nan)
        metric = self.plan.registry.create_one("metric", board.metric)
        tallies = np.array([json.loads(tally) for tally in board.trials["tally"]])
        total = tallies.sum(axis=0)
        value = metric.from_tally(total.tolist())
        without = np.array([metric.from_tally((total - own).tolist()) for own in tallies], float)
        spread = estimate((len(without) - 1) * (without - without.mean()), range(len(without)))
        return board.in_range(Estimate(value, value + spread.low, value + spread.high))


def _against_rivals(results: Results, method: str) -> Iterator[dict[str, Any]]:
    attempted = results.trials[results.trials["status"] != "skipped"]
    rivals = [name for name in attempted["method"].unique() if name != method]
    for rival in rivals:
        both = attempted[attempted["method"].isin([method, rival])]
        for board in boards(replace(results, trials=both)):
            if len(board.values) and len(board.values.columns) == 2:
                test = paired(board, rival, method)
                yield test | {"ahead": board.direction * test["difference"] > 0}
