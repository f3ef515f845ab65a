"""Jackknife intervals and paired tests, and their correction for many pairs.

Scores have a row a problem. Further axes are kept, so many methods or simulations go in one call.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import chdtri, stdtr, stdtrit

from sudmad_bench.model import Indices

ALPHA = 0.05
ROTATIONS = 20_000
_ROUNDING = 1e-12
_MOST_CELLS = 2_000_000
"""How many numbers to hold at once, whatever the number of pairs."""

Numbers = NDArray[np.float64]
Pairs = tuple[Indices, Indices]
"""The columns of the first and of the second method of each pair."""
_Value = TypeVar("_Value", float, Numbers)


@dataclass(frozen=True)
class Estimate(Generic[_Value]):
    """Means, their 95% intervals, and two-sided p-values against 0. NaN where there is none."""

    mean: _Value
    low: _Value
    high: _Value
    p_value: _Value


class Jackknife:
    """A jackknife of a mean over strata, which leaves out one sampling unit with all its problems.

    `members` has a row a unit and a column a problem. `strata` numbers the problems' strata from 0,
    and `weights` sum to 1 and are equal within a stratum. A problem varies only about the mean of
    its stratum. Units may overlap and cross strata if `effects`, in the form of `members`, say
    which problems vary together. Otherwise each stratum's variance is estimated apart.
    """

    def __init__(
        self,
        members: sparse.csr_array,
        strata: Indices,
        weights: Numbers,
        effects: Sequence[sparse.csr_array] = (),
    ) -> None:
        self._strata, self._weights, self._in_stratum = strata, weights, indicator(strata)
        sizes, shares = np.bincount(strata), np.bincount(strata, weights)
        self._averaging = sparse.diags_array(1 / sizes) @ self._in_stratum
        held = (members @ self._in_stratum.T).tocoo()
        counts = np.bincount(held.col)
        held.data = (np.sqrt(1 - 1 / counts) * shares)[held.col] / (sizes[held.col] - held.data)
        self._moves = members * (held @ self._in_stratum)
        if effects:
            self._pools = np.ones((1, members.shape[0]))
            freedom = min(members.shape[0] - 1, *map(self._bell_mccaffrey, effects))
            self.freedom = np.array([freedom])
        else:
            self._pools, self.freedom = held.T.sign().tocsr(), counts - 1

    def estimate(self, scores: Numbers) -> Estimate[Numbers]:
        """Return each column's mean, its interval mean ± t · error, and its t-test against 0."""
        mean, shifts = self._mean_and_shifts(scores)
        error, freedom = self._error(mean, shifts)
        margin = error * stdtrit(freedom, 1 - ALPHA / 2)
        return Estimate(mean, mean - margin, mean + margin, self._p_value(mean, error, freedom))

    def test(self, scores: Numbers, pairs: Pairs) -> Numbers:
        """Return the p-value of each pair of methods, taken alone. Methods are the last axis."""
        means, shifts = self._mean_and_shifts(scores)
        p_values = []
        batches = 1 + shifts[..., 0].size * len(pairs[0]) // _MOST_CELLS
        for a, b in np.array_split(np.array(pairs), min(batches, len(pairs[0])), axis=1):
            gaps = means[..., a] - means[..., b]
            p_values.append(
                self._p_value(gaps, *self._error(gaps, shifts[..., a] - shifts[..., b]))
            )
        return np.concatenate(p_values, axis=-1)

    def step_down(self, scores: Numbers, pairs: Pairs, rotations: int = ROTATIONS) -> Numbers:
        """Return the pairs' p-values, corrected by Westfall and Young's step-down resampling.

        The i-th smallest p becomes the chance that, with no true difference, the smallest of it and
        those after it is as small. Holm's correction bounds that chance, as if no pairs were alike.

        The resampling is a rotation test. With f degrees of freedom, a pair's data are a vector of
        f + 1 numbers, and t depends only on its angle with the axis of the mean. With no true
        difference, that axis might as well point anywhere, so it is drawn at random.
        """
        raw, (means, shifts) = self.test(scores, pairs), self._mean_and_shifts(scores)
        order = np.argsort(raw)
        a, b = pairs[0][order], pairs[1][order]
        of_all_pairs = self._welch(self._pools @ shifts.var(axis=1, keepdims=True))
        freedom = max(1, int(of_all_pairs.item() + 1e-6))
        vectors = _coordinates(np.vstack([np.sqrt(freedom) * shifts, means]), freedom + 1)
        lengths = np.sqrt(sum((row[a] - row[b]) ** 2 for row in vectors))
        t = -stdtrit(freedom, np.maximum(raw[order], _ROUNDING) / 2)
        observed = abs(t) / np.sqrt(t**2 + freedom)
        rotations = min(rotations, max(1000, 20 * _MOST_CELLS // len(raw)))  # To bound the time.
        along = _random_axes(rotations, len(vectors), freedom + 1) @ vectors
        reached = np.ones(len(raw))
        for some in np.array_split(along, 1 + rotations * len(raw) // _MOST_CELLS):
            cosines = abs(some[:, a] - some[:, b]) / np.maximum(lengths, _ROUNDING**0.5)
            largest_after = np.maximum.accumulate(cosines[:, ::-1], axis=1)[:, ::-1]
            reached += (largest_after >= observed).sum(axis=0)
        adjusted = np.empty_like(raw)
        adjusted[order] = np.maximum.accumulate(reached / (rotations + 1))
        return np.clip(adjusted, raw, holm(raw))

    def _welch(self, variances: Numbers) -> Numbers:
        """Return Welch's degrees of freedom, (Σv)² / Σ(v² / f), for each column of variances.

        A variance from few units is often too small, which would overstate them. So they are also
        found with each variance at its upper 90% limit, and the smaller answer counts.
        """
        limits = (self.freedom / chdtri(self.freedom, 0.9))[:, None] * variances
        both = np.array([variances, limits]) + _ROUNDING**4
        shares = both / both.sum(axis=1, keepdims=True)
        return 1 / ((1 / self.freedom) @ shares**2).max(axis=0)

    def _mean_and_shifts(self, scores: Numbers) -> tuple[Numbers, Numbers]:
        """Return the mean, and a row a unit whose squares sum to its variance.

        A row sums, over the strata, w · √((g − 1) / g) times the change in the stratum's mean
        without that unit, where the stratum has g units and the weight w.
        """
        flat = scores.reshape(len(scores), -1)
        shifts = self._moves @ (flat - (self._averaging @ flat)[self._strata])
        mean = (self._weights @ flat).reshape(scores.shape[1:])
        return mean, shifts.reshape(-1, *scores.shape[1:])

    def _error(self, mean: Numbers, shifts: Numbers) -> tuple[Numbers, Numbers]:
        """Return the standard error, or NaN if there is no spread, and its degrees of freedom."""
        variances = self._pools @ shifts.reshape(len(shifts), -1) ** 2
        total = variances.sum(axis=0)
        total[np.sqrt(total) <= _ROUNDING * np.maximum(abs(mean), 1).ravel()] = np.nan
        return np.sqrt(total).reshape(mean.shape), self._welch(variances).reshape(mean.shape)

    def _p_value(self, mean: Numbers, error: Numbers, freedom: Numbers) -> Numbers:
        """Return the two-sided p-value of Student's t or, with no spread, of a sign test."""
        # With no spread t is undefined; all that is known is that every sign agrees.
        signs = np.where(abs(mean) < _ROUNDING, 1, 0.5 ** self.freedom.sum())
        return np.where(np.isnan(error), signs, 2 * stdtr(freedom, -abs(mean) / error))

    def _bell_mccaffrey(self, effects: sparse.csr_array) -> float:
        """Return Bell and McCaffrey's degrees of freedom, if each effect were independent noise.

        That is tr(M)² / tr(M²) for M, the covariance of the shifts. M is a sparse G less UQ' + QU',
        with a column a stratum, and is never built, since there may be many thousands of units.
        """
        reach, means = self._moves @ effects.T, (effects @ self._averaging.T).toarray()
        g, u = reach @ reach.T, (self._moves @ self._in_stratum.T).toarray()
        q = reach @ means - u @ (means.T @ means) / 2
        squares = (g * g).sum() - 4 * np.vdot(u, g @ q)
        squares += 2 * np.vdot(u.T @ u, q.T @ q) + 2 * np.vdot(u.T @ q, q.T @ u)
        return float((g.trace() - 2 * np.vdot(u, q)) ** 2 / squares)


def _coordinates(columns: Numbers, dimensions: int) -> Numbers:
    """Return the columns, scaled, on the principal axes of their differences.

    The result does not depend on the order of the columns, or of the rows before the last.
    """
    left, sizes, right = np.linalg.svd(columns - columns.mean(axis=1)[:, None], full_matrices=False)
    signed = np.copysign(sizes / (sizes[0] or 1), left[-1])
    return (signed[:, None] * right)[:dimensions]


def _random_axes(count: int, kept: int, dimensions: int) -> Numbers:
    """Return the first `kept` coordinates of random unit vectors, which are the same every time."""
    rng = np.random.default_rng(0)
    drawn = rng.standard_normal((count, kept))
    others = rng.gamma((dimensions - kept) / 2, 2, count)
    return drawn / np.sqrt((drawn**2).sum(axis=1) + others)[:, None]


def indicator(numbers: Indices) -> sparse.csr_array:
    """Return a matrix with a row for each number from 0, and a 1 wherever it occurs."""
    return sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))


def holm(p_values: ArrayLike) -> Numbers:
    """Return Holm's step-down adjustment, along the last axis. NaN stays NaN.

    The i-th smallest of m becomes the largest (m − j + 1) · p(j) for j ≤ i, and at most 1.
    """
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw, axis=-1)
    scaled = np.take_along_axis(raw, order, -1) * np.arange(raw.shape[-1], 0, -1)
    adjusted = np.empty_like(raw)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(scaled, axis=-1), -1)
    return np.minimum(adjusted, 1.0)


def beats(merits: Numbers, adjusted: Numbers) -> NDArray[np.bool_]:
    """Return whether each row's method is shown to be better than each column's.

    Higher merit is better. The methods that none beats are a 95% confidence set for the best.
    """
    rows, columns = merits[..., :, None], merits[..., None, :]
    return (rows > columns) & ((adjusted < ALPHA) | np.isinf(rows) | np.isinf(columns))


def pseudo_values(whole: float, without: np.ndarray) -> np.ndarray:
    """Return a value for each problem, from a score and the score without each problem.

    These are Tukey's pseudo-values, shifted so that their mean is the score. Their spread is the
    jackknife's, so they are tested like any other values.
    """
    return whole + (len(without) - 1) * (without.mean() - without)
