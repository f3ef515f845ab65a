"""A problem, measured once: its features, their weights, and where its author may change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import chunk_numbers
from sudmad_decomposers.style_hmm.cohesion import subject_breaks
from sudmad_decomposers.style_hmm.features import Features, evenness, find_features
from sudmad_decomposers.style_hmm.settings import Settings

Flags = NDArray[np.bool_]

_PARTS = 10


@dataclass(frozen=True, eq=False)
class Text:
    """`even_nearby` is low for a mark that comes in bursts, as a subject's words do. `even_overall`
    is low for one confined to a part of the text, as a character's name is.

    The rest has a value a sentence. `breaks` is the chance of a new subject there, and `openness`
    is 1 unless the sentence is known to go on with a paragraph.
    """

    features: Features
    even_nearby: Floats
    even_overall: Floats
    breaks: Floats
    openness: Floats
    opens_section: Flags
    documents: Indices | None

    def __len__(self) -> int:
        return len(self.breaks)

    @property
    def n_tokens(self) -> int:
        return self.features.uses.nnz - len(self)


def measure(problem: sb.Problem, settings: Settings) -> Text:
    features = find_features(problem.sentences, settings.word_pairs)
    marks, size = features.marks, len(problem.sentences)
    documents = None if problem.documents is None else np.array(problem.documents)
    nearby = overall = np.ones(marks.shape[1])
    breaks, openness = np.full(size, 0.05), np.ones(size)
    if settings.discount_bursts:
        nearby = evenness(marks, chunk_numbers(size, max(2, min(settings.burst_span, size // 8))))
        if documents is None:
            overall = evenness(marks, np.arange(size) * min(_PARTS, size) // size)
    if settings.follow_subjects and documents is None:
        breaks = subject_breaks(features.words, settings.subject_rate)
    if problem.paragraphs is not None:
        openness = np.where(_opens(problem.paragraphs), 1, settings.inside_paragraph)
    sections = problem.documents or problem.sections or (0,) * size
    return Text(features, nearby, overall, breaks, openness, _opens(sections), documents)


def _opens(numbers: Sequence[int]) -> Flags:
    return np.diff(numbers, prepend=numbers[0]) != 0
