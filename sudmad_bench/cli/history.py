"""The commands on a method's revisions: `history`, `diff` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.cli.options import (
    DatabaseOption,
    ExperimentOption,
    Format,
    FormatOption,
    MetricOption,
    PluginOption,
)

RevisionArgument = Annotated[str, typer.Argument(help="A method and its revision, as in mine@3.")]


def history(
    method: Annotated[str, typer.Argument(help="A method's name.")],
    experiment: ExperimentOption = None,
    metric: MetricOption = None,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the revisions of a method's code, with what changed in each and how it scored."""
    from sudmad_bench.api import history
    from sudmad_bench.report.benchmark.standings import print_history

    found = history.history(method, db, experiment=experiment, metric=metric, plugins=plugin or ())
    print_history(found, form)


def diff(
    old: RevisionArgument,
    new: Annotated[
        str | None, typer.Argument(help="The later revision. Default: the one run last.")
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Show what changed in your method's source between two revisions."""
    from sudmad_bench.api import history
    from sudmad_bench.report.tables import write_out

    changes = history.diff(old, new, db)
    write_out(changes, [] if changes else ["The two have the same code."])


def restore(
    revision: RevisionArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Where to write. Default: a folder named after it.",
        ),
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Write the source of an earlier revision of your method into a folder."""
    from sudmad_bench.api import history

    history.restore(revision, output, db)
