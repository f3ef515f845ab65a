"""Figures that need a metric's code as well as its stored scores."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.metric_code import pseudo_values
from sudmad_bench.analysis.statistics import Numbers
from sudmad_bench.components import AnswerMetric, CollectiveMetric, PooledMetric
from sudmad_bench.plugin.contract import apply_metric
from sudmad_bench.plugin.one_file import at_home
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import truth_from
from sudmad_bench.store.rows import batched


class References:
    """Each figure is NaN where the metric's plugin is absent, edited or cannot give it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def one_author(self, board: Board) -> float:
        """The mean score, on the board's problems, of giving every unit the same label."""
        metric = board.code.of(board.metric)
        # A trial that answered so has that score already, unless more than labels count.
        by_labels = not isinstance(metric, AnswerMetric | CollectiveMetric)
        known = board.trials[board.trials["one_label"] & by_labels].drop_duplicates("problem_id")
        rest, scores = board.problems.drop(known["problem_id"]), []
        described = rest[["n_authors", "unit", "changes_only"]].itertuples()
        for batch in batched(described, 500):
            if metric is None:
                return math.nan
            runs = self._database.read(
                partial(reading.true_runs, problem_ids=[r[0] for r in batch])
            )
            for problem, count, unit, changes_only in batch:
                n_authors = None if pd.isna(count) else int(count)
                truth = truth_from(runs[problem], n_authors, unit, bool(changes_only))
                try:
                    scores.append(apply_metric(metric, truth, np.zeros_like(truth.labels)))
                except Exception:
                    return math.nan
        values = [*known["value"], *(score.value for score in scores)]
        if isinstance(metric, CollectiveMetric):
            with at_home(metric):
                values = [metric.combine([score.tally for score in scores if score.tally])]
        return float(np.mean(np.array(values, dtype=np.float64)))

    def pooled(self, board: Board, tallies: pd.Series) -> float:
        """The metric over the summed counts of all problems. Undefined if any trial failed."""
        return float(self._from_counts(board, tallies, lambda counts: [counts.sum(axis=0)])[0])

    def as_pooled(self, board: Board) -> Board:
        """The board whose means are the pooled scores, without the methods that have none.

        Its intervals and tests come from how much a score moves without each problem.
        """
        shares = {}
        for method, own in board.trials.groupby("method"):
            tallies = own.set_index("problem_id")["tally"]
            whole = self.pooled(board, tallies)
            without = self._from_counts(board, tallies, lambda c: c.sum(axis=0) - c)
            values = [whole] if len(tallies) == 1 else pseudo_values(whole, without)
            if np.isfinite(values).all():
                shares[method] = pd.Series(values, tallies.index)
        return replace(board, values=pd.DataFrame(shares, board.values.index), pooled=True)

    def _from_counts(
        self, board: Board, tallies: pd.Series, sums: Callable[[np.ndarray], Iterable[np.ndarray]]
    ) -> Numbers:
        metric = board.code.of(board.metric) if tallies.notna().all() else None
        if not isinstance(metric, PooledMetric):
            return np.array([math.nan])
        counts = np.array([json.loads(tally) for tally in tallies])
        with at_home(metric):
            return np.array([metric.from_tally(one.tolist()) for one in sums(counts)], np.float64)
