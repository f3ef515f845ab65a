"""`verify` and `cite`."""

from typing import Annotated

import typer

from sudmad_bench.cli.options import (
    CatalogueOption,
    DatabaseOption,
    Format,
    FormatOption,
    JobsOption,
    PluginOption,
    ThreadsOption,
    TimeoutOption,
)
from sudmad_bench.errors import InputError

OneExperiment = Annotated[
    str | None, typer.Option("--experiment", metavar="NAME", help="Needed if there are several.")
]


def verify(
    experiment: OneExperiment = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Only N trials, spread over the methods.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Draws the sample.")] = 0,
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
    from sudmad_bench import api
    from sudmad_bench.report.benchmark.review import print_verification

    moved = [written.partition("=") for written in corpus or ()]
    if not all(path for _, _, path in moved):
        raise InputError("Write --corpus NAME=PATH, with the name that the experiment has for it.")
    found = api.verify(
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
    experiment: OneExperiment = None,
    plugin: PluginOption = None,
    catalogue: CatalogueOption = None,
    db: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Print the citations for the methods and corpora that an experiment used."""
    from sudmad_bench import api
    from sudmad_bench.report.benchmark.review import print_citations

    found = api.cite(db, experiment=experiment, plugins=plugin or (), catalogue=catalogue)
    print_citations(found, form)
