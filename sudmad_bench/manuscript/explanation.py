"""Explanation a passage or a document went to its author, and who came second."""

import contextlib
import math
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sudmad_bench.components import Decomposer
from sudmad_bench.labels import spread
from sudmad_bench.manuscript.result import Attribution, Passage
from sudmad_bench.manuscript.robustness import reduce_problem
from sudmad_bench.manuscript.vocabulary import count_words
from sudmad_bench.model import UNASSIGNED, Reason
from sudmad_bench.plugin.contract import apply_reasons, blaming

_MOST_FOR, _MOST_AGAINST = 6, 3
_RARE = 0.001
"""Uses in 1,000 words, for a word that the others never use."""


@dataclass(frozen=True)
class Explanation:
    """Why a passage went to its author.

    `favouring` and `against` are features, the strongest first.

    Unless `decisive`, the method did not name them, and they are only words that are typical of the
    author or of the runner-up. `chance` is the runner-up's probability. A `known` passage needs no
    reason.
    """

    decisive: bool = False
    favouring: Sequence[str] = ()
    against: Sequence[str] = ()
    runner_up: int | None = None
    chance: float | None = None
    known: bool = False


def explain_passages(attribution: Attribution, passages: Sequence[Passage]) -> list[Explanation]:
    """An explanation for each passage. In clustering, each passage is one document."""
    if attribution.result.n_authors < 2:
        return [Explanation()] * len(passages)
    given = _from_method(attribution, passages)
    return [_explain(attribution, *pair) for pair in zip(passages, given, strict=True)]


def _explain(attribution: Attribution, passage: Passage, reason: Reason | None) -> Explanation:
    """A passage's explanation, from the method's `reason` or else from typical words."""
    span, known = slice(passage.start, passage.stop), attribution.request.known
    if passage.label == UNASSIGNED:
        return Explanation()
    if known and all(known[span]):
        return Explanation(known=True)
    probabilities = attribution.result.probabilities
    chances = None if probabilities is None else probabilities[span].mean(axis=0)
    if reason:
        against = {feature: -weight for feature, weight in reason.features.items()}
        features = _strongest(reason.features, _MOST_FOR), _strongest(against, _MOST_AGAINST)
        found = Explanation(True, *features, reason.runner_up)
    else:
        rivals = [
            a.label for a in attribution.authors if a.label not in (passage.label, UNASSIGNED)
        ]
        if chances is not None:
            rivals = [label for label in rivals if chances[label] == chances[rivals].max()]
        second = None if rivals[1:] else rivals[0]
        counts = count_words(attribution.sentences_in(range(passage.start, passage.stop)))
        own, rival = (
            _typical_words(attribution, counts, label) for label in (passage.label, second)
        )
        found = Explanation(
            False, _strongest(own, _MOST_FOR), _strongest(rival, _MOST_AGAINST), second
        )
    if chances is None or found.runner_up is None:
        return found
    return replace(found, chance=float(chances[found.runner_up]))


def _strongest(weights: Mapping[str, float], most: int) -> list[str]:
    """The features with the largest positive weights, the strongest first."""
    return sorted((f for f in weights if weights[f] > 0), key=lambda f: -weights[f])[:most]


def _typical_words(
    attribution: Attribution, counts: Counter[str], label: int | None
) -> dict[str, float]:
    """How strongly each of an author's distinctive words points to them, given `counts`.

    This is the Poisson log-likelihood ratio n ln(a / b) − t (a − b), for n uses in t thousand
    words, the author's rate a and the others' rate b. It is positive only where n is nearer the
    author's rate.
    """
    thousands = counts.total() / 1000
    return {
        entry.word: counts[entry.word] * math.log(entry.rate / max(entry.rate_elsewhere, _RARE))
        - thousands * (entry.rate - entry.rate_elsewhere)
        for author in attribution.authors
        if author.label == label
        for entry in author.distinctive
    }


def _from_method(attribution: Attribution, passages: Sequence[Passage]) -> list[Reason | None]:
    """The method's own reason for each passage, or None where it gives none.

    It is asked about the problem that it saw, without any text that was ignored.
    """
    request, method = attribution.request, attribution.request.decomposer
    if type(method).give_reasons is Decomposer.give_reasons:
        return [None] * len(passages)
    problem, units = request.problem(attribution.manuscripts)
    answer = spread(attribution.result, units)
    asked = [range(bisect_left(units, p.start), bisect_left(units, p.stop)) for p in passages]
    if request.ignore:
        reduced = reduce_problem(problem, request.ignore)
        problem, answer = reduced.problem, spread(answer, reduced.kept)
        asked = [range(*reduced.kept.searchsorted([s.start, s.stop]).tolist()) for s in asked]
    wanted = [span for span in asked if span and answer.labels[span.start] != UNASSIGNED]
    with blaming(f"{method.name}, in giving its reasons,"), contextlib.redirect_stdout(sys.stderr):
        given = apply_reasons(method, problem, answer, wanted, request.seed)
    return list(map(dict(zip(wanted, given, strict=True)).get, asked))
