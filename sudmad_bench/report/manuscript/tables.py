"""A division's tables for people: its authors, and its passages or documents."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.wording import certainty
from sudmad_bench.report.manuscript.names import brief_names
from sudmad_bench.report.wording import opening

_TITLE_WIDTH = 36


def authors_table(division: Division, width: int) -> pd.DataFrame:
    """Tabulate the authors, with their distinctive words in at most `width` cells."""
    rows = [
        {
            division.role: division.tag(author.label),
            "name": author.name or "",
            "share": f"{author.share:6.1%}",
            f"{division.unit}s": author.units,
            "confidence": certainty(author.confidence).rjust(10),
            "distinctive words": opening(" ".join(w.word for w in author.distinctive), width),
        }
        for author in division.authors
    ]
    return _without_blank_columns(rows)


def passages_table(division: Division, passages: Sequence[Passage], width: int) -> pd.DataFrame:
    """Tabulate passages, with their places and their opening words in about `width` cells."""
    (manuscript,) = division.manuscripts
    sentences = manuscript.sentences
    is_citable = bool(manuscript.titles[1:] or manuscript.page_starts)
    if is_citable:
        width = max(24, width - _TITLE_WIDTH)

    def place(index: int) -> str:
        parts = (opening(manuscript.title(index), _TITLE_WIDTH), manuscript.locator(index))
        return ", ".join(filter(None, parts)) if is_citable else ""

    boundaries = division.stability.boundaries if division.stability else ()
    starts = {b.at: division.numbers(b.earliest, b.latest + 1) for b in boundaries}
    # The user's text comes last, where a right-to-left script cannot reorder the figures.
    rows = [
        {
            "sentences": division.numbers(passage.start, passage.stop),
            division.role: division.tag(passage.label),
            "name": division.result.name_of(passage.label) or "",
            "confidence": certainty(passage.confidence).rjust(10),
            "support": _share(passage.support),
            "may start at": starts.get(passage.start, ""),
            "from": place(passage.start),
            "to": place(passage.stop - 1),
            "opening words": opening(" ".join(sentences[passage.start : passage.stop][:5]), width),
        }
        for passage in passages
    ]
    return _without_blank_columns(rows)


def documents_table(division: Division) -> pd.DataFrame:
    """Tabulate the documents, grouped by author."""
    names = brief_names(division)
    rows = [
        {
            division.role: division.tag(author.label),
            "name": author.name or "",
            "confidence": certainty(division.confidence(at)).rjust(10),
            "support": _share(division.support(at)),
            "sentences": len(division.manuscripts[at].sentences),
            "document": names[at],
        }
        for author in division.authors
        for at in division.units_of(author.label)
    ]
    return _without_blank_columns(rows)


def _share(support: float | None) -> str:
    """Write support as a percentage, or nothing if it was not measured."""
    return "" if support is None else f"{support:7.0%}"


def _without_blank_columns(rows: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    """Make a table of rows, leaving out the columns that are blank in all of them."""
    filled = [column for column in rows[0] if any(str(row[column]).strip() for row in rows)]
    return pd.DataFrame(rows, columns=filled)
