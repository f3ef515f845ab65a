"""The commands `verify`, `cite`, `problems export` and `predictions import`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.api.notices import tell
from sudmad_bench.cli.options import (
    CatalogueOption,
    DatabaseOption,
    Format,
    FormatOption,
    JobsOption,
    MovedCorpusOption,
    PluginOption,
    ThreadsOption,
    TimeoutOption,
)
from sudmad_bench.cli.run import finish
from sudmad_bench.errors import InputError

problems = typer.Typer(no_args_is_help=True, help="Give an experiment's problems to any program.")
predictions = typer.Typer(no_args_is_help=True, help="Score the answers of any program.")

CitationFormat = StrEnum("CitationFormat", ["bibtex", *Format])  # type: ignore[misc]
TheExperiment = Annotated[
    str, typer.Option("--experiment", metavar="NAME", help="An experiment that has been run.")
]
OneExperiment = Annotated[
    str | None,
    typer.Option(
        "--experiment", metavar="NAME", help="The experiment. Needed if there are several."
    ),
]


def verify(
    experiment: OneExperiment = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Only N trials, spread over the methods.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed that draws the sample.")] = 0,
    methods: Annotated[
        list[str] | None,
        typer.Option("--decomposer", "-d", metavar="NAME", help="Only this method. Repeatable."),
    ] = None,
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATH", help="Where a corpus is now. Repeatable."),
    ] = None,
    plugin: PluginOption = None,
    catalogue: CatalogueOption = None,
    jobs: JobsOption = None,
    threads: ThreadsOption = None,
    timeout: TimeoutOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Compute stored trials again, change nothing, and explain each difference."""
    from sudmad_bench.api import review
    from sudmad_bench.report.benchmark.summaries import print_verification

    moved = [written.partition("=") for written in corpus or ()]
    if not all(path for _, _, path in moved):
        raise InputError("Write --corpus NAME=PATH, with the name that the experiment has for it.")
    found = review.verify(
        db,
        experiment=experiment,
        sample=sample,
        seed=seed,
        methods=methods or (),
        corpora={name: path for name, _, path in moved},
        plugins=plugin or (),
        catalogue=catalogue,
        jobs=jobs,
        threads=threads,
        timeout=timeout,
    )
    print_verification(found, form)
    raise typer.Exit(0 if found.attrs["verified"] else 1)


def cite(
    experiment: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this experiment. Repeatable. Default: all."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--decomposer", "-d", metavar="NAME", help="Cite this method, with no database."
        ),
    ] = None,
    plugin: PluginOption = None,
    catalogue: CatalogueOption = None,
    db: DatabaseOption = None,
    form: Annotated[
        CitationFormat, typer.Option("--format", case_sensitive=False, help="How to print them.")
    ] = CitationFormat["bibtex"],
) -> None:
    """Write BibTeX for this project, and for the methods and corpora that experiments used."""
    from sudmad_bench.api import review
    from sudmad_bench.report.tables import print_table, write_out

    found = review.cite(
        db, experiment=experiment, methods=methods or (), plugins=plugin or (), catalogue=catalogue
    )
    if form == "bibtex":
        write_out(found.attrs["bibtex"])
    else:
        print_table(found if form in ("csv", "json") else found.drop(columns="bibtex"), form)


@problems.command("export")
def export_problems(
    experiment: TheExperiment,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.jsonl", help="The file to write.")
    ],
    corpus: MovedCorpusOption = None,
    db: DatabaseOption = None,
) -> None:
    """Write a line for each problem, with all that a decomposer sees and no truth."""
    from sudmad_bench.api import exchange

    exchange.export_problems(output, db, experiment=experiment, corpus=corpus)


@predictions.command("import")
def import_predictions(
    file: Annotated[Path, typer.Argument(help="JSON Lines, each with `id` and `labels`.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="What tables will call it.")],
    experiment: TheExperiment,
    malformed_as_failed: Annotated[
        bool, typer.Option("--malformed-as-failed", help="Count a malformed answer as a failure.")
    ] = False,
    corpus: MovedCorpusOption = None,
    plugin: PluginOption = None,
    jobs: JobsOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Check, store and score answers. A problem with none counts as a failure."""
    from sudmad_bench.api.results import leaderboard
    from sudmad_bench.execution.options import RunOptions
    from sudmad_bench.report.benchmark.summaries import describe_import
    from sudmad_bench.review.importing import import_answers

    options = RunOptions(jobs)
    done = import_answers(
        file, db, method, experiment, corpus, plugin or (), malformed_as_failed, options
    )
    tell(*describe_import(experiment, done))
    board = partial(leaderboard, db, experiment=experiment, plugins=done.plugin_files)
    finish(board, form, done.summary.succeeded)
