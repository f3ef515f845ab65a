"""`problems export` and `predictions import`."""

from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.cli.options import (
    DatabaseOption,
    Format,
    FormatOption,
    JobsOption,
    MovedCorpusOption,
    PluginOption,
    tell,
)
from sudmad_bench.errors import InputError

problems = typer.Typer(no_args_is_help=True, help="Give an experiment's problems to any program.")
predictions = typer.Typer(no_args_is_help=True, help="Score the answers of any program.")

TheExperiment = Annotated[
    str, typer.Option("--experiment", metavar="NAME", help="An experiment that has been run.")
]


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
    from sudmad_bench import api
    from sudmad_bench.report.benchmark.wording import count

    written = api.export_problems(output, db, experiment=experiment, corpus=corpus)
    tell(f"Wrote {count(written, 'problem')} to {output}.")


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
    from sudmad_bench import api
    from sudmad_bench.execution.options import RunOptions
    from sudmad_bench.report.benchmark.standings import print_leaderboard
    from sudmad_bench.report.benchmark.summaries import describe_import
    from sudmad_bench.review.answers import read_answers
    from sudmad_bench.review.importing import import_answers
    from sudmad_bench.store.lifecycle import open_database

    with open_database(db) as database:
        done = import_answers(
            database,
            read_answers(file),
            method,
            experiment,
            corpus=corpus,
            plugins=plugin or (),
            malformed_as_failed=malformed_as_failed,
            options=RunOptions(jobs),
        )
    tell("\n".join(describe_import(experiment, done)))
    try:
        board = api.leaderboard(db, experiment=experiment, plugins=done.plugin_files)
        print_leaderboard(board, form)
    except InputError as error:
        # The answers are stored, so this is no bad input.
        tell(f"No leaderboard: {error}")
    raise typer.Exit(0 if done.summary.succeeded else 1)
