"""The commands `submit` and `site`."""

from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.cli.options import DatabaseOption, PluginOption


def submit(
    method: Annotated[str, typer.Argument(help="A method, as the leaderboard names it.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.json.xz",
            help="The file to write. Default: METHOD.json.xz.",
        ),
    ] = None,
    experiment: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The experiment. Default: standard, or the only one."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Another name for the method.")] = None,
    citation: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="What to cite. Default: what the method declares."),
    ] = None,
    missing_as_failed: Annotated[
        bool, typer.Option("--missing-as-failed", help="Count a problem not run as a failure.")
    ] = False,
    plugin: PluginOption = None,
    db: DatabaseOption = None,
) -> None:
    """Write a method's answers on a suite as a small file, for a results site."""
    from sudmad_bench.api import submissions

    submissions.submit(
        method,
        db,
        path=output,
        experiment=experiment,
        name=name,
        citation=citation,
        missing_as_failed=missing_as_failed,
        plugins=plugin or (),
    )


def site(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="The folder of submitted files. Without it, only built-in methods are shown."
        ),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.")
    ] = Path("site"),
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The suite. Default: that of the files, or standard."),
    ] = None,
) -> None:
    """Check and score submitted files, and write a static site with the reference results."""
    from sudmad_bench.api.submissions import build_site

    build_site(folder, output, suite=suite)
