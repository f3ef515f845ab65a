"""The commands `run` and `rescore`."""

from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.api.notices import tell
from sudmad_bench.cli.options import (
    CatalogueOption,
    DaskOption,
    DatabaseOption,
    Format,
    FormatOption,
    JobsOption,
    MemoryOption,
    PluginOption,
    QuestionOption,
    RetryOption,
    ThreadsOption,
    TimeoutOption,
    TrainOption,
)
from sudmad_bench.errors import InputError


def _repeatable(*flags: str, metavar: str, help: str) -> typer.models.OptionInfo:
    """Return an option that may be given several times."""
    option: typer.models.OptionInfo = typer.Option(
        *flags, metavar=metavar, help=f"{help} Repeatable."
    )
    return option


def run(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SUITE | FILE.toml]",
            help="A built-in suite or an experiment file. Options override it.",
        ),
    ] = None,
    corpus: Annotated[
        list[str] | None, _repeatable("--corpus", metavar="NAME|PATH", help="A corpus.")
    ] = None,
    authors: Annotated[
        list[str] | None,
        _repeatable("--authors", metavar="A,B", help="A group to merge. Default: all."),
    ] = None,
    group_size: Annotated[
        list[int] | None,
        _repeatable("--group-size", metavar="N", help="Every combination of N authors."),
    ] = None,
    max_groups: Annotated[
        int | None, typer.Option(metavar="N", help="Draw at most N combinations of each size.")
    ] = None,
    parts: Annotated[
        list[str] | None,
        _repeatable("--part", metavar="NAME", help="A ready-made problem, or a folder of them."),
    ] = None,
    track: Annotated[
        list[str] | None, _repeatable("--track", metavar="NAME", help="Only this track.")
    ] = None,
    language: Annotated[
        list[str] | None, _repeatable("--language", metavar="CODE", help="Only this language.")
    ] = None,
    merge: Annotated[
        list[str] | None, _repeatable("--merge", metavar="SPEC", help="A merge strategy.")
    ] = None,
    decomposers: Annotated[
        list[str] | None,
        _repeatable("--decomposer", "-d", metavar="SPEC", help="NAME, or a grid: NAME[a=1,2,b=x]."),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        _repeatable("--metric", metavar="SPEC", help="A metric besides the usual ones."),
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="How many times to merge each group of authors.")
    ] = None,
    repetition: Annotated[
        int | None, typer.Option(metavar="R", help="Only this repetition, counted from 0.")
    ] = None,
    withhold_count: Annotated[
        bool, typer.Option("--withhold-count", help="Do not tell methods the number of authors.")
    ] = False,
    train: TrainOption = None,
    hold_out: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Keep this share of the authors for a test, and choose settings on the rest.",
        ),
    ] = None,
    tune_by: Annotated[
        str | None,
        typer.Option(
            metavar="METRIC",
            help="The metric by which --hold-out chooses. Default: the task's own.",
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The experiment to store the trials under.")
    ] = None,
    join: Annotated[
        str | None,
        typer.Option(
            "--experiment", metavar="NAME", help="Run on exactly this stored experiment's problems."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The seed from which all others are derived. Default: 0.")
    ] = None,
    plugin: PluginOption = None,
    catalogue: CatalogueOption = None,
    jobs: JobsOption = None,
    threads: ThreadsOption = None,
    timeout: TimeoutOption = None,
    memory_limit: MemoryOption = None,
    force: Annotated[bool, typer.Option("--force", help="Compute stored trials again.")] = False,
    retry_failed: RetryOption = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan, and run nothing.")
    ] = False,
    dask: DaskOption = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Run an experiment and print its leaderboard. The default is the suite `quick`, offline.

    To rank a method of yours on the standard benchmark: run standard -d NAME
    """
    from sudmad_bench.api import running
    from sudmad_bench.api.results import leaderboard_of_run
    from sudmad_bench.execution.options import RunOptions
    from sudmad_bench.experiment.definition import load_experiment
    from sudmad_bench.report.tables import print_table

    options = RunOptions(jobs, timeout, memory_limit, force, retry_failed, dask, threads)
    flags = {
        "corpus": corpus,
        # A trailing comma keeps each flag a group of its own, even of one author.
        "authors": [f"{group}," for group in authors] if authors else None,
        "group_size": group_size,
        "max_groups": max_groups,
        "parts": parts,
        "track": track,
        "language": language,
        "merge": merge,
        "decomposers": decomposers,
        "metrics": metrics,
        "repeats": repeats,
        "repetition": repetition,
        "withhold_count": withhold_count or None,
        "train": train,
        "hold_out": hold_out,
        "tune_by": tune_by,
        "name": name,
        "join": join,
        "seed": seed,
        "plugins": plugin,
        "catalogue": catalogue,
    }
    given = {flag: value for flag, value in flags.items() if value is not None}
    experiment = load_experiment(source, **given)
    if dry_run:
        table, total = running.dry_run(experiment, db, options)
        print_table(table, form, notes=[total])
        return
    plan, summary = running.run_experiment(experiment, db, options)
    finish(lambda: leaderboard_of_run(plan, summary, db, question), form, summary.succeeded)


def finish(leaderboard: Callable[[], Any], form: Format, succeeded: bool) -> NoReturn:
    """Print the leaderboard of work that has been stored, and exit with that work's status."""
    from sudmad_bench.report.benchmark.standings import print_leaderboard

    try:
        print_leaderboard(leaderboard(), form)
    except InputError as error:
        # The work itself is over and stored, so this is no bad input.
        tell(f"No leaderboard: {error}")
    raise typer.Exit(0 if succeeded else 1)


def rescore(
    metrics: Annotated[list[str], _repeatable("--metric", metavar="SPEC", help="The metric.")],
    experiment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this experiment. Default: all.")
    ] = None,
    plugin: PluginOption = None,
    jobs: JobsOption = None,
    db: DatabaseOption = None,
) -> None:
    """Apply a new or edited metric to stored labels, without running any method again."""
    from sudmad_bench.api.running import apply_metrics

    summary = apply_metrics(metrics, db, experiment, plugin or (), jobs)
    raise typer.Exit(0 if summary.succeeded else 1)


def withdraw(
    experiment: Annotated[str, typer.Option(metavar="NAME", help="The experiment to change.")],
    method: Annotated[
        list[str] | None,
        _repeatable("--method", "-d", metavar="NAME", help="A method, or one setting of it."),
    ] = None,
    corpus: Annotated[
        list[str] | None, _repeatable("--corpus", metavar="NAME", help="A corpus.")
    ] = None,
    part: Annotated[
        list[str] | None,
        _repeatable("--part", metavar="NAME", help="A ready-made problem, or a folder of them."),
    ] = None,
    authors: Annotated[
        list[str] | None, _repeatable("--authors", metavar="A,B", help="A group of authors.")
    ] = None,
    track: Annotated[
        list[str] | None, _repeatable("--track", metavar="NAME", help="A track.")
    ] = None,
    language: Annotated[
        list[str] | None, _repeatable("--language", metavar="CODE", help="A language.")
    ] = None,
    merge: Annotated[
        list[str] | None,
        _repeatable("--merge", metavar="NAME", help="A merge strategy, or one setting of it."),
    ] = None,
    repetition: Annotated[
        list[int] | None, _repeatable("--repetition", metavar="R", help="A repetition, from 0.")
    ] = None,
    seed: Annotated[
        list[int] | None, _repeatable("--seed", metavar="N", help="A base seed.")
    ] = None,
    problem: Annotated[
        list[int] | None, _repeatable("--problem", metavar="ID", help="A problem_id.")
    ] = None,
    trial: Annotated[
        list[int] | None, _repeatable("--trial", metavar="ID", help="A trial_id.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Put withdrawn trials back.")] = False,
    db: DatabaseOption = None,
) -> None:
    """Take the trials that match every option out of an experiment. Nothing is deleted."""
    from sudmad_bench.api import withdrawing

    withdrawing.withdraw(
        experiment,
        db,
        undo=undo,
        method=method,
        corpus=corpus,
        part=part,
        authors=authors,
        track=track,
        language=language,
        merge=merge,
        repetition=repetition,
        seed=seed,
        problem=problem,
        trial=trial,
    )
