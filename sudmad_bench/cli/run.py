"""`run` and `rescore`."""

from typing import Annotated

import typer

from sudmad_bench.analysis.question import Question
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
    ThreadsOption,
    TimeoutOption,
    TrainOption,
    load_registry,
    tell,
)
from sudmad_bench.errors import InputError


def _repeatable(*flags: str, metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        *flags, metavar=metavar, help=f"{help} Repeatable."
    )
    return option


def run(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SUITE | FILE.toml]", help="Flags override what it says."),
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
    repeats: Annotated[int | None, typer.Option(metavar="N", help="Merges of each group.")] = None,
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
            help="Keep this share of the authors for a test of the settings that win on the rest.",
        ),
    ] = None,
    tune_by: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="What chooses them. Default: one that suits the task."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The experiment to store the trials under.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The base of all seeds. Default: 0.")] = None,
    plugin: PluginOption = None,
    catalogue: CatalogueOption = None,
    jobs: JobsOption = None,
    threads: ThreadsOption = None,
    timeout: TimeoutOption = None,
    memory_limit: MemoryOption = None,
    force: Annotated[bool, typer.Option("--force", help="Compute stored trials again.")] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Compute failed and timed-out trials again.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan, and run nothing.")
    ] = False,
    dask: DaskOption = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Run an experiment and print its leaderboard. With no argument, the offline quick suite."""
    from sudmad_bench import api
    from sudmad_bench.api.tuning import Tuning
    from sudmad_bench.execution.coordinator import carry_out, still_to_do
    from sudmad_bench.execution.options import RunOptions
    from sudmad_bench.experiment.definition import load_experiment
    from sudmad_bench.experiment.plan import make_plan
    from sudmad_bench.report.benchmark.standings import print_leaderboard
    from sudmad_bench.report.benchmark.summaries import (
        describe_plan,
        describe_run,
        describe_training,
        warnings_about,
    )
    from sudmad_bench.report.common.tables import print_table

    options = RunOptions(jobs, timeout, memory_limit, force, retry_failed, dask, threads)
    flags = {
        "corpus": corpus,
        # A trailing comma keeps each flag a group of its own, even of one author.
        "authors": [f"{group}," for group in authors] if authors else None,
        "group_size": group_size,
        "max_groups": max_groups,
        "parts": parts,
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
        "seed": seed,
        "plugins": plugin,
        "catalogue": catalogue,
    }
    given = {flag: value for flag, value in flags.items() if value is not None}
    experiment = load_experiment(source, **given)
    tuning = Tuning.planned(experiment)
    plan = tuning.development if tuning else make_plan(experiment)
    for message in warnings_about(plan):
        tell(f"Warning: {message}")
    for message in tuning.describe() if tuning else ():
        tell(message)
    for message in describe_training(tuning.test if tuning else plan):
        tell(message)
    if dry_run:
        to_do = still_to_do(plan, db, options)
        total = f"Experiment {plan.name}: {len(plan):,} trials, of which {len(to_do):,} would run."
        if tuning:
            total += f" Then each chosen setting meets {len(tuning.test.problems):,} test problems."
        print_table(describe_plan(plan, to_do), form, notes=[total])
        return
    if tuning:
        plan, summary = tuning.carry_out(db, options, tell)
    else:
        summary = carry_out(plan, db, options)
    tell("\n".join(describe_run(plan.name, summary)))
    try:
        print_leaderboard(api.leaderboard_of_run(plan, summary, db, question), form)
    except InputError as error:
        # The run itself is over and stored, so this is no bad input.
        tell(f"No leaderboard: {error}")
    raise typer.Exit(0 if summary.succeeded else 1)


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
    from sudmad_bench.execution import rescoring
    from sudmad_bench.execution.options import RunOptions
    from sudmad_bench.report.benchmark.summaries import changes_in, problems_in

    summary = rescoring.rescore(metrics, load_registry(plugin), db, experiment, RunOptions(jobs))
    done = f"Scored {summary.computed:,} trials."
    tell("\n".join([done, *changes_in(summary), *problems_in(summary)]))
    raise typer.Exit(0 if summary.succeeded else 1)
