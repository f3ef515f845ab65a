"""`table` and `ablation`."""

import re
from typing import Annotated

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


def table(
    experiment: ExperimentOption = None,
    metric: MetricsOption = None,
    by: ByOption = None,
    methods: MethodsOption = None,
    without: WithoutOption = None,
    layout: Annotated[
        str | None,
        typer.Option(metavar="FILE.toml", help="A declared table, or one of `reproduce`'s."),
    ] = None,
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
    """Make a paper's table of methods against corpora or metrics, with the best in bold."""
    from sudmad_bench import api
    from sudmad_bench.report.paper.tables import print_paper_table

    made = api.table(
        db,
        experiment=experiment,
        metric=metric or (),
        by=by,
        methods=methods or (),
        without=without or (),
        layout=layout,
        names=dict(map(_renaming, names or ())),
        digits=digits,
        percent=percent,
        intervals=intervals,
        title=title,
        label=label,
        question=question,
        plugins=plugin or (),
    )
    print_paper_table(made, form)


def ablation(
    method: Annotated[str, typer.Argument(help="A method's name, or the setting to subtract.")],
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
    """Make a table of each setting's paired difference from a method's default."""
    from sudmad_bench import api
    from sudmad_bench.report.paper.tables import print_paper_table

    made = api.ablation(
        method,
        db,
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
    )
    print_paper_table(made, form)


def _renaming(written: str) -> tuple[str, str]:
    # A setting's own signs are inside its brackets.
    match = re.fullmatch(r"((?:\[[^\]]*\]|[^=\[])+)=(.+)", written, re.DOTALL)
    if match is None:
        raise InputError(f"Cannot read --name '{written}'. Write NAME=TEXT, as in nyt=Columnists.")
    return match[1].strip(), match[2].strip()
