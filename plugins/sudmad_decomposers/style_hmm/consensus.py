"""Averaging over the good divisions, so that their disagreement reaches the labels."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.choosing import Ranking

_NEGLIGIBLE = 0.01


def vote(ranking: Ranking, sizes: Floats) -> Floats:
    """Each block's label probabilities, with the groups numbered as in the best division."""
    one_each = np.eye(ranking.count)
    votes = ranking.chances[0] * one_each[ranking.divisions[0]]
    for labels, chance in zip(ranking.divisions[1:], ranking.chances[1:], strict=True):
        if chance >= _NEGLIGIBLE:
            members = one_each[labels]
            votes += chance * members[:, linear_sum_assignment(-(votes.T * sizes) @ members)[1]]
    return votes / votes.sum(axis=1, keepdims=True)


def with_dissent(shares: Floats, votes: Floats, members: sparse.csr_array) -> Floats:
    """Sentences' `shares`, with room made for the votes against their blocks' winning labels.

    A sentence outside the blocks gets the mean dissent of the blocks that have its label.
    """
    winners = np.eye(votes.shape[1])[votes.argmax(axis=1)]
    against = votes * (1 - winners)
    usual = winners.T @ against / np.maximum(winners.sum(axis=0), 1)[:, None]
    dissent = np.where(members.sum(axis=0)[:, None] > 0, members.T @ against, shares @ usual)
    return shares * (1 - dissent.sum(axis=1, keepdims=True)) + dissent


def casting_vote(chosen: Floats, shares: Floats) -> Floats:
    """`shares`, moved towards `chosen` until it has a majority in each row that has a choice."""
    shortfall = np.maximum(0, 1 - 0.49 / (1 - (chosen * shares).sum(axis=1, keepdims=True) + 1e-9))
    return shortfall * chosen + (1 - shortfall * chosen.sum(axis=1, keepdims=True)) * shares
