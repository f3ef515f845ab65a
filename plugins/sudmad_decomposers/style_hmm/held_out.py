"""Naive Bayes scores in which no sentence is judged by its own neighbourhood."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_bench.support.kernels import IN_PLACE, kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.features import Columns

_NEGLIGIBLE = 1e-3


def held_out_scores(
    pointers: Columns,
    features: Columns,
    weights: Floats,
    lengths: Floats,
    shares: Floats,
    starts: Indices,
    stops: Indices,
    prior: float,
) -> Floats:
    """Return each sentence's score for each author, from counts that leave out its neighbours.

        score[t, a] = Σ weights[f] log((seen[f, a] + prior) / (due[f, a] + prior))

    The sum is over t's features f, which are `features[pointers[t] : pointers[t + 1]]`. `seen`
    counts f in the sentences, by a's `shares` of them, and `due` is what a's part of their
    `lengths` would give. Both leave out the sentences from `starts[t]` up to `stops[t]`, two
    sequences that never fall.
    """
    shares = shares * (shares > _NEGLIGIBLE)
    before = np.pad((shares * lengths[:, None]).cumsum(axis=0), ((1, 0), (0, 0)))
    sizes = before[-1] - before[stops] + before[starts]
    parts = (sizes / (sizes.sum(axis=1, keepdims=True) + 1e-6)).astype(np.float32)
    entries = np.ones(len(features), np.float32), features, pointers
    terms = sparse.csr_array(entries, shape=(len(shares), len(weights)))
    uses, scores = np.empty_like(terms.data), np.empty(shares.shape)
    # Unsigned indices spare the kernel a test at each use.
    layout = pointers.astype(np.uint32), features.astype(np.uint32), starts, stops
    _count_elsewhere(*layout, shares.sum(axis=1), np.zeros(len(weights)), uses)
    for author, own in enumerate(shares.T):
        _count_elsewhere(*layout, own.copy(), np.zeros(len(weights)), terms.data)
        due = uses * np.repeat(parts[:, author], np.diff(pointers))
        np.log((terms.data + prior) / (due + prior), out=terms.data)
        scores[:, author] = terms @ weights.astype(np.float32)
    return scores


@kernel(**IN_PLACE)
def _count_elsewhere(
    pointers: NDArray[np.uint32],
    features: NDArray[np.uint32],
    starts: Indices,
    stops: Indices,
    amounts: Floats,
    totals: Floats,
    found: NDArray[np.float32],
) -> None:
    """Give each use of a feature the sum of `amounts` over the far sentences that have it too.

    `totals` starts at zero. It takes in every sentence, and then loses those of a sliding window.
    """
    start, stop = -len(amounts), 0  # Negative rows go through the whole text once.
    for sentence in range(len(amounts)):
        while start < starts[sentence] or stop < stops[sentence]:
            if start < starts[sentence]:
                row, amount, start = start % len(amounts), amounts[start], start + 1
            else:
                row, amount, stop = stop, -amounts[stop], stop + 1
            if amount != 0:  # Most sentences are wholly one author's.
                for entry in range(pointers[row], pointers[row + 1]):
                    totals[features[entry]] += amount
        for entry in range(pointers[sentence], pointers[sentence + 1]):
            found[entry] = totals[features[entry]]
