"""Letting samples and known passages choose among the text's own divisions.

Learning outwards from a sample spreads its subject. So a division that the samples suggest must
compete, by the text's own structure, with those that the search found.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import in_order, memberships
from sudmad_decomposers.shared.naming import Candidates
from sudmad_decomposers.style_hmm.choosing import Ranking, safest
from sudmad_decomposers.style_hmm.fitted import Fitted, weigh
from sudmad_decomposers.style_hmm.study import Study

_MOST_WEIGHED = 12
_SPARE_GROUPS = 3
_CERTAIN = 30.0


class Guide:
    def __init__(self, candidates: Candidates, study: Study, fitted: Fitted) -> None:
        self._sentences, self._study, self._fitted = candidates, study, fitted
        self._blocks = self._sentences.pooled(study.blocks.members)
        self._n_known = int(self._sentences.known.any(axis=0).sum())

    def rerank(self, rankings: Sequence[Ranking], chances: Floats) -> tuple[list[Ranking], Floats]:
        """The divisions of each likely count, and its chance, in the light of the candidates."""
        most = max(safest(rankings, chances).count, len(self._blocks.names)) + _SPARE_GROUPS
        fewest = min(self._n_known, rankings[-1].count)
        priors = {r.count: p for r, p in zip(rankings, chances, strict=True) if r.count >= fewest}
        priors = {count: p for count, p in priors.items() if count <= max(most, min(priors))}
        suggested: dict[int, list[Labels]] = {count: [] for count in priors}
        for labels in map(in_order, self._suggestions([r for r in rankings if r.count <= most])):
            suggested.get(labels.max() + 1, []).append(labels)
        ranked, scores = zip(*(self._rank(*pair) for pair in suggested.items()), strict=True)
        return list(ranked), softmax(scores + np.log(np.array(list(priors.values())) + 1e-12))

    def favour(self, ranking: Ranking) -> float:
        """What the candidates add to the log odds of this division, against one author."""
        if self._n_known > 1:
            return _CERTAIN
        best = ranking.divisions[0]
        gained = self._blocks.name(best).evidence - self._blocks.name(0 * best).evidence
        return self._study.settings.sample_verdict_weight * gained

    def pins(self, ranking: Ranking) -> Floats:
        """Log odds that hold each known sentence to its writer's group of the best division."""
        return _CERTAIN * (self._sentences.known @ self._groups_of_known(ranking.divisions[0]))

    def _suggestions(self, rankings: Sequence[Ranking]) -> Iterator[Labels]:
        """Each block, or each group of a division, with the nearest of the likeliest candidates."""
        sizes = self._study.sizes
        near = self._blocks.nearness(np.arange(len(sizes)))
        # One sample may be nearer to every block than another is, by its subject or its length.
        relative = near - np.average(near, axis=0, weights=sizes)
        likeliest = np.argsort(-np.bincount(near.argmax(axis=1), sizes, near.shape[1]))
        for count in range(2, len(likeliest) + 1):
            yield near[:, likeliest[:count]].argmax(axis=1)
            yield relative[:, likeliest[:count]].argmax(axis=1)
        for best in (ranking.divisions[0] for ranking in rankings):
            yield self._blocks.nearness(best).argmax(axis=1)[best]

    def _rank(self, count: int, suggested: Sequence[Labels]) -> tuple[Ranking, float]:
        """With the score of its best division."""
        study, fitted = self._study, self._fitted
        study.search.admit(suggested, count)
        if self._n_known:
            study.search.admit(list(map(self._corrected, study.divisions(count))), count)
        divisions = study.divisions(count)
        if agreeing := [d for d in divisions if np.array_equal(in_order(self._corrected(d)), d)]:
            divisions = np.array(agreeing)
        scores = weigh(study.of_divisions(divisions), fitted.division)
        kept = np.argsort(-scores, kind="stable")[:_MOST_WEIGHED]
        divisions, scores = divisions[kept], scores[kept] - scores.max()
        pairs = [study.of_pairs(labels) for labels in divisions]
        odds = [weigh(measures, fitted.pair) for measures in pairs]
        evidence = np.array([self._blocks.name(labels).evidence for labels in divisions])
        scores += np.min(odds, axis=1) + study.settings.sample_weight * evidence
        order = np.argsort(-scores, kind="stable")
        best = order[0]
        ranking = Ranking(divisions[order], softmax(scores[order]), pairs[best], odds[best])
        return ranking, scores[best]

    def _groups_of_known(self, labels: Labels) -> Floats:
        """A row a name, with 1 for the group that is paired with their known passages."""
        held = self._blocks.known.T @ memberships(labels)
        paired = np.zeros_like(held)
        paired[
            linear_sum_assignment(held + self._sentences.known.max(axis=0)[:, None], maximize=True)
        ] = 1
        return paired

    def _corrected(self, labels: Labels) -> Labels:
        """With each block that is mostly known in its writer's group."""
        votes = self._blocks.known @ self._groups_of_known(labels)
        lengths = self._study.blocks.stops - self._study.blocks.starts
        return np.where(2 * votes.max(axis=1) > lengths, votes.argmax(axis=1), labels)
