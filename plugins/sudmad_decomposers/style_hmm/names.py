"""Giving each author of an answer a candidate's name, or none."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of, memberships
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.network import Network
from sudmad_decomposers.style_hmm.samples import Samples

CHANCE_TO_NAME = 0.8
"""A wrong name does more harm than none."""
_SHORTEST = 0.3
"""In windows. A shorter sample or group is never matched."""
_DOUBTFUL = 0.9


def block_shares(blocked: BlockedText, labels: Labels) -> Floats:
    """Return the share of each block's sentences that has each label."""
    return members_of(blocked.blocks) @ memberships(labels) / np.bincount(blocked.blocks)[:, None]


def named(
    answer: sb.Decomposition, blocked: BlockedText, samples: Samples, network: Network
) -> sb.Decomposition:
    """Return the answer with its names, their chances as grounds, and a warning for weak ones.

    P(a group is by a candidate) ∝ exp g(their statistics), against 1 for none of the candidates.
    No two groups get the same name.
    """
    members, n_samples = block_shares(blocked, answer.labels), len(samples.names)
    scores = network.score(samples.describe_pairs(members)).reshape(-1, n_samples)
    chances = softmax(np.pad(scores, ((0, 0), (0, 1))), axis=1)[:, :-1]
    lengths = samples.lengths
    chances *= np.minimum.outer(lengths[:-n_samples] @ members, lengths[-n_samples:]) >= _SHORTEST
    names: list[str | None] = [None] * len(chances)
    rated = {}
    for group, writer in zip(
        *linear_sum_assignment((CHANCE_TO_NAME - chances).clip(max=0)), strict=True
    ):
        if chances[group, writer] > CHANCE_TO_NAME:
            names[group] = name = samples.names[writer]
            rated[name] = chances[group, writer]
    listed = "; ".join(f"{name} {min(p, 0.99):.0%}" for name, p in rated.items())
    grounds = (f"If the division is right, so are the names with these chances: {listed}.",)
    doubts = tuple(
        f"The evidence for the name {name} is weak. Longer samples or more candidates may help."
        for name, chance in rated.items()
        if chance < _DOUBTFUL
    )
    return replace(
        answer,
        names=tuple(names),
        grounds=answer.grounds + (grounds if rated else ()),
        warnings=answer.warnings + doubts,
    )
