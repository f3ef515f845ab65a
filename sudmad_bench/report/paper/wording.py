"""How a table writes its headings and figures."""

import math

from sudmad_bench.analysis.marks import with_marks
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.tuned import SEEN
from sudmad_bench.report.benchmark.wording import number, places_apart
from sudmad_bench.report.common.printed import Printed
from sudmad_bench.report.paper.cells import Axis, Cell
from sudmad_bench.report.paper.declaration import Table
from sudmad_bench.report.paper.measuring import Figure
from sudmad_bench.report.paper.published import Published

_BRACKETS = {Question.NEW_AUTHORS: ("(", ")"), Question.THESE_TEXTS: ("[", "]")}


def heading(table: Table, cell: Cell, axis: Axis) -> str:
    """With the method's marks, if it stands for one method."""
    names_it = cell.method_in == axis and not cell.selection.best_baseline
    return with_marks(table.shown(getattr(cell, axis)), cell.marks if names_it else "")


def measured(table: Table, figure: Figure, counted: bool = True) -> Printed:
    cell, details = figure.cell, []
    text = "none" if math.isnan(figure.value) else number(table.scale * figure.value, table.places)
    if figure.difference and figure.value > 0 and text.strip("0."):
        text = f"+{text}"
    counts = [f"n={figure.problems}"] * counted
    counts += [f"{figure.failed} failed"] if figure.failed else []
    counts += [f"{figure.undefined} undefined"] if figure.undefined else []
    counts += [f"{figure.left_out} left out"] if figure.left_out and not table.shared else []
    if cell.selection.best_baseline and figure.problems:
        counts.append(with_marks(table.shown(cell.method), cell.marks))
    if figure.question and table.intervals:
        low, high = table.scale * figure.low, table.scale * figure.high
        details.append(bracketed(low, high, figure.question, table.places, figure.difference))
    if counts:
        details.append(("{}" if counted else "({})").format(", ".join(counts)))
    bold = bool(figure.standing and figure.standing.bold)
    return Printed(text, bold, SEEN * cell.seen_in_tuning, " ".join(details))


def bracketed(
    low: float, high: float, question: Question, fewest: int = 1, signed: bool = False
) -> str:
    (opening, closing), places = _BRACKETS[question], places_apart(low, high, fewest)
    between = " to " if signed or low < 0 else "–"
    return f"{opening}{number(low, places)}{between}{number(high, places)}{closing}"


def published(table: Table, figure: Published) -> str:
    """With the papers' own precision, which is a tenth of a percent."""
    places = 1 if table.percent else 3
    low, high = (number(table.scale * value / 100, places) for value in (figure.low, figure.high))
    return low if low == high else f"{low} to {high}"
