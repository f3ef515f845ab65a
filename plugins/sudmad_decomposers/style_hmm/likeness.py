"""How alike blocks of sentences are, reduced to a few directions."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from sudmad_decomposers.shared.hmm import Floats
from sudmad_decomposers.style_hmm.blocks import Blocks
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text

_RARITY = 2.0
_SLACK = 1.0001
_DRIFT = 0.5
_KNEE, _KNEE_IN_LONG_PROSE = 2.2, 1.3


@dataclass(frozen=True, eq=False)
class Likeness:
    """The leading eigenvectors (`axes`) and eigenvalues (`strengths`) of the blocks' similarities.

    `sizes` are the blocks' amounts of text, with a mean of 1.
    """

    blocks: Blocks
    axes: Floats
    strengths: Floats
    sizes: Floats


def compare_blocks(
    text: Text, blocks: Blocks, n_directions: int, settings: Settings, apart: int = 0
) -> Likeness:
    """Blocks that are fewer than `apart` sentences from each other are not compared."""
    # Bursts mislead less among whole documents, since none is compared with a part of itself.
    weights = text.even_nearby ** (4 if text.documents is None else 2) * text.even_overall**2
    members = blocks.members(len(text))
    members.data *= text.novelty[members.indices]
    similarity, shares = _similarity(members @ text.marks, weights)
    gaps = blocks.starts - blocks.stops[:, None]
    compared = np.maximum(gaps, gaps.T) >= apart
    exposure = compared * np.outer(shares, shares)
    centre = _Centring(exposure)
    similarity = centre(similarity * compared)
    long_prose = text.is_long and text.documents is None
    if settings.discount_drift and long_prose:
        similarity = centre(similarity - _DRIFT * _drift(similarity, exposure, blocks))
    scale = np.sqrt(np.outer(shares, shares))
    if settings.soften_outliers and compared.any():
        # What a few blocks share, such as one story, must not outweigh what many share.
        typical = np.median(np.abs(similarity / scale)[compared]) + 1e-12
        knee = scale * typical * (_KNEE_IN_LONG_PROSE if long_prose else _KNEE)
        similarity = centre(knee * np.arcsinh(similarity / knee))
    strengths, axes = _leading((similarity / scale).astype(np.float32), n_directions)
    return Likeness(
        blocks,
        axes[:, ::-1].astype(np.float64),
        np.maximum(strengths[::-1].astype(np.float64) / 2, 1e-9),
        shares * len(shares),
    )


def _leading(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The greatest eigenvalues, rising, and their vectors."""
    first = max(0, len(matrix) - count)
    try:
        values, vectors = linalg.eigh(matrix, subset_by_index=(first, len(matrix) - 1))
    except linalg.LinAlgError:
        # LAPACK's quick solver can give up on many equal eigenvalues, which tiny texts have.
        values, vectors = linalg.eigh(matrix, driver="evd")
        return values[first:], vectors[:, first:]
    return values, vectors


def _similarity(counts: sparse.csr_array, weights: Floats) -> tuple[Floats, Floats]:
    """Inner products of the blocks' standardised surpluses of marks, and the blocks' shares."""
    n_blocks, width = counts.shape
    columns, amounts = counts.indices, np.minimum(counts.data, np.sqrt(counts.data))
    rows = np.repeat(np.arange(n_blocks), np.diff(counts.indptr))
    shares = np.bincount(rows, amounts * weights[columns], n_blocks) + 1e-3
    shares /= shares.sum()
    totals = np.bincount(columns, amounts, width)
    squares = np.bincount(columns, amounts**2 / shares[rows], width)
    dispersion = (squares / np.maximum(totals, 1) - totals) / max(1, n_blocks - 1)
    scale = np.sqrt(weights / np.maximum(1, dispersion) / (totals + _RARITY))
    scaled = sparse.csr_array(
        ((amounts * scale[columns]).astype(np.float32), columns, counts.indptr), counts.shape
    ).tocsc()
    # Common marks are quicker to multiply as a dense matrix.
    reach = np.diff(scaled.indptr)
    common = scaled[:, np.flatnonzero(reach > n_blocks / 25)].toarray()
    rare = scaled[:, np.flatnonzero((reach <= n_blocks / 25) & (reach > 0))]
    products = (common @ common.T + (rare.tocsr() @ rare.T).toarray()).astype(np.float64)
    products -= np.outer(products.sum(axis=1), shares)
    return products - np.outer(shares, products.sum(axis=0)), shares.astype(np.float64)


class _Centring:
    """Brings each row's and column's sum near zero, changing only pairs with `exposure`."""

    def __init__(self, exposure: Floats) -> None:
        self.exposure = exposure
        # Exact centring would leave nothing of the three likenesses among three blocks.
        self.system = linalg.lu_factor(np.diag(exposure.sum(axis=1) * _SLACK + 1e-12) + exposure)

    def __call__(self, similarity: Floats) -> Floats:
        offsets = linalg.lu_solve(self.system, similarity.sum(axis=1))
        return similarity - self.exposure * (offsets[:, None] + offsets)


def _drift(similarity: Floats, exposure: Floats, blocks: Blocks) -> Floats:
    """The similarity that distance alone predicts: a story moves on, whoever is telling it."""
    lengths = blocks.stops - blocks.starts
    distance = np.abs(blocks.starts[:, None] - blocks.starts) / lengths.mean()
    bands = (2 * np.log1p(distance)).astype(np.int64)
    sums = np.bincount(bands.ravel(), similarity.ravel())
    return exposure * (sums / (np.bincount(bands.ravel(), exposure.ravel()) + 1e-12))[bands]
