"""Cosine Delta between documents: their distances, a map of them, and a tree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sudmad_bench.manuscript.vocabulary import count_words
from sudmad_bench.model import Indices
from sudmad_bench.text.manuscript import Manuscript

FEWEST_WORDS, MOST_WORDS = 100, 500
RESAMPLES = 500

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class BootstrapTree:
    """A tree of documents, with the bootstrap support of each branch.

    `merges` is SciPy's linkage matrix. For each of its rows, `support` is the share of the
    resampled trees that have a branch of exactly the same documents.

    One stray document denies a large branch that. `transfer` gives part credit: 1 less the number
    of documents that must move to make the branch, as a share of the most that any tree could need.
    """

    merges: Numbers
    support: Numbers
    transfer: Numbers


@dataclass(frozen=True)
class DeltaProfiles:
    """Documents as Cosine Delta sees them (Smith and Aldridge 2011), whichever method grouped them.

    `scores` has a row for each document: its rates of the commonest words, as z-scores by column.
    """

    scores: Numbers

    @classmethod
    def of(cls, manuscripts: Sequence[Manuscript]) -> "DeltaProfiles":
        """The profiles of the manuscripts, on their 100 to 500 commonest words."""
        counts = [count_words(manuscript.sentences) for manuscript in manuscripts]
        everything: Counter[str] = Counter()
        for own in counts:
            everything.update(own)
        # A word that the average document lacks tells more of a subject than of a habit.
        usual = sum(uses >= len(counts) for uses in everything.values())
        # Ties go by spelling, so that the order of the files changes nothing.
        ranked = sorted(everything, key=lambda word: (-everything[word], word))
        common = ranked[: np.clip(usual, FEWEST_WORDS, MOST_WORDS)]
        rates = np.array([[own[word] for word in common] for own in counts], dtype=np.float64)
        rates /= np.array([[own.total() or 1] for own in counts])
        return cls(_divided(rates - rates.mean(axis=0), rates.std(axis=0)))

    def distances(self, rows: slice = slice(None)) -> Numbers:
        """The distances 1 − cos(a, b) from some documents to all: 0 if alike, 1 if unrelated."""
        unit = self._unit()
        lengths = (unit**2).sum(axis=1)
        # Half the squared distance is the same, and is 0 between two wholly average documents.
        return ((lengths[rows, None] + lengths) / 2 - unit[rows] @ unit.T).round(12).clip(0) + 0.0

    def nearest(self, count: int) -> list[list[tuple[int, float]]]:
        """For each document, the closest others and their distances."""
        found, size = [], len(self.scores)
        for start in range(0, size, 1000):
            for own, row in enumerate(self.distances(slice(start, start + 1000)), start):
                closest = [at for at in row.argsort(kind="stable")[: count + 1] if at != own]
                found.append([(int(at), float(row[at])) for at in closest[:count]])
        return found

    def plane(self) -> tuple[Numbers, Numbers]:
        """Each document's first two principal components, and the share of variance in each."""
        unit = self._unit()
        # Two more columns give even a one-word vocabulary two components.
        centred = np.pad(unit - unit.mean(axis=0), ((0, 0), (0, 2)))
        left, singular, _ = np.linalg.svd(centred, full_matrices=False)
        points = (left[:, :2] * singular[:2]).round(9)
        return points, _divided(singular[:2] ** 2, np.sum(singular**2))

    def tree(self, seed: int) -> BootstrapTree:
        """The average-linkage tree, with Felsenstein's bootstrap over the words."""
        (size, words), rng = self.scores.shape, np.random.default_rng(seed)
        merges = self._merges()
        branches = _branches(merges, np.arange(size))
        sizes = branches.sum(axis=1)
        moves = np.empty((RESAMPLES, len(merges)))
        for run in range(RESAMPLES):
            # In a fixed order, tied documents would join alike every time and look well supported.
            order, drawn = rng.permutation(size), rng.integers(words, size=words)
            others = _branches(DeltaProfiles(self.scores[np.ix_(order, drawn)])._merges(), order)
            moves[run] = sizes + (others.sum(axis=1) - 2 * branches @ others.T).min(axis=1)
        # Every tree has each single document, and the root.
        most = np.minimum(sizes - 1, size - sizes)
        moved = _divided(np.minimum(moves, most).mean(axis=0), most)
        return BootstrapTree(merges, (moves == 0).mean(axis=0), 1 - moved)

    def _merges(self) -> Numbers:
        """SciPy's linkage matrix for average linkage."""
        from scipy.cluster.hierarchy import linkage  # Slow to import, and only the page needs it.
        from scipy.spatial.distance import squareform

        return linkage(squareform(self.distances(), checks=False), "average")

    def _unit(self) -> Numbers:
        """The profiles scaled to length 1."""
        return _divided(self.scores, np.linalg.norm(self.scores, axis=1, keepdims=True))


def _branches(merges: Numbers, documents: Indices) -> NDArray[np.float32]:
    """A matrix with a row for each merge, and 1 in the column of each document under it."""
    size = len(documents)
    members = np.zeros((2 * size - 1, size), np.float32)
    members[np.arange(size), documents] = 1
    for row, (first, second) in enumerate(merges[:, :2].astype(int).tolist(), size):
        members[row] = members[first] + members[second]
    return members[size:]


def _divided(values: Numbers, divisors: Numbers) -> Numbers:
    """The quotients, with 0 wherever the divisor is next to nothing."""
    return values / np.where(divisors > 1e-12, divisors, np.inf)
