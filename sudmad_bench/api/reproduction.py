"""A reproduction from start to finish: plan, lay out, run, measure and write."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.report.benchmark.summaries import describe_run, describe_training
from sudmad_bench.report.common.escaping import for_latex, for_markdown
from sudmad_bench.report.common.tables import to_csv, to_latex, to_markdown
from sudmad_bench.report.paper import charts, tables
from sudmad_bench.report.paper.cells import CellFinder
from sudmad_bench.report.paper.contents import FOLDER, Table, read_contents
from sudmad_bench.report.paper.measuring import Figure, SuiteResults
from sudmad_bench.report.paper.page import caption, index_page
from sudmad_bench.report.paper.planning import Scope, plan_suites
from sudmad_bench.report.paper.published import Literature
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
    layout = CellFinder(contents, Literature(declarations), plans)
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
        measured = [
            (table, [suites[cell.selection.suite].figure(cell) for cell in cells])
            for table, cells in laid_out
        ]
        files = {name: text for table, figures in measured for name, text in _files(table, figures)}
        files[INDEX] = index_page(contents, suites, measured, request)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return succeeded


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another.") from error


def _files(table: Table, figures: Sequence[Figure]) -> Iterator[tuple[str, str]]:
    grid = tables.grid(figures)
    heading = f"{table.title}. {caption(table, figures)} n is the number of problems."
    yield f"tables/{table.name}.csv", to_csv(tables.tidy(figures))
    yield f"tables/{table.name}.md", f"{for_markdown(heading)}\n\n{to_markdown(grid)}"
    yield f"tables/{table.name}.tex", f"% {for_latex(heading)}\n{to_latex(grid)}"
    if table.chart:
        yield f"charts/{table.name}.svg", charts.draw(table.title, table.chart, figures)
