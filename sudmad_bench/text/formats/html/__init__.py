"""HTML pages, and the XHTML in an EPUB."""

from collections.abc import Collection, Mapping

from sudmad_bench.text.extract import Extract, Kept
from sudmad_bench.text.formats import XML_SUFFIXES, FileFormat, xml_opening
from sudmad_bench.text.formats.html.article import find_article
from sudmad_bench.text.formats.html.hiding import hiding_selectors
from sudmad_bench.text.formats.html.roles import HtmlRoles
from sudmad_bench.text.markup import ExtractBuilder
from sudmad_bench.text.trees import Element, parse_html

_SUFFIXES = (".html", ".htm", ".xhtml")
_FIRST_TAGS = {"html", "head", "body", "meta", "title", "p", "div", "h1", "h2", "section", "main"}
_XHTML = "http://www.w3.org/1999/xhtml"


def recognises(text: str, suffix: str) -> bool:
    """Whether a text is a web page, or a fragment of one."""
    root, doctype, is_declared, is_closed = xml_opening(text)
    if suffix in _SUFFIXES or "html" in (root.lower().rpartition(":")[2], doctype.lower()):
        return True
    return root.lower() in _FIRST_TAGS and not is_declared and (is_closed or suffix in XML_SUFFIXES)


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of a page, without what its site puts around it."""
    builder, root = ExtractBuilder(keep), _parse(text, source)
    hidden = _own_hiding(root)
    builder.add(root, HtmlRoles(builder, hidden, {}, find_article(root, hidden)).role)
    return builder.build()


def add_page(builder: ExtractBuilder, text: str, source: str) -> None:
    """Append to `builder` the text of a page that belongs to no site."""
    add_tree(builder, _parse(text, source))


def add_tree(
    builder: ExtractBuilder,
    root: Element,
    hidden: Collection[str] = (),
    contents: Mapping[str, tuple[str, int]] | None = None,
) -> None:
    """Append to `builder` the text of a parsed page that belongs to no site.

    `hidden` holds CSS selectors, and `contents` the title and level of the section that an id
    begins.
    """
    own = _own_hiding(root)
    builder.add(root, HtmlRoles(builder, {*hidden, *own} if own else hidden, contents or {}).role)


def _parse(text: str, source: str) -> Element:
    """A page's root element, parsed as XML if the page says that it is XHTML."""
    says_so = xml_opening(text).is_declared or _XHTML in text[:2000]
    return parse_html(text, source, is_xhtml=says_so or source.lower().endswith(".xhtml"))


def _own_hiding(root: Element) -> set[str]:
    """The selectors that a page's own style sheets hide."""
    return hiding_selectors("".join(style.text or "" for style in root.iter("style")))


FORMAT = FileFormat("HTML", _SUFFIXES, str, recognises, read, xml_roots=("html",))
