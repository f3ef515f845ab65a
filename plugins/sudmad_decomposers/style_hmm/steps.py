"""The method, step by step."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

import sudmad_bench as sb
from sudmad_decomposers.shared.hmm import Floats
from sudmad_decomposers.style_hmm import evidence
from sudmad_decomposers.style_hmm.blocks import coarse_blocks
from sudmad_decomposers.style_hmm.consensus import vote, with_dissent
from sudmad_decomposers.style_hmm.labelling import Labeller, Labelling
from sudmad_decomposers.style_hmm.likeness import Likeness, compare_blocks
from sudmad_decomposers.style_hmm.quick_turns import find_quick_turns
from sudmad_decomposers.style_hmm.search import SPARE_DIRECTIONS, Split, find_splits
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text, measure

_ROUNDS = 5
_CLEAR = 4.5
_SENTENCES_A_NEIGHBOUR = 150


def decompose(problem: sb.Problem, seed: int, settings: Settings) -> sb.Decomposition:
    rng = np.random.default_rng(seed)
    text = measure(problem, settings)
    guess = None if problem.n_authors else evidence.guess_count(text)
    fixed = problem.n_authors or (guess and min(guess, settings.max_authors))
    blocks = coarse_blocks(text, fixed or 2)
    most = min(fixed or settings.max_authors, len(blocks))
    if most == 1:
        return _answer(np.ones((len(text), 1)), ())

    likeness = compare_blocks(text, blocks, most + SPARE_DIRECTIONS, settings)
    counts = [most] if fixed else range(2, most + 1)
    splits = {n: find_splits(text, likeness, n, settings, rng) for n in counts}
    odds = {1: 0.0} | {n: evidence.log_odds(text, likeness, splits[n][0], n) for n in counts}
    count = most if fixed else max(odds, key=odds.__getitem__)
    warnings = () if fixed else evidence.close_count(odds, count)
    p_several = None if fixed else float(softmax(list(odds.values()))[1:].sum().clip(max=1))
    if count == 1:
        return _answer(np.ones((len(text), 1)), warnings, p_several)

    if text.documents is None:
        shares, quick = _label_sentences(text, likeness, splits[count], count, settings, rng)
    else:
        shares, quick = _label_documents(text, likeness, splits[count], count, settings), False
    # Quick turns overrule the coarse split, and so also what it said about the evidence.
    if not quick and (odds[count] < 0 or evidence.guess_count(text)):
        warnings += (evidence.TOO_SHORT if guess else evidence.WEAK,)
    clarity = np.inf if quick else splits[count][0].clarity
    return _answer(evidence.discount(shares, text, clarity, bool(warnings)), warnings, p_several)


def _label_sentences(
    text: Text,
    likeness: Likeness,
    splits: Sequence[Split],
    count: int,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Floats, bool]:
    """Each sentence's author probabilities, and whether the search for quick turns gave them."""
    # A long text can be trusted to show its best split. A short one is safer with an average.
    averaged = settings.average_splits and not text.is_long
    votes = vote(splits, count, likeness.sizes, casting_vote=not averaged)
    first = votes if averaged else np.eye(count)[splits[0].labels]
    members, labeller = likeness.blocks.members(len(text)), _labeller(text, settings)
    start = Labelling(members.T @ first, float(np.count_nonzero(np.diff(votes.argmax(axis=1)))))
    labelling = labeller.improve(start, _ROUNDS)
    if settings.quick_turns and text.is_long and splits[0].clarity < _CLEAR:
        rival = find_quick_turns(text, labelling, settings, rng)
        if rival is not None:
            return labeller.improve(rival, _ROUNDS).shares, True
    return with_dissent(labelling.shares, votes, members), False


def _label_documents(
    text: Text, likeness: Likeness, splits: Sequence[Split], count: int, settings: Settings
) -> Floats:
    """The best split's labels, extended to any documents that the search left out."""
    # A plain average would run small groups together.
    votes = vote(splits, count, likeness.sizes, casting_vote=True)
    shares = likeness.blocks.members(len(text)).T @ votes
    searched = shares.any(axis=1, keepdims=True)
    if searched.all():
        return shares
    return np.where(
        searched, shares, _labeller(text, settings).improve(Labelling(shares, 0), 1).shares
    )


def _labeller(text: Text, settings: Settings) -> Labeller:
    reach = min(settings.neighbourhood, len(text) // _SENTENCES_A_NEIGHBOUR)
    return Labeller(text, text.even_nearby**1.5, reach, settings.learn_temper)


def _answer(
    shares: Floats, warnings: tuple[str, ...], p_several: float | None = None
) -> sb.Decomposition:
    """Labels are numbered in order of appearance. An author with no sentence has a late column."""
    labels = shares.argmax(axis=1)
    firsts = np.full(shares.shape[1], len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    order = firsts.argsort(kind="stable")
    confidence = np.minimum(shares.max(axis=1), evidence.MOST_WARNED_CONFIDENCE if warnings else 1)
    return sb.Decomposition(
        order.argsort()[labels], confidence, shares[:, order], warnings, p_several=p_several
    )
