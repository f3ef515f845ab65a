"""A table's figures, as a grid for people and as a row a figure for programs."""

import math
from collections.abc import Sequence

import pandas as pd

from sudmad_bench.analysis.marks import explained, with_marks
from sudmad_bench.analysis.question import Question
from sudmad_bench.report.benchmark.wording import places_apart
from sudmad_bench.report.paper.cells import Cell
from sudmad_bench.report.paper.measuring import SEEN, Figure
from sudmad_bench.report.paper.published import Published

_MOST_COLUMNS_WITH_ROOM_BESIDE = 8
_BRACKETS = {Question.NEW_AUTHORS: ("(", ")"), Question.THESE_TEXTS: ("[", "]")}
_INTERVALS = {
    Question.NEW_AUTHORS: "Round brackets hold a 95% interval for new authors.",
    Question.THESE_TEXTS: "Square brackets hold a 95% interval for these texts alone, over merges.",
    None: "A figure with no interval describes these texts: they are too few, or it does not vary.",
}
SEEN_MEANS = f"{SEEN} marks texts that were seen when the method was tuned."


def tidy(figures: Sequence[Figure]) -> pd.DataFrame:
    rows = []
    for figure in figures:
        cell, published = figure.cell, figure.cell.published
        rows.append(
            {
                "panel": cell.panel,
                "row": cell.row,
                "column": cell.column,
                "method": cell.selection.method,
                "reconstruction": "R" in cell.marks,
                "metric": cell.selection.metric,
                "pooled": cell.selection.pooled,
                "published": published and published.low,
                "published_upper": published and published.high,
                "measured": figure.value,
                "ci_low": figure.low,
                "ci_high": figure.high,
                "problems": figure.problems,
                "failed": figure.failed,
                "left_out": figure.left_out,
                "published_method": published and published.method,
                "published_in": published and published.source,
                "question": figure.question and str(figure.question),
                "seen_in_tuning": cell.seen_in_tuning,
                "marks": cell.marks,
            }
        )
    return pd.DataFrame(rows).round(4)


def grid(figures: Sequence[Figure]) -> pd.DataFrame:
    """Published figures stand in the next column or, in a wide table, in the next row."""
    with_published = {f.cell.column for f in figures if f.cell.published}
    width = len({f.cell.column for f in figures}) + len(with_published)
    beside = width <= _MOST_COLUMNS_WITH_ROOM_BESIDE
    rows: dict[tuple[str, str], dict[str, str]] = {}
    columns: dict[str, None] = {}
    for figure in figures:
        cell = figure.cell
        row, column = marked(cell, cell.row), marked(cell, cell.column)
        rows.setdefault((cell.panel, row), {})[column] = measured_text(figure)
        columns[column] = None
        if beside and cell.column in with_published:
            columns[column := _published_label(cell, cell.column)] = None
        if cell.published:
            row = row if beside else _published_label(cell, cell.row)
            rows.setdefault((cell.panel, row), {})[column] = published_text(cell.published)
    return pd.DataFrame(
        [
            [f"{panel}: {row}" if panel else row, *(cells.get(column, "") for column in columns)]
            for (panel, row), cells in rows.items()
        ],
        columns=["", *columns],
    )


def marked(cell: Cell, label: str) -> str:
    """The label, with the method's marks if it names the method."""
    return with_marks(label, cell.marks) if label == cell.selection.method else label


def measured_text(figure: Figure) -> str:
    words = ["none" if math.isnan(figure.value) else f"{figure.value:.1f}"]
    words[0] += SEEN * figure.cell.seen_in_tuning
    if figure.question:
        words.append(bracketed(figure.low, figure.high, figure.question))
    counts = [f"n={figure.problems}"]
    counts += [f"{figure.failed} failed"] if figure.failed else []
    counts += [f"{figure.left_out} left out"] if figure.left_out else []
    if figure.cell.selection.best_baseline and figure.problems:
        counts.append(marked(figure.cell, figure.cell.selection.method))
    return " ".join([*words, ", ".join(counts)])


def bracketed(low: float, high: float, question: Question) -> str:
    (opening, closing), places = _BRACKETS[question], places_apart(low, high, 1)
    return f"{opening}{low:.{places}f}{' to ' if low < 0 else '–'}{high:.{places}f}{closing}"


def key(figures: Sequence[Figure]) -> str:
    """What the brackets and marks of these figures mean."""
    questions = {figure.question for figure in figures}
    words = [meaning for question, meaning in _INTERVALS.items() if question in questions]
    words += [SEEN_MEANS] * any(f.cell.seen_in_tuning for f in figures)
    return " ".join(words + explained(f.cell.marks for f in figures))


def published_text(published: Published) -> str:
    low, high = f"{published.low:.1f}", f"{published.high:.1f}"
    return low if low == high else f"{low} to {high}"


def _published_label(cell: Cell, label: str) -> str:
    own = not cell.selection.against_best
    return f"{label}, published" if own else f"Best published, to compare with {label}"
