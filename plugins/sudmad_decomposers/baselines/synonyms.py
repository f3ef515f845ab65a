"""Which word a unit chooses from each set of Hebrew synonyms (Koppel et al. 2011)."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.baselines.base import SynonymMethod
from sudmad_decomposers.baselines.vectors import Cosine, ratio
from sudmad_decomposers.shared.base import Floats, Mask
from sudmad_decomposers.shared.groups import memberships, without_gaps

_DATA = files("sudmad_decomposers.baselines") / "data"


@cache
def generic_words() -> frozenset[str]:
    """Return the common biblical words that `koppel-2011` classifies by."""
    return frozenset((_DATA / "hebrew-generic-words.txt").read_text(encoding="utf-8").split())


@cache
def _members() -> tuple[dict[str, int], Indices]:
    """Return each Strong's number's column, and each column's set."""
    lines = (_DATA / "hebrew-synonym-sets.tsv").read_text(encoding="utf-8").splitlines()
    sets = [line.split("\t")[1].split() for line in lines]
    numbers = [number for members in sets for number in members]
    set_of_column = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    return {number: column for column, number in enumerate(numbers)}, set_of_column


@dataclass(frozen=True, eq=False)
class SynonymSets(Cosine):
    """Vectors with a column a synonym. `set_of` gives the columns' sets, numbered in order.

    `SynonymMethod` explains the two switches.
    """

    set_of: Indices
    centroid_over_users: bool = True
    weigh_by_shared_sets: bool = True

    def totals(self, values: NDArray[np.number | np.bool_]) -> Floats:
        """Return a column for each set: the sum of its members' columns."""
        firsts = np.flatnonzero(np.diff(self.set_of, prepend=-1))
        return np.add.reduceat(values, firsts, axis=1, dtype=np.float64)

    def vectors(self, counts: sparse.csr_array) -> Floats:
        """Return the units' vectors, in which each of the j members used from a set gets 1/j."""
        used = (counts.toarray() > 0).astype(np.float64)
        return ratio(used, self.totals(used)[:, self.set_of])

    def similarity(self, left: Floats, right: Floats) -> Floats:
        """Return the cosines over the sets that both vectors use, or 0 if there is none."""
        left_squares, right_squares = self.totals(left**2), self.totals(right**2)
        squares = (left_squares @ (right_squares > 0).T) * ((left_squares > 0) @ right_squares.T)
        return ratio(left @ right.T, np.sqrt(squares))

    def graph(self, vectors: Floats) -> Floats:
        # Short units share a set or two, so their cosine is 0 or 1 by chance. Unweighted, such
        # pairs decide the cut.
        used = (self.totals(vectors) > 0).astype(np.float64)
        return super().graph(vectors) * (used @ used.T if self.weigh_by_shared_sets else 1)

    def centroids(self, vectors: Floats, labels: Labels) -> Floats:
        members = memberships(labels).T
        if not self.centroid_over_users:
            return members @ vectors / members.sum(axis=1, keepdims=True)
        users = members @ (self.totals(vectors) > 0)
        return ratio(members @ vectors, users[:, self.set_of])

    def separating(self, vectors: Floats, labels: Labels) -> Mask:
        """Select the columns of the sets that have an over-represented member in each cluster."""
        members = memberships(labels).T

        def cluster_given(used: Mask) -> Floats:
            return ratio(members @ used, used.sum(axis=0))

        given_set = cluster_given(self.totals(vectors) > 0)[:, self.set_of]
        expected = np.maximum(given_set, members.mean(axis=1, keepdims=True))
        over_represented = cluster_given(vectors > 0) > expected
        return self.totals(over_represented).min(axis=0)[self.set_of] > 0

    def split_mixed_units(self, counts: sparse.csr_array, starts: Indices) -> Indices:
        """Return `starts` with a cut added in each unit where it best parts one set's members."""
        cuts = []
        for start, stop in pairwise([*starts.tolist(), counts.shape[0]]):
            used = counts[start:stop].toarray() > 0
            before, after = self._mixed_so_far(used), self._mixed_so_far(used[::-1])[::-1]
            gains = before[-1] - np.maximum(before[:-1], after[1:])
            if gains.max(initial=0) > 0:
                best = np.flatnonzero(gains == gains.max()) + 1
                cuts.append(start + best[np.abs(best - len(used) / 2).argmin()])
        return np.union1d(starts, np.array(cuts, dtype=np.int64))

    def _mixed_so_far(self, used: Mask) -> Indices:
        """Count the sets with two or more members used, up to and including each sentence."""
        return (self.totals(np.logical_or.accumulate(used)) >= 2).sum(axis=1)


def count_synonyms(
    problem: sb.Problem, settings: SynonymMethod
) -> tuple[sparse.csr_array, SynonymSets]:
    """Count each sentence's synonyms, from the sets that have enough members in the text."""
    if "lemmas" not in problem.annotations:
        raise sb.Unsupported(
            "This method needs Hebrew text annotated with Strong's numbers as `lemmas`, "
            "such as the corpus bible-oshb."
        )
    (column_of, set_of), min_members = _members(), settings.min_set_members
    found = [
        (sentence, column_of[lemma])
        for sentence, lemmas in enumerate(problem.annotations["lemmas"])
        for lemma in lemmas.split()
        if lemma in column_of
    ]
    rows, columns = np.array(found, dtype=np.int64).reshape(-1, 2).T
    occurring = np.unique(columns)
    kept = occurring[np.bincount(set_of[occurring])[set_of[occurring]] >= min_members]
    if not len(kept):
        raise sb.Unsupported(
            f"No set of Hebrew synonyms has {min_members} members among the text's lemmas. "
            "This method needs a longer text, with Strong's numbers as its `lemmas`."
        )
    shape = (len(problem.sentences), len(set_of))
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
    switches = (settings.centroid_over_users, settings.weigh_by_shared_sets)
    return counts[:, kept], SynonymSets(without_gaps(set_of[kept]), *switches)
