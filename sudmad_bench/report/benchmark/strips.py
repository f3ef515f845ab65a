"""True and predicted authors along the text, for each method's best and worst problems."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.mistakes import mark
from sudmad_bench.analysis.trial import describe_trial
from sudmad_bench.labels import to_runs
from sudmad_bench.model import UNASSIGNED, Labels
from sudmad_bench.report.common.palette import look
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import StoredLabels

EACH_END = 2
MAX_WIDTH = 1000
"""A longer text is sampled at this many even steps, which is about one a pixel."""
_INK, _FAULT = "currentColor", look(5).colour
_PALETTE_SIZE = 8


@dataclass(frozen=True)
class Stroke:
    """An SVG path in a strip one unit high."""

    colour: str
    path: str


@dataclass(frozen=True)
class Example:
    """`trial` is a row of the board's trials. `wrong` counts units, or boundaries between them.

    `rerun` is None where no command can run the trial again.
    """

    kind: str
    trial: Any
    width: int
    true: Sequence[Stroke]
    predicted: Sequence[Stroke]
    differences: Sequence[Stroke]
    wrong: int
    key: Sequence[tuple[str, str]] = ()
    rerun: str | None = None


def examples(database: Database, board: Board, method: str, with_best: bool) -> list[Example]:
    """The best first and the worst last. Only a finished trial has labels to draw."""
    own = board.trials[(board.trials["method"] == method) & (board.trials["status"] == "ok")]
    own = own.sort_values("value", ascending=board.direction < 0, kind="stable")
    best = own.head(min(EACH_END, (len(own) + 1) // 2) if with_best else 0)
    worst = own.tail(min(EACH_END, len(own) - len(best)))
    chosen = [("best", row) for row in best.itertuples()]
    chosen += [("worst", row) for row in worst.itertuples()]
    stored = database.read(lambda c: reading.stored_labels(c, [row.trial_id for _, row in chosen]))
    labels = {each.trial_id: each for each in stored}
    draw = _changes if board.problems["changes_only"].any() else _authors
    return [
        replace(
            draw(kind, row, labels[row.trial_id]),
            rerun=describe_trial(database, row.trial_id)["rerun"],
        )
        for kind, row in chosen
    ]


def _authors(kind: str, trial: Any, stored: StoredLabels) -> Example:
    marking = mark(stored)
    true, predicted, wrong = marking.true, marking.predicted, marking.wrong
    width = min(len(true), MAX_WIDTH)
    sample = ((np.arange(width) + 0.5) * len(true) / width).astype(int)
    key = sorted({author for _, _, author in stored.true_runs})
    key += ["a cluster with no author"] * (predicted.max() + 1 - len(key))
    colours = [(name, _colour(label)) for label, name in enumerate(key)]
    if UNASSIGNED in predicted:
        colours.insert(0, ("unassigned", _colour(UNASSIGNED)))
    return Example(
        kind,
        trial,
        width,
        true=_bands(true[sample]),
        predicted=_bands(predicted[sample]),
        differences=[Stroke(_INK, _path(wrong[sample]))],
        wrong=int(wrong.sum()),
        key=colours,
    )


def _changes(kind: str, trial: Any, stored: StoredLabels) -> Example:
    """The truth names no authors here, so the strips mark the changes alone."""
    marking = mark(stored)
    true, labels, wrong = np.diff(marking.true) != 0, marking.predicted, marking.wrong[1:]
    undecided = (labels[1:] == UNASSIGNED) | (labels[:-1] == UNASSIGNED)
    predicted = (np.diff(labels) != 0) & ~undecided

    def ticks(changed: NDArray[np.bool_], colour: str) -> list[Stroke]:
        places = (np.flatnonzero(changed) + 1) * MAX_WIDTH // (len(changed) + 1)
        marked = np.isin(np.arange(MAX_WIDTH), [places - 1, places, places + 1])
        return [Stroke(colour, _path(marked))]

    strips = ticks(true, _INK), ticks(predicted, look(0).colour), ticks(wrong, _FAULT)
    return Example(kind, trial, MAX_WIDTH, *strips, int(wrong.sum()))


def _bands(labels: Labels) -> list[Stroke]:
    return [Stroke(_colour(label), _path(labels == label)) for label in np.unique(labels).tolist()]


def _colour(label: int) -> str:
    """Once the palette is used up it comes round again, paler each time."""
    return look(label).tint(0.55 ** (max(label, 0) // _PALETTE_SIZE))


def _path(marked: NDArray[np.bool_]) -> str:
    return "".join(f"M{start} 0H{stop}" for start, stop, on in to_runs(marked) if on)
