"""A measured table, as grids for people and as a row a figure for programs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from sudmad_bench.report.common import latex
from sudmad_bench.report.common.escaping import for_markdown, for_terminal
from sudmad_bench.report.common.printed import Printed
from sudmad_bench.report.common.tables import print_table, sheet_of, to_markdown, write_out
from sudmad_bench.report.paper import wording
from sudmad_bench.report.paper.captions import caption
from sudmad_bench.report.paper.cells import Axis, Cell
from sudmad_bench.report.paper.declaration import Table
from sudmad_bench.report.paper.measuring import Figure

_MOST_COLUMNS_WITH_ROOM_BESIDE = 8


@dataclass(frozen=True, repr=False)
class PaperTable:
    """What `sb.table` and `sb.ablation` return. `notes` say what was left out."""

    declared: Table
    figures: Sequence[Figure]
    notes: Sequence[str] = ()

    @property
    def caption(self) -> str:
        return caption(self.declared, self.figures)

    @property
    def frame(self) -> pd.DataFrame:
        """A row a figure, unrounded."""
        return pd.DataFrame([_record(figure, self.declared) for figure in self.figures])

    def to_latex(self) -> str:
        """A `table` that fits the page of an `article`, and needs no package."""
        sheets = [sheet_of(grid, title) for title, grid in _grids(self)]
        return latex.floats(sheets, self.caption, self.declared.name)

    def to_markdown(self) -> str:
        return f"{for_markdown(self.caption)}\n\n{markdown_grids(self)}"

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def print_paper_table(table: PaperTable, form: str) -> None:
    if form == "table":
        for title, grid in _grids(table):
            print_table(grid, title=title, notes=[""])
        for line in [caption(table.declared, table.figures, bold="*"), *table.notes]:
            print(for_terminal(line))
    elif form in ("csv", "json"):
        print_table(table.frame, form, notes=[table.caption, *table.notes])
    else:
        write_out(table.to_latex() if form == "latex" else table.to_markdown(), table.notes)


def markdown_grids(table: PaperTable) -> str:
    return "\n".join(
        (f"**{for_markdown(title)}**\n\n" if title else "") + to_markdown(grid)
        for title, grid in _grids(table)
    )


def _grids(table: PaperTable) -> Iterator[tuple[str, pd.DataFrame]]:
    panels: dict[str, list[Figure]] = defaultdict(list)
    for figure in table.figures:
        panels[figure.cell.panel].append(figure)
    return ((table.declared.shown(p), _grid(table.declared, own)) for p, own in panels.items())


def _grid(table: Table, figures: Sequence[Figure]) -> pd.DataFrame:
    """Published figures stand in the next column or, in a wide table, in the next row."""
    with_published = {f.cell.column for f in figures if f.cell.published}
    sizes: dict[str, set[int]] = defaultdict(set)
    for figure in figures:
        sizes[wording.heading(table, figure.cell, "column")] |= {figure.problems} - {0}
    beside = len(sizes) + len(with_published) <= _MOST_COLUMNS_WITH_ROOM_BESIDE
    n_in_each = any(len(counts) > 1 for counts in sizes.values())
    rows: dict[str, dict[str, Printed]] = defaultdict(dict)
    columns: dict[str, None] = {}
    for figure in sorted(figures, key=lambda figure: figure.cell.order):
        columns[wording.heading(table, figure.cell, "column")] = None
        if beside and figure.cell.column in with_published:
            columns[_published_heading(table, figure.cell, "column")] = None
    for figure in figures:
        cell = figure.cell
        row, column = wording.heading(table, cell, "row"), wording.heading(table, cell, "column")
        rows[row][column] = wording.measured(table, figure, n_in_each)
        if cell.published:
            row = row if beside else _published_heading(table, cell, "row")
            column = _published_heading(table, cell, "column") if beside else column
            rows[row][column] = Printed(wording.published(table, cell.published))
    lines = list(rows.items())
    if not n_in_each:
        lines.append(("n", {c: Printed(f"{max(own, default=0):,}") for c, own in sizes.items()}))
    return pd.DataFrame(
        [[row, *(entries.get(column, "") for column in columns)] for row, entries in lines],
        columns=["", *columns],
    )


def _published_heading(table: Table, cell: Cell, axis: Axis) -> str:
    label = table.shown(getattr(cell, axis))
    own = not cell.selection.against_best
    return f"{label}, published" if own else f"Best published, to compare with {label}"


def _record(figure: Figure, table: Table) -> dict[str, object]:
    cell, published, standing = figure.cell, figure.cell.published, figure.standing
    return {
        "panel": table.shown(cell.panel),
        "row": table.shown(cell.row),
        "column": table.shown(cell.column),
        "method": cell.method,
        "reconstruction": "R" in cell.marks,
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
        "marks": cell.marks,
        "bold": standing and standing.bold,
        "tested": standing and standing.tested and str(standing.tested),
        "settings_tried": figure.settings_tried,
    } | (
        {"difference": figure.difference, "p_holm": standing and standing.p_holm}
        if table.against
        else {}
    )
