"""Cosine Delta: the stylometrists' usual distance, with hierarchical clustering."""

from typing import Literal

import numpy as np

import sudmad_bench as sb
from sudmad_decomposers.baselines.base import ChunkMethod, pairable
from sudmad_decomposers.shared.base import Count, NonNegative


class CosineDelta(ChunkMethod):
    """Cosine Delta: cluster chunks or documents by z-scores of the commonest words' rates."""

    name = "cosine-delta"
    citation = (
        'Evert et al. (2017), "Understanding and explaining Delta measures for authorship'
        ' attribution", Digital Scholarship in the Humanities 32(suppl. 2), doi:10.1093/llc/fqx023'
    )
    version = "2"
    estimates_count = True

    n_words: Count = 150
    """How many of the commonest words are compared."""
    linkage: Literal["ward", "average", "complete"] = "ward"
    """How the distance between two clusters is measured."""
    max_authors: Count = 50
    """The largest count tried where the number of authors is to be estimated."""
    min_silhouette: NonNegative = 0.12
    """A running text is one author's unless some division of its chunks scores above this."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.baselines import attribution, clustering, vectors
        from sudmad_decomposers.shared.groups import pool

        unit_of = pairable(self.documents_or_chunks(problem))
        words, writers = attribution.count_with_samples(problem, self.lowercase)
        commonest = vectors.commonest_words(words.matrix, words.vocabulary, self.n_words)
        counts = words.matrix[:, commonest]
        profiles = vectors.delta_vectors(pool(counts[: len(unit_of)], unit_of))
        count = problem.n_authors or len(problem.samples) or None
        least = 0.0 if problem.documents else self.min_silhouette
        clusters = clustering.agglomerate(profiles, count, self.linkage, self.max_authors, least)
        labels, first_sample = clusters[unit_of], clusters.max() + 1
        if not problem.samples:
            return sb.Decomposition(labels)
        profiles = vectors.delta_vectors(pool(counts, np.append(labels, first_sample + writers)))
        similarity = profiles[:first_sample] @ profiles[first_sample:].T
        return attribution.name_clusters(problem, labels, similarity)
