"""The features of each sentence: its tokens, and its pairs of adjacent tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_bench.text.counts import number_tokens
from sudmad_decomposers.shared.base import Floats

Columns = NDArray[np.int32]

_LEAST_SENTENCES = 2


@dataclass(frozen=True, eq=False)
class Tokens:
    """A text as positions in `vocabulary`, with token 0 before and after each sentence.

    Sentence s begins at `pointers[s]`. So its first and last tokens are each in a pair too.
    """

    numbers: Columns
    pointers: Indices
    vocabulary: Sequence[str]

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "Tokens":
        """Find the words and signs of these sentences."""
        stream = number_tokens(sentences, punctuation=True)
        numbers = np.insert(stream.tokens + 1, stream.pointers, 0).astype(np.int32)
        pointers = stream.pointers + np.arange(len(stream.pointers))
        return cls(numbers, pointers, ("", *stream.vocabulary))

    @property
    def lengths(self) -> Indices:
        """The number of tokens in each sentence, with one for its edge."""
        return np.diff(self.pointers)


@dataclass(frozen=True, eq=False)
class SentenceFeatures:
    """Sparse matrices of which features each sentence has.

    `style` has the tokens as written and the pairs, if two sentences have them. `words` has the
    case-folded tokens, which serve to follow the subject.
    """

    tokens: Tokens
    style: sparse.csr_array
    words: sparse.csr_array


def find_features(sentences: Sequence[str], word_pairs: bool) -> SentenceFeatures:
    """Return the features of these sentences."""
    tokens = Tokens.of(sentences)
    folded: dict[str, int] = {}
    lower = np.array([folded.setdefault(t.lower(), len(folded)) for t in tokens.vocabulary])
    style, _ = _presence(_style_keys(tokens, word_pairs), tokens, _LEAST_SENTENCES)
    words, _ = _presence(lower[None, tokens.numbers[:-1]], tokens, least=1)
    return SentenceFeatures(tokens, style, words)


def spell_features(tokens: Tokens, word_pairs: bool) -> NDArray[np.object_]:
    """Return the name of each column of `SentenceFeatures.style`, as a reader would know it."""
    _, keys = _presence(_style_keys(tokens, word_pairs), tokens, _LEAST_SENTENCES)
    spelt = tokens.vocabulary
    names = [
        f"{spelt[first - 1] or '(start)'} {spelt[last] or '(end)'}" if first else spelt[last]
        for first, last in zip(*np.divmod(keys, len(spelt)), strict=True)
    ]
    return np.array(names, dtype=object)


def evenness(features: sparse.csr_array, groups: Indices) -> Floats:
    """Return how many groups of sentences each feature reaches, as a share of what chance gives.

    A feature that is in a share q of the sentences is expected to reach Σ 1 − (1 − q)ⁿ groups,
    where n is each group's size. The result is at most 1. `groups` must never fall.
    """
    lengths = np.bincount(groups)
    pointers = features.indptr[np.append(0, lengths.cumsum())]
    entries = np.ones(features.nnz, np.bool_), features.indices, pointers
    by_group = sparse.csr_array(entries, shape=(len(lengths), features.shape[1])).tocsc()
    uses, position = np.unique(np.diff(by_group.indptr), return_inverse=True)
    by_group.sum_duplicates()
    sizes, frequency = np.unique(lengths, return_counts=True)
    expected = (1 - (1 - uses[:, None] / len(groups)) ** sizes) @ frequency
    return np.minimum(1.0, np.diff(by_group.indptr) / expected[position])


def _style_keys(tokens: Tokens, word_pairs: bool) -> Indices:
    """Return a row of keys for the tokens, and one for their pairs: (first + 1) V + second.

    V is the size of the vocabulary, so a pair's key is greater than any token's.
    """
    keys = np.array([tokens.numbers[:-1]] * (1 + word_pairs), np.int64)
    keys[1:] = (keys[1:] + 1) * len(tokens.vocabulary) + tokens.numbers[1:]
    return keys


def _presence(keys: Indices, tokens: Tokens, least: int) -> tuple[sparse.csr_array, Indices]:
    """Return which sentences have each key that `least` of them have, and those keys in order.

    `keys` has a column for each token, and is overwritten. Key 0, a sentence's edge, is left out.
    """
    size = len(tokens.lengths)
    # One plain sort of key and sentence together is several times as quick as `np.unique`.
    bits, uses = size.bit_length(), keys.reshape(-1)
    keys <<= bits
    keys |= np.repeat(np.arange(size), tokens.lengths)
    uses.sort()
    sentences = uses.astype(np.int32) & (2**bits - 1)
    uses >>= bits
    edges = np.flatnonzero(np.concatenate([[True], uses[1:] != uses[:-1], [True]]))
    entries = np.ones(len(uses), np.bool_), sentences, edges.astype(np.int32)
    matrix = sparse.csc_array(entries, shape=(size, len(edges) - 1))
    matrix.sum_duplicates()
    kept = np.flatnonzero(np.diff(matrix.indptr) >= least)[1:]
    found = matrix[:, kept].tocsr()
    found.data = np.ones(found.nnz, np.float32)
    return found, uses[edges[kept]]
