"""Many texts as one list of sentences, so that all are described at once."""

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


def summing(groups: NDArray[np.int64]) -> sparse.csr_matrix:
    """Multiplies a row a sentence into each group's sum, without widening 32-bit floats."""
    return sparse.csr_matrix(members_of(groups), dtype=np.float32)


class Texts:
    """Every array has a row a sentence. The row of a gap is that of the sentence after it."""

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
        """Multiplies a row a sentence into each text's mean row."""
        return normalize(summing(self.owner), "l1")

    @property
    def nearness(self) -> Floats:
        """A weight for each place in each window, which fades away from the gap in its middle."""
        return self.inside * _FADING**DISTANCE

    def __len__(self) -> int:
        return len(self.sentences)

    def windows(self, values: Floats, outside: float = np.nan) -> Floats:
        """One value a sentence, as a row for each sentence's window."""
        places = (np.arange(len(self))[:, None] + _OFFSETS).clip(0, len(self) - 1)
        return np.where(self.inside, values[places], outside)

    def shifted(self, values: Floats, by: int) -> Floats:
        """The rows that are `by` sentences further on, or NaN beyond the text."""
        moved = np.roll(values, -by, axis=0).astype(np.float32)
        moved[(self.position < -by) | (self.remaining <= by)] = np.nan
        return moved

    def sides(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of the rows before each gap, and of those after it."""
        padded = np.pad(values, ((REACH, REACH - 1), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * REACH, axis=0)
        before, after = (
            np.einsum("gkw,gw->gk", windows[..., side], weights[:, side])
            / (weights[:, side].sum(axis=1, keepdims=True) + 1e-9)
            for side in (slice(REACH), slice(REACH, None))
        )
        return before, after

    def before(self, values: Floats) -> Floats:
        """The sum over the earlier sentences of the same text."""
        running = np.cumsum(values, dtype=np.float64) - values
        return running - running[np.arange(len(self)) - self.position]

    def total(self, values: Floats) -> Floats:
        """The sum over the whole of each sentence's text."""
        return np.bincount(self.owner, values)[self.owner]

    def place(self) -> list[Floats]:
        """Where each sentence stands, in sentences and in characters."""
        size, before = self.position + self.remaining, self.before(self.lengths)
        whole = self.total(self.lengths)
        by_sentences = [self.position, self.remaining, size, self.position / size]
        return [*by_sentences, before, whole - before, whole, self.opens_paragraph]
