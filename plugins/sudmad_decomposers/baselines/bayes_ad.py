"""BayesAD (Giannella 2016): Bayesian segmentation, then clustering of the segments."""

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_decomposers.baselines.base import WordMethod, pairable, units_from_starts
from sudmad_decomposers.shared.base import Count, NonNegative, Positive


class BayesAD(WordMethod):
    """Giannella's BayesAD (reconstruction): Bayesian segmentation, then merging of segments."""

    name = "bayes-ad"
    citation = (
        'Giannella (2016), "An improved algorithm for unsupervised decomposition of a'
        ' multi-author document", JASIST 67(2), 400-411, doi:10.1002/asi.23375'
    )
    estimates_count = True
    reconstruction = True

    concentration: Positive = 0.2
    """The Dirichlet prior's pseudo-count for each word (α)."""
    segment_penalty: NonNegative = 1.0
    """Each segment costs this many times the logarithm of the number of sentences (γ)."""
    max_segment_length: Count = 300
    """The most sentences in a segment."""
    long_text: Count = 6000
    """A text with more sentences than this is modelled by its commonest words alone."""
    n_words: Count = 100
    """How many words model a long text. With all of them, its segments merge by subject."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.counts import count_tokens
        from sudmad_decomposers.baselines import dirichlet, vectors
        from sudmad_decomposers.shared.groups import pool

        words = count_tokens(problem.sentences, lowercase=self.lowercase)
        counts = words.matrix
        if len(problem.sentences) > self.long_text:
            counts = counts[:, vectors.commonest_words(counts, words.vocabulary, self.n_words)]
        likelihood = dirichlet.MarginalLikelihood.for_text(counts, self.concentration)
        if problem.documents is None:
            penalty = self.segment_penalty * np.log(len(problem.sentences))
            starts = dirichlet.segment(counts, likelihood, penalty, self.max_segment_length)
            segment_of = units_from_starts(starts, len(problem.sentences))
        else:
            segment_of = np.array(problem.documents)
        segments = pool(counts, pairable(segment_of))
        return dirichlet.merge(segments, likelihood, problem.n_authors)[segment_of]
