"""The steps of `koppel-2011`."""

import numpy as np
from scipy import sparse
from scipy.ndimage import convolve1d

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_bench.text.counts import count_tokens
from sudmad_decomposers.baselines import units
from sudmad_decomposers.baselines.clustering import best_share
from sudmad_decomposers.baselines.graph_cut import least_cut
from sudmad_decomposers.baselines.koppel_settings import KoppelSettings
from sudmad_decomposers.baselines.synonyms import SynonymSets, generic_words
from sudmad_decomposers.baselines.vectors import Floats
from sudmad_decomposers.shared.fill import fill_gaps, margins


def single_author_units(
    problem: sb.Problem, counts: sparse.csr_array, sets: SynonymSets, settings: KoppelSettings
) -> Indices:
    """The documents if they are known; otherwise chapters, each split where its synonyms change."""
    if problem.documents is not None:
        return np.array(problem.documents)
    marks = problem.annotations.get("chapter_start", ())
    starts = np.array([0, *(verse for verse, mark in enumerate(marks) if mark and verse)])
    if len(starts) == 1:
        starts = np.unique(units.chunks(problem, settings), return_index=True)[1]
    return units.from_starts(sets.split_mixed_units(counts, starts), len(problem.sentences))


def cluster_cores(
    vectors: Floats, sets: SynonymSets, settings: KoppelSettings, seed: int
) -> tuple[Indices, Labels]:
    """The units left, and their clusters, once outlying units and shared sets are discarded."""

    def cut(vectors: Floats) -> Labels:
        return least_cut(sets.similarity(vectors, vectors), 2, seed, settings)

    core, clusters = np.arange(len(vectors)), cut(vectors)
    for _ in range(settings.max_rounds):
        closeness = sets.similarity(vectors, sets.centroids(vectors, clusters))
        central = (closeness[np.arange(len(core)), clusters] > settings.core_similarity) & (
            margins(closeness, clusters) > settings.core_margin
        )
        if np.bincount(clusters[central], minlength=2).min() < settings.min_core_units:
            break
        reduced = vectors[central] * sets.separating(vectors[central], clusters[central])
        if np.array_equal(reduced, vectors) or not reduced.any():
            break
        core, vectors, clusters = core[central], reduced, cut(reduced)
    return core, clusters


def count_generic_words(problem: sb.Problem, settings: KoppelSettings) -> sparse.csr_array:
    words = count_tokens(problem.sentences, lowercase=settings.lowercase)
    generic = np.flatnonzero([word in generic_words() for word in words.vocabulary])
    if not len(generic):
        raise sb.Unsupported(
            "The text has none of the common biblical words that this method classifies by. "
            "It needs Hebrew without vowel points."
        )
    return words.matrix[:, generic]


def smooth(scores: Floats, reach: int) -> Floats:
    """A triangular moving average down each column, renormalised at the ends."""
    weights = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))
    totals = convolve1d(np.ones(len(scores)), weights, mode="constant")
    return convolve1d(scores, weights, axis=0, mode="constant") / totals[:, None]


def assign_verses(scores: Floats, settings: KoppelSettings) -> Labels:
    """Label the most confident verses, and each gap that has one author on both sides."""
    labels = scores.argmax(axis=1)
    trusted = best_share(margins(scores, labels), settings.trusted_share)
    if settings.assign_all:
        return fill_gaps(labels, trusted, scores)
    anchors = np.concatenate([[sb.UNASSIGNED], labels[trusted], [sb.UNASSIGNED]])
    passed = np.cumsum(trusted)
    before, after = anchors[passed], anchors[passed + ~trusted]
    return np.where(before == after, before, sb.UNASSIGNED)
