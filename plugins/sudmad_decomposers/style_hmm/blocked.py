"""A text as blocks, with their similarities and the prior on changes between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of
from sudmad_decomposers.style_hmm.background import Background, nearest_background
from sudmad_decomposers.style_hmm.blocks import choose_blocks
from sudmad_decomposers.style_hmm.changes import ChangePrior
from sudmad_decomposers.style_hmm.similarity import Views, compare_blocks
from sudmad_decomposers.style_hmm.text import Text


@dataclass(frozen=True, eq=False)
class BlockedText:
    """A text cut into blocks, with all that the search and the statistics need to know of them.

    `blocks` has each sentence's block, and `lengths` each block's tokens. `affinity` is the text's
    to its `background`, or 0 if it has none, and `points` are the blocks' places in it.
    """

    text: Text
    blocks: Indices
    lengths: Floats
    views: Views
    prior: ChangePrior
    background: Background | None
    affinity: float
    points: Floats | None

    @classmethod
    def of(cls, text: Text, n_authors: int, backgrounds: Iterable[Background]) -> "BlockedText":
        """Cut a text finely enough for `n_authors`, and compare the blocks."""
        blocks, tokens = choose_blocks(text, n_authors), text.features.tokens
        background, affinity = nearest_background(tokens, backgrounds)
        lengths, points, products = members_of(blocks) @ tokens.lengths, None, None
        if background:
            points = background.place(tokens, text.sections, blocks)
            products = background.products(points, lengths)
        views = compare_blocks(text, blocks, products)
        prior = ChangePrior.of(text, np.unique(blocks, return_index=True)[1])
        return cls(text, blocks, lengths, views, prior, background, affinity, points)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def sizes(self) -> Floats:
        """The blocks' weights, with a mean of 1."""
        return self.views.style.sizes

    @cached_property
    def precision(self) -> Floats:
        """The inverse covariance in style, by which the search measures a division's gain."""
        return self.views.style.precision(ridge=1.0)

    @property
    def sections(self) -> Indices:
        """Each block's section, or document."""
        return self.prior.opens_section.cumsum()

    def describe_background(self) -> dict[str, float]:
        """Return the statistics that say what a cosine in the background is worth."""
        if not self.background:
            return {"has background": 0}
        within = float(self.background.cosine_within_works)
        return {"has background": 1, "affinity": self.affinity, "cosine within works": within}
