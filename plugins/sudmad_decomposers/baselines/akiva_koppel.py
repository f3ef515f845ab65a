"""Akiva and Koppel (2012, 2013): cut a graph of chunks, then label sentences with an SVM."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.baselines.base import NcutSvmMethod, SynonymMethod, author_count, pairable
from sudmad_decomposers.shared.base import Count, Floats, Share
from sudmad_decomposers.shared.fill import best_of_each_cluster, best_share, fill_gaps, margins

if TYPE_CHECKING:
    from sudmad_bench.text.counts import TokenCounts
    from sudmad_decomposers.baselines.vectors import Cosine


class _AkivaKoppel(NcutSvmMethod):
    """The steps that the three variants share."""

    min_count: Count = 5
    """The SVM uses the words that occur this often."""
    trusted_share: Share = 0.25
    """The share of sentences, the most confident, that keep the SVM's label."""
    fill_ends: bool = True
    """Whether sentences before the first trusted one and after the last take its label."""

    def _vectors(
        self, problem: sb.Problem, words: TokenCounts, units: Indices
    ) -> tuple[Floats, Cosine]:
        """Return a vector for each unit, and the way to compare them."""
        raise NotImplementedError

    def _label(
        self, problem: sb.Problem, seed: int, *, core_share: float, whole_documents: bool
    ) -> Labels:
        """Cluster the units, train an SVM on their cores, and label sentences or documents."""
        from sudmad_bench.text.counts import count_tokens
        from sudmad_decomposers.baselines.ncut_svm import least_cut, svm_scores
        from sudmad_decomposers.shared.groups import frequent_words, pool

        choose_units = self.documents_or_chunks if whole_documents else self.chunks
        unit_of = pairable(choose_units(problem))
        words = count_tokens(problem.sentences, lowercase=self.lowercase)
        vectors, space = self._vectors(problem, words, unit_of)
        clusters = least_cut(space.graph(vectors), author_count(problem), seed, self)
        closeness = space.similarity(vectors, space.centroids(vectors, clusters))
        core = best_of_each_cluster(margins(closeness, clusters), clusters, core_share)

        counts = words.matrix[:, frequent_words(words.matrix, self.min_count)]
        if not counts.shape[1]:
            return clusters[unit_of]
        pooled = pool(counts, unit_of)
        if whole_documents:
            scores = svm_scores(pooled[core], clusters[core], pooled, self, seed)
            return scores.argmax(axis=1)[unit_of]
        scores = svm_scores(pooled[core], clusters[core], counts, self, seed)
        labels = scores.argmax(axis=1)
        trusted = best_share(margins(scores, labels), self.trusted_share)
        if not self.fill_ends:
            trusted[: trusted.argmax()] = True
            trusted[len(trusted) - trusted[::-1].argmax() :] = True
        return fill_gaps(labels, trusted, scores)


class _CommonWords(_AkivaKoppel):
    """Units are compared by which of the commonest words they contain."""

    n_words: Count = 500
    """How many of the commonest words are used for clustering."""
    commonest_by: Literal["units", "occurrences"] = "units"
    """Whether words are ranked by how many units contain them, or by how often they occur."""

    def _vectors(
        self, problem: sb.Problem, words: TokenCounts, units: Indices
    ) -> tuple[Floats, Cosine]:
        from sudmad_decomposers.baselines.vectors import Cosine, commonest_words
        from sudmad_decomposers.shared.groups import pool, presence

        used = presence(pool(words.matrix, units))
        ranked = used if self.commonest_by == "units" else words.matrix
        return used[:, commonest_words(ranked, words.vocabulary, self.n_words)].toarray(), Cosine()


class _FromCores(_AkivaKoppel):
    """The 2013 paper: the SVM learns from cluster cores, and documents are labelled whole."""

    reconstruction = True

    core_share: Share = 0.8
    """The share of each cluster, nearest its own centroid and farthest from others, to train on."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        whole_documents = problem.documents is not None
        return self._label(
            problem, seed, core_share=self.core_share, whole_documents=whole_documents
        )


class AkivaKoppel2012(_CommonWords):
    """Akiva and Koppel 2012: cluster chunks by common words, then label sentences with an SVM."""

    name = "akiva-koppel-2012"
    citation = "Akiva and Koppel (2012)"

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        return self._label(problem, seed, core_share=1.0, whole_documents=False)


class AkivaKoppel2013(_FromCores, _CommonWords):
    """Akiva and Koppel 2013 (reconstruction): the 2012 method, trained on cluster cores."""

    name = "akiva-koppel-2013"
    citation = (
        'Akiva and Koppel (2013), "A generic unsupervised method for decomposing multi-author'
        ' documents", JASIST 64(11), 2256-2264'
    )


class AkivaKoppel2013Synonyms(_FromCores, SynonymMethod):
    """Akiva and Koppel 2013 (reconstruction), clustering by Hebrew synonyms; needs lemmas."""

    name = "akiva-koppel-2013-synonyms"
    citation = AkivaKoppel2013.citation

    def _vectors(
        self, problem: sb.Problem, words: TokenCounts, units: Indices
    ) -> tuple[Floats, Cosine]:
        from sudmad_decomposers.baselines.synonyms import count_synonyms
        from sudmad_decomposers.shared.groups import pool

        counts, sets = count_synonyms(problem, self)
        return sets.vectors(pool(counts, units)), sets
