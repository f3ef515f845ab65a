"""The HMM that labels every sentence, or every document where their boundaries are known."""

from dataclasses import dataclass

import numpy as np

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.held_out import held_out_scores
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.switching import smooth
from sudmad_decomposers.style_hmm.text import Text

_SENTENCES_A_NEIGHBOUR = 150
_BREAK_FLOOR = 0.002
_STRETCH = 20
_USUAL_TEMPER_SENTENCES = 500
_SETTLED = 0.003
_UNSEEN_WITHIN_SECTIONS = 0.1


@dataclass(frozen=True, eq=False)
class Labelling:
    """Each sentence's author probabilities (`shares`), and the chance of `changes` there.

    `gain` is their log-likelihood less that of one blend of all the authors. In a labelling to
    start from, a sentence with no label has a row of zeros.
    """

    shares: Floats
    changes: Floats
    gain: float = 0.0


class Labeller:
    """Scores marks by `weights`, leaving out a sentence's document or `reach` on each side."""

    def __init__(self, text: Text, weights: Floats, reach: int, settings: Settings) -> None:
        self.text, self.weights, self.settings = text, weights, settings
        lengths = text.features.marks @ weights + 1e-6
        self.lengths = lengths / lengths.mean()
        proneness = (text.breaks + _BREAK_FLOOR) * text.openness
        self.proneness = proneness / proneness.mean()
        if text.documents is None:
            self.starts = np.maximum(np.arange(len(text)) - reach, 0)
            self.stops = np.minimum(np.arange(len(text)) + reach + 1, len(text))
        else:
            self.starts = text.documents.searchsorted(text.documents)
            self.stops = text.documents.searchsorted(text.documents, side="right")

    @classmethod
    def usual(cls, text: Text, settings: Settings) -> "Labeller":
        reach = min(settings.neighbourhood, len(text) // _SENTENCES_A_NEIGHBOUR)
        return cls(text, text.even_nearby**settings.label_power, reach, settings)

    def improve(self, labelling: Labelling, rounds: int, prior: Floats | float = 0.0) -> Labelling:
        """At most `rounds` of EM. `prior` is added to each sentence's log odds for each author."""
        for _ in range(rounds):
            scores, before = self._log_emissions(labelling.shares), labelling.shares
            shares, likelihood, changes = self._decode(scores + prior, labelling.changes)
            blend = (scores @ (self.lengths @ shares)).mean()
            labelling = Labelling(shares, changes, float(likelihood - blend))
            if np.abs(shares - before).sum() < _SETTLED * len(shares):
                break
        return labelling

    def _log_emissions(self, shares: Floats) -> Floats:
        marks, n_authors = self.text.features.marks, shares.shape[1]
        scores = held_out_scores(
            marks.indptr,
            marks.indices,
            self.weights,
            self.lengths,
            shares,
            self.starts,
            self.stops,
            self.settings.label_smoothing,
        ) @ (np.eye(n_authors) - 1 / n_authors)
        means = shares.T @ scores / ((self.lengths @ shares)[:, None] + 1e-3)
        leads = np.diag(means)[:, None] - means
        # Held-out scores favour the larger author, so each boundary is put midway between means.
        offsets = np.outer(self.lengths, (leads - leads.T).mean(axis=1) / 2)
        usual = self.settings.usual_temper
        if not self.settings.learn_temper:
            return usual * (scores - offsets)
        labelled = shares @ np.ones((n_authors, 1))
        residuals = scores * labelled - (shares * self.lengths[:, None]) @ means
        temper = _temper(leads + leads.T, residuals, self.lengths @ shares, usual)
        return temper * (scores - offsets)

    def _decode(self, scores: Floats, changes: Floats) -> tuple[Floats, float, Floats]:
        opens, at_random = self.text.opens_section, 1 - 1 / scores.shape[1]
        if self.text.documents is not None:
            totals = np.add.reduceat(scores, np.unique(self.starts))
            shares, likelihood, _ = smooth(totals, np.full(len(totals), at_random))
            return shares[self.text.documents], likelihood, changes
        at_sections = (changes[opens].sum() + 0.5) / (opens.sum() + 1)
        unseen = _UNSEEN_WITHIN_SECTIONS if opens.any() else 1
        rate = (changes[~opens].sum() + unseen) / (len(scores) + 2)
        within = np.minimum(0.5, rate * self.proneness)
        return smooth(scores, np.where(opens, min(at_sections, at_random), within))


def _temper(gaps: Floats, residuals: Floats, sizes: Floats, usual: float) -> float:
    """The factor that turns scores into log-likelihoods, although marks are not independent.

    A true log-likelihood ratio varies by as much as its means under two authors differ. Variance
    is measured over stretches, to include what neighbours share. A short text cannot show it well.
    """
    sums = np.add.reduceat(residuals, np.arange(0, len(residuals), _STRETCH))
    products = sums.T @ sums / sizes.sum()
    variances = np.diag(products)[:, None] + np.diag(products) - 2 * products
    measured = np.clip(sizes @ gaps @ sizes / (sizes @ variances @ sizes + 1e-9), 0.02, 1)
    trust = len(residuals) / (len(residuals) + _USUAL_TEMPER_SENTENCES)
    return float(trust * measured + (1 - trust) * usual)
