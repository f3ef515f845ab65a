"""The one place that makes a `Problem`, for a benchmark and for a user's own text alike."""

import numbers
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import groupby

from sudmad_bench.errors import InputError
from sudmad_bench.model import Annotations, Problem, Writings

Divisions = Iterable[object] | None
"""A number or a title a sentence, which changes at each boundary."""
Known = Iterable[str | None] | Mapping[str, Iterable[int]] | None
"""A name or None a sentence, or each name's sentences by index."""


def build_problem(
    sentences: Iterable[str],
    n_authors: int | None,
    *,
    documents: Divisions = None,
    sections: Divisions = None,
    paragraphs: Divisions = None,
    annotations: Annotations | None = None,
    samples: Writings | None = None,
    known: Known = None,
    background: Writings | None = None,
) -> Problem:
    """Check a text and what is known of it, and return them as a `Problem`."""
    units = checked_sentences(sentences)
    owners = _numbered(documents, "documents", len(units))
    size, unit = (len(units), "sentences") if owners is None else (len(set(owners)), "documents")
    count, writers = _count(n_authors, size, unit), _known(known, len(units))
    if count and (named := len(set(writers or ()) - {None})) > count:
        raise InputError(
            f"The known passages name {named} writers, but the number of authors is {count}."
            " Raise it, or leave it to be estimated."
        )
    return Problem(
        units,
        count,
        owners,
        annotations or {},
        _numbered(sections, "sections", len(units)),
        _numbered(paragraphs, "paragraphs", len(units)),
        _writings(samples or {}, "sample"),
        writers,
        _writings(background or {}, "background"),
    )


def checked_sentences(sentences: Iterable[str]) -> tuple[str, ...]:
    """Return the sentences as a tuple, or raise `InputError` if they are not texts."""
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


def checked_name(name: object) -> str:
    """Return a writer's name in one spelling, however its accents and spaces were typed."""
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A writer's name must be text that is not blank, not {name!r}.")
    return unicodedata.normalize("NFC", " ".join(name.split())).encode(errors="replace").decode()


def _writings(given: Writings, kind: str) -> Writings:
    """Return each writer's works without the empty ones, under checked names."""
    writings: dict[str, tuple[tuple[str, ...], ...]] = {}
    for name, works in given.items():
        kept = tuple(work for work in works if any(map(str.strip, work)))
        if not kept:
            raise InputError(f"The {kind} of {name} is empty. Give some text, or leave it out.")
        writings[checked_name(name)] = writings.get(checked_name(name), ()) + kept
    return writings


def _known(known: Known, size: int) -> tuple[str | None, ...] | None:
    """Return a name or None for each sentence, or None if no sentence has a known writer."""
    if known is None:
        return None
    form = (
        f"`known` needs a name or None for each of the {size} sentences, or maps each name to"
        " the indices of its sentences, as in {'Ann': range(0, 50)}."
    )
    if isinstance(known, str) or not isinstance(known, Iterable):
        raise InputError(form)
    names: list[object] = [None] * size if isinstance(known, Mapping) else list(known)
    for name, indices in known.items() if isinstance(known, Mapping) else ():
        # A pair could be meant as two sentences or as a range.
        if isinstance(indices, tuple) or not isinstance(indices, Iterable):
            raise InputError(form)
        for index in indices:
            if not isinstance(index, numbers.Integral) or not 0 <= int(index) < size:
                raise InputError(f"{form} {index!r} is no such index.")
            if names[index] not in (None, name):
                raise InputError(f"`known` gives index {index} to both {names[index]} and {name}.")
            names[index] = name
    if len(names) != size:
        raise InputError(form)
    # NaN is what a table has in an empty cell.
    blank = [name is None or name == "" or str(name) == "nan" for name in names]
    checked = tuple(None if gap else checked_name(n) for gap, n in zip(blank, names, strict=True))
    return checked if any(checked) else None


def _numbered(divisions: Divisions, name: str, size: int) -> tuple[int, ...] | None:
    """Number each sentence's division from 0, rising by one wherever the given value changes."""
    if divisions is None:
        return None
    listed = isinstance(divisions, Iterable) and not isinstance(divisions, str | Mapping)
    values = list(divisions) if listed else []
    if len(values) != size:
        found = len(values) if listed else repr(divisions)
        raise InputError(
            f"`{name}` needs a number or a title for each of the {size} sentences, not {found}."
        )
    # NaN differs from itself, so each sentence of a table's empty cells would start a section.
    texts = map(str, values)
    return tuple(number for number, (_, run) in enumerate(groupby(texts)) for _ in run)


def _count(n_authors: int | None, size: int, unit: str) -> int | None:
    """Return the number of authors, having checked that `size` units can have that many."""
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
