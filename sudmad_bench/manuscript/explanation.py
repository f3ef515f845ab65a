"""Why a passage or a document went to its author, and who came second."""

import contextlib
import math
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nlargest
from typing import TypeVar

import numpy as np

from sudmad_bench.components import Decomposer
from sudmad_bench.labels import spread, to_runs
from sudmad_bench.manuscript.division import Passage
from sudmad_bench.manuscript.habits import HabitCounter, HabitKey
from sudmad_bench.manuscript.ignoring import Ignorable, reduce_problem
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.manuscript.vocabulary import distinctive_words, usage_of
from sudmad_bench.model import (
    UNASSIGNED,
    Decomposition,
    Explanation,
    Habit,
    Indices,
    Problem,
    Reason,
)
from sudmad_bench.plugin.contract import apply_reasons, blaming

_Key = TypeVar("_Key", bound=HabitKey)

_MOST_FOR, _MOST_AGAINST = 4, 2
_CANDIDATES = 40
_COMMONER = 1.2
"""A habit is shown only if its rate is this many times the other."""
_SMOOTHING = 0.5
"""Uses in 1,000 words that are added in weighing a habit, so that rare ones do not lead."""


def explain_passages(findings: Attribution, passages: Sequence[Passage]) -> list[Explanation]:
    """Explain some passages of a user's file or, in clustering, passages of one document each."""
    request, spans = findings.request, [range(each.start, each.stop) for each in passages]
    problem, units = request.problem(findings.manuscripts)
    method, seed = request.decomposer, request.seed
    return _explain(method, problem, findings.result, spans, seed, request.ignore, units)


def with_explanations(
    method: Decomposer,
    problem: Problem,
    result: Decomposition,
    seed: int,
    ignore: Sequence[Ignorable],
) -> Decomposition:
    """Return a result with an explanation for each of its passages, or each of its documents."""
    size = len(result.labels)
    runs = to_runs(np.arange(size) if problem.documents else result.labels)
    spans, units = [range(start, stop) for start, stop, _ in runs], problem.documents or range(size)
    found = _explain(method, problem, result, spans, seed, ignore, units)
    return replace(result, explanations=tuple(found))


def _explain(
    method: Decomposer,
    problem: Problem,
    result: Decomposition,
    passages: Sequence[range],
    seed: int,
    ignore: Sequence[Ignorable],
    units: Sequence[int],
) -> list[Explanation]:
    """Explain passages of a result, given the result's unit for each sentence of the problem."""
    if result.n_authors < 2:
        return [Explanation(passage.start, passage.stop) for passage in passages]
    answer = spread(result, units)
    spans = [range(bisect_left(units, p.start), bisect_left(units, p.stop)) for p in passages]
    reasons = _from_method(method, problem, answer, spans, seed, ignore)
    explainer = _Explainer(problem, answer, HabitCounter(problem.sentences))
    return [
        explainer.completed(Explanation(passage.start, passage.stop), span, reason)
        for passage, span, reason in zip(passages, spans, reasons, strict=True)
    ]


@dataclass(frozen=True)
class _Explainer:
    """Compares the habits of a passage with those of the authors in an answer."""

    problem: Problem
    answer: Decomposition
    habits: HabitCounter
    _tallies: dict[HabitKey, Counter[int]] = field(default_factory=dict)

    def completed(self, blank: Explanation, span: range, reason: Reason | None) -> Explanation:
        """Fill in the explanation of some sentences, from the method's `reason` if it gave one."""
        if not span or (own := int(self.answer.labels[span.start])) == UNASSIGNED:
            return blank
        if self.problem.known and all(self.problem.known[span.start : span.stop]):
            return replace(blank, known=True)
        rival, chance = self._runner_up(span, own, reason)
        favouring, against = self._habits(span, own, rival, reason)
        return Explanation(blank.start, blank.stop, bool(reason), favouring, against, rival, chance)

    def _runner_up(
        self, span: range, own: int, reason: Reason | None
    ) -> tuple[int | None, float | None]:
        """Return the next best author, unless several tie, and their probability if it is given."""
        rivals = [reason.runner_up] if reason else [label for label in self._words if label != own]
        if self.answer.probabilities is None:
            return None if rivals[1:] else rivals[0], None
        chances = self.answer.probabilities[span.start : span.stop].mean(axis=0)[rivals]
        best = np.flatnonzero(chances == chances.max())
        return (None, None) if len(best) > 1 else (rivals[best[0]], float(chances.max()))

    def _habits(
        self, span: range, own: int, rival: int | None, reason: Reason | None
    ) -> tuple[tuple[Habit, ...], tuple[Habit, ...]]:
        """Return the habits that speak for a passage's author, and those for the runner-up."""
        if reason and not reason.literal:
            return (
                tuple(map(Habit, _weightiest(reason.features, +1)[:_MOST_FOR])),
                tuple(map(Habit, _weightiest(reason.features, -1)[:_MOST_AGAINST])),
            )
        weights = self.habits.joined(reason.features) if reason else self._typical(span, own, rival)
        theirs = {key: self._rate_of_rival(key, own, rival) for key in _weightiest(weights, +1)}
        favouring, length = self._commoner(span, theirs), self._length(span)
        if rival is None or length == self._words[own]:
            return favouring, ()
        usual = {}
        for key in _weightiest(weights, -1):
            uses = len(self._uses(key, span))
            rest = _rate(self._tally(key)[own] - uses, self._words[own] - length)
            # It must be the runner-up's habit, and the passage nearer to their rate.
            if rest < self._rate_of_rival(key, own, rival) < 2 * _rate(uses, length) - rest:
                usual[key] = rest
        return favouring, self._commoner(span, usual)[:_MOST_AGAINST]

    def _commoner(self, span: range, elsewhere: Mapping[HabitKey, float]) -> tuple[Habit, ...]:
        """Describe the first few of these habits that are commoner in a passage than elsewhere."""
        found: list[Habit] = []
        shown: set[str] = set()
        for key, other in elsewhere.items():
            uses, words = self._uses(key, span), () if isinstance(key, str) else key
            rate = _rate(len(uses), self._length(span))
            # “He said” adds nothing to “said”.
            if rate > _COMMONER * other and shown.isdisjoint(words) and len(found) < _MOST_FOR:
                shown.update(words)
                middle = uses[len(uses) // 2 :][:5]  # The longest of a few gives some context.
                example = self.habits.example(key, middle[self.habits.lengths[middle].argmax()])
                name, unit = self.habits.name(key), self.habits.unit
                found.append(Habit(name, len(uses), rate, other, *example, unit))
        return tuple(found)

    def _typical(self, span: range, own: int, rival: int | None) -> dict[HabitKey, float]:
        """Weigh the punctuation and the distinctive words, for a method that gives no reasons.

        The weight is the Poisson log-likelihood ratio n ln(a / b) − t (a − b), for n uses in t
        thousand words, the author's rate a and the rival's rate b. It is kept only if it favours
        the side that has the habit more.
        """
        thousands, weights = self._length(span) / 1000, {}
        words = self._distinctive[own] + ([] if rival is None else self._distinctive[rival])
        for key in (*self.habits.punctuation, *self.habits.joined(dict.fromkeys(words, 1))):
            a = _rate(self._tally(key)[own], self._words[own]) + _SMOOTHING
            b = self._rate_of_rival(key, own, rival) + _SMOOTHING
            weight = len(self._uses(key, span)) * math.log(a / b) - thousands * (a - b)
            if weight * (a - b) > 0:
                weights[key] = weight
        return weights

    @cached_property
    def _distinctive(self) -> dict[int, list[str]]:
        """Each author's distinctive words."""
        sentences = np.array(self.problem.sentences, dtype=object)
        usage = {a: usage_of(sentences[self.answer.labels == a].tolist()) for a in self._words}
        everyone: Counter[str] = Counter()
        for own in usage.values():
            everyone.update(own.counts)
        return {a: [each.word for each in distinctive_words(usage[a], everyone, 10)] for a in usage}

    @cached_property
    def _words(self) -> dict[int, int]:
        """The number of words that each author has."""
        labels = self.answer.labels
        authors = np.setdiff1d(labels, [UNASSIGNED]).tolist()
        return {label: int(self.habits.lengths[labels == label].sum()) for label in authors}

    def _length(self, span: range) -> int:
        """Return the number of words in some sentences."""
        return int(self.habits.lengths[span.start : span.stop].sum())

    def _uses(self, key: HabitKey, span: range) -> Indices:
        """Return the sentence of each use that a habit has in a passage."""
        uses = self.habits.uses(key)
        return uses[uses.searchsorted(span.start) : uses.searchsorted(span.stop)]

    def _tally(self, key: HabitKey) -> Counter[int]:
        """Return how often each author has a habit."""
        if key not in self._tallies:
            labels = self.answer.labels[self.habits.uses(key)]
            self._tallies[key] = Counter(labels[labels != UNASSIGNED].tolist())
        return self._tallies[key]

    def _rate_of_rival(self, key: HabitKey, own: int, rival: int | None) -> float:
        """Return a habit's rate in the runner-up's text or, with none, in all other authors'."""
        uses, words = self._tally(key), self._words
        if rival is None:
            return _rate(uses.total() - uses[own], sum(words.values()) - words[own])
        return _rate(uses[rival], words[rival])


def _rate(uses: int, words: int) -> float:
    """Return the uses in 1,000 words, or 0 if there are no words."""
    return 1000 * uses / words if words else 0.0


def _weightiest(weights: Mapping[_Key, float], sign: int) -> list[_Key]:
    """Return the keys with the largest weights of one sign, the largest first."""
    signed = (key for key, weight in weights.items() if sign * weight > 0)
    return nlargest(_CANDIDATES, signed, key=lambda key: sign * weights[key])


def _from_method(
    method: Decomposer,
    problem: Problem,
    answer: Decomposition,
    spans: Sequence[range],
    seed: int,
    ignore: Sequence[Ignorable],
) -> list[Reason | None]:
    """Return the method's own reason for each run of sentences, or None where it gives none.

    It is asked about the problem that it saw, without any text that was ignored.
    """
    if type(method).give_reasons is Decomposer.give_reasons:
        return [None] * len(spans)
    if ignore:
        reduced = reduce_problem(problem, ignore)
        problem, answer = reduced.problem, spread(answer, reduced.kept)
        spans = [range(*reduced.kept.searchsorted([s.start, s.stop]).tolist()) for s in spans]
    wanted = [span for span in spans if span and answer.labels[span.start] != UNASSIGNED]
    with blaming(f"{method.name}, in giving its reasons,"), contextlib.redirect_stdout(sys.stderr):
        given = apply_reasons(method, problem, answer, wanted, seed)
    return list(map(dict(zip(wanted, given, strict=True)).get, spans))
