"""`plugins`: listing components, starting a new one, and checking it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.api.notices import load_registry, tell
from sudmad_bench.cli.options import Format, FormatOption, PluginOption

app = typer.Typer(no_args_is_help=True, help="List, start and check plugins.")


class Kind(StrEnum):
    """The kinds of component, as `--kind` takes them."""

    DECOMPOSER = "decomposer"
    MERGE = "merge"
    METRIC = "metric"
    LOADER = "loader"


KindFilter = Annotated[
    Kind | None, typer.Option("--kind", case_sensitive=False, help="Only this kind of component.")
]


@app.command("list")
def list_components(
    name: Annotated[str | None, typer.Argument(help="A component to explain.")] = None,
    kind: KindFilter = None,
    plugin: PluginOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List every component, or explain one's parameters."""
    from sudmad_bench.report.components import print_component, print_components

    registry = load_registry(plugin)
    if name is None:
        print_components(registry, kind, form)
    else:
        print_component(registry, name, kind, form)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The component's name, and its new folder's.")],
    kind: Annotated[
        Kind, typer.Option("--kind", case_sensitive=False, help="The kind of component to write.")
    ] = Kind.DECOMPOSER,
    trained: Annotated[
        bool, typer.Option("--trained", help="Write a method that learns from labelled problems.")
    ] = False,
) -> None:
    """Write an installable package with a working component and its test."""
    from sudmad_bench.plugin.scaffold import write_package

    for path in write_package(name, kind, Path(), load_registry(None), trained):
        print(path)
    tell(f"Next: pip install -e ./{name}")


@app.command()
def check(
    name: Annotated[str, typer.Argument(help="The component, or NAME[parameter=value].")],
    sample: Annotated[
        list[Path] | None,
        typer.Option("--sample", metavar="PATH", help="What a loader should read. Repeatable."),
    ] = None,
    kind: KindFilter = None,
    plugin: PluginOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Try a component on made-up inputs. The exit status is 1 if it fails a check."""
    from sudmad_bench.plugin.specs import parse_spec
    from sudmad_bench.report.components import find_component, print_outcomes
    from sudmad_bench.testing import run_checks

    registry = load_registry(plugin)
    declared = find_component(registry, parse_spec(name).name, kind)
    outcomes = run_checks(registry.create_one(declared.kind, name), sample=sample or ())
    print_outcomes(outcomes, form)
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)
