"""A component's parameters: checked, filled in, named and explained."""

import ast
import dataclasses
import inspect
import itertools
import textwrap
import typing
from collections.abc import Hashable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from sudmad_bench.components import Component
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.specs import write_spec, write_value

if TYPE_CHECKING:  # pydantic is slow to import, and a worker seldom needs it.
    from pydantic import TypeAdapter

C = TypeVar("C", bound=Component)


def configure(declared: type[C], params: Mapping[str, Any]) -> C:
    """Return an instance with `params` checked against their types, and defaults for the rest."""
    adapters = _adapters(cast(Hashable, declared))
    by_folded = {name.casefold(): name for name in adapters}
    values = default_parameters(declared)
    for key, value in params.items():
        name = key if key in adapters else by_folded.get(key.casefold().replace("-", "_"))
        if name is None:
            raise InputError(f"{declared.name}: {unknown_name('parameter', key, adapters)}")
        values[name] = value.item() if isinstance(value, np.generic) else value
    for name, adapter in adapters.items():
        if name not in values:
            raise InputError(f"{declared.name} needs a value: write {declared.name}[{name}=...].")
        values[name] = _checked(adapter, values[name], f"{declared.name}: parameter '{name}'")
    try:
        with in_plugin_folder(declared):
            return declared(**values)
    except ValueError as error:
        raise InputError(f"{declared.name}: {error}") from error


def default_parameters(declared: type[Component]) -> dict[str, Any]:
    """Return the default of each parameter that has one."""
    values = {}
    for field in parameter_fields(declared):
        if field.default is not dataclasses.MISSING:
            values[field.name] = field.default
        elif field.default_factory is not dataclasses.MISSING:
            values[field.name] = field.default_factory()
    return values


def parameters_of(component: Component) -> dict[str, Any]:
    """Return every parameter's value, in the form that JSON can hold."""
    values = {
        field.name: getattr(component, field.name) for field in parameter_fields(type(component))
    }
    return _as_json(component, values)


def label_of(component: Component) -> str:
    """Return its name with the parameters that differ from the defaults, as a user types it."""
    usual = _as_json(component, default_parameters(type(component)))
    changed = {
        name: value
        for name, value in parameters_of(component).items()
        if name not in usual or usual[name] != value
    }
    return write_spec(component.name, changed)


def explanations(declared: type[Component]) -> dict[str, str]:
    """Return the string that follows each parameter in the class's source, or nothing."""
    found = {}
    for ancestor in reversed(declared.__mro__[:-1]):
        try:
            definition = ast.parse(textwrap.dedent(inspect.getsource(ancestor))).body[0]
        except (OSError, TypeError, SyntaxError):
            continue
        for pair in itertools.pairwise(getattr(definition, "body", [])):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return {field.name: found.get(field.name, "") for field in parameter_fields(declared)}


def parameter_fields(declared: Any) -> list[dataclasses.Field[Any]]:
    """Return the fields of a component that are parameters."""
    return [field for field in dataclasses.fields(declared) if field.init]


def _as_json(component: Component, values: dict[str, Any]) -> dict[str, Any]:
    """Convert parameters to what JSON can hold, or refuse them."""
    from pydantic_core import to_jsonable_python

    try:
        return dict(to_jsonable_python(values))
    except ValueError as error:
        raise InputError(
            f"{component.name}: parameters must be numbers, text, booleans or lists of them,"
            f" so that they can be stored. {error}"
        ) from error


@cache
def _adapters(declared: Any) -> dict[str, "TypeAdapter[Any]"]:
    """Return a validator for each parameter, made from its type."""
    from pydantic import ConfigDict, TypeAdapter

    strictness = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    try:
        with in_plugin_folder(declared):
            hints = typing.get_type_hints(declared, include_extras=True)
        return {
            f.name: TypeAdapter(hints[f.name], config=strictness)
            for f in parameter_fields(declared)
        }
    except Exception as error:
        raise InputError(f"{declared.name}: cannot use its parameters' types: {error}") from error


def _checked(adapter: "TypeAdapter[Any]", value: Any, subject: str) -> Any:
    """Convert a value to its parameter's type, or refuse it."""
    from pydantic import ValidationError

    try:
        checked = adapter.validate_python(value)
    except ValidationError as error:
        if value is None or isinstance(value, bool):
            # "none" or "true" may be one of a Literal's words.
            try:
                return adapter.validate_python(write_value(value))
            except ValidationError:
                pass
        raise InputError(f"{subject} cannot be {value!r}. {error.errors()[0]['msg']}.") from error
    if isinstance(value, bool) and not isinstance(checked, bool):
        raise InputError(f"{subject} cannot be {value!r}. Give a number.")
    return checked
