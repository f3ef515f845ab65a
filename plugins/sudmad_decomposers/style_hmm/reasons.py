"""A passage's score in the labelling model, taken apart into what each mark gave to it."""

from collections.abc import Iterator, Sequence

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import UNASSIGNED, Indices
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.features import spell_marks
from sudmad_decomposers.style_hmm.labelling import Labeller
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import measure


def give_reasons(
    problem: sb.Problem, answer: sb.Decomposition, passages: Sequence[range], settings: Settings
) -> list[sb.Reason | None]:
    """None for whole documents, which the search groups and the labelling model does not."""
    if problem.documents is not None or answer.probabilities is None:
        return [None] * len(passages)
    labeller = Labeller.usual(measure(problem, settings), settings)
    names, shares = spell_marks(problem.sentences, settings.word_pairs), answer.probabilities
    authors = set(answer.labels.tolist()) - {UNASSIGNED}
    reasons: list[sb.Reason | None] = []
    for passage, (marks, scores) in zip(
        passages, mark_scores(labeller, shares, passages), strict=True
    ):
        own, chances = answer.labels[passage.start], shares[passage].sum(axis=0)
        totals = scores.sum(axis=0)
        rival = max(authors - {own}, key=lambda author: (chances[author], totals[author]))
        weights = (scores[:, own] - scores[:, rival]).tolist()
        reasons.append(sb.Reason(rival, dict(zip(names[marks], weights, strict=True))))
    return reasons


def mark_scores(
    labeller: Labeller, shares: Floats, passages: Sequence[range]
) -> Iterator[tuple[Indices, Floats]]:
    """For each passage, its marks and `[m, a]`: the terms of `held_out_scores`, summed by mark."""
    marks, starts, stops = labeller.text.features.marks, labeller.starts, labeller.stops
    everywhere, prior = marks.T @ shares, labeller.settings.label_smoothing
    sizes_before = _running_totals(shares * labeller.lengths[:, None])
    for passage in passages:
        first, last = starts[passage.start], stops[passage.stop - 1]
        near = marks[first:last].tocsc().tocoo()
        rows, columns = first + near.row, near.col.astype(np.int64)
        # In this order, the uses of one mark that a sentence must not see stand together.
        places, seen_before = columns * len(shares) + rows, _running_totals(shares[rows])
        inside = (passage.start <= rows) & (rows < passage.stop)
        rows, columns = rows[inside], columns[inside]
        low, high = (places.searchsorted(columns * len(shares) + e[rows]) for e in (starts, stops))
        seen = everywhere[columns] - seen_before[high] + seen_before[low]
        sizes = sizes_before[-1] - sizes_before[stops[rows]] + sizes_before[starts[rows]]
        due = sizes * (seen.sum(axis=1) / (sizes.sum(axis=1) + 1e-6))[:, None]
        terms = labeller.weights[columns, None] * np.log((seen + prior) / (due + prior))
        present, edges = np.unique(columns, return_index=True)
        yield present, np.add.reduceat(terms, edges)


def _running_totals(values: Floats) -> Floats:
    return np.pad(values.cumsum(axis=0), ((1, 0), (0, 0)))
