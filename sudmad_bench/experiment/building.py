"""The one place that makes a `Problem`, for a benchmark and for a user's own text alike."""

import numbers
from collections.abc import Iterable, Mapping
from itertools import groupby

from sudmad_bench.errors import InputError
from sudmad_bench.model import Annotations, Problem

Marks = Iterable[object] | None
"""A number or a title a sentence, which changes at each boundary."""


def build_problem(
    sentences: Iterable[str],
    n_authors: int | None,
    *,
    documents: Marks = None,
    sections: Marks = None,
    paragraphs: Marks = None,
    annotations: Annotations | None = None,
) -> Problem:
    units = checked_sentences(sentences)
    owners = _numbered(documents, "documents", len(units))
    size, unit = (len(units), "sentences") if owners is None else (len(set(owners)), "documents")
    return Problem(
        units,
        _count(n_authors, size, unit),
        owners,
        annotations or {},
        _numbered(sections, "sections", len(units)),
        _numbered(paragraphs, "paragraphs", len(units)),
    )


def checked_sentences(sentences: Iterable[str]) -> tuple[str, ...]:
    if (
        isinstance(sentences, Mapping)
        or not isinstance(sentences, Iterable)
        or hasattr(sentences, "columns")
    ):
        raise InputError(f"Expected text or a list of sentences, not a {type(sentences).__name__}.")
    units = tuple(sentences)
    for index, unit in enumerate(units):
        if not isinstance(unit, str):
            raise InputError(f"The sentence at index {index} is {type(unit).__name__}, not text.")
    return units


def _numbered(marks: Marks, name: str, size: int) -> tuple[int, ...] | None:
    if marks is None:
        return None
    listed = isinstance(marks, Iterable) and not isinstance(marks, str | Mapping)
    values = list(marks) if listed else []
    if len(values) != size:
        found = len(values) if listed else repr(marks)
        raise InputError(
            f"`{name}` needs a number or a title for each of the {size} sentences, not {found}."
        )
    # NaN differs from itself, so each sentence of a table's empty cells would start a section.
    marked = map(str, values)
    return tuple(number for number, (_, run) in enumerate(groupby(marked)) for _ in run)


def _count(n_authors: int | None, size: int, unit: str) -> int | None:
    if not size:
        raise InputError(f"There are no {unit} to label.")
    if n_authors is None:
        return None
    if not isinstance(n_authors, numbers.Integral) or n_authors < 1:
        raise InputError(f"The number of authors must be 1 or more, not {n_authors!r}.")
    if n_authors > size:
        raise InputError(
            f"There are more authors ({n_authors}) than {unit} ({size}). Ask for fewer."
        )
    return int(n_authors)
