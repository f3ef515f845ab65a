"""Parsing XML and HTML into trees of elements, within limits and with no outside file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from html.entities import html5
from itertools import islice
from typing import TypeAlias

from lxml import etree

from sudmad_bench.errors import InputError

Element: TypeAlias = etree._Element

MAX_MARKUP_BYTES = 100_000_000
"""The most markup in one document, with all its parts unpacked. Pictures do not count."""
MAX_NODES = 5_000_000
"""The most elements and attributes in one document. Each takes up to 250 bytes of memory."""

_AMPLIFICATION = 5  # libxml2 lets a file's own entities make it this many times as long.
_ENTITY_WITH_TAGS = re.compile(
    rb"""<!ENTITY[^"'<>]*+(?:"[^"]*?|'[^']*?)(?:<|&#0*+(?:60|38);|&#x0*+(?:3[cC]|26);)"""
)
_ENTITY = re.compile(r"&(\w+;)")
_OUTSIDE_DECLARATIONS = re.compile(r"<!ENTITY\s++%\s++([\w.-]++)\s++(?:PUBLIC|SYSTEM)")
_PARAMETER = re.compile(r"%([\w.-]++);")
_EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]++)([^<>]*+)(?<=/)>", re.IGNORECASE)
# libxml2 would drop whatever follows these, which a browser shows.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


class Allowance:
    """Adds up the markup of one document, and refuses too much before it is parsed."""

    def __init__(self, source: str) -> None:
        self._source, self._bytes, self._nodes = source, 0, 0

    def spend_bytes(self, size: int) -> None:
        """Count `size` more bytes."""
        self._bytes += size
        if self._bytes > MAX_MARKUP_BYTES:
            raise self._refusal(f"{MAX_MARKUP_BYTES // 10**6} MB of text and markup, unpacked")

    def spend_nodes(self, data: bytes) -> None:
        """Count the elements and attributes that `data` can hold, and what its entities can add."""
        self._nodes += data.count(b"<") - data.count(b"</") + data.count(b"=")
        if b"<!ENTITY" in data:
            self.spend_bytes((_AMPLIFICATION - 1) * len(data))
            if _ENTITY_WITH_TAGS.search(data):
                self._nodes += _AMPLIFICATION * len(data) // len("<a/>")
        if self._nodes > MAX_NODES:
            raise self._refusal(f"{MAX_NODES:,} elements and attributes")

    def _refusal(self, limit: str) -> InputError:
        """The error for a document that is over a limit."""
        return InputError(
            f"{self._source} holds more than the limit of {limit}. Divide it into smaller files,"
            " or save it as plain text."
        )


class _NothingOutside(etree.Resolver):
    """Answers every request for an outside file with an empty one.

    With `collect_ids` off, libxml2 asks for an outside DTD even though `load_dtd` is off.
    """

    def resolve(self, url: str, public_id: str, context: object) -> object:
        """An empty document, whichever one was asked for."""
        return self.resolve_string("", context)


def parse_xml(text: str, source: str) -> Element:
    """The root element. Only the file's own entities and HTML's are expanded."""
    # Older files take &mdash; and its like from a DTD, which is never fetched.
    own = {"amp", "lt", "gt", "quot", "apos", *re.findall(r"<!ENTITY\s+(\w+)", text)}
    text = _ENTITY.sub(lambda found: found[0] if found[1][:-1] in own else _numeric(found), text)
    if outside := set(_OUTSIDE_DECLARATIONS.findall(text)):
        text = _PARAMETER.sub(lambda found: "" if found[1] in outside else found[0], text)
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,  # An xml:id that is used twice does the text no harm.
    )
    parser.resolvers.add(_NothingOutside())
    try:
        return etree.fromstring(_within_limits(text.lstrip(), source), parser)
    except etree.XMLSyntaxError as error:
        advice = " Entities that are defined in other files are never read."
        raise InputError(
            f"{source} is not readable XML ({_cause(error.msg)}).{advice * ('ntity' in error.msg)}"
            " Correct it, or save it as plain text."
        ) from error


def parse_html(text: str, source: str, *, is_xhtml: bool = False) -> Element:
    """A page's root element, with plain tags. XHTML that is not well formed is mended as HTML."""
    if is_xhtml:
        with suppress(InputError):
            return _without_namespaces(parse_xml(text, source))
        text = _SELF_CLOSED.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", text)
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    markup = _within_limits(_EARLY_END.sub("", text).replace("\0", ""), source)
    root = etree.fromstring(markup or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():  # The rest of the page would be missing.
        raise InputError(
            f"{source} is not readable HTML ({_cause(fatal[0].message)}). Save it as plain text."
        )
    return etree.Element("html") if root is None else root


@lru_cache(maxsize=4096)
def local_name(tag: str) -> str:
    """A tag or an attribute's name without its namespace."""
    return tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """An attribute's value in whichever namespace, or an empty string."""
    items: Sequence[tuple[str, str]] = () if element is None else element.items()
    return next((value for key, value in items if local_name(key) == name), "")


def all_text(element: Element) -> str:
    """The text within an element, with a space for each tag."""
    return " ".join(element.itertext())


def short_text(element: Element) -> str | None:
    """The text within an element that holds only a few others, and None for any larger one."""
    is_large = len(element) and next(islice(element.iter(), 12, None), None) is not None
    return None if is_large else "".join(element.itertext()).strip()


def text_before(element: Element) -> str:
    """The text between an element's start and the tag before it."""
    if (previous := element.getprevious()) is not None:
        return previous.tail or ""
    parent = element.getparent()
    return "" if parent is None else parent.text or ""


def _within_limits(text: str, source: str) -> bytes:
    """A text as UTF-8, or an `InputError` if its tree would be too large."""
    allowance, data = Allowance(source), text.encode(errors="replace")
    allowance.spend_bytes(len(data))
    allowance.spend_nodes(data)
    return data


def _cause(message: str) -> str:
    """One of libxml2's messages, without its advice to programmers."""
    if depth := re.search(r"Excessive depth in document: (\d+)", message):
        return f"its elements are nested deeper than the limit of {depth[1]}"
    if message.startswith("unknown error"):
        return "there is too little memory for it"
    return re.sub(r",? (?:use|try) XML_PARSE_HUGE(?: option)?\s*", "", message).strip()


def _numeric(entity: re.Match[str]) -> str:
    """An HTML entity as numeric references. An unknown one is left as it is."""
    return "".join(f"&#{ord(sign)};" for sign in html5.get(entity[1], "")) or entity[0]


def _without_namespaces(root: Element) -> Element:
    """An XHTML tree, changed to have the names that the HTML parser gives."""
    for element in root.iter():
        element.tag = local_name(element.tag).lower()
        if terms := element.get(_EPUB_TYPE):
            element.set("epub-type", terms)
    return root
