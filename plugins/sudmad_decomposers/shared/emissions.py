"""How likely each author is to write each sentence, from the words that it contains."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from sudmad_decomposers.shared.hmm import Floats

_HIGHEST_RATE = 0.99


@dataclass(frozen=True, eq=False)
class WordModel:
    """Scores `units`: sentences or segments, as binary rows over a vocabulary.

    `shares` arguments have a row a training unit and a column an author.
    """

    units: sparse.csr_array
    kind: Literal["multinomial", "bernoulli", "bernoulli-unscaled"]
    smoothing: float

    def trained_on(self, examples: sparse.csr_array, shares: Floats) -> Floats:
        """Each unit's log emission under each author, as estimated from `examples`."""
        return self._score(_word_counts(examples, shares) + self.smoothing, shares)

    def self_trained(self, shares: Floats) -> Floats:
        return self.trained_on(self.units, shares)

    def held_out(self, shares: Floats) -> Floats:
        """`self_trained`, less what each unit's own counts add to its score. Shares are 0 or 1.

        Otherwise a unit's rare words vote for whichever label it already has. The correction is
        exact for multinomial emissions, and close for Bernoulli ones, where most rates are small.
        """
        counts = _word_counts(self.units, shares) + self.smoothing
        lengths = np.diff(self.units.indptr)[:, None]
        own_words = self._sum(np.log(np.maximum(counts - 1, self.smoothing) / counts))
        own_share = shares * lengths / np.maximum(counts.sum(axis=1), 1)
        return self._score(counts, shares) + shares * own_words - lengths * np.log1p(-own_share)

    def _score(self, counts: Floats, shares: Floats) -> Floats:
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
        # For a few authors, scipy is quicker with a vector at a time than with the matrix.
        return np.column_stack([self.units @ author for author in by_word])


def _word_counts(examples: sparse.csr_array, shares: Floats) -> Floats:
    """A row an author and a column a word."""
    return np.array([share @ examples for share in shares.T])
