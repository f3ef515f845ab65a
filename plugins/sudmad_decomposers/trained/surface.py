"""What a sentence looks like: its length, capitals and marks."""

from collections.abc import Sequence

import numpy as np
import regex

from sudmad_decomposers.trained.texts import Floats, Texts

_MARKS = {
    "starts small": r"^\p{Ll}",
    "starts with a sign": r"^\P{L}",
    "ends in a stop": r"[.。]$",
    "ends in a question mark": r"[?？]$",
    "ends in an exclamation mark": r"[!！]$",
    "ends bare": r"[\p{L}\p{N}]$",
    "ends in a quotation": r"[\"”]\W?$",
    "curly apostrophes": "’",
    "straight apostrophes": "'",
    "curly quotes": "[“”]",
    "straight quotes": '"',
    "commas": "[,，、]",
    "numbers": r"\p{N}+",
    "capitals in a row": r"\p{Lu}{2,}",
    "three stops": r"\.\.\.",
    "ellipses": "…",
    "brackets": r"[()]",
    "dashes": r"\s\p{Pd}|[–—]",
    "colons": "[:;]",
    "pictures": r"\p{So}",
    "a small I": r"\bi\b",
    "names": r"\s\p{Lu}\p{Ll}",
    "other signs": "[/&%$*]",
    "hyphens": r"\w-\w",
}
_PATTERNS = [regex.compile(pattern) for pattern in _MARKS.values()]
_MOST = 3
# Which quotes are typed depends on the keyboard, so it rarely changes within one writer.
_CURLINESS = np.array([name.startswith("curly") - name.startswith("straight") for name in _MARKS])


def measures(sentences: Sequence[str]) -> Floats:
    """A row a sentence: its length, its words' length, the curliness of its quotes, its marks."""
    marks = np.array([[len(each.findall(s)) for each in _PATTERNS] for s in sentences])
    lengths, words = np.array([(len(s), len(s.split()) or 1) for s in sentences]).T
    marks = marks.clip(max=_MOST)
    columns = [np.log1p(lengths), lengths / words, marks @ _CURLINESS, marks]
    return np.column_stack(columns).astype(np.float32)


def contrast(texts: Texts, surface: Floats, weights: Floats) -> list[Floats]:
    """How the two sides of each gap differ."""
    before, after = texts.sides(surface, weights)
    return [np.abs(before - after), before[:, :2], after[:, :2], before[:, 2] * after[:, 2]]
