"""Parameters that several baselines have in common."""

from typing import Annotated

from annotated_types import Ge, Gt, Le

from sudmad_decomposers.shared.rehearsal import Rehearsed

Count = Annotated[int, Ge(1)]
Share = Annotated[float, Gt(0), Le(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]


class WordMethod(Rehearsed):
    """A method that counts words."""

    lowercase: bool = True
    """Whether words are lower-cased before they are counted."""


class ChunkMethod(WordMethod):
    """A method that clusters chunks of consecutive sentences."""

    chunk_length: Count = 40
    """Sentences in a chunk."""
    chunks_per_author: Count = 2
    """Chunks are shortened until there are this many for each author."""


class NcutSvmMethod(ChunkMethod):
    """A method that clusters by normalised cut and trains a linear SVM on the clusters."""

    version = "2"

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
