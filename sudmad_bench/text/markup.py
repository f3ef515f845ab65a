"""Turning a tree of XML or HTML elements into text. A format says what role each element plays."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import TypeAlias, TypeVar

from lxml import etree

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract, Heading, Kept, NonProse, Page

Element: TypeAlias = etree._Element
T = TypeVar("T")

_NO_GAP, _SPACE, _LINE, _PARAGRAPH = range(4)
_GAPS = ("", " ", "\n", "\n\n")
_WHITE = " \t\r\n"
_WHITE_RUN = re.compile(r"[\t\r\n][ \t\r\n]*| [ \t\r\n]+")
_STYLE_KINDS = {
    r"toc.*|contents.*|table of figures|index.*": NonProse.NAVIGATION,
    r"(?:image |table )?caption": NonProse.CAPTIONS,
    r"(?:foot|end)note(?: text)?|bibliography.*": NonProse.NOTES,
    r"author|date": NonProse.METADATA,
    r"source code": NonProse.CODE,
    r"character|speaker": NonProse.SPEAKERS,
    r"stage directions?|parenthetical": NonProse.STAGE,
}


class Flow(Enum):
    """How an element's text stands to the text around it."""

    INLINE = auto()
    SPACED = auto()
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
    Flow.LINE: _LINE,
    Flow.PARAGRAPH: _PARAGRAPH,
    Flow.VERBATIM: _PARAGRAPH,
    Flow.QUOTATION: _PARAGRAPH,
}
_WITHIN_SENTENCES = {
    NonProse.NOTE_MARKS,
    NonProse.CODE,
    NonProse.CITATIONS,
    NonProse.HIDDEN,
    NonProse.DELETED,
}
"""The inline kinds that are read in place when they are kept. The others would cut a sentence."""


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

    def add(self, root: Element, role_of: Callable[[Element], Role]) -> None:
        """Append the text under `root`, treating each element as `role_of` says."""
        asides: deque[Element] = deque()
        for _ in self._paragraphs(root, role_of(root), role_of, asides):
            while asides:
                for _ in self._paragraphs(asides.popleft(), Flow.PARAGRAPH, role_of, asides):
                    pass

    def omit(self, kind: NonProse, text: str) -> None:
        """Count `text` as left out or, if its kind is kept, append it as a paragraph."""
        if kind in self.keep:
            self._gap = _PARAGRAPH
            self._write(text)
            self._gap = _PARAGRAPH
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
        self, root: Element, first: Role, role_of: Callable[[Element], Role], asides: deque[Element]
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
                is_apart = role.flow is Flow.INLINE and role.kind not in _WITHIN_SENTENCES
                role = Flow.ASIDE if is_apart else role.flow
            open_elements.append((role, self.size, len(self._pieces)))
            if isinstance(role, Omitted):
                self.omit(role.kind, " ".join(element.itertext()))
            elif role is Flow.ASIDE:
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
            self._gap, self._joining = _NO_GAP, True
        else:
            self._verbatim += role is Flow.VERBATIM
            self._gap = max(self._gap, _gap_around(role))

    def _close(self, role: Role, start: int, first_piece: int) -> None:
        """End an element that began at offset `start`, and record a heading or a quotation."""
        if isinstance(role, HeadingRole) and self.size > start:
            written = "".join(self._pieces[first_piece:])
            begins = self.size - len(written.lstrip())
            self.headings.append(Heading(begins, self.size, " ".join(written.split()), role.level))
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
        piece = _GAPS[self._gap if self.size else _NO_GAP] + words
        self._pieces.append(piece)
        self.size += len(piece)
        self._gap, self._joining = self._gap_of(after), False

    def _gap_of(self, white: str) -> int:
        """The gap that a run of white space stands for."""
        line_ends = white.count("\n") if self._verbatim else 0
        return min(_SPACE + line_ends, _PARAGRAPH) if white else _NO_GAP


def _gap_around(role: Role) -> int:
    """The gap that an element in this role needs on each side."""
    if isinstance(role, HeadingRole):
        return _PARAGRAPH
    return _GAP_AROUND.get(role.flow if isinstance(role, Omitted) else role, _NO_GAP)


class _NothingOutside(etree.Resolver):
    """Answers every request for an outside file with an empty one.

    With `collect_ids` off, libxml2 asks for an outside DTD even though `load_dtd` is off.
    """

    def resolve(self, url: str, public_id: str, context: object) -> object:
        """An empty document, whichever one was asked for."""
        return self.resolve_string("", context)


def parse_xml(data: bytes, source: str, encoding: str | None = None) -> Element:
    """The root element. Only the file's own entities are expanded, within libxml2's limits."""
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,  # An xml:id that is used twice does the text no harm.
    )
    parser.resolvers.add(_NothingOutside())
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        outside = " Entities that are defined in other files are never read."
        raise InputError(
            f"{source} is not readable XML ({error.msg}).{outside * ('ntity' in error.msg)}"
            " Correct it, or save it as plain text."
        ) from error


@lru_cache(maxsize=4096)
def local_name(tag: str) -> str:
    """A tag or an attribute's name without its namespace."""
    return tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """An attribute's value in whichever namespace, or an empty string."""
    items: Sequence[tuple[str, str]] = () if element is None else element.items()
    return next((value for key, value in items if local_name(key) == name), "")


def role_of_style(name: str) -> Role | None:
    """The role that a word processor's style has by its name, if any.

    Word and LibreOffice store their own styles under English names, in every language.
    """
    name = name.lower().replace("_20_", " ")
    if heading := re.fullmatch(r"heading ?(\d)", name):
        return HeadingRole(int(heading[1]))
    if name in ("title", "subtitle"):
        return HeadingRole(0)
    kinds = (kind for pattern, kind in _STYLE_KINDS.items() if re.fullmatch(pattern, name))
    return next((Omitted(kind, Flow.PARAGRAPH) for kind in kinds), None)


def each(names: str, value: T) -> dict[str, T]:
    """A mapping from each of the space-separated `names` to `value`."""
    return dict.fromkeys(names.split(), value)
