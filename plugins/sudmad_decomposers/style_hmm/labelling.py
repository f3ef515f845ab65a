"""The hidden Markov model that gives every sentence an author, starting from a division."""

from dataclasses import dataclass

import numpy as np

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.held_out import held_out_scores
from sudmad_decomposers.style_hmm.switching import smooth
from sudmad_decomposers.style_hmm.text import Text

SMOOTHING = 0.6
_NEIGHBOURS, _SENTENCES_A_NEIGHBOUR = 10, 60
_BREAK_FLOOR = 0.002
_STRETCH = 20
_USUAL_SCALE, _USUAL_SCALE_SENTENCES = 0.18, 1000
_SETTLED = 0.003
_UNSEEN_WITHIN_SECTIONS = 0.03


@dataclass(frozen=True, eq=False)
class Labelling:
    """Each sentence's author probabilities (`shares`), and the chance of `changes` there.

    `gain` is their log-likelihood less that of one blend of all the authors. In a labelling to
    start from, a sentence with no label has a row of zeros.
    """

    shares: Floats
    changes: Floats
    gain: float = 0.0


class SentenceHmm:
    """Scores a sentence by naive Bayes, leaving its neighbours out of the authors' counts."""

    def __init__(self, text: Text, weights: Floats | None = None, reach: int = 0) -> None:
        self.text, self.weights = text, text.even_nearby**1.5 if weights is None else weights
        lengths = text.features.style @ self.weights + 1e-6
        self.lengths = lengths / lengths.mean()
        proneness = (text.breaks + _BREAK_FLOOR) * text.openness
        self._proneness = proneness / proneness.mean()
        reach = reach or min(_NEIGHBOURS, len(text) // _SENTENCES_A_NEIGHBOUR)
        self.starts = np.maximum(np.arange(len(text)) - reach, 0)
        self.stops = np.minimum(np.arange(len(text)) + reach + 1, len(text))

    def improve(self, labelling: Labelling, rounds: int, prior: Floats | float = 0.0) -> Labelling:
        """Run at most `rounds` of EM. `prior` is added to each sentence's score for each author."""
        for _ in range(rounds):
            scores, before = self._log_emissions(labelling.shares), labelling.shares
            shares, likelihood, changes = smooth(scores + prior, self._switching(labelling))
            labelling = Labelling(
                shares, changes, float(likelihood - (scores @ (self.lengths @ shares)).mean())
            )
            if np.abs(shares - before).sum() < _SETTLED * len(shares):
                break
        return labelling

    def _log_emissions(self, shares: Floats) -> Floats:
        """Return each sentence's log-likelihood under each author, up to a constant."""
        style, n_authors = self.text.features.style, shares.shape[1]
        scores = held_out_scores(
            style.indptr,
            style.indices,
            self.weights,
            self.lengths,
            shares,
            self.starts,
            self.stops,
            SMOOTHING,
        ) @ (np.eye(n_authors) - 1 / n_authors)
        means = shares.T @ scores / ((self.lengths @ shares)[:, None] + 1e-3)
        leads = np.diag(means)[:, None] - means
        # Held-out scores favour the larger author, so each boundary is put midway between means.
        offsets = np.outer(self.lengths, (leads - leads.T).mean(axis=1) / 2)
        residuals = (
            scores * shares.sum(axis=1, keepdims=True) - (shares * self.lengths[:, None]) @ means
        )
        scale = _likelihood_scale(leads + leads.T, residuals, self.lengths @ shares)
        return scale * (scores - offsets)

    def _switching(self, labelling: Labelling) -> Floats:
        """Return the chance of a change before each sentence: one rate at sections, one within."""
        opens, changes = self.text.opens_section, labelling.changes
        at_sections = (changes[opens].sum() + 0.5) / (opens.sum() + 1)
        unseen = _UNSEEN_WITHIN_SECTIONS if opens.any() else 1
        within = (changes[~opens].sum() + unseen) / (len(changes) + 2) * self._proneness
        at_random = 1 - 1 / labelling.shares.shape[1]
        return np.where(opens, min(at_sections, at_random), np.minimum(0.5, within))


def _likelihood_scale(gaps: Floats, residuals: Floats, sizes: Floats) -> float:
    """Return the factor that turns scores into log-likelihoods, as features are not independent.

    A true log-likelihood ratio varies by as much as its means under two authors differ. Variance
    is measured over stretches, to include what neighbours share. A short text cannot show it well.
    """
    sums = np.add.reduceat(residuals, np.arange(0, len(residuals), _STRETCH))
    products = sums.T @ sums / sizes.sum()
    variances = np.diag(products)[:, None] + np.diag(products) - 2 * products
    measured = np.clip(sizes @ gaps @ sizes / (sizes @ variances @ sizes + 1e-9), 0.02, 1)
    trust = len(residuals) / (len(residuals) + _USUAL_SCALE_SENTENCES)
    return float(trust * measured + (1 - trust) * _USUAL_SCALE)
