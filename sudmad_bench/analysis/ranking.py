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

from sudmad_bench.analysis.board import Board, boards
from sudmad_bench.analysis.caveats import CAVEATS, seen_in_tuning
from sudmad_bench.analysis.comparison import board_verdict
from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.results import Results, shown_beside, task_of
from sudmad_bench.analysis.revisions import describe_outdated
from sudmad_bench.analysis.scores import with_scores
from sudmad_bench.analysis.statistics import Numbers, pseudo_values
from sudmad_bench.analysis.tracks import track_named
from sudmad_bench.components import CollectiveMetric, PooledMetric
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.store.records import FAILURES
from sudmad_bench.support.resources import defaults

OF_TRACK = "track_"
"""Before a track's name, it names the overall board's column of that track's figures."""
_COLUMNS = {
    "rank": "Int64",
    "method": "str",
    "metric": "str",
    "mean": "float",
    "ci_low": "float",
    "ci_high": "float",
    "pooled": "float",
    defaults()["shown_beside"].replace("-", "_"): "float",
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
    "reference": "bool",
    "track": "str",
    "p_adjusted": "float",
    "effective_units": "Int64",
    "unbeaten_baseline": "object",
    "revision": "Int64",
    "outdated": "bool",
}


def leaderboard(
    results: Results,
    by: Sequence[str] = (),
    methods: Sequence[str] = (),
    questions: Questions = USUAL,
) -> pd.DataFrame:
    """Return a row for each method on each board, best first, with `attrs["notes"]`."""
    by = [facet for facet in dict.fromkeys(by) if facet not in _COLUMNS]
    shown = results.only(methods) if methods else results
    rows, notes = [], [*results.notes, *describe_outdated(shown.trials)]
    for board in boards(results, by, methods, questions):
        own = _ranked_rows(board, by) if len(board.values) else []
        for _, trials in board.unranked.groupby("method"):
            own.append(_described(trials, board, by) | {"problems": 0, "groups": 0})
        track = own[0]["track"] if own else ""
        notes += [f"Track {track}: {note}" if track else note for note in board.notes]
        figures = _figures_beside(board).to_dict("index")
        rows += [row | figures.get(row["method"], {}) for row in own]
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=list(dict.fromkeys([*by, *_COLUMNS, *frame]))).astype(_COLUMNS)
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "by": by}
    return frame


def _ranked_rows(board: Board, by: Sequence[str]) -> list[dict[str, Any]]:
    """Return the leaderboard's rows for the ranked methods of one board."""
    merit = (board.direction * board.values).round(12)
    mean_ranks = board.weights @ merit.rank(axis="columns", ascending=False)
    trials_of = dict(iter(board.trials.groupby("method")))
    of_all = {
        "one_author": board.mean(board.one_label),
        "problems": len(board.values),
        "groups": board.problems["group"].nunique(),
        "effective_units": board.evidence.effective_units,
        "question": str(board.evidence.question),
        "verdict": board_verdict(board),
        "unbeaten_baseline": board.unbeaten_baseline,
    }
    rows, tried = [], board.results.settings_tried(board.values.index)
    for place, (method, rank) in enumerate(board.ranks.items()):
        trials, found, above = trials_of[method], board.mean_of(method), board.ranks.index[:place]
        rows.append(
            _described(trials, board, by)
            | of_all
            | {
                "rank": int(rank),
                "mean": found.mean,
                "ci_low": found.low,
                "ci_high": found.high,
                "pooled": _pooled(board, trials["tally"]),
                "mean_rank": mean_ranks[method],
                "p_holm": board.p_holm.loc[above, method].min(),
                "p_adjusted": board.p_adjusted.loc[above, method].min(),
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
    first, statuses = trials.iloc[0], trials["status"].tolist()
    columns = [*by, "method", "decomposer", "params", "marks", *(each.column for each in CAVEATS)]
    return {
        **{column: first[column] for column in columns},
        **task_of(trials),
        "revision": trials["revision"].max(),
        "metric": board.metric,
        "failed": sum(status in FAILURES for status in statuses),
        "skipped": statuses.count("skipped"),
        "seen_in_tuning": seen_in_tuning(first["decomposer"], trials["corpus"].unique()),
    }


def _figures_beside(board: Board) -> pd.DataFrame:
    """Return each method's other figures: its mean in each track, or under the other metrics."""
    if board.tracks:
        return pd.DataFrame({OF_TRACK + track.track: track.means for track in board.tracks})
    if board.values.empty:
        return pd.DataFrame()
    return pd.DataFrame({_column(name): _means(board, name) for name in shown_beside(board.track)})


def _means(board: Board, name: str) -> pd.Series:
    """Return each method's mean under another metric, where that applies; NaN if not scored."""
    scored, code = with_scores(board.results, board.trials, name), board.results.code_of(name)
    if isinstance(code, CollectiveMetric):
        with in_plugin_folder(code):
            return (
                scored.groupby("method")["tally"]
                .agg(
                    lambda own: (
                        code.combine(list(map(json.loads, own))) if own.notna().all() else None
                    )
                )
                .astype(float)
            )
    values = scored.pivot(index="problem_id", columns="method", values="value").dropna(how="all")
    weights = board.weights[values.index]
    return weights @ values / (weights.sum() or math.nan)


def _column(metric: str) -> str:
    """Return the name of a metric's column."""
    return metric.replace("-", "_")


def beside(rows: pd.DataFrame) -> dict[str, str]:
    """Return the heading of each column to show beside the means of one leaderboard's rows."""
    track, metric = rows.iloc[0][["track", "metric"]]
    names = track_named(track).beside if track else shown_beside(track)
    headings = {_column(name): name for name in names if name != metric}
    headings |= {c: c.removeprefix(OF_TRACK) for c in rows if c.startswith(OF_TRACK)}
    return {c: text for c, text in headings.items() if c in rows and rows[c].notna().any()}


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
    problems = board.problems.assign(half="")  # One score of all the problems has no halves.
    return replace(
        board, values=pd.DataFrame(shares, board.values.index), problems=problems, pooled=True
    )


def _from_counts(
    board: Board, tallies: pd.Series, sums: Callable[[np.ndarray], Iterable[np.ndarray]]
) -> Numbers:
    """Return the score of each row that `sums` makes of the problems' counts."""
    metric = board.results.code_of(board.metric) if tallies.notna().all() else None
    if not isinstance(metric, PooledMetric):
        return np.array([math.nan])
    counts = np.array([json.loads(tally) for tally in tallies])
    with in_plugin_folder(metric):
        return np.array([metric.from_tally(one.tolist()) for one in sums(counts)], np.float64)
