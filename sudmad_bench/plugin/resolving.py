"""The decomposer that a user means, for use in this process."""

from collections.abc import Callable
from typing import Any

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.fitting import Fitted
from sudmad_bench.plugin.functions import decomposer_from
from sudmad_bench.plugin.parameters import configure
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.support.resources import defaults

DecomposerLike = str | Decomposer | type[Decomposer] | Callable[..., Any]


def resolve_decomposer(given: DecomposerLike | None) -> Decomposer:
    """The configured component for anything that `decompose` accepts."""
    if given is None or isinstance(given, str):
        method: Decomposer = Registry.discover().create_one(
            "decomposer", given or defaults()["decomposer"]
        )
        return method
    if isinstance(given, Fitted):
        return given
    if isinstance(given, Decomposer):
        return configure(type(given), vars(given))
    if isinstance(given, type) and issubclass(given, Decomposer):
        return configure(given, {})
    if callable(given):
        return configure(decomposer_from(given), {})
    raise InputError(f"A decomposer is a name, a Decomposer or a function, not {given!r}.")
