"""The home of loaded models, and a clock that does not depend on what happens to be at hand."""

import contextlib
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from sudmad_bench.errors import InputError
from sudmad_bench.plugin import tracking

T = TypeVar("T")
_kept: dict[Hashable, Any] = {}
_correction = 0.0


def loaded(load: Callable[..., T], *arguments: Hashable) -> T:
    """`load(*arguments)`, made once in a process for all trials and settings.

    The time that it takes is not counted, and whoever asks depends on the files that it opened.
    """
    if "<" in getattr(load, "__qualname__", ""):
        raise InputError(
            "sb.loaded would never meet a lambda or an inner function twice. Give it a class, or"
            " a function from the top of a module, and then the arguments."
        )
    key, tracker = (load, arguments), tracking.tracker
    with tracker.sharing(f"loaded {hash(key)}") if tracker else contextlib.nullcontext():
        if key not in _kept:
            started = clock()
            _kept[key] = load(*arguments)
            count_as(started, 0)
    return cast(T, _kept[key])


def clock() -> float:
    """What trials and training are timed by."""
    return time.perf_counter() + _correction


def count_as(started: float, seconds: float) -> None:
    """Set the clock as if all that was done since `started` had taken `seconds`."""
    global _correction
    _correction += started + seconds - clock()
