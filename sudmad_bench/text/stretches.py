"""Consecutive sentences that make up a number of words."""

from collections.abc import Iterable

import numpy as np

from sudmad_bench.model import Indices
from sudmad_bench.text.tokens import tokenize

__all__ = ["random_stretch", "word_counts"]


def word_counts(sentences: Iterable[str]) -> Indices:
    return np.array([len(tokenize(sentence)) for sentence in sentences], dtype=np.int64)


def random_stretch(lengths: Indices, words: int, rng: np.random.Generator) -> Indices:
    """The fewest sentences from a random start that have `words` words, or else all of them."""
    before = np.concatenate([[0], lengths.cumsum()])
    start = rng.integers(max(1, int(np.sum(before[-1] - before[:-1] >= words))))
    stop = before.searchsorted(before[start] + words).clip(start + 1, len(lengths))
    return np.arange(start, stop)
