"""Paired comparisons of two methods, and the verdicts that every output gives in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.analysis.board import Board, board_of
from sudmad_bench.analysis.caveats import seen_in_tuning
from sudmad_bench.analysis.evidence import evidence_for
from sudmad_bench.analysis.question import USUAL, Question, Questions
from sudmad_bench.analysis.results import TASK, Results, task_of
from sudmad_bench.analysis.revisions import describe_outdated
from sudmad_bench.analysis.scores import with_scores
from sudmad_bench.analysis.statistics import beats, holm
from sudmad_bench.analysis.tracks import OVERALL, declared_tracks, lacking_half, track_named
from sudmad_bench.errors import InputError
from sudmad_bench.store.records import FAILURES

_ASKED = {
    Question.NEW_AUTHORS: "Who would win on new authors?",
    Question.THESE_TEXTS: "Who wins on these texts?",
}


def compare(
    results: Results, a: str, b: str, by: Sequence[str] = (), questions: Questions = USUAL
) -> pd.DataFrame:
    """Return a row for each task that both methods attempted. The difference is `a` minus `b`."""
    a, b = results.method_label(a), results.method_label(b)
    by = [facet for facet in dict.fromkeys(by) if facet not in TASK]
    if a == b:
        raise InputError(f"Both names mean {a}. Give two different methods.")
    rows, unscored = [], set[int]()
    notes = [*results.notes, *describe_outdated(results.only([a, b]).trials)]
    for trials in results.tasks(by):
        # Another method that still needs rescoring must not stop this comparison.
        if (metric := results.metric_for(trials)) != OVERALL:
            scored = with_scores(results, trials, metric)
            unscored |= set(scored.loc[~scored["scored"], "trial_id"])
        waiting = set(trials.loc[trials["trial_id"].isin(unscored), "method"]) - {a, b}
        ready = trials[~trials["method"].isin(waiting)]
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
    """Yield the board and row of each rival against `b`, on all the problems that the two share."""
    attempted, whole = trials[trials["status"] != "skipped"], None
    for a in rivals:
        both = attempted[attempted["method"].isin([a, b])]
        if both["method"].nunique() < 2:
            continue
        whole = whole or board_of(results, trials, questions)
        asked = [whole.evidence.question] if len(whole.values) else questions
        pair = board_of(replace(results, named=True), both, asked)
        if len(pair.values.columns) == 2 and len(pair.tracks) >= len(whole.tracks):
            yield pair, _paired(pair, a, b) | task_of(pair.problems) | _judged(pair, whole, a, b)


def wins_ties_losses(board: Board, a: str, b: str) -> tuple[int, int, int]:
    """Count the problems on which `a` is better than `b`, equal to it, and worse."""
    # Two infinite scores have no difference, and tie.
    lead = (board.direction * (board.values[a] - board.values[b])).round(12).fillna(0)
    return int((lead > 0).sum()), int((lead == 0).sum()), int((lead < 0).sum())


def _paired(board: Board, a: str, b: str) -> dict[str, Any]:
    """Return the means, difference and counts of a board of two methods."""
    found, (wins, ties, losses) = board.difference(a, b), wins_ties_losses(board, a, b)
    failed = board.trials.loc[board.trials["status"].isin(FAILURES), "method"]
    caveats = board.trials.groupby("method")["marks"].first()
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
        "marks_a": caveats[a],
        "marks_b": caveats[b],
    }


def _judged(pair: Board, whole: Board, a: str, b: str) -> dict[str, Any]:
    """Return the pair's test and verdict, corrected among the pairs of the whole leaderboard."""
    methods = whole.values.columns if len(whole.values) else []
    p_values = {frozenset([a, b]): pair.p_values.loc[a, b]}
    for row, column in zip(*np.triu_indices(len(methods), 1), strict=True):
        names = frozenset([methods[row], methods[column]])
        p_values.setdefault(names, whole.p_values.iat[row, column])
    p_holm = holm(list(p_values.values()))[0]
    # Resampling needs all the methods' scores on the pair's problems.
    on_board = a in methods and b in methods and pair.values.index.equals(whole.values.index)
    p_adjusted = whole.p_adjusted.loc[a, b] if on_board else p_holm
    wins = beats(pair.merits[[a, b]].to_numpy(), np.full((2, 2), p_adjusted))
    better = a if wins[0, 1] else b if wins[1, 0] else None
    verdict = (
        _decided(pair, better) if better else _undecided(pair, "neither is shown to be better")
    )
    if a in methods and b in methods:
        verdict += _unlike_leaderboard(whole, a, b, better)
    return {
        "p_holm": p_holm,
        "pairs": len(p_values),
        "better": better,
        "question": str(pair.evidence.question),
        "verdict": " ".join([verdict, *scope_of(pair)]),
        "p_adjusted": p_adjusted,
        "effective_units": pair.evidence.effective_units,
    }


def board_verdict(board: Board) -> str:
    """Return the question that a board answers and its answer, with any limit on its scope."""
    return " ".join([_answer(board), *scope_of(board)])


def scope_of(board: Board) -> Iterator[str]:
    """Yield a sentence if a mean lacks one of a track's halves, or some of the declared tracks."""
    if board.tracks:
        names = list(dict.fromkeys(track.track for track in board.tracks))
        if names != list(declared_tracks()):
            yield f"This is the mean of these tracks alone: {', '.join(names)}."
    elif (half := lacking_half(board.problems)) and board.metric == track_named(
        board.track
    ).rank_by:
        yield f"No text here is by {half}, so this is half of the track, and counts in no overall."


def _answer(board: Board) -> str:
    """Return the question that a board answers, and its answer."""
    possible, count = board.could_be_best.index[board.could_be_best], len(board.means)
    if count == 1:
        subject, basis = board.evidence.question.subject, board.evidence.basis
        if np.isinf(board.means.iloc[0]):
            return f"One method is ranked, with no interval for {subject}: its mean is infinite."
        if board.evidence.jackknife is None:
            return f"One method is ranked, with no interval for {subject}: {basis}."
        return f"One method is ranked. Its interval is for {subject}, judging from {basis}."
    if baseline := board.unbeaten_baseline:
        finding = f"no method is shown to beat {baseline}"
        return _undecided(board, finding, "The evidence is too little")
    if len(possible) == 1:
        return _decided(board, possible[0])
    if len(possible) == 0:
        return f"{_ASKED[board.evidence.question]} None: every mean is infinitely bad."
    if len(possible) == count:
        return _undecided(board, "no method is shown to beat another")
    return _undecided(board, f"{len(possible)} of the {count} methods could be the best")


def _unlike_leaderboard(whole: Board, a: str, b: str, better: str | None) -> str:
    """Return a sentence on what a leaderboard's reader would not expect of the pair's verdict."""
    there = a if whole.beats.loc[a, b] else b if whole.beats.loc[b, a] else None
    if there != better:
        found = f"{there} is the better" if there else "it is undecided"
        return f" On the {len(whole.values):,} problems that the whole leaderboard shares, {found}."
    for first, second in ((a, b), (b, a)):
        if not better and whole.ranks[first] == 1 and (rival := whole.beaten_by(second)):
            return f" But {second} is not the best of all, since {rival} beats it."
    return ""


def _decided(board: Board, winner: str) -> str:
    """Return the verdict for a board with one winner."""
    evidence = board.evidence
    if board.p_values[winner].isna().all():
        return f"{_ASKED[evidence.question]} {winner}, since an infinite score decides it."
    verb = "would" if evidence.question == Question.NEW_AUTHORS else "does"
    return f"{_ASKED[evidence.question]} {winner} {verb}, judging from {evidence.basis}."


def _undecided(board: Board, finding: str, opening: str = "Undecided") -> str:
    """Return the verdict for a board with no sure winner, saying what it lacks."""
    evidence = board.evidence
    if evidence.jackknife:
        answer = f"{opening}: judging from {evidence.basis}, {finding}."
    elif evidence.question == Question.NEW_AUTHORS:
        answer = f"There is too little to tell: {evidence.basis}."
    else:
        first = board.ranks.index[board.ranks == 1]
        leads = f"{first[0]} has" if len(first) == 1 else f"{len(first)} methods share"
        answer = f"{leads} the best mean, but there is nothing to test: {evidence.basis}."
    nothing_shown = opening != "Undecided" or board.could_be_best.all()
    narrower = evidence.question == Question.NEW_AUTHORS and nothing_shown
    if narrower and evidence_for(board.problems, [Question.THESE_TEXTS]).jackknife:
        answer += f" To ask about these texts alone, add --question {Question.THESE_TEXTS}."
    return f"{_ASKED[evidence.question]} {answer}"
