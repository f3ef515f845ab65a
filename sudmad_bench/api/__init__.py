"""Running experiments and reading their results from Python."""

import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.analysis import comparison, ranking
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import Results, load_results
from sudmad_bench.api.exchange import export_problems, import_predictions
from sudmad_bench.api.mistakes import trial_sentences, wrong_passages
from sudmad_bench.api.review import cite, verify
from sudmad_bench.api.tables import ablation, listed, table
from sudmad_bench.api.training import train
from sudmad_bench.api.tuning import Tuning
from sudmad_bench.execution import rescoring
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary
from sudmad_bench.experiment.definition import Experiment, ExperimentLike, Ranking, load_experiment
from sudmad_bench.experiment.plan import Plan, make_plan
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.model import Problem
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.benchmark.summaries import changes_in, describe_training, problems_in
from sudmad_bench.report.common.escaping import for_terminal
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Database, Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.user_sql import query_frame

__all__ = [
    "Experiment",
    "ablation",
    "cite",
    "compare",
    "export_problems",
    "import_predictions",
    "leaderboard",
    "problem",
    "query",
    "rescore",
    "run",
    "table",
    "train",
    "trial_sentences",
    "verify",
    "wrong_passages",
]

Files = Iterable[str | Path]


def run(
    experiment: ExperimentLike = None,
    db: Location = None,
    *,
    jobs: int | None = None,
    timeout: float | None = None,
    memory_limit: str | int | None = None,
    force: bool = False,
    retry_failed: bool = False,
    dask: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run what is missing of an experiment, and return its trials' rows of the `results` view.

    `experiment` is a suite's name, a TOML file, a mapping or an `Experiment`. `settings` are laid
    over it, such as `corpus="bible-en"`, `decomposers=[my_function]` or `train="folder"`.
    `threads=N` is for each worker. Failures give a warning. With `hold_out`, the rows are
    those of the chosen settings on the test part.
    """
    threads = settings.pop("threads", None)
    options = RunOptions(jobs, timeout, memory_limit, force, retry_failed, dask, threads)
    defined = load_experiment(experiment, **settings)
    tuning = Tuning.planned(defined)
    plan = tuning.test if tuning else make_plan(defined)
    for notice in [*(tuning.describe() if tuning else ()), *describe_training(plan)]:
        _tell(notice)
    if tuning:
        plan, summary = tuning.carry_out(db, options, _tell)
    else:
        summary = carry_out(plan, db, options)
    _warn(summary)
    with open_database(db) as database:
        rows = database.read(lambda connection: frames.result_frame(connection, plan.name))
    return rows[rows["trial_id"].isin(summary.trial_ids.values())].reset_index(drop=True)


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
) -> pd.DataFrame:
    """Rank methods on the problems that they share. `attrs["notes"]` says what was left out.

    Intervals and tests are about "new-authors" or "these-texts"; `verdict` gives the answer.
    `without` leaves out the methods with a mark: "trained", "imported" or "reconstruction".
    """
    questions = [Question.named(question)]
    with open_database(db) as database:
        references = References(database)
        return _stacked(
            ranking.leaderboard(results, references, listed(by), listed(methods), questions)
            for whole in _by_metric(database, experiment, metric, Registry.discover(plugins))
            for results in [whole.without(listed(without))]
        )


def leaderboard_of_run(
    plan: Plan, summary: Summary, db: Location, question: Question
) -> pd.DataFrame:
    """The leaderboards on one run's problems, whatever else its experiment holds."""
    tables = []
    with open_database(db) as database:
        references = References(database)
        for wanted in plan.experiment.leaderboards or [Ranking()]:
            for whole in _by_metric(database, plan.name, wanted.metrics, plan.registry):
                results = whole.around(summary.trial_ids.values()).within(
                    wanted.dataset, wanted.withhold_count
                )
                tables.append(
                    ranking.leaderboard(results, references, plan.experiment.by, (), [question])
                )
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
) -> pd.DataFrame:
    """The paired difference `a` minus `b`, with its 95% interval, p-value and verdict."""
    questions = [Question.named(question)]
    with open_database(db) as database:
        return _stacked(
            comparison.compare(results, a, b, listed(by), questions)
            for results in _by_metric(database, experiment, metric, Registry.discover(plugins))
        )


def problem(
    problem_id: int | str, db: Location = None, *, corpus: str | Path | None = None
) -> Problem:
    """A stored problem as its methods saw it, rebuilt from its corpus and checked by its digest.

    An exported `id` will do for `problem_id`. `corpus` says where the corpus is, if it has moved.
    """
    with open_database(db) as database:
        number = database.read(lambda c: reading.problem_number(c, problem_id))
        return Rebuilder(database, str(corpus) if corpus else None).problem(number)


def query(sql: str, db: Location = None) -> pd.DataFrame:
    """Run one read-only SELECT statement."""
    with open_database(db) as database:
        return database.read(lambda connection: query_frame(connection, sql))


def rescore(
    metric: Any, db: Location = None, *, experiment: str | None = None, plugins: Files = ()
) -> int:
    """Apply a metric (a name or a `Metric`) to stored labels. Returns how many trials it scored."""
    registry = Registry.discover(plugins)
    summary = rescoring.rescore([metric], registry, db, experiment, RunOptions())
    _warn(summary)
    return summary.computed


def _by_metric(
    database: Database,
    experiment: str | None,
    metric: str | Sequence[str] | None,
    registry: Registry,
) -> Iterable[Results]:
    """The results under each metric once, however it is spelt."""
    names = listed(metric) if metric else [None]
    loaded = (load_results(database, experiment, name, registry) for name in names)
    return {results.asked_metric: results for results in loaded}.values()


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    each = list(tables)
    whole = pd.concat(each, ignore_index=True)
    notes = dict.fromkeys(note for table in each for note in table.attrs["notes"])
    whole.attrs = each[0].attrs | {"notes": list(notes)}
    return whole


def _tell(notice: str) -> None:
    print(for_terminal(notice), file=sys.stderr)


def _warn(summary: Summary) -> None:
    for notice in changes_in(summary):
        _tell(notice)
    if not summary.succeeded:
        warnings.warn("\n".join(problems_in(summary)), RuntimeWarning, stacklevel=3)
