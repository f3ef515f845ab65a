"""The probability of each proposed division of a text, of each count, and of several authors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logsumexp, softmax

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.network import Network
from sudmad_decomposers.style_hmm.search import FIRST_REACH, Search
from sudmad_decomposers.style_hmm.statistics import Describer

_NEGLIGIBLE = 0.01
_RANGE = 0.8


@dataclass(frozen=True, eq=False)
class Ranking:
    """Divisions of the blocks into one number of groups, a row each, with their scores."""

    divisions: Labels
    scores: Floats

    @property
    def best(self) -> Labels:
        """The likeliest division."""
        return self.divisions[self.scores.argmax()]

    def consensus(self, sizes: Floats) -> Floats:
        """Return each block's label probabilities, with the groups numbered as in the best."""
        chances, one_hot = softmax(self.scores), np.eye(self.best.max() + 1)
        votes = 1e-9 * one_hot[self.best]
        for at in np.argsort(-chances, kind="stable")[: max(1, (chances >= _NEGLIGIBLE).sum())]:
            members = one_hot[self.divisions[at]]
            votes += (
                chances[at] * members[:, linear_sum_assignment(-(votes.T * sizes) @ members)[1]]
            )
        return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class DivisionPosterior:
    """P(z | text) ∝ exp f(z) over the proposed divisions z, as a ranking for each count."""

    rankings: Mapping[int, Ranking]

    def log_odds(self, these: Iterable[int], those: Iterable[int]) -> float:
        """Return the log odds of some counts against others."""
        ours, theirs = (
            logsumexp(
                [-1e3, *(logsumexp(self.rankings[c].scores) for c in side if c in self.rankings)]
            )
            for side in (these, those)
        )
        return float(ours - theirs)

    @property
    def several(self) -> float:
        """The log odds of several authors against one."""
        return self.log_odds(self.rankings.keys() - {1}, [1])

    def count_if_several(self) -> int:
        """Return the count above 1 that is nearest the truth on average, as a ratio."""
        counts, chances = self._chances(2)
        nearness = np.minimum.outer(counts, counts) / np.maximum.outer(counts, counts)
        return int(counts[(nearness @ chances).argmax()])

    def count_range(self, estimate: int) -> tuple[int, int]:
        """Return the counts between which lie the `estimate` and four fifths of the probability."""
        counts, chances = self._chances(1)
        low, high = counts[chances.cumsum().searchsorted([(1 - _RANGE) / 2, (1 + _RANGE) / 2])]
        return min(int(low), estimate), max(int(high), estimate)

    def _chances(self, least: int) -> tuple[Labels, Floats]:
        """Return the counts from `least`, and their probabilities."""
        counts = np.array([count for count in sorted(self.rankings) if count >= least])
        return counts, softmax([logsumexp(self.rankings[count].scores) for count in counts])


def weigh(
    search: Search, describer: Describer, network: Network, counts: Iterable[int]
) -> DivisionPosterior:
    """Score the divisions that the search has found for these counts."""
    found = {count: search.divisions(count) for count in counts}
    return DivisionPosterior(
        {
            c: Ranking(own, network.score(describer.describe(own)))
            for c, own in found.items()
            if len(own)
        }
    )


def weigh_count(
    search: Search, describer: Describer, network: Network, count: int
) -> DivisionPosterior:
    """Search around a given count, and score its divisions, those with one fewer, and the whole."""
    search.explore(range(max(2, count - 5), max(FIRST_REACH, count + 1) + 1))
    search.cut_trees([count - 1, count])
    return weigh(search, describer, network, {1, count - 1, count})


def weigh_every_count(
    search: Search, describer: Describer, network: Network, least: int, most: int
) -> DivisionPosterior:
    """Weigh the counts from `least` to `most`, climbing on while the likeliest is the last."""
    search.cut_trees()
    reach, rankings = max(FIRST_REACH, least + 1), dict[int, Ranking]()
    while True:
        search.explore(range(2, reach + 1))
        stale = [
            c for c in search.counts if least <= c <= most and (c <= reach or c not in rankings)
        ]
        rankings |= weigh(search, describer, network, stale).rankings
        posterior = DivisionPosterior(dict(rankings))
        count, limit = posterior.count_if_several(), min(most, search.most_climbed)
        if count < reach or reach >= limit or count > limit:
            return posterior
        reach = min(limit, max(count + 2, 3 * reach // 2))
