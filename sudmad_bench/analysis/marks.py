"""What a reader must know of a method before comparing it. Every table shows the same marks."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sudmad_bench.errors import unknown_name


class Mark(NamedTuple):
    """A method has it if its `column` in the results is neither zero nor empty."""

    name: str
    letter: str
    column: str
    noun: str
    meaning: str


MARKS = (
    Mark(
        "reconstruction",
        "R",
        "reconstruction",
        "a reconstruction",
        "the original's full description was not available",
    ),
    Mark(
        "trained",
        "T",
        "trained_on",
        "a trained method",
        "it learnt from the labelled problems named after the @",
    ),
    Mark(
        "imported",
        "I",
        "imported",
        "an imported method",
        "its answers came from another program, and nothing here controlled what it saw",
    ),
)


def letters_of(method: Mapping[str, Any]) -> str:
    return "".join(mark.letter for mark in MARKS if method.get(mark.column))


def marks_in(letters: Iterable[str]) -> list[Mark]:
    """Those of one method or, given a column of `marks`, of any."""
    present = "".join(letters)
    return [mark for mark in MARKS if mark.letter in present]


def named_mark(name: str) -> Mark:
    by_name = {mark.name: mark for mark in MARKS}
    if name.casefold() not in by_name:
        raise unknown_name("mark", name, by_name)
    return by_name[name.casefold()]


def with_marks(label: str, letters: str) -> str:
    return label + "".join(f" ({letter})" for letter in letters)


def explained(letters: Iterable[str]) -> list[str]:
    return [f"({mark.letter}) {mark.noun}: {mark.meaning}." for mark in marks_in(letters)]
