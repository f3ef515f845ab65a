"""Giving each group of a division a candidate's name, or none.

As in the impostors method (Koppel and Winter 2014), nearness counts by comparison: a group and a
sample must be nearer to each other than either is to the other groups, samples and background.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit

import sudmad_bench as sb
from sudmad_bench.labels import majority_labels
from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of, pool, without_gaps
from sudmad_decomposers.shared.profiles import WordProfiles, profiles_of

# The weights of `pair_features`, by whether there is another group, and another writer.
# benchmarks/fit_naming.py fits them, and `FARTHEST`.
WEIGHTS = {
    (False, False): (1.45, -3.91, 0.79, 0.0, 0.0, 0.0, 0.0),
    (False, True): (-0.21, -0.75, -0.05, 0.0, 10.5, 0.0, 2.67),
    (True, False): (0.59, -2.09, -0.33, 5.83, 0.0, 0.0, 4.0),
    (True, True): (0.1, -0.57, -0.02, 0.26, 3.37, 10.49, 6.14),
}
FARTHEST = 1.14
"""One writer's texts are nearer than this, in log distance, 99 times in 100."""
_FEWEST_WORDS, _CHANCE_TO_NAME = 250, 0.6
"""A wrong name does more harm than none."""
_WORDS_TO_CLAIM, _CHANCE_TO_CLAIM = 1000, 0.7
"""More is asked of one document, since many are tried."""
_KNOWN = 100.0
"""The log odds for a group that holds all of a writer's known passages."""
_DOUBTFUL = 0.8

Claimed = dict[int, tuple[str, float]]
"""A new label's name, and the chance of its likeliest document."""


@dataclass(frozen=True)
class Naming:
    """A name or None for each label, and its probability where a sample gave it.

    `evidence` is the sum of the samples' log odds, and so says how well the division suits them.
    """

    names: tuple[str | None, ...]
    chances: tuple[float | None, ...]
    evidence: float


@dataclass(frozen=True, eq=False)
class Candidates:
    """A problem's samples and known passages, measured once so as to name many divisions.

    `names` start with the `n_sampled` who have samples. `writers` has their counts, and then the
    background's. `text` and `known` have a row a unit; `known` counts each name's sentences in it.
    """

    names: Sequence[str]
    n_sampled: int
    profiles: WordProfiles
    writers: Sequence[Floats]
    text: sparse.csr_array
    known: Floats

    @classmethod
    def of(cls, problem: sb.Problem) -> "Candidates":
        """Measure a problem's text, samples and background, with sentences as units."""
        known = problem.known or (None,) * len(problem.sentences)
        names = list(dict.fromkeys([*problem.samples, *filter(None, known)]))
        others = [works for name, works in problem.background.items() if name not in names]
        writers = (list(chain.from_iterable(w)) for w in [*problem.samples.values(), *others])
        profiles = profiles_of([problem.sentences, *writers])
        text, *samples = profiles.texts
        totals = [sample.sum(axis=0) for sample in samples]
        whose = np.array(known, dtype=object)[:, None] == np.array(names, dtype=object)
        return cls(names, len(problem.samples), profiles, totals, text, whose.astype(float))

    def pooled(self, members: sparse.csr_array) -> "Candidates":
        """Return the same candidates with a unit for each row of `members`."""
        return replace(self, text=members @ self.text, known=members @ self.known)

    def distances(self, labels: Labels) -> tuple[Floats, Floats]:
        """Return the net and gross distances among the groups, in order, and then the writers."""
        totals = self._totals(labels)
        return self.profiles.distances(totals, totals)

    def nearness(self, labels: Labels) -> Floats:
        """Return minus each group's distance from each name's sample and known units together."""
        own = (self.known > 0).T @ self.text
        own[: self.n_sampled] += np.reshape(self.writers[: self.n_sampled], (-1, own.shape[1]))
        return -self.profiles.distances(own, pool(self.text, labels).toarray())[0].T

    def name(self, labels: Labels) -> Naming:
        """Name the groups. No two get the same name, and a known passage outweighs any sample."""
        groups, odds = np.unique(labels), self._sample_odds(labels)
        held = (labels == groups[:, None]) @ self.known / np.maximum(1, self.known.sum(axis=0))
        names: list[str | None] = [None] * (labels.max() + 1)
        chances: list[float | None] = [None] * len(names)
        pairs = best_pairs(odds + _KNOWN * held)
        for row, column in pairs:
            names[groups[row]] = self.names[column]
            chances[groups[row]] = None if held[row, column] else float(expit(odds[row, column]))
        return Naming(tuple(names), tuple(chances), float(sum(odds[pair] for pair in pairs)))

    def claims(self, labels: Labels) -> dict[int, tuple[int, float]]:
        """Return the writer and chance of each unit that alone fits a candidate with no group."""
        given = list(self.name(labels).names)
        # The likeliest writer of a whole group that is unnamed is not given a piece of it.
        for name, writer in zip(given[:], self.nearness(labels).argmax(axis=1), strict=True):
            given.append(name or self.names[writer])
        nearest = self.nearness(np.arange(len(labels))).argmax(axis=1)
        found = {}
        for unit in np.flatnonzero(self.text @ self.profiles.is_word >= _WORDS_TO_CLAIM).tolist():
            if self.names[writer := int(nearest[unit])] not in given:
                alone = np.where(np.arange(len(labels)) == unit, labels.max() + 1, labels)
                found[unit] = writer, float(expit(self._sample_odds(alone)[-1, writer]))
        return {unit: claim for unit, claim in found.items() if claim[1] > _CHANCE_TO_CLAIM}

    def _sample_odds(self, labels: Labels) -> Floats:
        """Return the log odds that each group is by each name, or 0 if text is lacking."""
        n_groups, n_sampled = len(np.unique(labels)), self.n_sampled
        odds = np.zeros((n_groups, len(self.names)))
        if n_sampled:
            totals = self._totals(labels)
            found = pair_features(*self.profiles.distances(totals, totals), n_groups, n_sampled)
            judged = log_odds(found, WEIGHTS[n_groups > 1, len(self.writers) > 1], FARTHEST)
            enough = totals @ self.profiles.is_word >= _FEWEST_WORDS
            odds[:, :n_sampled] = judged * np.outer(
                enough[:n_groups], enough[n_groups:][:n_sampled]
            )
        return odds

    def _totals(self, labels: Labels) -> Floats:
        """Return the summed word counts of each group, and then of each writer."""
        groups = pool(self.text, without_gaps(labels)).toarray()
        return np.array([*groups, *self.writers], dtype=float)


def pair_features(net: Floats, gross: Floats, n_groups: int, n_candidates: int) -> Floats:
    """Return the features of each pair of a group and a candidate.

    They are 1, the logs of their distance and of its noise, and four leads. The first three leads
    are the pair's narrowest: over another group for this sample, over another writer for this
    group, and over exchanging both, which is the cosine between the two groups' difference and the
    two writers'. The last is the lesser of the first two.
    """
    across = net[:n_groups, n_groups:]
    apart = np.maximum(gross, 1e-9)
    groups_apart, writers_apart = apart[:n_groups, :n_groups], apart[n_groups:, n_groups:]
    found = np.zeros((n_groups, n_candidates, 7))
    for group, writer in np.ndindex(n_groups, n_candidates):
        rivals, others = np.arange(n_groups) != group, np.arange(across.shape[1]) != writer
        to_rivals, to_others = groups_apart[group, rivals], writers_apart[writer, others]
        own, theirs = across[group, writer], across[rivals, writer]
        exchanged = theirs[:, None] + across[group, others] - own - across[rivals][:, others]
        leads = (
            (theirs - own) / to_rivals,
            (across[group, others] - own) / to_others,
            exchanged / (2 * np.sqrt(np.outer(to_rivals, to_others))),
        )
        narrowest = [lead.min().clip(-1, 1) if lead.size else 0 for lead in leads]
        noise = gross[group, n_groups + writer] - own
        logs = np.log(0.5 + np.maximum(0, [own, noise]))
        found[group, writer] = 1, *logs, *narrowest, min(narrowest[:2])
    return found


def log_odds(features: Floats, weights: Sequence[float], farthest: float) -> Floats:
    """Return a logistic regression's log odds for `pair_features`, at most 0 for a distant pair."""
    odds = features @ np.array(weights)
    return np.where(features[..., 1] > farthest, np.minimum(odds, 0), odds)


def best_pairs(odds: Floats) -> list[tuple[int, int]]:
    """Pair rows with columns, each at most once, where the log odds are high enough."""
    odds = odds - logit(_CHANCE_TO_NAME)
    rows, columns = linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if odds[pair] > 0]


def named_answer(
    divide: Callable[[int | None], sb.Decomposition],
    problem: sb.Problem,
    candidates: Candidates,
    most_authors: int | None,
) -> sb.Decomposition:
    """Divide the problem, and put the candidates' names on the answer.

    `divide` takes a count, or None, and gives probabilities and a label for every sentence.
    """
    answer, count = divide(problem.n_authors), problem.n_authors
    if problem.documents is None or not candidates.n_sampled:
        return _named(answer, candidates, {})
    owners = np.array(problem.documents)
    wider, claimed = _with_claims(answer, owners, candidates)
    if count and 0 < len(claimed) < count:
        wider, claimed = _with_claims(divide(count - len(claimed)), owners, candidates)
    fits = wider.n_authors == count if count else wider.n_authors <= (most_authors or len(owners))
    return _named(wider, candidates, claimed) if fits else _named(answer, candidates, {})


def _named(answer: sb.Decomposition, candidates: Candidates, claimed: Claimed) -> sb.Decomposition:
    """Return the answer with its names, their chances as grounds, and a warning for weak ones."""
    naming = candidates.name(answer.labels)
    names, chances = list(naming.names), list(naming.chances)
    for label, (name, chance) in claimed.items():
        if name not in names and names[label] is None:
            names[label], chances[label] = name, chance
    rated = {name: p for name, p in zip(names, chances, strict=True) if name and p}
    listed = "; ".join(f"{name} {min(p, 0.99):.0%}" for name, p in rated.items())
    grounds = (f"If the division is right, so are the names with these chances: {listed}.",)
    doubts = tuple(
        f"The evidence for the name {name} is weak. Longer samples or more candidates may help."
        for name, chance in rated.items()
        if chance < _DOUBTFUL
    )
    return replace(
        answer,
        names=tuple(names),
        grounds=answer.grounds + (grounds if rated else ()),
        warnings=answer.warnings + doubts,
    )


def _with_claims(
    answer: sb.Decomposition, owners: Labels, candidates: Candidates
) -> tuple[sb.Decomposition, Claimed]:
    """Add a group for each candidate whose documents are too few to stand out unaided."""
    documents = candidates.pooled(members_of(owners))
    used, labels = np.unique(majority_labels(answer.labels, owners), return_inverse=True)
    claims = documents.claims(labels)
    if not claims or answer.probabilities is None:
        return answer, {}
    writers = sorted({writer for writer, _ in claims.values()})
    shares = np.pad(answer.probabilities, ((0, 0), (0, len(writers))))
    claimed: Claimed = {}
    for document, (writer, chance) in claims.items():
        label = answer.probabilities.shape[1] + writers.index(writer)
        shares[owners == document] *= 1 - chance
        shares[owners == document, label] = chance
        claimed[label] = max(claimed.get(label, ("", 0.0)), (candidates.names[writer], chance))
    labels = shares.argmax(axis=1)
    answer = replace(answer, labels=labels, confidence=shares.max(axis=1), probabilities=shares)
    if len(used) == 1 < answer.n_authors and answer.p_several is not None:
        p_several = max(answer.p_several, *(chance for _, chance in claims.values()))
        grounds = ("The documents alone show one author, but the samples show more.",)
        answer = replace(answer, p_several=p_several, verdict="several", grounds=grounds)
    return replace(answer, rejected=None), claimed
