"""Choosing among clusterings of a text's chunks by how well they hold from sentence to sentence."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.shared.chunks import presence
from sudmad_decomposers.shared.emissions import WordModel
from sudmad_decomposers.shared.groups import in_order
from sudmad_decomposers.shared.hmm import Chain, Posterior, forward_backward


def most_persistent(
    candidates: Sequence[Labels], counts: sparse.csr_array, chunks: Indices, smoothing: float
) -> Labels:
    """The candidate, a label a chunk, under which the sentences persist most in their clusters.

    A subject or a genre can last for as many chunks as an author does, but it comes and goes within
    them, and an author does not. `counts` and `chunks` have a row a sentence.
    """
    distinct = list({in_order(clusters).tobytes(): clusters for clusters in candidates}.values())
    if len(distinct) == 1:
        return distinct[0]
    model = WordModel(presence(counts), "multinomial", smoothing)

    def merit(clusters: Labels) -> float:
        labels, n_clusters = clusters[chunks], int(clusters.max()) + 1
        evidence = model.held_out(np.eye(n_clusters)[labels])
        chain = Chain.from_labels(labels, n_clusters, smoothing)
        return persistence(forward_backward(evidence, chain))

    return max(distinct, key=merit)


def persistence(posterior: Posterior) -> float:
    """The changes of state that the steps would have in random order, over those that they have.

    One is added to the latter, so that a single state scores 0.
    """
    sizes = posterior.probabilities.sum(axis=0)
    shuffled = sizes.sum() - np.square(sizes).sum() / sizes.sum()
    return float(shuffled / (1 + posterior.moves.sum() - np.trace(posterior.moves)))
