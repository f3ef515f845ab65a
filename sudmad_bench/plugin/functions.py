"""Plain functions as decomposers."""

import inspect
from collections.abc import Callable
from typing import Any

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.model import Problem

_SUPPLIED = ("problem", "sentences", "n_authors", "documents", "seed")
# With a default, an argument of one of these names is the function's own parameter.
_SUPPLIED_IF_REQUIRED = ("sections", "paragraphs", "samples", "known", "background")


def decomposer_from(function: Callable[..., Any]) -> type[Decomposer]:
    """Arguments named in `_SUPPLIED` get those values; others with defaults become parameters."""
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    supplied: list[str] = []
    parameters: dict[str, Any] = {}
    for argument in inspect.signature(function).parameters.values():
        if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            continue
        required = argument.default is argument.empty
        if argument.name in _SUPPLIED or (required and argument.name in _SUPPLIED_IF_REQUIRED):
            supplied.append(argument.name)
        elif not required and not hasattr(Decomposer, argument.name):
            parameters[argument.name] = argument.default
        else:
            raise InputError(
                f"Cannot supply the argument '{argument.name}' of {name}(). Name its arguments from"
                f" {', '.join(_SUPPLIED + _SUPPLIED_IF_REQUIRED)}, and give any others a default."
            )

    def decompose(self: Decomposer, problem: Problem, seed: int) -> Any:
        on_offer = {**vars(problem), "problem": problem, "seed": seed}
        return function(
            **{key: on_offer[key] for key in supplied},
            **{key: getattr(self, key) for key in parameters},
        )

    namespace = {
        **parameters,
        "__annotations__": dict.fromkeys(parameters, Any),
        "__doc__": inspect.getdoc(function),
        "name": name,
        "estimates_count": getattr(function, "estimates_count", False),
        "decompose": decompose,
    }
    return type(name, (Decomposer,), namespace)
