"""What `plugins list` and `plugins check` print."""

import inspect
import types
import typing
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pandas as pd
from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from sudmad_bench.components import KINDS, Component, TrainedDecomposer
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.parameters import default_parameters, explanations
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import write_value
from sudmad_bench.report.escaping import for_terminal
from sudmad_bench.report.tables import print_table

if TYPE_CHECKING:
    from sudmad_bench.testing import Outcome

_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def find_component(registry: Registry, name: str, kind: str | None) -> type[Component]:
    """Return the class of this name, of whichever kind it is."""
    declared = _declared(registry, kind)
    found = [each for each in declared if each.name.casefold() == name.casefold()]
    if not found:
        raise unknown_name(kind or "component", name, [each.name for each in declared])
    if len(found) > 1:
        kinds = " and a ".join(each.kind for each in found)
        raise InputError(f"'{name}' is a {kinds}. Choose one with --kind.")
    return found[0]


def print_components(registry: Registry, kind: str | None, form: str) -> None:
    """Print every component of one kind, or of all, with its description and defaults."""
    rows = [_row(registry, declared) for declared in _declared(registry, kind)]
    if form != "table":
        print_table(pd.DataFrame(rows), form)
        return
    # Descriptions and parameters are too long to stand in columns.
    console, heading = Console(), None
    for row in rows:
        if row["kind"] != heading:
            heading = row["kind"]
            console.print(Text(f"{heading.upper()}S", style="bold underline"))
        console.print(Padding(_title(row), (0, 0, 0, 2), expand=False))
        for line, style in ((row["description"], ""), (row["parameters"], "cyan")):
            if line:
                text = Text(for_terminal(line), style=style)
                console.print(Padding(text, (0, 0, 0, 6), expand=False))
    print("\n`plugins list NAME` explains a component's parameters.")


def print_component(registry: Registry, name: str, kind: str | None, form: str) -> None:
    """Print one component's documentation, and a table of its parameters."""
    declared = find_component(registry, name, kind)
    hints = _hints(declared)
    defaults = _written_defaults(declared)
    rows = [
        (parameter, defaults[parameter], _allowed(hints.get(parameter, Any)), meaning)
        for parameter, meaning in explanations(declared).items()
    ]
    if form == "table":
        Console().print(_title(_row(registry, declared)))
        print(for_terminal(inspect.cleandoc(declared.__doc__ or "")), end="\n\n")
        if not rows:
            print(f"This {declared.kind} has no parameters.")
            return
    print_table(pd.DataFrame(rows, columns=["parameter", "default", "values", "meaning"]), form)


def print_outcomes(outcomes: Sequence["Outcome"], form: str) -> None:
    """Print the outcome of each check of a plugin, and their tally."""
    statuses = Counter(outcome.status for outcome in outcomes)
    tally = ", ".join(f"{count} {status}" for status, count in statuses.items())
    print_table(pd.DataFrame(map(asdict, outcomes)), form, notes=[f"\n{tally}."])


def _declared(registry: Registry, kind: str | None) -> list[type[Component]]:
    """Return the registered classes of one kind, or of all."""
    kinds = [kind] if kind else sorted(KINDS)
    return [declared for each in kinds for declared in registry.classes(each).values()]


def _row(registry: Registry, declared: type[Component]) -> dict[str, Any]:
    """Describe a component as a row of `plugins list`."""
    defaults = _written_defaults(declared)
    return {
        "kind": declared.kind,
        "name": declared.name,
        "version": str(declared.version),
        "package": registry.origin(declared),
        "reconstruction": getattr(declared, "reconstruction", False),
        "estimates_count": getattr(declared, "estimates_count", False),
        "description": declared.description(),
        "parameters": ", ".join(f"{name}={value}" for name, value in defaults.items()),
        "trained": issubclass(declared, TrainedDecomposer),
    }


def _title(row: dict[str, Any]) -> Text:
    """Return a component's heading: its name, tags, version and package."""
    tags = [(name, name) for name in ("reconstruction", "trained")]
    tags.append(("estimates_count", "estimates the count"))
    return Text.assemble(
        (row["name"], "bold"),
        *(f" [{tag}]" for column, tag in tags if row[column]),
        (for_terminal(f"  version {row['version']}, {row['package']}"), "dim"),
    )


def _written_defaults(declared: type[Component]) -> dict[str, str]:
    """Return each parameter's default as a user would type it."""
    values = to_jsonable_python(default_parameters(declared), fallback=repr)
    return {
        name: write_value(values[name]) if name in values else "(required)"
        for name in explanations(declared)
    }


def _hints(declared: type[Component]) -> dict[str, Any]:
    """Return the types of a component's parameters, with their bounds."""
    try:
        return typing.get_type_hints(declared, include_extras=True)
    except NameError as error:
        raise InputError(f"{declared.name}: cannot read its parameters' types: {error}") from error


def _allowed(hint: Any) -> str:
    """Write a parameter's type in the notation in which a user would type its values."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        bounds = [
            f"{sign} {getattr(note, field)}"
            for note in arguments[1:]
            for field, sign in _BOUNDS.items()
            if getattr(note, field, None) is not None
        ]
        return f"{_allowed(arguments[0])} {', '.join(bounds)}".strip()
    if origin is Literal:
        return " or ".join(map(write_value, arguments))
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(_allowed, arguments))
    if origin in (tuple, list):
        return f"({', '.join(map(_allowed, arguments))})"
    return {types.NoneType: "none", ...: "..."}.get(hint) or getattr(hint, "__name__", str(hint))
