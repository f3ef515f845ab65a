"""The leaderboard."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sudmad_bench.analysis import verdicts
from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import boards, with_scores
from sudmad_bench.analysis.marks import MARKS
from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import TASK, Results
from sudmad_bench.analysis.tuned import seen_in_tuning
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
    references: References,
    by: Sequence[str] = (),
    methods: Sequence[str] = (),
    questions: Questions = USUAL,
) -> pd.DataFrame:
    """A row for each method on each board, best first. `attrs["notes"]` says what was left out."""
    by = list(dict.fromkeys(by))
    rows, notes = [], list(results.notes)
    for board in boards(results, by, methods, questions):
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
    merit = (board.direction * board.values).round(12)
    mean_ranks = merit.rank(axis="columns", ascending=False).mean()
    beside = with_scores(results, board.trials, defaults()["shown_beside"])
    trials_of = dict(iter(board.trials.groupby("method")))
    beside_of = beside.groupby("method")["value"].agg(lambda values: values.mean(skipna=False))
    of_all = {
        "one_author": references.one_author(board),
        "problems": len(board.values),
        "groups": board.problems["group"].nunique(),
        "question": str(board.evidence.question),
        "verdict": verdicts.of_board(board),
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
                "pooled": references.pooled(board, trials["tally"]),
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
    columns = [
        *by,
        *TASK,
        "method",
        "decomposer",
        "params",
        "marks",
        *(mark.column for mark in MARKS),
    ]
    return trials.iloc[0][columns].to_dict() | {
        "metric": board.metric,
        "failed": trials["status"].isin(FAILURES).sum(),
        "skipped": (trials["status"] == "skipped").sum(),
        "seen_in_tuning": seen_in_tuning(trials["decomposer"].iloc[0], trials["corpus"]),
    }
