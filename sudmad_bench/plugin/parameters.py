"""A component's parameters: checked, filled in, named, explained, or read off a plain function."""

import ast
import dataclasses
import inspect
import itertools
import textwrap
import typing
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from sudmad_bench.components import Component, Decomposer
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.model import Problem
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.specs import name_in_code, write_spec, write_value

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
    for field in _fields(declared):
        if field.default is not dataclasses.MISSING:
            values[field.name] = field.default
        elif field.default_factory is not dataclasses.MISSING:
            values[field.name] = field.default_factory()
    return values


def parameters_of(component: Component) -> dict[str, Any]:
    """Return every parameter's value, in the form that JSON can hold."""
    values = {field.name: getattr(component, field.name) for field in _fields(type(component))}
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
    return {field.name: found.get(field.name, "") for field in _fields(declared)}


def _fields(declared: Any) -> list[dataclasses.Field[Any]]:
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
        return {f.name: TypeAdapter(hints[f.name], config=strictness) for f in _fields(declared)}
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


_SUPPLIED = ("problem", "sentences", "n_authors", "documents", "seed")
# With a default, an argument of one of these names is the function's own parameter.
_SUPPLIED_IF_REQUIRED = ("sections", "paragraphs", "samples", "known", "background")
_DECLARED = ("estimates_count", "citation")


def unwrapped(code: Any) -> tuple[Any, dict[str, Any]]:
    """Return the class or function behind an instance or a `partial`, and the parameters set.

    A `partial` that has been given a name of its own is a function in its own right.
    """
    if isinstance(code, Component):
        return type(code), {field.name: getattr(code, field.name) for field in _fields(code)}
    if not isinstance(code, partial) or name_in_code(code) != name_in_code(code.func):
        return code, {}
    inner, params = unwrapped(code.func)
    try:
        by_position = inspect.signature(code.func).bind_partial(*code.args).arguments
    except TypeError as error:
        raise InputError(f"Cannot use the partial of {name_in_code(code)}: {error}.") from error
    return inner, params | by_position | code.keywords


def decomposer_from(function: Callable[..., Any], given: Collection[str] = ()) -> type[Decomposer]:
    """Make a decomposer class of a plain function.

    Arguments named in `_SUPPLIED` get those values. Others become parameters, if they have defaults
    or are among those `given` a value.
    """
    name, arguments = name_in_code(function), inspect.signature(function).parameters
    supplied: list[str] = []
    defaults: dict[str, Any] = {}
    for key, argument in arguments.items():
        required = argument.default is argument.empty and key not in given
        if argument.kind is argument.VAR_KEYWORD:
            defaults |= dict.fromkeys(
                sorted({*given} - (arguments.keys() - {key})), dataclasses.MISSING
            )
        elif argument.kind is argument.VAR_POSITIONAL:
            continue
        elif key in _SUPPLIED or (required and key in _SUPPLIED_IF_REQUIRED):
            supplied.append(key)
        elif not required and not hasattr(Decomposer, key):
            unset = argument.default is argument.empty
            defaults[key] = dataclasses.MISSING if unset else argument.default
        else:
            raise InputError(
                f"Cannot supply the argument '{key}' of {name}(). Name its arguments from"
                f" {', '.join(_SUPPLIED + _SUPPLIED_IF_REQUIRED)}, and give any others a default."
            )
    for key in set(supplied).intersection(given):
        raise InputError(f"{name}() gets '{key}' from each problem, so it cannot be set. Drop it.")

    def decompose(self: Decomposer, problem: Problem, seed: int) -> Any:
        on_offer, params = {**vars(problem), "problem": problem, "seed": seed}, dict(vars(self))
        for key, default in defaults.items():
            if isinstance(default, tuple) and isinstance(params[key], list):  # It was once JSON.
                params[key] = tuple(params[key])
        return function(**{key: on_offer[key] for key in supplied}, **params)

    namespace = {
        **{key: dataclasses.field(default=default) for key, default in defaults.items()},
        **{key: getattr(function, key) for key in _DECLARED if hasattr(function, key)},
        "__annotations__": dict.fromkeys(defaults, Any),
        "__doc__": inspect.getdoc(function),
        "__module__": getattr(function, "__module__", None) or __name__,
        "name": name,
        "decompose": decompose,
    }
    return type(name, (Decomposer,), namespace)
