"""Plain functions and `functools.partial` as decomposers."""

import dataclasses
import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from sudmad_bench.components import Component, Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.model import Problem
from sudmad_bench.plugin.parameters import parameter_fields
from sudmad_bench.plugin.specs import name_in_code

_SUPPLIED = ("problem", "sentences", "n_authors", "documents", "seed")
# With a default, an argument of one of these names is the function's own parameter.
_SUPPLIED_IF_REQUIRED = ("sections", "paragraphs", "samples", "known", "background")
_DECLARED = ("estimates_count", "citation")


def unwrapped(code: Any) -> tuple[Any, dict[str, Any]]:
    """Return the class or function behind an instance or a `partial`, and the parameters set.

    A `partial` that has been given a name of its own is a function in its own right.
    """
    if isinstance(code, Component):
        return type(code), {
            field.name: getattr(code, field.name) for field in parameter_fields(code)
        }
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
