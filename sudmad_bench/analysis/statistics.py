"""A jackknife for means and paired differences, and the correction for testing many pairs.

Scores have a row a problem. Further axes are kept, so many methods or simulations go in one call.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
_ROUNDING = 1e-12

Numbers = NDArray[np.float64]
_Value = TypeVar("_Value", float, Numbers)


@dataclass(frozen=True)
class Estimate(Generic[_Value]):
    """Means, their 95% intervals, and two-sided p-values against 0. NaN where there is none."""

    mean: _Value
    low: _Value
    high: _Value
    p_value: _Value


class Jackknife:
    """Leaves out one piece of evidence at a time, with all the problems that it is part of.

    `members` has a row a piece and a column a problem, and pieces may overlap. `strata` numbers
    the problems' strata from 0. A piece lies within one stratum, and only varies about its mean.
    With one stratum, `effects` may say which problems vary together, in the form of `members`.
    """

    def __init__(
        self,
        members: sparse.csr_array,
        strata: NDArray[np.int64],
        effects: Iterable[sparse.csr_array] = (),
    ) -> None:
        self._members, self._strata, self._sizes = members, strata, np.bincount(strata)
        own = strata[members.indices[members.indptr[:-1]]]
        self._problems_in, self._pieces_in = indicator(strata), indicator(own)
        counts, shares = np.bincount(own), self._sizes / len(strata)
        remaining = self._sizes[own] - members.sum(axis=1)
        self._scale = (np.sqrt(1 - 1 / counts) * shares)[own] / remaining
        self._freedom = np.minimum(counts - 1, min(map(self._supports, effects), default=np.inf))

    def estimate(self, scores: Numbers) -> Estimate[Numbers]:
        mean = scores.mean(axis=0)
        error, freedom = self._error(mean, self._shifts(scores))
        margin = error * stdtrit(freedom, 1 - ALPHA / 2)
        return Estimate(mean, mean - margin, mean + margin, self._p_value(mean, error, freedom))

    def pairs(self, scores: Numbers) -> Numbers:
        """The p-value of each method against each other. The methods are the last axis."""
        means, shifts, count = scores.mean(axis=0), self._shifts(scores), scores.shape[-1]
        p_values = np.full((*means.shape, count), np.nan)
        for a in range(1, count):
            gaps = means[..., a, None] - means[..., :a]
            spread = self._error(gaps, shifts[..., a, None] - shifts[..., :a])
            p_values[..., a, :a] = p_values[..., :a, a] = self._p_value(gaps, *spread)
        return p_values

    def _shifts(self, scores: Numbers) -> Numbers:
        """A row a piece. Their squares sum to the variance of the mean."""
        flat = scores.reshape(len(scores), -1)
        means = self._problems_in @ flat / self._sizes[:, None]
        shifts = self._scale[:, None] * (self._members @ (flat - means[self._strata]))
        return shifts.reshape(-1, *scores.shape[1:])

    def _error(self, mean: Numbers, shifts: Numbers) -> tuple[Numbers, Numbers]:
        """The standard error and Welch's degrees of freedom. NaN where there is no spread."""
        variances = self._pieces_in @ shifts.reshape(len(shifts), -1) ** 2
        total = variances.sum(axis=0)
        total[np.sqrt(total) <= _ROUNDING * np.maximum(abs(mean), 1).ravel()] = np.nan
        freedom = 1 / ((1 / self._freedom) @ (variances / total) ** 2)
        return np.sqrt(total).reshape(mean.shape), freedom.reshape(mean.shape)

    def _p_value(self, mean: Numbers, error: Numbers, freedom: Numbers) -> Numbers:
        # With no spread t is undefined; all that is known is that every sign agrees.
        signs = np.where(abs(mean) < _ROUNDING, 1, 0.5 ** self._freedom.sum())
        return np.where(np.isnan(error), signs, 2 * stdtr(freedom, -abs(mean) / error))

    def _supports(self, effects: sparse.csr_array) -> float:
        """Bell and McCaffrey's degrees of freedom, if each effect were independent noise.

        That is tr(M)² / tr(M²) for M, the covariance of the shifts. M is a sparse G less
        uq' + qu', and is never built, since there may be many thousands of pieces.
        """
        scaled = sparse.diags_array(self._scale) @ self._members
        reach, weights = scaled @ effects.T, effects.mean(axis=1)
        g, u = reach @ reach.T, scaled.sum(axis=1)
        q = reach @ weights - weights @ weights / 2 * u
        squares = (g * g).sum() - 4 * u @ (g @ q) + 2 * (u @ u) * (q @ q) + 2 * (u @ q) ** 2
        return float((g.trace() - 2 * u @ q) ** 2 / squares)


def indicator(numbers: NDArray[np.int64]) -> sparse.csr_array:
    """A row for each number from 0, with a 1 wherever it occurs."""
    return sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))


def holm(p_values: ArrayLike) -> Numbers:
    """Holm's step-down adjustment, along the last axis. NaN stays NaN."""
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw, axis=-1)
    scaled = np.take_along_axis(raw, order, -1) * np.arange(raw.shape[-1], 0, -1)
    adjusted = np.empty_like(raw)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(scaled, axis=-1), -1)
    return np.minimum(adjusted, 1.0)


def corrected(pairs: Numbers) -> Numbers:
    """`Jackknife.pairs`, adjusted for all the pairs, since the data choose which ones are read."""
    rows, columns = np.triu_indices(pairs.shape[-1], 1)
    adjusted = np.full_like(pairs, np.nan)
    adjusted[..., rows, columns] = adjusted[..., columns, rows] = holm(pairs[..., rows, columns])
    return adjusted


def beats(merits: Numbers, adjusted: Numbers) -> NDArray[np.bool_]:
    """Whether each row's method is shown to be better than each column's. Higher merit is better.

    The methods that none beats are a 95% confidence set for the best.
    """
    rows, columns = merits[..., :, None], merits[..., None, :]
    return (rows > columns) & ((adjusted < ALPHA) | np.isinf(rows) | np.isinf(columns))
