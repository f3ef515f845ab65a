"""Applying one decomposer to a user's own text."""

import contextlib
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.labels import majority_labels
from sudmad_bench.model import UNASSIGNED, Decomposition, Problem
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_bench.plugin.functions import decomposer_from
from sudmad_bench.plugin.parameters import configure
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.support.resources import defaults

DecomposerLike = str | Decomposer | type[Decomposer] | Callable[..., Any]


def decompose(
    sentences: Iterable[str],
    n_authors: int | None = None,
    decomposer: DecomposerLike | None = None,
    seed: int = 0,
    *,
    sections: Iterable[object] | None = None,
    paragraphs: Iterable[object] | None = None,
) -> Decomposition:
    """Label each sentence with an author. With `n_authors=None` the count is estimated.

    `decomposer` is a name, optionally with `[parameter=value]`, a component or a plain function.
    `sections` and `paragraphs` have a number or a title a sentence, which changes at each boundary.
    """
    if isinstance(sentences, str):
        raise InputError(
            "decompose takes a list of sentences, not one text."
            " Split it with sudmad_bench.text.sentences.split_sentences."
        )
    units = _texts(sentences)
    problem = Problem(
        units,
        _count(n_authors, len(units), "sentences"),
        sections=_numbered(sections, "sections", len(units)),
        paragraphs=_numbered(paragraphs, "paragraphs", len(units)),
    )
    return _apply(decomposer, problem, seed)


def cluster(
    documents: Iterable[str | Iterable[str]],
    n_authors: int | None = None,
    decomposer: DecomposerLike | None = None,
    seed: int = 0,
) -> Decomposition:
    """Group documents, each a text or a list of sentences. The result has a row a document."""
    from sudmad_bench.text.sentences import split_sentences

    if isinstance(documents, str | Mapping):
        raise InputError(f"cluster takes a list of documents, not a {type(documents).__name__}.")
    texts = [_texts(split_sentences(d) if isinstance(d, str) else d) for d in documents]
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    if not lengths.all():
        raise InputError(f"The document at index {lengths.argmin()} is empty. Leave it out.")
    owners = np.repeat(np.arange(len(texts)), lengths)
    problem = Problem(
        tuple(sentence for text in texts for sentence in text),
        _count(n_authors, len(texts), "documents"),
        tuple(owners.tolist()),
    )
    result = _apply(decomposer, problem, seed)
    labels = majority_labels(result.labels, owners)
    starts = np.cumsum(lengths) - lengths
    confidence = probabilities = None
    if result.probabilities is not None:
        probabilities = np.add.reduceat(result.probabilities, starts) / lengths[:, None]
    if result.confidence is not None:
        agrees = (result.labels == labels[owners]) & (result.labels != UNASSIGNED)
        confidence = np.add.reduceat(result.confidence * agrees, starts) / lengths
    return replace(result, labels=labels, confidence=confidence, probabilities=probabilities)


def resolve_decomposer(given: DecomposerLike | None) -> Decomposer:
    """The configured component for anything that `decompose` accepts."""
    if given is None or isinstance(given, str):
        method: Decomposer = Registry.discover().create_one(
            "decomposer", given or defaults()["decomposer"]
        )
        return method
    if isinstance(given, Decomposer):
        return configure(type(given), vars(given))
    if isinstance(given, type) and issubclass(given, Decomposer):
        return configure(given, {})
    if callable(given):
        return configure(decomposer_from(given), {})
    raise InputError(f"A decomposer is a name, a Decomposer or a function, not {given!r}.")


def _apply(given: DecomposerLike | None, problem: Problem, seed: int) -> Decomposition:
    if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
    method = resolve_decomposer(given)
    with contextlib.redirect_stdout(sys.stderr):
        return apply_decomposer(method, problem, int(seed))


def _texts(sentences: Iterable[str]) -> tuple[str, ...]:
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


def _numbered(marks: Iterable[object] | None, name: str, size: int) -> tuple[int, ...] | None:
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
