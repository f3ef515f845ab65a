"""A text's paragraphs and short lines, with the space around each and the shape that it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from sudmad_bench.text.layout.numerals import NUMERAL, Numbered, numbered
from sudmad_bench.text.sentences import LINE_END, Span, ends_in_stop, line_spans

# In characters, of which a Chinese or Japanese one counts as three.
FULL_LINE = 55
"""A longer line that touches the next is taken to be wrapped prose."""
_LONGEST_TITLE, _LONGEST_WRAPPED, _LONGEST_HEADING = 70, 130, 200
_MOST_LINES = 3
_RIGHT_OF_CENTRE = 43

_UNDERLINE = regex.compile(r"(?r)\n\s*[-=~]{3,}\Z")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_NO_TITLE = regex.compile(
    r"""\A[\p{Ll}\p{Pd}(\[{•]|[,;:\p{Pd}…，、：」』][\p{Pf}\p{Pi}"'_]*+\Z|\.\.\Z"""
)
_QUOTED = regex.compile(r"""[\p{Pi}\p{Pf}\p{Ps}"']""")


@dataclass
class Block:
    """`before` and `after` count blank lines. `text` is empty if it cannot be a heading.

    A block that is not `alone` touches other short lines, as in verse or wrapped prose.
    """

    start: int
    end: int
    before: int
    after: int
    text: str = ""
    indent: int = 0
    alone: bool = False

    @cached_property
    def label(self) -> str:
        """The text on one line, without the signs that stand for bold type or italics."""
        return " ".join(_UNDERLINE.sub("", self.text).replace("_", "").split()).strip(" *#=~")

    @cached_property
    def number(self) -> Numbered | None:
        return numbered(self.label) if NUMERAL.search(self.text) else None

    @cached_property
    def is_capitals(self) -> bool:
        capitals = sum(map(str.isupper, self.label))
        return capitals > 1 + 3 * (sum(map(str.isalpha, self.label)) - capitals)

    @property
    def is_ornament(self) -> bool:
        return bool(self.text) and self.alone and not _ALPHANUMERIC.search(self.text)

    @property
    def is_marked(self) -> bool:
        """Underlined, or opened with #, as people type headings."""
        is_hashed = self.text.startswith("#") and self.text.lstrip("#").startswith(" ")
        return self.alone and (is_hashed or bool(_UNDERLINE.match(self.text)))

    @cached_property
    def is_title(self) -> bool:
        """Short, and neither speech, nor a sentence or a part of one, nor a signature."""
        label = self.label
        if not _ALPHANUMERIC.search(label) or _NO_TITLE.search(label) or label.endswith("!"):
            return False
        if "\n" not in self.text and self.indent + len(self.text) / 2 > _RIGHT_OF_CENTRE:
            return False
        if _QUOTED.match(label):
            return self.is_capitals and not ends_in_stop(label)
        if self.is_capitals:
            return True
        is_italic = self.text.startswith("_") and self.text.endswith(("._", "_."))
        return width(label) <= _LONGEST_TITLE and (is_italic or not ends_in_stop(label))


def width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + 2 * len(_WIDE.findall(text))


def indent_at(text: str, start: int) -> int:
    margin = text[max(0, start - 100) : start]
    return len(margin) - len(margin.rstrip(" \t"))


def blocks_of(text: str) -> list[Block]:
    groups = line_spans(text)
    edges = pairwise(groups)
    gaps = [len(LINE_END.findall(text, a[-1][1], b[0][0])) - 1 for a, b in edges]
    gaps = [max(gaps, default=1), *gaps, 1]  # Nothing stands further apart than the first line.
    scale = width(text[:5000]) / max(1, len(text[:5000]))
    return [
        block
        for at, lines in enumerate(groups)
        for block in _divided(text, lines, gaps[at], gaps[at + 1], scale)
    ]


def _divided(
    text: str, lines: list[Span], before: int, after: int, scale: float
) -> Iterator[Block]:
    """The lines between two blank ones. Those that cannot be headings stay together."""
    start, end = lines[0][0], lines[-1][1]
    lengths = [scale * (stop - begin) for begin, stop in lines]
    if len(lines) <= _MOST_LINES and sum(lengths) <= _LONGEST_HEADING:
        whole = Block(start, end, before, after, text[start:end], indent_at(text, start), True)
        if len(lines) == 1 or whole.is_capitals or whole.is_marked:
            yield whole
            return
    is_unwrapped = max(lengths) > _LONGEST_WRAPPED  # Then each line is a paragraph.
    longest = _LONGEST_HEADING if is_unwrapped else FULL_LINE
    prose: Block | None = None
    for at, (begin, stop) in enumerate(lines):
        above, below = 0 if at else before, 0 if stop < end else after
        if lengths[at] <= longest or (not at and text[begin:stop].isupper()):
            line = text[begin:stop]
            prose = None
            yield Block(begin, stop, above, below, line, indent_at(text, begin), is_unwrapped)
        elif prose and not is_unwrapped:
            prose.end, prose.after = stop, below
        else:
            yield (prose := Block(begin, stop, above, below, alone=is_unwrapped))
