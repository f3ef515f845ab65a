"""A problem, measured once: its features, their burstiness, and where its author may change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Floats, Mask
from sudmad_decomposers.shared.groups import chunk_numbers
from sudmad_decomposers.style_hmm.cohesion import subject_breaks
from sudmad_decomposers.style_hmm.features import SentenceFeatures, evenness, find_features
from sudmad_decomposers.style_hmm.settings import Settings

_BURST_SENTENCES = 30
_PARTS = 10
_SUBJECT_RATE = 0.03
_INSIDE_PARAGRAPH = 0.1


@dataclass(frozen=True, eq=False)
class Text:
    """A text's features, with a weight for each, and what is known of each sentence.

    `even_nearby` is low for a feature that comes in bursts, as a subject's words do. `even_overall`
    is low for one confined to a part of the text, as a character's name is. `breaks` is the chance
    that a sentence begins a new subject, and `openness` is low if it goes on with a paragraph.
    Unless the text is `ordered`, its sections are documents to be clustered.
    """

    features: SentenceFeatures
    even_nearby: Floats
    even_overall: Floats
    breaks: Floats
    openness: Floats
    sections: Indices
    ordered: bool
    settings: Settings

    @classmethod
    def of(cls, problem: sb.Problem, settings: Settings) -> "Text":
        """Measure a problem's text."""
        features, size = (
            find_features(problem.sentences, settings.word_pairs),
            len(problem.sentences),
        )
        ordered, span = problem.documents is None, max(2, min(_BURST_SENTENCES, size // 8))
        nearby = overall = np.ones(features.style.shape[1])
        breaks, openness = np.full(size, 0.05), np.ones(size)
        if settings.discount_bursts:
            nearby = evenness(features.style, chunk_numbers(size, span))
            if ordered:
                overall = evenness(features.style, np.arange(size) * min(_PARTS, size) // size)
        if settings.follow_subjects and ordered:
            breaks = subject_breaks(features.words, _SUBJECT_RATE)
        if problem.paragraphs is not None:
            openness = np.where(_opens(problem.paragraphs), 1, _INSIDE_PARAGRAPH)
        sections = _opens(problem.documents or problem.sections or (0,) * size).cumsum()
        return cls(features, nearby, overall, breaks, openness, sections, ordered, settings)

    def __len__(self) -> int:
        return len(self.breaks)

    @property
    def n_tokens(self) -> int:
        """The number of words and signs."""
        return int(self.features.tokens.pointers[-1]) - len(self)

    @property
    def opens_section(self) -> Mask:
        """Whether each sentence is the first of any section but the first."""
        return _opens(self.sections)


def _opens(numbers: Sequence[int] | Indices) -> Mask:
    """Return whether each number differs from the one before."""
    return np.diff(numbers, prepend=numbers[0]) != 0
