"""A table's figures as lines or bars, with their 95% intervals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from sudmad_bench.analysis.figures import Figure, grouped
from sudmad_bench.analysis.layouts import ChartLayout, TableLayout
from sudmad_bench.report.common.figures import PAGE_WIDTH, inline_svg, new_figure
from sudmad_bench.report.common.palette import look
from sudmad_bench.report.paper.tables import heading

_Series = dict[str, list[Figure]]


def draw(table: TableLayout, chart: ChartLayout, figures: Sequence[Figure]) -> str:
    """An SVG file, with the panels side by side."""
    shown = [f for f in figures if not chart.series or f.cell.method in chart.series]
    title = table.title
    panels = grouped(shown, lambda figure: table.shown(figure.cell.panel))
    wide = len(panels) > 1 or chart.kind == "bars"
    with new_figure(PAGE_WIDTH if wide else 0.75 * PAGE_WIDTH, 4.0) as canvas:
        row = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (panel, own) in zip(row, panels.items(), strict=True):
            series = grouped(own, lambda figure: heading(table, figure.cell, "row"))
            (_bars if chart.kind == "bars" else _lines)(axes, series)
            subjects = sorted({figure.question.subject for figure in own if figure.question})
            intervals = f"\n95% intervals: {' or '.join(subjects)}" if subjects else ""
            axes.set(title=panel, xlabel=chart.axis + intervals)
            axes.grid(axis="y")
        row[0].set_ylabel(f"{shown[0].cell.selection.metric.capitalize()} (%)")
        row[0].set_ylim(top=min(row[0].get_ylim()[1], 100.5))
        canvas.suptitle(title, x=0.01, horizontalalignment="left")
        handles, labels = row[0].get_legend_handles_labels()
        canvas.legend(handles, labels, loc="outside lower center", ncols=5 if wide else 3)
        return str(inline_svg(canvas, title))


def _lines(axes: Axes, series: _Series) -> None:
    ticks = sorted({float(f.cell.column) for figures in series.values() for f in figures})
    # Series stand a little apart, so that their intervals do not hide each other.
    step = 0.007 * (ticks[-1] - ticks[0])
    for index, (label, figures) in enumerate(series.items()):
        style, shift = look(index), step * (index - (len(series) - 1) / 2)
        axes.errorbar(
            [float(figure.cell.column) + shift for figure in figures],
            [100 * figure.value for figure in figures],
            _reach(figures),
            label=label,
            color=style.colour,
            marker=style.marker,
            linestyle=style.dashes,
            markersize=4,
            linewidth=1.3,
            elinewidth=0.8,
            capsize=2,
        )
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def _bars(axes: Axes, series: _Series) -> None:
    columns = list(dict.fromkeys(f.cell.column for figures in series.values() for f in figures))
    width = 0.84 / len(series)
    for index, (label, figures) in enumerate(series.items()):
        style, shift = look(index), width * (index - (len(series) - 1) / 2)
        axes.bar(
            [columns.index(figure.cell.column) + shift for figure in figures],
            [100 * figure.value for figure in figures],
            width,
            yerr=_reach(figures),
            label=label,
            color=style.colour,
            hatch=style.hatch,
            edgecolor="white",
            error_kw={"elinewidth": 0.8, "capsize": 2},
        )
    axes.set_xticks(range(len(columns)), columns)


def _reach(figures: Sequence[Figure]) -> np.ndarray:
    """How far each interval extends below and above its value."""
    return 100 * np.abs([(f.value - f.low, f.high - f.value) for f in figures]).T
