"""Measured figures that are below the published ones."""

import math
from collections.abc import Iterable

import pandas as pd

from sudmad_bench.analysis.marks import with_marks
from sudmad_bench.report.paper import wording
from sudmad_bench.report.paper.tables import PaperTable


def shortfalls(tables: Iterable[PaperTable]) -> pd.DataFrame:
    """Widest gap first, at the papers' one decimal. A range counts from its lower end."""
    rows = {}
    # A paper's figure is about its own texts, and a wide interval for new authors is no excuse.
    narrow = ((t.declared, f.on_these_texts) for t in tables for f in t.figures if f.on_these_texts)
    for table, figure in narrow:
        cell, published = figure.cell, figure.cell.published
        if published is None or cell.documents is None or math.isnan(figure.value):
            continue
        gap = round(published.low, 1) - round(100 * figure.value, 1)
        method, (corpus, merge, groups) = cell.method, cell.documents
        # A figure that stands in two tables is listed once.
        if gap > 0 and (cell.documents, method) not in rows:
            authors = f"mean of {len(groups)} groups" if len(groups) > 1 else min(groups)
            rival = "" if published.method == method else f" ({published.method})"
            within = round(published.low, 1) <= round(100 * figure.high, 1)
            rows[cell.documents, method] = (
                with_marks(method, cell.marks),
                f"{corpus}, {merge}, {authors.replace(',', '–')}",
                wording.published(table, published) + rival,
                wording.measured(table, figure).in_line(),
                round(gap, 1),
                None if math.isnan(figure.high) else within,
            )
    columns = ["Method", "Documents", "Published", "Measured", "Gap", "Within the interval"]
    frame = pd.DataFrame(rows.values(), columns=columns)
    frame = frame.sort_values("Gap", ascending=False, kind="stable")
    return frame.assign(Gap=frame["Gap"].map("{:.1f}".format))
