"""A problem, measured once: its features, their weights, and where its author may change."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_decomposers.shared.chunks import chunk_numbers
from sudmad_decomposers.shared.hmm import Floats
from sudmad_decomposers.style_hmm.cohesion import subject_breaks
from sudmad_decomposers.style_hmm.features import evenness, find_features
from sudmad_decomposers.style_hmm.settings import Settings

_PASSAGE = 30
_PARTS = 10
_LONG = 1000


@dataclass(frozen=True, eq=False)
class Text:
    """`marks` has a row a sentence. `breaks` is the chance of a new subject at each sentence.

    `even_nearby` is low for a mark that comes in bursts, as a subject's words do. `even_overall` is
    low for one confined to a part of the text, as a character's name is. `novelty` is low for a
    sentence that is said many times.
    """

    marks: sparse.csr_array
    even_nearby: Floats
    even_overall: Floats
    novelty: Floats
    breaks: Floats
    documents: Indices | None
    n_words: int
    n_authors: int | None

    def __len__(self) -> int:
        return len(self.breaks)

    @property
    def is_long(self) -> bool:
        return len(self) >= _LONG


def measure(problem: sb.Problem, settings: Settings) -> Text:
    features = find_features(problem.sentences, settings.word_pairs)
    marks, size = features.marks, len(problem.sentences)
    documents = None if problem.documents is None else np.array(problem.documents)
    nearby = overall = np.ones(marks.shape[1])
    breaks = np.full(size, 0.05)
    if settings.discount_bursts:
        nearby = evenness(marks, chunk_numbers(size, max(2, min(_PASSAGE, size // 8))))
        if documents is None:
            overall = evenness(marks, np.arange(size) * min(_PARTS, size) // size)
    if settings.follow_subjects and documents is None:
        breaks = subject_breaks(features.words)
    novelty = features.novelty if settings.discount_repeats else np.ones(size)
    return Text(
        marks, nearby, overall, novelty, breaks, documents, features.words.nnz, problem.n_authors
    )
