"""The four methods, of which each adds to the one before."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge

import sudmad_bench as sb
from sudmad_decomposers.sequential_ud.settings import BoostSettings, Emissions, FirstStageSettings

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from sudmad_decomposers.sequential_ud.segments import Segments
    from sudmad_decomposers.sequential_ud.stages import Stage


class FirstStageHmm(FirstStageSettings):
    """SequentialUD's first stage: an HMM over sentences, started from clustered segments."""

    name = "first-stage-hmm"
    citation = (
        'Aldebei, He, Jia and Yang (2016), "Unsupervised multi-author document decomposition'
        ' based on hidden Markov model", ACL 2016, 706-714, doi:10.18653/v1/P16-1067'
    )
    version = "2"
    reconstruction = True

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_bench.text.counts import count_tokens

        counts = count_tokens(problem.sentences, lowercase=self.lowercase).matrix
        segments = self._cluster(counts, problem, seed)
        return self._label(counts, segments).decomposition()

    def _cluster(self, counts: csr_array, problem: sb.Problem, seed: int) -> Segments:
        from sudmad_decomposers.sequential_ud.segments import cluster_segments

        assert problem.n_authors is not None
        return cluster_segments(counts, problem.n_authors, seed, self)

    def _label(self, counts: csr_array, segments: Segments) -> Stage:
        from sudmad_decomposers.sequential_ud.stages import preliminary_hmm

        return preliminary_hmm(counts, segments, self)


class SequentialUD(FirstStageHmm, BoostSettings):
    """SequentialUD (Aldebei et al. 2017): a second HMM, trained on the first one's long runs."""

    name = "sequential-ud"
    citation = (
        'Aldebei, He, Jia and Yeh (2017), "SUDMAD: Sequential and unsupervised decomposition of a'
        ' multi-author document based on a hidden Markov model", JASIST, doi:10.1002/asi.23956'
    )
    reconstruction = False

    def _label(self, counts: csr_array, segments: Segments) -> Stage:
        from sudmad_decomposers.sequential_ud.stages import boosted_hmm

        return boosted_hmm(counts, super()._label(counts, segments), self)


class SequentialUDRefined(SequentialUD):
    """SequentialUD with ModPIP, which relabels doubtful sentences from their trusted neighbours."""

    name = "sequential-ud-refined"

    threshold: Annotated[float, Ge(0)] = 10.0
    """The lead in natural log posterior that makes a label trusted (R). 15 in the paper."""

    def _label(self, counts: csr_array, segments: Segments) -> Stage:
        from sudmad_decomposers.sequential_ud.stages import modpip

        return modpip(super()._label(counts, segments), self.threshold)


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
    emission_min_count: Annotated[int, Ge(1)] = 3
    """The first HMM emits the words that occur at least this often."""
    emissions: Emissions = "bernoulli"
    """Score the words present, or the absent too, at rates scaled to a sentence or unscaled."""
    hold_out: bool = False
    """Score a sentence without its own counts, unless the document is short. Not in the paper."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.sequential_ud.stages import vote

        if problem.documents is None:
            raise sb.Unsupported(f"'{self.name}' groups whole documents, and none are marked.")
        return vote(super().decompose(problem, seed), problem.documents)

    def _cluster(self, counts: csr_array, problem: sb.Problem, seed: int) -> Segments:
        from sudmad_decomposers.sequential_ud.segments import cluster_documents

        if self.segments == "fixed":
            return super()._cluster(counts, problem, seed)
        assert problem.n_authors is not None and problem.documents is not None
        return cluster_documents(counts, problem.documents, problem.n_authors, seed, self)
