"""Cosine Delta: the stylometrists' usual distance, with hierarchical clustering."""

from typing import Literal

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_decomposers.baselines.base import ChunkMethod, pairable
from sudmad_decomposers.shared.base import Count


class CosineDelta(ChunkMethod):
    """Cosine Delta: cluster chunks or documents by z-scores of the commonest words' rates."""

    name = "cosine-delta"
    citation = (
        'Evert et al. (2017), "Understanding and explaining Delta measures for authorship'
        ' attribution", Digital Scholarship in the Humanities 32(suppl. 2), doi:10.1093/llc/fqx023'
    )
    estimates_count = True

    n_words: Count = 150
    """How many of the commonest words are compared."""
    linkage: Literal["ward", "average", "complete"] = "ward"
    """How the distance between two clusters is measured."""
    max_authors: Count = 50
    """The largest count tried where the number of authors is to be estimated."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.counts import count_tokens
        from sudmad_decomposers.baselines import clustering, vectors
        from sudmad_decomposers.shared.groups import pool

        unit_of = pairable(self.documents_or_chunks(problem))
        words = count_tokens(problem.sentences, lowercase=self.lowercase)
        commonest = vectors.commonest_words(words.matrix, words.vocabulary, self.n_words)
        profiles = vectors.delta_vectors(pool(words.matrix[:, commonest], unit_of))
        count, most = problem.n_authors, self.max_authors
        return clustering.agglomerate(profiles, count, self.linkage, most)[unit_of]
