"""What each sentence contains, and how far each feature can be trusted as a mark of style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_bench.support.kernels import kernel
from sudmad_bench.text.counts import number_tokens
from sudmad_decomposers.shared.base import Floats

Columns = NDArray[np.int32]

_MARK_SENTENCES = 2


@dataclass(frozen=True, eq=False)
class Features:
    """Which features each sentence has. `words` are case-folded, and serve to follow the subject.

    `marks` are tokens as written and pairs of adjacent tokens, if they occur more than once.
    `uses` counts every case-folded token, and `columns` says where.
    """

    words: sparse.csr_array
    marks: sparse.csr_array
    novelty: Floats
    uses: sparse.csr_array
    columns: Mapping[str, int]


def find_features(sentences: Sequence[str], pairs: bool) -> Features:
    tokens, pointers, vocabulary = _tokens(sentences)
    folded: dict[str, int] = {}
    lower = np.array(
        [folded.setdefault(token.lower(), len(folded)) for token in vocabulary],
        np.int32,
    )[tokens[:-1]]
    twos = _number_pairs(tokens[:-1], tokens[1:])
    marks = [tokens[:-1], len(vocabulary) + twos] if pairs else [tokens[:-1]]
    return Features(
        _presence(lower[:, None], pointers, min_sentences=1),
        _presence(np.column_stack(marks), pointers, _MARK_SENTENCES),
        _novelty(twos, pointers),
        sparse.csr_array(
            ((lower > 0).astype(np.float32), lower, pointers), (len(sentences), len(folded))
        ),
        folded,
    )


def spell_marks(sentences: Sequence[str], pairs: bool) -> NDArray[np.object_]:
    """Each column of `Features.marks`, as a reader would know it."""
    tokens, pointers, vocabulary = _tokens(sentences)

    def recurring(numbers: Columns) -> Indices:
        """Where each of the numbers that make a mark is first used."""
        used, _ = _distinct(numbers, pointers, int(numbers.max()) + 1)
        distinct, firsts = np.unique(numbers, return_index=True)
        return firsts[np.isin(distinct, np.flatnonzero(np.bincount(used) >= _MARK_SENTENCES))]

    names = [vocabulary[token] for token in tokens[recurring(tokens[:-1])]]
    for at in recurring(1 + _number_pairs(tokens[:-1], tokens[1:])) if pairs else ():
        first, second = vocabulary[tokens[at]], vocabulary[tokens[at + 1]]
        names.append(f"{first or '(start)'} {second or '(end)'}")
    return np.array(names, dtype=object)


def evenness(marks: sparse.csr_array, groups: Indices) -> Floats:
    """How many groups of sentences each feature reaches, as a share of what chance would give."""
    uses = np.bincount(marks.indices, minlength=marks.shape[1])
    reached = _groups_reached(marks.indptr, marks.indices, groups, marks.shape[1])
    distinct_uses, position = np.unique(uses, return_inverse=True)
    sizes, frequency = np.unique(np.bincount(groups), return_counts=True)
    expected = (1 - (1 - distinct_uses[:, None] / len(groups)) ** sizes) @ frequency
    return np.minimum(1.0, reached / expected[position])


def _tokens(sentences: Sequence[str]) -> tuple[Columns, Indices, Sequence[str]]:
    """Token 0 stands for a sentence's edge, so that first and last tokens have a pair too."""
    stream = number_tokens(sentences, punctuation=True)
    tokens = np.insert(stream.tokens + 1, stream.pointers, 0).astype(np.int32)
    return tokens, stream.pointers + np.arange(len(stream.pointers)), ("", *stream.vocabulary)


def _novelty(twos: Columns, pointers: Indices) -> Floats:
    """Near 1 for a sentence said once, and near 1 / n for one said n times, or nearly so."""
    fours = _number_pairs(twos, np.roll(twos, -2))
    novelty = np.add.reduceat(1 / np.bincount(fours)[fours], pointers[:-1]) / np.diff(pointers)
    return np.minimum(1.0, novelty / np.quantile(novelty, 0.7))


def _number_pairs(firsts: Columns, seconds: Columns) -> Columns:
    """Equal numbers for equal pairs."""
    ends = np.bincount(firsts).cumsum()
    return _number_in_order(firsts, seconds, ends, int(seconds.max()) + 1)


def _presence(columns: Columns, pointers: Indices, min_sentences: int) -> sparse.csr_array:
    """A row a sentence, from a row a token. Column 0, the sentence's edge, is left out."""
    width = int(columns.max()) + 1
    indices, rows = _distinct(columns.ravel(), pointers * columns.shape[1], width)
    matrix = sparse.csr_array(
        (np.ones(len(indices), np.float32), indices, rows), shape=(len(rows) - 1, width)
    )
    return matrix[:, np.flatnonzero(np.bincount(indices, minlength=width) >= min_sentences)]


@kernel()
def _distinct(columns: Columns, pointers: Indices, width: int) -> tuple[Columns, Columns]:
    kept, rows = np.empty(len(columns), np.int32), np.zeros(len(pointers), np.int32)
    last_row = np.zeros(width, np.int32)
    size = 0
    for row in range(1, len(pointers)):
        for column in columns[pointers[row - 1] : pointers[row]]:
            if column and last_row[column] != row:
                last_row[column], kept[size] = row, column
                size += 1
        rows[row] = size
    return kept[:size], rows


@kernel()
def _number_in_order(firsts: Columns, seconds: Columns, ends: Indices, width: int) -> Columns:
    # A counting sort by `firsts`, as numpy's stable sort would take a tenth of the method's time.
    order, numbers = np.empty(len(firsts), np.int32), np.empty(len(firsts), np.int32)
    for back in range(len(firsts) - 1, -1, -1):
        ends[firsts[back]] -= 1
        order[ends[firsts[back]]] = back
    leader, number = np.zeros(width, np.int32), np.zeros(width, np.int32)
    distinct = 0
    for position in order:
        first, second = firsts[position] + 1, seconds[position]
        if leader[second] != first:
            leader[second], number[second] = first, distinct
            distinct += 1
        numbers[position] = number[second]
    return numbers


@kernel()
def _groups_reached(pointers: Columns, columns: Columns, groups: Indices, width: int) -> Columns:
    reached, last_group = np.zeros(width, np.int32), np.zeros(width, np.int32)
    for row in range(len(groups)):
        for column in columns[pointers[row] : pointers[row + 1]]:
            reached[column] += last_group[column] != groups[row] + 1
            last_group[column] = groups[row] + 1
    return reached
