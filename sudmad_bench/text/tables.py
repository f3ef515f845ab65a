"""Telling a table of data from one that only lays out prose, in any format that marks tables."""

from collections.abc import Callable

import regex

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.markup import Flow, Omitted, Role
from sudmad_bench.text.trees import Element, all_text, local_name

_ROWS = ("{*}tr", "{*}row", "{*}table-row")
_CELLS = ("{*}td", "{*}th", "{*}tc", "{*}cell", "{*}table-cell")
_SENTENCE, _PARAGRAPH = 20, 250
"""The fewest characters of each, where one of a script without spaces counts as three."""
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_CLAUSE_END = regex.compile(r"[\p{Term}…—][\p{P} ]*+$|\p{L}[.!?] ?\[?\d{1,3}\]?$")


def role_of_table(table: Element, text_of: Callable[[Element], str] = all_text) -> Role:
    """The role of a table, which is left out unless it is there only for layout.

    A layout has one column, or holds other tables, or has most of its text in paragraphs. Single
    sentences are enough, as in a dialogue, unless a row of labels heads the columns.
    """
    if next(table.iterdescendants(f"{{*}}{local_name(table.tag)}"), None) is not None:
        return Flow.PARAGRAPH
    texts = (
        (" ".join(text_of(c).split()) for c in row.iter(*_CELLS)) for row in table.iter(*_ROWS)
    )
    rows = [filled for row in texts if (filled := list(filter(None, row)))]
    if 3 * sum(len(row) > 1 for row in rows) <= len(rows):
        return Flow.PARAGRAPH
    labels = next(row for row in rows if len(row) > 1)
    is_headed = len(rows) > 1 and not any(map(_is_prose, labels))
    cells = [cell for row in rows for cell in row]
    prose = (c for c in cells if (_length(c) >= _PARAGRAPH if is_headed else _is_prose(c)))
    if 2 * sum(map(len, prose)) > sum(map(len, cells)):
        return Flow.PARAGRAPH
    return Omitted(NonProse.TABLES, Flow.PARAGRAPH)


def _is_prose(cell: str) -> bool:
    """Whether a cell is as long as a paragraph, or is a few words that end as a clause does."""
    length = _length(cell)
    if not _SENTENCE <= length < _PARAGRAPH:
        return length >= _PARAGRAPH
    return bool(_CLAUSE_END.search(cell[-20:])) and 2 * sum(map(str.isalpha, cell)) > len(cell)


def _length(cell: str) -> int:
    """A cell's length, on a scale that is alike in all scripts."""
    return len(cell) + (0 if cell.isascii() else 2 * len(_DENSE.findall(cell[:_PARAGRAPH])))
