"""Proposing the divisions of the blocks that are worth weighing, for each number of groups."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import in_order, members_of, memberships
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.climbing import climb, gain, group_sums, summed
from sudmad_decomposers.style_hmm.known import KnownPassages
from sudmad_decomposers.style_hmm.samples import Samples
from sudmad_decomposers.style_hmm.similarity import cosines
from sudmad_decomposers.style_hmm.windows import best_windows

FIRST_REACH, FEW_GROUPS = 3, 9
"""Counts up to the first are always climbed. Beyond the second, sections are left to the trees."""
_MOST_CLIMBED = 40
_COUNT_STEP = 1.12
_SPARE_DIRECTIONS, _SPLITS, _JOINS = 8, 4, 3


class Pace(NamedTuple):
    """How often a climb expects the author to change: the weight on the cost of a change, and the
    span over which blocks are smoothed for its starts. No one pace finds both a continuation and
    an exchange of letters.
    """

    cost: float
    span: Literal["long", "section", "block"]


_PACES = (Pace(2.0, "long"), Pace(0.7, "section"), Pace(0.1, "block"))
_UNORDERED = (Pace(0.0, "block"),)


class Search:
    """Collects divisions from trees of the sections, and from hill climbing on the blocks.

    Climbs split the best division into k groups to reach k + 1, and join two groups to come back.
    They also start from the blocks sorted by their nearness to samples and known passages.
    """

    def __init__(
        self, blocked: BlockedText, samples: Samples | None, known: KnownPassages | None
    ) -> None:
        self._blocked, self._known = blocked, known
        self._nearness = ([samples.nearness()] if samples else []) + (
            [known.nearness] if known else []
        )
        self._sizes, self._prior, self._ordered = blocked.sizes, blocked.prior, blocked.text.ordered
        self._paces = _PACES if self._ordered else _UNORDERED
        self._precision = blocked.precision
        self._sums, whole = summed(self._precision), np.zeros(len(blocked), np.int64)
        self._found: dict[int, dict[bytes, Labels]] = {1: {whole.tobytes(): whole}}
        self._best = {(1, pace): whole for pace in self._paces}

    @property
    def counts(self) -> list[int]:
        """The numbers of groups for which it has divisions."""
        return sorted(self._found)

    @property
    def most_climbed(self) -> int:
        """The greatest count that is worth climbing for, if the count is unknown."""
        few = not self._ordered or self._blocked.sections[-1] >= FEW_GROUPS
        return min(len(self._sizes), FEW_GROUPS if few else _MOST_CLIMBED)

    def divisions(self, count: int) -> Labels:
        """Return a row of labels for each division into `count` groups that suits what is known."""
        found = list(self._found.get(count, {}).values())
        if known := self._known:
            found = [z for z in found if np.array_equal(known.corrected(z), z)] or found
        return np.array(found)

    def cut_trees(self, counts: Iterable[int] | None = None) -> None:
        """Add the trees' divisions for these counts or, at widening steps, for all."""
        if counts is None:
            counts, most = [1], int(self._blocked.sections[-1]) + 1
            while counts[-1] < most:
                counts.append(min(most, max(counts[-1] + 1, int(counts[-1] * _COUNT_STEP))))
        for count in counts:
            self._add(self._cuts(count))

    def explore(self, counts: Sequence[int]) -> None:
        """Climb for each of these rising counts."""
        counts = [
            c for c in counts if c <= len(self._sizes) and (c, self._paces[0]) not in self._best
        ]
        for count in counts:
            windows = []
            if count == 2 and self._ordered:
                windows = best_windows(self._sums, self._sizes, self._blocked.views.subject)
            self._add(windows)
            for pace in self._paces:
                self._climb([*self._starts(count, pace), *windows[:1]], count, pace)
        for count in reversed(counts):
            for pace in self._paces:
                if (count + 1, pace) in self._best and (self._ordered or count < FEW_GROUPS):
                    self._climb(self._joins(self._best[count + 1, pace]), count, pace)
                for nearness in self._nearness:
                    suggested = list(self._suggestions(nearness, count, pace))
                    self._add(suggested if pace.span != "block" or not self._ordered else [])
                    self._climb(suggested, count, pace)

    def _add(self, divisions: Iterable[Labels]) -> None:
        """Keep these divisions, and the same corrected by the known passages."""
        for labels in map(in_order, divisions):
            for z in (labels, self._known.corrected(labels)) if self._known else (labels,):
                self._found.setdefault(int(z.max()) + 1, {}).setdefault(z.tobytes(), z)

    def _climb(self, starts: Iterable[Labels], count: int, pace: Pace) -> None:
        """Add the local optimum from each start, and note the best at this pace."""
        weight, table = pace.cost / len(self._sizes), self._prior.table(count)
        prior = (
            self._prior.opens_section,
            weight * self._prior.surcharge,
            weight * table,
            self._ordered,
        )
        reached = [self._best[count, pace]] if (count, pace) in self._best else []
        for labels in {z.tobytes(): z for z in map(in_order, starts)}.values():
            if count <= _MOST_CLIMBED:
                labels = in_order(climb(self._sums, self._sizes, labels, count, *prior))
            if labels.max() == count - 1:
                reached.append(labels)
        self._add(reached)
        divisions = np.array(reached)
        merits = gain(self._precision, self._sizes, memberships(divisions))
        merits -= weight * np.add(*self._prior.costs(divisions, table))
        self._best[count, pace] = divisions[merits.argmax()]

    @cached_property
    def _trees(self) -> list[Floats]:
        """Dendrograms of the sections: by their points in the background, and by their style."""
        sections, views = members_of(self._blocked.sections), self._blocked.views
        if sections.shape[0] < 2:
            return []
        distances = np.maximum(0, 1 - cosines(sections @ (sections @ views.products).T))
        points = sections @ (views.style.points(len(self._sizes)) * np.sqrt(self._sizes)[:, None])
        return [
            linkage(squareform(distances, checks=False), "average"),
            linkage(pdist(unit_rows(points)), "ward"),
        ]

    def _cuts(self, count: int) -> list[Labels]:
        """Return each tree's division into `count` groups, if it has as many sections."""
        sections = self._blocked.sections
        return [_branches(t, count)[sections] for t in self._trees if 1 < count <= len(t) + 1]

    def _starts(self, count: int, pace: Pace) -> Iterator[Labels]:
        """Yield clusters of the blocks, and splits of the best division with one group fewer."""
        roots = np.sqrt(self._sizes)[:, None]
        points = self._blocked.views.style.points(count + _SPARE_DIRECTIONS)
        leading = self._smoothed(points[:, : count + 1] * roots, pace)
        yield _branches(linkage(pdist(unit_rows(leading)), "ward"), count)
        if pace.span == "section" or not self._ordered:
            yield from self._cuts(count)
        parent = self._best.get((count - 1, pace))
        if parent is None or (not self._ordered and count >= FEW_GROUPS):
            return
        yield parent
        splits = []
        for group in range(count - 1):
            inside = (parent == group)[:, None]
            mean = (points * roots * inside).sum(axis=0) / (roots**2 * inside).sum()
            axes, strengths, _ = np.linalg.svd((points - roots * mean) * inside, False)
            sides = self._smoothed(axes[:, :_SPLITS] * roots, pace) > 0
            for strength, side in zip(strengths, sides.T, strict=False):
                splits.append((strength, np.where(inside[:, 0] & side, count - 1, parent)))
        splits.sort(key=lambda split: -split[0])
        yield from (labels for _, labels in splits[:_SPLITS])

    def _joins(self, labels: Labels) -> Iterator[Labels]:
        """Yield the division with each of its closest pairs of groups joined."""
        kept, dropped = np.triu_indices(labels.max() + 1, 1)
        members = memberships(labels)
        apart = separation(group_sums(self._precision, members), self._sizes @ members)
        for pair in np.argsort(apart)[:_JOINS]:
            yield np.where(labels == dropped[pair], kept[pair], labels)

    def _suggestions(self, nearness: Floats, count: int, pace: Pace) -> Iterator[Labels]:
        """Yield the blocks sorted among the `count` likeliest writers, or the one and the rest."""
        near = self._smoothed(nearness * np.sqrt(self._sizes)[:, None], pace)
        sizes = self._smoothed(self._sizes[:, None], pace)
        # One writer may be nearer to every block than another is, by subject or by length.
        relative = near - sizes * near.sum(axis=0) / sizes.sum()
        likeliest = np.argsort(-np.bincount(near.argmax(axis=1), self._sizes, near.shape[1]))
        if count == 2:
            yield (relative[:, likeliest[0]] > 0).astype(np.int64)
        if count <= len(likeliest):
            yield from (each[:, likeliest[:count]].argmax(axis=1) for each in (near, relative))

    def _smoothed(self, values: Floats, pace: Pace) -> Floats:
        """Return each block's row of values summed with its neighbours', or its section's."""
        if pace.span == "block":
            return values
        if pace.span == "section" and (sections := self._blocked.sections)[-1] > 2:
            return (members_of(sections) @ values)[sections]
        blocks, reach = np.arange(len(values)), 4 if pace.span == "long" else 2
        return np.maximum(0, reach - abs(blocks - blocks[:, None])) @ values


def separation(sums: Floats, sizes: Floats) -> Floats:
    """Return the `gain` lost by joining each two groups, in the order of `np.triu_indices`.

    `sums` are the `group_sums` of a precision, and `sizes` the groups' weights.
    """
    one, other = np.triu_indices(sizes.shape[-1], 1)
    inverse = np.linalg.inv(0.01 * np.eye(sizes.shape[-1]) + sums)
    apart = inverse[..., one, one] + inverse[..., other, other] - 2 * inverse[..., one, other]
    return np.log(np.maximum(apart / (1 / sizes[..., one] + 1 / sizes[..., other]), 0.3))


def _branches(tree: Floats, count: int) -> Labels:
    """Return exactly `count` groups, even where joins tie, as `fcluster` does not promise."""
    n_leaves = len(tree) + 1
    top = np.arange(2 * n_leaves - 1)
    for join in reversed(range(n_leaves - count)):
        top[int(tree[join, 0])] = top[int(tree[join, 1])] = top[n_leaves + join]
    return top[:n_leaves]
