"""The four methods, of which each adds a step to the one before."""

from typing import Annotated, Literal

from annotated_types import Ge

import sudmad_bench as sb
from sudmad_decomposers.shared.base import Count, NonNegative, WarmedUpDecomposer

Emissions = Literal["multinomial", "bernoulli", "bernoulli-unscaled"]


class FirstStageHmm(WarmedUpDecomposer):
    """SequentialUD's first stage: an HMM over sentences, started from clustered segments."""

    name = "first-stage-hmm"
    citation = (
        'Aldebei, He, Jia and Yang (2016), "Unsupervised multi-author document decomposition'
        ' based on hidden Markov model", ACL 2016, 706-714, doi:10.18653/v1/P16-1067'
    )
    version = "3"
    reconstruction = True

    lowercase: bool = False
    """Whether to fold letter case."""
    segment_length: Count = 30
    """Sentences in a segment (v). It is cut to one less than sentences / authors, if need be."""
    short_document: Annotated[int, Ge(0)] = 500
    """A document with fewer sentences than this is short."""
    short_segment_length: Count = 10
    """The most sentences in a short document's segments."""
    segment_min_count: Count = 3
    """Segments are clustered on the words that occur at least this often."""
    mixture: Literal["spectral", "literal"] = "spectral"
    """Fit the Gaussian mixture to leading singular directions, or to the raw segment vectors."""
    mixture_starts: Count = 5
    """Random starts for each mixture. Each spectral one gives a candidate clustering."""
    idf: bool = True
    """Whether words in few segments weigh more in the spectral mixture. Not in the paper."""
    relabel_rounds: Annotated[int, Ge(0)] = 3
    """Times each segment is relabelled by a model of all the other segments. 0 in the paper."""
    emission_min_count: Count = 2
    """The first HMM emits the words that occur at least this often."""
    emissions: Emissions = "multinomial"
    """Score the words present, or the absent too, at rates scaled to a sentence or unscaled."""
    smoothing: Annotated[float, Ge(1e-6)] = 1.0
    """Added to every count of a word or a transition."""
    learn_words: bool = False
    """Whether Baum-Welch re-estimates word probabilities as well as the chain."""
    max_iterations: Annotated[int, Ge(0)] = 100
    """The most Baum-Welch updates of each HMM."""
    tolerance: NonNegative = 1e-6
    """Baum-Welch stops when the log-likelihood changes by less than this a sentence."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.sequential_ud import steps

        counts, n_authors = steps.count_words(problem, self)
        segments = steps.cluster_segments(counts, n_authors, seed, self)
        return steps.preliminary_hmm(counts, segments, self).decomposition()


class SequentialUD(FirstStageHmm):
    """SequentialUD (Aldebei et al. 2017): a second HMM, trained on the first one's long runs."""

    name = "sequential-ud"
    citation = (
        'Aldebei, He, Jia and Yeh (2017), "SUDMAD: Sequential and unsupervised decomposition of a'
        ' multi-author document based on a hidden Markov model", JASIST, doi:10.1002/asi.23956'
    )
    reconstruction = False

    min_run: Count = 5
    """The boosted HMM learns from runs of at least this many equal labels."""
    boost_min_count: Count = 1
    """The boosted HMM emits the words that occur at least this often."""
    hold_out: bool = True
    """Score a sentence without its own counts, unless the document is short. Not in the paper."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.sequential_ud import steps

        counts, n_authors = steps.count_words(problem, self)
        segments = steps.cluster_segments(counts, n_authors, seed, self)
        preliminary = steps.preliminary_hmm(counts, segments, self)
        return steps.boosted_hmm(counts, preliminary, self).decomposition()


class SequentialUDRefined(SequentialUD):
    """SequentialUD with ModPIP, which relabels doubtful sentences from their trusted neighbours."""

    name = "sequential-ud-refined"

    threshold: NonNegative = 10.0
    """The lead in natural log posterior that makes a label trusted (R). 15 in the paper."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.sequential_ud import steps

        counts, n_authors = steps.count_words(problem, self)
        segments = steps.cluster_segments(counts, n_authors, seed, self)
        preliminary = steps.preliminary_hmm(counts, segments, self)
        boosted = steps.boosted_hmm(counts, preliminary, self)
        return steps.modpip(boosted, self.threshold).decomposition()


class HmmClustering(SequentialUD):
    """HMM clustering (Aldebei et al. 2017): each document takes most of its sentences' label."""

    name = "hmm-clustering"
    citation = (
        'Aldebei, Farhood, Jia, Nanda and He (2017), "Sequential and unsupervised document'
        ' authorial clustering based on hidden Markov model", IEEE'
    )

    segments: Literal["documents", "fixed"] = "documents"
    """Start from clusters of whole documents or, as in the paper, of fixed-length segments."""
    idf: bool = False
    """Whether words in few segments weigh more in the spectral mixture. Not in the paper."""
    emission_min_count: Count = 3
    """The first HMM emits the words that occur at least this often."""
    emissions: Emissions = "bernoulli"
    """Score the words present, or the absent too, at rates scaled to a sentence or unscaled."""
    hold_out: bool = False
    """Score a sentence without its own counts, unless the document is short. Not in the paper."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.sequential_ud import steps

        if problem.documents is None:
            raise sb.Unsupported(f"'{self.name}' groups whole documents, and none are marked.")
        counts, n_authors = steps.count_words(problem, self)
        if self.segments == "fixed":
            segments = steps.cluster_segments(counts, n_authors, seed, self)
        else:
            segments = steps.cluster_documents(counts, problem.documents, n_authors, seed, self)
        preliminary = steps.preliminary_hmm(counts, segments, self)
        boosted = steps.boosted_hmm(counts, preliminary, self)
        return steps.vote(boosted.decomposition(), problem.documents)
