"""Two methods, problem by problem, with the leaderboard's verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.analysis import verdicts
from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import board_of, with_scores
from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.results import TASK, Results
from sudmad_bench.analysis.statistics import beats, holm
from sudmad_bench.analysis.tuned import seen_in_tuning
from sudmad_bench.errors import InputError
from sudmad_bench.store.records import FAILURES


def compare(
    results: Results, a: str, b: str, by: Sequence[str] = (), questions: Questions = USUAL
) -> pd.DataFrame:
    """A row for each task that both attempted. The difference is `a` minus `b`."""
    a, b, by = results.method_label(a), results.method_label(b), list(dict.fromkeys(by))
    if a == b:
        raise InputError(f"Both names mean {a}. Give two different methods.")
    rows, notes = [], list(results.notes)
    for trials in results.tasks(by):
        # Another method that still needs rescoring must not stop this comparison.
        scored = with_scores(results, trials, results.metric_for(trials))
        unscored = set(scored.loc[~scored["scored"], "method"]) - {a, b}
        ready = trials[~trials["method"].isin(unscored)]
        for pair, row in against(results, ready, [a], b, questions):
            first = pair.problems.iloc[0]
            tried = results.settings_tried(pair.values.index)
            decomposers = pair.trials.groupby("method")["decomposer"].first()
            row |= {f"settings_tried_{side}": tried[decomposers[row[side]]] for side in "ab"}
            corpora = pair.problems["corpus"]
            row |= {
                f"seen_in_tuning_{s}": seen_in_tuning(decomposers[row[s]], corpora) for s in "ab"
            }
            rows.append(first[by].to_dict() | row)
            notes += pair.notes
    if not rows:
        raise InputError(f"{a} and {b} share no scored problem. Run both on the same experiment.")
    frame = pd.DataFrame(rows).astype({"count_given": bool, "changes_only": bool})
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "by": by}
    return frame


def against(
    results: Results, trials: pd.DataFrame, rivals: Sequence[str], b: str, questions: Questions
) -> Iterator[tuple[Board, dict[str, Any]]]:
    """Each rival and `b`, on all of one task's problems that the two share."""
    attempted, whole = trials[trials["status"] != "skipped"], None
    for a in rivals:
        both = attempted[attempted["method"].isin([a, b])]
        if both["method"].nunique() < 2:
            continue
        whole = whole or board_of(results, trials, questions)
        pair = board_of(
            results, both, [whole.evidence.question] if len(whole.values) else questions
        )
        if len(pair.values) and len(pair.values.columns) == 2:
            task = pair.problems.iloc[0][TASK].to_dict()
            yield pair, _paired(pair, a, b) | task | _judged(pair, whole, a, b)


def record(board: Board, a: str, b: str) -> tuple[int, int, int]:
    """The problems that `a` wins, ties and loses."""
    # Two infinite scores have no difference, and tie.
    lead = (board.direction * (board.values[a] - board.values[b])).round(12).fillna(0)
    return int((lead > 0).sum()), int((lead == 0).sum()), int((lead < 0).sum())


def _paired(board: Board, a: str, b: str) -> dict[str, Any]:
    found, (wins, ties, losses) = board.difference(a, b), record(board, a, b)
    failed = board.trials.loc[board.trials["status"].isin(FAILURES), "method"]
    marks = board.trials.groupby("method")["marks"].first()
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
        "wins": wins,
        "ties": ties,
        "losses": losses,
        "problems": len(board.values),
        "groups": board.problems["group"].nunique(),
        "failed_a": int((failed == a).sum()),
        "failed_b": int((failed == b).sum()),
        "marks_a": marks[a],
        "marks_b": marks[b],
    }


def _judged(pair: Board, whole: Board, a: str, b: str) -> dict[str, Any]:
    """The pair's test, corrected among those of the whole leaderboard."""
    methods = whole.values.columns if len(whole.values) else []
    p_values = {frozenset([a, b]): pair.p_values.loc[a, b]}
    for row, column in zip(*np.triu_indices(len(methods), 1), strict=True):
        names = frozenset([methods[row], methods[column]])
        p_values.setdefault(names, whole.p_values.iat[row, column])
    p_holm = holm(list(p_values.values()))[0]
    wins = beats(pair.merits[[a, b]].to_numpy(), np.full((2, 2), p_holm))
    better = a if wins[0, 1] else b if wins[1, 0] else None
    verdict = verdicts.of_pair(pair, better)
    if a in methods and b in methods:
        verdict += verdicts.unlike_leaderboard(whole, a, b, better)
    return {
        "p_holm": p_holm,
        "pairs": len(p_values),
        "better": better,
        "question": str(pair.evidence.question),
        "verdict": verdict,
    }
