"""The blocks of sentences that the search works on. Their number is bounded, and so is its cost."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Flags, Text

_BLOCKS_A_STRETCH = 10
_BLOCKS_AN_AUTHOR = 6
_SHORTEST_SECTION = 1 / 6  # Of a block. Anything shorter is joined to its neighbour.
_BREAK_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class Blocks:
    """Stretches of sentences, in order, with `stops` exclusive. They may leave gaps.

    `members` has a row a block, with 1 for each of its sentences.
    """

    starts: Indices
    stops: Indices
    members: sparse.csr_array

    @classmethod
    def sample(cls, edges: Indices, most: int) -> "Blocks":
        """The blocks between `edges` or, if they are too many, evenly spaced runs of them."""
        kept = np.arange(len(edges) - 1)
        if len(kept) > most:
            firsts = np.linspace(0, len(kept) - _BLOCKS_A_STRETCH, most // _BLOCKS_A_STRETCH)
            kept = (firsts.astype(np.int64)[:, None] + np.arange(_BLOCKS_A_STRETCH)).ravel()
        starts, stops = edges[kept], edges[kept + 1]
        pointers = np.append(0, (stops - starts).cumsum()).astype(np.int32)
        sentences = np.concatenate(list(map(np.arange, starts, stops))).astype(np.int32)
        ones = np.ones(len(sentences), np.float32)
        return cls(
            starts, stops, sparse.csr_array((ones, sentences, pointers), (len(kept), edges[-1]))
        )

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def after_gap(self) -> Flags:
        return self.starts != np.append(0, self.stops[:-1])


def choose_blocks(text: Text, n_authors: int, settings: Settings) -> Blocks:
    """The documents where they are known, or else blocks long enough to show a style."""
    if text.documents is not None:
        edges = np.append(0, np.bincount(text.documents).cumsum())
        return Blocks.sample(edges, max(settings.most_documents, 2 * n_authors + _BLOCKS_A_STRETCH))
    total = text.features.marks.nnz + len(text)
    shortest = min(
        settings.block_scale * np.sqrt(total),
        settings.block_limit,
        total / (_BLOCKS_AN_AUTHOR * n_authors),
    )
    edges = cut(text, shortest)
    if len(edges) <= n_authors:  # A few sentences hold nearly all the text.
        edges = np.arange(len(text) + 1)
    return Blocks.sample(edges, max(settings.most_blocks, 2 * n_authors + _BLOCKS_A_STRETCH))


def cut(text: Text, shortest: float) -> Indices:
    """Edges at sections, then at the likeliest breaks that leave `shortest` marks on both sides."""
    merit = (text.breaks + _BREAK_FLOOR) * text.openness + 2 * text.opens_section
    return _cut_in_order(
        np.argsort(-merit, kind="stable"),
        np.where(text.opens_section, _SHORTEST_SECTION, 1) * shortest,
        text.features.marks.indptr + np.arange(len(text) + 1.0),
    )


@kernel()
def _cut_in_order(order: Indices, room: Floats, positions: Floats) -> Indices:
    is_edge = np.zeros(len(positions), np.bool_)
    is_edge[0] = is_edge[-1] = True
    for sentence in order:
        before = after = sentence
        while not is_edge[before] and positions[sentence] - positions[before] < room[sentence]:
            before -= 1
        while not is_edge[after] and positions[after] - positions[sentence] < room[sentence]:
            after += 1
        nearest = min(
            positions[sentence] - positions[before], positions[after] - positions[sentence]
        )
        is_edge[sentence] |= nearest >= room[sentence]
    return np.flatnonzero(is_edge)
