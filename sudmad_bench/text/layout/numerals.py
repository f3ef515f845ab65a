"""Headings that count: CHAPTER IV, 12., 3. fejezet, 第五回."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

_HAN_DIGITS = "〇零一二三四五六七八九十百千"
_ROMAN = r"(?=[IVXLC])C{0,3}(?:X[CL]|L?X{0,4})(?:I[XV]|V?I{0,4})"
_NUMBERED = regex.compile(
    rf"""(?sx) (?P<lead> (?: \p{{L}}[\p{{L}}\p{{M}}]*+ [.°]? \s++ ){{0,2}}? | [§№第제卷巻]\s*+ )
    (?: (?P<digits> \d{{1,4}}+ ) | (?P<roman> {_ROMAN} | (?<=\s)(?i:{_ROMAN}) ) (?![\p{{L}}'’])
      | (?P<han> [{_HAN_DIGITS}]{{1,7}}+ ) )
    (?P<unit> (?<=[第제].++) \p{{L}} | (?!\p{{L}}) )
    (?P<rest> .*+ )"""
)
NUMERAL = re.compile(rf"[\d{_HAN_DIGITS}]|(?<![^\W_])[IVXLCivxlc]++(?![^\W_])")
"""A quick test, which spares most lines of verse the slow one."""
_TITLE = regex.compile(r"\s*+(?:\Z|[.:)\]\-–—~、．：]|[^\p{Ll},;])")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_WIDEST_STEP, _FARTHEST_NEIGHBOUR = 3, 2


class Numbered(NamedTuple):
    """`lead` is the word that goes with the numeral, such as chapter, and `rest` the title."""

    lead: str
    numerals: str
    value: int
    rest: str

    @property
    def series(self) -> tuple[str, bool]:
        """A bare numeral does not count along with the items of lists, or with dates."""
        return (self.lead, False) if self.lead else (self.numerals, bool(self.rest))


def numbered(line: str) -> Numbered | None:
    found = _NUMBERED.match(line)
    if not found or not (found["unit"] or _TITLE.match(found["rest"])):
        return None
    kind = next(kind for kind in ("digits", "roman", "han") if found[kind] is not None)
    value = (
        int(found[kind]) if kind == "digits" else (_han if kind == "han" else _roman)(found[kind])
    )
    lead = " ".join(found["lead"].casefold().replace(".", "").split()) + found["unit"]
    return Numbered(lead, kind, value, found["rest"].strip(" \t.:)-–—"))


def in_sequence(values: Sequence[int]) -> list[bool]:
    """Whether each value follows from one shortly before it, or leads to one shortly after."""
    linked = [False] * len(values)
    for at, value in enumerate(values):
        for later in range(at + 1, min(at + 1 + _FARTHEST_NEIGHBOUR, len(values))):
            if 0 < values[later] - value <= _WIDEST_STEP:
                linked[at] = linked[later] = True
    return linked


def _roman(numeral: str) -> int:
    values = [_ROMAN_VALUES.get(letter, 1) for letter in numeral.upper()]
    signs = (-1 if a < b else 1 for a, b in zip(values, [*values[1:], 0], strict=False))
    return sum(sign * value for sign, value in zip(signs, values, strict=False))


def _han(numeral: str) -> int:
    total = digits = 0
    for value in (int(unicodedata.numeric(sign)) for sign in numeral):
        if value < 10:
            digits = 10 * digits + value
        else:
            total, digits = total + (digits or 1) * value, 0
    return total + digits
