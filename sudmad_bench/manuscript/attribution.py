"""Applying one decomposer to a user's own text."""

import contextlib
import numbers
import sys
from collections.abc import Iterable, Mapping
from itertools import chain

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import build_problem, checked_sentences
from sudmad_bench.model import Decomposition, Problem
from sudmad_bench.plugin.contract import apply_decomposer, in_scored_units
from sudmad_bench.plugin.resolving import DecomposerLike, resolve_decomposer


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
    problem = build_problem(sentences, n_authors, sections=sections, paragraphs=paragraphs)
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
    texts = [checked_sentences(split_sentences(d) if isinstance(d, str) else d) for d in documents]
    if () in texts:
        raise InputError(f"The document at index {texts.index(())} is empty. Leave it out.")
    owners = [number for number, text in enumerate(texts) for _ in text]
    problem = build_problem(chain.from_iterable(texts), n_authors, documents=owners)
    return in_scored_units(_apply(decomposer, problem, seed), problem)


def _apply(given: DecomposerLike | None, problem: Problem, seed: int) -> Decomposition:
    if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
    method = resolve_decomposer(given)
    with contextlib.redirect_stdout(sys.stderr):
        return apply_decomposer(method, problem, int(seed))
