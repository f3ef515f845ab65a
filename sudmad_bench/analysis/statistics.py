"""Jackknife intervals and paired tests, the sampling units behind them, and Holm's correction.

Scores have a row a problem. Further axes are kept, so many methods or simulations go in one call.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import stdtr, stdtrit

from sudmad_bench.analysis.question import Question, Questions
from sudmad_bench.experiment.groups import authors_of

ALPHA = 0.05
FEWEST_UNITS = 3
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
    """A stratified jackknife, which leaves out one sampling unit with all of its problems.

    `members` has a row a unit and a column a problem, and units may overlap. `strata` numbers the
    problems' strata from 0. A unit lies within one stratum, and only varies about its mean. With
    one stratum, `effects` may say which problems vary together, in the form of `members`.
    """

    def __init__(
        self,
        members: sparse.csr_array,
        strata: NDArray[np.int64],
        effects: Iterable[sparse.csr_array] = (),
    ) -> None:
        self._members, self._strata, self._sizes = members, strata, np.bincount(strata)
        own = strata[members.indices[members.indptr[:-1]]]
        self._problems_in, self._units_in = indicator(strata), indicator(own)
        counts, shares = np.bincount(own), self._sizes / len(strata)
        remaining = self._sizes[own] - members.sum(axis=1)
        self._scale = (np.sqrt(1 - 1 / counts) * shares)[own] / remaining
        self._freedom = np.minimum(
            counts - 1, min(map(self._bell_mccaffrey, effects), default=np.inf)
        )

    def estimate(self, scores: Numbers) -> Estimate[Numbers]:
        """Return each column's mean, its interval mean ± t · error, and its t-test against 0."""
        mean = scores.mean(axis=0)
        error, freedom = self._error(mean, self._shifts(scores))
        margin = error * stdtrit(freedom, 1 - ALPHA / 2)
        return Estimate(mean, mean - margin, mean + margin, self._p_value(mean, error, freedom))

    def pairs(self, scores: Numbers) -> Numbers:
        """Return the p-value of each method against each other. The methods are the last axis."""
        means, shifts, count = scores.mean(axis=0), self._shifts(scores), scores.shape[-1]
        p_values = np.full((*means.shape, count), np.nan)
        for a in range(1, count):
            gaps = means[..., a, None] - means[..., :a]
            spread = self._error(gaps, shifts[..., a, None] - shifts[..., :a])
            p_values[..., a, :a] = p_values[..., :a, a] = self._p_value(gaps, *spread)
        return p_values

    def _shifts(self, scores: Numbers) -> Numbers:
        """Return a row a unit, whose squares sum to the variance of the mean.

        A row is w · √((g − 1) / g) times the change in its stratum's mean without that unit, where
        the stratum has g units and a share w of the problems.
        """
        flat = scores.reshape(len(scores), -1)
        means = self._problems_in @ flat / self._sizes[:, None]
        shifts = self._scale[:, None] * (self._members @ (flat - means[self._strata]))
        return shifts.reshape(-1, *scores.shape[1:])

    def _error(self, mean: Numbers, shifts: Numbers) -> tuple[Numbers, Numbers]:
        """Return the standard error and Welch's degrees of freedom, or NaN if there is no spread.

        For strata with variances v and degrees of freedom f, those are √Σv and (Σv)² / Σ(v² / f).
        """
        variances = self._units_in @ shifts.reshape(len(shifts), -1) ** 2
        total = variances.sum(axis=0)
        total[np.sqrt(total) <= _ROUNDING * np.maximum(abs(mean), 1).ravel()] = np.nan
        freedom = 1 / ((1 / self._freedom) @ (variances / total) ** 2)
        return np.sqrt(total).reshape(mean.shape), freedom.reshape(mean.shape)

    def _p_value(self, mean: Numbers, error: Numbers, freedom: Numbers) -> Numbers:
        """Return the two-sided p-value of Student's t or, with no spread, of a sign test."""
        # With no spread t is undefined; all that is known is that every sign agrees.
        signs = np.where(abs(mean) < _ROUNDING, 1, 0.5 ** self._freedom.sum())
        return np.where(np.isnan(error), signs, 2 * stdtr(freedom, -abs(mean) / error))

    def _bell_mccaffrey(self, effects: sparse.csr_array) -> float:
        """Return Bell and McCaffrey's degrees of freedom, if each effect were independent noise.

        That is tr(M)² / tr(M²) for M, the covariance of the shifts. M is a sparse G less uq' + qu',
        and is never built, since there may be many thousands of units.
        """
        scaled = sparse.diags_array(self._scale) @ self._members
        reach, weights = scaled @ effects.T, effects.mean(axis=1)
        g, u = reach @ reach.T, scaled.sum(axis=1)
        q = reach @ weights - weights @ weights / 2 * u
        squares = (g * g).sum() - 4 * u @ (g @ q) + 2 * (u @ u) * (q @ q) + 2 * (u @ q) ** 2
        return float((g.trace() - 2 * u @ q) ** 2 / squares)


def indicator(numbers: NDArray[np.int64]) -> sparse.csr_array:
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


def corrected(pairs: Numbers) -> Numbers:
    """Adjust `Jackknife.pairs` for all the pairs, since the data choose which ones are read."""
    rows, columns = np.triu_indices(pairs.shape[-1], 1)
    adjusted = np.full_like(pairs, np.nan)
    adjusted[..., rows, columns] = adjusted[..., columns, rows] = holm(pairs[..., rows, columns])
    return adjusted


def beats(merits: Numbers, adjusted: Numbers) -> NDArray[np.bool_]:
    """Return whether each row's method is shown to be better than each column's.

    Higher merit is better. The methods that none beats are a 95% confidence set for the best.
    """
    rows, columns = merits[..., :, None], merits[..., None, :]
    return (rows > columns) & ((adjusted < ALPHA) | np.isinf(rows) | np.isinf(columns))


@dataclass(frozen=True)
class EvidenceBase:
    """The jackknife for one question. `basis` says what it leaves out or, if there is none, why."""

    question: Question
    basis: str
    jackknife: Jackknife | None = None


def evidence_for(problems: pd.DataFrame, questions: Questions) -> EvidenceBase:
    """Return the evidence for the first question that the problems can answer, or for the first."""
    over = {Question.NEW_AUTHORS: _over_authors, Question.THESE_TEXTS: _over_merges}
    found = [over[question](problems) for question in questions]
    return next((evidence for evidence in found if evidence.jackknife), found[0])


def _over_authors(problems: pd.DataFrame) -> EvidenceBase:
    """Return the evidence for new authors. A unit is an author, or several who never part."""
    group_of, groups = pd.MultiIndex.from_frame(problems[["corpus", "part", "authors"]]).factorize()
    appearances: dict[Hashable, list[int]] = defaultdict(list)
    for number, group in enumerate(groups):
        for author in authors_of(*group):
            appearances[author].append(number)
    units = sorted(set(map(tuple, appearances.values())))
    named = sum(isinstance(author, str) for author in appearances)
    counts = {"author": named, "anonymous problem": len(appearances) - named}
    who = " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)
    if len(units) == 1:
        why = f"every problem is by the same {who}" if named else "there is only one problem"
        return EvidenceBase(Question.NEW_AUTHORS, why)
    if any(len(unit) == len(groups) for unit in units):
        return EvidenceBase(Question.NEW_AUTHORS, "one author has a part in every problem")
    if len(units) < FEWEST_UNITS:
        return EvidenceBase(Question.NEW_AUTHORS, "there are only two separate groups of authors")
    rows = np.repeat(np.arange(len(units)), list(map(len, units)))
    in_groups = sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(units))))
    by_group = indicator(group_of)
    by_author = in_groups @ by_group
    jackknife = Jackknife(by_author, np.zeros(len(problems), np.int64), [by_author, by_group])
    return EvidenceBase(Question.NEW_AUTHORS, who, jackknife)


def _over_merges(problems: pd.DataFrame) -> EvidenceBase:
    """Return the evidence for these texts. A unit is a merge, within its authors and strategy."""
    strata = problems.groupby(["corpus", "part", "authors", "merge_label"]).ngroup().to_numpy()
    # Whole documents in another order are the same text.
    texts = problems["text_digest"].where(problems["unit"] != "documents", "")
    text_of, distinct = pd.MultiIndex.from_arrays([strata, texts]).factorize()
    counts = np.bincount(distinct.get_level_values(0))
    if counts.min() > 1 and len(distinct) >= FEWEST_UNITS:
        jackknife = Jackknife(indicator(text_of), strata)
        return EvidenceBase(Question.THESE_TEXTS, f"{len(distinct):,} merges", jackknife)
    why = "they were merged too few times, which --repeats can put right"
    if (np.bincount(strata)[counts == 1] > 1).any() or (problems["unit"] == "documents").any():
        why = "repeating a text, or shuffling the same documents, gives no new evidence"
    elif (problems["part"] != "").any():
        why = "a ready-made problem comes in one form only"
    return EvidenceBase(Question.THESE_TEXTS, why)


def pseudo_values(whole: float, without: np.ndarray) -> np.ndarray:
    """Return a value for each problem, from a score and the score without each problem.

    These are Tukey's pseudo-values, shifted so that their mean is the score. Their spread is the
    jackknife's, so they are tested like any other values.
    """
    return whole + (len(without) - 1) * (without.mean() - without)
