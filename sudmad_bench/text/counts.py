"""Sparse sentence-by-token count matrices: `tokenize`, compiled to run over a whole text.

`tokenize` defines a token, and the kernel takes its classes of characters from there. It is kept
because counting is most of a quick method's work: with `tokenize` itself, such a method takes up to
four times as long (benchmarks/hand_written.py). The tests hold the two equal on every code point.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from sudmad_bench.support.kernels import IN_PLACE, kernel
from sudmad_bench.text import tokens

_CodePoints = NDArray[np.uint32]

_FIRST_TABLE_SIZE = 2**17
_MIXER = 0x9E3779B97F4A7C15 - 2**64  # Fibonacci hashing, in signed integers.

_SEPARATOR, _SIGN, _UNSPACED, _LETTER, _MARK = range(5)
# Marks come last, as they also match the pattern for letters.
_PATTERNS = {
    _SIGN: regex.compile(tokens._SIGN, regex.V1),
    _UNSPACED: regex.compile(tokens._UNSPACED, regex.V1),
    _LETTER: regex.compile(tokens._LETTER, regex.V1),
    _MARK: regex.compile(tokens._MARK, regex.V1),
}


@dataclass(frozen=True, eq=False)
class TokenCounts:
    """How often sentence s has `vocabulary[w]`, as `matrix[s, w]`, in order of first appearance."""

    matrix: sparse.csr_array
    vocabulary: Sequence[str]


@dataclass(frozen=True, eq=False)
class TokenStream:
    """Positions in `vocabulary`. Sentence s has `tokens[pointers[s] : pointers[s + 1]]`."""

    tokens: NDArray[np.int32]
    pointers: NDArray[np.int32]
    vocabulary: Sequence[str]


def number_tokens(sentences: Sequence[str], *, punctuation: bool = False) -> TokenStream:
    """Return the tokens that `tokenize` finds in each sentence, in order, as numbers."""
    canonical = [tokens.canonical(sentence) for sentence in sentences]
    codes = np.frombuffer("".join(canonical).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    ends = np.fromiter(map(len, canonical), dtype=np.int64, count=len(canonical)).cumsum()
    classes = _classify(codes, punctuation)
    # Room for a new token at every character; pages that are never written cost no memory.
    numbers, spellings = np.empty(len(codes), np.int32), np.empty(2 * len(codes), np.uint32)
    pointers = np.zeros(len(ends) + 1, np.int32)
    # A table that fits the processor's cache is worth the odd second attempt.
    size, used = _FIRST_TABLE_SIZE, -1
    while used < 0:
        table, offsets = np.zeros(size, np.int32), np.zeros(size // 2 + 1, np.int64)
        used = _number_tokens(codes, classes, ends, table, offsets, numbers, pointers, spellings)
        size *= 8
    vocabulary = spellings[:used].tobytes().decode("utf-32-le").split("\0")[:-1]
    return TokenStream(numbers[: pointers[-1]], pointers, vocabulary)


def count_tokens(
    sentences: Sequence[str], *, lowercase: bool = False, punctuation: bool = False
) -> TokenCounts:
    """Count each sentence's tokens. The result's sparse `matrix` has a row for each sentence."""
    stream = number_tokens(sentences, punctuation=punctuation)
    columns, pointers, vocabulary = stream.tokens, stream.pointers, stream.vocabulary
    if lowercase:
        folded: dict[str, int] = {}
        renumbered = [folded.setdefault(token.lower(), len(folded)) for token in vocabulary]
        columns, vocabulary = np.array(renumbered, dtype=np.int32)[columns], list(folded)
    matrix = sparse.csr_array(
        (np.ones(len(columns), dtype=np.int32), columns, pointers),
        shape=(len(sentences), len(vocabulary)),
    )
    # Transposing twice orders each row in linear time, which is quicker than sorting it.
    by_token = matrix.tocsc()
    by_token.sum_duplicates()
    return TokenCounts(by_token.tocsr(), vocabulary)


def _classify(codes: _CodePoints, punctuation: bool) -> NDArray[np.uint8]:
    """Return a table from each code point in the text to its class."""
    seen = np.zeros(int(codes.max(initial=127)) + 1, dtype=bool)
    seen[:128] = seen[codes[codes > 127]] = True
    alphabet = "".join(map(chr, np.flatnonzero(seen).tolist()))
    classes = np.full(len(seen), _SEPARATOR, dtype=np.uint8)
    for kind, pattern in _PATTERNS.items():
        if punctuation or kind != _SIGN:
            classes[list(map(ord, pattern.findall(alphabet)))] = kind
    return classes


@kernel(**IN_PLACE)
def _number_tokens(
    codes: _CodePoints,
    classes: NDArray[np.uint8],
    ends: NDArray[np.int64],
    table: NDArray[np.int32],
    offsets: NDArray[np.int64],
    numbers: NDArray[np.int32],
    pointers: NDArray[np.int32],
    spellings: _CodePoints,
) -> int:
    """Fill in each token's number, each sentence's first token, and the vocabulary's letters.

    A zero ends each spelling, and `offsets` has where each starts. `table`, whose size is a power
    of two, has a token's number plus one, by open addressing. The result is how much of `spellings`
    is used, or -1 if the table is too small.
    """
    position = found = distinct = 0
    mask = len(table) - 1
    for sentence in range(len(ends)):
        end = ends[sentence]
        while position < end:
            kind = classes[codes[position]]
            if kind == _SEPARATOR:
                position += 1
                continue

            # Spell the token after the vocabulary, where it stays if it proves new.
            continued_by = _LETTER if kind >= _LETTER else _MARK if kind == _UNSPACED else _MARK + 1
            start = stop = offsets[distinct]
            digest = 0
            while True:
                code = spellings[stop] = codes[position]
                digest, position, stop = (digest ^ code) * _MIXER, position + 1, stop + 1
                if position == end or classes[codes[position]] < continued_by:
                    break
            spellings[stop] = 0

            slot = (digest >> 32) & mask
            while table[slot]:
                ours, theirs = start, offsets[table[slot] - 1]
                while ours <= stop and spellings[ours] == spellings[theirs]:
                    ours, theirs = ours + 1, theirs + 1
                if ours > stop:
                    break
                slot = (slot + 1) & mask
            else:
                distinct += 1
                if distinct == len(offsets):
                    return -1
                table[slot], offsets[distinct] = distinct, stop + 1
            numbers[found] = table[slot] - 1
            found += 1
        pointers[sentence + 1] = found
    return offsets[distinct]
