"""Measured figures that are below the published ones."""

import math
from collections.abc import Iterable

import pandas as pd

from sudmad_bench.report.paper.measuring import Figure
from sudmad_bench.report.paper.tables import marked, measured_text, published_text


def shortfalls(figures: Iterable[Figure]) -> pd.DataFrame:
    """Widest gap first, at the papers' one decimal. A range counts from its lower end."""
    rows = {}
    # A paper's figure is about its own texts, and a wide interval for new authors is no excuse.
    for figure in filter(None, (each.on_these_texts for each in figures)):
        cell, published = figure.cell, figure.cell.published
        if published is None or cell.documents is None or math.isnan(figure.value):
            continue
        gap = round(published.low, 1) - round(figure.value, 1)
        method, (corpus, merge, groups) = cell.selection.method, cell.documents
        # A figure that stands in two tables is listed once.
        if gap > 0 and (cell.documents, method) not in rows:
            authors = f"mean of {len(groups)} groups" if len(groups) > 1 else min(groups)
            rival = "" if published.method == method else f" ({published.method})"
            within = round(published.low, 1) <= round(figure.high, 1)
            rows[cell.documents, method] = (
                marked(cell, method),
                f"{corpus}, {merge}, {authors.replace(',', '–')}",
                published_text(published) + rival,
                measured_text(figure),
                round(gap, 1),
                None if math.isnan(figure.high) else within,
            )
    columns = ["Method", "Documents", "Published", "Measured", "Gap", "Within the interval"]
    frame = pd.DataFrame(rows.values(), columns=columns)
    frame = frame.sort_values("Gap", ascending=False, kind="stable")
    return frame.assign(Gap=frame["Gap"].map("{:.1f}".format))
