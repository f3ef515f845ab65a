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

CHANCE_TO_NAME = 0.75
"""A wrong name does more harm than none, so a name needs odds of three to one."""
_SHORTEST = 0.3
"""In windows. A shorter sample or group is never matched."""
_DOUBTFUL = 0.9


def block_shares(blocked: BlockedText, labels: Labels) -> Floats:
    """Return the share of each block's sentences that has each label."""
    return members_of(blocked.blocks) @ memberships(labels) / np.bincount(blocked.blocks)[:, None]


def name_chances(samples: Samples, members: Floats, network: Network) -> Floats:
    """Return `[g, s]`: the chance that a sentence of group g is by the writer of sample s.

    It is proportional to exp g(their statistics), against 1 for none of the candidates.
    """
    n_samples, lengths = len(samples.names), samples.lengths
    scores = network.score(samples.describe_pairs(members)).reshape(-1, n_samples)
    enough = np.minimum.outer(lengths[:-n_samples] @ members, lengths[-n_samples:]) >= _SHORTEST
    return softmax(np.pad(scores, ((0, 0), (0, 1))), axis=1)[:, :-1] * enough


def named_pairs(chances: Floats) -> list[tuple[int, int]]:
    """Return each group that takes a name, with its sample. No two groups take the same."""
    pairs = zip(*linear_sum_assignment((CHANCE_TO_NAME - chances).clip(max=0)), strict=True)
    return [pair for pair in pairs if chances[pair] > CHANCE_TO_NAME]


def named(
    answer: sb.Decomposition, blocked: BlockedText, samples: Samples, network: Network
) -> sb.Decomposition:
    """Return the answer with its names, their chances as grounds, and a warning for weak ones."""
    chances = name_chances(samples, block_shares(blocked, answer.labels), network)
    names = {group: samples.names[sample] for group, sample in named_pairs(chances)}
    rated = {name: chances[group, samples.names.index(name)] for group, name in names.items()}
    listed = "; ".join(f"{name} {min(p, 0.99):.0%}" for name, p in rated.items())
    grounds = (f"The probability that a sentence has been given the right name is: {listed}.",)
    doubts = tuple(
        f"The evidence for the name {name} is weak. It may help to give longer samples, or more"
        " candidates, with --sample."
        for name, chance in rated.items()
        if chance < _DOUBTFUL
    )
    return replace(
        answer,
        names=tuple(map(names.get, range(len(chances)))),
        grounds=answer.grounds + (grounds if rated else ()),
        warnings=answer.warnings + doubts,
    )
