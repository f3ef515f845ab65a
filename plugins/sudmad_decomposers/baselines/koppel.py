"""Koppel, Akiva, Dershowitz and Dershowitz (2011): authors differ in their choice of synonyms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sudmad_bench as sb
from sudmad_decomposers.baselines.koppel_settings import KoppelSettings

if TYPE_CHECKING:
    from sudmad_bench.model import Labels


class Koppel2011(KoppelSettings):
    """Koppel et al. 2011: cluster chapters by Hebrew synonyms; needs lemmas, and may abstain."""

    name = "koppel-2011"
    citation = (
        'Koppel, Akiva, Dershowitz and Dershowitz (2011), "Unsupervised decomposition of a'
        ' document into authorial components", ACL 2011, 1356-1364, aclanthology.org/P11-1136'
    )

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        import numpy as np

        from sudmad_decomposers.baselines import koppel_steps as steps
        from sudmad_decomposers.baselines import svm, synonyms, units
        from sudmad_decomposers.shared.chunks import pool, presence

        counts, sets = synonyms.count_synonyms(
            problem, self.min_set_members, self.centroid_over_users
        )
        if units.author_count(problem) == 1:
            return np.zeros(len(problem.sentences), dtype=np.int64)
        if problem.n_authors != 2:
            raise sb.Unsupported(f"This method separates two authors, not {problem.n_authors}.")
        unit_of = units.pairable(steps.single_author_units(problem, counts, sets, self))
        core, clusters = steps.cluster_cores(sets.vectors(pool(counts, unit_of)), sets, self, seed)

        words = steps.count_generic_words(problem, self)
        pooled = pool(words, unit_of)
        if problem.documents is not None:
            pooled = presence(pooled) if self.binary_units else pooled
            return svm.svm_scores(pooled[core], clusters, pooled, self, seed).argmax(axis=1)[
                unit_of
            ]
        scores = svm.svm_scores(pooled[core], clusters, words, self, seed)
        return steps.assign_verses(steps.smooth(scores, self.smoothing_reach), self)
