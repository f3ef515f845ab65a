"""Cosine Delta: the stylometrists' usual distance, with hierarchical clustering."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import sudmad_bench as sb
from sudmad_decomposers.baselines.parameters import ChunkMethod, Count

if TYPE_CHECKING:
    from sudmad_bench.model import Labels


class CosineDelta(ChunkMethod):
    """Cosine Delta: cluster chunks or documents by z-scores of the commonest words' rates."""

    name = "cosine-delta"
    estimates_count = True

    n_words: Count = 150
    """How many of the commonest words are compared."""
    linkage: Literal["ward", "average", "complete"] = "ward"
    """How the distance between two clusters is measured."""
    max_authors: Count = 50
    """The largest count tried where the number of authors is to be estimated."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.counts import count_tokens
        from sudmad_decomposers.baselines import delta, delta_tree, units, vectors
        from sudmad_decomposers.shared.chunks import pool

        unit_of = units.pairable(units.documents_or_chunks(problem, self))
        words = count_tokens(problem.sentences, lowercase=self.lowercase)
        commonest = vectors.commonest_words(words.matrix, words.vocabulary, self.n_words)
        profiles = delta.delta_vectors(pool(words.matrix[:, commonest], unit_of))
        clusters = delta_tree.cluster(profiles, problem.n_authors, self.linkage, self.max_authors)
        return clusters[unit_of]
