"""A reproduction from start to finish: plan its suites, run them, and write or check its folder."""

import itertools
import shlex
import tempfile
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from sudmad_bench.analysis.layouts import FOLDER, Contents, Suite, read_contents
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.reproduction import SuiteResults, measure_tables
from sudmad_bench.api.notices import tell
from sudmad_bench.api.opening import open_suites
from sudmad_bench.errors import InputError
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.definition import Experiment, load_experiment, suites
from sudmad_bench.experiment.plan import Plan, make_plan
from sudmad_bench.report.benchmark.summaries import describe_run, describe_training, warnings_about
from sudmad_bench.report.paper.page import INDEX, read_command, read_figures, reproduction_files
from sudmad_bench.review.reference import STANDARD, shipped_suite
from sudmad_bench.review.submissions import DIGEST_LENGTH
from sudmad_bench.store.connection import Database, Location
from sudmad_bench.store.lifecycle import open_database


@dataclass(frozen=True)
class Scope:
    """What to reproduce: `suites`, or else the usual ones. `everything` adds all the declared."""

    suites: tuple[str, ...] = ()
    everything: bool = False
    quick: bool = False
    question: Question = Question.NEW_AUTHORS

    def command(self) -> str:
        """Return the command that asks for it."""
        flags = [*["--all"] * self.everything, *["--quick"] * self.quick]
        flags += [word for suite in self.suites for word in ("--suite", suite)]
        flags += ["--question", self.question] * (self.question != Question.NEW_AUTHORS)
        return shlex.join(["sudmad-bench", "reproduce", *flags])

    @classmethod
    def of_command(cls, command: str) -> "Scope":
        """Read back what `command` wrote."""
        words = shlex.split(command)
        options = list(itertools.pairwise(words))
        names = tuple(value for option, value in options if option == "--suite")
        question = Question(dict(options).get("--question", Question.NEW_AUTHORS))
        return cls(names, "--all" in words, "--quick" in words, question)

    def own_files(self) -> list[Path]:
        """Return the suites that are the user's own experiment files."""
        return [Path(source) for source in self.suites if source.casefold() not in suites()]


def suite_table() -> pd.DataFrame:
    """Return a row for each built-in suite, with its corpora and whether `reproduce` runs it."""
    rows, contents = [], read_contents()
    for name in sorted(suites(), key=lambda name: (name != STANDARD, name)):
        experiment, declared = load_experiment(name), contents.suites.get(name)
        corpora = dict.fromkeys(corpus for block in experiment.blocks() for corpus in block.corpus)
        reproduced = "no" if declared is None else "with --all" if declared.extra else "yes"
        rows.append((name, reproduced, experiment.description, ", ".join(corpora)))
    return pd.DataFrame(rows, columns=["suite", "in_reproduce", "description", "corpora"])


def plan_suites(contents: Contents, request: Scope) -> dict[str, Plan]:
    """Plan and check every suite before any starts. Return the plans by experiment name."""
    declared = [
        name
        for name, suite in contents.suites.items()
        if request.everything or not (suite.extra or request.suites)
    ]
    experiments: dict[str, Experiment] = {}
    for source in [*declared, *request.suites]:
        experiment = load_experiment(source)
        if experiments.setdefault(experiment.name, experiment) != experiment:
            raise InputError(f"Two different suites are named '{experiment.name}'. Rename one.")
    return {
        name: make_plan(_shortened(whole, contents.suite(name)) if request.quick else whole)
        for name, whole in experiments.items()
    }


def _shortened(experiment: Experiment, suite: Suite) -> Experiment:
    """Keep the first repetitions of the same problems, so that a full run reuses them."""
    blocks = [
        block.settings() | {"repeats": min(block.repeats, suite.quick_repeats), "decomposers": kept}
        for block in experiment.blocks()
        if (kept := [method for method in block.decomposers if method not in suite.quick_omits])
    ]
    return Experiment.model_validate(experiment.settings() | {"problems": blocks})


def run_and_write(
    request: Scope,
    folder: Path,
    db: Location,
    options: RunOptions,
    declarations: Path = FOLDER,
    reference: bool = False,
) -> bool:
    """Run the suites, write their tables in `folder`, and return whether every trial succeeded.

    With `reference`, the trials are the shipped ones, and no method is run.
    """
    contents = read_contents(declarations)
    plans = plan_suites(contents, request)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another.") from error
    succeeded = reference or _run(plans, db, options)
    with _shipped(plans) if reference else open_database(db) as database:
        files = _files(contents, request, plans, database)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    tell(f"Wrote {folder / INDEX}.")
    return succeeded


def run_and_compare(
    request: Scope,
    folder: Path,
    db: Location,
    options: RunOptions,
    declarations: Path = FOLDER,
) -> pd.DataFrame:
    """Recompute the reproduction in `folder`, and return a row for each figure that differs.

    It repeats the command that the folder's page records, but with the suites of `request` if that
    names any. With no `db` the trials go to a temporary database, so that none is reused.
    """
    try:
        files = [folder / INDEX, *folder.glob("tables/*.csv")]
        kept = {f.relative_to(folder).as_posix(): f.read_text("utf-8-sig") for f in files}
        recorded, before = Scope.of_command(read_command(kept[INDEX])), read_figures(kept)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder} does not hold the {INDEX} and tables that `reproduce` writes. Name a"
            " reproduction's folder with -o, or run `reproduce` again."
        ) from error
    request = replace(recorded, suites=request.suites or recorded.suites)
    if absent := [file for file in request.own_files() if not file.is_file()]:
        raise InputError(f"There is no experiment file {absent[0]}. Name each suite with --suite.")
    contents = read_contents(declarations)
    plans = plan_suites(contents, request)
    with tempfile.TemporaryDirectory() as scratch:
        db = db or Path(scratch, "check.db")
        _run(plans, db, options)
        with open_database(db) as database:
            after = read_figures(_files(contents, request, plans, database))
    rows = [
        (*place, before.get(place), after.get(place))
        for place in before | after
        if before.get(place) != after.get(place)
    ]
    return pd.DataFrame(rows, columns=["file", "row", "column", "kept", "recomputed"])


def _run(plans: Mapping[str, Plan], db: Location, options: RunOptions) -> bool:
    """Compute the missing trials, and return whether all succeeded."""
    succeeded = True
    for name, plan in plans.items():
        tell(*(f"Warning: {message}" for message in warnings_about(plan)), *describe_training(plan))
        summary = carry_out(plan, db, options)
        tell(*describe_run(name, summary))
        succeeded &= summary.succeeded
    return succeeded


def _shipped(plans: Mapping[str, Plan]) -> AbstractContextManager[Database]:
    """Open the reference results of these plans, having checked that they have every trial."""
    for name, plan in plans.items():
        results = (each for _, each in shipped_suite(name).results())
        held = {(trial.problem, own.method.label) for own in results for trial in own.trials}
        planned = {(p.record.key[:DIGEST_LENGTH], method.label) for p, method in plan.trials()}
        if lacking := len(planned - held):
            raise InputError(
                f"The reference results lack {lacking:,} trials of {name}. Drop --reference."
            )
    return open_suites(plans, next(iter(plans.values())).registry)


def _files(
    contents: Contents, request: Scope, plans: Mapping[str, Plan], database: Database
) -> dict[str, str]:
    """Return the text of each file of a reproduction whose trials are stored."""
    own = list(dict.fromkeys(load_experiment(file).name for file in request.own_files()))
    results = {
        name: SuiteResults(database, plan, contents.suite(name), request.question)
        for name, plan in plans.items()
    }
    measured = measure_tables(contents, results)
    return reproduction_files(contents, results, measured, request.command(), own)
