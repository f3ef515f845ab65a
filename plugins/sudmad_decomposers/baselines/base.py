"""The parameters that baselines share, and the units that they cluster: chunks or documents."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Count, Positive, WarmedUpDecomposer

MAX_PAIRED_UNITS = 5000


class WordMethod(WarmedUpDecomposer):
    """A method that counts words."""

    lowercase: bool = True
    """Whether words are lower-cased before they are counted."""


class ChunkMethod(WordMethod):
    """A method that clusters chunks of consecutive sentences."""

    chunk_length: Count = 40
    """Sentences in a chunk."""
    chunks_per_author: Count = 16
    """Chunks are shortened until there are this many for each author."""
    min_chunk_length: Count = 7
    """They are made no shorter than this, unless there would be fewer than two for each author."""

    def chunks(self, problem: sb.Problem) -> Indices:
        """Return each sentence's chunk. An unknown author count is taken as two."""
        each = len(problem.sentences) // (problem.n_authors or 2)
        shortened = max(each // self.chunks_per_author, min(self.min_chunk_length, each // 2), 1)
        return np.arange(len(problem.sentences)) // min(self.chunk_length, shortened)

    def documents_or_chunks(self, problem: sb.Problem) -> Indices:
        """Return each sentence's document or, where none are marked, its chunk."""
        return self.chunks(problem) if problem.documents is None else np.array(problem.documents)


class NcutSvmMethod(ChunkMethod):
    """A method that clusters by normalised cut and trains a linear SVM on the clusters."""

    version = "3"

    similarity_floor: Positive = 1e-6
    """Added to every similarity, so that the graph to be cut is connected."""
    cut_starts: Annotated[int, Ge(0)] = 10
    """Local searches for the least normalised cut. With 0, its spectral relaxation is used."""
    svm_cost: Positive = 1.0
    """The SVM's penalty for a training error (C)."""
    svm_intercept: bool = False
    """Whether the SVM has an intercept. One learnt on chunks does not suit single sentences."""
    scale_words: bool = True
    """Whether the SVM sees each word's count divided by the square root of its total."""
    scale_lengths: bool = True
    """Whether the SVM sees every chunk and sentence as a vector of length one."""


class SynonymMethod(NcutSvmMethod):
    """A method that clusters by the choice among Hebrew synonyms."""

    min_set_members: Count = 2
    """A synonym set is ignored unless the text uses this many of its members."""
    centroid_over_users: bool = True
    """Whether a centroid averages each set only over the units that use it."""
    weigh_by_shared_sets: bool = False
    """Whether the cut weighs two units' similarity by the sets they share. Not in the papers."""


def author_count(problem: sb.Problem) -> int:
    """Return the number of authors, or raise `Unsupported` if it is not given."""
    if problem.n_authors is None:
        raise sb.Unsupported("This method cannot estimate the number of authors; give it.")
    return problem.n_authors


def units_from_starts(starts: Indices, n_sentences: int) -> Indices:
    """Return each sentence's unit, given the rising first sentences of the units."""
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=n_sentences))


def pairable(units: Indices) -> Indices:
    """Return `units`, or raise `Unsupported` if a table of all their pairs would be too large."""
    if units[-1] >= MAX_PAIRED_UNITS:
        raise sb.Unsupported(
            f"This method compares every pair of chunks, segments or documents, and takes at most "
            f"{MAX_PAIRED_UNITS:,}; the text has {units[-1] + 1:,}. Use longer ones or less text."
        )
    return units
