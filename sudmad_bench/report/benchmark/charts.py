"""Score against time, and score against a parameter."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sudmad_bench.plugin.specs import write_value
from sudmad_bench.report.benchmark import wording
from sudmad_bench.report.benchmark.sweeps import Point, Sweep
from sudmad_bench.report.common.figures import inline_svg, new_figure
from sudmad_bench.report.common.palette import Look, look

_SHORTEST_TIME = 1e-5
"""A logarithmic axis has no place for zero."""
_MAX_TICKS = 10


def score_against_time(rows: pd.DataFrame, metric: str) -> Markup | None:
    """`rows` are the leaderboard's. None unless two methods have a time and a finite mean."""
    timed = rows[rows["seconds"].notna() & rows["mean"].map(math.isfinite)]
    if len(timed) < 2:
        return None
    labels = list(map(wording.legend_entry, timed["method"], timed["marks"]))
    with new_figure(height=max(2.8, 0.5 + _legend_height(labels))) as figure:
        axes = figure.subplots()
        lines = []
        for index, row in enumerate(timed.itertuples()):
            point = Point(max(row.seconds, _SHORTEST_TIME), row.mean, row.ci_low, row.ci_high)
            lines.append(_draw(axes, [point.setting], [point], look(index), joined=False))
        axes.set(xscale="log", xlabel="median seconds a trial", ylabel=wording.text(metric, 36))
        axes.grid()
        axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
        return inline_svg(figure, f"Each method's mean {metric} against its median time")


def sweep_panels(sweeps: Sequence[Sweep], metric: str) -> Markup | None:
    if not sweeps:
        return None
    across = min(2, len(sweeps))
    down = math.ceil(len(sweeps) / across)
    legends = [[wording.legend_entry(c.label, c.marks) for c in s.curves] for s in sweeps]
    tallest = max(map(_legend_height, legends))
    height = down * (2.5 + tallest) if across > 1 else max(2.8, 0.8 + tallest)
    with new_figure(height=height) as figure:
        figure.set_layout_engine("constrained", wspace=0.08, h_pad=0.12)
        for position, (sweep, labels) in enumerate(zip(sweeps, legends, strict=True), 1):
            axes = figure.add_subplot(down, across, position)
            lines = _draw_sweep(axes, sweep)
            axes.set(
                title=wording.text(sweep.component, 48),
                xlabel=wording.text(sweep.parameter, 48),
                ylabel=wording.text(metric, 30),
            )
            corner = (0, -0.22) if across > 1 else (1.02, 1)
            axes.legend(lines, labels, loc="upper left", bbox_to_anchor=corner, borderaxespad=0)
        varied = ", ".join(sweep.parameter for sweep in sweeps)
        return inline_svg(figure, f"Mean {metric} against {varied}")


def _draw_sweep(axes: Axes, sweep: Sweep) -> list[Line2D]:
    """Numbers stand on a scale and are joined; any other values stand side by side."""
    settings = {write_value(p.setting): p.setting for c in sweep.curves for p in c.points}
    numeric = all(map(_is_number, settings.values()))
    order = sorted(settings, key=lambda n: (0, settings[n]) if _is_number(settings[n]) else (1, n))
    place = settings if numeric else {name: index for index, name in enumerate(order)}
    lines = []
    for index, curve in enumerate(sweep.curves):
        aside = 0 if numeric else 0.08 * (index - (len(sweep.curves) - 1) / 2)
        points = sorted(curve.points, key=lambda point: place[write_value(point.setting)])
        places = [place[write_value(point.setting)] + aside for point in points]
        lines.append(_draw(axes, places, points, look(index), joined=numeric))
    first, last = place[order[0]], place[order[-1]]
    if not numeric:
        axes.set_xlim(first - 0.5, last + 0.5)
    elif 0 < 10 * first <= last:
        axes.set_xscale("log")
    if len(order) <= _MAX_TICKS or not numeric:
        named = order[:: math.ceil(len(order) / _MAX_TICKS)]
        room = max(8, 56 // len(named))
        axes.set_xticks([place[name] for name in named], [wording.text(n, room) for n in named])
        axes.minorticks_off()
    axes.grid(axis="y")
    return lines


def _draw(
    axes: Axes, places: Sequence[float], points: Sequence[Point], style: Look, *, joined: bool
) -> Line2D:
    lows, highs = [point.low for point in points], [point.high for point in points]
    axes.vlines(places, lows, highs, color=style.colour, linewidth=1, alpha=0.6)
    [line] = axes.plot(
        places,
        [point.mean for point in points],
        color=style.colour,
        marker=style.marker,
        markersize=6.5,
        markeredgecolor="white",
        markeredgewidth=0.6,
        linewidth=1.3,
        linestyle=style.dashes if joined else "none",
    )
    return line


def _legend_height(labels: Sequence[str]) -> float:
    """In inches."""
    return sum(0.21 + 0.16 * label.count("\n") for label in labels)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)
