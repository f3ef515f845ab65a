"""Hidden Markov models whose states are authors, with emissions from a bag of words.

The recursions are the scaled ones of Rabiner (1989), "A tutorial on hidden Markov models".
`log_emissions` has a row a step and a column a state.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from sudmad_bench.model import Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats

# With no move quite impossible, the scaled recursions can neither underflow nor overflow.
_LEAST_PROBABILITY = 1e-100
_HIGHEST_RATE = 0.99


@dataclass(frozen=True, eq=False)
class WordModel:
    """A naive Bayes model that scores `units`: sentences or segments, as binary rows of words.

    `shares` arguments have a row a training unit and a column an author.
    """

    units: sparse.csr_array
    kind: Literal["multinomial", "bernoulli", "bernoulli-unscaled"]
    smoothing: float

    def trained_on(self, examples: sparse.csr_array, shares: Floats) -> Floats:
        """Return each unit's log emission under each author, as estimated from `examples`."""
        return self._score(_word_counts(examples, shares) + self.smoothing, shares)

    def self_trained(self, shares: Floats) -> Floats:
        """Return the log emissions as estimated from the units themselves."""
        return self.trained_on(self.units, shares)

    def held_out(self, shares: Floats) -> Floats:
        """Return `self_trained`, less what a unit's own counts add to it. Shares are 0 or 1.

        Otherwise a unit's rare words vote for whichever label it already has. The correction is
        exact for multinomial emissions, and close for Bernoulli ones, where most rates are small.
        """
        counts = _word_counts(self.units, shares) + self.smoothing
        lengths = np.diff(self.units.indptr)[:, None]
        own_words = self._sum(np.log(np.maximum(counts - 1, self.smoothing) / counts))
        own_share = shares * lengths / np.maximum(counts.sum(axis=1), 1)
        return self._score(counts, shares) + shares * own_words - lengths * np.log1p(-own_share)

    def _score(self, counts: Floats, shares: Floats) -> Floats:
        """Return Σ log p(w) over a unit's words, and if Bernoulli Σ log(1 - p(w)) over others."""
        rates = counts / counts.sum(axis=1, keepdims=True)
        if self.kind == "multinomial":
            return self._sum(np.log(rates))
        if self.kind == "bernoulli":
            rates *= max(1.0, self.units.nnz / self.units.shape[0])
        else:
            rates = counts / (shares.sum(axis=0)[:, None] + 2 * self.smoothing)
        rates = np.minimum(rates, _HIGHEST_RATE)
        absent = np.log1p(-rates)
        return self._sum(np.log(rates) - absent) + absent.sum(axis=1)

    def _sum(self, by_word: Floats) -> Floats:
        """Return the sum of each author's values over each unit's words."""
        # For a few authors, scipy is quicker with a vector at a time than with the matrix.
        return np.column_stack([self.units @ author for author in by_word])


def _word_counts(examples: sparse.csr_array, shares: Floats) -> Floats:
    """Return the examples' word counts, with a row an author and a column a word."""
    return np.array([share @ examples for share in shares.T])


@dataclass(frozen=True, eq=False)
class Chain:
    """The first state's distribution (π), and `transitions[i, j]` from state i to j (A)."""

    initial: Floats
    transitions: Floats

    @classmethod
    def from_labels(cls, labels: Labels, n_states: int, smoothing: float = 1.0) -> "Chain":
        """Estimate a chain from a sequence of labels, adding `smoothing` to each transition."""
        moves = np.bincount(labels[:-1] * n_states + labels[1:], minlength=n_states**2)
        return cls(
            np.bincount(labels, minlength=n_states) / len(labels),
            _normalise(moves.reshape(n_states, n_states).astype(np.float64) + smoothing),
        )


@dataclass(frozen=True, eq=False)
class Posterior:
    """Each step's state probabilities, and the expected number of `moves[i, j]` from i to j."""

    probabilities: Floats
    moves: Floats
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained model, its posterior, and the log-likelihood before and after each update."""

    chain: Chain
    log_emissions: Floats
    posterior: Posterior
    log_likelihoods: tuple[float, ...]
    stopped: Literal["converged", "iteration limit"]

    @property
    def iterations(self) -> int:
        """The number of updates that were made."""
        return len(self.log_likelihoods) - 1


def forward_backward(log_emissions: Floats, chain: Chain) -> Posterior:
    """Return the states' posterior probabilities given all the observations."""
    return _posterior(*_rescale(log_emissions), chain)


def viterbi(log_emissions: Floats, chain: Chain) -> Labels:
    """Return the likeliest sequence of states. Ties go to the lower state."""
    initial, transitions = _possible(chain)
    scores = np.ascontiguousarray(log_emissions, dtype=np.float64)
    return _viterbi(scores, np.log(initial), np.log(transitions))


def baum_welch(
    log_emissions: Floats,
    chain: Chain,
    *,
    update_emissions: Callable[[Floats], Floats] | None = None,
    max_iterations: int = 100,
    tolerance: float = 1e-6,
) -> Fit:
    """Re-estimate the chain until the log-likelihood changes by less than `tolerance` a step.

    `update_emissions` turns state probabilities into new log emissions; without it they are fixed.
    """
    scaled = _rescale(log_emissions)
    posterior = _posterior(*scaled, chain)
    history = [posterior.log_likelihood]
    for _ in range(max_iterations):
        chain = Chain(posterior.probabilities[0], _normalise(posterior.moves))
        if update_emissions is not None:
            log_emissions = update_emissions(posterior.probabilities)
            scaled = _rescale(log_emissions)
        posterior = _posterior(*scaled, chain)
        history.append(posterior.log_likelihood)
        if abs(history[-1] - history[-2]) < tolerance * len(log_emissions):
            return Fit(chain, log_emissions, posterior, tuple(history), "converged")
    return Fit(chain, log_emissions, posterior, tuple(history), "iteration limit")


def _normalise(counts: Floats) -> Floats:
    """Scale each row to sum to one. An empty row becomes uniform."""
    counts = counts + _LEAST_PROBABILITY
    return counts / counts.sum(axis=1, keepdims=True)


def _possible(chain: Chain) -> tuple[Floats, Floats]:
    """Return the chain's probabilities, raised so that none is zero."""
    return (
        np.maximum(chain.initial, _LEAST_PROBABILITY),
        np.maximum(chain.transitions, _LEAST_PROBABILITY),
    )


def _rescale(log_emissions: Floats) -> tuple[Floats, float]:
    """Return the emissions over each step's largest, and the log of all that was divided out."""
    # Column by column, because numpy is slow to reduce rows as short as these.
    peaks = np.asfortranarray(log_emissions).max(axis=1, keepdims=True)
    return np.exp(log_emissions - peaks, dtype=np.float64, order="C"), float(peaks.sum())


def _posterior(emissions: Floats, log_scale: float, chain: Chain) -> Posterior:
    """Run the forward-backward kernel on emissions that `_rescale` gave."""
    probabilities, moves, scales = _forward_backward(emissions, *_possible(chain))
    return Posterior(probabilities, moves, float(np.log(scales).sum()) + log_scale)


@kernel()
def _forward_backward(
    emissions: Floats, initial: Floats, transitions: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the state posteriors (γ), the expected moves (Σ ξ) and each step's scale."""
    n_steps, n_states = emissions.shape
    forward = np.empty((n_steps, n_states))
    scales = np.empty(n_steps)
    for step in range(n_steps):
        total = 0.0
        for state in range(n_states):
            reach = 0.0 if step else initial[state]
            if step:
                for source in range(n_states):
                    reach += forward[step - 1, source] * transitions[source, state]
            forward[step, state] = reach * emissions[step, state]
            total += forward[step, state]
        scales[step] = total
        for state in range(n_states):
            forward[step, state] /= total

    # Going back, each row of `forward` is turned into that step's posterior.
    moves = np.zeros((n_states, n_states))
    ahead = np.empty(n_states)
    backward = np.empty(n_states)
    for state in range(n_states):
        backward[state] = 1.0
    for step in range(n_steps - 2, -1, -1):
        for state in range(n_states):
            ahead[state] = emissions[step + 1, state] * backward[state] / scales[step + 1]
        for source in range(n_states):
            total = 0.0
            for state in range(n_states):
                onward = transitions[source, state] * ahead[state]
                moves[source, state] += forward[step, source] * onward
                total += onward
            backward[source] = total
            forward[step, source] = min(1.0, forward[step, source] * total)
    return forward, moves, scales


@kernel()
def _viterbi(log_emissions: Floats, log_initial: Floats, log_transitions: Floats) -> Labels:
    """Return the best path, by δ(t, j) = max_i [δ(t - 1, i) + log A(i, j)] + log b(t, j)."""
    n_steps, n_states = log_emissions.shape
    best = np.empty((n_steps, n_states))
    for step in range(n_steps):
        for state in range(n_states):
            reach = -np.inf if step else log_initial[state]
            if step:
                for source in range(n_states):
                    reach = max(reach, best[step - 1, source] + log_transitions[source, state])
            best[step, state] = reach + log_emissions[step, state]

    path = np.empty(n_steps, np.int64)
    for step in range(n_steps - 1, -1, -1):
        path[step], top = 0, -np.inf
        for state in range(n_states):
            score = best[step, state]
            if step + 1 < n_steps:
                score += log_transitions[state, path[step + 1]]
            if score > top:
                path[step], top = state, score
    return path
