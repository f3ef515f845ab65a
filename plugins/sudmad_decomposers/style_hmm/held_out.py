"""Naive Bayes scores in which no sentence is judged by its own neighbourhood."""

import numpy as np

from sudmad_bench.model import Indices
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.features import Columns


@kernel(fastmath=True, error_model="numpy")
def held_out_scores(
    pointers: Columns,
    marks: Columns,
    weights: Floats,
    lengths: Floats,
    shares: Floats,
    starts: Indices,
    stops: Indices,
    prior: float,
) -> Floats:
    """`[t, a]`: the sum over sentence t's marks of weight * log((seen + prior) / (due + prior)).

    `seen` is author a's count of the mark, and `due` what a's share of the text would give. Both
    leave out the sentences from `starts[t]` up to `stops[t]`, two sequences that never fall.
    """
    n_sentences, n_authors = shares.shape
    seen, sizes = np.zeros((len(weights), n_authors)), np.zeros(n_authors)
    scores = np.zeros((n_sentences, n_authors))
    for sentence in range(n_sentences):
        _count(
            marks[pointers[sentence] : pointers[sentence + 1]],
            lengths[sentence],
            shares[sentence],
            1.0,
            seen,
            sizes,
        )
    start = stop = 0
    for sentence in range(n_sentences):
        while stop < stops[sentence]:
            _count(
                marks[pointers[stop] : pointers[stop + 1]],
                lengths[stop],
                shares[stop],
                -1.0,
                seen,
                sizes,
            )
            stop += 1
        while start < starts[sentence]:
            _count(
                marks[pointers[start] : pointers[start + 1]],
                lengths[start],
                shares[start],
                1.0,
                seen,
                sizes,
            )
            start += 1
        whole = 1e-6
        for author in range(n_authors):
            whole += sizes[author]
        for mark in marks[pointers[sentence] : pointers[sentence + 1]]:
            rate = 0.0
            for author in range(n_authors):
                rate += seen[mark, author]
            rate /= whole
            for author in range(n_authors):
                ratio = (seen[mark, author] + prior) / (rate * sizes[author] + prior)
                scores[sentence, author] += weights[mark] * np.log(np.float32(ratio))
    return scores


@kernel(fastmath=True)
def _count(
    marks: Columns, length: float, shares: Floats, sign: float, seen: Floats, sizes: Floats
) -> None:
    for author in range(len(sizes)):
        if shares[author] > 1e-3:  # Most sentences are all but wholly one author's.
            share = sign * shares[author]
            sizes[author] += share * length
            for mark in marks:
                seen[mark, author] += share
