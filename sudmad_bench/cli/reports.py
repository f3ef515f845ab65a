"""`report` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    MetricOption,
    PluginOption,
    QuestionOption,
    WithoutOption,
    load_registry,
    tell,
)
from sudmad_bench.errors import InputError


class View(StrEnum):
    RESULTS = "results"
    PREDICTED_RUNS = "predicted_runs"
    TRUE_RUNS = "true_runs"


def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ] = Path("report.html"),
    experiment: ExperimentOption = None,
    metric: MetricOption = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
    without: WithoutOption = None,
) -> None:
    """Write the results as one HTML page that needs no network."""
    from sudmad_bench.report.benchmark.page import write_report

    write_report(output, db, load_registry(plugin), experiment, metric, question, without or ())
    tell(f"Wrote {output}.")


def export(
    file: Annotated[Path, typer.Argument(help="Ends in .csv, .jsonl or .parquet.")],
    view: Annotated[
        View | None, typer.Option(case_sensitive=False, help="Default: results.")
    ] = None,
    experiment: ExperimentOption = None,
    sql: Annotated[
        str | None, typer.Option(metavar="SELECT", help="A query to export in place of a view.")
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Write a view, or a query's rows, as CSV, JSON Lines or Parquet."""
    from sudmad_bench.report.benchmark.export import export_query, export_view

    if sql is None:
        count = export_view(file, db, view or View.RESULTS, experiment)
    elif view is None and experiment is None:
        count = export_query(file, db, sql)
    else:
        raise InputError("--sql cannot go with --view or --experiment. Put those in the query.")
    tell(f"Wrote {count:,} row{'' if count == 1 else 's'} to {file}.")
