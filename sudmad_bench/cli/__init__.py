"""The `sudmad-bench` command. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from sudmad_bench.cli import (
    corpora,
    db,
    documents,
    exchange,
    plugins,
    reports,
    reproduce,
    results,
    review,
    run,
    tables,
)
from sudmad_bench.cli.options import tell
from sudmad_bench.cli.repeats import NoticingRepeats
from sudmad_bench.errors import InputError
from sudmad_bench.support.collector import collecting_rarely

app = typer.Typer(
    cls=NoticingRepeats,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(documents.decompose)
app.command()(documents.cluster)
app.add_typer(plugins.app, name="plugins")
for command in (
    run.run,
    results.leaderboard,
    results.compare,
    tables.table,
    tables.ablation,
    results.show,
    results.sql,
    run.rescore,
    review.verify,
    review.cite,
    reports.report,
    reports.export,
    reproduce.suites,
    reproduce.reproduce,
    reproduce.solutions,
):
    app.command()(command)
app.add_typer(exchange.problems, name="problems")
app.add_typer(exchange.predictions, name="predictions")
app.add_typer(db.app, name="db")
app.add_typer(corpora.app, name="corpora")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("sudmad-bench"))
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find who wrote which sentence, with no training data, and benchmark the methods that do."""


class _Notices(logging.Handler):
    """What the readers and the built-in loaders log, such as a guessed encoding."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def main() -> None:
    logging.getLogger("sudmad_bench.text").handlers = [_Notices()]
    atexit.register(gc.freeze)  # Or Python searches every library's objects as it exits.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with collecting_rarely():
            app(prog_name="sudmad-bench")
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
