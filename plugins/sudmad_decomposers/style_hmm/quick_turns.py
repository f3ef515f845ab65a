"""A second start for the HMM, for authors who alternate too quickly to fill the blocks."""

import numpy as np

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of
from sudmad_decomposers.shared.mixture import spherical_mixture
from sudmad_decomposers.style_hmm.labelling import Labelling, SentenceHmm
from sudmad_decomposers.style_hmm.similarity import (
    Residuals,
    Similarity,
    centred_cosines,
    style_weights,
)
from sudmad_decomposers.style_hmm.text import Text

LONG_TEXT = 1000
"""The sentences that a text needs for this start."""
_CHUNK, _MOST_CHUNKS, _APART = 10, 600, 100
_QUICK_RUN, _ROUNDS = 33, 4
_MORE_GAIN = 1.4
_TOP_FEATURES, _TOP_SHARE = 10, 0.18


def quicker_labelling(text: Text, incumbent: Labelling) -> Labelling | None:
    """Return a labelling in short runs, if there is one that is much likelier than `incumbent`.

    Such authors share each subject for a while, so both labellings are judged on distant text
    alone, and on the most evenly spread features.
    """
    shares = _leading_split(text, incumbent.shares.shape[1])
    judge = SentenceHmm(text, style_weights(text), min(_APART, len(text) // 60))
    rival = judge.improve(Labelling(shares, np.full(len(text), 1 / _QUICK_RUN)), _ROUNDS)
    if rival.changes.mean() < 1 / _QUICK_RUN or _is_register(judge, rival):
        return None
    return rival if rival.gain > _MORE_GAIN * judge.improve(incumbent, 1).gain else None


def _leading_split(text: Text, n_groups: int) -> Floats:
    """Return labels for short chunks, from the strongest directions in which distant ones agree."""
    chunks = members_of(np.arange(len(text)) // _CHUNK)
    kept = np.arange(0, chunks.shape[0], 1 + chunks.shape[0] // _MOST_CHUNKS)
    residuals = Residuals(text, chunks[kept])
    cosines = centred_cosines(residuals.products(style_weights(text)), residuals.sizes, True)
    distant = abs(kept - kept[:, None]) * _CHUNK >= _APART
    points = Similarity(cosines * distant, residuals.sizes).points(n_groups - 1)
    if n_groups == 2:
        labels = (points[:, 0] > 0).astype(np.int64)
    else:
        labels = spherical_mixture(points, n_groups, np.random.default_rng(0))
    return chunks[kept].T @ np.eye(n_groups)[labels]


def _is_register(judge: SentenceHmm, labelling: Labelling) -> bool:
    """Say whether a few features make the difference, as between dialogue and narration."""
    seen = judge.text.features.style.T @ labelling.shares
    due = np.outer(seen.sum(axis=1), judge.lengths @ labelling.shares / len(judge.lengths))
    chi_squares = (np.square(seen - due) / (due + 0.7)).sum(axis=1)
    excess = np.sort(judge.weights * (chi_squares - (seen.shape[1] - 1)))
    return bool(excess[-_TOP_FEATURES:].sum() >= _TOP_SHARE * excess.sum())
