"""matplotlib figures in the pages' style, as inline SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatterMathtext, NullFormatter, StrMethodFormatter

from sudmad_bench.support.digests import digest_bytes

PAGE_WIDTH = 9.0
"""The width, in inches, of a figure that fills the page with its type at the intended size."""

# report.css finds these colours in a figure, and replaces them with those of the page's theme.
_INK, _RULE = "#1c2026", "#9aa0a8"
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A name with two dollar signs is not a formula.
    "svg.fonttype": "none",  # The browser draws the text, so it can be in any script.
    "svg.hashsalt": "sudmad-bench",
    "font.size": 9,
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": _RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "xtick.color": _RULE,
    "ytick.color": _RULE,
    "xtick.labelcolor": _INK,
    "ytick.labelcolor": _INK,
    "grid.color": "#e6e8eb",
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
}


@contextmanager
def new_figure(width: float = PAGE_WIDTH, height: float = 3.0) -> Iterator[Figure]:
    """An empty figure. Draw on it, and pass it to `inline_svg` or save it, inside the block."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained")


def inline_svg(figure: Figure, description: str) -> Markup:
    """An `<svg>` element for a template. Screen readers say `description` in its place."""
    _use_plain_log_ticks(figure)
    drawn = io.StringIO()
    figure.savefig(
        drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    svg = drawn.getvalue()
    svg = svg[svg.index("<svg") + len("<svg") :]
    # Figures on one page share a namespace. Only tags are rewritten, never the text between them.
    prefix = "f" + digest_bytes(ascii((description, svg)).encode())[:8]
    svg = re.sub(
        r"<[^>]+>",
        lambda tag: re.sub(r'( id="|url\(#|href="#)', rf"\1{prefix}-", tag[0]),
        svg,
    )
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(svg)


def _use_plain_log_ticks(figure: Figure) -> None:
    # A logarithmic axis writes its labels as formulas, which the style would show unparsed.
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            low, high = sorted(axis.get_view_interval())
            within_a_decade = high < 10 * low
            axis.set_minor_formatter(
                StrMethodFormatter("{x:g}") if within_a_decade else NullFormatter()
            )
