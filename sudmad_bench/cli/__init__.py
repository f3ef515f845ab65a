"""The `sudmad-bench` command. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sudmad_bench.api.notices import tell
from sudmad_bench.cli import (
    corpora,
    db,
    documents,
    history,
    plugins,
    reports,
    reproduce,
    results,
    review,
    run,
    submissions,
)
from sudmad_bench.errors import InputError
from sudmad_bench.support.collector import collecting_rarely
from sudmad_bench.support.kernels import numba_environment


class _RefusingRepeats(TyperGroup):
    """The outermost group, which refuses an option of one value that is given twice."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Find the command, and check its options before it runs."""
        resolved = super().resolve_command(ctx, args)
        _, command, rest = resolved
        for name in repeated_options(command, ctx, rest) if command else ():
            raise InputError(f"{name} takes one value here, and was given several. Give it once.")
        return resolved


def repeated_options(command: Any, parent: Any, args: list[str]) -> Iterator[str]:
    """Yield each option of one value that the arguments repeat, for a command or one below it."""
    # Resilient, so that any other mistake gets its usual message from the real parse.
    context = command.context_class(command, parent=parent, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and not (option.multiple or option.is_flag):
            yield max(option.opts, key=len)
    if rest and (inner := getattr(command, "commands", {}).get(rest[0])):
        yield from repeated_options(inner, context, rest[1:])


app = typer.Typer(
    cls=_RefusingRepeats,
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
    history.history,
    history.diff,
    history.restore,
    reports.table,
    reports.ablation,
    results.show,
    results.sql,
    run.rescore,
    run.withdraw,
    review.verify,
    review.cite,
    reports.report,
    reports.export,
    submissions.submit,
    submissions.site,
    reproduce.suites,
    reproduce.reproduce,
    reproduce.solutions,
):
    app.command()(command)
app.add_typer(review.problems, name="problems")
app.add_typer(review.predictions, name="predictions")
app.add_typer(db.app, name="db")
app.add_typer(corpora.app, name="corpora")


def _print_version(wanted: bool) -> None:
    """Print the version and exit, if that was asked for."""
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
    """Find who wrote which sentence, with no training data, and benchmark the methods that do.

    Divide a text with `decompose FILE`. Rank a method of yours with `run standard -d NAME`.
    """


class _Notices(logging.Handler):
    """Tells what the readers and the built-in loaders log, such as a guessed encoding."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print one record on standard error."""
        tell(record.getMessage())


def main() -> None:
    """Run the command, and turn bad input into one message and exit status 2."""
    logging.getLogger("sudmad_bench.text").handlers = [_Notices()]
    os.environ.update(numba_environment())  # This process is ours, as a worker is.
    atexit.register(gc.freeze)  # Or Python searches every library's objects as it exits.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with collecting_rarely():
            app(prog_name="sudmad-bench")
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
