"""Why a passage or a document went to its author, and who came second."""

import contextlib
import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sudmad_bench.components import Decomposer
from sudmad_bench.experiment.building import build_problem
from sudmad_bench.labels import spread, to_runs
from sudmad_bench.manuscript.division import Passage
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.ignoring import abridge
from sudmad_bench.manuscript.words import count_words
from sudmad_bench.model import UNASSIGNED, Reason
from sudmad_bench.plugin.contract import apply_reasons, blaming

_MOST_FOR, _MOST_AGAINST = 6, 3
_RARE = 0.001
"""Uses in 1,000 words, for a word that the others never use."""


@dataclass(frozen=True)
class Why:
    """`favouring` and `against` are features, the strongest first.

    Unless `decisive`, the method did not name them, and they are only words that are typical of the
    author or of the runner-up. `chance` is the runner-up's probability. A `known` passage needs
    no reason.
    """

    decisive: bool = False
    favouring: Sequence[str] = ()
    against: Sequence[str] = ()
    runner_up: int | None = None
    chance: float | None = None
    known: bool = False


def reasons_for(findings: Findings, passages: Sequence[Passage]) -> list[Why]:
    """In clustering, each of the `passages` is one document."""
    if findings.result.n_authors < 2:
        return [Why()] * len(passages)
    given = _from_method(findings, passages)
    return [_why(findings, *pair) for pair in zip(passages, given, strict=True)]


def _why(findings: Findings, passage: Passage, reason: Reason | None) -> Why:
    span, known = slice(passage.start, passage.stop), findings.request.known
    if passage.label == UNASSIGNED:
        return Why()
    if known and all(known[span]):
        return Why(known=True)
    probabilities = findings.result.probabilities
    chances = None if probabilities is None else probabilities[span].mean(axis=0)
    if reason:
        against = {feature: -weight for feature, weight in reason.features.items()}
        features = _strongest(reason.features, _MOST_FOR), _strongest(against, _MOST_AGAINST)
        why = Why(True, *features, reason.runner_up)
    else:
        rivals = [a.label for a in findings.authors if a.label not in (passage.label, UNASSIGNED)]
        if chances is not None:
            rivals = [label for label in rivals if chances[label] == chances[rivals].max()]
        second = None if rivals[1:] else rivals[0]
        counts = count_words(findings.sentences_in(range(passage.start, passage.stop)))
        own, rival = (_typical_words(findings, counts, label) for label in (passage.label, second))
        why = Why(False, _strongest(own, _MOST_FOR), _strongest(rival, _MOST_AGAINST), second)
    if chances is None or why.runner_up is None:
        return why
    return replace(why, chance=float(chances[why.runner_up]))


def _strongest(weights: Mapping[str, float], most: int) -> list[str]:
    return sorted((f for f in weights if weights[f] > 0), key=lambda f: -weights[f])[:most]


def _typical_words(findings: Findings, counts: Counter[str], label: int | None) -> dict[str, float]:
    """For an author's distinctive words, the log of how much likelier their rate makes `counts`
    than the others' rate does. It is positive only where the count is nearer the author's.
    """
    thousands = counts.total() / 1000
    return {
        entry.word: counts[entry.word] * math.log(entry.rate / max(entry.rate_elsewhere, _RARE))
        - thousands * (entry.rate - entry.rate_elsewhere)
        for author in findings.authors
        if author.label == label
        for entry in author.distinctive
    }


def _from_method(findings: Findings, passages: Sequence[Passage]) -> list[Reason | None]:
    """The method is asked about the sentences that it saw, which lines of verse are not."""
    request, method = findings.request, findings.request.decomposer
    if type(method).give_reasons is Decomposer.give_reasons:
        return [None] * len(passages)
    texts = [(book.running or book).sentences for book in findings.manuscripts]
    if findings.by_document:
        rows = np.repeat(np.arange(len(texts)), list(map(len, texts))).tolist()
        structure: dict[str, Any] = {"documents": rows}
        spans = [range(start, stop) for start, stop, _ in to_runs(rows)]
        asked = [spans[passage.start] for passage in passages]
    else:
        [book] = findings.manuscripts
        rows = list(book.running.first_lines if book.running else range(len(book.sentences)))
        structure = findings.request.structure(book, rows)
        asked = [range(*np.searchsorted(rows, [p.start, p.stop]).tolist()) for p in passages]
    problem = build_problem(
        (sentence for text in texts for sentence in text),
        request.n_authors,
        samples=request.samples.writings,
        background=request.background.writings,
        **structure,
    )
    answer = spread(findings.result, rows)
    if request.ignore:
        abridged = abridge(problem, request.ignore)
        problem, answer = abridged.problem, spread(answer, abridged.kept)
        asked = [range(*abridged.kept.searchsorted([s.start, s.stop]).tolist()) for s in asked]
    wanted = [span for span in asked if span and answer.labels[span.start] != UNASSIGNED]
    with blaming(f"{method.name}, in giving its reasons,"), contextlib.redirect_stdout(sys.stderr):
        given = apply_reasons(method, problem, answer, wanted, request.seed)
    return list(map(dict(zip(wanted, given, strict=True)).get, asked))
