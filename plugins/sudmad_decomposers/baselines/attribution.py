"""Naming a baseline's clusters after the candidates whose samples they are most like."""

from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_bench.text.counts import TokenCounts, count_tokens
from sudmad_decomposers.shared.base import Floats

_CLOSED_SET = "This method names the nearest candidate, even if the real writer has no sample."


def count_with_samples(problem: sb.Problem, lowercase: bool) -> tuple[TokenCounts, Indices]:
    """Count the words in the text's sentences and then in the samples'.

    Also returns the number of the candidate who wrote each of the latter.
    """
    samples = [list(chain.from_iterable(works)) for works in problem.samples.values()]
    writers = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    return count_tokens([*problem.sentences, *chain(*samples)], lowercase=lowercase), writers


def name_clusters(problem: sb.Problem, clusters: Labels, similarity: Floats) -> sb.Decomposition:
    """Give each cluster to a candidate. `similarity` has a row a cluster and a column a candidate.

    If the number of authors is given, the clusters stay apart, and any left over have no name.
    Otherwise each goes to its nearest candidate, and those with the same one are joined.
    """
    candidates = list(problem.samples)
    if problem.n_authors is None:
        nearest = similarity.argmax(axis=1)[clusters]
        return sb.Decomposition(nearest, names=tuple(candidates), warnings=(_CLOSED_SET,))
    names: list[str | None] = [None] * len(similarity)
    for cluster, candidate in zip(*linear_sum_assignment(similarity, maximize=True), strict=True):
        names[cluster] = candidates[candidate]
    return sb.Decomposition(clusters, names=tuple(names), warnings=(_CLOSED_SET,))
