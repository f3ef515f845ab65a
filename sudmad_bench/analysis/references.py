"""Figures that need a metric's code as well as its stored scores."""

import json
import math
from functools import cache, partial

import numpy as np
import pandas as pd

from sudmad_bench.analysis.boards import Board
from sudmad_bench.components import Metric, PooledMetric
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.contract import apply_metric
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import truth_from
from sudmad_bench.store.rows import batched


class References:
    """Each figure is NaN where the metric's plugin is absent or cannot give it."""

    def __init__(self, database: Database, registry: Registry) -> None:
        self._database, self._registry = database, registry
        self._metric = cache(self._find_metric)

    def one_author(self, board: Board) -> float:
        """The mean score, on the board's problems, of giving every unit the same label."""
        # A trial that answered so has that score already.
        known = board.trials[board.trials["one_label"]].drop_duplicates("problem_id")
        values, rest = known["value"].tolist(), board.problems.drop(known["problem_id"])
        metric = self._metric(board.metric) if len(rest) else None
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
                    values.append(apply_metric(metric, truth, np.zeros_like(truth.labels)).value)
                except Exception:
                    return math.nan
        return float(np.mean(np.array(values, dtype=np.float64)))

    def pooled(self, name: str, tallies: pd.Series) -> float:
        """The metric over the summed counts of all problems. Undefined if any trial failed."""
        metric = self._metric(name) if tallies.notna().all() else None
        if not isinstance(metric, PooledMetric):
            return math.nan
        value = metric.from_tally(np.sum([json.loads(tally) for tally in tallies], axis=0).tolist())
        return math.nan if value is None else value

    def _find_metric(self, label: str) -> Metric | None:
        try:
            metric: Metric = self._registry.create_one("metric", label)
        except InputError:
            return None
        return metric
