"""From a ranking of divisions to a label and a confidence for every sentence."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import in_order, memberships
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.climbing import group_sums, margins
from sudmad_decomposers.style_hmm.known import KnownPassages
from sudmad_decomposers.style_hmm.labelling import Labelling, SentenceHmm
from sudmad_decomposers.style_hmm.posterior import Ranking
from sudmad_decomposers.style_hmm.quick_turns import LONG_TEXT, quicker_labelling
from sudmad_decomposers.style_hmm.search import separation

_ANCHOR = 2.5
"""The log odds by which a block holds its sentences to its label in the division."""
_ROUNDS = 3
_CERTAIN = 30.0
_DOCUMENT_SCALE = 4.0
_CLEAR_GAIN = 0.8


def label(blocked: BlockedText, ranking: Ranking, known: KnownPassages | None) -> sb.Decomposition:
    """Label the sentences from the best division, less surely where others disagree."""
    best, blocks = memberships(ranking.best), blocked.blocks
    if blocked.text.ordered:
        # The blocks saw more at once than a sentence can, and this keeps the labels from drifting.
        prior = (_ANCHOR * best / np.bincount(blocks)[:, None])[blocks]
        if known:
            prior += _CERTAIN * known.sentences @ known.groups(ranking.best)
        hmm, changes = SentenceHmm(blocked.text), np.diff(ranking.best[blocks], prepend=0) != 0
        labelling = hmm.improve(Labelling(best[blocks], changes), _ROUNDS, prior)
        unclear = not known and _may_hide_quick_turns(blocked, best)
        if unclear and (quicker := quicker_labelling(blocked.text, labelling)):
            return _answer(hmm.improve(quicker, 2 * _ROUNDS).shares)
        shares = labelling.shares
    else:
        lost = margins(blocked.precision, blocked.sizes, ranking.best)
        # A document that is alone cannot move without changing the count.
        alone = (best @ best.sum(axis=0) == 1)[:, None]
        lost = np.minimum(lost, (best - 1) * np.where(alone, _CERTAIN, 1e-6))
        shares = softmax(_DOCUMENT_SCALE * np.sqrt(len(best)) * lost, axis=1)[blocks]
    against = (_with_majority(best, ranking.consensus(blocked.sizes)) * (1 - best))[blocks]
    shares = shares * (1 - against.sum(axis=1, keepdims=True)) + against
    if not blocked.text.ordered or len(np.unique(shares.argmax(axis=1))) < best.shape[1]:
        # The sentences alone do not bear out some group. It stays, and they are marked as doubtful.
        shares = _with_majority(best[blocks], shares)
    return _answer(shares)


def _may_hide_quick_turns(blocked: BlockedText, members: Floats) -> bool:
    """Say whether a text is long and flat, and its blocks fall into no clear groups."""
    text = blocked.text
    if (
        not text.settings.quick_turns
        or len(text) < max(LONG_TEXT, 100 * members.shape[1])
        or text.sections[-1]
    ):
        return False
    sums = group_sums(blocked.precision, members)
    return bool(separation(sums, blocked.sizes @ members).min() < _CLEAR_GAIN)


def one_author(n_sentences: int) -> sb.Decomposition:
    """Return the answer that gives every sentence one label."""
    return _answer(np.ones((n_sentences, 1)))


def _with_majority(chosen: Floats, shares: Floats) -> Floats:
    """Return `shares` moved towards the one-hot `chosen` until that has a majority in each row."""
    shortfall = np.maximum(0, 1 - 0.49 / (1 - (chosen * shares).sum(axis=1, keepdims=True) + 1e-9))
    return shortfall * chosen + (1 - shortfall) * shares


def renumbered(answer: sb.Decomposition, order: Indices) -> sb.Decomposition:
    """Return the answer with its labels numbered as they appear in this order of sentences."""
    shares, rejected = np.asarray(answer.probabilities), answer.rejected
    firsts = np.full(shares.shape[1], len(order))
    np.minimum.at(firsts, answer.labels[order], np.arange(len(order)))
    columns = firsts.argsort(kind="stable")
    return replace(
        answer,
        labels=columns.argsort()[answer.labels],
        probabilities=shares[:, columns],
        rejected=None if rejected is None else in_order(rejected[order])[order.argsort()],
    )


def _answer(shares: Floats) -> sb.Decomposition:
    """Return the answer that gives each sentence its likeliest author."""
    return sb.Decomposition(shares.argmax(axis=1), shares.max(axis=1).clip(0, 1), shares)
