"""The role of each element of an HTML page, by its tag, its classes and its EPUB and ARIA terms."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.formats.html.article import BLOCKS, UNSEEN, Article
from sudmad_bench.text.formats.html.hiding import is_hidden
from sudmad_bench.text.markup import (
    ONE_LETTER_WORDS,
    ExtractBuilder,
    Flow,
    HeadingRole,
    Omitted,
    Role,
    each,
    is_initial,
)
from sudmad_bench.text.tables import role_of_table
from sudmad_bench.text.trees import Element, short_text, text_before

_FLOWS = {
    **dict.fromkeys(BLOCKS, Flow.PARAGRAPH),
    **dict.fromkeys(UNSEEN, Flow.NOTHING),
    "br": Flow.BREAK,
    "pre": Flow.VERBATIM,
    "blockquote": Flow.QUOTATION,
}
_TAG_KINDS = {
    **each("nav button select textarea noscript iframe video audio", NonProse.NAVIGATION),
    **each("figcaption caption svg", NonProse.CAPTIONS),
    **each("math m:math mml:math mjx-container case", NonProse.CODE),
    "aside": NonProse.NOTES,
    "del": NonProse.DELETED,
}
# EPUB's and ARIA's terms, and the classes that common publishers and converters use for the same.
_TERM_KINDS = {
    **each("footnote footnotes endnote endnotes rearnote rearnotes", NonProse.NOTES),
    **each("sidenote marginnote transnote tnote ltx_note", NonProse.NOTES),
    **each("bibliography biblioentry references ref-list reflist", NonProse.REFERENCES),
    **each("csl-bib-body csl-entry thebibliography ltx_bibliography", NonProse.REFERENCES),
    **each("biblioref ltx_cite", NonProse.CITATIONS),
    **each("math katex mathjax mathjax_preview mwe-math-element equation", NonProse.CODE),
    **each("ltx_equation ltx_equationgroup ltx_listing sourcecode programlisting", NonProse.CODE),
    **each("pagebreak pagenum pageno", NonProse.FURNITURE),
    **each("linenum lnum", NonProse.LINE_NUMBERS),
    **each("toc landmarks page-list loi lot navigation", NonProse.NAVIGATION),
    **each("mw-editsection headerlink backlink", NonProse.NAVIGATION),
    **each(
        "cover titlepage halftitlepage copyright-page imprint colophon dramatis-personae",
        NonProse.FRONT_AND_BACK,
    ),
    **each("speaker persona", NonProse.SPEAKERS),
    **each("stage stage-direction stagedir", NonProse.STAGE),
    **each("caption wp-caption-text thumbcaption", NonProse.CAPTIONS),
    "pg-boilerplate": NonProse.GUTENBERG,
}
_LONGEST_VALUE = 1000
_STATED = ("epub:type", "epub-type", "role")
_MARK_TERMS = {"noteref", "fnanchor", "footnote-ref", "footnote-reference", "footnote"}
_SPACED_KINDS = (NonProse.SPEAKERS, NonProse.STAGE, NonProse.CODE)
_CODE_TERM = re.compile(r"code|highlight|prettyprint|lang(?:uage)?-|brush|literal-block|screen|src")
_VERSE_LINE = re.compile(r"line|verse|i\d+|indent\d+")
_HEADING = re.compile(r"h[1-6]")
_NOTE_MARK = re.compile(r"[\[({]?(?:\d{1,4}(?:[,\u2013-] ?\d{1,4})*|[*†‡§]+)[\])}]?|\[[A-Za-z]\]")
_NAMED_MARK = re.compile(r"\W*(?:[^\W\d]{1,8}\.? ?\d+|\d*[^\W\d]?|[ivxl]+)\W*")
_DROP_CAPITAL = re.compile(r"drop-?_?cap|initial|lettrine")


class HtmlRoles:
    """Gives each element of a page its role, and tells `builder` of sections and pages."""

    def __init__(
        self,
        builder: ExtractBuilder,
        hidden: Collection[str],
        contents: Mapping[str, tuple[str, int]],
        article: Article | None = None,
    ) -> None:
        self._builder, self._hidden, self._contents = builder, hidden, contents
        self._parent_terms = lru_cache(64)(_terms)
        self._article = article or Article(set(), set())

    def role(self, element: Element) -> Role:
        """The role of the element that the reading has reached."""
        tag = element.tag
        flow = _FLOWS.get(tag, Flow.INLINE)
        if flow is Flow.NOTHING:
            return flow
        if (anchor := element.get("id") or element.get("name")) in self._contents:
            self._builder.begin_section(*self._contents[anchor])
        terms = _terms(element)
        if (kind := self._non_prose(element, terms)) is not None:
            if kind is NonProse.FURNITURE and (label := _page_label(element)):
                self._builder.begin_page(label)
            if kind is NonProse.CODE and ("display" in terms or element.get("display") == "block"):
                flow = Flow.PARAGRAPH
            elif flow is Flow.PARAGRAPH and kind is not NonProse.CODE and _interrupts(element):
                flow = Flow.INLINE
                element.tail = f" {element.tail}"
            spaced = flow is Flow.INLINE and kind in _SPACED_KINDS
            return Omitted(kind, Flow.SPACED if spaced else flow)
        if (tag == "figure" or _floats(element, flow)) and _interrupts(element):
            element.tail = f" {element.tail}"
            return Flow.ASIDE
        if _HEADING.fullmatch(tag):
            return HeadingRole(int(tag[1]))
        if _parent_tag(element) == "hgroup":
            return HeadingRole(6)
        if tag == "table" and not (terms & {"presentation", "none"} or _is_drama(element)):
            return role_of_table(element)
        if tag == "img":
            return _picture(element, self._builder)
        if any(map(_DROP_CAPITAL.match, terms)) and is_initial(letter := short_text(element) or ""):
            if flow is Flow.PARAGRAPH:
                self._builder.add_initial(letter)
                return Flow.NOTHING
            if element.tail and letter[-1] not in ONE_LETTER_WORDS and "initial" not in terms:
                element.tail = element.tail.lstrip()
        if tag in ("article", "section") or (tag == "div" and "chapter" in terms):
            self._builder.begin_section(level=6)
        elif any(map(_VERSE_LINE.fullmatch, terms)) and "stanza" in self._parent_terms(
            element.getparent()
        ):
            return Flow.INLINE if element.find("br") is not None else Flow.LINE
        return flow

    def _non_prose(self, element: Element, terms: set[str]) -> NonProse | None:
        """The kind of text that an element holds, or None if it is prose."""
        tag = element.tag
        if element in self._article.holders:
            return None
        is_marked = bool(terms & _MARK_TERMS) and tag not in BLOCKS
        if (is_marked or tag in ("a", "sup")) and _is_note_mark(element, is_marked):
            return NonProse.NOTE_MARKS
        if terms and (kind := _kind_by_terms(element, terms)):
            return kind
        if is_hidden(element, self._hidden):
            return NonProse.HIDDEN
        if element in self._article.surroundings:
            return NonProse.NAVIGATION if tag == "nav" else NonProse.SURROUNDINGS
        if tag == "pre" and _is_code(element, terms | self._parent_terms(element.getparent())):
            return NonProse.CODE
        if tag == "a" and _is_entry_of_contents(element):
            return NonProse.NAVIGATION
        return _TAG_KINDS.get(tag)


def _kind_by_terms(element: Element, terms: set[str]) -> NonProse | None:
    """The kind of text that an element's classes and terms say it holds, if it is not prose."""
    tag = element.tag
    # The classes of these describe a layout, or what a link leads to, and not their own text.
    if tag in ("html", "body") or (tag == "a" and re.search(r"\w\w\w", element.text or "")):
        terms = _terms(element, _STATED) | (terms & {"pagenum", "pageno", "linenum"})
    if "index" in terms and "index" in _terms(element, _STATED):
        return NonProse.NAVIGATION
    if "citation" in terms and tag not in BLOCKS:  # In French, the word means a quotation.
        is_cited = element.get("data-cites") or re.search(r"[\d@]", short_text(element) or "0")
        return NonProse.CITATIONS if is_cited else None
    for term in sorted(terms & _TERM_KINDS.keys()):
        if term == "reflist" or (term == "references" and tag == "ol"):  # MediaWiki's footnotes.
            return NonProse.NOTES
        # A persona is also a name that a speech mentions.
        if term != "persona" or tag in ("td", "th", "dt"):
            return _TERM_KINDS[term]
    return None


def _terms(element: Element | None, keys: Collection[str] = ("class", *_STATED)) -> set[str]:
    """The element's classes and its EPUB and ARIA terms, without their prefixes."""
    if element is None or not element.attrib:
        return set()
    words = (
        " ".join(value[:_LONGEST_VALUE] for key, value in element.items() if key in keys)
        .lower()
        .split()
    )
    return {word.rpartition(":")[2].removeprefix("doc-") for word in words}


def _parent_tag(element: Element) -> str:
    """The tag of the element's parent, or an empty string for the root."""
    parent = element.getparent()
    return "" if parent is None else parent.tag


def _floats(element: Element, flow: Flow) -> bool:
    """Whether an element is a box that its own style sets beside the text."""
    return flow is Flow.PARAGRAPH and "float:" in element.get("style", "")


def _interrupts(block: Element) -> bool:
    """Whether a block, such as a figure or a note, stands in the middle of a sentence."""
    return bool(text_before(block).strip()) and (block.tail or "").lstrip()[:1].islower()


def _is_note_mark(element: Element, is_marked: bool) -> bool:
    """Whether this is a raised number after punctuation, or a raised or bracketed link.

    If its class `is_marked` as a note's, it may also be a letter, but never words of the sentence.
    """
    text = short_text(element)
    if not text or len(text) > 20 or element.getparent() is None:
        return False
    is_attached = not text_before(element)[-1:].isspace()
    if not _NOTE_MARK.fullmatch(text):
        is_raised = element.tag == "sup" and element.find("a") is not None
        is_apart = is_attached or not text[0].isalnum()
        return (is_marked or is_raised) and is_apart and bool(_NAMED_MARK.fullmatch(text))
    if is_marked:
        return True
    if element.tag == "a":
        is_set_off = text[0] in "[{*†‡" or (is_attached and not text[0].isdigit())
        return "#" in element.get("href", "") and (is_set_off or element.find("sup") is not None)
    is_in_word = text_before(element)[-1:].isalnum() or (element.tail or "")[:1].isalpha()
    return element.find("a") is not None or (not is_in_word or text[0] == "[")


def _is_entry_of_contents(link: Element) -> bool:
    """Whether a link leads within the book, and has a paragraph or a cell to itself."""
    parent, target = link.getparent(), link.get("href", "")
    if "#" not in target or ":" in target or _parent_tag(link) not in ("p", "li", "td"):
        return False
    is_alone = link.getprevious() is None and link.getnext() is None
    return is_alone and not f"{parent.text or ''}{link.tail or ''}".strip()


def _is_code(block: Element, terms: set[str]) -> bool:
    """Whether preformatted text is marked as code, by a child or by these terms."""
    if block.find("code") is not None:
        return True
    return any(map(_CODE_TERM.match, terms))


def _is_drama(table: Element) -> bool:
    """Whether a table sets out speeches, as its first cells show by naming a speaker."""
    cells = zip(range(12), table.iter("td", "th"), strict=False)
    return any(_terms(cell) & {"persona", "speaker"} for _, cell in cells)


def _picture(image: Element, builder: ExtractBuilder) -> Role:
    """The role of a picture. One of a drop capital is given its letter as text."""
    letter, rest = image.get("alt", "").strip(), image.tail
    if not rest and _parent_tag(image) == "span":
        rest = image.getparent().tail
    opens = is_initial(letter) and not text_before(image).strip()
    if opens and rest and rest.strip() and rest[0] != letter[-1]:  # Some books repeat the letter.
        image.text = letter
        return Flow.INLINE
    if opens and not (rest or "").strip():
        builder.mend(lambda end, following: end + letter * following[0].islower())
    return Flow.SPACED


def _page_label(element: Element) -> str:
    """The page number that a page-break element gives, or an empty string."""
    text = element.get("title") or element.get("aria-label") or short_text(element) or ""
    return next(reversed(re.findall(r"\b(?:\d+|[ivxlc]+)\b", text)), "")
