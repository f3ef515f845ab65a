"""SequentialUD as one would assemble it from scikit-learn and hmmlearn: method_speed.py's peer.

It is given every easy saving: sparse counts, one mixture start, diagonal covariances, and
emissions computed once a stage.
"""

import numpy as np
from hmmlearn.base import BaseHMM
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import MultinomialNB

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.fill import fill_gaps, margins
from sudmad_decomposers.shared.groups import chunk_numbers, frequent_words, pool, presence
from sudmad_decomposers.shared.hmm import Chain


class GivenEmissions(BaseHMM):
    """An HMM whose observations are log emissions; hmmlearn's own need dense word counts."""

    def _compute_log_likelihood(self, log_emissions: Floats) -> Floats:
        return log_emissions

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return {"s": self.n_components - 1, "t": self.n_components * (self.n_components - 1)}


def sequential_ud(problem: sb.Problem) -> Labels:
    """Label the sentences by all five steps of the refined method."""
    vectorizer = CountVectorizer(lowercase=False, token_pattern=r"[^\W_]+")
    counts = sparse.csr_array(vectorizer.fit_transform(problem.sentences))
    sentences = presence(counts)
    segments = presence(pool(counts, chunk_numbers(counts.shape[0], 30)))
    mixture = GaussianMixture(problem.n_authors, covariance_type="diag", random_state=0)
    clusters = mixture.fit_predict(segments[:, frequent_words(counts, 3)].toarray())

    repeated = frequent_words(counts, 2)
    labels, _ = _stage(segments[:, repeated], clusters, sentences[:, repeated])
    runs = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    consecutive = np.flatnonzero(np.bincount(runs)[runs] >= 5)
    labels, posteriors = _stage(sentences[consecutive], labels[consecutive], sentences)
    return fill_gaps(labels, margins(np.log(posteriors + 1e-300), labels) > 15, posteriors)


def _stage(
    examples: sparse.csr_array, labels: Labels, sentences: sparse.csr_array
) -> tuple[Labels, Floats]:
    """Train an HMM on labelled examples, and return the sentences' labels and posteriors."""
    present, labels = np.unique(labels, return_inverse=True)
    log_emissions = sentences @ MultinomialNB().fit(examples, labels).feature_log_prob_.T
    chain = Chain.from_labels(labels, len(present))
    model = GivenEmissions(len(present), n_iter=100, params="st", init_params="")
    model.startprob_, model.transmat_ = chain.initial, chain.transitions
    model.fit(log_emissions)
    return model.predict(log_emissions), model.predict_proba(log_emissions)
