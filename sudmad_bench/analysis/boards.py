"""The rule for which methods are compared, on which problems, with what score for a failure."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.metric_code import shares_of
from sudmad_bench.analysis.question import USUAL, Questions
from sudmad_bench.analysis.results import Results
from sudmad_bench.components import CollectiveMetric
from sudmad_bench.errors import InputError
from sudmad_bench.store.records import FAILURES


def boards(
    results: Results,
    by: Sequence[str] = (),
    methods: Collection[str] = (),
    questions: Questions = USUAL,
) -> Iterator[Board]:
    """A board for each task, of `methods` or of all."""
    for trials in (results.only(methods) if methods else results).tasks(by):
        yield board_of(results, trials, questions)


def board_of(results: Results, trials: pd.DataFrame, questions: Questions = USUAL) -> Board:
    """For some `trials` of one task. Its `values` are empty if the metric is undefined there."""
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
        scored = _with_shares(results, scored, metric, notes)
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
        results.code,
    )


def with_scores(results: Results, trials: pd.DataFrame, metric: str) -> pd.DataFrame:
    """`trials` with `value`, `tally`, `scored` and `undefined`.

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


def _with_shares(
    results: Results, scored: pd.DataFrame, metric: str, notes: list[str]
) -> pd.DataFrame:
    """For a metric that has a score only for a set of problems. Failing on one forfeits it."""
    code = results.code.of(metric)
    if code is None:
        raise InputError(
            f"The code that scored '{metric}' is needed, and is absent or edited. Add its --plugin,"
            f" or run `sudmad-bench rescore --metric {metric}`."
        )
    if not isinstance(code, CollectiveMetric):
        return scored
    seen = scored[scored["tally"].notna().groupby(scored["problem_id"]).transform("any")]
    shares = (
        seen.groupby("method")["tally"].transform(lambda own: shares_of(code, own)).astype(float)
    )
    if shares.notna().any():
        notes += [
            f"{method} has no '{metric}', since it lacks some problems. It counts as the worst."
            for method in seen.loc[shares.isna(), "method"].unique()
        ]
        shares = shares.fillna(code.worst)
    return seen.assign(value=shares)


def _where_it_applies(results: Results, scores: pd.DataFrame) -> pd.Series:
    """The problems on which some method has a value, whether or not that method is being ranked.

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
    """The methods to rank and the problems that all of them attempted.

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
    """All the methods if they share a problem; otherwise the set with the most shared trials."""
    if attempted.all(axis="columns").any():
        return attempted.columns
    patterns, counts = np.unique(attempted.to_numpy(), axis=0, return_counts=True)
    trials = [
        pattern.sum() * counts[patterns[:, pattern].all(axis=1)].sum() for pattern in patterns
    ]
    return attempted.columns[patterns[int(np.argmax(trials))]]
