"""A value for each trial under a metric, and for the answer that gives every unit one label."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.statistics import pseudo_values
from sudmad_bench.components import AnswerMetric, CollectiveMetric
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.contract import apply_metric
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.store import reading
from sudmad_bench.store.records import FAILURES, truth_from
from sudmad_bench.store.rows import batched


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
        value=merged["value"].mask(counts_as_worst, results.metrics["worst"].get(metric)),
        scored=merged["scored"].notna() | (merged["status"] != "ok"),
        undefined=undefined,
    )


def with_pseudo_values(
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
    return seen.assign(value=shares, half="")  # One score of all the problems has no halves.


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

    One that no method finished goes the way of the others of its corpus, merge and stratum.
    """
    kind = ["corpus", "merge_label", "counts_for", "half"]
    trials = results.trials[["trial_id", "problem_id", *kind]]
    facts = trials.assign(
        scored=trials["trial_id"].isin(scores["trial_id"]),
        defined=trials["trial_id"].isin(scores.loc[scores["value"].notna(), "trial_id"]),
    )
    own, alike = (
        facts.groupby(key)[["scored", "defined"]].transform("any") for key in (["problem_id"], kind)
    )
    presumed = ~own["scored"] & (alike["defined"] | ~alike["scored"])
    return trials.loc[own["defined"] | presumed, "problem_id"]


def one_label_scores(results: Results, scored: pd.DataFrame, name: str) -> pd.Series:
    """Return, by problem, the value of giving every unit one label. It is NaN if it is unknown."""
    metric = results.code_of(name)
    # A trial that answered so has that score already, unless more than labels count.
    by_labels = not isinstance(metric, AnswerMetric | CollectiveMetric)
    values = scored["value"].where(scored["one_label"] & by_labels)
    values = values.groupby(scored["problem_id"]).first()
    rest = scored.drop_duplicates("problem_id").set_index("problem_id").loc[values.isna()]
    if metric is None or rest.empty:
        return values
    scores = []
    for batch in batched(rest[["n_authors", "unit", "changes_only"]].itertuples(), 500):
        runs = results.database.read(reading.true_runs, [row[0] for row in batch])
        for problem, count, unit, changes_only in batch:
            n_authors = None if pd.isna(count) else int(count)
            truth = truth_from(runs[problem], n_authors, unit, bool(changes_only))
            try:
                scores.append(apply_metric(metric, truth, np.zeros_like(truth.labels)))
            except Exception:
                return values
    if isinstance(metric, CollectiveMetric):
        tallies = pd.Series([s.tally and json.dumps(s.tally) for s in scores], rest.index)
        return _pseudo_values_of(metric, tallies)
    return values.fillna(pd.Series([score.value for score in scores], rest.index, float))
