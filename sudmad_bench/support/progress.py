"""How slow work says what it is doing. Nothing is shown unless someone is watching."""

import contextlib
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Stage = contextlib.AbstractContextManager[Advance]


class Watcher(Protocol):
    def stage(self, title: str, total: int | None, hint: str) -> Stage: ...

    def say_once(self, message: str) -> None: ...


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def stage(title: str, total: int | None = None, hint: str = "") -> Stage:
    """Gives a function that takes the steps just done. `hint` is shown until the first is."""
    if current := watcher.get():
        return current.stage(title, total, hint)
    return contextlib.nullcontext(lambda steps: None)


def collected(title: str, results: Iterable[T], total: int) -> list[T]:
    """A stage whose steps are the `results`, which are computed as they are asked for."""
    found = []
    with stage(title, total) as advance:
        for result in results:
            found.append(result)
            advance(1)
    return found


def say_once(message: str) -> None:
    if current := watcher.get():
        current.say_once(message)
