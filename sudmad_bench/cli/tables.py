"""The commands that make a paper's tables: `table` and `ablation`."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    Format,
    FormatOption,
    PluginOption,
    QuestionOption,
    WithoutOption,
)
from sudmad_bench.cli.results import FACETS_HELP, MethodsOption, MetricsOption
from sudmad_bench.errors import InputError

ByOption = Annotated[
    str | None,
    typer.Option(
        "--by",
        metavar="COLUMN",
        help=f"A column for each {FACETS_HELP}. Default: corpus, or the metrics if several.",
    ),
]
NamesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--name", metavar="NAME=TEXT", help="Show a method, corpus or metric as TEXT. Repeatable."
    ),
]
DigitsOption = Annotated[
    int | None, typer.Option("--digits", min=0, max=8, help="Decimals. Default: 3; 1 in percent.")
]
PercentOption = Annotated[
    bool | None, typer.Option("--percent/--no-percent", help="Give scores in percent.")
]
IntervalsOption = Annotated[
    bool | None, typer.Option("--intervals/--no-intervals", help="Show 95% intervals.")
]
TitleOption = Annotated[
    str | None, typer.Option("--title", metavar="TEXT", help="The caption's first sentence.")
]
LabelOption = Annotated[
    str | None, typer.Option("--label", metavar="NAME", help="LaTeX's label is tab:NAME.")
]


def _print_paper_table(
    rows: dict[str, Any],
    /,
    experiment: ExperimentOption = None,
    metric: MetricsOption = None,
    by: ByOption = None,
    names: NamesOption = None,
    digits: DigitsOption = None,
    percent: PercentOption = None,
    intervals: IntervalsOption = None,
    title: TitleOption = None,
    label: LabelOption = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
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
        typer.Option(metavar="FILE.toml", help="A declared table, or one of `reproduce`'s."),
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
