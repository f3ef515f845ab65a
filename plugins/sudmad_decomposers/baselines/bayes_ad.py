"""BayesAD (Giannella 2016): Bayesian segmentation, then clustering of the segments.

`content-words` takes the same steps without the words that show style.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_decomposers.baselines.base import WordMethod, pairable, units_from_starts
from sudmad_decomposers.shared.base import Count, NonNegative, Positive

if TYPE_CHECKING:
    from sudmad_bench.text.counts import TokenCounts

_STRETCHES = 20


class _DirichletMethod(WordMethod):
    """A method that segments the text and merges the segments, by a model of some of its words."""

    estimates_count = True

    concentration: Positive = 0.05
    """The Dirichlet prior's pseudo-count for each word (α)."""
    counting_concentration: Positive = 0.2
    """Takes its place where a running text's authors are to be counted, with no samples."""
    tolerance: NonNegative = 0.45
    """There, clusters that differ by less than this, in nats a word, are one author's."""
    segment_penalty: NonNegative = 1.0
    """Each segment costs this many times the logarithm of the number of sentences (γ)."""
    max_segment_length: Count = 300
    """The most sentences in a segment."""

    def _words(self, problem: sb.Problem, words: TokenCounts) -> Indices:
        """Return the columns of the words to model."""
        raise NotImplementedError

    def _tolerance(self, problem: sb.Problem) -> float:
        """Return the tolerance with which this text's authors are counted."""
        return self.tolerance

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.baselines import attribution, dirichlet
        from sudmad_decomposers.shared.groups import pool

        words, writers = attribution.count_with_samples(problem, self.lowercase)
        counts, size = words.matrix[:, self._words(problem, words)], len(problem.sentences)
        counting = not (problem.n_authors or problem.documents or problem.samples)
        concentration = self.counting_concentration if counting else self.concentration
        likelihood = dirichlet.MarginalLikelihood.for_text(counts, concentration)
        text, samples = counts[:size], counts[size:]
        if problem.documents is None:
            penalty = self.segment_penalty * np.log(size)
            starts = dirichlet.segment(text, likelihood, penalty, self.max_segment_length)
            segment_of = units_from_starts(starts, size)
        else:
            segment_of = np.array(problem.documents)
        segments = pool(text, pairable(segment_of))
        tolerance = self._tolerance(problem) if counting else 0.0
        clusters = dirichlet.merge(segments, likelihood, problem.n_authors, tolerance)[segment_of]
        if not problem.samples:
            return sb.Decomposition(clusters)
        gains = likelihood.gains(pool(text, clusters), pool(samples, writers))
        return attribution.name_clusters(problem, clusters, gains)


class BayesAD(_DirichletMethod):
    """Giannella's BayesAD (reconstruction): Bayesian segmentation, then merging of segments."""

    name = "bayes-ad"
    citation = (
        'Giannella (2016), "An improved algorithm for unsupervised decomposition of a'
        ' multi-author document", JASIST 67(2), 400-411, doi:10.1002/asi.23375'
    )
    version = "2"
    reconstruction = True

    long_text: Count = 6000
    """A text with more sentences is modelled by its commonest words alone, with no tolerance."""
    n_words: Count = 100
    """How many words model a long text. With all of them, its segments merge by subject."""

    def _words(self, problem: sb.Problem, words: TokenCounts) -> Indices:
        from sudmad_decomposers.baselines.vectors import commonest_words

        if len(problem.sentences) > self.long_text:
            return commonest_words(words.matrix, words.vocabulary, self.n_words)
        return np.arange(len(words.vocabulary))

    def _tolerance(self, problem: sb.Problem) -> float:
        # In the commonest words alone, even two authors differ by less than the tolerance.
        return 0.0 if len(problem.sentences) > self.long_text else self.tolerance


class ContentWords(_DirichletMethod):
    """Sees no common words and no punctuation, and so shows how much subject explains."""

    name = "content-words"

    concentration: Positive = 0.4
    """The Dirichlet prior's pseudo-count for each word (α)."""
    counting_concentration: Positive = 1.5
    """Takes its place where a running text's authors are to be counted, with no samples."""
    n_hidden: Count = 100
    """How many words are hidden: those most common all through the text."""

    def _words(self, problem: sb.Problem, words: TokenCounts) -> Indices:
        from sudmad_decomposers.baselines.vectors import commonest_words
        from sudmad_decomposers.shared.groups import pool

        # Summing the roots of each stretch's counts keeps the names and terms of one part in view.
        size = words.matrix.shape[0]
        roots = pool(words.matrix, np.arange(size) * _STRETCHES // size).sqrt()
        hidden = commonest_words(roots, words.vocabulary, self.n_hidden)
        return np.setdiff1d(np.arange(len(words.vocabulary)), hidden)
