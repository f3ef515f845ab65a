"""The leaderboard."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from sudmad_bench.analysis.boards import Board, boards, with_scores
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import TASK, Results
from sudmad_bench.analysis.statistics import ALPHA, holm
from sudmad_bench.store.records import FAILURES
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
}


def leaderboard(
    results: Results, references: References, by: Sequence[str] = (), methods: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each method on each board, best first. `attrs["notes"]` says what was left out."""
    by = list(dict.fromkeys(by))
    rows, notes = [], list(results.notes)
    for board in boards(results, by, methods):
        notes += board.notes
        rows += _ranked_rows(results, references, board, by) if len(board.values) else []
        for _, trials in board.unranked.groupby("method"):
            rows.append(_described(trials, board, by) | {"problems": 0, "groups": 0})
    frame = pd.DataFrame(rows, columns=[*by, *_COLUMNS]).astype(_COLUMNS)
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "by": by}
    return frame


def _ranked_rows(
    results: Results, references: References, board: Board, by: Sequence[str]
) -> list[dict[str, Any]]:
    # Rounded, so that the order of a sum does not break a tie.
    merit = board.direction * board.values
    means = (board.direction * board.means).round(12)
    ranks = means.rank(ascending=False, method="min").sort_values(kind="stable")
    mean_ranks = merit.round(12).rank(axis="columns", ascending=False).mean()
    groups = board.problems["group"].to_numpy()
    leader, *others = ranks.index
    tests = [board.difference(leader, other).p_value for other in others]
    p_values = dict(zip(others, holm(tests), strict=True))
    beside = with_scores(results, board.trials, defaults()["shown_beside"])
    one_author = references.one_author(board)
    trials_of = dict(iter(board.trials.groupby("method")))
    beside_of = beside.groupby("method")["value"].agg(lambda values: values.mean(skipna=False))
    rows = []
    for method, rank in ranks.items():
        trials, found = trials_of[method], board.mean_of(method)
        p_value = p_values.get(method, math.nan)
        rows.append(
            _described(trials, board, by)
            | {
                "rank": int(rank),
                "mean": found.mean,
                "ci_low": found.low,
                "ci_high": found.high,
                "pooled": references.pooled(board.metric, trials["tally"]),
                BESIDE: beside_of[method],
                "one_author": one_author,
                "mean_rank": mean_ranks[method],
                "p_holm": p_value,
                "tied_with_best": not p_value < ALPHA and _in_reach(means[method], means[leader]),
                "seconds": trials["seconds"].dropna().median() if trials["seconds"].any() else None,
                "problems": len(board.values),
                "groups": len(set(groups)),
            }
        )
    return rows


def _in_reach(merit: float, best: float) -> bool:
    return merit > -math.inf and (best < math.inf or merit == best)


def _described(trials: pd.DataFrame, board: Board, by: Sequence[str]) -> dict[str, Any]:
    columns = [*by, *TASK, "method", "decomposer", "params", "reconstruction"]
    return trials.iloc[0][columns].to_dict() | {
        "metric": board.metric,
        "failed": trials["status"].isin(FAILURES).sum(),
        "skipped": (trials["status"] == "skipped").sum(),
    }
