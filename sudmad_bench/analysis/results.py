"""Stored trials and scores, ready to be compared."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sudmad_bench.analysis.marks import letters_of, named_mark
from sudmad_bench.analysis.metric_code import MetricCode
from sudmad_bench.analysis.parts import MIXED_MEANS, Part, part_of
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, split_label, write_value
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Connection, Database
from sudmad_bench.store.current import Entry
from sudmad_bench.support.resources import defaults

TASK = ["unit", "count_given", "changes_only"]
"""Problems that differ in any of these never share a leaderboard."""
FACETS = ("corpus", "authors", "merge_strategy", "merge_label", "dataset", "part", "n_authors")


@dataclass(frozen=True)
class Results:
    """`trials`, `scores` and `attempts` are as `store.frames` gives them.

    `metrics` is indexed by label.
    """

    trials: pd.DataFrame
    scores: pd.DataFrame
    metrics: pd.DataFrame
    asked_metric: str | None
    notes: tuple[str, ...]
    code: MetricCode
    attempts: pd.DataFrame
    part: Part = Part.UNDIVIDED

    def metric_for(self, trials: pd.DataFrame) -> str:
        """The one that was asked for, or the usual one for these trials' task."""
        if self.asked_metric is not None:
            return self.asked_metric
        if trials["changes_only"].iloc[0]:
            return str(defaults()["rank_changes_by"])
        return str(defaults()["rank_by" if trials["count_given"].iloc[0] else "rank_withheld_by"])

    def tasks(self, by: Sequence[str] = ()) -> Iterator[pd.DataFrame]:
        """The trials of each task, further split by the `by` columns."""
        for facet in by:
            if facet not in FACETS:
                raise unknown_name("column to split by", facet, FACETS)
        order = [True] * len(by) + [False, False, True]
        ordered = self.trials.sort_values([*by, *TASK], ascending=order, kind="stable")
        return (trials for _, trials in ordered.groupby([*by, *TASK], sort=False, dropna=False))

    def settings_tried(self, problem_ids: pd.Index) -> Mapping[str, int]:
        """By decomposer, on any of these problems, whether or not those trials are shown."""
        met = self.attempts[self.attempts["problem_id"].isin(problem_ids)]
        return defaultdict(lambda: 1, met.groupby("decomposer")["setting"].nunique().to_dict())

    def only(self, methods: Collection[str]) -> "Results":
        labels = [self.method_label(method) for method in methods]
        return replace(self, trials=self.trials[self.trials["method"].isin(labels)])

    def without(self, marks: Collection[str]) -> "Results":
        """Leave out the methods that have any of these marks, such as "trained"."""
        kept, notes = self.trials, self.notes
        for mark in map(named_mark, marks):
            marked = kept["marks"].str.contains(mark.letter)
            if marked.any():
                notes += (f"Methods marked ({mark.letter}) are left out: each is {mark.noun}.",)
            kept = kept[~marked]
        if kept.empty and len(self.trials):
            raise InputError(f"No method is left without {' and '.join(marks)} ones. Run another.")
        return replace(self, trials=kept, notes=notes)

    def within(self, dataset: str | None, withheld: bool | None) -> "Results":
        kept = pd.Series(True, self.trials.index)
        if dataset is not None:
            kept &= self.trials["dataset"] == dataset
        if withheld is not None:
            kept &= self.trials["count_given"] != int(withheld)
        return replace(self, trials=self.trials[kept])

    def around(self, trial_ids: Collection[int]) -> "Results":
        """One run's trials, with the other methods that have met all of its problems."""
        trials = self.trials
        own = trials["trial_id"].isin(trial_ids)
        problems = trials.loc[own, "problem_id"].unique()
        there = trials["problem_id"].isin(problems)
        complete = there.groupby(trials["method"]).transform("sum") == len(problems)
        kept, notes = own | (there & complete), self.notes
        if not kept.all():
            notes += (
                f"The experiment has {(~kept).sum():,} more trials from earlier runs, which"
                " `leaderboard` includes and this table does not.",
            )
        return replace(self, trials=trials[kept], notes=notes)

    def method_label(self, written: str) -> str:
        """The stored method that a user means, with or without its default parameters."""
        known = self.trials.drop_duplicates("method").set_index("method")
        if written in known.index:
            return written
        setting, trained_on = split_label(written)
        spec = parse_spec(setting)
        wanted = {key: write_value(values[0]) for key, values in spec.grid.items()}
        candidates = {
            str(label): parse_spec(split_label(str(label))[0]).grid.keys() - wanted.keys()
            for label, row in known.iterrows()
            if spec.size == 1
            and trained_on in ("", row["trained_on"])
            and row["decomposer"].casefold() == spec.name.casefold()
            and wanted.items() <= _written_parameters(row["params"]).items()
        }
        exact = [label for label, extra in candidates.items() if not extra]
        if len(exact or candidates) == 1:
            return (exact or list(candidates))[0]
        if candidates:
            raise InputError(f"'{written}' could be any of: {', '.join(candidates)}. Name one.")
        raise unknown_name("method", written, known.index)


def load_results(
    database: Database,
    experiment: str | None = None,
    metric: str | None = None,
    registry: Registry | None = None,
) -> Results:
    def read(connection: Connection) -> Results:
        trials, outdated = frames.trial_frame(connection, experiment)
        if trials.empty:
            raise InputError(f"No trial has finished in {database}. Use `sudmad-bench run` first.")
        metrics = frames.metric_frame(connection, experiment)
        asked = None if metric is None else _stored_metric(metric, metrics.index)
        code = MetricCode(metrics, registry)
        attempts = frames.attempt_frame(connection, experiment)
        tasks = Results(
            trials.drop_duplicates(TASK), pd.DataFrame(), metrics, asked, (), code, attempts
        )
        ranked_by = set(map(tasks.metric_for, tasks.tasks()))
        every = frames.score_frame(connection, experiment, {defaults()["shown_beside"], *ranked_by})
        every = every[every["trial_id"].isin(trials["trial_id"])]
        scores = every[every["metric_id"].isin(metrics["id"])]
        part = part_of(connection, experiment)
        notes = describe_left_out(outdated) + [MIXED_MEANS] * (part == Part.MIXED)
        for name in sorted(ranked_by):
            own = [set(s.loc[s["metric"] == name, "trial_id"]) for s in (every, scores)]
            if others := own[0] - own[1]:
                trials = trials[~trials["trial_id"].isin(others)]
                notes.append(
                    f"{len(others):,} trials were scored by other code of '{name}', and are left"
                    f" out. To include them, run `sudmad-bench rescore --metric {name}`."
                )
        methods = trials.drop_duplicates("method_id").to_dict("records")
        trials = trials.assign(
            marks=trials["method_id"].map(
                {each["method_id"]: letters_of(each) for each in methods}
            ),
            dataset=trials["part"].map({p: p.rpartition("/")[0] for p in trials["part"].unique()}),
            group=trials.groupby(["corpus", "part", "authors"]).ngroup(),
            n_authors=trials["n_authors"].astype("Int64"),
        )
        return Results(trials, scores, metrics, asked, tuple(notes), code, attempts, part)

    return database.read(read)


def _stored_metric(name: str, known: Collection[str]) -> str:
    for label in known:
        if label.casefold() == name.casefold():
            return label
    raise InputError(
        f"{unknown_name('metric', name, known)} A new metric needs `sudmad-bench rescore` first."
    )


def describe_left_out(outdated: Mapping[Entry, str]) -> list[str]:
    counts = Counter((entry.experiment, cause) for entry, cause in outdated.items())
    return [
        f"{count:,} trials of the experiment {experiment} {cause}, and are left out."
        for (experiment, cause), count in counts.items()
    ]


def _written_parameters(params: str) -> dict[str, str]:
    return {key: write_value(value) for key, value in json.loads(params).items()}
