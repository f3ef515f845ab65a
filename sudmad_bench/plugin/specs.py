"""The notation for a component with a grid of parameters: `name[threshold=5,15,fold=true]`."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sudmad_bench.components import Component
from sudmad_bench.errors import InputError

_SPEC = re.compile(r"\s*([^\[\]]+?)\s*(?:\[(.*)\]\s*)?", re.DOTALL)
_QUOTED = r"""["](?:[^"\\]|\\.)*"|(?<![^=,;(\s])'[^']*'(?=\s*(?:[,;)]|$))"""
# An atomic group, since Python 3.11.2 mistakes the possessive form.
_ITEM = re.compile(rf"""(?:{_QUOTED}|\((?>(?:{_QUOTED}|[^()"])*)\)|[^,;"()])+""")
_TRAINED = re.compile(rf"""([^\[@]+(?:\[(?:{_QUOTED}|[^"])*?\])?)@(.+)""", re.DOTALL)
_BACKSLASH = re.compile(r"""(\\(?:["\\/nrt]|u[0-9a-fA-F]{4}))|\\""")
_ASSIGNMENT = re.compile(r"\s*([\w-]+)\s*=(.*)", re.DOTALL)
_WORDS = {"none": None, "null": None, "true": True, "false": False}


@dataclass(frozen=True)
class Spec:
    """A component's name, and the values to try for each parameter that is set.

    In Python, a table's `name` may be the function or class itself, which is then `code`.
    """

    name: str
    grid: Mapping[str, Sequence[Any]]
    code: Any = None

    @property
    def size(self) -> int:
        """The number of settings in the grid."""
        return math.prod(len(values) for values in self.grid.values())

    def settings(self) -> Iterator[dict[str, Any]]:
        """Yield each combination of values."""
        for values in itertools.product(*self.grid.values()):
            yield dict(zip(self.grid, values, strict=True))


def parse_spec(written: str | Mapping[str, Any]) -> Spec:
    """Read the bracket notation, or a table with `name` in which a list is a grid."""
    if isinstance(written, Mapping):
        return _from_table(written)
    malformed = InputError(
        f"Cannot read '{written}'. Write a name, or name[parameter=value,value,other=value]."
    )
    match = _SPEC.fullmatch(written)
    if match is None or _ITEM.sub("", match[2] or "").strip(",;"):
        raise malformed
    grid: dict[str, list[Any]] = {}
    values: list[Any] | None = None
    for item in _ITEM.findall(match[2] or ""):
        if assignment := _ASSIGNMENT.fullmatch(item):
            if assignment[1] in grid:
                raise InputError(f"'{written}' sets '{assignment[1]}' twice. List its values once.")
            values = grid[assignment[1]] = []
            item = assignment[2]
        if values is None or not item.strip():
            raise malformed
        values.append(_read_value(item))
    return Spec(match[1], grid)


def name_in_code(code: Any) -> str:
    """Return the name that a class, instance or function has as a component."""
    if isinstance(code, partial) and not hasattr(code, "__name__"):
        return name_in_code(code.func)
    if isinstance(code, Component) or (isinstance(code, type) and issubclass(code, Component)):
        return getattr(code, "name", "")
    return getattr(code, "__name__", type(code).__name__).strip("<>")


def write_spec(name: str, params: Mapping[str, Any]) -> str:
    """Write one setting as `parse_spec` reads it."""
    assignments = ",".join(f"{key}={write_value(params[key])}" for key in sorted(params))
    return f"{name}[{assignments}]" if params else name


def trained_label(setting: str, training_set: str) -> str:
    """Return the label of a setting that learns from a training set, or from none."""
    return f"{setting}@{training_set}" if training_set else setting


def split_label(label: str) -> tuple[str, str]:
    """Split a label into its setting and its training set, which may be empty."""
    match = _TRAINED.fullmatch(label)
    return (match[1], match[2]) if match else (label, "")


def write_value(value: Any) -> str:
    """Write a parameter's value as a user would type it."""
    if isinstance(value, list | tuple):
        return f"({','.join(map(write_value, value))})"
    if isinstance(value, str) and re.fullmatch(r"[\w./-]+", value) and _read_value(value) == value:
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    written = "none" if value is None else json.dumps(value, ensure_ascii=False)
    controls = {r"\b": r"\u0008", r"\f": r"\u000c"}
    return re.sub(r"\\.", lambda escape: controls.get(escape[0], escape[0]), written)


def _read_value(text: str) -> Any:
    """Read one value: a tuple, a word such as `none`, quoted text, a number or plain text."""
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):
        return tuple(_read_value(item) for item in _ITEM.findall(text[1:-1]))
    if text.casefold() in _WORDS:
        return _WORDS[text.casefold()]
    if re.fullmatch(_QUOTED, text):
        if text[0] == "'":
            return text[1:-1]
        # A backslash stays unless it would mean the same to a regular expression, or escapes.
        return json.loads(_BACKSLASH.sub(lambda found: found[1] or r"\\", text), strict=False)
    try:
        return json.loads(text)
    except ValueError:
        return text


def _from_table(table: Mapping[str, Any]) -> Spec:
    """Read a component that a TOML file or a dictionary gives as a table."""
    names = [value for key, value in table.items() if key.casefold() == "name"]
    if len(names) != 1 or not (isinstance(names[0], str) or callable(names[0])):
        raise InputError(f'{dict(table)} needs one name, as in {{ name = "...", ... }}.')
    name, code = (
        (names[0], None) if isinstance(names[0], str) else (name_in_code(names[0]), names[0])
    )
    grid = {
        key: list(value) if isinstance(value, list | range | np.ndarray) else [value]
        for key, value in table.items()
        if key.casefold() != "name"
    }
    for key, values in grid.items():
        if not values:
            raise InputError(f"'{key}' of '{name}' is an empty list. Give at least one value.")
    return Spec(name, grid, code)
