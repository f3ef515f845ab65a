"""How slow work says what it is doing. Nothing is shown unless someone is watching."""

import contextlib
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Stage = contextlib.AbstractContextManager[Advance]


class Watcher(Protocol):
    """What shows progress."""

    def stage(self, title: str, total: int | None, hint: str) -> Stage:
        """Show one stage of the work while it lasts."""

    def say_once(self, message: str) -> None:
        """Show a notice, unless it has been shown."""


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def stage(title: str, total: int | None = None, hint: str = "") -> Stage:
    """Mark a stage of work, and give a function that takes the steps just done.

    `hint` is shown until the first step is.
    """
    if current := watcher.get():
        return current.stage(title, total, hint)
    return contextlib.nullcontext(lambda steps: None)


def collected(title: str, results: Iterable[T], total: int) -> list[T]:
    """Gather `results`, which are computed as they are asked for, as the steps of a stage."""
    found = []
    with stage(title, total) as advance:
        for result in results:
            found.append(result)
            advance(1)
    return found


def say_once(message: str) -> None:
    """Show a notice once, if progress is being shown."""
    if current := watcher.get():
        current.say_once(message)
