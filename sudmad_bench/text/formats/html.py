"""HTML pages, and the XHTML in an EPUB."""

import re
from collections.abc import Collection, Mapping

from lxml import etree

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Aside, Extract
from sudmad_bench.text.formats.markup import Draft, Element, Flow, Omitted, Role, Title


def _each(names: str, value: Aside) -> dict[str, Aside]:
    return dict.fromkeys(names.split(), value)


_BLOCKS = """
    address article aside blockquote body caption center dd details div dl dt fieldset figcaption
    figure footer form header hgroup hr li main nav ol p section summary table td th tr ul
"""
_FLOWS = {
    **dict.fromkeys(_BLOCKS.split(), Flow.PARAGRAPH),
    **dict.fromkeys(("head", "title", "script", "style", "template", "rt", "rp"), Flow.NOTHING),
    "br": Flow.BREAK,
    "pre": Flow.VERBATIM,
}
_TAG_ASIDES = {
    **_each("nav button select textarea noscript iframe", Aside.NAVIGATION),
    **_each("figcaption caption svg", Aside.CAPTIONS),
    "aside": Aside.NOTES,
    "del": Aside.DELETED,
    "math": Aside.CODE,
}
# EPUB's and ARIA's terms, and the classes that Project Gutenberg and Wikisource use for the same.
_TERM_ASIDES = {
    **_each("footnote footnotes endnote endnotes rearnote rearnotes", Aside.NOTES),
    **_each("sidenote transnote tnote references", Aside.NOTES),
    **_each("noteref fnanchor footnote-ref reference", Aside.NOTE_MARKS),
    **_each("pagebreak pagenum pageno", Aside.FURNITURE),
    **_each("linenum lnum", Aside.LINE_NUMBERS),
    **_each("toc landmarks page-list loi navigation mw-editsection", Aside.NAVIGATION),
    **_each(
        "cover titlepage halftitlepage copyright-page imprint colophon dramatis-personae",
        Aside.FRONT_AND_BACK,
    ),
    **_each("speaker persona", Aside.SPEAKERS),
    **_each("stage stage-direction stagedir", Aside.STAGE),
    "caption": Aside.CAPTIONS,
    "pg-boilerplate": Aside.GUTENBERG,
}
_VERSE_LINE = re.compile(r"line|verse|i\d+|indent\d+")
_HEADING = re.compile(r"h[1-6]")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOTE_MARK = re.compile(r"[\[({]?(?:\d{1,4}|[*†‡]+)[\])}]?|\[[A-Za-z]\]")
# libxml2 would drop whatever follows these, which a browser shows.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def read(text: str, source: str) -> Extract:
    draft = Draft()
    add_page(draft, text, source)
    return draft.finished()


def add_page(
    draft: Draft,
    text: str,
    source: str,
    hidden: Collection[str] = (),
    contents: Mapping[str, tuple[str, int]] | None = None,
) -> None:
    """`hidden` holds CSS selectors, and `contents` the title and level that an id begins."""
    root = parse_html(text, source)
    styles = "".join(style.text or "" for style in root.iter("style"))
    page = _Page(draft, {*hidden, *hiding_selectors(styles)}, contents or {}, root.find(".//main"))
    draft.add(root, page.role)


def parse_html(text: str, source: str) -> Element:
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


class _Page:
    def __init__(
        self,
        draft: Draft,
        hidden: set[str],
        contents: Mapping[str, tuple[str, int]],
        main: Element | None,
    ) -> None:
        self.draft, self.hidden, self.contents, self.main = draft, hidden, contents, main
        self.around_main = set() if main is None else set(main.iterancestors())

    def role(self, element: Element) -> Role:
        tag = element.tag
        flow = _FLOWS.get(tag, Flow.INLINE)
        if flow is Flow.NOTHING:
            return flow
        if (anchor := element.get("id") or element.get("name")) in self.contents:
            self.draft.begin_section(*self.contents[anchor])
        terms = _terms(element)
        if (aside := self._aside(element, terms)) is not None:
            if aside is Aside.FURNITURE and (label := _page_label(element)):
                self.draft.begin_page(label)
            spaced = flow is Flow.INLINE and aside in (Aside.SPEAKERS, Aside.STAGE)
            return Omitted(aside, Flow.SPACED if spaced else flow)
        if _HEADING.fullmatch(tag):
            return Title(int(tag[1]))
        if _parent_tag(element) == "hgroup":
            return Title(6)
        if tag in ("article", "section") or (tag == "div" and "chapter" in terms):
            self.draft.begin_section(level=6)
        elif any(map(_VERSE_LINE.fullmatch, terms)) and "stanza" in _terms(element.getparent()):
            return Flow.INLINE if element.find("br") is not None else Flow.LINE
        return flow

    def _aside(self, element: Element, terms: set[str]) -> Aside | None:
        tag = element.tag
        if element is self.main or element in self.around_main:
            return None
        if element.getparent() in self.around_main:
            return Aside.NAVIGATION
        if tag in ("html", "body"):  # Their classes describe a page's layout, not its text.
            terms = _terms(element, ("epub:type",))
        for term in sorted(terms & _TERM_ASIDES.keys()):
            # A persona is also a name that a speech mentions.
            if term != "persona" or tag in ("td", "th", "dt"):
                return _TERM_ASIDES[term]
        if element.attrib and self._is_hidden(element):
            return Aside.HIDDEN
        if tag in ("header", "footer") and _parent_tag(element) == "body":
            return None if element.xpath(".//h1|.//h2") else Aside.NAVIGATION
        if tag == "pre" and element.find("code") is not None:
            return Aside.CODE
        if tag in ("a", "sup") and _is_note_mark(element):
            return Aside.NOTE_MARKS
        if tag == "a" and _is_entry_of_contents(element):
            return Aside.NAVIGATION
        return _TAG_ASIDES.get(tag)

    def _is_hidden(self, element: Element) -> bool:
        if element.get("hidden") is not None or _HIDING.search(element.get("style", "")):
            return True
        names = [f".{name}" for name in element.get("class", "").split()]
        names.append(f"#{element.get('id')}")
        return any(name in self.hidden or element.tag + name in self.hidden for name in names)


def _terms(
    element: Element | None, keys: Collection[str] = ("class", "epub:type", "role")
) -> set[str]:
    if element is None or not element.attrib:
        return set()
    words = " ".join(element.get(key, "") for key in keys).lower().split()
    return {word.rpartition(":")[2].removeprefix("doc-") for word in words}


def _parent_tag(element: Element) -> str:
    parent = element.getparent()
    return "" if parent is None else parent.tag


def _is_note_mark(element: Element) -> bool:
    """A raised number after punctuation, or a link that is a raised or bracketed number."""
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
    """A link to a place in the same book, with a paragraph or a cell to itself."""
    parent, target = link.getparent(), link.get("href", "")
    is_alone = len(parent) == 1 and not f"{parent.text or ''}{link.tail or ''}".strip()
    return is_alone and parent.tag in ("p", "li", "td") and "#" in target and ":" not in target


def _page_label(element: Element) -> str:
    text = element.get("title") or element.get("aria-label") or "".join(element.itertext())
    return next(reversed(re.findall(r"\b(?:\d+|[ivxlc]+)\b", text)), "")
