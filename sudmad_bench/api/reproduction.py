"""A reproduction from start to finish: plan, lay out, run, measure and write."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.report.benchmark.summaries import describe_run, describe_training
from sudmad_bench.report.common.tables import to_csv
from sudmad_bench.report.paper import charts
from sudmad_bench.report.paper.cells import planned_layout
from sudmad_bench.report.paper.contents import FOLDER, read_contents
from sudmad_bench.report.paper.measuring import measure
from sudmad_bench.report.paper.page import index_page
from sudmad_bench.report.paper.planning import Scope, plan_suites
from sudmad_bench.report.paper.published import Literature
from sudmad_bench.report.paper.sources import SOURCES, record
from sudmad_bench.report.paper.suites import SuiteResults
from sudmad_bench.report.paper.tables import PaperTable
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database

INDEX = "index.md"


def run_and_write(
    request: Scope,
    folder: Path,
    db: Location,
    options: RunOptions,
    tell: Callable[[str], None],
    declarations: Path = FOLDER,
) -> bool:
    """Returns whether every trial succeeded. The tables are written in either case."""
    contents = read_contents(declarations)
    plans = plan_suites(contents, request)
    layout = planned_layout(contents, Literature(declarations), plans)
    laid_out = [(table, cells) for table in contents.tables if (cells := layout.cells(table))]
    _check_writable(folder)
    succeeded = True
    for name, plan in plans.items():
        summary = carry_out(plan, db, options)
        tell("\n".join([*describe_training(plan), *describe_run(name, summary)]))
        succeeded &= summary.succeeded
    with open_database(db) as database:
        suites = {
            name: SuiteResults(database, plans[name], contents.suite(name), request.question)
            for name in plans
        }
        measured = [PaperTable(table, *measure(table, cells, suites)) for table, cells in laid_out]
        files = {name: text for made in measured for name, text in _files(made)}
        files[INDEX] = index_page(contents, suites, measured, request)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    plugins = [file.path for plan in plans.values() for file in plan.registry.plugin_files]
    # `table --layout` makes the other forms at any time, so they need not be kept.
    kept = [name for name in files if name == INDEX or name.endswith((".csv", ".svg"))]
    sources = record(folder, plans, [*request.own_files(), *plugins], kept)
    (folder / SOURCES).write_text(sources, encoding="utf-8")
    return succeeded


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
