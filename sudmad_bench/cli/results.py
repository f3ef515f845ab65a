"""The commands that read stored results: `leaderboard`, `compare`, `show` and `sql`."""

from typing import Annotated

import typer

from sudmad_bench.analysis.question import Question
from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    Format,
    FormatOption,
    MovedCorpusOption,
    PluginOption,
    QuestionOption,
    ReferenceOption,
    WithoutOption,
)
from sudmad_bench.errors import InputError

MetricsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--metric", metavar="NAME", help="The metric. Default: one that suits the task. Repeatable."
    ),
]
MethodsOption = Annotated[
    list[str] | None,
    typer.Option("--decomposer", "-d", metavar="SPEC", help="Only this method. Repeatable."),
]
FACETS_HELP = (
    "corpus, authors, merge_strategy, merge_label, dataset, part, n_authors,"
    " track, language or genre"
)
ByOption = Annotated[
    list[str] | None, typer.Option("--by", metavar="COLUMN", help=f"Split by {FACETS_HELP}.")
]


def leaderboard(
    experiment: ExperimentOption = None,
    metric: MetricsOption = None,
    by: ByOption = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    methods: MethodsOption = None,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
    without: WithoutOption = None,
    reference: ReferenceOption = False,
) -> None:
    """Rank methods on the problems that they share, by default in the latest experiment."""
    from sudmad_bench.api import results
    from sudmad_bench.report.benchmark.standings import print_leaderboard

    board = results.leaderboard(
        db,
        experiment=experiment,
        metric=metric,
        by=by or (),
        methods=methods or (),
        plugins=plugin or (),
        question=question,
        without=without or (),
        reference=reference,
    )
    print_leaderboard(board, form)


def compare(
    a: Annotated[str, typer.Argument(help="A method, or a revision such as mine@3.")],
    b: Annotated[str, typer.Argument(help="The method to subtract.")],
    experiment: ExperimentOption = None,
    metric: MetricsOption = None,
    by: ByOption = None,
    question: QuestionOption = Question.NEW_AUTHORS,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
    reference: ReferenceOption = False,
) -> None:
    """Test the paired difference between two methods, or two revisions of one."""
    from sudmad_bench.api import results
    from sudmad_bench.report.benchmark.standings import print_comparison

    found = results.compare(
        a,
        b,
        db,
        experiment=experiment,
        metric=metric,
        by=by or (),
        plugins=plugin or (),
        question=question,
        reference=reference,
    )
    print_comparison(found, form)


def show(
    trial: Annotated[int, typer.Argument(help="A trial_id from the results view.")],
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
    errors: Annotated[bool, typer.Option("--errors", help="List the wrong passages.")] = False,
    sentences: Annotated[
        bool, typer.Option("--sentences", help="List every sentence, with its truth and answer.")
    ] = False,
    corpus: MovedCorpusOption = None,
) -> None:
    """Display one trial, with the command that runs it again."""
    from sudmad_bench.api.results import trial_details, trial_sentences
    from sudmad_bench.report.benchmark.trial import print_errors, print_sentences, print_trial

    if errors and sentences:
        raise InputError("--errors cannot go with --sentences, whose `wrong` column marks them.")
    if errors:
        print_errors(trial_details(trial, db), trial_sentences(trial, db, corpus=corpus), form)
    elif sentences:
        print_sentences(trial_sentences(trial, db, corpus=corpus), form)
    else:
        print_trial(trial_details(trial, db), form)


def sql(
    statement: Annotated[str, typer.Argument(help="One SELECT statement.")],
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
    reference: ReferenceOption = False,
) -> None:
    """Run a read-only query. The views are results, history, predicted_runs and true_runs."""
    from sudmad_bench.api import results
    from sudmad_bench.report.tables import print_table

    print_table(results.query(statement, db, reference=reference), form)
