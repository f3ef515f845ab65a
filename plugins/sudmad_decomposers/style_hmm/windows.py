"""Divisions that set one stretch against the rest: a guest's passage, or a continuation."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats, Mask

REACH = 4
"""The blocks over which a subject is followed."""
_KEPT = 6
_KEPT_ENDINGS = 4
_STUBS = 100


def best_windows(sums: Floats, sizes: Floats, subjects: Floats) -> list[Labels]:
    """Return the windows that gain most, and those after which the subject from before resumes.

    Of N blocks, a window of size n with a total s in the precision has, as in `climbing.gain`,

        gain = log((1 + n − n²/N) / (1 + s − n²/N)).

    `sums` is the `summed` precision, and `subjects` the blocks' similarity in subject.
    """
    n_blocks = len(sizes)
    before, corners = np.append(0, sizes.cumsum()), np.diag(sums)
    inside = before - before[:, None]
    left = corners + corners[:, None] - 2 * sums
    possible = (inside > 1.5) & (inside < n_blocks - 1.5)
    possible[0] = False
    if not possible.any():
        return []
    mean = inside**2 / n_blocks
    gains = np.log(np.maximum(1 + inside - mean, 1e-9) / np.maximum(1 + left - mean, 1e-9))

    padded, joined = np.pad(subjects, REACH), np.zeros_like(sums)
    for back in range(REACH):
        for ahead in range(REACH - back):
            rows, columns = REACH - back - 1, REACH + ahead
            shifted = padded[rows : rows + n_blocks + 1, columns : columns + n_blocks + 1]
            joined += shifted / (1 + back + ahead)
    resumed = joined - (np.diag(joined) + np.diag(joined)[:, None]) / 2
    both = gains / (gains[possible].std() + 1e-9) + resumed / (resumed[possible].std() + 1e-9)
    ending = np.arange(n_blocks + 1) == n_blocks
    return [
        *_peaks(gains, possible, _KEPT),
        *_peaks(gains, possible & ending, _KEPT_ENDINGS),
        *_peaks(both, possible & ~ending, _KEPT),
    ]


def _peaks(merit: Floats, allowed: Mask, count: int) -> Iterator[Labels]:
    """Yield the divisions at up to `count` separate peaks of `merit[start, stop]`, best first."""
    merit, blocks = np.where(allowed, merit, -np.inf), np.arange(len(merit) - 1)
    merit[merit < maximum_filter(merit, 3)] = -np.inf
    for _ in range(count):
        low, high = divmod(int(merit.argmax()), len(merit))
        if merit[low, high] == -np.inf:
            return
        # A stub at either end is no evidence of a return.
        stub = len(blocks) // _STUBS
        first, last = low * (low > stub), high if high < len(blocks) - stub else len(blocks)
        if last - first < len(blocks):
            yield (((blocks >= first) & (blocks < last)) != (first == 0)).astype(np.int64)
        near = max(1, min(high - low, len(blocks) - high + low) // 4)
        merit[max(0, low - near) : low + near + 1, max(0, high - near) : high + near + 1] = -np.inf
