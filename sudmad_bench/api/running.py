"""Running, rescoring and training: one path for the command line and for Python."""

import contextlib
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sudmad_bench.api.notices import load_registry, tell, warn_caller
from sudmad_bench.api.tuning import Tuning
from sudmad_bench.components import Decomposer, TrainedDecomposer
from sudmad_bench.corpora.dataframes import TRAINING_FRAME, as_source
from sudmad_bench.errors import InputError
from sudmad_bench.execution import rescoring
from sudmad_bench.execution.coordinator import carry_out, still_to_do
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary
from sudmad_bench.experiment.definition import Experiment, ExperimentLike, load_experiment, suites
from sudmad_bench.experiment.joining import growth, joining_plan
from sudmad_bench.experiment.plan import Plan, make_plan
from sudmad_bench.experiment.recipes import training_seed
from sudmad_bench.experiment.training import TrainingSet
from sudmad_bench.model import Example, Problem
from sudmad_bench.plugin.configured import DecomposerLike, resolve_decomposer
from sudmad_bench.plugin.contract import fit
from sudmad_bench.report.benchmark.summaries import (
    changes_in,
    describe_plan,
    describe_run,
    describe_training,
    problems_in,
    warnings_about,
)
from sudmad_bench.report.wording import count
from sudmad_bench.review.differences import some_of
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Location, connected
from sudmad_bench.store.lifecycle import open_database, schema_revision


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
    """Run the trials that an experiment lacks, and return its rows of the `results` view.

    `experiment` is a suite's name, a TOML file, a mapping or an `Experiment`. Further keywords
    override its settings, and are named as in an experiment file:

    - `corpus` and `train` take a name, a path or a DataFrame.
    - `decomposers` takes names, classes and plain functions. For one setting of a function, write
      `functools.partial(f, size=3)`. For a grid, write `{"name": f, "size": [3, 5]}`.
    - `join="NAME"` runs the methods on exactly the problems of that stored experiment.
    - With `hold_out`, the rows returned are those of the chosen settings on the test authors.

    `threads` is the number of threads of each worker. A failed trial gives a warning.
    """
    threads = settings.pop("threads", None)
    options = RunOptions(jobs, timeout, memory_limit, force, retry_failed, dask, threads)
    plan, summary = run_experiment(load_experiment(experiment, **settings), db, options)
    warn_caller([] if summary.succeeded else problems_in(summary))
    return result_rows(db, plan.name, summary)


def run_experiment(
    experiment: Experiment, db: Location, options: RunOptions
) -> tuple[Plan, Summary]:
    """Plan an experiment, compute what the database lacks, and tell what happened.

    Returns the plan that was run, which with `hold_out` is that of the test, and its summary.
    """
    plan, tuning = _planned(experiment, db)
    if tuning:
        plan, summary = tuning.carry_out(db, options)
    else:
        summary = carry_out(plan, db, options)
    tell(*describe_run(plan.name, summary), *_left_out(plan))
    return plan, summary


def dry_run(experiment: Experiment, db: Location, options: RunOptions) -> tuple[pd.DataFrame, str]:
    """Return a table of the trials that a run would compute, and a sentence with the totals."""
    plan, tuning = _planned(experiment, db)
    tell(*_left_out(plan))
    to_do = still_to_do(plan, db, options)
    total = f"Experiment {plan.name}: {len(plan):,} trials, of which {len(to_do):,} would run."
    if tuning:
        total += f" Then each chosen setting meets {len(tuning.test.problems):,} test problems."
    return describe_plan(plan, to_do), total


def _planned(experiment: Experiment, db: Location) -> tuple[Plan, Tuning | None]:
    """Return the first plan to run and the tuning, if any, having told what is notable in them."""
    if experiment.join:
        with open_database(db) as database:
            plan, notices = joining_plan(experiment, database)
        plans, tuning = [plan], None
    else:
        tuning = Tuning.planned(experiment)
        plans = [tuning.development, tuning.test] if tuning else [make_plan(experiment)]
        with connected(db) as database:
            existing = plans if schema_revision(database) else []
            notices = [line for plan in existing for line in growth(experiment, plan, database)]
    notices += [f"Warning: {message}" for plan in plans for message in warnings_about(plan)]
    notices += tuning.describe() if tuning else []
    # A suite's own training set is only on offer, so leaving it unused needs no word.
    asked = experiment.was_stated("train") or experiment.name not in suites()
    training = [plan for plan in plans if plan.training_sets or asked]
    notices += [notice for plan in training for notice in describe_training(plan)]
    tell(*dict.fromkeys(notices))
    return plans[0], tuning


def _left_out(plan: Plan) -> list[str]:
    """Say which problems could not be loaded, and why."""
    lost = plan.missing()
    causes = [f"{some_of(parts, 3)}, because {cause}" for cause, parts in lost.items()]
    total = count(sum(map(len, lost.values())), "problem")
    return [f"Warning: left out {total}: {some_of(causes, 5)}."] if lost else []


def result_rows(db: Location, experiment: str, summary: Summary) -> pd.DataFrame:
    """Return the rows of the `results` view for the trials of one run or import."""
    ids = summary.trial_ids.values()
    with open_database(db) as database:
        rows = database.read(frames.result_frame, experiment, min(ids, default=0))
    return rows[rows["trial_id"].isin(ids)].reset_index(drop=True)


def rescore(
    metric: Any,
    db: Location = None,
    *,
    experiment: str | None = None,
    plugins: Iterable[str | Path] = (),
) -> int:
    """Apply a metric (a name or a `Metric`) to stored labels. Returns how many trials it scored."""
    summary = apply_metrics([metric], db, experiment, plugins)
    warn_caller([] if summary.succeeded else problems_in(summary))
    return summary.computed


def apply_metrics(
    metrics: Sequence[Any],
    db: Location,
    experiment: str | None,
    plugins: Iterable[str | Path],
    jobs: int | None = None,
) -> Summary:
    """Score the stored labels of one experiment, or of all, and tell what happened."""
    summary = rescoring.rescore(metrics, load_registry(plugins), db, experiment, RunOptions(jobs))
    tell(f"Scored {summary.computed:,} trials.", *changes_in(summary), *problems_in(summary))
    return summary


def train(
    decomposer: DecomposerLike,
    examples: str | os.PathLike[str] | pd.DataFrame | Sequence[Example],
    seed: int = 0,
) -> Decomposer:
    """Train a method in this process, for `decompose`, `cluster` and `AuthorClusterer`.

    `examples` is a training set as `run --train` takes it, a DataFrame or a list of `Example`.
    There is no test text to leave out, so every example is used. To score a method, use `run`.
    """
    method = resolve_decomposer(decomposer)
    if not isinstance(method, TrainedDecomposer):
        raise InputError(f"{method.name} does not learn from examples. Use it as it is.")
    with contextlib.redirect_stdout(sys.stderr):
        given = as_source(examples, TRAINING_FRAME)
        if isinstance(given, str):
            given = TrainingSet(given, load_registry(())).select().examples()
        if not (given := list(given)) or not all(isinstance(each, Example) for each in given):
            raise InputError("Train on a corpus's name or path, or on a list of sb.Example.")
        return fit(method, list(map(_checked_example, given)), training_seed(seed))


def _checked_example(example: Example) -> Example:
    """Return an example with its labels as an array, or raise `InputError` if it is malformed."""
    if not isinstance(example.problem, Problem) or not len(example.problem.sentences):
        raise InputError("An example's problem must be an sb.Problem with at least one sentence.")
    labels, size = np.asarray(example.labels), len(example.problem.sentences)
    if labels.shape != (size,) or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError(
            f"An example of {size} sentences needs {size} labels, numbered from 0. Give the"
            " authors' names in `names`."
        )
    if len(example.names) and labels.max() >= len(example.names):
        raise InputError(f"An example has the label {labels.max()}, and `names` has none for it.")
    return replace(example, labels=labels.astype(np.int64), names=tuple(example.names))
