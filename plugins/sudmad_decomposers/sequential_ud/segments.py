"""The first guess at the authors: clusters of segments, or of whole documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sudmad_bench.model import Labels
from sudmad_decomposers.sequential_ud.settings import FirstStageSettings
from sudmad_decomposers.shared.chunks import chunk_numbers, frequent_words, pool, presence
from sudmad_decomposers.shared.emissions import WordModel
from sudmad_decomposers.shared.hmm import Chain, Floats, forward_backward
from sudmad_decomposers.shared.persistence import most_persistent
from sudmad_decomposers.shared.spectral import candidate_clusterings

# A segment's hundreds of words are far from independent, and at full weight would drown the chain.
_SEGMENT_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Segments:
    """Each segment's word counts and cluster."""

    counts: sparse.csr_array
    clusters: Labels
    n_authors: int


def cluster_segments(
    counts: sparse.csr_array, n_authors: int, seed: int, settings: FirstStageSettings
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
    settings: FirstStageSettings,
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
    segments: sparse.csr_array, n_authors: int, seed: int, settings: FirstStageSettings
) -> list[Labels]:
    vectors = presence(segments[:, frequent_words(segments, settings.segment_min_count)])
    starts = settings.mixture_starts
    if settings.mixture == "literal":
        from sudmad_decomposers.shared.diagonal import diagonal_mixture

        return [diagonal_mixture(vectors, n_authors, seed, starts)]
    if not settings.idf:
        return candidate_clusterings(vectors, n_authors, seed, starts)
    # Weighting brings out authors who differ in rare words. It brings out subjects too, which can
    # then fill every view, so the plain vectors have a say as well.
    plain = candidate_clusterings(vectors, n_authors, seed, starts, wider_views=False)
    vectors.data *= np.log((vectors.shape[0] + 1) / vectors.sum(axis=0))[vectors.indices]
    return plain + candidate_clusterings(vectors, n_authors, seed, starts)


def _held_out_evidence(
    segments: sparse.csr_array, n_authors: int, settings: FirstStageSettings
) -> Callable[[Labels], Floats]:
    """A function from clusters to each segment's log-likelihood under the others in each."""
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
