"""A text as a sequence of blocks, which are its paragraphs and short lines, and their shapes."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

import regex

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
_AFTER_NUMERAL = regex.compile(r"\s*+(?:\Z|[.:)\]\-–—~、．：]|[^\p{Ll},;])")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_WIDEST_STEP, _FARTHEST_NEIGHBOUR = 3, 2


class HeadingNumber(NamedTuple):
    """The number in a heading such as CHAPTER IV, 12., 3. fejezet or 第五回.

    `lead` is the word that goes with it, `numerals` their kind, and `rest` the title.
    """

    lead: str
    numerals: str
    value: int
    rest: str

    @property
    def series(self) -> tuple[str, bool]:
        """A key for the headings that count together. Bare numerals are apart from lists."""
        return (self.lead, False) if self.lead else (self.numerals, bool(self.rest))


@dataclass
class LayoutBlock:
    """A paragraph or a short line.

    `before` and `after` count the blank lines around it. `text` is empty if it cannot be a heading.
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
    def number(self) -> HeadingNumber | None:
        """The block's number as a heading, if it has one."""
        return heading_number(self.label) if NUMERAL.search(self.text) else None

    @cached_property
    def is_capitals(self) -> bool:
        """Whether about three quarters of the letters or more are capitals."""
        capitals = sum(map(str.isupper, self.label))
        return capitals > 1 + 3 * (sum(map(str.isalpha, self.label)) - capitals)

    @property
    def is_ornament(self) -> bool:
        """Whether the block is a rule or a row of stars."""
        return bool(self.text) and self.alone and not _ALPHANUMERIC.search(self.text)

    @property
    def is_marked(self) -> bool:
        """Whether the block is underlined or opens with #, as people type headings."""
        is_hashed = self.text.startswith("#") and self.text.lstrip("#").startswith(" ")
        return self.alone and (is_hashed or bool(_UNDERLINE.match(self.text)))

    @cached_property
    def is_title(self) -> bool:
        """Whether the block is short, and is not speech, a sentence, a clause or a signature."""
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
    """A text's length, in which a Chinese or Japanese character counts as three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_WIDE.findall(text))


def indent_at(text: str, start: int) -> int:
    """The number of spaces and tabs just before an offset."""
    margin = text[max(0, start - 100) : start]
    return len(margin) - len(margin.rstrip(" \t"))


def _blocks_of(text: str) -> list[LayoutBlock]:
    """The text's blocks, in order."""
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
) -> Iterator[LayoutBlock]:
    """The blocks of the lines between two blank ones. Wrapped prose stays together."""
    start, end = lines[0][0], lines[-1][1]
    lengths = [scale * (stop - begin) for begin, stop in lines]
    if len(lines) <= _MOST_LINES and sum(lengths) <= _LONGEST_HEADING:
        whole = LayoutBlock(
            start, end, before, after, text[start:end], indent_at(text, start), True
        )
        if len(lines) == 1 or whole.is_capitals or whole.is_marked:
            yield whole
            return
    is_unwrapped = max(lengths) > _LONGEST_WRAPPED  # Then each line is a paragraph.
    longest = _LONGEST_HEADING if is_unwrapped else FULL_LINE
    prose: LayoutBlock | None = None
    for at, (begin, stop) in enumerate(lines):
        above, below = 0 if at else before, 0 if stop < end else after
        if lengths[at] <= longest or (not at and text[begin:stop].isupper()):
            line = text[begin:stop]
            prose = None
            yield LayoutBlock(begin, stop, above, below, line, indent_at(text, begin), is_unwrapped)
        elif prose and not is_unwrapped:
            prose.end, prose.after = stop, below
        else:
            yield (prose := LayoutBlock(begin, stop, above, below, alone=is_unwrapped))


class BlockSequence:
    """A text's blocks, and what can be asked about the surroundings of the one at an index.

    `reached` has the width of the text before each block, and `usual_gap` is the number of blank
    lines between paragraphs.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.blocks = _blocks_of(text)
        self.reached = [0, *accumulate(width(text[b.start : b.end]) for b in self.blocks)]
        gaps = sorted(block.before for block in self.blocks[1:] if block.before or block.alone)
        self.usual_gap = gaps[len(gaps) // 4] if gaps else 1
        ends = [at for at, block in enumerate(self.blocks, 1) if block.alone or block.after]
        sizes = {at: self.reached[at] - self.reached[at - 1] for at in ends}
        stopped = sum(size for at, size in sizes.items() if self.follows_stop(at))
        self.is_punctuated = 2 * stopped > sum(sizes.values())
        """Whether paragraphs end in stops, so that a line without one stands out."""

    def is_set_apart(self, at: int) -> bool:
        """Whether a block has more space above it than a paragraph has."""
        return at > 0 and self.blocks[at].before > self.usual_gap

    def is_after_break(self, at: int) -> bool:
        """Whether there is so much space above a block that a section starts."""
        return at > 0 and self.blocks[at].before >= max(self.usual_gap, 1) + 2

    def heads_what_follows(self, at: int) -> bool:
        """Whether a block belongs with the text after it, unlike a letter's close."""
        block = self.blocks[at]
        if at + 1 == len(self.blocks) or block.after > max(block.before, self.usual_gap):
            return False
        if not at or self.is_set_apart(at):
            return True
        above, following = self.blocks[at - 1], self.blocks[at + 1]
        beside = [number.series for number in (above.number, following.number) if number]
        if block.number and block.number.series in beside:  # An item of a list.
            return False
        if following.alone and following.text and following.after > following.before:
            return False
        is_clause = not block.is_capitals and ("," in block.label or len(block.label.split()) > 6)
        if is_clause and not self.text[following.start].isalnum():  # It introduces a speech.
            return False
        return self.text[above.end - 1] not in ",:;-–—，：" and not self.interrupts(at)

    def interrupts(self, at: int) -> bool:
        """Whether a block stands in the middle of a sentence."""
        return not self.follows_stop(at) and self.precedes_lower_case(at)

    def follows_stop(self, at: int) -> bool:
        """Whether the block before ends as a sentence does, or there is none."""
        end = self.blocks[at - 1].end
        return not at or ends_in_stop(self.text[max(0, end - 9) : end])

    def precedes_lower_case(self, at: int) -> bool:
        """Whether the next block starts in lower case."""
        return at + 1 < len(self.blocks) and self.text[self.blocks[at + 1].start].islower()

    def extents(self, members: Sequence[int]) -> dict[int, int]:
        """How much text there is from each of some blocks to the next of them."""
        edges = pairwise([*members, len(self.blocks)])
        return {at: self.reached[later] - self.reached[at + 1] for at, later in edges}

    def usual_extent(self, members: Sequence[int]) -> float:
        """The median of the members' `extents`."""
        return median(self.extents(members).values() or [0])


def heading_number(line: str) -> HeadingNumber | None:
    """The number that a line would have as a heading, if any."""
    found = _NUMBERED.match(line)
    if not found or not (found["unit"] or _AFTER_NUMERAL.match(found["rest"])):
        return None
    kind = next(kind for kind in ("digits", "roman", "han") if found[kind] is not None)
    value = (
        int(found[kind]) if kind == "digits" else (_han if kind == "han" else _roman)(found[kind])
    )
    lead = " ".join(found["lead"].casefold().replace(".", "").split()) + found["unit"]
    return HeadingNumber(lead, kind, value, found["rest"].strip(" \t.:)-–—"))


def in_sequence(values: Sequence[int]) -> list[bool]:
    """Whether each value follows from one shortly before it, or leads to one shortly after."""
    linked = [False] * len(values)
    for at, value in enumerate(values):
        for later in range(at + 1, min(at + 1 + _FARTHEST_NEIGHBOUR, len(values))):
            if 0 < values[later] - value <= _WIDEST_STEP:
                linked[at] = linked[later] = True
    return linked


def _roman(numeral: str) -> int:
    """The value of a Roman numeral."""
    values = [_ROMAN_VALUES.get(letter, 1) for letter in numeral.upper()]
    signs = (-1 if a < b else 1 for a, b in zip(values, [*values[1:], 0], strict=False))
    return sum(sign * value for sign, value in zip(signs, values, strict=False))


def _han(numeral: str) -> int:
    """The value of a Chinese or Japanese numeral."""
    total = digits = 0
    for value in (int(unicodedata.numeric(sign)) for sign in numeral):
        if value < 10:
            digits = 10 * digits + value
        else:
            total, digits = total + (digits or 1) * value, 0
    return total + digits
