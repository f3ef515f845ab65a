"""Aldebei, He and Yang (2015): a mixture over chunks, naive Bayes, and gap filling (PIP)."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Literal

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_decomposers.baselines.base import ChunkMethod, author_count
from sudmad_decomposers.shared.base import Count, Floats, NonNegative, Positive, Share
from sudmad_decomposers.shared.fill import best_of_each_cluster, fill_gaps, margins

if TYPE_CHECKING:
    from scipy import sparse


class Aldebei2015(ChunkMethod):
    """Aldebei, He and Yang 2015: a Gaussian mixture over chunks, then naive Bayes on sentences."""

    name = "aldebei-2015"
    citation = (
        'Aldebei, He and Yang (2015), "Unsupervised decomposition of a multi-author document'
        ' based on naive-Bayesian model", ACL 2015, 501-505, doi:10.3115/v1/P15-2082'
    )
    version = "3"

    chunk_length: Count = 30
    """Sentences in a chunk (the paper's segment)."""
    min_count: Count = 3
    """The mixture and the sentence classifier use the words that occur this often."""
    mixture: Literal["spectral", "diagonal"] = "spectral"
    """Fit the mixture to the chunks' leading singular directions, or to their raw vectors."""
    mixture_starts: Count = 5
    """How many times the mixture is fitted, each from its own k-means start."""
    variance_floor: Positive = 1e-3
    """Added to each variance of the diagonal mixture."""
    n_words: Count = 1500
    """How many of the commonest words are used to choose the core chunks."""
    core_share: Share = 0.8
    """The share of each cluster, with the widest margins, that trains the classifier (s)."""
    smoothing: Positive = 1.0
    """Added to each word count in naive Bayes."""
    priors: Literal["empirical", "uniform"] = "empirical"
    """Whether a class's prior is its share of the training chunks, or the same for all."""
    threshold: NonNegative = 5.0
    """A sentence is trusted if its best log posterior beats the others by more than this (q)."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.counts import count_tokens
        from sudmad_decomposers.baselines import vectors
        from sudmad_decomposers.shared.groups import frequent_words, pool, presence, without_gaps
        from sudmad_decomposers.shared.mixture import most_persistent

        words = count_tokens(problem.sentences, lowercase=self.lowercase)
        frequent = frequent_words(words.matrix, self.min_count)
        chunk_of = self.chunks(problem)
        chunks = pool(words.matrix, chunk_of)
        mixtures = self._mixtures(presence(chunks[:, frequent]), author_count(problem), seed)
        clusters = without_gaps(most_persistent(mixtures, words.matrix, chunk_of, self.smoothing))

        commonest = vectors.commonest_words(words.matrix, words.vocabulary, self.n_words)
        used = presence(chunks[:, commonest])
        merit = margins(self._naive_bayes(used, clusters, used), clusters)
        core = best_of_each_cluster(merit, clusters, self.core_share)

        training = chunks[core][:, frequent]
        scores = self._naive_bayes(training, clusters[core], words.matrix[:, frequent])
        labels = scores.argmax(axis=1)
        return fill_gaps(labels, margins(scores, labels) > self.threshold, scores)

    def _mixtures(self, chunks: sparse.csr_array, n_authors: int, seed: int) -> list[Labels]:
        """Return the candidate clusterings of the chunks."""
        from sudmad_decomposers.shared.mixture import candidate_clusterings, diagonal_mixture

        if self.mixture == "diagonal":
            starts, floor = self.mixture_starts, self.variance_floor
            return [diagonal_mixture(chunks, n_authors, seed, starts, floor)]
        return candidate_clusterings(chunks, n_authors, seed, self.mixture_starts)

    def _naive_bayes(
        self, training: sparse.csr_array, labels: Labels, targets: sparse.csr_array
    ) -> Floats:
        """Return each target's multinomial log posterior for each class, up to a constant."""
        from scipy import sparse
        from sklearn.naive_bayes import MultinomialNB

        if not training.shape[1]:
            # The model needs a column. With an empty one, the priors decide.
            training, targets = (sparse.csr_array((m.shape[0], 1)) for m in (training, targets))
        model = MultinomialNB(alpha=self.smoothing, fit_prior=self.priors == "empirical")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            return model.fit(training, labels).predict_joint_log_proba(targets)
