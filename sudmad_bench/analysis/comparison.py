"""Two methods, problem by problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sudmad_bench.analysis.boards import Board, board_of
from sudmad_bench.analysis.results import TASK, Results
from sudmad_bench.errors import InputError
from sudmad_bench.store.records import FAILURES


def compare(results: Results, a: str, b: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each task that both attempted. The difference is `a` minus `b`."""
    a, b, by = results.method_label(a), results.method_label(b), list(dict.fromkeys(by))
    if a == b:
        raise InputError(f"Both names mean {a}. Give two different methods.")
    attempted = replace(results, trials=results.trials[results.trials["status"] != "skipped"])
    found = (
        board_of(results, both)
        for trials in attempted.tasks(by)
        if len(both := trials[trials["method"].isin([a, b])])
    )
    shared = [board for board in found if len(board.values) and board.unranked.empty]
    rows = [
        board.problems.iloc[0][by].to_dict()
        | paired(board, a, b)
        | board.problems.iloc[0][TASK].to_dict()
        for board in shared
        if len(board.values.columns) == 2
    ]
    if not rows:
        raise InputError(f"{a} and {b} share no scored problem. Run both on the same experiment.")
    frame = pd.DataFrame(rows).astype({"count_given": bool, "changes_only": bool})
    notes = [*results.notes, *(note for board in shared for note in board.notes)]
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "by": by}
    return frame


def paired(board: Board, a: str, b: str) -> dict[str, Any]:
    """Wins and losses are `a`'s."""
    differences = (board.values[a] - board.values[b]).round(12).fillna(0)  # Both infinite.
    found = board.difference(a, b)
    failed = board.trials.loc[board.trials["status"].isin(FAILURES), "method"]
    return {
        "a": a,
        "b": b,
        "metric": board.metric,
        "mean_a": board.means[a],
        "mean_b": board.means[b],
        "difference": found.mean,
        "ci_low": found.low,
        "ci_high": found.high,
        "p_value": found.p_value,
        "wins": int((board.direction * differences > 0).sum()),
        "ties": int((differences == 0).sum()),
        "losses": int((board.direction * differences < 0).sum()),
        "problems": len(differences),
        "groups": board.problems["group"].nunique(),
        "failed_a": int((failed == a).sum()),
        "failed_b": int((failed == b).sum()),
    }
