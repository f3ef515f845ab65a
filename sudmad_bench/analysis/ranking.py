"""The leaderboard, and the reference figures that stand beside its scores.

Those need a metric's code, and are NaN where its plugin is absent, is edited or cannot give them.
"""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.analysis.board import Board, boards, with_scores
from sudmad_bench.analysis.caveats import CAVEATS, seen_in_tuning
from sudmad_bench.analysis.comparison import board_verdict
from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.results import TASK, Results
from sudmad_bench.analysis.statistics import Numbers, pseudo_values
from sudmad_bench.components import AnswerMetric, CollectiveMetric, PooledMetric
from sudmad_bench.plugin.contract import apply_metric
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import FAILURES, truth_from
from sudmad_bench.store.rows import batched
from sudmad_bench.support.resources import defaults

BESIDE = defaults()["shown_beside"].replace("-", "_")
_COLUMNS = {
    "rank": "Int64",
    "method": "str",
    "metric": "str",
    "mean": "float",
    "ci_low": "float",
    "ci_high": "float",
    "pooled": "float",
    BESIDE: "float",
    "one_author": "float",
    "mean_rank": "float",
    "p_holm": "float",
    "tied_with_best": "boolean",
    "seconds": "float",
    "problems": "int",
    "groups": "int",
    "failed": "int",
    "skipped": "int",
    "decomposer": "str",
    "params": "str",
    "reconstruction": "bool",
    "unit": "str",
    "count_given": "bool",
    "changes_only": "bool",
    "beaten_by": "object",
    "question": "object",
    "verdict": "object",
    "marks": "str",
    "trained_on": "str",
    "training_seconds": "float",
    "settings_tried": "Int64",
    "imported": "bool",
    "seen_in_tuning": "bool",
}


def leaderboard(
    results: Results,
    database: Database,
    by: Sequence[str] = (),
    methods: Sequence[str] = (),
    questions: Questions = USUAL,
) -> pd.DataFrame:
    """Return a row for each method on each board, best first, with `attrs["notes"]`."""
    by = list(dict.fromkeys(by))
    rows, notes = [], list(results.notes)
    for board in boards(results, by, methods, questions):
        notes += board.notes
        rows += _ranked_rows(results, database, board, by) if len(board.values) else []
        for _, trials in board.unranked.groupby("method"):
            rows.append(_described(trials, board, by) | {"problems": 0, "groups": 0})
    frame = pd.DataFrame(rows, columns=[*by, *_COLUMNS]).astype(_COLUMNS)
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "by": by}
    return frame


def _ranked_rows(
    results: Results, database: Database, board: Board, by: Sequence[str]
) -> list[dict[str, Any]]:
    """Return the leaderboard's rows for the ranked methods of one board."""
    merit = (board.direction * board.values).round(12)
    mean_ranks = merit.rank(axis="columns", ascending=False).mean()
    beside = with_scores(results, board.trials, defaults()["shown_beside"])
    trials_of = dict(iter(board.trials.groupby("method")))
    beside_of = beside.groupby("method")["value"].agg(lambda values: values.mean(skipna=False))
    of_all = {
        "one_author": _one_author(database, board),
        "problems": len(board.values),
        "groups": board.problems["group"].nunique(),
        "question": str(board.evidence.question),
        "verdict": board_verdict(board),
    }
    rows, tried = [], results.settings_tried(board.values.index)
    for place, (method, rank) in enumerate(board.ranks.items()):
        trials, found = trials_of[method], board.mean_of(method)
        rows.append(
            _described(trials, board, by)
            | of_all
            | {
                "rank": int(rank),
                "mean": found.mean,
                "ci_low": found.low,
                "ci_high": found.high,
                "pooled": _pooled(board, trials["tally"]),
                BESIDE: beside_of[method],
                "mean_rank": mean_ranks[method],
                "p_holm": board.p_holm.loc[board.ranks.index[:place], method].min(),
                "tied_with_best": board.could_be_best[method],
                "beaten_by": board.beaten_by(method),
                "seconds": trials["seconds"].dropna().median() if trials["seconds"].any() else None,
                # Each model counts once, however many trials used it.
                "training_seconds": trials["training_seconds"].drop_duplicates().sum(min_count=1),
                "settings_tried": tried[trials["decomposer"].iloc[0]],
            }
        )
    return rows


def _described(trials: pd.DataFrame, board: Board, by: Sequence[str]) -> dict[str, Any]:
    """Return the columns that a method has whether it is ranked or not."""
    columns = [*by, *TASK, "method", "decomposer", "params", "marks"]
    columns += [caveat.column for caveat in CAVEATS]
    return trials.iloc[0][columns].to_dict() | {
        "metric": board.metric,
        "failed": trials["status"].isin(FAILURES).sum(),
        "skipped": (trials["status"] == "skipped").sum(),
        "seen_in_tuning": seen_in_tuning(trials["decomposer"].iloc[0], trials["corpus"]),
    }


def _one_author(database: Database, board: Board) -> float:
    """Return the mean score, on the board's problems, of giving every unit the same label."""
    metric = board.code_of(board.metric)
    # A trial that answered so has that score already, unless more than labels count.
    by_labels = not isinstance(metric, AnswerMetric | CollectiveMetric)
    known = board.trials[board.trials["one_label"] & by_labels].drop_duplicates("problem_id")
    rest, scores = board.problems.drop(known["problem_id"]), []
    described = rest[["n_authors", "unit", "changes_only"]].itertuples()
    for batch in batched(described, 500):
        if metric is None:
            return math.nan
        runs = database.read(reading.true_runs, [r[0] for r in batch])
        for problem, count, unit, changes_only in batch:
            n_authors = None if pd.isna(count) else int(count)
            truth = truth_from(runs[problem], n_authors, unit, bool(changes_only))
            try:
                scores.append(apply_metric(metric, truth, np.zeros_like(truth.labels)))
            except Exception:
                return math.nan
    values = [*known["value"], *(score.value for score in scores)]
    if isinstance(metric, CollectiveMetric):
        with in_plugin_folder(metric):
            values = [metric.combine([score.tally for score in scores if score.tally])]
    return float(np.mean(np.array(values, dtype=np.float64)))


def _pooled(board: Board, tallies: pd.Series) -> float:
    """Return the metric over the summed counts of all problems, or NaN if any trial failed."""
    return float(_from_counts(board, tallies, lambda counts: [counts.sum(axis=0)])[0])


def as_pooled(board: Board) -> Board:
    """Return the board whose means are the pooled scores, without methods that have none.

    Its intervals and tests come from how much a score moves without each problem.
    """
    shares = {}
    for method, own in board.trials.groupby("method"):
        tallies = own.set_index("problem_id")["tally"]
        whole = _pooled(board, tallies)
        without = _from_counts(board, tallies, lambda c: c.sum(axis=0) - c)
        values = [whole] if len(tallies) == 1 else pseudo_values(whole, without)
        if np.isfinite(values).all():
            shares[method] = pd.Series(values, tallies.index)
    return replace(board, values=pd.DataFrame(shares, board.values.index), pooled=True)


def _from_counts(
    board: Board, tallies: pd.Series, sums: Callable[[np.ndarray], Iterable[np.ndarray]]
) -> Numbers:
    """Return the score of each row that `sums` makes of the problems' counts."""
    metric = board.code_of(board.metric) if tallies.notna().all() else None
    if not isinstance(metric, PooledMetric):
        return np.array([math.nan])
    counts = np.array([json.loads(tally) for tally in tallies])
    with in_plugin_folder(metric):
        return np.array([metric.from_tally(one.tolist()) for one in sums(counts)], np.float64)
