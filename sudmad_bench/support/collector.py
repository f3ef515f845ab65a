"""Slowing the garbage collector while it would find nothing."""

import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """Collect garbage seldom within. Imports and plans make many objects and next to none."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
