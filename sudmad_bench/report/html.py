"""Self-contained HTML pages from `report/templates`, and the palette that charts share."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import jinja2

from sudmad_bench.report.redaction import redacted
from sudmad_bench.report.wording import direction, opening

# Okabe and Ito's palette, with a yellow and a violet that show on both white and black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#7a55c2")
# These lengths share no factor with the number of colours, so no pair repeats for a long time.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X")
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "||||")
_DASHES = ("-", "--", "-.")
# An unclosed direction override in a title would reverse the figures that follow it.
_OVERRIDES = re.compile(r"[\u202d\u202e]")


@dataclass(frozen=True)
class SeriesStyle:
    """How one author or method is drawn: a colour, and matplotlib's cues that need no colour."""

    colour: str
    marker: str
    hatch: str
    dashes: str

    def tint(self, strength: float) -> str:
        """Return the colour mixed with white: 0 is white and 1 is the colour itself."""
        channels = bytes.fromhex(self.colour[1:])
        return "#" + bytes(round(255 - (255 - value) * strength) for value in channels).hex()

    def translucent(self, opacity: float) -> str:
        """Return the colour with some transparency, which suits a light page and a dark one."""
        return f"{self.colour}{round(255 * opacity):02x}"


def series_style(index: int) -> SeriesStyle:
    """Return the style of a series numbered from 0. A negative index, for no author, is grey."""
    if index < 0:
        return SeriesStyle("#8a8f98", "x", "", ":")
    cycles = (COLOURS, _MARKERS, _HATCHES, _DASHES)
    return SeriesStyle(*(cycle[index % len(cycle)] for cycle in cycles))


def render_page(template: str, **values: Any) -> str:
    """Fill a template that extends `base.html`, which needs a `title`. Every value is escaped."""
    page = _environment().get_template(template).render(**values)
    return _OVERRIDES.sub("", page)


@cache
def _environment() -> jinja2.Environment:
    """Return the one Jinja environment, with the helpers that every template may call."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sudmad_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        series_style=series_style, percent=_percent, ticks=_ticks, version=version("sudmad-bench")
    )
    environment.globals.update(shorten=opening, direction=direction, redacted=redacted)
    return environment


def _ticks(size: int) -> list[int]:
    """Return 1 and up to nine round numbers no greater than `size`, for the axis under a text."""
    rounded = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    step = next(step for step in rounded if size <= 9 * step)
    return sorted({1, *range(step, size + 1, step)})


def _percent(part: float, whole: float) -> str:
    """Write a share as a CSS percentage."""
    return f"{round(100 * part / whole, 3):g}%"
