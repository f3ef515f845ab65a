"""A passage's score in the HMM, taken apart into what each feature gave to it."""

from collections.abc import Iterator, Sequence

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import UNASSIGNED, Indices
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.features import spell_features
from sudmad_decomposers.style_hmm.labelling import SMOOTHING, SentenceHmm
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text


def give_reasons(
    problem: sb.Problem, answer: sb.Decomposition, passages: Sequence[range], settings: Settings
) -> list[sb.Reason | None]:
    """Return each passage's reason, or None for whole documents, which the HMM does not label."""
    if problem.documents is not None or answer.probabilities is None:
        return [None] * len(passages)
    hmm = SentenceHmm(Text.of(problem, settings))
    names, shares = (
        spell_features(hmm.text.features.tokens, settings.word_pairs),
        answer.probabilities,
    )
    authors = set(answer.labels.tolist()) - {UNASSIGNED}
    reasons: list[sb.Reason | None] = []
    for passage, (features, scores) in zip(
        passages, feature_scores(hmm, shares, passages), strict=True
    ):
        own, chances = answer.labels[passage.start], shares[passage].sum(axis=0)
        totals = scores.sum(axis=0)
        rival = max(authors - {own}, key=lambda author: (chances[author], totals[author]))
        weights = (scores[:, own] - scores[:, rival]).tolist()
        reasons.append(
            sb.Reason(rival, dict(zip(names[features], weights, strict=True)), literal=True)
        )
    return reasons


def feature_scores(
    hmm: SentenceHmm, shares: Floats, passages: Sequence[range]
) -> Iterator[tuple[Indices, Floats]]:
    """Yield each passage's features and `[f, a]`: the terms of `held_out_scores`, by feature."""
    features, starts, stops = hmm.text.features.style, hmm.starts, hmm.stops
    everywhere, prior = features.T @ shares, SMOOTHING
    sizes_before = _running_totals(shares * hmm.lengths[:, None])
    for passage in passages:
        first, last = starts[passage.start], stops[passage.stop - 1]
        near = features[first:last].tocsc().tocoo()
        rows, columns = first + near.row, near.col.astype(np.int64)
        # In this order, the uses of one feature that a sentence must not see stand together.
        places, seen_before = columns * len(shares) + rows, _running_totals(shares[rows])
        inside = (passage.start <= rows) & (rows < passage.stop)
        rows, columns = rows[inside], columns[inside]
        low, high = (places.searchsorted(columns * len(shares) + e[rows]) for e in (starts, stops))
        seen = everywhere[columns] - seen_before[high] + seen_before[low]
        sizes = sizes_before[-1] - sizes_before[stops[rows]] + sizes_before[starts[rows]]
        due = sizes * (seen.sum(axis=1) / (sizes.sum(axis=1) + 1e-6))[:, None]
        terms = hmm.weights[columns, None] * np.log((seen + prior) / (due + prior))
        present, edges = np.unique(columns, return_index=True)
        yield present, np.add.reduceat(terms, edges)


def _running_totals(values: Floats) -> Floats:
    """Return the sum of the rows before each row, and then of all."""
    return np.pad(values.cumsum(axis=0), ((1, 0), (0, 0)))
