"""Change-point detection and clustering, on the embeddings of a pretrained encoder."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sudmad_bench as sb
from sudmad_decomposers.baselines.parameters import Count, Positive

if TYPE_CHECKING:
    from sudmad_bench.model import Labels
    from sudmad_decomposers.shared.encoder import Encoder


class EmbeddingClusters(sb.Decomposer):
    """Cut the text where its sentence embeddings change, then cluster the segments."""

    name = "embedding-clusters"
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
        from sudmad_decomposers.baselines import changes, clustering, delta_tree  # noqa: F401

        self._encoder()

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        import numpy as np

        from sudmad_decomposers.baselines import changes, clustering, delta_tree, units, vectors

        embeddings = self._encoder().embed(problem.sentences).astype(np.float64)
        # What all the sentences share says nothing of who wrote which.
        centred = (embeddings - embeddings.mean(axis=0)).round(6)
        if problem.documents is None:
            directions = np.linalg.svd(centred, full_matrices=False)[2][: self.n_directions]
            signal = centred @ directions.T
            starts = changes.segment(
                vectors.ratio(signal, signal.std()),
                self.penalty,
                self.min_segment_length,
                problem.n_authors or 1,
            )
        else:
            starts = np.flatnonzero(np.diff(problem.documents, prepend=-1))
        segment_of = units.pairable(units.from_starts(starts, len(centred)))
        profiles = vectors.unit_rows(np.add.reduceat(centred, starts))
        count = problem.n_authors
        if count is None and len(starts) <= 2:
            count = len(starts)  # No silhouette can judge so few.
        elif count is None:
            count = int(delta_tree.cluster(profiles, None, "ward", self.max_authors).max()) + 1
        lengths = np.bincount(segment_of).astype(np.float64)
        return clustering.k_means(profiles, count, seed, lengths)[segment_of]

    def _encoder(self) -> Encoder:
        from sudmad_decomposers.shared.encoder import Encoder

        return sb.loaded(Encoder, self.encoder, self.device)
