"""A table's figures as the plots of a chart."""

from collections.abc import Sequence

from sudmad_bench.analysis.breakdowns import Point
from sudmad_bench.analysis.figures import Figure, grouped
from sudmad_bench.analysis.layouts import ChartLayout, TableLayout
from sudmad_bench.report.charts import Plot, paper_chart
from sudmad_bench.report.paper.tables import heading


def draw(table: TableLayout, chart: ChartLayout, figures: Sequence[Figure]) -> str:
    """Return an SVG file of a table's figures and their 95% intervals, with a plot a panel."""
    shown = [f for f in figures if not chart.series or f.cell.method in chart.series]
    plots = []
    for panel, own in grouped(shown, lambda figure: table.shown(figure.cell.panel)).items():
        rows = grouped(own, lambda figure: heading(table, figure.cell, "row"))
        series = [
            (label, [Point(f.cell.column, f.value, f.low, f.high) for f in row])
            for label, row in rows.items()
        ]
        subjects = sorted({figure.question.subject for figure in own if figure.question})
        intervals = f"\n95% intervals: {' or '.join(subjects)}" if subjects else ""
        plots.append(Plot(panel, chart.axis + intervals, series))
    y_label = f"{shown[0].cell.selection.metric.capitalize()} (%)"
    return paper_chart(table.title, plots, y_label, bars=chart.kind == "bars")
