"""From the probabilities of changes to authors' labels."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Labels
from sudmad_decomposers.trained.likeness import compact, products
from sudmad_decomposers.trained.texts import Floats, Vectors, summing


class AuthorCounts:
    """How many authors the training texts have for a given number of segments."""

    def __init__(self, examples: Sequence[sb.Example]) -> None:
        segments = [len(to_runs(example.labels)) for example in examples]
        authors = [e.problem.n_authors or len(np.unique(e.labels)) for e in examples]
        self._segments, group = np.unique(segments, return_inverse=True)
        self._authors = np.bincount(group, authors) / np.bincount(group)

    def usual(self, n_segments: int) -> int:
        mean = np.interp(n_segments, self._segments, self._authors)
        return min(n_segments, max(2, round(float(mean))))


def cut(changes: Floats, threshold: float, n_authors: int | None) -> Labels:
    """Each sentence's segment. `changes` has a probability for each gap between two sentences."""
    marked = changes > threshold
    marked[np.argsort(-changes, kind="stable")[: (n_authors or 1) - 1]] = True
    return np.concatenate([[0], np.cumsum(marked)])


def authors_of(segment: Labels, views: Sequence[Vectors], n_authors: int) -> Labels:
    """Each segment's author, who is never that of the segment before it.

    The segments least like those before them bring in the new authors. Each of the others goes to
    the earlier author whom it is most like.
    """
    members = summing(segment)
    pooled = [normalize(members @ compact(view)) for view in views]
    alike = np.sum([products(each, each) for each in pooled], axis=0)
    familiarity = [alike[at, : at - 1].max() if at > 1 else -np.inf for at in range(len(alike))]
    newcomers = set(np.argsort(familiarity, kind="stable")[:n_authors].tolist())
    authors = np.zeros(len(alike), dtype=np.int64)
    for at in range(1, len(alike)):
        likeness = np.bincount(authors[:at], alike[at, :at]) / np.bincount(authors[:at])
        likeness[authors[at - 1]] = -np.inf
        authors[at] = len(likeness) if at in newcomers else likeness.argmax()
    return authors


def confidence(changes: Floats, segment: Labels) -> Floats:
    """The chance that no change parts a sentence from the middle of its segment.

    It is multiplied by the chance of each change that cuts the segment off from a longer one.
    """
    found, sizes = np.ones(len(segment)), np.bincount(segment)
    for start, stop, at in to_runs(segment):
        middle = (start + stop) // 2
        found[start:middle] = np.cumprod(1 - changes[start:middle][::-1])[::-1]
        found[middle + 1 : stop] = np.cumprod(1 - changes[middle : stop - 1])
        if at > 0 and sizes[at] <= sizes[at - 1]:
            found[start:stop] *= changes[start - 1]
        if stop < len(segment) and sizes[at] < sizes[at + 1]:
            found[start:stop] *= changes[stop - 1]
    return found
