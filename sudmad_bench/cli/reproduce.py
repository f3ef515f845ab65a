"""The commands for published work: `suites`, `reproduce` and `solutions`."""

from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.api.notices import tell
from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    Format,
    FormatOption,
    JobsOption,
    PluginOption,
    QuestionOption,
    RetryOption,
    ThreadsOption,
    TrainOption,
)
from sudmad_bench.errors import InputError


def suites(form: FormatOption = Format.TABLE) -> None:
    """List the built-in experiments, for `run SUITE` and `reproduce --suite SUITE`."""
    from sudmad_bench.api.reproduction import suite_table
    from sudmad_bench.report.tables import print_table

    note = "To rank your own method among the built-in ones: sudmad-bench run standard -d NAME"
    print_table(suite_table(), form, notes=[note])


def reproduce(
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.")
    ] = Path("reproduction"),
    quick: Annotated[bool, typer.Option("--quick", help="Use fewer repetitions.")] = False,
    names: Annotated[
        list[str] | None,
        typer.Option("--suite", metavar="SUITE", help="Only this suite. Repeatable."),
    ] = None,
    extras: Annotated[
        bool, typer.Option("--all", help="Also run the suites that read folders which you supply.")
    ] = False,
    question: QuestionOption = Question.NEW_AUTHORS,
    jobs: JobsOption = None,
    threads: ThreadsOption = None,
    retry_failed: RetryOption = False,
    db: DatabaseOption = None,
    check: Annotated[
        bool, typer.Option("--check", help="Recompute FOLDER, and list the figures that differ.")
    ] = False,
    reference: Annotated[
        bool, typer.Option("--reference", help="Use the shipped results, and run no method.")
    ] = False,
) -> None:
    """Run the papers' experiments, and write their tables and charts beside the published ones."""
    from sudmad_bench.api.reproduction import Scope, run_and_compare, run_and_write
    from sudmad_bench.execution.options import RunOptions
    from sudmad_bench.report.tables import print_table

    request = Scope(tuple(names or ()), extras, quick, question)
    options = RunOptions(jobs, retry_failed=retry_failed, threads=threads)
    if not check:
        succeeded = run_and_write(request, folder, db, options, reference=reference)
        raise typer.Exit(0 if succeeded else 1)
    if reference:
        raise InputError("--check runs the methods again, so it cannot go with --reference.")
    differences = run_and_compare(request, folder, db, options)
    if len(differences):
        print_table(differences)
        tell(f"These figures in {folder} differ from the recomputed ones. Run `reproduce` again.")
        raise typer.Exit(1)
    tell(f"Every figure in {folder} came out the same.")


def solutions(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write.")],
    method: Annotated[
        str | None,
        typer.Option(
            "--decomposer",
            "-d",
            metavar="SPEC",
            help="The method. Default: the one that `decompose` uses.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--input",
            "-i",
            metavar="FOLDER",
            help="Answer the problems in this folder, which need no truth.",
        ),
    ] = None,
    n_authors: Annotated[
        int | None,
        typer.Option(
            "--authors",
            metavar="N",
            min=1,
            help="The number of authors, for --input. Default: estimated.",
        ),
    ] = None,
    train: TrainOption = None,
    corpus: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which corpus, if the method ran on several.")
    ] = None,
    count_given: Annotated[
        bool, typer.Option("--count-given", help="Use the trials that were told the author count.")
    ] = False,
    experiment: ExperimentOption = None,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
) -> None:
    """Write a method's answers to PAN problems as solution files, from a run or from --input."""
    from sudmad_bench.api.solutions import write_solutions

    write_solutions(
        folder,
        method,
        source=source,
        n_authors=n_authors,
        train=train,
        plugins=plugin,
        db=db,
        experiment=experiment,
        corpus=corpus,
        count_given=count_given,
    )
