"""A board: which methods are compared on which problems, and what their scores show."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.results import MetricCode, Results
from sudmad_bench.analysis.statistics import (
    Estimate,
    EvidenceBase,
    beats,
    corrected,
    evidence_for,
    pseudo_values,
)
from sudmad_bench.components import CollectiveMetric
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.store.records import FAILURES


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
    code_of: MetricCode
    pooled: bool = False

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is."""
        return 1 if self.best >= self.worst else -1

    @property
    def of_pseudo_values(self) -> bool:
        """Whether the values are pseudo-values of one score of all the problems, and not scores."""
        return self.pooled or isinstance(self.code_of(self.metric), CollectiveMetric)

    @cached_property
    def evidence(self) -> EvidenceBase:
        """What the intervals and tests rest on."""
        return evidence_for(self.problems, self.questions)

    @cached_property
    def means(self) -> pd.Series:
        """Each method's mean."""
        return self.values.apply(self._mean)

    @cached_property
    def merits(self) -> pd.Series:
        """The means, signed so that higher is better, and rounded so that no sum breaks a tie."""
        return (self.direction * self.means).round(12)

    @cached_property
    def ranks(self) -> pd.Series:
        """Each method's rank, best first. Equals share the better rank."""
        return self.merits.rank(ascending=False, method="min").sort_values(kind="stable")

    @cached_property
    def p_values(self) -> pd.DataFrame:
        """The p-value of each pair of methods, taken alone."""
        methods, finite = self.means.index, self.means.index[np.isfinite(self.means)]
        found = pd.DataFrame(np.nan, methods, methods)
        if self.evidence.jackknife and len(finite):
            found.loc[finite, finite] = self.evidence.jackknife.pairs(
                self.values[finite].to_numpy()
            )
        return found

    @cached_property
    def p_holm(self) -> pd.DataFrame:
        """The p-values with Holm's correction for all the pairs."""
        methods = self.means.index
        return pd.DataFrame(corrected(self.p_values.to_numpy()), methods, methods)

    @cached_property
    def beats(self) -> pd.DataFrame:
        """Whether the row is shown to be better than the column: every output's one verdict."""
        methods = self.means.index
        return pd.DataFrame(beats(self.merits.to_numpy(), self.p_holm.to_numpy()), methods, methods)

    @cached_property
    def could_be_best(self) -> pd.Series:
        """Whether no other method beats each one, and its mean is not infinitely bad."""
        return ~self.beats.any() & (self.merits > -np.inf)

    def beaten_by(self, method: str) -> str | None:
        """Return the highest ranked of the methods that beat this one."""
        rivals = self.beats.loc[self.ranks.index, method]
        return str(rivals.idxmax()) if rivals.any() else None

    def mean_of(self, method: str) -> Estimate[float]:
        """Return a method's mean, with an interval that stays within the metric's range."""
        return self.in_range(self.estimate(self.values[method]))

    def difference(self, a: str, b: str) -> Estimate[float]:
        """Return the mean of `a` minus `b`, paired problem by problem."""
        if np.isinf(self.means[[a, b]]).any():
            return Estimate(float(self.means[a]) - float(self.means[b]), np.nan, np.nan, np.nan)
        return self.estimate((self.values[a] - self.values[b]).round(12))

    def estimate(self, values: pd.Series) -> Estimate[float]:
        """Return the mean of a value for each problem, with its interval and test if it has any."""
        if self.evidence.jackknife is None or np.isinf(values).any():
            return Estimate(self._mean(values), np.nan, np.nan, np.nan)
        found = self.evidence.jackknife.estimate(values[self.values.index].to_numpy())
        return Estimate(*map(float, astuple(found)))

    def in_range(self, found: Estimate[float]) -> Estimate[float]:
        """Clip an interval to the metric's declared range, unless a score lies outside that."""
        least, most = sorted([self.best, self.worst])
        scores = self.values.to_numpy()
        beyond = (np.isfinite(scores) & ((scores < least) | (scores > most))).any()
        if beyond and not self.of_pseudo_values:
            return found  # The metric's declared range is wrong.
        low, high = np.clip([found.low, found.high], least, most).tolist()
        return replace(found, low=low, high=high)

    def on(self, problem_ids: pd.Index) -> "Board":
        """Return the board for some of the problems, with the same question."""
        return replace(
            self,
            values=self.values.loc[problem_ids],
            problems=self.problems.loc[problem_ids],
            trials=self.trials[self.trials["problem_id"].isin(problem_ids)],
            questions=[self.evidence.question],
        )

    def _mean(self, values: pd.Series) -> float:
        """Return the mean, in which an infinitely bad score outweighs an infinitely good one."""
        bad = -self.direction * np.inf
        return bad if (values == bad).any() else float(values.mean())


def boards(
    results: Results,
    by: Sequence[str] = (),
    methods: Collection[str] = (),
    questions: Questions = USUAL,
) -> Iterator[Board]:
    """Yield a board for each task, of `methods` or of all."""
    for trials in (results.only(methods) if methods else results).tasks(by):
        yield board_of(results, trials, questions)


def board_of(results: Results, trials: pd.DataFrame, questions: Questions = USUAL) -> Board:
    """Build the board of some trials of one task. It has no `values` if the metric is undefined."""
    metric = results.metric_for(trials)
    methods, shared, notes = _contenders(trials)
    ranked = trials["method"].isin(methods)
    scored = with_scores(results, trials[ranked & trials["problem_id"].isin(shared)], metric)
    if not scored["scored"].all():
        raise InputError(
            f"{(~scored['scored']).sum()} trials have no '{metric}' score."
            f" Run `sudmad-bench rescore --metric {metric}` first."
        )
    tallied = scored.loc[scored["tally"].notna(), "value"]
    if len(tallied) and tallied.isna().all():
        scored = _with_pseudo_values(results, scored, metric, notes)
    values = scored.pivot(index="problem_id", columns="method", values="value").dropna()
    if undefined := len(shared) - len(values):
        notes.append(f"'{metric}' is undefined on {undefined} problems, which are left out.")
    scored = scored[scored["problem_id"].isin(values.index)]
    problems = scored.drop_duplicates("problem_id").set_index("problem_id").loc[values.index]
    best, worst = results.metrics.loc[metric, ["best", "worst"]]
    notes += _odd_scores(scored, metric, worst)
    return Board(
        metric,
        best,
        worst,
        values,
        problems,
        scored,
        trials[~ranked],
        tuple(notes),
        questions,
        results.code_of,
    )


def with_scores(results: Results, trials: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return `trials` with the columns `value`, `tally`, `scored` and `undefined`.

    Wherever the metric applies, a failure and an undefined score have its worst value.
    """
    scores = results.scores.loc[results.scores["metric"] == metric, ["trial_id", "value", "tally"]]
    merged = trials.drop(columns=["value", "tally", "scored"], errors="ignore").merge(
        scores.assign(scored=True), on="trial_id", how="left"
    )
    applies = merged["value"].notna()
    if not applies.all():
        applies = merged["problem_id"].isin(_where_it_applies(results, scores))
    undefined = merged["scored"].notna() & merged["value"].isna() & applies
    counts_as_worst = undefined | (merged["status"].isin(FAILURES) & applies)
    return merged.assign(
        value=merged["value"].mask(counts_as_worst, results.metrics["worst"][metric]),
        scored=merged["scored"].notna() | (merged["status"] != "ok"),
        undefined=undefined,
    )


def _with_pseudo_values(
    results: Results, scored: pd.DataFrame, metric: str, notes: list[str]
) -> pd.DataFrame:
    """Fill in pseudo-values for a metric that scores only a whole set of problems.

    A method that failed on one of them gets the worst score, and a line in `notes`.
    """
    code = results.code_of(metric)
    if code is None:
        raise InputError(
            f"The code that scored '{metric}' is needed, and is absent or edited. Add its --plugin,"
            f" or run `sudmad-bench rescore --metric {metric}`."
        )
    if not isinstance(code, CollectiveMetric):
        return scored
    seen = scored[scored["tally"].notna().groupby(scored["problem_id"]).transform("any")]
    shares = (
        seen.groupby("method")["tally"]
        .transform(lambda own: _pseudo_values_of(code, own))
        .astype(float)
    )
    if shares.notna().any():
        notes += [
            f"{method} has no '{metric}', since it lacks some problems. It counts as the worst."
            for method in seen.loc[shares.isna(), "method"].unique()
        ]
        shares = shares.fillna(code.worst)
    return seen.assign(value=shares)


def _pseudo_values_of(metric: CollectiveMetric, tallies: pd.Series) -> pd.Series:
    """Return each problem's pseudo-value in one method's collective score; NaN if any failed."""
    if tallies.isna().any():
        return pd.Series(np.nan, tallies.index)
    observed: Sequence[Sequence[float]] = [json.loads(tally) for tally in tallies]
    with in_plugin_folder(metric):
        whole = metric.combine(observed)
        others = [metric.combine([*observed[:n], *observed[n + 1 :]]) for n in range(len(observed))]
    # Without the only text of its kind there is no score: take that as the worst.
    without = np.array([metric.worst if score is None else score for score in others])
    return pd.Series(pseudo_values(np.nan if whole is None else whole, without), tallies.index)


def _where_it_applies(results: Results, scores: pd.DataFrame) -> pd.Series:
    """Return the problems on which some method, ranked or not, has a value.

    One that no method finished goes the way of the others of its corpus and merge.
    """
    trials = results.trials[["trial_id", "problem_id", "corpus", "merge_label"]]
    facts = trials.assign(
        scored=trials["trial_id"].isin(scores["trial_id"]),
        defined=trials["trial_id"].isin(scores.loc[scores["value"].notna(), "trial_id"]),
    )
    own, alike = (
        facts.groupby(key)[["scored", "defined"]].transform("any")
        for key in (["problem_id"], ["corpus", "merge_label"])
    )
    presumed = ~own["scored"] & (alike["defined"] | ~alike["scored"])
    return trials.loc[own["defined"] | presumed, "problem_id"]


def _odd_scores(scored: pd.DataFrame, metric: str, worst: float) -> Iterator[str]:
    """Yield a note for each method that has undefined or infinite scores."""
    for method, count in scored[scored["undefined"]].groupby("method").size().items():
        yield (
            f"'{metric}' is undefined for {method} on {count} problems where another method has"
            f" a score. Those count as {worst:g}, the worst score."
        )
    for method, count in scored[np.isinf(scored["value"])].groupby("method").size().items():
        yield (
            f"'{metric}' is infinite for {method} on {count} problems, so its mean is infinite"
            " and has no interval or test."
        )


def _contenders(trials: pd.DataFrame) -> tuple[pd.Index, pd.Index, list[str]]:
    """Return the methods to rank, the problems that all attempted, and notes on the rest.

    A method that skips problems is set aside, so that it cannot choose the ground for the others.
    """
    status = trials.pivot(index="problem_id", columns="method", values="status")
    skipped = status == "skipped"
    attempted = status.notna() & ~skipped
    candidates = attempted.loc[:, attempted.any()]
    on_offer = status[candidates.columns].notna().all(axis="columns")
    skips = skipped.loc[on_offer, candidates.columns].any()
    if not skips.all():
        candidates = candidates.loc[:, ~skips]
    methods = _largest_overlap(candidates)
    shared = attempted.index[attempted[methods].all(axis="columns") & (len(methods) > 0)]
    notes = []
    for method in status.columns.difference(methods):
        reasons = trials.loc[
            (trials["method"] == method) & (trials["status"] == "skipped"), "error"
        ]
        why = "it shares no problem with the others."
        if len(reasons):
            why = f"it skipped {len(reasons)} problems. {reasons.iloc[0]}"
        notes.append(f"{method} is not ranked: {why}")
    if unshared := int(attempted[methods].any(axis="columns").sum()) - len(shared):
        notes.append(f"{unshared} problems are left out, because not every method has run on them.")
    return methods, shared, notes


def _largest_overlap(attempted: pd.DataFrame) -> pd.Index:
    """Return all the methods if they share a problem, or else the set that shares most trials."""
    if attempted.all(axis="columns").any():
        return attempted.columns
    patterns, counts = np.unique(attempted.to_numpy(), axis=0, return_counts=True)
    trials = [
        pattern.sum() * counts[patterns[:, pattern].all(axis=1)].sum() for pattern in patterns
    ]
    return attempted.columns[patterns[int(np.argmax(trials))]]
