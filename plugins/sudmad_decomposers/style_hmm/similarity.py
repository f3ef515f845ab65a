"""How similar a text's blocks are to each other, by several weightings of the features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of
from sudmad_decomposers.style_hmm.text import Text

_RARITY = 2.0
_DENSE_FROM = 1 / 25
_COMMON_FEATURES = 300
_SOFTENING = 2.0


@dataclass(frozen=True, eq=False)
class Similarity:
    """Centred cosines between blocks. `sizes` are the blocks' weights, with a mean of 1."""

    matrix: Floats
    sizes: Floats

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues and eigenvectors, largest first."""
        values, vectors = np.linalg.eigh(self.matrix.astype(np.float32))
        return values[::-1], vectors[:, ::-1]

    @property
    def noise(self) -> float:
        """What chance can add to an eigenvalue, which the lowest shows as only chance gives it."""
        return max(-float(self._spectrum[0][-1]), 0) + 1e-6

    @property
    def lead(self) -> float:
        """The log of the largest eigenvalue over the noise."""
        return float(np.log(max(self._spectrum[0][0] / max(self.noise, 1e-3), 0.1)))

    def points(self, n_directions: int) -> Floats:
        """Return the blocks' principal components."""
        values, vectors = self._spectrum
        scale = np.sqrt(np.maximum(values[:n_directions], 1e-9))
        return (vectors[:, :n_directions] * scale).astype(np.float64)

    def precision(self, ridge: float) -> Floats:
        """Return the inverse of the blocks' covariance, scaled so that chance groups gain nothing.

        A greater `ridge` favours large differences over clean ones.
        """
        values, vectors = self._spectrum
        half = vectors / np.sqrt(1 + values / (self.noise * (1 + ridge) + 1e-6))
        inverse = half @ half.T
        return inverse * np.sqrt(np.outer(self.sizes, self.sizes)) / np.diag(inverse).mean()


@dataclass(frozen=True, eq=False)
class Views:
    """The blocks' similarity in `style` and in `subject`, and in their `habits` alone.

    `products` are the inner products of their points in a background, and `habits` the cosines of
    those points about the text's own mean. Without a background, the text's frequent features stand
    in. `style` is the mean of `habits` and of the similarity by all evenly spread features.
    """

    style: Similarity
    subject: Floats
    habits: Floats
    products: Floats


def compare_blocks(text: Text, blocks: Indices, products: Floats | None) -> Views:
    """Return the views of a text's blocks, given their `products` in a background if it has one."""
    residuals, even = Residuals(text, members_of(blocks)), style_weights(text)
    sizes = residuals.sizes if text.ordered else np.ones(len(residuals.sizes))
    if products is None:
        products = about_mean = residuals.products(_frequency_weights(text))
    else:
        about_mean = _about_mean(products, members_of(blocks) @ text.features.tokens.lengths)
    habits, style, subject = (
        centred_cosines(each, sizes, text.settings.soften_outliers)
        for each in (
            about_mean,
            residuals.products(even),
            residuals.products((1 - even) ** 2 + 1e-4),
        )
    )
    style = (style + habits * style.std() / (habits.std() + 1e-9)) / 2
    return Views(Similarity(style, sizes), subject, habits, products)


def _frequency_weights(text: Text) -> Floats:
    """Return weights that keep to the frequent features, if they are evenly spread."""
    uses = np.bincount(text.features.style.indices, minlength=len(text.even_nearby))
    middling = np.sort(uses)[-_COMMON_FEATURES:][:1].sum()
    return (text.even_nearby * text.even_overall) ** 2 * uses / (uses + middling)


def style_weights(text: Text) -> Floats:
    """Return each feature's weight as a sign of style, which is low if it comes in bursts."""
    return text.even_nearby**4 * text.even_overall**2


def cosines(products: Floats) -> Floats:
    """Return the cosines for one or more matrices of inner products."""
    norms = np.sqrt(np.maximum(np.einsum("...ii->...i", products), 1e-9))
    return products / norms[..., None] / norms[..., None, :]


def centred_cosines(products: Floats, sizes: Floats, soften: bool) -> Floats:
    """Return the cosines, centred, with outliers softened and no block compared with itself."""
    found = cosines(products)
    np.fill_diagonal(found, 0)
    found = _centred(found, sizes)
    if not soften:
        return found
    # What a few blocks share, such as one story, must not outweigh what many share.
    scale = _SOFTENING * np.median(np.abs(found)) + 1e-12
    return _centred(scale * np.arcsinh(found / scale), sizes)


class Residuals:
    """Each block's Pearson residual for each feature: its surplus over what its size would give."""

    def __init__(self, text: Text, members: sparse.csr_array) -> None:
        counts = members.astype(np.float32) @ text.features.style
        n_blocks, width = counts.shape
        columns, amounts = counts.indices, np.sqrt(counts.data)
        rows = np.repeat(np.arange(n_blocks), np.diff(counts.indptr))
        sizes = counts @ style_weights(text) + 1e-3
        self.sizes: Floats = sizes / sizes.mean()
        shares = np.bincount(rows, amounts, n_blocks) + 1e-3
        shares /= shares.sum()
        totals = np.bincount(columns, amounts, width)
        squares = np.bincount(columns, amounts**2 / shares[rows], width)
        dispersion = (squares / np.maximum(totals, 1) - totals) / max(1, n_blocks - 1)
        scale = (1 / np.sqrt(np.maximum(1, dispersion) * (totals + _RARITY))).astype(np.float32)
        scaled = sparse.csr_array((amounts * scale[columns], columns, counts.indptr), counts.shape)
        by_feature = scaled.tocsc()
        # Common features are quicker to multiply as a dense matrix.
        reach = np.diff(by_feature.indptr)
        self._common = np.flatnonzero(reach > _DENSE_FROM * n_blocks)
        self._rare = np.flatnonzero((reach <= _DENSE_FROM * n_blocks) & (reach > 0))
        self._dense, self._sparse = by_feature[:, self._common].toarray(), by_feature[:, self._rare]
        self._by_block = self._sparse.tocsr()

    def products(self, weights: Floats) -> Floats:
        """Return the inner product of each two blocks, with a weight for each feature."""
        dense = self._dense * np.sqrt(weights[self._common], dtype=np.float32)
        rare = self._by_block.copy()
        rare.data *= weights[self._rare][rare.indices]
        products = (dense @ dense.T + (rare @ self._sparse.T).toarray()).astype(np.float64)
        return _about_mean(products, products.sum(axis=1) + 1e-9)


def _about_mean(products: Floats, sizes: Floats) -> Floats:
    """Return the inner products after each block's share of the whole text is taken from it."""
    shares = sizes / sizes.sum()
    products = products - np.outer(products.sum(axis=1), shares)
    return products - np.outer(shares, products.sum(axis=0))


def _centred(matrix: Floats, sizes: Floats) -> Floats:
    """Return the matrix without the direction of the mean block."""
    mean = np.sqrt(sizes / len(sizes))
    along = matrix @ mean
    along -= (along @ mean) / 2 * mean
    return matrix - np.outer(along, mean) - np.outer(mean, along)
