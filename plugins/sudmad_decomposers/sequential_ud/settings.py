"""The settings that the steps read. The methods inherit them as their parameters."""

from typing import Annotated, Literal

from annotated_types import Ge

from sudmad_decomposers.shared.rehearsal import Rehearsed

Emissions = Literal["multinomial", "bernoulli", "bernoulli-unscaled"]


class FirstStageSettings(Rehearsed):
    """How segments are clustered, and how an HMM is estimated and fitted."""

    lowercase: bool = False
    """Whether to fold letter case."""
    segment_length: Annotated[int, Ge(1)] = 30
    """Sentences in a segment (v). It is cut to one less than sentences / authors, if need be."""
    short_document: Annotated[int, Ge(0)] = 500
    """A document with fewer sentences than this is short."""
    short_segment_length: Annotated[int, Ge(1)] = 10
    """The most sentences in a short document's segments."""
    segment_min_count: Annotated[int, Ge(1)] = 3
    """Segments are clustered on the words that occur at least this often."""
    mixture: Literal["spectral", "literal"] = "spectral"
    """Fit the Gaussian mixture to leading singular directions, or to the raw segment vectors."""
    mixture_starts: Annotated[int, Ge(1)] = 5
    """Random starts for each mixture."""
    idf: bool = True
    """Whether words in few segments weigh more in the spectral mixture. Not in the paper."""
    relabel_rounds: Annotated[int, Ge(0)] = 3
    """Times each segment is relabelled by a model of all the other segments. 0 in the paper."""
    emission_min_count: Annotated[int, Ge(1)] = 2
    """The first HMM emits the words that occur at least this often."""
    emissions: Emissions = "multinomial"
    """Score the words present, or the absent too, at rates scaled to a sentence or unscaled."""
    smoothing: Annotated[float, Ge(1e-6)] = 1.0
    """Added to every count of a word or a transition."""
    learn_words: bool = False
    """Whether Baum-Welch re-estimates word probabilities as well as the chain."""
    max_iterations: Annotated[int, Ge(0)] = 100
    """The most Baum-Welch updates of each HMM."""
    tolerance: Annotated[float, Ge(0)] = 1e-6
    """Baum-Welch stops when the log-likelihood changes by less than this a sentence."""


class BoostSettings(FirstStageSettings):
    """What the boosted HMM learns from."""

    min_run: Annotated[int, Ge(1)] = 5
    """The boosted HMM learns from runs of at least this many equal labels."""
    boost_min_count: Annotated[int, Ge(1)] = 1
    """The boosted HMM emits the words that occur at least this often."""
    hold_out: bool = True
    """Score a sentence without its own counts, unless the document is short. Not in the paper."""
