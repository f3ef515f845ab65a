"""A reproduction from start to finish: plan, lay out, run, measure and write."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sudmad_bench.errors import InputError
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.report.benchmark.summaries import describe_run, describe_training
from sudmad_bench.report.common.tables import to_csv
from sudmad_bench.report.paper import charts
from sudmad_bench.report.paper.cells import planned_layout
from sudmad_bench.report.paper.contents import FOLDER, Contents, read_contents
from sudmad_bench.report.paper.measuring import measure
from sudmad_bench.report.paper.page import INDEX, index_page, read_command, read_figures
from sudmad_bench.report.paper.planning import Scope, plan_suites
from sudmad_bench.report.paper.published import Literature
from sudmad_bench.report.paper.suites import SuiteResults
from sudmad_bench.report.paper.tables import PaperTable
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database


def run_and_write(
    request: Scope,
    folder: Path,
    db: Location,
    options: RunOptions,
    tell: Callable[[str], None],
    declarations: Path = FOLDER,
) -> bool:
    """Run the suites, write their tables in `folder`, and return whether every trial succeeded."""
    contents = read_contents(declarations)
    plans = plan_suites(contents, request)
    _check_writable(folder)
    succeeded = _run(plans, db, options, tell)
    for name, text in _output(contents, plans, request, db).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return succeeded


def run_and_compare(
    request: Scope,
    folder: Path,
    db: Location,
    options: RunOptions,
    tell: Callable[[str], None],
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
    contents = read_contents(declarations)
    plans = plan_suites(contents, request)
    with tempfile.TemporaryDirectory() as scratch:
        db = db or Path(scratch, "check.db")
        _run(plans, db, options, tell)
        after = read_figures(_output(contents, plans, request, db))
    rows = [
        (*place, before.get(place), after.get(place))
        for place in before | after
        if before.get(place) != after.get(place)
    ]
    return pd.DataFrame(rows, columns=["file", "row", "column", "kept", "recomputed"])


def _run(
    plans: Mapping[str, Plan], db: Location, options: RunOptions, tell: Callable[[str], None]
) -> bool:
    """Compute each suite's missing trials, and return whether every trial succeeded."""
    succeeded = True
    for name, plan in plans.items():
        summary = carry_out(plan, db, options)
        tell("\n".join([*describe_training(plan), *describe_run(name, summary)]))
        succeeded &= summary.succeeded
    return succeeded


def _output(
    contents: Contents, plans: Mapping[str, Plan], request: Scope, db: Location
) -> dict[str, str]:
    """Return the text of each file of a reproduction, by its path in the folder."""
    layout = planned_layout(contents, Literature(contents.folder), plans)
    laid_out = [(table, cells) for table in contents.tables if (cells := layout.cells(table))]
    with open_database(db) as database:
        suites = {
            name: SuiteResults(database, plans[name], contents.suite(name), request.question)
            for name in plans
        }
        measured = [PaperTable(table, *measure(table, cells, suites)) for table, cells in laid_out]
        files = {name: text for made in measured for name, text in _files(made)}
        return files | {INDEX: index_page(contents, suites, measured, request)}


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another.") from error


def _files(made: PaperTable) -> Iterator[tuple[str, str]]:
    table = made.declared
    yield f"tables/{table.name}.csv", to_csv(made.frame.round(4))
    yield f"tables/{table.name}.md", made.to_markdown()
    yield f"tables/{table.name}.tex", made.to_latex()
    if table.chart:
        yield f"charts/{table.name}.svg", charts.draw(table, table.chart, made.figures)
