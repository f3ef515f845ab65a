"""Koppel, Akiva, Dershowitz and Dershowitz (2011): authors differ in their choice of synonyms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Ge, Le

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.baselines.base import (
    SynonymMethod,
    author_count,
    pairable,
    units_from_starts,
)
from sudmad_decomposers.shared.base import Count, Floats, Share
from sudmad_decomposers.shared.fill import best_share, fill_gaps, margins

if TYPE_CHECKING:
    from scipy import sparse

    from sudmad_decomposers.baselines.synonyms import SynonymSets


class Koppel2011(SynonymMethod):
    """Koppel et al. 2011: cluster chapters by Hebrew synonyms; needs lemmas, and may abstain."""

    name = "koppel-2011"
    citation = (
        'Koppel, Akiva, Dershowitz and Dershowitz (2011), "Unsupervised decomposition of a'
        ' document into authorial components", ACL 2011, 1356-1364, aclanthology.org/P11-1136'
    )

    chunk_length: Count = 30
    """Verses in a unit, where the text marks no chapters."""
    weigh_by_shared_sets: bool = True
    """Whether the cut weighs two units' similarity by the sets they share. Not in the paper."""
    core_similarity: Annotated[float, Ge(0), Le(1)] = 0.5**0.5
    """A core unit's similarity to its own centroid exceeds this (θ1)."""
    core_margin: Annotated[float, Ge(0), Le(1)] = 0.1
    """A core unit is closer to its own centroid than to the other by more than this (θ2)."""
    max_rounds: Annotated[int, Ge(0)] = 20
    """The most rounds of discarding units and synonym sets, and clustering again."""
    min_core_units: Count = 2
    """Discarding stops before a cluster would have fewer units than this."""
    binary_units: bool = True
    """Whether whole documents are classified by which generic words they use, not how often."""
    smoothing_reach: Annotated[int, Ge(0)] = 2
    """A verse's score is averaged with this many on each side; 2 gives weights 1, 2, 3, 2, 1."""
    trusted_share: Share = 0.38
    """The share of verses, the most confident, that keep the SVM's label."""
    assign_all: bool = False
    """Whether to label the verses between two authors and at the ends, which the paper leaves."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels | sb.Decomposition:
        from sudmad_decomposers.baselines.ncut_svm import svm_scores
        from sudmad_decomposers.baselines.synonyms import count_synonyms
        from sudmad_decomposers.shared.groups import pool, presence

        counts, sets = count_synonyms(problem, self)
        if author_count(problem) == 1:
            return np.zeros(len(problem.sentences), dtype=np.int64)
        if problem.n_authors != 2:
            raise sb.Unsupported(f"This method separates two authors, not {problem.n_authors}.")
        unit_of = pairable(single_author_units(problem, counts, sets, self))
        core, clusters = cluster_cores(sets.vectors(pool(counts, unit_of)), sets, self, seed)

        words = count_generic_words(problem, self)
        units = pool(words, unit_of)
        if problem.documents is not None:
            units = presence(units) if self.binary_units else units
            return svm_scores(units[core], clusters, units, self, seed).argmax(axis=1)[unit_of]
        scores = svm_scores(units[core], clusters, words, self, seed)
        return sb.Decomposition(assign_verses(smooth(scores, self.smoothing_reach), self))

    def warm_up(self) -> None:
        # The made-up text has no Hebrew, so it does not reach this.
        import scipy.ndimage  # noqa: F401

        super().warm_up()


def single_author_units(
    problem: sb.Problem, counts: sparse.csr_array, sets: SynonymSets, settings: Koppel2011
) -> Indices:
    """Return each verse's document, or else its chapter, split where its synonyms change."""
    if problem.documents is not None:
        return np.array(problem.documents)
    flags = problem.annotations.get("chapter_start", ())
    starts = np.array([0, *(verse for verse, flag in enumerate(flags) if flag and verse)])
    if len(starts) == 1:
        starts = np.unique(settings.chunks(problem), return_index=True)[1]
    return units_from_starts(sets.split_mixed_units(counts, starts), len(problem.sentences))


def cluster_cores(
    vectors: Floats, sets: SynonymSets, settings: Koppel2011, seed: int
) -> tuple[Indices, Labels]:
    """Cluster and discard outlying units and shared sets, in turn. Return what is left.

    That is the numbers of the core units, and their clusters.
    """
    from sudmad_decomposers.baselines.ncut_svm import least_cut

    def cut(vectors: Floats) -> Labels:
        return least_cut(sets.graph(vectors), 2, seed, settings)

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


def count_generic_words(problem: sb.Problem, settings: Koppel2011) -> sparse.csr_array:
    """Count the common biblical words in each verse."""
    from sudmad_bench.text.counts import count_tokens
    from sudmad_decomposers.baselines.synonyms import generic_words

    words = count_tokens(problem.sentences, lowercase=settings.lowercase)
    generic = np.flatnonzero([word in generic_words() for word in words.vocabulary])
    if not len(generic):
        raise sb.Unsupported(
            "The text has none of the common biblical words that this method classifies by. "
            "It needs Hebrew without vowel points."
        )
    return words.matrix[:, generic]


def smooth(scores: Floats, reach: int) -> Floats:
    """Return a triangular moving average down each column, renormalised at the ends."""
    from scipy.ndimage import convolve1d

    weights = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))
    totals = convolve1d(np.ones(len(scores)), weights, mode="constant")
    return convolve1d(scores, weights, axis=0, mode="constant") / totals[:, None]


def assign_verses(scores: Floats, settings: Koppel2011) -> Labels:
    """Label the most confident verses, and each gap that has one author on both sides."""
    labels = scores.argmax(axis=1)
    trusted = best_share(margins(scores, labels), settings.trusted_share)
    if settings.assign_all:
        return fill_gaps(labels, trusted, scores)
    anchors = np.concatenate([[sb.UNASSIGNED], labels[trusted], [sb.UNASSIGNED]])
    passed = np.cumsum(trusted)
    before, after = anchors[passed], anchors[passed + ~trusted]
    return np.where(before == after, before, sb.UNASSIGNED)
