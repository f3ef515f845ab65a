"""Forward-backward for a chain whose chance of changing state differs from step to step."""

import numpy as np

from sudmad_bench.support.kernels import IN_PLACE, kernel
from sudmad_decomposers.shared.base import Floats


def smooth(log_emissions: Floats, change: Floats) -> tuple[Floats, float, Floats]:
    """Return the state probabilities, the log-likelihood, and each step's chance of a change.

    `change[t]`, strictly between 0 and 1, is the prior probability that step t differs from the one
    before. All other states are then equally likely, as all states are at first. Such a chain looks
    the same in reverse, so one filter serves both ways, and

        P(zₜ | x) ∝ P(zₜ | x before t) P(xₜ | zₜ) P(zₜ | x after t).
    """
    peaks = log_emissions.max(axis=1, keepdims=True)
    emissions = np.exp(log_emissions - peaks)
    forward = emissions * _predictions(emissions, change[1:])
    after = _predictions(emissions[::-1], change[:0:-1])[::-1]
    evidence, joint = np.einsum("ts->t", forward), forward * after
    totals = np.einsum("ts->t", joint)
    stayed = np.einsum("ts,ts,ts->t", forward[:-1], emissions[1:], after[1:])
    changes = 1 - (1 - change[1:]) * stayed / (evidence[:-1] * totals[1:])
    likelihood = float(peaks.sum() + np.log(evidence).sum())
    return joint / totals[:, None], likelihood, np.append(0.0, changes)


def _predictions(emissions: Floats, change: Floats) -> Floats:
    """Return P(zₜ | x before t), where `change[t]` is the chance of a change after step t."""
    predicted = np.full(emissions.shape, 1 / emissions.shape[1])
    _predict(np.ascontiguousarray(emissions), change.copy(), predicted)
    return predicted


@kernel(**IN_PLACE)
def _predict(emissions: Floats, change: Floats, predicted: Floats) -> None:
    """Fill each row of `predicted` but the first from the row before, by Bayes' rule and a step."""
    n_states = emissions.shape[1]
    for step in range(len(change)):
        total, move = 0.0, change[step] / (n_states - 1)
        for state in range(n_states):
            total += predicted[step, state] * emissions[step, state]
        kept = (1 - change[step] - move) / total
        for state in range(n_states):
            predicted[step + 1, state] = (
                move + kept * predicted[step, state] * emissions[step, state]
            )
