"""The worth of a division of blocks, and a local search for the best one."""

import numpy as np

from sudmad_bench.model import Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.text import Flags

_SHORT_MOVE = 8


def group_sums(matrix: Floats, members: Floats) -> Floats:
    """For each division's `members`, the sum of `matrix` over each two groups."""
    return members.swapaxes(-1, -2) @ (matrix @ members)


def gain(precision: Floats, sizes: Floats, members: Floats) -> Floats:
    """How much likelier the blocks are, a dimension, if each group has a mean of its own.

    The covariance of the marks is unknown and summed over, as in Wilks's lambda. So a cut through a
    continuum, such as that from narration to dialogue, gains little however long it is.
    """
    left = np.eye(members.shape[-1]) + group_sums(precision, members)
    return np.log1p(sizes @ members).sum(axis=-1) - np.linalg.slogdet(left)[1]


def margins(precision: Floats, sizes: Floats, labels: Labels) -> Floats:
    """`[b, g]`: what `gain` would change by if block b alone went to group g."""
    members, blocks = memberships(labels), np.arange(len(labels))
    pull, totals = precision @ members, 1 + sizes @ members
    inverse = np.linalg.inv(np.eye(members.shape[1]) + members.T @ pull)
    solved, own = pull @ inverse, np.diag(inverse)
    cross = 1 + solved - solved[blocks, labels][:, None]
    apart = own + own[labels][:, None] - 2 * inverse[labels]
    rest = np.diag(precision) - (solved * pull).sum(axis=1)
    resized = (1 - sizes / totals[labels])[:, None] * (1 + sizes[:, None] / totals)
    return np.log(resized / (cross**2 + apart * rest[:, None]).clip(1e-9)) * (1 - members)


def summed(precision: Floats) -> Floats:
    """`[i, j]`: the sum of the first i rows and j columns."""
    return np.pad(precision.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))


@kernel(fastmath=True, error_model="numpy")
def climb(
    sums: Floats,
    sizes: Floats,
    start: Labels,
    n_groups: int,
    joints: Flags,
    surcharge: Floats,
    table: Floats,
    ordered: bool,
) -> Labels:
    """Give stretches of a run to other groups while `gain`, less the cost of changes, rises.

    `sums` is the `summed` precision, and the next three are a `ChangePrior`'s, already weighted. A
    stretch is short, or reaches an end of its run, or lies between joints. Blocks that are not
    `ordered` move one at a time. No group is emptied.
    """
    n_blocks, labels = len(start), start.copy()
    pull, before = np.zeros((n_groups, n_blocks + 1)), np.zeros(n_blocks + 1)
    for block in range(n_blocks):
        before[block + 1] = before[block] + sizes[block]
        for edge in range(n_blocks + 1):
            pull[labels[block], edge] += sums[block + 1, edge] - sums[block, edge]

    first = unmoved = 0
    for _ in range(4 * n_blocks):
        left, totals = np.eye(n_groups), np.ones(n_groups)
        counts, changes = np.zeros(n_groups, np.int64), np.zeros(2, np.int64)
        for block in range(n_blocks):
            totals[labels[block]] += sizes[block]
            counts[labels[block]] += 1
            for group in range(n_groups):
                left[labels[block], group] += pull[group, block + 1] - pull[group, block]
            if block and labels[block] != labels[block - 1]:
                changes[int(joints[block])] += 1
        inverse = np.linalg.inv(left)
        solved = np.dot(inverse, pull)
        now = table[0, changes[0]] + table[1, changes[1]]

        best, move = 1e-7, (0, 0, -1)
        while move[2] < 0 and unmoved < n_blocks:
            own, last = labels[first], first + 1
            while ordered and last < n_blocks and labels[last] == own:
                last += 1
            while ordered and first and labels[first - 1] == own:
                first -= 1
            for low in range(first, last):
                high = low
                while high < last:
                    high += 1
                    if high - low > _SHORT_MOVE and low > first:
                        if not joints[low]:
                            high = last
                        while high < last and not joints[high]:
                            high += 1
                    if high - low == counts[own]:
                        continue
                    # The move changes `left` by a matrix of rank two, so its determinant is cheap.
                    moved = before[high] - before[low]
                    rest = sums[high, high] - 2 * sums[low, high] + sums[low, low]
                    for group in range(n_groups):
                        reach = pull[group, high] - pull[group, low]
                        rest -= reach * (solved[group, high] - solved[group, low])
                    lost = 1 - solved[own, high] + solved[own, low]
                    for other in range(n_groups):
                        if other == own:
                            continue
                        cross = lost + solved[other, high] - solved[other, low]
                        apart = inverse[own, own] + inverse[other, other] - 2 * inverse[own, other]
                        ratio = (1 - moved / totals[own]) * (1 + moved / totals[other])
                        ratio /= cross * cross + apart * rest
                        away, at, cost = changes[0], changes[1], -now
                        for edge, beyond in ((low, low - 1), (high, high)):
                            if 0 < edge < n_blocks:
                                added = int(labels[beyond] == own) - int(labels[beyond] == other)
                                cost += added * surcharge[edge]
                                at += added * joints[edge]
                                away += added * (not joints[edge])
                        cost += table[0, away] + table[1, at]
                        if ratio - 1 - cost > best and ratio > 0 and np.log(ratio) - cost > best:
                            best, move = np.log(ratio) - cost, (low, high, other)
            unmoved += last - first
            first = last % n_blocks
        low, high, other = move
        if other < 0:
            break
        own, unmoved = labels[low], 0
        for edge in range(n_blocks + 1):
            pull[own, edge] -= sums[high, edge] - sums[low, edge]
            pull[other, edge] += sums[high, edge] - sums[low, edge]
        for block in range(low, high):
            labels[block] = other
    return labels
