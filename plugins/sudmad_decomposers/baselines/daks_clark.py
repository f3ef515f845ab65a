"""Daks and Clark (2016): cluster documents by their sequences of parts of speech."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import sudmad_bench as sb
from sudmad_decomposers.baselines.parameters import ChunkMethod, Count, Positive

if TYPE_CHECKING:
    from sudmad_bench.model import Labels


class DaksClark(ChunkMethod):
    """Daks and Clark 2016: part-of-speech n-grams and a random forest; needs English or tags."""

    name = "daks-clark"
    citation = (
        'Daks and Clark (2016), "Unsupervised authorial clustering based on syntactic structure",'
        " ACL 2016, 114-118, doi:10.18653/v1/P16-3017"
    )
    version = "2"

    tokens: Literal["tags", "words"] = "tags"
    """Whether the n-grams are made of part-of-speech tags or of words."""
    shortest_ngram: Count = 3
    """Tokens in the shortest n-gram."""
    longest_ngram: Count = 5
    """Tokens in the longest n-gram."""
    similarity_floor: Positive = 1e-6
    """Added to every similarity, so that the graph to be cut is connected."""
    core_deviations: Positive = 2.0
    """A core unit's distance from its cluster's mean is within this many deviations of usual."""
    n_trees: Count = 500
    """Trees in the forest that labels the units outside the cores."""

    def __post_init__(self) -> None:
        if self.shortest_ngram > self.longest_ngram:
            raise ValueError("shortest_ngram must not exceed longest_ngram")

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.tokens import tokenize
        from sudmad_decomposers.baselines import clustering, ngrams, tagging, units

        unit_of = units.pairable(units.documents_or_chunks(problem, self))
        if self.tokens == "tags":
            tokens = tagging.tags_of(problem)
        else:
            tokens = [tokenize(text, lowercase=self.lowercase) for text in problem.sentences]
        counts = ngrams.count_ngrams(tokens, unit_of, self.shortest_ngram, self.longest_ngram)
        vectors = ngrams.tf_idf(counts)
        similarity = ngrams.dot_products(vectors)
        clusters = clustering.normalised_cut(
            similarity, units.author_count(problem), seed, self.similarity_floor
        )
        core = ngrams.typical_members(similarity, clusters, self.core_deviations)
        return ngrams.relabel_outliers(vectors, clusters, core, self.n_trees, seed)[unit_of]
