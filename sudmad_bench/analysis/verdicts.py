"""The question that a board answers, and its answer, in the words that every output uses."""

import numpy as np

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.evidence import evidence_for
from sudmad_bench.analysis.question import Question

_ASKED = {
    Question.NEW_AUTHORS: "Who would win on new authors?",
    Question.THESE_TEXTS: "Who wins on these texts?",
}


def of_board(board: Board) -> str:
    possible, count = board.could_be_best.index[board.could_be_best], len(board.means)
    if count == 1:
        subject, basis = board.evidence.question.subject, board.evidence.basis
        if np.isinf(board.means.iloc[0]):
            return f"One method is ranked, with no interval for {subject}: its mean is infinite."
        if board.evidence.jackknife is None:
            return f"One method is ranked, with no interval for {subject}: {basis}."
        return f"One method is ranked. Its interval is for {subject}, judging from {basis}."
    if len(possible) == 1:
        return _decided(board, possible[0])
    if len(possible) == 0:
        return f"{_ASKED[board.evidence.question]} None: every mean is infinitely bad."
    if len(possible) == count:
        return _undecided(board, "no method is shown to beat another")
    return _undecided(board, f"{len(possible)} of the {count} methods could be the best")


def of_pair(board: Board, better: str | None) -> str:
    """`board` holds the two methods alone."""
    return _decided(board, better) if better else _undecided(board, "neither is shown to be better")


def unlike_leaderboard(whole: Board, a: str, b: str, better: str | None) -> str:
    """What a reader of the leaderboard would not expect of the pair's verdict, and why."""
    there = a if whole.beats.loc[a, b] else b if whole.beats.loc[b, a] else None
    if there != better:
        found = f"{there} is the better" if there else "it is undecided"
        return f" On the {len(whole.values):,} problems that the whole leaderboard shares, {found}."
    for first, second in ((a, b), (b, a)):
        if not better and whole.ranks[first] == 1 and (rival := whole.beaten_by(second)):
            return f" But {second} is not the best of all, since {rival} beats it."
    return ""


def _decided(board: Board, winner: str) -> str:
    evidence = board.evidence
    if board.p_values[winner].isna().all():
        return f"{_ASKED[evidence.question]} {winner}, since an infinite score decides it."
    verb = "would" if evidence.question == Question.NEW_AUTHORS else "does"
    return f"{_ASKED[evidence.question]} {winner} {verb}, judging from {evidence.basis}."


def _undecided(board: Board, finding: str) -> str:
    evidence = board.evidence
    if evidence.jackknife:
        answer = f"Undecided: judging from {evidence.basis}, {finding}."
    elif evidence.question == Question.NEW_AUTHORS:
        answer = f"There is too little to tell: {evidence.basis}."
    else:
        first = board.ranks.index[board.ranks == 1]
        leads = f"{first[0]} has" if len(first) == 1 else f"{len(first)} methods share"
        answer = f"{leads} the best mean, but there is nothing to test: {evidence.basis}."
    narrower = evidence.question == Question.NEW_AUTHORS and board.could_be_best.all()
    if narrower and evidence_for(board.problems, [Question.THESE_TEXTS]).jackknife:
        answer += f" To ask about these texts alone, add --question {Question.THESE_TEXTS}."
    return f"{_ASKED[evidence.question]} {answer}"
