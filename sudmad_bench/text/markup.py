"""Turning a tree of XML or HTML elements into text. A format says what role each element plays."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from lxml import etree

from sudmad_bench.text.extract import Extract, Heading, Kept, NonProse, Page
from sudmad_bench.text.sentences import ends_in_stop
from sudmad_bench.text.trees import Element, all_text, short_text

T = TypeVar("T")
Seam = Callable[[str, str], str]
"""Mends the place where two texts meet. It is given the first one's end with the gap after it, and
the second. It returns that end with another gap, and may take off its last characters."""

_NO_GAP, _SPACE, _TAB, _LINE, _PARAGRAPH = range(5)
_GAPS = ("", " ", "\t", "\n", "\n\n")
_WHITE = " \t\r\n"
_WHITE_RUN = re.compile(r"[\t\r\n][ \t\r\n]*| [ \t\r\n]+")
_SEAM_CONTEXT = 60
ONE_LETTER_WORDS = "AEIOUYÀÈАВИКОСУЯ"
_NARRATIVE = re.compile(r"\s*+[^\W\d_][^(\[（@\d/]{0,200}+(?=[(\[（])")
"""The names in a citation such as Lee (2003), which are words of the sentence."""
_INITIAL = re.compile(r"\W?[^\W\d_]")


class Flow(Enum):
    """How an element's text stands to the text around it."""

    INLINE = auto()
    SPACED = auto()
    TAB = auto()
    """A wide gap, which may show that a paragraph is a table's row."""
    LINE = auto()
    PARAGRAPH = auto()
    VERBATIM = auto()
    """A paragraph that keeps its line ends."""
    QUOTATION = auto()
    """A paragraph, or several, that the author quotes."""
    BREAK = auto()
    """Ends a line. Two in a row end a paragraph."""
    JOIN = auto()
    """Stands inside a word, whatever space the markup has around it."""
    ASIDE = auto()
    """Stands beside the text, as a text box does, and is read after the paragraph that holds it."""
    NOTHING = auto()
    """Holds no text for a reader."""


@dataclass(frozen=True)
class HeadingRole:
    """The role of an element that is a section's heading."""

    level: int


@dataclass(frozen=True)
class Omitted:
    """The role of an element that is not prose.

    `flow` says what gap it leaves, and how it is read if its kind is kept.
    """

    kind: NonProse
    flow: Flow = Flow.INLINE


Role = Flow | HeadingRole | Omitted

_GAP_AROUND = {
    Flow.SPACED: _SPACE,
    Flow.TAB: _TAB,
    Flow.LINE: _LINE,
    Flow.PARAGRAPH: _PARAGRAPH,
    Flow.VERBATIM: _PARAGRAPH,
    Flow.QUOTATION: _PARAGRAPH,
}
_BESIDE_SENTENCES = {
    NonProse.NOTES,
    NonProse.CAPTIONS,
    NonProse.FURNITURE,
    NonProse.METADATA,
    NonProse.VARIANTS,
}
"""The inline kinds that are read as asides when they are kept, since they would cut a sentence."""
_INTERRUPTIONS = (NonProse.CODE, NonProse.TABLES, NonProse.CAPTIONS)
"""The kinds that may be displayed in the middle of a sentence."""


class ExtractBuilder:
    """Collects a document's text, headings, pages and omissions into an `Extract`."""

    def __init__(self, keep: Kept) -> None:
        self.keep = keep
        self.headings: list[Heading] = []
        self.pages: list[Page] = []
        self.quotations: list[tuple[int, int]] = []
        self.left_out: Counter[NonProse] = Counter()
        self.size = 0
        self._pieces: list[str] = []
        self._gap = _NO_GAP  # Owed before the next text.
        self._joining = False
        self._verbatim = 0
        self._seams: dict[Seam, None] = {}
        self._heading_end = 0

    def add(
        self,
        root: Element,
        role_of: Callable[[Element], Role],
        text_of: Callable[[Element], str] = all_text,
    ) -> None:
        """Append the text under `root`, treating each element as `role_of` says.

        `text_of` gives the words of an element that is left out.
        """
        asides: deque[Element] = deque()
        walk = partial(self._paragraphs, role_of=role_of, text_of=text_of, asides=asides)
        for _ in walk(root, role_of(root)):
            while asides:
                for _ in walk(asides.popleft(), Flow.PARAGRAPH):
                    pass

    def add_paragraphs(self, text: str) -> None:
        """Append plain text with its line ends, apart from the text on either side."""
        self._open(Flow.VERBATIM)
        self._write(text)
        self._close(Flow.VERBATIM, self.size, len(self._pieces))

    def add_initial(self, letter: str) -> None:
        """Put a drop capital before the next text, if that reads as the rest of a word."""
        self.mend(lambda end, rest: end + letter * (rest[0].islower() or rest[:2].isupper()))

    def mend(self, seam: Seam) -> None:
        """Let `seam` decide how the next text follows the last."""
        self._seams[seam] = None

    def omit(self, kind: NonProse, text: str) -> None:
        """Count `text` as left out or, if its kind is kept, append it as a paragraph."""
        if kind in self.keep:
            self.add_paragraphs(" ".join(text.split()))
        elif words := len(text.split()):
            self.left_out[kind] += words

    def begin_section(self, title: str = "", level: int = 1) -> None:
        """Start a section here that has no heading in the text, or not yet."""
        self.headings.append(Heading(self.size, self.size, title, level))

    def begin_page(self, label: str) -> None:
        """Start a printed page here."""
        self.pages.append(Page(self.size, label))

    def build(self, notices: Sequence[str] = ()) -> Extract:
        """The `Extract` of all that was added."""
        headings = sorted(self.headings, key=lambda heading: heading.start)
        text, quoted = "".join(self._pieces), self.quotations
        return Extract(text, headings, self.pages, self.left_out, notices, quotations=quoted)

    def _paragraphs(
        self,
        root: Element,
        first: Role,
        role_of: Callable[[Element], Role],
        text_of: Callable[[Element], str],
        asides: deque[Element],
    ) -> Iterator[None]:
        """Append the text under `root`, whose role is `first`, pausing after each paragraph.

        The elements that must wait for a paragraph's end are put in `asides`.
        """
        open_elements: list[tuple[Role, int, int]] = []
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                role, start, first_piece = open_elements.pop()
                self._close(role, start, first_piece)
                if element is root or (asides and _gap_around(role) == _PARAGRAPH):
                    yield
                if element.tail and element is not root:
                    self._write(element.tail)
                continue
            role = first if element is root else role_of(element)
            if isinstance(role, Omitted) and role.kind in self.keep:
                is_apart = role.flow is Flow.INLINE and role.kind in _BESIDE_SENTENCES
                role = Flow.ASIDE if is_apart else role.flow
            open_elements.append((role, self.size, len(self._pieces)))
            if isinstance(role, Omitted):
                text = text_of(element)
                if role.kind is NonProse.CITATIONS and (named := _NARRATIVE.match(text)):
                    self._write(named[0].rstrip())
                    text = text[named.end() :]
                self.omit(role.kind, text)
                if role.kind in _INTERRUPTIONS and role.flow is not Flow.INLINE:
                    self.mend(_running_on)
            elif role is Flow.ASIDE:
                if self._gap == _PARAGRAPH and is_initial(initial := short_text(element) or ""):
                    self.add_initial(initial)
                else:
                    asides.append(element)
            elif role is not Flow.NOTHING:
                self._open(role)
                if element.text:
                    self._write(element.text)
                continue
            walk.skip_subtree()

    def _open(self, role: Role) -> None:
        """Note the gap or the join that an element's start asks for."""
        if role is Flow.BREAK:
            self._gap = _PARAGRAPH if self._gap >= _LINE else _LINE
        elif role is Flow.JOIN:
            if self._gap < _PARAGRAPH:
                self._gap, self._joining = _NO_GAP, True
        else:
            if isinstance(role, HeadingRole):
                self._seams.clear()
            self._verbatim += role is Flow.VERBATIM
            self._gap = max(self._gap, _gap_around(role))

    def _close(self, role: Role, start: int, first_piece: int) -> None:
        """End an element that began at offset `start`, and record a heading or a quotation."""
        if isinstance(role, HeadingRole) and self.size > start:
            written = "".join(self._pieces[first_piece:])
            begins = self.size - len(written.lstrip())
            self.headings.append(Heading(begins, self.size, " ".join(written.split()), role.level))
            self._heading_end = self.size
        elif role is Flow.QUOTATION and self.size > start:
            while self.quotations and self.quotations[-1][0] >= start:  # Those within this one.
                self.quotations.pop()
            opening = self._pieces[first_piece]
            self.quotations.append((start + len(opening) - len(opening.lstrip()), self.size))
        self._verbatim -= role is Flow.VERBATIM
        self._gap = max(self._gap, _gap_around(role))

    def _write(self, text: str) -> None:
        """Append text after the gap that is owed, collapsing its white space."""
        words = text.strip(_WHITE)
        if not self._joining:
            self._gap = max(self._gap, self._gap_of(text[: text.find(words)] if words else text))
        if not words:
            return
        after = text[len(text.rstrip(_WHITE)) :]
        if not self._verbatim and ("\n" in words or "  " in words or "\t" in words):
            words = _WHITE_RUN.sub(" ", words)
        gap = _GAPS[self._gap if self.size else _NO_GAP]
        piece = (self._mended(gap, words) if self._seams else gap) + words
        self._pieces.append(piece)
        self.size += len(piece)
        self._gap, self._joining = self._gap_of(after), False

    def _mended(self, gap: str, words: str) -> str:
        """The gap before `words` once the waiting seams are applied. They see no heading."""
        last = "".join(piece[-_SEAM_CONTEXT:] for piece in self._pieces[-3:])
        last = "" if self.size == self._heading_end else last
        ending = last + gap
        for seam in self._seams:
            ending = seam(ending, words)
        self._seams.clear()
        while not ending.startswith(last) and self._pieces[-1]:
            last, self._pieces[-1] = last[:-1], self._pieces[-1][:-1]
            self.size -= 1
        return ending[len(last) :]

    def _gap_of(self, white: str) -> int:
        """The gap that a run of white space stands for."""
        line_ends = white.count("\n") if self._verbatim else 0
        return (_SPACE, _LINE, _PARAGRAPH)[min(line_ends, 2)] if white else _NO_GAP


def _running_on(end: str, rest: str) -> str:
    """The seam across a display, which is a space if the sentence plainly goes on."""
    last = end.rstrip()
    return f"{last} " if last and rest[0].islower() and not ends_in_stop(last) else end


def _gap_around(role: Role) -> int:
    """The gap that an element in this role needs on each side."""
    if isinstance(role, HeadingRole):
        return _PARAGRAPH
    return _GAP_AROUND.get(role.flow if isinstance(role, Omitted) else role, _NO_GAP)


def is_initial(text: str) -> bool:
    """Whether a text is one capital letter, perhaps after a quotation mark."""
    return text.isupper() and bool(_INITIAL.fullmatch(text))


def each(names: str, value: T) -> dict[str, T]:
    """A mapping from each of the space-separated `names` to `value`."""
    return dict.fromkeys(names.split(), value)
