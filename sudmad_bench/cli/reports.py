"""The commands `report` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.api.notices import load_registry, tell
from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    MetricOption,
    PluginOption,
    QuestionOption,
    WithoutOption,
)


class View(StrEnum):
    """The documented views, any of which can be exported."""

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
    from sudmad_bench.api.reports import write_report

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
    from sudmad_bench.api.reports import export_rows
    from sudmad_bench.report.wording import count

    tell(f"Wrote {count(export_rows(file, db, view, experiment, sql), 'row')} to {file}.")
