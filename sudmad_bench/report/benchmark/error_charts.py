"""Error against distance and length, and a calibration plot."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.error_profile import ErrorProfile, error_profile
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.report.benchmark import wording
from sudmad_bench.report.common.figures import inline_svg, new_figure
from sudmad_bench.report.common.palette import look
from sudmad_bench.store.connection import Database

MAX_METHODS = 6
FEWEST_UNITS = 10
_CALIBRATION = "Calibration"


@dataclass(frozen=True)
class Panel:
    """`table` is one of an `ErrorProfile`'s, and `axis` says what it bins."""

    title: str
    axis: str
    table: pd.DataFrame

    @property
    def bins(self) -> dict[int, str]:
        return dict(sorted(zip(self.table["place"], self.table["bin"], strict=True)))


@dataclass(frozen=True)
class ErrorFigures:
    """There is no `chart` if no bin has `fewest` units."""

    profile: ErrorProfile
    panels: list[Panel]
    chart: Markup | None
    fewest: int = FEWEST_UNITS


def error_figures(
    database: Database, rebuilder: Rebuilder, board: Board, ranked: pd.DataFrame
) -> ErrorFigures:
    """`ranked` are the leaderboard's rows."""
    rows = ranked.head(MAX_METHODS)
    profile = error_profile(database, rebuilder, board, list(rows["method"]))
    unit = board.problems["unit"].iloc[0].removesuffix("s")
    panels = [
        Panel("Error by distance", "sentences to the nearest true change", profile.by_distance),
        Panel("Error by length", f"words in the {unit}", profile.by_length),
        Panel(_CALIBRATION, "confidence", profile.by_confidence),
    ]
    panels = [panel for panel in panels if len(panel.table)]
    drawn = [panel for panel in panels if panel.table["units"].max() >= FEWEST_UNITS]
    return ErrorFigures(profile, panels, _chart(drawn, rows) if drawn else None)


def _chart(panels: list[Panel], rows: pd.DataFrame) -> Markup:
    labels = list(map(wording.legend_entry, rows["method"], rows["marks"]))
    lines_of_text = (len(labels) + 1) // 2 * max(1 + label.count("\n") for label in labels)
    with new_figure(height=2.9 + 0.2 * lines_of_text) as figure:
        for position, panel in enumerate(panels, 1):
            axes = figure.add_subplot(1, len(panels), position)
            lines = _draw(axes, panel, list(rows["method"]))
        figure.legend(lines, labels, loc="outside lower left", ncols=2)
        return inline_svg(figure, ", ".join(panel.title for panel in panels))


def _draw(axes: Axes, panel: Panel, methods: list[str]) -> list[Line2D]:
    table, lines = panel.table[panel.table["units"] >= FEWEST_UNITS], []
    calibration = panel.title == _CALIBRATION
    for index, method in enumerate(methods):
        own, style = table[table["method"] == method], look(index)
        lines += axes.plot(
            *((own["mean"], 1 - own["wrong"]) if calibration else (own["place"], own["wrong"])),
            color=style.colour,
            marker=style.marker,
            markersize=4.5,
            linewidth=1.3,
            linestyle=style.dashes,
            clip_on=False,
            in_layout=False,
        )
    if calibration:
        axes.plot([0, 100], [0, 1], color=look(-1).colour, linestyle=":", linewidth=1, zorder=1)
        axes.set(xlim=(0, 100), ylim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter())
    else:
        axes.set_xticks(list(panel.bins), list(panel.bins.values()), fontsize=7, rotation=30)
        axes.set_ylim(0, min(1, max(0.01, 1.05 * table["wrong"].max())))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=panel.title, xlabel=panel.axis, ylabel="right" if calibration else "wrong")
    axes.grid(axis="y")
    return lines
