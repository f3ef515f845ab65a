"""Methods' scores on the same problems, and what can be concluded from them."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sudmad_bench.analysis.evidence import Evidence, evidence_for
from sudmad_bench.analysis.metric_code import MetricCode
from sudmad_bench.analysis.question import Questions
from sudmad_bench.analysis.statistics import Estimate, beats, corrected
from sudmad_bench.components import CollectiveMetric


@dataclass(frozen=True)
class Board:
    """One task's methods on the problems that they share.

    `values` has a row a problem and a column a ranked method, with no gaps. `problems` describes
    those rows. `trials` are the trials behind it, and `unranked` those of the methods left out.
    If `pooled`, the means are the scores of the summed counts.
    """

    metric: str
    best: float
    worst: float
    values: pd.DataFrame
    problems: pd.DataFrame
    trials: pd.DataFrame
    unranked: pd.DataFrame
    notes: tuple[str, ...]
    questions: Questions
    code: MetricCode
    pooled: bool = False

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is."""
        return 1 if self.best >= self.worst else -1

    @property
    def of_shares(self) -> bool:
        """Whether the values are shares in one score of all the problems, and not scores."""
        return self.pooled or isinstance(self.code.of(self.metric), CollectiveMetric)

    @cached_property
    def evidence(self) -> Evidence:
        return evidence_for(self.problems, self.questions)

    @cached_property
    def means(self) -> pd.Series:
        return self.values.apply(self._mean)

    @cached_property
    def merits(self) -> pd.Series:
        """Higher is better. Rounded, so that the order of a sum does not break a tie."""
        return (self.direction * self.means).round(12)

    @cached_property
    def ranks(self) -> pd.Series:
        """Best first."""
        return self.merits.rank(ascending=False, method="min").sort_values(kind="stable")

    @cached_property
    def p_values(self) -> pd.DataFrame:
        """Of each pair of methods, taken alone."""
        methods, finite = self.means.index, self.means.index[np.isfinite(self.means)]
        found = pd.DataFrame(np.nan, methods, methods)
        if self.evidence.jackknife and len(finite):
            found.loc[finite, finite] = self.evidence.jackknife.pairs(
                self.values[finite].to_numpy()
            )
        return found

    @cached_property
    def p_holm(self) -> pd.DataFrame:
        methods = self.means.index
        return pd.DataFrame(corrected(self.p_values.to_numpy()), methods, methods)

    @cached_property
    def beats(self) -> pd.DataFrame:
        """Whether the row is shown to be better than the column: every output's one verdict."""
        methods = self.means.index
        return pd.DataFrame(beats(self.merits.to_numpy(), self.p_holm.to_numpy()), methods, methods)

    @cached_property
    def could_be_best(self) -> pd.Series:
        return ~self.beats.any() & (self.merits > -np.inf)

    def beaten_by(self, method: str) -> str | None:
        """The highest ranked of the methods that beat it."""
        rivals = self.beats.loc[self.ranks.index, method]
        return str(rivals.idxmax()) if rivals.any() else None

    def mean_of(self, method: str) -> Estimate[float]:
        return self.in_range(self.estimate(self.values[method]))

    def difference(self, a: str, b: str) -> Estimate[float]:
        """`a` minus `b`, problem by problem."""
        if np.isinf(self.means[[a, b]]).any():
            return _untested(float(self.means[a]) - float(self.means[b]))
        return self.estimate((self.values[a] - self.values[b]).round(12))

    def estimate(self, values: pd.Series) -> Estimate[float]:
        """The mean of a value for each of the board's problems."""
        if self.evidence.jackknife is None or np.isinf(values).any():
            return _untested(self._mean(values))
        found = self.evidence.jackknife.estimate(values[self.values.index].to_numpy())
        return Estimate(*map(float, astuple(found)))

    def in_range(self, found: Estimate[float]) -> Estimate[float]:
        least, most = sorted([self.best, self.worst])
        scores = self.values.to_numpy()
        beyond = (np.isfinite(scores) & ((scores < least) | (scores > most))).any()
        if beyond and not self.of_shares:
            return found  # The metric's declared range is wrong.
        low, high = np.clip([found.low, found.high], least, most).tolist()
        return replace(found, low=low, high=high)

    def on(self, problem_ids: pd.Index) -> "Board":
        """The same question, of some of the problems."""
        return replace(
            self,
            values=self.values.loc[problem_ids],
            problems=self.problems.loc[problem_ids],
            trials=self.trials[self.trials["problem_id"].isin(problem_ids)],
            questions=[self.evidence.question],
        )

    def _mean(self, values: pd.Series) -> float:
        """Infinitely bad on one problem and infinitely good on another is infinitely bad."""
        bad = -self.direction * np.inf
        return bad if (values == bad).any() else float(values.mean())


def _untested(mean: float) -> Estimate[float]:
    return Estimate(mean, np.nan, np.nan, np.nan)
