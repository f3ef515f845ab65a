"""What the stages of reading a PDF pass on: runs, pieces of lines, pages and lines.

Places are in points, on axes along which lines run rightward and follow each other downward,
whatever the script. Distances in the rules are in ems, that is, multiples of the type size.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from sudmad_bench.text.extract import NonProse

UNREADABLE = "\ufffd"
WIDE_GAP = 0.8
"""A gap of more ems than this may divide columns or cells."""
DROP_SIZE, LARGER, SMALLER = 1.7, 1.15, 0.93
"""The type sizes of drop capitals, of headings and of notes, against that of the body."""


class Face(Enum):
    """What a font shows about the text that is set in it."""

    PLAIN = auto()
    BOLD = auto()
    ITALIC = auto()
    MONOSPACED = auto()
    MATH = auto()


@dataclass(slots=True)
class GlyphRun:
    """A stretch of a line in one font. `base` is the place of its baseline."""

    text: str
    left: float
    right: float
    base: float
    size: float
    face: Face


@dataclass(slots=True)
class LinePiece:
    """Runs with no wide gap between them. `rank` is its place in the order of drawing."""

    runs: list[GlyphRun]
    left: float
    right: float
    base: float
    size: float
    rank: int

    @property
    def text(self) -> str:
        """The text of the runs."""
        return "".join([run.text for run in self.runs]).strip()


@dataclass
class Sheet:
    """A page's upright runs, the text that is `turned`, and the direction of its script."""

    runs: list[GlyphRun]
    turned: str = ""
    is_leftward: bool = False
    is_scan: bool = False


@dataclass(slots=True)
class PrintedColumn:
    """The page and the margins of a column of text."""

    page: int
    left: float
    right: float


@dataclass(slots=True)
class PrintedLine:
    """A line of a column.

    `face` is that of nearly all of it, or else plain. `gaps` are the wide ones, and stand in `text`
    as tabs. `cut` counts the words already taken out of it. `opening` is its first words if they
    are bold and the rest is not, and `kind` is None for prose.
    """

    text: str
    left: float
    right: float
    base: float
    size: float
    face: Face
    column: PrintedColumn
    gaps: list[tuple[float, float]]
    cut: dict[NonProse, int]
    opens_raised: bool = False
    opening: str = ""
    is_opening_apart: bool = False
    kind: NonProse | None = None

    @property
    def indent(self) -> float:
        """The distance from the column's left margin, in ems."""
        return (self.left - self.column.left) / self.size

    @property
    def room(self) -> float:
        """The distance to the column's right margin, in ems."""
        return (self.column.right - self.right) / self.size


def usual_size(texts: Iterable[GlyphRun | PrintedLine]) -> float:
    """The type size of the most characters."""
    sizes: Counter[float] = Counter()
    for each in texts:
        sizes[each.size] += len(each.text)
    return max(sizes, key=sizes.__getitem__, default=1.0)
