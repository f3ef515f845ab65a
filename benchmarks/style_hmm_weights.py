"""Fitting a network so that the softmax of its scores favours the right alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.network import Network, standardised

NEVER = -1e4
"""The log weight of an alternative that is ruled out."""
_HIDDEN, _BATCH, _RATE, _DECAY = 64, 48, 0.01, 1e-3


@dataclass(frozen=True, eq=False)
class Choice:
    """Alternatives, as rows of statistics, and questions about which of them are right.

    A question is a column of `among` and of `right`, which hold log weights. Its loss is
    log Σ exp(f + among) - log Σ exp(f + among + right). A row with no statistics has f = 0.
    """

    rows: Floats
    among: Floats
    right: Floats


def fit(
    inputs: Sequence[str],
    choices: Sequence[Choice],
    weights: Floats,
    fitted_on: Sequence[Floats],
    steps: int,
) -> list[Network]:
    """Return a network for each mask in `fitted_on`. They standardise alike, to be `averaged`."""
    some = np.vstack([choice.rows[::5] for choice in choices])
    mean, scale = np.nanmean(some, axis=0), np.nanstd(some, axis=0) + 1e-6
    rows = [standardised(choice.rows, mean, scale).astype(np.float32) for choice in choices]
    return [
        Network(inputs, mean, scale, *_descend(rows, choices, weights * mask, steps, seed))
        for seed, mask in enumerate(fitted_on)
    ]


def averaged(networks: Sequence[Network]) -> Network:
    """Return the one wider network whose score is the mean of these networks' scores."""
    first = networks[0]
    return Network(
        first.inputs,
        first.mean,
        first.scale,
        np.hstack([each.hidden for each in networks]),
        np.hstack([each.bias for each in networks]),
        np.hstack([each.output for each in networks]) / len(networks),
        np.mean([each.direct for each in networks], axis=0),
    )


def _descend(
    rows: Sequence[Floats], choices: Sequence[Choice], weights: Floats, steps: int, seed: int
) -> list[Floats]:
    """Minimise the loss by Adam (Kingma and Ba 2015), on choices drawn by their weights."""
    rng, width = np.random.default_rng(seed), rows[0].shape[1]
    start = (
        rng.normal(0, width**-0.5, (width, _HIDDEN)),
        np.zeros(_HIDDEN),
        rng.normal(0, 0.05, _HIDDEN),
        np.zeros(width),
    )
    values = [each.astype(np.float32) for each in start]
    means, squares = [0 * each for each in values], [0 * each for each in values]
    for step, batch in enumerate(
        rng.choice(len(rows), (steps, _BATCH), p=weights / weights.sum()), 1
    ):
        slopes = _gradient(values, [rows[n] for n in batch], [choices[n] for n in batch])
        rate = _RATE * min(1, step / 30) * (1 - step / steps)
        for value, slope, mean, square in zip(values, slopes, means, squares, strict=True):
            slope += _DECAY * value
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            value -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return values


def _gradient(
    values: Sequence[Floats], rows: Sequence[Floats], choices: Sequence[Choice]
) -> list[Floats]:
    """Return the mean loss's gradient for the network's hidden, bias, output and direct weights."""
    hidden, bias, output, direct = values
    z, sizes = np.vstack(rows), np.array(list(map(len, rows)))
    starts, scored = sizes.cumsum() - sizes, z.any(axis=1)
    active = np.maximum(0, z @ hidden + bias)
    among = ((active @ output + z @ direct) * scored)[:, None] + np.vstack(
        [c.among for c in choices]
    )

    def softmax(scores: Floats) -> Floats:
        """Return the probabilities within each choice."""
        chances = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes, axis=0))
        return chances / np.add.reduceat(chances, starts).repeat(sizes, axis=0)

    errors = softmax(among) - softmax(among + np.vstack([c.right for c in choices]))
    slope = (errors.sum(axis=1) * scored / len(rows)).astype(np.float32)
    back = (active > 0) * np.outer(slope, output)
    return [z.T @ back, back.sum(axis=0), slope @ active, slope @ z]
