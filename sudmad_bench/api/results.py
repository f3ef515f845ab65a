"""Reading stored results: leaderboards, comparisons, problems and queries."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.analysis import comparison, ranking, trial
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import by_metric
from sudmad_bench.api.opening import (
    as_names,
    has_rivals_to_show,
    open_holder,
    open_results,
    open_with_every_suite,
)
from sudmad_bench.corpora.dataframes import CorpusPlace
from sudmad_bench.execution.recording import Summary
from sudmad_bench.experiment.definition import LeaderboardSpec
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import Problem
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.queries import query_frame

Files = Iterable[str | Path]


def leaderboard(
    db: Location = None,
    *,
    experiment: str | None = None,
    metric: str | Sequence[str] | None = None,
    by: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    plugins: Files = (),
    question: str = "new-authors",
    without: str | Sequence[str] = (),
    reference: bool = False,
) -> pd.DataFrame:
    """Rank methods on the problems that they share. `attrs["notes"]` says what was left out.

    Without `experiment`, the latest one is ranked, and a note lists the others.
    Intervals and tests are about "new-authors" or "these-texts"; `verdict` gives the answer.
    `without` leaves out the methods with a mark, such as "trained", "imported" or "outdated".
    `reference` adds the built-in methods' shipped results on the same problems.
    """
    questions, registry = [Question.named(question)], Registry.discover(plugins)
    with open_results(db, reference, registry, [experiment], methods=as_names(methods)) as opened:
        load = partial(opened.results, experiment, registry=registry, named=as_names(methods))
        return _stacked(
            ranking.leaderboard(results, as_names(by), as_names(methods), questions)
            for whole in by_metric(load, as_names(metric or ()))
            for results in [whole.without(as_names(without))]
        )


def leaderboard_of_run(
    plan: Plan, summary: Summary, db: Location, question: Question
) -> pd.DataFrame:
    """Return the leaderboards on one run's problems, whatever else its experiment holds.

    A suite's run has the reference results beside it.
    """
    tables = []
    rivals, run = has_rivals_to_show(plan), [method.label for method in plan.methods]
    with open_results(db, rivals, plan.registry, [plan.name], run=run) as opened:
        load = cache(partial(opened.results, plan.name, registry=plan.registry))
        for wanted in plan.experiment.leaderboards or [LeaderboardSpec()]:
            for whole in by_metric(load, wanted.metrics):
                own = whole.around(summary.trial_ids.values())
                own = own.within(wanted.dataset, wanted.withhold_count)
                tables.append(ranking.leaderboard(own, plan.experiment.by, (), [question]))
    return _stacked(tables)


def compare(
    a: str,
    b: str,
    db: Location = None,
    *,
    experiment: str | None = None,
    metric: str | Sequence[str] | None = None,
    by: str | Sequence[str] = (),
    plugins: Files = (),
    question: str = "new-authors",
    reference: bool = False,
) -> pd.DataFrame:
    """Return the paired difference `a` minus `b`, with its 95% interval, p-value and verdict.

    Either may be an earlier revision of a method, as in `compare("mine", "mine@3")`. Without
    `experiment`, the latest one that has both methods is used.
    """
    questions, registry = [Question.named(question)], Registry.discover(plugins)
    with open_results(db, reference, registry, [experiment], methods=[a, b]) as opened:
        load = partial(opened.results, experiment, registry=registry, named=[a, b])
        return _stacked(
            comparison.compare(results, a, b, as_names(by), questions)
            for results in by_metric(load, as_names(metric or ()))
        )


def problem(problem_id: int | str, db: Location = None, *, corpus: CorpusPlace = None) -> Problem:
    """Return a stored problem as its methods saw it, rebuilt from its corpus and checked.

    An exported `id` will do for `problem_id`. `corpus` says where the corpus is, if it has moved.
    """
    with open_holder("problem", problem_id, db) as database:
        number = database.read(reading.problem_number, problem_id)
        return Rebuilder(database, corpus).problem(number)


def query(sql: str, db: Location = None, *, reference: bool = False) -> pd.DataFrame:
    """Run one read-only SELECT statement. `reference` adds the shipped results of every suite."""
    with (open_with_every_suite if reference else open_database)(db) as database:
        return database.read(query_frame, sql)


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return the tables as one, with each of their notes once."""
    each = list(tables)
    whole = pd.concat(each, ignore_index=True)
    notes = dict.fromkeys(note for table in each for note in table.attrs["notes"])
    whole.attrs = each[0].attrs | {"notes": list(notes)}
    return whole


def trial_details(trial_id: int, db: Location = None) -> dict[str, Any]:
    """Return what is stored of a trial, with the command that runs it again."""
    with open_holder("trial", trial_id, db) as database:
        return trial.describe_trial(database, trial_id)


def trial_sentences(
    trial_id: int, db: Location = None, *, corpus: CorpusPlace = None
) -> pd.DataFrame:
    """Return each sentence of a trial: its text, truth, prediction, confidence and length.

    `distance` counts the sentences to the nearest true change of author.
    """
    with open_holder("trial", trial_id, db) as database:
        return trial.sentence_frame(database, int(trial_id), corpus)


def wrong_passages(
    trial_id: int, db: Location = None, *, corpus: CorpusPlace = None
) -> pd.DataFrame:
    """Return a trial's wrong passages in order. Each has one true author and one label."""
    return trial.wrong_passages(trial_sentences(trial_id, db, corpus=corpus))
