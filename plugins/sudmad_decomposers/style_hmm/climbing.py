"""The worth of a division of blocks, and a local search for the best one."""

import numpy as np
from scipy.linalg.lapack import dgesv

from sudmad_bench.model import Indices, Labels
from sudmad_bench.support.kernels import IN_PLACE, kernel
from sudmad_decomposers.shared.base import Floats, Mask
from sudmad_decomposers.shared.groups import memberships

_SHORT_MOVE = 8
_ROUNDING = 1e-10


def group_sums(matrix: Floats, members: Floats) -> Floats:
    """Return ZᵀMZ for each division's one-hot `members` Z: `matrix` summed over each two groups."""
    return members.swapaxes(-1, -2) @ (matrix @ members)


def gain(precision: Floats, sizes: Floats, members: Floats) -> Floats:
    """Return how much likelier the blocks are, a dimension, if each group has a mean of its own.

        gain = Σ log(1 + n) − log det(I + ZᵀPZ)

    Z is the one-hot `members`, P the `precision`, and n each group's sum of `sizes`. The features'
    covariance is unknown and integrated out, as in Wilks's lambda. So a cut through a continuum,
    such as that from narration to dialogue, gains little however long it is.
    """
    left = np.eye(members.shape[-1]) + group_sums(precision, members)
    return np.log1p(sizes @ members).sum(axis=-1) - np.linalg.slogdet(left)[1]


def margins(precision: Floats, sizes: Floats, labels: Labels) -> Floats:
    """Return `[b, g]`: what `gain` would change by if block b alone went to group g.

    With A = (I + ZᵀPZ)⁻¹, u = Zᵀ P e for the block's indicator e, and d = 1 at g and −1 at its own
    group, the move multiplies the determinant by (1 + dᵀAu)² + dᵀAd (eᵀPe − uᵀAu).
    """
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
    """Return `[i, j]`: the sum of the first i rows and j columns, which gives any stretch's."""
    return np.pad(precision.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))


def climb(
    sums: Floats,
    sizes: Floats,
    start: Labels,
    n_groups: int,
    opens_section: Mask,
    surcharge: Floats,
    table: Floats,
    ordered: bool,
) -> Labels:
    """Give stretches of a run to other groups while `gain`, less the cost of changes, rises.

    `sums` is the `summed` precision, and `opens_section`, `surcharge` and `table` are a
    `ChangePrior`'s, already weighted. A stretch is short, or reaches an end of its run, or lies
    between section starts. Blocks that are not `ordered` move one at a time. No group is emptied.
    """
    # The label after the last block is no group's. It also serves, as `[-1]`, before the first.
    labels, one_hot, before = np.append(start, -1), np.eye(n_groups), np.append(0, sizes.cumsum())
    members, changed = one_hot[start], start[1:] != start[:-1]
    pull = members.T @ np.diff(sums, axis=0)
    totals = 1 + sizes @ members
    prior = np.append(opens_section, 1), np.append(surcharge, 0), table
    place = 0, int((changed & ~opens_section[1:]).sum()), int((changed & opens_section[1:]).sum())
    for _ in range(4 * len(start)):
        left = one_hot + (pull[:, 1:] - pull[:, :-1]).dot(members)
        inverse = dgesv(left, one_hot)[2].T  # `np.linalg.inv` would take as long as all the rest.
        groups = pull, inverse.dot(pull), inverse, totals
        low, high, other, *place = _next_move(
            sums, before, labels, *groups, *prior, ordered, *place
        )
        if other < 0:
            break
        own, moved, size = labels[low], sums[high] - sums[low], before[high] - before[low]
        pull[own] -= moved
        pull[other] += moved
        totals[own] -= size
        totals[other] += size
        labels[low:high], members[low:high] = other, one_hot[other]
    return labels[:-1]


@kernel(**IN_PLACE)
def _next_move(
    sums: Floats,
    before: Floats,
    labels: Labels,
    pull: Floats,
    solved: Floats,
    inverse: Floats,
    totals: Floats,
    opens_section: Indices,
    surcharge: Floats,
    table: Floats,
    ordered: bool,
    first: int,
    within: int,
    at: int,
) -> tuple[int, int, int, int, int, int]:
    """Go round the runs from block `first`, and return the best move in the first that has one.

    The result is the stretch's two ends, its new group or -1, and the last three arguments anew.
    `pull` is ZᵀP and `solved` is `inverse` ZᵀP, both summed along the blocks, where `inverse` is
    (I + ZᵀPZ)⁻¹. A move is weighed as in `margins`. `before` and `totals` are the sizes, summed
    along the blocks and by group. There are `at` changes at section starts, and `within` others.
    """
    n_blocks, n_groups = len(labels) - 1, len(totals)
    best, now, seen = 1e-7, table[0, within] + table[1, at], 0
    best_low, best_high, best_group, best_within, best_at = 0, 0, -1, 0, 0
    while best_group < 0 and seen < n_blocks:
        own, last = labels[first], first + 1
        while ordered and labels[last] == own:
            last += 1
        while ordered and labels[first - 1] == own:
            first -= 1
        for low in range(first, last):
            high = low
            while high < last:
                high += 1
                if high - low > _SHORT_MOVE and low > first:
                    if not opens_section[low]:
                        high = last
                    while high < last and not opens_section[high]:
                        high += 1
                moved = before[high] - before[low]
                if totals[own] - moved < 1 + _ROUNDING:  # It is the whole group.
                    continue
                rest = sums[high, high] - 2 * sums[low, high] + sums[low, low]
                for group in range(n_groups):
                    reach = pull[group, high] - pull[group, low]
                    rest -= reach * (solved[group, high] - solved[group, low])
                lost = 1 - solved[own, high] + solved[own, low]
                left, right = labels[low - 1], labels[high]
                for other in range(n_groups):
                    cross = lost + solved[other, high] - solved[other, low]
                    apart = inverse[own, own] + inverse[other, other] - 2 * inverse[own, other]
                    ratio = (1 - moved / totals[own]) * (1 + moved / totals[other])
                    ratio /= cross * cross + apart * rest
                    # Each end makes a change of author (1), removes one (-1), or does neither.
                    opened, closed = (
                        (left == own) - (left == other),
                        (right == own) - (right == other),
                    )
                    new_at = at + opened * opens_section[low] + closed * opens_section[high]
                    new_within = within + at + opened + closed - new_at
                    cost = table[0, new_within] + table[1, new_at] - now
                    cost += opened * surcharge[low] + closed * surcharge[high]
                    if (other != own) & (ratio - 1 - cost > best) and np.log(ratio) - cost > best:
                        best, best_within, best_at = np.log(ratio) - cost, new_within, new_at
                        best_low, best_high, best_group = low, high, other
        seen, first = seen + last - first, last % n_blocks
    return best_low, best_high, best_group, first, best_within, best_at
