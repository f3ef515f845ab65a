"""A second search, for authors who alternate too quickly to fill the coarse blocks."""

import numpy as np

from sudmad_decomposers.style_hmm.blocks import fine_blocks
from sudmad_decomposers.style_hmm.labelling import Labeller, Labelling
from sudmad_decomposers.style_hmm.likeness import compare_blocks
from sudmad_decomposers.style_hmm.search import leading_split
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text

_APART = 100
_QUICK_RUN = 20
_ALREADY_FOUND = 0.8
_ROUNDS = 4
_MORE_GAIN = 3.0
_TOP_MARKS, _TOP_SHARE = 10, 0.18
_MORE_CHANGES = 1.5


def find_quick_turns(
    text: Text, incumbent: Labelling, settings: Settings, rng: np.random.Generator
) -> Labelling | None:
    """A labelling with many more changes than `incumbent`, if it is clearly the better one.

    Such authors share each subject for a while, so both labellings are judged on distant text
    alone, and on the most evenly spread marks.
    """
    n_authors, blocks = incumbent.shares.shape[1], fine_blocks(text)
    if n_authors > len(blocks) / 10:
        return None
    labels = leading_split(
        compare_blocks(text, blocks, n_authors - 1, settings, _APART), n_authors, rng
    )
    shares = blocks.members(len(text)).T @ np.eye(n_authors)[labels]
    if (shares.T @ incumbent.shares).max(axis=0).sum() > _ALREADY_FOUND * shares.sum():
        return None
    weights = text.even_nearby**5 * text.even_overall**2
    judge = Labeller(text, weights, min(_APART, len(text) // 60), settings.learn_temper)
    rival = judge.improve(Labelling(shares, len(text) / _QUICK_RUN), _ROUNDS)
    if rival.changes < _MORE_CHANGES * incumbent.changes or _is_register(judge, rival):
        return None
    return rival if rival.gain > _MORE_GAIN * judge.improve(incumbent, 1).gain else None


def _is_register(judge: Labeller, labelling: Labelling) -> bool:
    """Authors differ in many small habits, dialogue and narration mostly in a few marks."""
    seen = judge.text.marks.T @ labelling.shares
    due = np.outer(seen.sum(axis=1), judge.lengths @ labelling.shares / len(judge.lengths))
    chi_squares = (np.square(seen - due) / (due + 0.7)).sum(axis=1)
    excess = np.sort(judge.weights * (chi_squares - (seen.shape[1] - 1)))
    return bool(excess[-_TOP_MARKS:].sum() >= _TOP_SHARE * excess.sum())
