"""Word's .docx, Transitional or Strict, with tracked changes accepted."""

import email
import posixpath
import re
from collections import Counter
from contextlib import suppress

from sudmad_bench.text.archive import SIGNATURE, Archive, open_archive
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.files import decode_bytes
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.formats.html import add_page
from sudmad_bench.text.formats.word.roles import WordRoles, text_of
from sudmad_bench.text.formats.word.tidying import (
    attach_notes,
    join_paragraphs,
    mark_fields,
    move_frames_aside,
)
from sudmad_bench.text.markup import ExtractBuilder, Flow, Role, each
from sudmad_bench.text.office import LINKED, OBJECT, unread_notices
from sudmad_bench.text.trees import Element, attribute, local_name

_NOTE_PARTS = ("footnotes", "endnotes", "comments")
_PART_KINDS = {**each("header footer", NonProse.FURNITURE), "diagramData": NonProse.CAPTIONS}
_FORMULA = re.compile(r"equation|mathtype|dsmt|\.math", re.IGNORECASE)
_MIME = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*+(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?MIME-Version:")
_UNREAD = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{\\rtf|\xd0\xcf\x11\xe0")
_OTHER_PART = "embedded parts in RTF or another format"


def recognises(archive: Archive, suffix: str) -> bool:
    """Whether an archive is a Word document."""
    return archive.has_prefix("word/") and not archive.open_document


def read(archive: Archive, source: str, keep: Kept) -> Extract:
    """The text of the document's body, with the parts that are embedded in it."""
    builder, unread = ExtractBuilder(keep), Counter[str]()
    _WordDocument(archive, builder, unread).add()
    return builder.build(unread_notices(unread))


class _WordDocument:
    """Appends one document to `builder`, and counts in `unread` the parts that it cannot read."""

    def __init__(self, archive: Archive, builder: ExtractBuilder, unread: Counter[str]) -> None:
        self._archive, self._builder, self._unread = archive, builder, unread
        self._main = dict(self._related("").values()).get("officeDocument", "word/document.xml")
        self._parts = self._related(self._main)
        styles = (s for part in self._roots("styles") for s in part.iter("{*}style"))
        self._roles = WordRoles({attribute(style, "styleId"): style for style in styles})

    def add(self) -> None:
        """Append the body, and count the text that stands outside it."""
        document = self._archive.xml(self._main)
        attach_notes(document, [note for part in self._roots(*_NOTE_PARTS) for note in part])
        mark_fields(document)
        join_paragraphs(document)
        move_frames_aside(document)
        self._builder.add(document, self._role, text_of)
        for name, kind in _PART_KINDS.items():
            for part in self._roots(name):
                self._builder.omit(kind, text_of(part))

    def _role(self, element: Element) -> Role:
        """The role of an element. One that stands for another file is read or counted here."""
        name = local_name(element.tag)
        if name == "altChunk":
            self._add_part(self._parts.get(attribute(element, "id"), ("", ""))[1])
            return Flow.PARAGRAPH
        if name == "subDoc":
            self._unread[LINKED] += 1
        elif name in ("OLEObject", "objectEmbed", "objectLink"):
            if _FORMULA.search(attribute(element, "ProgID") or attribute(element, "progId")):
                self._builder.left_out[NonProse.CODE] += 1  # It has no text, even to keep.
            else:
                self._unread[OBJECT] += 1
        return self._roles.role(element)

    def _add_part(self, name: str) -> None:
        """Append a part that Word converts on opening: a document, a web page or plain text."""
        data, source = self._archive.read(name) if name else b"", self._archive.source
        if data.startswith(SIGNATURE):
            with open_archive(data, source, ".docx", self._archive) as inner:
                if recognises(inner, ""):
                    _WordDocument(inner, self._builder, self._unread).add()
                    return
        elif page := _page_in_mime(data, source):
            add_page(self._builder, page, source)
            return
        elif data and not (_MIME.match(data[:10_000]) or _UNREAD.match(data)):
            text = decode_bytes(data, f"{name} in {source}").text
            if name.lower().endswith(".txt") or not re.search(r"</|/>|<(?i:p|br|html)\b", text):
                self._builder.add_paragraphs(text)
                return
            if not re.search(r"<(?:\w+:)?(?:wordDocument|package|document)\s", text[:10_000]):
                add_page(self._builder, text, source)
                return
        self._unread[_OTHER_PART] += 1

    def _roots(self, *kinds: str) -> list[Element]:
        """The root element of each of the document's parts of these kinds."""
        names = dict.fromkeys(name for kind, name in self._parts.values() if kind in kinds)
        return [self._archive.xml(name) for name in names]

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part in the archive that `part` refers to, by id."""
        folder, name = posixpath.split(part)
        listing, related = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        for link in self._archive.xml(listing) if listing in self._archive else ():
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            if target in self._archive:
                related[link.get("Id", target)] = link.get("Type", "").rpartition("/")[2], target
        return related


def _page_in_mime(data: bytes, source: str) -> str:
    """The web page in a MIME archive (.mht), or an empty string if the data is no such thing."""
    if _MIME.match(data[:10_000]):
        with suppress(RecursionError):
            for part in email.message_from_bytes(
                data.removeprefix(b"\xef\xbb\xbf").lstrip()
            ).walk():
                content = part.get_payload(decode=True)
                if part.get_content_type() == "text/html" and isinstance(content, bytes):
                    return decode_bytes(content, source, declared=part.get_content_charset()).text
    return ""


FORMAT = FileFormat(".docx", (".docx",), Archive, recognises, read)
