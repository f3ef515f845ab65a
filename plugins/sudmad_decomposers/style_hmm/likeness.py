"""How alike blocks of sentences are, in several views."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.background import Background
from sudmad_decomposers.style_hmm.blocks import Blocks
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text

_RARITY = 2.0
_DENSE_FROM = 1 / 25
_BLUNT = 30.0


@dataclass(frozen=True, eq=False)
class Likeness:
    """Centred cosines between blocks. `sizes` are the blocks' weights, with a mean of 1."""

    matrix: Floats
    sizes: Floats
    ridge_factor: float = 1.0

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(self.matrix.astype(np.float32))
        return values[::-1], vectors[:, ::-1]

    @property
    def noise(self) -> float:
        """Only chance gives a negative eigenvalue, so the lowest shows how much it can do."""
        return max(-float(self._spectrum[0][-1]), 0) + 1e-6

    def points(self, n_directions: int) -> Floats:
        """The blocks along their leading directions."""
        values, vectors = self._spectrum
        scale = np.sqrt(np.maximum(values[:n_directions], 1e-9))
        return (vectors[:, :n_directions] * scale).astype(np.float64)

    @cached_property
    def wide(self) -> Floats:
        """Each block as a unit vector, in every direction that is not mere noise."""
        return unit_rows(self.points(max(1, int((self._spectrum[0] > 0).sum()))))

    @cached_property
    def narrow(self) -> Floats:
        """The same, with more weight on the leading directions."""
        points = self.points(self.wide.shape[1])
        return unit_rows(points * np.linalg.norm(points, axis=0))

    @property
    def lead(self) -> float:
        """The log of the leading direction's strength, over the noise."""
        return float(np.log(max(self._spectrum[0][0], 1e-3) / max(self.noise, 1e-3)))

    @property
    def skewness(self) -> float:
        """High where a few pairs of blocks are much more alike than the rest."""
        return float(np.mean((self.matrix / (self.matrix.std() + 1e-9)) ** 3).clip(-3, 3))

    def precision(self, ridge: float) -> Floats:
        """The inverse of the blocks' covariance, scaled so that chance groups gain nothing."""
        values, vectors = self._spectrum
        half = vectors / np.sqrt(1 + values / (self.noise * (1 + ridge * self.ridge_factor) + 1e-6))
        inverse = half @ half.T
        return inverse * np.sqrt(np.outer(self.sizes, self.sizes)) / np.diag(inverse).mean()


@dataclass(frozen=True, eq=False)
class Views:
    """By evenly spread marks, by bursty ones, by frequent ones, and as a background suggests."""

    style: Likeness
    subject: Likeness
    common: Likeness
    background: Likeness | None

    @property
    def habits(self) -> Likeness:
        """The view with least of the subject in it."""
        return self.background or self.common


def compare_blocks(
    text: Text, blocks: Blocks, background: Background | None, settings: Settings
) -> Views:
    surplus = Surplus(text, blocks, settings)
    sizes = surplus.sizes if text.documents is None else np.ones(len(blocks))

    def view(products: Floats) -> Likeness:
        ridge_factor = 1 if settings.prefer_clean else _BLUNT
        return Likeness(cosines(products, sizes, settings), sizes, ridge_factor)

    even = style_weights(text, settings)
    uses = np.bincount(text.features.marks.indices, minlength=len(even))
    middling = np.sort(uses)[-settings.common_marks :][:1].sum()
    frequent = (text.even_nearby * text.even_overall) ** 2 * uses / (uses + middling)
    points = None if background is None else background.place(text.features, blocks.members)
    return Views(
        view(surplus.products(even)),
        view(surplus.products((1 - even) ** 2 + 1e-4)),
        view(surplus.products(frequent)),
        None if points is None else view(points @ points.T),
    )


def style_weights(text: Text, settings: Settings) -> Floats:
    return text.even_nearby**settings.burst_power * text.even_overall**2


def cosines(products: Floats, sizes: Floats, settings: Settings) -> Floats:
    """Centred, and with no block compared with itself."""
    lengths = np.sqrt(np.maximum(np.diag(products), 1e-9))
    found = products / np.outer(lengths, lengths)
    np.fill_diagonal(found, 0)
    found = _centred(found, sizes)
    if not settings.soften_outliers:
        return found
    # What a few blocks share, such as one story, must not outweigh what many share.
    knee = settings.knee * np.median(np.abs(found)) + 1e-12
    return _centred(knee * np.arcsinh(found / knee), sizes)


class Surplus:
    """Each block's standardised surplus of each mark, over what its size would give."""

    def __init__(self, text: Text, blocks: Blocks, settings: Settings) -> None:
        members = blocks.members.copy()
        if settings.discount_repeats:
            members.data *= text.features.novelty[members.indices]
        counts = members @ text.features.marks
        n_blocks, width = counts.shape
        columns, amounts = counts.indices, np.minimum(counts.data, np.sqrt(counts.data))
        rows = np.repeat(np.arange(n_blocks), np.diff(counts.indptr))
        sizes = counts @ style_weights(text, settings) + 1e-3
        self.sizes: Floats = sizes / sizes.mean()
        shares = np.bincount(rows, amounts, n_blocks) + 1e-3
        shares /= shares.sum()
        totals = np.bincount(columns, amounts, width)
        squares = np.bincount(columns, amounts**2 / shares[rows], width)
        dispersion = (squares / np.maximum(totals, 1) - totals) / max(1, n_blocks - 1)
        scale = (1 / np.sqrt(np.maximum(1, dispersion) * (totals + _RARITY))).astype(np.float32)
        scaled = sparse.csr_array((amounts * scale[columns], columns, counts.indptr), counts.shape)
        by_mark = scaled.tocsc()
        # Common marks are quicker to multiply as a dense matrix.
        reach = np.diff(by_mark.indptr)
        self._common = np.flatnonzero(reach > _DENSE_FROM * n_blocks)
        self._rare = np.flatnonzero((reach <= _DENSE_FROM * n_blocks) & (reach > 0))
        self._dense, self._sparse = by_mark[:, self._common].toarray(), by_mark[:, self._rare]
        self._by_block = self._sparse.tocsr()

    def products(self, weights: Floats) -> Floats:
        """The inner product of each two blocks, with a weight for each mark."""
        dense = self._dense * np.sqrt(weights[self._common], dtype=np.float32)
        rare = self._by_block.copy()
        rare.data *= weights[self._rare][rare.indices]
        products = (dense @ dense.T + (rare @ self._sparse.T).toarray()).astype(np.float64)
        shares = products.sum(axis=1) + 1e-9
        shares /= shares.sum()
        products -= np.outer(products.sum(axis=1), shares)
        return products - np.outer(shares, products.sum(axis=0))


def _centred(matrix: Floats, sizes: Floats) -> Floats:
    """Without the direction of the mean block."""
    mean = np.sqrt(sizes / len(sizes))
    along = matrix @ mean
    along -= (along @ mean) / 2 * mean
    return matrix - np.outer(along, mean) - np.outer(mean, along)
