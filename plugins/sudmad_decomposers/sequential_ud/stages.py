"""The preliminary HMM, the boosted HMM, and the two ways of finishing: ModPIP and a vote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sudmad_bench.labels import majority_labels
from sudmad_bench.model import UNASSIGNED, Decomposition, Labels
from sudmad_decomposers.sequential_ud.segments import Segments
from sudmad_decomposers.sequential_ud.settings import BoostSettings, FirstStageSettings
from sudmad_decomposers.shared.chunks import frequent_words, presence
from sudmad_decomposers.shared.emissions import WordModel
from sudmad_decomposers.shared.fill import fill_gaps, margins
from sudmad_decomposers.shared.hmm import Chain, Fit, Floats, baum_welch, viterbi


@dataclass(frozen=True, eq=False)
class Stage:
    """A label a sentence, and the model behind them."""

    labels: Labels
    fit: Fit

    def decomposition(self) -> Decomposition:
        probabilities = self.fit.posterior.probabilities
        return Decomposition(
            self.labels,
            confidence=probabilities[np.arange(len(self.labels)), self.labels],
            probabilities=probabilities,
            diagnostics={
                "stopped": self.fit.stopped,
                "iterations": self.fit.iterations,
                "log_likelihood": self.fit.posterior.log_likelihood,
            },
        )


def preliminary_hmm(
    counts: sparse.csr_array, segments: Segments, settings: FirstStageSettings
) -> Stage:
    """Estimate an HMM from clustered segments, and fit it to the sentences."""
    words = frequent_words(counts, settings.emission_min_count)
    model = WordModel(presence(counts[:, words]), settings.emissions, settings.smoothing)
    shares = np.eye(segments.n_authors)[segments.clusters]
    log_emissions = model.trained_on(presence(segments.counts[:, words]), shares)
    chain = Chain.from_labels(segments.clusters, segments.n_authors, settings.smoothing)
    return _learn_and_decode(model, log_emissions, chain, settings)


def boosted_hmm(counts: sparse.csr_array, stage: Stage, settings: BoostSettings) -> Stage:
    """Estimate an HMM from the sentences in long runs, and fit it to all the sentences."""
    labels, n_authors = stage.labels, len(stage.fit.chain.initial)
    runs = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    consecutive = np.bincount(runs)[runs] >= settings.min_run
    if not consecutive.any():
        return stage
    words = frequent_words(counts, settings.boost_min_count)
    model = WordModel(presence(counts[:, words]), settings.emissions, settings.smoothing)
    shares = np.eye(n_authors)[labels] * consecutive[:, None]
    # In a short document, too little evidence is left once a sentence's own words are taken out.
    hold_out = settings.hold_out and len(labels) >= settings.short_document
    log_emissions = model.held_out(shares) if hold_out else model.self_trained(shares)
    chain = Chain.from_labels(labels[consecutive], n_authors, settings.smoothing)
    return _learn_and_decode(model, log_emissions, chain, settings)


def modpip(stage: Stage, threshold: float) -> Stage:
    """The modified probability indication procedure."""
    probabilities = stage.fit.posterior.probabilities
    log_posteriors = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    trusted = margins(log_posteriors, stage.labels) > threshold
    return replace(stage, labels=fill_gaps(stage.labels, trusted, probabilities))


def vote(by_sentence: Decomposition, documents: Sequence[int]) -> Decomposition:
    """Give every sentence its document's majority label, and its document's mean posterior."""
    numbers = np.array(documents)
    labels = majority_labels(by_sentence.labels, numbers)[numbers]
    assert by_sentence.probabilities is not None
    totals = np.column_stack([np.bincount(numbers, share) for share in by_sentence.probabilities.T])
    probabilities = (totals / totals.sum(axis=1, keepdims=True))[numbers]
    confidence = np.where(labels == UNASSIGNED, 0.0, probabilities[np.arange(len(labels)), labels])
    return replace(by_sentence, labels=labels, confidence=confidence, probabilities=probabilities)


def _learn_and_decode(
    model: WordModel, log_emissions: Floats, chain: Chain, settings: FirstStageSettings
) -> Stage:
    fit = baum_welch(
        log_emissions,
        chain,
        update_emissions=model.self_trained if settings.learn_words else None,
        max_iterations=settings.max_iterations,
        tolerance=settings.tolerance,
    )
    return Stage(viterbi(fit.log_emissions, fit.chain), fit)
