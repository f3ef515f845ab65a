"""A measured table, as grids for people and as a row a figure for programs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from sudmad_bench.analysis.caveats import TUNED_SIGN, with_caveats
from sudmad_bench.analysis.cells import Axis, Cell, Published
from sudmad_bench.analysis.figures import Figure, MeasuredTable, grouped
from sudmad_bench.analysis.layouts import TableLayout
from sudmad_bench.analysis.question import Question
from sudmad_bench.report import latex
from sudmad_bench.report.escaping import for_markdown, for_terminal
from sudmad_bench.report.paper.captions import caption, footnote
from sudmad_bench.report.redaction import redacted
from sudmad_bench.report.tables import Grid, Printed, print_table, to_markdown, write_out
from sudmad_bench.report.wording import number, places_apart

_BRACKETS = {Question.NEW_AUTHORS: ("(", ")"), Question.THESE_TEXTS: ("[", "]")}
_MOST_COLUMNS_WITH_ROOM_BESIDE = 8


class PaperTable:
    """What `sb.table` and `sb.ablation` return. `notes` say what was left out.

    It is meant for other people, so each path in it is cut to the name of its file.
    """

    def __init__(self, measured: MeasuredTable) -> None:
        layout, self.figures = measured.layout, measured.figures
        labels = {name for f in self.figures for name in (*f.cell.labels, *f.corpora)}
        self._among = frozenset(labels | set(map(layout.shown, labels)))
        words = {key: self._public(getattr(layout, key)) for key in ("name", "title", "note")}
        names = {label: self._public(layout.shown(label)) for label in labels}
        self.layout = layout.model_copy(update=words | {"names": names})
        self.notes = list(map(self._public, measured.notes))

    @property
    def caption(self) -> str:
        """The caption, which gives the score, the test and the number of settings tried."""
        return caption(self.layout, self.figures)

    @property
    def footnote(self) -> str:
        """The words under the table, which explain each sign and any exception to the caption."""
        return footnote(self.layout, self.figures)

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each figure, unrounded."""
        frame = pd.DataFrame([_record(figure, self.layout) for figure in self.figures])
        for column in ("method", "metric", "published_method"):
            frame[column] = frame[column].map(self._public, na_action="ignore")
        return frame

    def to_latex(self) -> str:
        """Return a `table` that fits the page, after a comment that names its packages."""
        grids = [Grid.of(grid, title) for title, grid in self._grids()]
        return latex.floats(grids, self.caption, self.layout.name, self.footnote)

    def to_markdown(self, with_caption: bool = True) -> str:
        """Return the caption, a Markdown table for each panel, and the footnote."""
        blocks = [f"{for_markdown(self.caption)}\n"] * with_caption
        for title, grid in self._grids():
            blocks += [f"**{for_markdown(title)}**\n"] * bool(title) + [to_markdown(grid)]
        return "\n".join([*blocks, f"{for_markdown(self.footnote)}\n"])

    def print(self, form: str = "table") -> None:
        """Print it as `--format` asks."""
        if form == "table":
            for title, grid in self._grids():
                print_table(grid, title=title, notes=[""])
            words = caption(self.layout, self.figures, bold="*", tied="~")
            for line in [words, self.footnote, *self.notes]:
                print(for_terminal(line))
        elif form in ("csv", "json"):
            print_table(self.frame, form, notes=[self.caption, self.footnote, *self.notes])
        else:
            write_out(self.to_latex() if form == "latex" else self.to_markdown(), self.notes)

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_markdown_(self) -> str:
        """Return what a notebook displays."""
        return self.to_markdown()

    def _public(self, text: str) -> str:
        """Return the text without paths, keeping this table's labels distinct."""
        return redacted(text, self._among)

    def _grids(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield the title and the printed entries of each panel."""
        for panel, own in grouped(self.figures, lambda figure: figure.cell.panel).items():
            yield self.layout.shown(panel), _grid(self.layout, own)


def _grid(table: TableLayout, figures: Sequence[Figure]) -> pd.DataFrame:
    """Lay out one panel. Published figures take the next column or, if it is wide, the next row."""
    with_published = {f.cell.column for f in figures if f.cell.published}
    sizes: dict[str, set[int]] = defaultdict(set)
    for figure in figures:
        sizes[heading(table, figure.cell, "column")] |= {figure.problems} - {0}
    beside = len(sizes) + len(with_published) <= _MOST_COLUMNS_WITH_ROOM_BESIDE
    n_in_each = any(len(counts) > 1 for counts in sizes.values())
    rows: dict[str, dict[str, Printed]] = defaultdict(dict)
    columns: dict[str, None] = {}
    for figure in sorted(figures, key=lambda figure: figure.cell.order):
        columns[heading(table, figure.cell, "column")] = None
        if beside and figure.cell.column in with_published:
            columns[_published_heading(table, figure.cell, "column")] = None
    for figure in figures:
        cell = figure.cell
        row, column = heading(table, cell, "row"), heading(table, cell, "column")
        rows[row][column] = printed_figure(table, figure, n_in_each)
        if cell.published:
            row = row if beside else _published_heading(table, cell, "row")
            column = _published_heading(table, cell, "column") if beside else column
            rows[row][column] = Printed(printed_published(table, cell.published))
    lines = list(rows.items())
    if not n_in_each:
        lines.append(("n", {c: Printed(f"{max(own, default=0):,}") for c, own in sizes.items()}))
    return pd.DataFrame(
        [[row, *(entries.get(column, "") for column in columns)] for row, entries in lines],
        columns=["", *columns],
    )


def _published_heading(table: TableLayout, cell: Cell, axis: Axis) -> str:
    """Return the heading of the published figures that go with a cell's row or column."""
    label = table.shown(getattr(cell, axis))
    own = not cell.selection.against_best
    return f"{label}, published" if own else f"Best published, to compare with {label}"


def _record(figure: Figure, table: TableLayout) -> dict[str, object]:
    """Return a figure's row of `PaperTable.frame`."""
    cell, published, significance = figure.cell, figure.cell.published, figure.significance
    return {
        "panel": table.shown(cell.panel),
        "row": table.shown(cell.row),
        "column": table.shown(cell.column),
        "method": cell.method,
        "reconstruction": "R" in cell.caveats,
        "metric": cell.selection.metric,
        "pooled": cell.selection.pooled,
        "published": published and published.low / (100 / table.scale),
        "published_upper": published and published.high / (100 / table.scale),
        "measured": table.scale * figure.value,
        "ci_low": table.scale * figure.low,
        "ci_high": table.scale * figure.high,
        "problems": figure.problems,
        "failed": figure.failed,
        "left_out": figure.left_out,
        "published_method": published and published.method,
        "published_in": published and published.source,
        "question": figure.question and str(figure.question),
        "seen_in_tuning": cell.seen_in_tuning,
        "marks": cell.caveats,
        "bold": significance and significance.bold,
        "tested": significance and significance.tested and str(significance.tested),
        "settings_tried": figure.settings_tried,
        "tied": significance and significance.tied,
    } | (
        {
            "difference": figure.difference,
            "p_holm": significance and significance.p_holm,
            "p_adjusted": significance and significance.p_adjusted,
        }
        if table.against
        else {}
    )


def heading(table: TableLayout, cell: Cell, axis: Axis) -> str:
    """Return a cell's row or column heading, with the method's caveats if it names one method."""
    names_it = cell.method_in == axis and not cell.selection.best_baseline
    return with_caveats(table.shown(getattr(cell, axis)), cell.caveats if names_it else "")


def printed_figure(table: TableLayout, figure: Figure, counted: bool = True) -> Printed:
    """Write a figure with its interval and counts. If `counted`, those include its `n`."""
    cell, details = figure.cell, []
    text = "none" if math.isnan(figure.value) else number(table.scale * figure.value, table.places)
    if figure.difference and figure.value > 0 and text.strip("0."):
        text = f"+{text}"
    counts = [f"n={figure.problems}"] * counted
    counts += [f"{figure.failed} failed"] if figure.failed else []
    counts += [f"{figure.undefined} undefined"] if figure.undefined else []
    counts += [f"{figure.left_out} left out"] if figure.left_out and not table.shared else []
    if cell.selection.best_baseline and figure.problems:
        counts.append(with_caveats(table.shown(cell.method), cell.caveats))
    if figure.question and table.intervals:
        low, high = table.scale * figure.low, table.scale * figure.high
        details.append(bracketed(low, high, figure.question, table.places, figure.difference))
    if counts:
        details.append(("{}" if counted else "({})").format(", ".join(counts)))
    bold = bool(figure.significance and figure.significance.bold)
    tied = bool(figure.significance and figure.significance.tied)
    return Printed(text, bold, TUNED_SIGN * cell.seen_in_tuning, " ".join(details), tied)


def bracketed(
    low: float, high: float, question: Question, fewest: int = 1, signed: bool = False
) -> str:
    """Write an interval in its question's brackets, with at least `fewest` decimals."""
    (opening, closing), places = _BRACKETS[question], places_apart(low, high, fewest)
    between = " to " if signed or low < 0 else "–"
    return f"{opening}{number(low, places)}{between}{number(high, places)}{closing}"


def printed_published(table: TableLayout, figure: Published) -> str:
    """Write a published figure or range, to the papers' own tenth of a percent."""
    places = 1 if table.percent else 3
    low, high = (number(table.scale * value / 100, places) for value in (figure.low, figure.high))
    return low if low == high else f"{low} to {high}"
