"""Every matplotlib chart, as SVG in the pages' style. Callers give the numbers and the words."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from sudmad_bench.analysis.breakdowns import Point
from sudmad_bench.plugin.specs import write_value
from sudmad_bench.report.html import series_style
from sudmad_bench.report.wording import text
from sudmad_bench.support.digests import digest_bytes

FEWEST_UNITS = 10
"""A bin of errors with fewer units than this is not drawn."""
CALIBRATION = "Calibration"
_PAGE_WIDTH = 9.0  # In inches, as every length here.
_SHORTEST_TIME = 1e-5  # A logarithmic axis has no place for zero.
_MAX_TICKS = 10
# report.css finds these colours in a figure, and replaces them with those of the page's theme.
_INK, _RULE = "#1c2026", "#9aa0a8"
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A name with two dollar signs is not a formula.
    "svg.fonttype": "none",  # The browser draws the text, so it can be in any script.
    "svg.hashsalt": "sudmad-bench",
    "font.size": 9,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], _INK
    ),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], _RULE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": "#e6e8eb",
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
}

Series = Sequence[tuple[str, Sequence[Point]]]
"""Each curve's entry in the legend, with its points."""


@dataclass(frozen=True)
class Plot:
    """The curves that share one pair of axes."""

    title: str
    x_label: str
    series: Series


@dataclass(frozen=True)
class ErrorPlot:
    """One table of an `ErrorProfile`, with an `x_label` that says what it bins."""

    title: str
    x_label: str
    table: pd.DataFrame

    @property
    def bins(self) -> dict[int, str]:
        """The bins' names by their places, from the left."""
        return dict(sorted(zip(self.table["place"], self.table["bin"], strict=True)))


def time_chart(series: Series, metric: str) -> Markup:
    """Draw each method's mean score against its median seconds, which are its point's `x`."""
    labels = [_wrapped(label) for label, _ in series]
    with _new_figure(max(2.8, 0.5 + _legend_height(labels))) as figure:
        axes = figure.subplots()
        lines = [
            _curve(axes, [max(p.x, _SHORTEST_TIME) for p in points], points, index, joined=False)
            for index, (_, points) in enumerate(series)
        ]
        _use_log_scale(axes)
        axes.set(xlabel="median seconds a trial", ylabel=text(metric, 36))
        axes.grid()
        axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
        return _inline_svg(figure, f"Each method's mean {metric} against its median time")


def sweep_chart(plots: Sequence[Plot], metric: str) -> Markup:
    """Draw the mean score against each varied parameter, two plots to a row."""
    across = min(2, len(plots))
    down = math.ceil(len(plots) / across)
    legends = [[_wrapped(label) for label, _ in plot.series] for plot in plots]
    tallest = max(map(_legend_height, legends))
    with _new_figure(down * (2.5 + tallest) if across > 1 else max(2.8, 0.8 + tallest)) as figure:
        figure.set_layout_engine("constrained", wspace=0.08, h_pad=0.12)
        for position, (plot, labels) in enumerate(zip(plots, legends, strict=True), 1):
            axes = figure.add_subplot(down, across, position)
            lines = _draw_sweep(axes, plot.series)
            axes.set(
                title=text(plot.title, 48), xlabel=text(plot.x_label, 48), ylabel=text(metric, 30)
            )
            corner = (0, -0.22) if across > 1 else (1.02, 1)
            axes.legend(lines, labels, loc="upper left", bbox_to_anchor=corner, borderaxespad=0)
        varied = ", ".join(plot.x_label for plot in plots)
        return _inline_svg(figure, f"Mean {metric} against {varied}")


def error_chart(plots: Sequence[ErrorPlot], legend: Mapping[str, str]) -> Markup | None:
    """Draw the plots that have a large enough bin, if any. `legend` has the methods' entries."""
    plots = [plot for plot in plots if plot.table["units"].max() >= FEWEST_UNITS]
    if not plots:
        return None
    labels = list(map(_wrapped, legend.values()))
    lines_of_text = (len(labels) + 1) // 2 * max(1 + label.count("\n") for label in labels)
    with _new_figure(2.9 + 0.2 * lines_of_text) as figure:
        for position, plot in enumerate(plots, 1):
            lines = _draw_errors(figure.add_subplot(1, len(plots), position), plot, list(legend))
        figure.legend(lines, labels, loc="outside lower left", ncols=2)
        return _inline_svg(figure, ", ".join(plot.title for plot in plots))


def paper_chart(title: str, plots: Sequence[Plot], y_label: str, *, bars: bool) -> str:
    """Draw a paper's figure as an SVG file, in percent, with its plots side by side."""
    wide = len(plots) > 1 or bars
    with _new_figure(4.0, _PAGE_WIDTH if wide else 0.75 * _PAGE_WIDTH) as figure:
        row = figure.subplots(1, len(plots), sharey=True, squeeze=False)[0]
        for axes, plot in zip(row, plots, strict=True):
            (_draw_bars if bars else _draw_lines)(axes, plot.series)
            axes.set(title=plot.title, xlabel=plot.x_label)
            axes.grid(axis="y")
        row[0].set_ylabel(y_label)
        row[0].set_ylim(top=min(row[0].get_ylim()[1], 100.5))
        figure.suptitle(title, x=0.01, horizontalalignment="left")
        handles, labels = row[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=5 if wide else 3)
        return str(_inline_svg(figure, title))


def _draw_sweep(axes: Axes, series: Series) -> list[Line2D]:
    """Draw curves whose numeric settings stand on a scale, and any others side by side."""
    settings = {write_value(point.x): point.x for _, points in series for point in points}
    numbers = {n for n, x in settings.items() if type(x) in (int, float) and math.isfinite(x)}
    numeric = len(numbers) == len(settings)
    order = sorted(numbers, key=settings.__getitem__) + sorted(settings.keys() - numbers)
    place = settings if numeric else {name: index for index, name in enumerate(order)}
    lines = []
    for index, (_, points) in enumerate(series):
        shift = 0 if numeric else 0.08 * (index - (len(series) - 1) / 2)
        points = sorted(points, key=lambda point: place[write_value(point.x)])
        places = [place[write_value(point.x)] + shift for point in points]
        lines.append(_curve(axes, places, points, index, joined=numeric))
    first, last = place[order[0]], place[order[-1]]
    if not numeric:
        axes.set_xlim(first - 0.5, last + 0.5)
    elif 0 < 10 * first <= last:
        _use_log_scale(axes)
    if len(order) <= _MAX_TICKS or not numeric:
        named = order[:: math.ceil(len(order) / _MAX_TICKS)]
        room = max(8, 56 // len(named))
        axes.set_xticks([place[name] for name in named], [text(name, room) for name in named])
        axes.minorticks_off()
    axes.grid(axis="y")
    return lines


def _curve(
    axes: Axes, places: Sequence[float], points: Sequence[Point], index: int, *, joined: bool
) -> Line2D:
    """Draw the points of the series numbered `index`, with a line for each interval."""
    _, means, lows, highs = zip(*points, strict=True)
    style = _line_style(index, 6.5)
    if not joined:
        style["linestyle"] = "none"
    axes.vlines(places, lows, highs, color=style["color"], linewidth=1, alpha=0.6)
    return axes.plot(places, means, markeredgecolor="white", markeredgewidth=0.6, **style)[0]


def _draw_errors(axes: Axes, plot: ErrorPlot, methods: Sequence[str]) -> list[Line2D]:
    """Draw the share wrong in each bin or, for calibration, the share right against confidence."""
    table, lines = plot.table[plot.table["units"] >= FEWEST_UNITS], []
    calibration = plot.title == CALIBRATION
    for index, method in enumerate(methods):
        own = table[table["method"] == method]
        x, y = (own["mean"], 1 - own["wrong"]) if calibration else (own["place"], own["wrong"])
        lines += axes.plot(x, y, clip_on=False, in_layout=False, **_line_style(index, 4.5))
    if calibration:
        axes.plot([0, 100], [0, 1], ":", color=series_style(-1).colour, linewidth=1, zorder=1)
        axes.set(xlim=(0, 100), ylim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter())
    else:
        axes.set_xticks(list(plot.bins), list(plot.bins.values()), fontsize=7, rotation=30)
        axes.set_ylim(0, min(1, max(0.01, 1.05 * table["wrong"].max())))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=plot.title, xlabel=plot.x_label, ylabel="right" if calibration else "wrong")
    axes.grid(axis="y")
    return lines


def _draw_lines(axes: Axes, series: Series) -> None:
    """Draw percentages as lines, shifted a little so that no interval hides another."""
    ticks = sorted({float(point.x) for _, points in series for point in points})
    step = 0.007 * (ticks[-1] - ticks[0])
    for index, (label, points) in enumerate(series):
        places = [float(point.x) + step * (index - (len(series) - 1) / 2) for point in points]
        style = _line_style(index, 4)
        axes.errorbar(places, *_in_percent(points), label=label, elinewidth=0.8, capsize=2, **style)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def _draw_bars(axes: Axes, series: Series) -> None:
    """Draw percentages as bars, in a group for each `x`."""
    columns = list(dict.fromkeys(point.x for _, points in series for point in points))
    width = 0.84 / len(series)
    for index, (label, points) in enumerate(series):
        style, shift = series_style(index), width * (index - (len(series) - 1) / 2)
        heights, errors = _in_percent(points)
        axes.bar(
            [columns.index(point.x) + shift for point in points],
            heights,
            width,
            yerr=errors,
            label=label,
            color=style.colour,
            hatch=style.hatch,
            edgecolor="white",
            error_kw={"elinewidth": 0.8, "capsize": 2},
        )
    axes.set_xticks(range(len(columns)), columns)


def _in_percent(points: Sequence[Point]) -> tuple[list[float], np.ndarray]:
    """Return the means, and how far each interval extends below and above its mean."""
    errors = np.abs([(point.mean - point.low, point.high - point.mean) for point in points])
    return [100 * point.mean for point in points], 100 * errors.T


def _line_style(index: int, marker_size: float) -> dict[str, Any]:
    """Return matplotlib's keywords for the line of the series numbered `index`."""
    style = series_style(index)
    cues = {"color": style.colour, "marker": style.marker, "linestyle": style.dashes}
    return {**cues, "markersize": marker_size, "linewidth": 1.3}


def _use_log_scale(axes: Axes) -> None:
    """Make x logarithmic, with plain labels in place of formulas that would be shown unparsed."""
    axes.set_xscale("log")
    (low, high), plain = axes.get_xlim(), StrMethodFormatter("{x:g}")
    axes.xaxis.set_major_formatter(plain)
    axes.xaxis.set_minor_formatter(plain if high < 10 * low else NullFormatter())


def _wrapped(label: str) -> str:
    """Break a legend's entry into lines. It is not cut, as settings may differ anywhere in it."""
    return "\n".join(re.findall(r".{1,48}$|.{10,47}[,\[]|.{48}", label))


def _legend_height(labels: Sequence[str]) -> float:
    """Return the inches that a legend of one column needs."""
    return sum(0.21 + 0.16 * label.count("\n") for label in labels)


@contextmanager
def _new_figure(height: float, width: float = _PAGE_WIDTH) -> Iterator[Figure]:
    """Give an empty figure in the pages' style, which holds only inside the block."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained")


def _inline_svg(figure: Figure, description: str) -> Markup:
    """Return an `<svg>` element without metadata. Screen readers say `description` in its place."""
    drawn, no_metadata = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(drawn, format="svg", metadata=no_metadata)
    svg = drawn.getvalue().partition("<svg")[2]
    # Figures on one page share a namespace. Only tags are rewritten, never the text between them.
    prefix = "f" + digest_bytes(ascii((description, svg)).encode())[:8]
    svg = re.sub(
        r"<[^>]+>", lambda tag: re.sub(r'( id="|url\(#|href="#)', rf"\1{prefix}-", tag[0]), svg
    )
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(svg)
