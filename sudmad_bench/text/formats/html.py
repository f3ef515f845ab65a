"""HTML pages, and the XHTML in an EPUB."""

import re
from collections.abc import Collection, Mapping

from lxml import etree

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats import XML_SUFFIXES, FileFormat, xml_opening
from sudmad_bench.text.markup import Element, ExtractBuilder, Flow, HeadingRole, Omitted, Role, each

_SUFFIXES = (".html", ".htm", ".xhtml")
_FIRST_TAGS = {"html", "head", "body", "meta", "title", "p", "div", "h1", "h2", "section", "main"}
_BLOCKS = """
    address article aside body caption center dd details div dl dt fieldset figcaption
    figure footer form header hgroup hr li main nav ol p section summary table td th tr ul
"""
_FLOWS = {
    **each(_BLOCKS, Flow.PARAGRAPH),
    **each("head title script style template rt rp", Flow.NOTHING),
    "br": Flow.BREAK,
    "pre": Flow.VERBATIM,
    "blockquote": Flow.QUOTATION,
}
_TAG_KINDS = {
    **each("nav button select textarea noscript iframe", NonProse.NAVIGATION),
    **each("figcaption caption svg", NonProse.CAPTIONS),
    "aside": NonProse.NOTES,
    "del": NonProse.DELETED,
    "math": NonProse.CODE,
}
# EPUB's and ARIA's terms, and the classes that Project Gutenberg and Wikisource use for the same.
_TERM_KINDS = {
    **each("footnote footnotes endnote endnotes rearnote rearnotes", NonProse.NOTES),
    **each("sidenote transnote tnote references", NonProse.NOTES),
    **each("noteref fnanchor footnote-ref reference", NonProse.NOTE_MARKS),
    **each("pagebreak pagenum pageno", NonProse.FURNITURE),
    **each("linenum lnum", NonProse.LINE_NUMBERS),
    **each("toc landmarks page-list loi navigation mw-editsection", NonProse.NAVIGATION),
    **each(
        "cover titlepage halftitlepage copyright-page imprint colophon dramatis-personae",
        NonProse.FRONT_AND_BACK,
    ),
    **each("speaker persona", NonProse.SPEAKERS),
    **each("stage stage-direction stagedir", NonProse.STAGE),
    "caption": NonProse.CAPTIONS,
    "pg-boilerplate": NonProse.GUTENBERG,
}
_VERSE_LINE = re.compile(r"line|verse|i\d+|indent\d+")
_HEADING = re.compile(r"h[1-6]")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOTE_MARK = re.compile(r"[\[({]?(?:\d{1,4}|[*†‡]+)[\])}]?|\[[A-Za-z]\]")
# libxml2 would drop whatever follows these, which a browser shows.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def recognises(text: str, suffix: str) -> bool:
    """Whether a text is a web page, or a fragment of one."""
    root, doctype, is_declared, is_closed = xml_opening(text)
    if suffix in _SUFFIXES or "html" in (root.lower(), doctype.lower()):
        return True
    return root.lower() in _FIRST_TAGS and not is_declared and (is_closed or suffix in XML_SUFFIXES)


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of a page."""
    builder = ExtractBuilder(keep)
    add_page(builder, text, source)
    return builder.build()


def add_page(
    builder: ExtractBuilder,
    text: str,
    source: str,
    hidden: Collection[str] = (),
    contents: Mapping[str, tuple[str, int]] | None = None,
) -> None:
    """Append a page's text to `builder`.

    `hidden` holds CSS selectors, and `contents` the title and level of the section that an id
    begins.
    """
    root = parse_html(text, source)
    styles = "".join(style.text or "" for style in root.iter("style"))
    hiding = {*hidden, *hiding_selectors(styles)}
    builder.add(root, _HtmlRoles(builder, hiding, contents or {}, root.find(".//main")).role)


def parse_html(text: str, source: str) -> Element:
    """A page's root element, with its mistakes mended as far as libxml2 can."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    markup = _EARLY_END.sub("", text).replace("\0", "")
    root = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():  # The rest of the page would be missing.
        raise InputError(
            f"{source} is not readable HTML ({fatal[0].message.strip()}). Save it as plain text."
        )
    return etree.Element("html") if root is None else root


def hiding_selectors(css: str) -> set[str]:
    """The selectors of the rules that hide text always, and not only in print or on a phone."""
    selectors: set[str] = set()
    depth, opened = 0, ""
    pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css))
    for before, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{" and not depth:
            opened = before.rpartition(";")[2]
        elif brace == "}" and depth == 1 and _HIDING.search(before):
            selectors.update(selector.strip() for selector in opened.split(","))
        depth = max(0, depth + (1 if brace == "{" else -1))
    return selectors


class _HtmlRoles:
    """Gives each element of a page its role, and tells `builder` of sections and pages."""

    def __init__(
        self,
        builder: ExtractBuilder,
        hidden: set[str],
        contents: Mapping[str, tuple[str, int]],
        main: Element | None,
    ) -> None:
        self.builder, self.hidden, self.contents, self.main = builder, hidden, contents, main
        self.around_main = set() if main is None else set(main.iterancestors())

    def role(self, element: Element) -> Role:
        """The role of the element that the reading has reached."""
        tag = element.tag
        flow = _FLOWS.get(tag, Flow.INLINE)
        if flow is Flow.NOTHING:
            return flow
        if (anchor := element.get("id") or element.get("name")) in self.contents:
            self.builder.begin_section(*self.contents[anchor])
        terms = _terms(element)
        if (kind := self._non_prose(element, terms)) is not None:
            if kind is NonProse.FURNITURE and (label := _page_label(element)):
                self.builder.begin_page(label)
            spaced = flow is Flow.INLINE and kind in (NonProse.SPEAKERS, NonProse.STAGE)
            return Omitted(kind, Flow.SPACED if spaced else flow)
        if _HEADING.fullmatch(tag):
            return HeadingRole(int(tag[1]))
        if _parent_tag(element) == "hgroup":
            return HeadingRole(6)
        if tag in ("article", "section") or (tag == "div" and "chapter" in terms):
            self.builder.begin_section(level=6)
        elif any(map(_VERSE_LINE.fullmatch, terms)) and "stanza" in _terms(element.getparent()):
            return Flow.INLINE if element.find("br") is not None else Flow.LINE
        return flow

    def _non_prose(self, element: Element, terms: set[str]) -> NonProse | None:
        """The kind of text that an element holds, or None if it is prose."""
        tag = element.tag
        if element is self.main or element in self.around_main:
            return None
        if element.getparent() in self.around_main:
            return NonProse.NAVIGATION
        if tag in ("html", "body"):  # Their classes describe a page's layout, not its text.
            terms = _terms(element, ("epub:type",))
        for term in sorted(terms & _TERM_KINDS.keys()):
            # A persona is also a name that a speech mentions.
            if term != "persona" or tag in ("td", "th", "dt"):
                return _TERM_KINDS[term]
        if element.attrib and self._is_hidden(element):
            return NonProse.HIDDEN
        if tag in ("header", "footer") and _parent_tag(element) == "body":
            return None if element.xpath(".//h1|.//h2") else NonProse.NAVIGATION
        if tag == "pre" and element.find("code") is not None:
            return NonProse.CODE
        if tag in ("a", "sup") and _is_note_mark(element):
            return NonProse.NOTE_MARKS
        if tag == "a" and _is_entry_of_contents(element):
            return NonProse.NAVIGATION
        return _TAG_KINDS.get(tag)

    def _is_hidden(self, element: Element) -> bool:
        """Whether an attribute or a style sheet hides the element."""
        if element.get("hidden") is not None or _HIDING.search(element.get("style", "")):
            return True
        names = [f".{name}" for name in element.get("class", "").split()]
        names.append(f"#{element.get('id')}")
        return any(name in self.hidden or element.tag + name in self.hidden for name in names)


def _terms(
    element: Element | None, keys: Collection[str] = ("class", "epub:type", "role")
) -> set[str]:
    """The element's classes and its EPUB and ARIA terms, without their prefixes."""
    if element is None or not element.attrib:
        return set()
    words = " ".join(element.get(key, "") for key in keys).lower().split()
    return {word.rpartition(":")[2].removeprefix("doc-") for word in words}


def _parent_tag(element: Element) -> str:
    """The tag of the element's parent, or an empty string for the root."""
    parent = element.getparent()
    return "" if parent is None else parent.tag


def _is_note_mark(element: Element) -> bool:
    """Whether this is a raised number after punctuation, or a raised or bracketed link."""
    text = "".join(element.itertext()).strip()
    if not _NOTE_MARK.fullmatch(text):
        return False
    if element.tag == "a":
        is_raised = element.find("sup") is not None
        return "#" in element.get("href", "") and (is_raised or not text.isdigit())
    previous = element.getprevious()
    before = (element.getparent().text if previous is None else previous.tail) or ""
    return element.find("a") is not None or not before[-1:].isalnum()


def _is_entry_of_contents(link: Element) -> bool:
    """Whether a link leads within the book, and has a paragraph or a cell to itself."""
    parent, target = link.getparent(), link.get("href", "")
    is_alone = len(parent) == 1 and not f"{parent.text or ''}{link.tail or ''}".strip()
    return is_alone and parent.tag in ("p", "li", "td") and "#" in target and ":" not in target


def _page_label(element: Element) -> str:
    """The page number that a page-break element gives, or an empty string."""
    text = element.get("title") or element.get("aria-label") or "".join(element.itertext())
    return next(reversed(re.findall(r"\b(?:\d+|[ivxlc]+)\b", text)), "")


FORMAT = FileFormat("HTML", _SUFFIXES, str, recognises, read, xml_roots=("html",))
