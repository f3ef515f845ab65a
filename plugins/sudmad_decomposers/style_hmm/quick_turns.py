"""A second search, for authors who alternate too quickly to fill the coarse blocks."""

import numpy as np

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.mixture import spherical_mixture
from sudmad_decomposers.style_hmm.blocks import Blocks, cut
from sudmad_decomposers.style_hmm.labelling import Labeller, Labelling
from sudmad_decomposers.style_hmm.likeness import Likeness, Surplus, cosines, style_weights
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text

_FINE_BLOCK = 7
_MOST_BLOCKS = 600
_APART = 100
_QUICK_RUN = 20
_ALREADY_FOUND = 0.8
_ROUNDS = 4
_TOP_MARKS, _TOP_SHARE = 10, 0.18
_MORE_CHANGES = 1.5


def find_quick_turns(
    text: Text, incumbent: Labelling, settings: Settings, rng: np.random.Generator
) -> Labelling | None:
    """A labelling with many more changes than `incumbent`, if it is clearly the better one.

    Such authors share each subject for a while, so both labellings are judged on distant text
    alone, and on the most evenly spread marks.
    """
    n_authors, marks = incumbent.shares.shape[1], text.features.marks
    blocks = Blocks.sample(cut(text, _FINE_BLOCK * (marks.nnz / len(text) + 1)), _MOST_BLOCKS)
    if n_authors > len(blocks) / 10:
        return None
    labels = _leading_split(text, blocks, n_authors, settings, rng)
    shares = blocks.members.T @ np.eye(n_authors)[labels]
    if (shares.T @ incumbent.shares).max(axis=0).sum() > _ALREADY_FOUND * shares.sum():
        return None
    weights = text.even_nearby**5 * text.even_overall**2
    judge = Labeller(text, weights, min(_APART, len(text) // 60), settings)
    rival = judge.improve(Labelling(shares, np.full(len(text), 1 / _QUICK_RUN)), _ROUNDS)
    if rival.changes.sum() < _MORE_CHANGES * incumbent.changes.sum() or _is_register(judge, rival):
        return None
    needed = settings.quick_turn_gain * judge.improve(incumbent, 1).gain
    return rival if rival.gain > needed else None


def _leading_split(
    text: Text, blocks: Blocks, n_groups: int, settings: Settings, rng: np.random.Generator
) -> Labels:
    """Groups along the strongest directions of likeness between distant blocks, clean or not."""
    surplus = Surplus(text, blocks, settings)
    distant = abs(blocks.starts - blocks.starts[:, None]) >= _APART
    likeness = cosines(surplus.products(style_weights(text, settings)), surplus.sizes, settings)
    points = Likeness(likeness * distant, surplus.sizes).points(n_groups - 1)
    if n_groups == 2:
        return (points[:, 0] > 0).astype(np.int64)
    return spherical_mixture(points, n_groups, rng)


def _is_register(judge: Labeller, labelling: Labelling) -> bool:
    """Authors differ in many small habits, dialogue and narration mostly in a few marks."""
    seen = judge.text.features.marks.T @ labelling.shares
    due = np.outer(seen.sum(axis=1), judge.lengths @ labelling.shares / len(judge.lengths))
    chi_squares = (np.square(seen - due) / (due + 0.7)).sum(axis=1)
    excess = np.sort(judge.weights * (chi_squares - (seen.shape[1] - 1)))
    return bool(excess[-_TOP_MARKS:].sum() >= _TOP_SHARE * excess.sum())
