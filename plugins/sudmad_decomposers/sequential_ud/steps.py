"""The steps: clustered segments, the preliminary and boosted HMMs, and ModPIP or a vote."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from sudmad_bench.labels import majority_labels
from sudmad_bench.model import UNASSIGNED, Decomposition, Labels, Problem
from sudmad_bench.text.counts import count_tokens
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.fill import fill_gaps, margins
from sudmad_decomposers.shared.groups import chunk_numbers, frequent_words, pool, presence
from sudmad_decomposers.shared.hmm import (
    Chain,
    Fit,
    WordModel,
    baum_welch,
    forward_backward,
    viterbi,
)
from sudmad_decomposers.shared.mixture import (
    candidate_clusterings,
    diagonal_mixture,
    most_persistent,
)

if TYPE_CHECKING:
    from sudmad_decomposers.sequential_ud.methods import FirstStageHmm, SequentialUD

# A segment's hundreds of words are far from independent, and at full weight would drown the chain.
_SEGMENT_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Segments:
    """Each segment's word counts and cluster."""

    counts: sparse.csr_array
    clusters: Labels
    n_authors: int


def count_words(problem: Problem, settings: FirstStageHmm) -> tuple[sparse.csr_array, int]:
    """Return each sentence's word counts, and the number of authors."""
    assert problem.n_authors is not None
    return count_tokens(problem.sentences, lowercase=settings.lowercase).matrix, problem.n_authors


def cluster_segments(
    counts: sparse.csr_array, n_authors: int, seed: int, settings: FirstStageHmm
) -> Segments:
    """Cut the text into equal segments, and keep the clustering that persists most along it."""
    n_sentences = counts.shape[0]
    length = min(settings.segment_length, n_sentences // n_authors - 1)
    if n_sentences < settings.short_document:
        length = min(length, settings.short_segment_length)
    segment_of = chunk_numbers(n_sentences, max(1, length))
    segments = pool(counts, segment_of)
    evidence = _held_out_evidence(segments, n_authors, settings)

    def by_words_and_neighbours(clusters: Labels) -> Floats:
        chain = Chain.from_labels(clusters, n_authors, settings.smoothing)
        return forward_backward(_SEGMENT_WEIGHT * evidence(clusters), chain).probabilities

    candidates = [
        _relabel(clusters, by_words_and_neighbours, settings.relabel_rounds)
        for clusters in _mixtures(segments, n_authors, seed, settings)
    ]
    chosen = most_persistent(candidates, counts, segment_of, settings.smoothing)
    return Segments(segments, chosen, n_authors)


def cluster_documents(
    counts: sparse.csr_array,
    documents: Sequence[int],
    n_authors: int,
    seed: int,
    settings: FirstStageHmm,
) -> Segments:
    """Cluster whole documents. Their order means nothing, so keep the likeliest clustering."""
    segments = pool(counts, np.array(documents))
    evidence = _held_out_evidence(segments, n_authors, settings)

    def log_likelihood(clusters: Labels) -> float:
        return float(evidence(clusters)[np.arange(len(clusters)), clusters].sum())

    candidates = [
        _relabel(clusters, evidence, settings.relabel_rounds)
        for clusters in _mixtures(segments, n_authors, seed, settings)
    ]
    # Word rates over documents of unequal length would favour the author of the shorter ones, so
    # the HMM is estimated from their sentences.
    return Segments(counts, max(candidates, key=log_likelihood)[list(documents)], n_authors)


def _mixtures(
    segments: sparse.csr_array, n_authors: int, seed: int, settings: FirstStageHmm
) -> list[Labels]:
    """Return the candidate clusterings of the segments, by which words they contain."""
    vectors = presence(segments[:, frequent_words(segments, settings.segment_min_count)])
    starts = settings.mixture_starts
    if settings.mixture == "literal":
        return [diagonal_mixture(vectors, n_authors, seed, starts)]
    if not settings.idf:
        return candidate_clusterings(vectors, n_authors, seed, starts)
    # Weighting brings out authors who differ in rare words. It brings out subjects too, which can
    # then fill every view, so the plain vectors have a say as well.
    plain = candidate_clusterings(vectors, n_authors, seed, starts, wider_views=False)
    vectors.data *= np.log((vectors.shape[0] + 1) / vectors.sum(axis=0))[vectors.indices]
    return plain + candidate_clusterings(vectors, n_authors, seed, starts)


def _held_out_evidence(
    segments: sparse.csr_array, n_authors: int, settings: FirstStageHmm
) -> Callable[[Labels], Floats]:
    """Return a function from clusters to each segment's log-likelihood under the others in each."""
    present = presence(segments)
    model = WordModel(present[:, frequent_words(present, 2)], "multinomial", settings.smoothing)
    return lambda clusters: model.held_out(np.eye(n_authors)[clusters])


def _relabel(clusters: Labels, score: Callable[[Labels], Floats], rounds: int) -> Labels:
    """Move each segment to the cluster where it scores best, for as long as no cluster is lost."""
    for _ in range(rounds):
        moved = score(clusters).argmax(axis=1)
        if np.array_equal(moved, clusters) or set(moved) != set(clusters):
            break
        clusters = moved
    return clusters


@dataclass(frozen=True, eq=False)
class DecodedHmm:
    """A fitted HMM, and the label that it gives each sentence."""

    labels: Labels
    fit: Fit

    def decomposition(self) -> Decomposition:
        """Return the labels as an answer, with their posteriors and how the fit ended."""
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
    counts: sparse.csr_array, segments: Segments, settings: FirstStageHmm
) -> DecodedHmm:
    """Estimate an HMM from clustered segments, and fit it to the sentences."""
    words = frequent_words(counts, settings.emission_min_count)
    model = WordModel(presence(counts[:, words]), settings.emissions, settings.smoothing)
    shares = np.eye(segments.n_authors)[segments.clusters]
    log_emissions = model.trained_on(presence(segments.counts[:, words]), shares)
    chain = Chain.from_labels(segments.clusters, segments.n_authors, settings.smoothing)
    return _learn_and_decode(model, log_emissions, chain, settings)


def boosted_hmm(counts: sparse.csr_array, stage: DecodedHmm, settings: SequentialUD) -> DecodedHmm:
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


def modpip(stage: DecodedHmm, threshold: float) -> DecodedHmm:
    """Keep the labels that lead by `threshold` in log posterior, and fill in the rest from them.

    This is the paper's modified probability indication procedure.
    """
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
    model: WordModel, log_emissions: Floats, chain: Chain, settings: FirstStageHmm
) -> DecodedHmm:
    """Fit an HMM by Baum-Welch from the given start, and label the sentences by Viterbi."""
    fit = baum_welch(
        log_emissions,
        chain,
        update_emissions=model.self_trained if settings.learn_words else None,
        max_iterations=settings.max_iterations,
        tolerance=settings.tolerance,
    )
    return DecodedHmm(viterbi(fit.log_emissions, fit.chain), fit)
