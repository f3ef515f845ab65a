"""Forward-backward for a chain whose chance of changing state differs from step to step."""

import numpy as np

from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats


@kernel(fastmath=True)
def smooth(log_emissions: Floats, change: Floats) -> tuple[Floats, float, Floats]:
    """State probabilities, the log-likelihood, and the probability of a change at each step.

    `change[t]`, strictly between 0 and 1, is the probability that step t differs from the one
    before. All other states are then equally likely.
    """
    n_steps, n_states = log_emissions.shape
    forward, scaled = np.empty((n_steps, n_states)), np.empty((n_steps, n_states))
    log_likelihood = 0.0
    for step in range(n_steps):
        peak, total, move = log_emissions[step, 0], 0.0, change[step] / (n_states - 1)
        for state in range(n_states):
            peak = max(peak, log_emissions[step, state])
        for state in range(n_states):
            was = forward[step - 1, state] if step else 1 / n_states
            scaled[step, state] = np.exp(log_emissions[step, state] - peak)
            forward[step, state] = scaled[step, state] * (
                was * (1 - change[step]) + (1 - was) * move
            )
            total += forward[step, state]
        for state in range(n_states):
            forward[step, state] /= total
            scaled[step, state] /= total
        log_likelihood += peak + np.log(total)

    backward, changes = np.empty(n_states), np.zeros(n_steps)
    for state in range(n_states):
        backward[state] = 1.0
    for step in range(n_steps - 1, -1, -1):
        total, stayed, move = 0.0, 0.0, change[step] / (n_states - 1)
        for state in range(n_states):
            forward[step, state] *= backward[state]
            backward[state] *= scaled[step, state]
            total += backward[state]
        if step:
            for state in range(n_states):
                stay = backward[state] * (1 - change[step])
                stayed += forward[step - 1, state] * stay
                backward[state] = stay + (total - backward[state]) * move
            changes[step] = 1 - stayed
    return forward, log_likelihood, changes
