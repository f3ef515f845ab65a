"""Operations on label sequences that the framework and plugins share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sudmad_bench.model import UNASSIGNED, Decomposition, Labels

Run = tuple[int, int, int]


def to_runs(labels: ArrayLike) -> list[Run]:
    """Return the maximal runs of equal labels, as (start, stop, label) with `stop` exclusive."""
    values = np.asarray(labels)
    if not len(values):
        return []
    starts = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()]
    return list(zip(starts, [*starts[1:], len(values)], values[starts].tolist(), strict=True))


def from_runs(runs: Sequence[Run]) -> Labels:
    """Return a label a unit from runs that cover the units in order."""
    starts, stops, values = np.array(runs, dtype=np.int64).reshape(-1, 3).T
    return np.repeat(values, stops - starts)


def spread(result: Decomposition, rows: ArrayLike) -> Decomposition:
    """Return the answer for other units, of which the nth takes that of the unit `rows[n]`."""
    at = np.asarray(rows)
    taken = replace(
        result,
        labels=result.labels[at],
        confidence=None if result.confidence is None else result.confidence[at],
        probabilities=None if result.probabilities is None else result.probabilities[at],
        rejected=None if result.rejected is None else result.rejected[at],
        stability=None,
    )
    return with_range_held(taken)


def with_range_held(result: Decomposition, least: int = 1) -> Decomposition:
    """Return the answer with a range that holds its count of authors, and no count below `least`.

    Whatever changes an answer's labels may change their count, and so must end with this.
    """
    if result.n_authors_range is None:
        return result
    (low, high), found = result.n_authors_range, result.n_authors
    return replace(result, n_authors_range=(max(least, min(low, found)), max(high, found)))


def majority_labels(labels: ArrayLike, documents: ArrayLike) -> Labels:
    """Return each document's commonest label, or `UNASSIGNED` on a tie or if it has none."""
    values, numbers = np.asarray(labels), np.asarray(documents)
    winners = np.full(numbers[-1] + 1, UNASSIGNED, dtype=np.int64)
    for start, stop, document in to_runs(numbers):
        own = values[start:stop]
        names, votes = np.unique(own[own != UNASSIGNED], return_counts=True)
        if len(votes) and np.count_nonzero(votes == votes.max()) == 1:
            winners[document] = names[votes.argmax()]
    return winners
