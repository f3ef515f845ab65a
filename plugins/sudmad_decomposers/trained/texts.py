"""Many texts as one list of sentences, with a window around each gap between two."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

import sudmad_bench as sb
from sudmad_decomposers.shared.groups import members_of

Floats = NDArray[Any]
Vectors: TypeAlias = Floats | sparse.csr_matrix
REACH = 10
"""A sentence's window holds this many sentences before it, and as many starting from it."""
_OFFSETS = np.arange(-REACH, REACH)
DISTANCE = np.where(_OFFSETS < 0, -_OFFSETS - 1, _OFFSETS)
"""How many sentences lie between each place in a window and the gap in its middle."""
_FADING = 0.7
_BLOCK = 128


def summing(groups: NDArray[np.int64]) -> sparse.csr_matrix:
    """Return a matrix that sums rows by group, without widening 32-bit floats."""
    return sparse.csr_matrix(members_of(groups), dtype=np.float32)


class JoinedTexts:
    """The sentences of several problems, end to end.

    Every array has a row a sentence. The row of a gap is that of the sentence after it.
    """

    def __init__(self, problems: Sequence[sb.Problem]) -> None:
        self.sentences = [sentence for problem in problems for sentence in problem.sentences]
        sizes = [len(problem.sentences) for problem in problems]
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.position = np.concatenate([np.arange(size) for size in sizes])
        self.remaining = np.repeat(sizes, sizes) - self.position
        self.lengths = np.array([len(sentence) for sentence in self.sentences], dtype=np.float32)
        numbered = (p.paragraphs or (0,) * len(p.sentences) for p in problems)
        self.opens_paragraph = np.concatenate([np.diff(n, prepend=0) for n in numbered])
        # Which places of each window are in the same text.
        self.inside = (self.position[:, None] >= -_OFFSETS) & (self.remaining[:, None] > _OFFSETS)

    @property
    def means(self) -> sparse.csr_matrix:
        """A matrix that turns a row a sentence into each text's mean row."""
        return normalize(summing(self.owner), "l1")

    @property
    def nearness(self) -> Floats:
        """A weight for each place in each window, which fades away from the gap in its middle."""
        return self.inside * _FADING**DISTANCE

    def __len__(self) -> int:
        return len(self.sentences)

    def windows(self, values: Floats, outside: float = np.nan) -> Floats:
        """Spread one value a sentence into a row for each sentence's window."""
        places = (np.arange(len(self))[:, None] + _OFFSETS).clip(0, len(self) - 1)
        return np.where(self.inside, values[places], outside)

    def shifted(self, values: Floats, by: int) -> Floats:
        """Return the rows that are `by` sentences further on, or NaN beyond the text."""
        moved = np.roll(values, -by, axis=0).astype(np.float32)
        moved[(self.position < -by) | (self.remaining <= by)] = np.nan
        return moved

    def sides(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Return the weighted mean of the rows before each gap, and of those after it."""
        padded = np.pad(values, ((REACH, REACH - 1), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * REACH, axis=0)
        before, after = (
            np.einsum("gkw,gw->gk", windows[..., side], weights[:, side])
            / (weights[:, side].sum(axis=1, keepdims=True) + 1e-9)
            for side in (slice(REACH), slice(REACH, None))
        )
        return before, after

    def before(self, values: Floats) -> Floats:
        """Return the sum over the earlier sentences of the same text."""
        running = np.cumsum(values, dtype=np.float64) - values
        return running - running[np.arange(len(self)) - self.position]

    def total(self, values: Floats) -> Floats:
        """Return the sum over the whole of each sentence's text."""
        return np.bincount(self.owner, values)[self.owner]

    def place(self) -> list[Floats]:
        """Return where each sentence stands in its text, in sentences and in characters."""
        size, before = self.position + self.remaining, self.before(self.lengths)
        whole = self.total(self.lengths)
        by_sentences = [self.position, self.remaining, size, self.position / size]
        return [*by_sentences, before, whole - before, whole, self.opens_paragraph]


class WindowSimilarity:
    """The cosines within each window, in memory that grows with the texts and not their square."""

    def __init__(self, texts: JoinedTexts, unit_vectors: Vectors) -> None:
        self._texts, band = texts, _band(unit_vectors, texts.owner)
        down, across = band.strides
        # Place a of window g is sentence g + a, and place b lies b - a along that row of the band.
        self._cosines = np.lib.stride_tricks.as_strided(
            band[:, 2 * REACH :], (len(texts), 2 * REACH, 2 * REACH), (down, down - across, across)
        )

    def nearby(self) -> list[Floats]:
        """Return each gap's similarities of single pairs, and of windows of fixed widths."""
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
        """Return the similarity between the weighted sides of each gap, and within each side."""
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
    """Drop the unused columns, for each of which a sparse product takes time."""
    if isinstance(vectors, np.ndarray):
        return vectors
    used, columns = np.unique(vectors.indices, return_inverse=True)
    shape = (vectors.shape[0], len(used) + 1)  # There must be one even for a text with no words.
    return sparse.csr_matrix((vectors.data, columns, vectors.indptr), shape)


def products(left: Vectors, right: Vectors) -> Floats:
    """Return the dot product of every pair of rows, as a dense array."""
    found = left @ right.T
    return found if isinstance(found, np.ndarray) else found.toarray()


def _ratio(above: Floats, below: Floats) -> Floats:
    """Return the quotient, or NaN where the denominator is about zero."""
    return above / np.where(below > 1e-3, below, np.nan)


def _band(vectors: Vectors, owner: np.ndarray) -> Floats:
    """Return each sentence's cosines with those near it in its text, between margins of zeros."""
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
