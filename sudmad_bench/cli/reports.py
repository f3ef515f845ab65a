"""The commands that present results to others: `report`, `export`, `table` and `ablation`."""

import inspect
import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.api.notices import load_registry, tell
from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    Format,
    FormatOption,
    MetricOption,
    PluginOption,
    QuestionOption,
    ReferenceOption,
    WithoutOption,
)
from sudmad_bench.cli.results import FACETS_HELP, MethodsOption, MetricsOption
from sudmad_bench.errors import InputError


class View(StrEnum):
    """The documented views, any of which can be exported."""

    RESULTS = "results"
    HISTORY = "history"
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
    reference: ReferenceOption = False,
) -> None:
    """Write the results as one HTML page that needs no network."""
    from sudmad_bench.api.reports import write_report

    registry = load_registry(plugin)
    write_report(output, db, registry, experiment, metric, question, without or (), reference)
    tell(f"Wrote {output}.")


def export(
    file: Annotated[
        Path, typer.Argument(help="The file to write, ending in .csv, .jsonl or .parquet.")
    ],
    view: Annotated[
        View | None, typer.Option(case_sensitive=False, help="The view to write. Default: results.")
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


def _print_paper_table(
    rows: dict[str, Any],
    /,
    experiment: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this experiment. Repeat it for a column each."),
    ] = None,
    metric: MetricsOption = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help=f"A column for each {FACETS_HELP}. Default: corpus, or the metrics if several.",
        ),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name",
            metavar="NAME=TEXT",
            help="Show a method, corpus or metric as TEXT. Repeatable.",
        ),
    ] = None,
    digits: Annotated[
        int | None,
        typer.Option(min=0, max=8, help="How many decimals. Default: 3, or 1 in percent."),
    ] = None,
    percent: Annotated[bool | None, typer.Option(help="Give scores in percent.")] = None,
    intervals: Annotated[bool | None, typer.Option(help="Show 95% intervals.")] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The caption's first sentence.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give the LaTeX table the label tab:NAME.")
    ] = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
    reference: ReferenceOption = False,
) -> None:
    """Print the table whose rows these arguments of `sb.table` choose, with the shared options."""
    from sudmad_bench.api import tables

    tables.table(
        db,
        **rows,
        experiment=experiment,
        metric=metric or (),
        by=by,
        names=dict(map(_renaming, names or ())),
        digits=digits,
        percent=percent,
        intervals=intervals,
        title=title,
        label=label,
        question=question,
        plugins=plugin or (),
        reference=reference,
    ).print(form)


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the options of `_print_paper_table` in the place of a command's `**shared`."""
    *own, _ = inspect.signature(command).parameters.values()
    _, *shared = inspect.signature(_print_paper_table).parameters.values()
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    return command


@_with_shared_options
def table(
    methods: MethodsOption = None,
    without: WithoutOption = None,
    layout: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.toml",
            help="A file that declares the table, or the name of a table of `reproduce`.",
        ),
    ] = None,
    **shared: Any,
) -> None:
    """Make a paper's table of methods against corpora or metrics, with the best in bold."""
    rows = {"methods": methods or (), "without": without or (), "layout": layout}
    _print_paper_table(rows, **shared)


@_with_shared_options
def ablation(
    method: Annotated[str, typer.Argument(help="A method's name, or the setting to subtract.")],
    **shared: Any,
) -> None:
    """Make a table of each setting's paired difference from a method's default."""
    _print_paper_table({"ablate": method}, **shared)


def _renaming(written: str) -> tuple[str, str]:
    """Split NAME=TEXT at the first sign that is outside the brackets of a setting."""
    match = re.fullmatch(r"((?:\[[^\]]*\]|[^=\[])+)=(.+)", written, re.DOTALL)
    if match is None:
        raise InputError(f"Cannot read --name '{written}'. Write NAME=TEXT, as in nyt=Columnists.")
    return match[1].strip(), match[2].strip()
