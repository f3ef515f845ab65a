"""How alike the sentences on the two sides of a gap are."""

import numpy as np
from scipy import sparse

from sudmad_decomposers.trained.texts import DISTANCE, REACH, Floats, Texts, Vectors

_BLOCK = 128


class Likeness:
    """The cosines within each window, in memory that grows with the texts and not their square."""

    def __init__(self, texts: Texts, unit_vectors: Vectors) -> None:
        self._texts, band = texts, _band(unit_vectors, texts.owner)
        down, across = band.strides
        # Place a of window g is sentence g + a, and place b lies b - a along that row of the band.
        self._cosines = np.lib.stride_tricks.as_strided(
            band[:, 2 * REACH :], (len(texts), 2 * REACH, 2 * REACH), (down, down - across, across)
        )

    def nearby(self) -> list[Floats]:
        """Of single pairs, and of windows of a few fixed widths."""
        cosines, last, first = self._cosines, REACH - 1, REACH
        pairs = [(last, first), (last - 1, last), (first, first + 1)]
        pairs += [(last - 1, first), (last, first + 1)]
        found = [cosines[:, a, b] for a, b in pairs]
        for width in (2, 4, REACH):
            found += self.across((self._texts.inside & (width > DISTANCE)).astype(np.float32))
            found.append(cosines[:, first - width : first, first : first + width].max(axis=(1, 2)))
        for row, own, other in [
            (cosines[:, last], slice(last), slice(first, None)),
            (cosines[:, first], slice(first + 1, None), slice(first)),
        ]:
            at_home, abroad = row[:, own].max(axis=1), row[:, other].max(axis=1)
            found += [at_home, abroad, abroad - at_home]
        return found

    def across(self, weights: Floats) -> list[Floats]:
        """Between the weighted sides of each gap, beside the likeness within each."""
        left, right = slice(REACH), slice(REACH, None)

        def summed(a: slice, b: slice) -> Floats:
            return np.einsum("ga,gab,gb->g", weights[:, a], self._cosines[:, a, b], weights[:, b])

        between, wholes = summed(left, right), np.array([summed(left, left), summed(right, right)])
        sizes = np.array([weights[:, side].sum(axis=1) for side in (left, right)])
        selves = np.array([(weights[:, side] ** 2).sum(axis=1) for side in (left, right)])
        within, pairs = wholes - selves, sizes**2 - selves
        mean = _ratio(between, sizes.prod(axis=0))
        of_sums = _ratio(between, np.sqrt(wholes.prod(axis=0).clip(min=0)))
        return [mean, of_sums, *_ratio(within, pairs), mean - _ratio(within.sum(0), pairs.sum(0))]


def compact(vectors: Vectors) -> Vectors:
    """Without the unused columns, for each of which a sparse product takes time."""
    if isinstance(vectors, np.ndarray):
        return vectors
    used, columns = np.unique(vectors.indices, return_inverse=True)
    shape = (vectors.shape[0], len(used) + 1)  # There must be one even for a text with no words.
    return sparse.csr_matrix((vectors.data, columns, vectors.indptr), shape)


def products(left: Vectors, right: Vectors) -> Floats:
    found = left @ right.T
    return found if isinstance(found, np.ndarray) else found.toarray()


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 1e-3, below, np.nan)


def _band(vectors: Vectors, owner: np.ndarray) -> Floats:
    """Each sentence's cosines with those near it in its text, between margins of zeros."""
    size, offsets = len(owner), np.arange(-2 * REACH, 2 * REACH + 1)
    band = np.zeros((size + 2 * REACH, len(offsets)), dtype=np.float32)
    vectors = compact(vectors)
    for start in range(0, size, _BLOCK):
        stop = min(size, start + _BLOCK)
        low, high = max(0, start - 2 * REACH), min(size, stop + 2 * REACH)
        cosines = products(vectors[start:stop], vectors[low:high])
        wanted = np.arange(start, stop)[:, None] + offsets
        found = wanted.clip(low, high - 1)
        same_text = (wanted == found) & (owner[found] == owner[start:stop, None])
        band[REACH + start : REACH + stop] = np.take_along_axis(cosines, found - low, 1) * same_text
    return band
