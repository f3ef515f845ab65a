"""Samples and backgrounds as Python callers give them.

The readers are imported only for a path, so that a method which calls `decompose` does not depend
on them, and keeps its stored trials when they change.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import checked_sentences
from sudmad_bench.model import Writings
from sudmad_bench.text.sentences import split_sentences

_LONGEST_MEAN_SENTENCE = 1000


def as_writings(given: object, argument: str) -> Writings:
    """From Python: each name has a text, its sentences, a `Path`, or a list of such works."""
    if given is None:
        return {}
    if argument == "background" and isinstance(given, str | os.PathLike):
        from sudmad_bench.manuscript.writings import list_background

        return list_background(Path(given)).read().writings
    if not isinstance(given, Mapping):
        raise InputError(
            f"`{argument}` maps each writer's name to their text or a list of their works, and"
            f" cannot be a {type(given).__name__}."
        )
    return {name: tuple(_works(value)) for name, value in given.items()}


def _works(given: object) -> list[tuple[str, ...]]:
    if isinstance(given, os.PathLike):
        from sudmad_bench.manuscript.reading import find_documents
        from sudmad_bench.manuscript.writings import Listing

        return list(Listing({"": find_documents([Path(given)])[0]}).read().writings[""])
    if isinstance(given, str):
        return [tuple(split_sentences(given))]
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        return [checked_sentences(given)]  # type: ignore[arg-type]
    items = list(given)
    strings = all(isinstance(item, str) for item in items)
    if strings and sum(map(len, items)) <= _LONGEST_MEAN_SENTENCE * len(items):
        return [tuple(items)]
    return [work for item in items for work in _works(item)]
