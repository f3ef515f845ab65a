"""Stored trials and scores, loaded and ready to be compared."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, partial
from typing import Any

import pandas as pd

from sudmad_bench.analysis.caveats import caveat_letters, named_caveat
from sudmad_bench.analysis.naming import label_among, with_revisions
from sudmad_bench.analysis.revisions import edit_numbers, outdated_methods
from sudmad_bench.analysis.tracks import OVERALL, in_order, track_named, with_strata
from sudmad_bench.components import Metric
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.groups import DEVELOPMENT, dataset_of, shared_authors
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.dependencies import DECLARATION, PARAMETERS, still_holds
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import frames, reading
from sudmad_bench.store.attempts import attempt_frame
from sudmad_bench.store.connection import Connection, Database
from sudmad_bench.store.current import Entry
from sudmad_bench.support.resources import defaults

TASK = ["track", "unit", "count_given", "changes_only"]
"""Problems that differ in any of these never share a leaderboard."""
FACETS = (
    *("corpus", "authors", "merge_strategy", "merge_label", "dataset", "part", "n_authors"),
    *("track", "language", "genre"),
)
MetricCode = Callable[[str], Metric | None]
"""Finds a stored metric's code by its label, for the figures that stored scores do not give."""

MIXED_NOTE = (
    "These results mix authors that settings were chosen on with authors held out to test them."
    " Name a test part with --experiment, to which only `run --hold-out` has added."
)


class Split(Enum):
    """Which side of a `--hold-out` division of authors an experiment's trials are on."""

    UNDIVIDED = auto()
    DEVELOPMENT = auto()
    TEST = auto()
    MIXED = auto()


@dataclass(frozen=True)
class Results:
    """An experiment's current trials and their scores.

    `trials`, `scores` and `attempts` are as `store.frames` gives them, and `metrics` is indexed by
    label. `notes` say what was left out. If the methods were `named`, all are to be ranked, on
    however few problems they share.
    """

    trials: pd.DataFrame
    scores: pd.DataFrame
    metrics: pd.DataFrame
    asked_metric: str | None
    notes: tuple[str, ...]
    code_of: MetricCode
    attempts: pd.DataFrame
    database: Database
    split: Split = Split.UNDIVIDED
    named: bool = False

    def metric_for(self, trials: pd.DataFrame) -> str:
        """Return the metric that was asked for, or the usual one for these trials' task."""
        if self.asked_metric is not None:
            return self.asked_metric
        task = trials.iloc[0]
        if task["track"] == OVERALL:
            return OVERALL
        if task["changes_only"]:
            usual = "rank_changes_by"
        elif not task["count_given"]:
            usual = "rank_withheld_by"
        else:
            usual = "rank_ready_made_by" if (trials["part"] != "").any() else "rank_by"
        return track_named(task["track"]).rank_by or str(defaults()[usual])

    def ranked_by(self) -> set[str]:
        """Return the stored metrics that rank these trials, or any selection of them."""
        kinds = self.trials.groupby([*TASK, self.trials["part"] != ""])
        return {self.metric_for(trials) for _, trials in kinds}

    def tasks(self, by: Sequence[str] = ()) -> Iterator[pd.DataFrame]:
        """Yield the trials of each task, further split by the `by` columns.

        Where each track has its own metric, several tracks are followed by their overall task.
        """
        for facet in by:
            if facet not in FACETS:
                raise unknown_name("column to split by", facet, FACETS)
        facets = [facet for facet in dict.fromkeys(by) if facet not in TASK]
        parts = self.trials.groupby(facets, dropna=False) if facets else [((), self.trials)]
        for _, part in parts:
            for track in in_order(part["track"].unique()):
                own = part[part["track"] == track]
                own = own.sort_values(TASK, ascending=[True, False, False, True], kind="stable")
                split = own.groupby(["track"] if track == OVERALL else TASK, sort=False)
                yield from (trials for _, trials in split)
            counted = part[part["counts_for"] != ""]
            if counted["track"].nunique() > 1 and not self.asked_metric:
                yield counted.assign(track=OVERALL)

    def settings_tried(self, problem_ids: pd.Index | pd.Series) -> Mapping[str, int]:
        """Count each decomposer's settings that have met any of these problems, shown or not."""
        met = self.attempts[self.attempts["problem_id"].isin(problem_ids)]
        return defaultdict(lambda: 1, met.groupby("decomposer")["setting"].nunique().to_dict())

    def only(self, methods: Collection[str]) -> "Results":
        """Keep these methods alone, named as a user would name them."""
        labels = [self.method_label(method) for method in methods]
        return replace(self, trials=self.trials[self.trials["method"].isin(labels)])

    def without(self, names: Collection[str]) -> "Results":
        """Leave out the methods that have any of these caveats, such as "trained"."""
        kept, notes = self.trials, self.notes
        for caveat in map(named_caveat, names):
            marked = kept["marks"].str.contains(caveat.letter)
            if marked.any():
                notes += (f"Methods marked ({caveat.letter}) are left out: each is {caveat.noun}.",)
            kept = kept[~marked]
        if kept.empty and len(self.trials):
            raise InputError(f"No method is left without {' and '.join(names)} ones. Run another.")
        return replace(self, trials=kept, notes=notes)

    def within(self, dataset: str | None, withheld: bool | None) -> "Results":
        """Keep one dataset, and the trials with the count withheld or given. None keeps all."""
        kept = pd.Series(True, self.trials.index)
        if dataset is not None:
            kept &= self.trials["dataset"] == dataset
        if withheld is not None:
            kept &= self.trials["count_given"] != int(withheld)
        return replace(self, trials=self.trials[kept])

    def around(self, trial_ids: Collection[int]) -> "Results":
        """Keep one run's trials, and in each track the methods that met all its problems there."""
        trials = self.trials
        own = trials["trial_id"].isin(trial_ids)
        there = trials["problem_id"].isin(trials.loc[own, "problem_id"])
        problems = trials["track"].map(trials[own].groupby("track")["problem_id"].nunique())
        complete = there.groupby([trials["method"], trials["track"]]).transform("sum") == problems
        kept, notes = own | (there & complete), self.notes
        if more := int((~kept & (trials["reference"] == 0)).sum()):
            notes += (
                f"The experiment has {more:,} more trials from earlier runs, which"
                " `leaderboard` includes and this table does not.",
            )
        return replace(self, trials=trials[kept], notes=notes)

    def method_label(self, written: str) -> str:
        """Return the stored method that a user means, with or without its default parameters."""
        return label_among(self.trials, written)


def load_results(
    database: Database,
    experiment: str | None = None,
    metric: str | None = None,
    registry: Registry | None = None,
    named: Collection[str] = (),
) -> Results:
    """Read one experiment, or all, with the scores of `metric` or of each task's usual one.

    Each revision among the methods `named`, such as `mine@3`, is added as a method of that name.
    """
    results = database.read(_read_results, database, experiment, metric, registry, named)
    if results is None:
        raise InputError(f"No trial has finished in {database}. Use `sudmad-bench run` first.")
    return results


def _read_results(
    connection: Connection,
    database: Database,
    experiment: str | None,
    metric: str | None,
    registry: Registry | None,
    named: Collection[str],
) -> Results | None:
    """Read the results in one transaction, leaving out trials that other code scored."""
    trials, outdated = frames.trial_frame(connection, experiment)
    if trials.empty:
        return None
    stored = frames.method_frame(connection)
    in_use = stored["decomposer"].isin(trials["decomposer"].unique())
    changed = outdated_methods(connection, stored[in_use], registry)
    trials = trials.assign(outdated=trials["method_id"].isin(changed))
    trials = with_revisions(connection, trials, stored, named)
    added = trials.loc[trials["by_number"], "trial_id"].tolist()
    metrics = frames.metric_frame(connection, experiment)
    asked = None if metric is None else _stored_metric(metric, metrics.index)
    code = cache(partial(metric_code, metrics, registry))
    attempts = attempt_frame(connection, experiment, edit_numbers(stored[in_use], registry))
    found = Results(trials, pd.DataFrame(), metrics, asked, (), code, attempts, database)
    ranked_by = found.ranked_by()
    beside = {name for track in trials["track"].unique() for name in shown_beside(track)}
    every = frames.score_frame(connection, experiment, ranked_by | beside, added)
    every = every[every["trial_id"].isin(trials["trial_id"])]
    scores = every[every["metric_id"].isin(metrics["id"])]
    split = split_of(connection, experiment)
    notes = _describe_left_out(outdated) + [MIXED_NOTE] * (split == Split.MIXED)
    for name in sorted(ranked_by):
        own = [set(s.loc[s["metric"] == name, "trial_id"]) for s in (every, scores)]
        if others := own[0] - own[1]:
            trials = trials[~trials["trial_id"].isin(others)]
            notes.append(
                f"{len(others):,} trials were scored by other code of '{name}', and are left"
                f" out. To include them, run `sudmad-bench rescore --metric {name}`."
            )
            if added and not trials["trial_id"].isin(added).any():
                raise InputError(notes[-1])
    trials["outdated"] = trials.groupby("method")["outdated"].transform("any")
    methods = trials.drop_duplicates("method").to_dict("records")
    trials = with_strata(trials).assign(
        marks=trials["method"].map({each["method"]: caveat_letters(each) for each in methods}),
        dependencies=trials["method_id"].map(stored.set_index("method_id")["dependencies"]),
        dataset=trials["part"].map({p: dataset_of(p) for p in trials["part"].unique()}),
        group=trials.groupby(["corpus", "part", "authors"]).ngroup(),
        n_authors=trials["n_authors"].astype("Int64"),
    )
    return replace(found, trials=trials, scores=scores, notes=tuple(notes), split=split)


def task_of(trials: pd.DataFrame) -> dict[str, Any]:
    """Return the `TASK` columns of one task's trials. The overall task has no one unit or count."""
    task = {column: trials[column].head(1).item() for column in TASK}
    if task["track"] == OVERALL:
        task |= {"unit": "", "count_given": False, "changes_only": False}
    return task


def shown_beside(track: str) -> list[str]:
    """Return the metrics whose means a leaderboard of this track, or of none, also gives."""
    return [defaults()["shown_beside"], *track_named(track).beside]


def metric_code(stored: pd.DataFrame, registry: Registry | None, label: str) -> Metric | None:
    """Return one of the `stored` metrics, or None if its plugin is absent or was edited since.

    With no `registry`, the installed plugins are asked.
    """
    try:
        [present] = expand("metric", label, registry or Registry.discover())
    except InputError:
        return None
    version, metric = stored.loc[label], present.component
    used = json.loads(version["dependencies"])
    # A built-in metric's meaning changes only with its version. Revision 0001 recorded no file.
    if present.portable.is_built_in or used.keys() <= {DECLARATION, PARAMETERS + label}:
        declared = (str(metric.version), metric.best, metric.worst)
        same = declared == tuple(version[["version", "best", "worst"]])
    else:
        same = still_holds(used, present.facts, present.portable.folder)
    return metric if same else None


def by_metric(load: Callable[[str | None], Results], names: Sequence[str]) -> list[Results]:
    """Return the results under each metric once, however it is spelt, or under the usual ones."""
    loaded = map(load, names) if names else [load(None)]
    return list({results.asked_metric: results for results in loaded}.values())


def _stored_metric(name: str, known: Collection[str]) -> str:
    """Return the stored label of a metric, whatever the case of `name`."""
    for label in known:
        if label.casefold() == name.casefold():
            return label
    raise InputError(
        f"{unknown_name('metric', name, known)} A new metric needs `sudmad-bench rescore` first."
    )


def _describe_left_out(outdated: Mapping[Entry, str]) -> list[str]:
    """Return a note for each experiment and cause, with the number of its outdated trials."""
    counts = Counter((entry.experiment, cause) for entry, cause in outdated.items())
    return [
        f"{count:,} trials of the experiment {experiment} {cause}, and are left out."
        for (experiment, cause), count in counts.items()
    ]


def split_of(connection: Connection, experiment: str | None) -> Split:
    """Return an experiment's side of its division. None stands for all experiments together."""
    divided = reading.names_run_under_suffix(connection, DEVELOPMENT)
    if experiment is None:
        return Split.MIXED if divided else Split.UNDIVIDED
    if experiment not in divided:
        is_development = experiment.removesuffix(DEVELOPMENT) in divided
        return Split.DEVELOPMENT if is_development else Split.UNDIVIDED
    sides = (reading.groups_in(connection, name) for name in (experiment, experiment + DEVELOPMENT))
    return Split.MIXED if shared_authors(*sides) else Split.TEST
