"""Finding the divisions of the blocks that are worth weighing, for each number of groups."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import in_order, memberships
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.changes import ChangePrior
from sudmad_decomposers.style_hmm.climbing import climb, gain, group_sums, summed
from sudmad_decomposers.style_hmm.likeness import Views
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.windows import best_windows

# Each climb has a weight on the cost of changes, and starts from blocks smoothed to suit it: over
# seven, over a section, or not at all. One weight cannot find both a continuation and letters.
_HABITS = ((2.0, "long"), (0.7, "section"), (0.1, "none"))
_UNORDERED = ((0.0, "none"),)
_SPARE_DIRECTIONS = 8
_STARTS_A_DIRECTION = 12
_JOINS = 3
_FEW_GROUPS = 8
_MOST_CLIMBED = 40

Habit = tuple[float, str]


class Search:
    """Splits the best division into k groups to reach k + 1, and joins two groups to come back."""

    def __init__(self, views: Views, prior: ChangePrior, ordered: bool, settings: Settings) -> None:
        self._views, self._prior, self._ordered = views, prior, ordered
        self._sizes, self._habits = views.style.sizes, _HABITS if ordered else _UNORDERED
        self._directions = max(1, settings.starts // _STARTS_A_DIRECTION)
        self.precision = views.style.precision(settings.search_ridge)
        self._sums = summed(self.precision)
        self._found: dict[int, dict[bytes, Labels]] = {}
        self._best = {(1, habit): np.zeros(len(self._sizes), np.int64) for habit in self._habits}

    def explore(self, counts: Sequence[int]) -> None:
        """`counts` rise, and none exceeds the number of blocks."""
        for count in counts:
            if count not in self._found:
                windows = self._windows() if count == 2 and self._ordered else []
                self._found[count] = {labels.tobytes(): labels for labels in windows}
                for habit in self._habits:
                    self._try([*self._starts(count, habit), *windows[:1]], count, habit)
        for count in reversed(counts):
            for habit in self._habits:
                if (count + 1, habit) in self._best and self._is_thorough(count):
                    self._try(list(self._joins(self._best[count + 1, habit])), count, habit)

    def admit(self, starts: Sequence[Labels], count: int) -> None:
        """Adds divisions found elsewhere, and climbs from them. `count` must have been explored."""
        whole = [labels for labels in map(in_order, starts) if labels.max() == count - 1]
        self._found[count] |= {labels.tobytes(): labels for labels in whole}
        for habit in self._habits:
            self._try(whole, count, habit)

    def divisions(self, count: int) -> Labels:
        """A row of labels for each division found, each with exactly `count` groups."""
        return np.array(list(self._found[count].values()))

    def finer(self) -> list[Labels]:
        """Each climb's best division into three, or into the count nearest that was explored."""
        count = min(self._found, key=lambda explored: abs(explored - 3))
        return [self._best[count, habit] for habit in self._habits]

    @cached_property
    def _tree(self) -> Floats:
        return linkage(pdist(self._views.style.wide), "ward")

    def _is_thorough(self, count: int) -> bool:
        """Many groups of documents are left to the trees, which do as well and cost far less."""
        return self._ordered or count <= _FEW_GROUPS

    def _windows(self) -> list[Labels]:
        return best_windows(self._sums, self._sizes, self._views.subject.matrix)

    def _try(self, starts: Sequence[Labels], count: int, habit: Habit) -> None:
        weight, table = habit[0] / len(self._sizes), self._prior.table(count)
        prior = (self._prior.joints, weight * self._prior.surcharge, weight * table)
        reached = [self._best[count, habit]] if (count, habit) in self._best else []
        for start in {labels.tobytes(): labels for labels in map(in_order, starts)}.values():
            labels = start
            if count <= _MOST_CLIMBED:
                labels = in_order(
                    climb(self._sums, self._sizes, start, count, *prior, self._ordered)
                )
            if labels.max() == count - 1:
                reached.append(self._found[count].setdefault(labels.tobytes(), labels))
        divisions = np.array(reached)
        merits = gain(self.precision, self._sizes, memberships(divisions))
        merits -= weight * np.add(*self._prior.costs(divisions, table))
        self._best[count, habit] = divisions[merits.argmax()]

    def _starts(self, count: int, habit: Habit) -> Iterator[Labels]:
        roots = np.sqrt(self._sizes)[:, None]
        points = self._views.style.points(count + _SPARE_DIRECTIONS)
        leading = self._smooth(points[:, : count + 1] * roots, habit[1])
        yield _branches(linkage(pdist(unit_rows(leading)), "ward"), count)
        if not self._ordered:
            yield _branches(self._tree, count)
        if (parent := self._best.get((count - 1, habit))) is None or not self._is_thorough(count):
            return
        yield parent
        splits = []
        for group in range(count - 1):
            inside = (parent == group)[:, None]
            mean = (points * roots * inside).sum(axis=0) / (roots**2 * inside).sum()
            axes, strengths, _ = np.linalg.svd((points - roots * mean) * inside, False)
            sides = self._smooth(axes[:, : self._directions] * roots, habit[1]) > 0
            for strength, side in zip(strengths, sides.T, strict=False):
                splits.append((strength, np.where(inside[:, 0] & side, count - 1, parent)))
        splits.sort(key=lambda split: -split[0])
        yield from (labels for _, labels in splits[: self._directions])

    def _smooth(self, values: Floats, span: str) -> Floats:
        if span == "none":
            return values
        if span == "section" and self._prior.joints.sum() > 2:
            sections = self._prior.joints.cumsum()
            return (memberships(sections).T @ values)[sections]
        blocks = np.arange(len(values))
        return np.maximum(0, (4 if span == "long" else 2) - abs(blocks - blocks[:, None])) @ values

    def _joins(self, labels: Labels) -> Iterator[Labels]:
        kept, dropped = np.triu_indices(labels.max() + 1, 1)
        for pair in np.argsort(separation(self.precision, self._sizes, labels))[:_JOINS]:
            yield np.where(labels == dropped[pair], kept[pair], labels)


def separation(precision: Floats, sizes: Floats, labels: Labels) -> Floats:
    """For each two groups, in the order of `np.triu_indices`, the `gain` lost by joining them."""
    members = memberships(labels)
    inverse = np.linalg.inv(0.01 * np.eye(members.shape[1]) + group_sums(precision, members))
    apart = pair_distances(inverse) / pair_distances(np.diag(1 / (sizes @ members)))
    return np.log(np.maximum(apart, 0.3))


def pair_distances(products: np.ndarray) -> Floats:
    """Squared distances from inner products, in the order of `np.triu_indices`."""
    one, other = np.triu_indices(products.shape[-1], 1)
    return products[..., one, one] + products[..., other, other] - 2 * products[..., one, other]


def _branches(tree: Floats, count: int) -> Labels:
    """Exactly `count` groups, even where joins tie, as `fcluster` does not promise."""
    n_leaves = len(tree) + 1
    top = np.arange(2 * n_leaves - 1)
    for join in reversed(range(n_leaves - count)):
        top[int(tree[join, 0])] = top[int(tree[join, 1])] = top[n_leaves + join]
    return top[:n_leaves]
