"""Change-point detection with ruptures, on word rates or embeddings, and then clustering."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.baselines.base import ChunkMethod, author_count, pairable, units_from_starts
from sudmad_decomposers.shared.base import Count, Floats, Positive

if TYPE_CHECKING:
    from scipy import sparse

    from sudmad_decomposers.shared.encoder import Encoder


_MOST_HALVINGS = 10


class ChangePoint(ChunkMethod):
    """Find changes in the rates of common words with ruptures, then cluster the segments."""

    name = "change-point"
    citation = (
        'Truong, Oudre and Vayatis (2020), "Selective review of offline change point detection'
        ' methods", Signal Processing 167, 107299, doi:10.1016/j.sigpro.2019.107299'
    )
    version = "2"

    n_words: Count = 500
    """How many of the commonest words are used."""
    n_directions: Count = 2
    """The signal has this many dimensions for each author: those in which chunks differ most."""
    penalty: Positive = 0.5
    """The cost of a change, as a multiple of the Bayesian information criterion's."""
    min_segment_length: Count = 2
    """The fewest sentences in a segment."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.counts import count_tokens
        from sudmad_decomposers.baselines import clustering, vectors
        from sudmad_decomposers.shared.groups import pool

        n_authors = author_count(problem)
        words = count_tokens(problem.sentences, lowercase=self.lowercase)
        commonest = vectors.commonest_words(words.matrix, words.vocabulary, self.n_words)
        counts = words.matrix[:, commonest]
        if n_authors == 1 or not len(commonest):
            return np.zeros(len(problem.sentences), dtype=np.int64)
        if problem.documents is None:
            chunk_of = self.chunks(problem)
            style = style_signal(counts, chunk_of, self.n_directions * n_authors)
            starts = segment(style, self.penalty, self.min_segment_length, n_authors)
            segment_of = units_from_starts(starts, len(style))
        else:
            segment_of = np.array(problem.documents)
        profiles = vectors.delta_vectors(pool(counts, segment_of))
        lengths = np.bincount(segment_of).astype(np.float64)
        return clustering.k_means(profiles, n_authors, seed, lengths)[segment_of]


class EmbeddingClusters(sb.Decomposer):
    """Cut the text where its sentence embeddings change, then cluster the segments."""

    name = "embedding-clusters"
    citation = (
        'Reimers and Gurevych (2019), "Sentence-BERT: Sentence embeddings using Siamese'
        ' BERT-networks", EMNLP 2019'
    )
    estimates_count = True

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model, by hub name or folder. It needs the extra `neural`."""
    device: str = "cpu"
    """Where the encoder runs, such as cuda, cuda:1 or mps."""
    n_directions: Count = 8
    """Changes are sought in this many of the embeddings' principal directions."""
    penalty: Positive = 0.4
    """The cost of a change, as a multiple of the Bayesian information criterion's."""
    min_segment_length: Count = 2
    """The fewest sentences in a segment."""
    max_authors: Count = 50
    """The largest count tried where the number of authors is to be estimated."""

    def warm_up(self) -> None:
        import ruptures  # noqa: F401
        import sklearn.cluster  # noqa: F401

        from sudmad_decomposers.baselines import clustering  # noqa: F401

        self._encoder()

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_decomposers.baselines import clustering, vectors

        embeddings = self._encoder().embed(problem.sentences).astype(np.float64)
        # What all the sentences share says nothing of who wrote which.
        centred = (embeddings - embeddings.mean(axis=0)).round(6)
        if problem.documents is None:
            directions = np.linalg.svd(centred, full_matrices=False)[2][: self.n_directions]
            signal = centred @ directions.T
            starts = segment(
                vectors.ratio(signal, signal.std()),
                self.penalty,
                self.min_segment_length,
                problem.n_authors or 1,
            )
        else:
            starts = np.flatnonzero(np.diff(problem.documents, prepend=-1))
        segment_of = pairable(units_from_starts(starts, len(centred)))
        profiles = vectors.unit_rows(np.add.reduceat(centred, starts))
        count = problem.n_authors
        if count is None and len(starts) <= 2:
            count = len(starts)  # No silhouette can judge so few.
        elif count is None:
            count = int(clustering.agglomerate(profiles, None, "ward", self.max_authors).max()) + 1
        lengths = np.bincount(segment_of).astype(np.float64)
        return clustering.k_means(profiles, count, seed, lengths)[segment_of]

    def _encoder(self) -> Encoder:
        """Return the encoder, which a process loads once."""
        from sudmad_decomposers.shared.encoder import Encoder

        return sb.loaded(Encoder, self.encoder, self.device)


def style_signal(counts: sparse.csr_array, chunk_of: Indices, n_directions: int) -> Floats:
    """Project the sentences on the chunks' principal directions, each scaled to unit variance."""
    from scipy import sparse

    from sudmad_decomposers.baselines.vectors import delta_vectors, sparse_unit_rows, z_scores
    from sudmad_decomposers.shared.groups import pool

    chunks = delta_vectors(pool(counts, chunk_of))
    _, spreads, axes = np.linalg.svd(chunks, full_matrices=False)
    # A direction in which no chunks differ is whichever one rounding error picks.
    directions = axes[spreads > 1e-6][:n_directions].T
    scale = sparse.diags_array(1 / np.sqrt(counts.sum(axis=0)))
    return z_scores(sparse_unit_rows(counts @ scale) @ directions)


def segment(signal: Floats, penalty: float, shortest: int, wanted: int) -> Indices:
    """Return the first sentence of each segment of constant mean, by PELT.

    A change costs `penalty` × (d + 1) log n for n sentences in d dimensions. The penalty is halved
    until there are `wanted` segments.
    """
    from ruptures import KernelCPD

    n_sentences, n_dimensions = signal.shape
    shortest = max(1, min(shortest, n_sentences // wanted))
    if n_sentences < 2 * shortest or not signal.any():
        return np.zeros(1, dtype=np.int64)
    detector = KernelCPD(kernel="linear", min_size=shortest).fit(signal)
    criterion = (n_dimensions + 1) * np.log(n_sentences)
    for halvings in range(_MOST_HALVINGS):
        stops = detector.predict(pen=penalty * criterion / 2**halvings)
        if len(stops) >= wanted:
            break
    return np.array([0, *stops[:-1]])
