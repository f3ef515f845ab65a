"""A board: which methods are compared on which problems, and what their scores show."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sudmad_bench.analysis.contenders import contenders
from sudmad_bench.analysis.evidence import EvidenceBase, evidence_for
from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.scores import one_label_scores, with_pseudo_values, with_scores
from sudmad_bench.analysis.statistics import ALPHA, Estimate, Jackknife, Numbers, Pairs, beats, holm
from sudmad_bench.analysis.tracks import OVERALL, in_order, lacking_half, weights_of
from sudmad_bench.components import CollectiveMetric
from sudmad_bench.errors import InputError
from sudmad_bench.support.resources import defaults


@dataclass(frozen=True)
class Board:
    """One task's methods on the problems that they share.

    `values` has a row a problem and a column a ranked method, with no gaps. `problems` describes
    those rows. `trials` are the trials behind it, and `unranked` those of the methods left out.
    If `pooled`, the means are the scores of the summed counts. The overall board has the boards
    of its `tracks`.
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
    results: Results
    pooled: bool = False
    tracks: Sequence["Board"] = ()

    @property
    def track(self) -> str:
        """The track of its problems, which is empty if they have none."""
        return str(self.problems["track"].iloc[0])

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is."""
        return 1 if self.best >= self.worst else -1

    @property
    def of_pseudo_values(self) -> bool:
        """Whether the values are pseudo-values of one score of all the problems, and not scores."""
        return self.pooled or isinstance(self.results.code_of(self.metric), CollectiveMetric)

    @cached_property
    def evidence(self) -> EvidenceBase:
        """What the intervals and tests rest on."""
        return evidence_for(self.problems, self.questions)

    @cached_property
    def weights(self) -> pd.Series:
        """Each problem's share of a mean."""
        return pd.Series(weights_of(self.problems), self.problems.index)

    @cached_property
    def means(self) -> pd.Series:
        """Each method's mean."""
        return self.values.apply(self.mean)

    @cached_property
    def one_label(self) -> pd.Series:
        """The value, on each problem, of giving every unit one label."""
        if self.tracks:
            return pd.concat(track.one_label for track in self.tracks)[self.values.index]
        return one_label_scores(self.results, self.trials, self.metric)[self.values.index]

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
        return self._for_all_pairs(Jackknife.test)

    @cached_property
    def p_holm(self) -> pd.DataFrame:
        """The p-values with Holm's correction for all the pairs."""
        return self._for_all_pairs(lambda jackknife, *given: holm(jackknife.test(*given)))

    @cached_property
    def p_adjusted(self) -> pd.DataFrame:
        """The p-values corrected for all the pairs by resampling, which decide what beats what."""
        return self._for_all_pairs(Jackknife.step_down)

    @cached_property
    def beats(self) -> pd.DataFrame:
        """Whether the row is shown to be better than the column: every output's one verdict."""
        found = beats(self.merits.to_numpy(), self.p_adjusted.to_numpy())
        return pd.DataFrame(found, self.means.index, self.means.index)

    @cached_property
    def could_be_best(self) -> pd.Series:
        """Whether no other method beats each one, and its mean is not infinitely bad."""
        return ~self.beats.any() & (self.merits > -np.inf)

    @cached_property
    def unbeaten_baseline(self) -> str | None:
        """A trivial baseline that the evidence cannot rule out, in words.

        Giving every unit one label is tested even if no method here does that. A baseline with the
        metric's best score does not count, since no evidence could rule it out.
        """
        if not self.evidence.jackknife or len(self.means) < 2 or np.isinf(self.means).any():
            return None
        trivial = self.trials.loc[self.trials["decomposer"].isin(defaults()["trivial"]), "method"]
        beatable = self.could_be_best & ~np.isclose(self.means, self.best)
        for method in self.ranks.index.intersection(trivial.unique(), sort=False):
            if beatable[method]:
                return f"the trivial baseline {method}"
        baseline = self.mean(self.one_label)
        if self.pooled or not np.isfinite(baseline) or np.isclose(baseline, self.best):
            return None
        ahead = self.direction * (self.means - baseline) > 0
        if (ahead & (self.p_against(self.one_label, self.means.index) < ALPHA)).any():
            return None
        return "giving everything to one author"

    def p_against(self, base: pd.Series, methods: Sequence[str]) -> pd.Series:
        """Return some methods' p-values against a value for each problem, corrected among them."""
        finite = [method for method in methods if np.isfinite(self.means[method])]
        found = pd.Series(np.nan, methods)
        if self.evidence.jackknife and finite and np.isfinite(base).all():
            pairs = np.zeros(len(finite), np.int64), np.arange(len(finite)) + 1
            scores = np.column_stack([base, self.values[finite]])
            found[finite] = self.evidence.jackknife.step_down(scores, pairs)
        return found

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
            return Estimate(self.mean(values), np.nan, np.nan, np.nan)
        found = self.evidence.jackknife.estimate(values.to_numpy())
        return Estimate(self.mean(values), *map(float, astuple(found)[1:]))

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

    def mean(self, values: pd.Series) -> float:
        """Return the weighted mean. An infinitely bad score outweighs an infinitely good one."""
        bad = -self.direction * np.inf
        weights = self.weights / self.weights.max()  # So that equal weights add no rounding.
        return bad if (values == bad).any() else float(np.average(values, weights=weights))

    def _for_all_pairs(self, test: Callable[[Jackknife, Numbers, Pairs], Numbers]) -> pd.DataFrame:
        """Tabulate a test of all the pairs of methods with finite means."""
        finite = np.flatnonzero(np.isfinite(self.means))
        found = np.full((len(self.means),) * 2, np.nan)
        if self.evidence.jackknife and len(finite) > 1:
            a, b = np.triu_indices(len(finite), 1)
            p_values = test(self.evidence.jackknife, self.values.to_numpy()[:, finite], (a, b))
            found[finite[a], finite[b]] = found[finite[b], finite[a]] = p_values
        return pd.DataFrame(found, self.means.index, self.means.index)


def boards(
    results: Results,
    by: Sequence[str] = (),
    methods: Collection[str] = (),
    questions: Questions = USUAL,
) -> Iterator[Board]:
    """Yield a board for each task, of `methods` or of all."""
    for trials in (results.only(methods) if methods else results).tasks(by):
        yield board_of(replace(results, named=bool(methods)), trials, questions)


def board_of(results: Results, trials: pd.DataFrame, questions: Questions = USUAL) -> Board:
    """Build the board of some trials of one task. It has no `values` if the metric is undefined."""
    metric = results.metric_for(trials)
    if trials["track"].iloc[0] == OVERALL:
        return _overall(results, trials, questions)
    methods, shared, notes = contenders(trials, results.named)
    ranked = trials["method"].isin(methods)
    scored = with_scores(results, trials[ranked & trials["problem_id"].isin(shared)], metric)
    if not scored["scored"].all():
        raise InputError(
            f"{(~scored['scored']).sum()} trials have no '{metric}' score."
            f" Run `sudmad-bench rescore --metric {metric}` first."
        )
    tallied = scored.loc[scored["tally"].notna(), "value"]
    if len(tallied) and tallied.isna().all():
        scored = with_pseudo_values(results, scored, metric, notes)
    values = scored.pivot(index="problem_id", columns="method", values="value").dropna()
    if undefined := len(shared) - len(values):
        notes.append(f"'{metric}' is undefined on {undefined} problems, which are left out.")
    scored = scored[scored["problem_id"].isin(values.index)]
    problems = scored.drop_duplicates("problem_id").set_index("problem_id").loc[values.index]
    best, worst = results.metrics[["best", "worst"]].reindex([metric]).iloc[0]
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
        results,
    )


def _overall(results: Results, trials: pd.DataFrame, questions: Questions) -> Board:
    """Join the tracks' boards into one, of the methods that are ranked in all of them.

    A track that lacks a half is left out, since always dividing, or never, would win it.
    """
    own = dict(iter(trials.assign(track=trials["counts_for"]).groupby("track")))
    every = [board_of(results, own[track], questions) for track in in_order(own)]
    tracks = [track for track in every if len(track.values) and not lacking_half(track.problems)]
    values = pd.concat([track.values for track in tracks or every], join="inner").sort_index()
    values = values if tracks and len(values.columns) else pd.DataFrame()
    scored = pd.concat(track.trials for track in every)
    scored = scored[scored["problem_id"].isin(values.index) & scored["method"].isin(values.columns)]
    scored = scored.assign(track=OVERALL)
    problems = scored.drop_duplicates("problem_id").set_index("problem_id").loc[values.index]
    unranked = trials[~trials["method"].isin(values.columns)]
    return Board(
        OVERALL, 1, 0, values, problems, scored, unranked, (), questions, results, tracks=tracks
    )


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
