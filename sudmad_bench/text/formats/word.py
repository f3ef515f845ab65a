"""Word's .docx, Transitional or Strict, with tracked changes accepted."""

import posixpath
from collections.abc import Iterator
from functools import cache

from sudmad_bench.text.archive import Archive
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.markup import (
    Element,
    ExtractBuilder,
    Flow,
    HeadingRole,
    Omitted,
    Role,
    attribute,
    each,
    local_name,
    role_of_style,
)

_ROLES: dict[str, Role] = {
    **each("br cr", Flow.BREAK),
    **each("tab ptab", Flow.SPACED),
    **each("del moveFrom", Omitted(NonProse.DELETED)),
    **each("pPr rPr trPr sdtPr sectPr Fallback rt", Flow.NOTHING),
    "oMath": Omitted(NonProse.CODE),
    "tc": Flow.PARAGRAPH,
}
_PART_KINDS = {
    **each("footnotes endnotes comments", NonProse.NOTES),
    **each("header footer", NonProse.FURNITURE),
}
_BODY_TEXT = "9"
_OFF = ("0", "false", "off")


def recognises(archive: Archive, suffix: str) -> bool:
    """Whether an archive is a Word document."""
    return archive.has_prefix("word/") and not archive.open_document


def read(archive: Archive, source: str, keep: Kept) -> Extract:
    """The text of the document's body."""
    main = dict(_related(archive, "")).get("officeDocument", "word/document.xml")
    builder, styles = ExtractBuilder(keep), {}
    for kind, part in _related(archive, main):
        if kind == "styles":
            styles = {attribute(s, "styleId"): s for s in archive.xml(part).iter("{*}style")}
        elif kind in _PART_KINDS:
            for paragraph in archive.xml(part).iter("{*}p"):
                text = "".join(paragraph.itertext("{*}t", with_tail=False))
                builder.omit(_PART_KINDS[kind], text)
    document = archive.xml(main)
    _join_at_deleted_marks(document)
    builder.add(document, _WordRoles(styles).role)
    return builder.build()


def _related(archive: Archive, part: str) -> Iterator[tuple[str, str]]:
    """The kind and name of each part in the archive that `part` refers to, once."""
    folder, name = posixpath.split(part)
    listing, seen = posixpath.join(folder, "_rels", f"{name}.rels"), set()
    for relation in archive.xml(listing) if listing in archive else ():
        target = posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
        if target in archive and target not in seen:
            seen.add(target)
            yield relation.get("Type", "").rpartition("/")[2], target


def _join_at_deleted_marks(document: Element) -> None:
    """Make each paragraph whose mark is deleted the start of the next, in that one's style."""
    marks = document.iterfind(".//{*}pPr/{*}rPr/*")
    gone = [mark for mark in marks if local_name(mark.tag) in ("del", "moveFrom")]
    for paragraph in dict.fromkeys(mark.getparent().getparent().getparent() for mark in gone[::-1]):
        following = next(paragraph.itersiblings("{*}p", "{*}tbl"), None)
        if following is not None and local_name(following.tag) == "p":
            paragraph.tag = "joined"
            following.insert(0, paragraph)


class _WordRoles:
    """Gives each element its role, given the document's styles by id."""

    def __init__(self, styles: dict[str, Element]) -> None:
        self._styles = styles
        self._style_role, self._style_hides = cache(self._role_of), cache(self._hides)

    def role(self, element: Element) -> Role:
        """The role of an element, which is cleared of any text that is not prose."""
        name = local_name(element.tag)
        # Only w:t holds prose. Other text is a field's code, a measurement or indentation.
        element.tail = None
        if name in ("del", "moveFrom", "oMath"):
            return _ROLES[name]
        if name != "t":
            element.text = "-" if name == "noBreakHyphen" else None
        if name == "p":
            return self._paragraph(element)
        if name == "r" and self._is_hidden(element.find("{*}rPr")):
            return Omitted(NonProse.HIDDEN)
        if name == "br" and attribute(element, "type") in ("page", "column"):
            return Flow.LINE
        return _ROLES.get(name, Flow.INLINE)

    def _paragraph(self, paragraph: Element) -> Role:
        """The role that a paragraph has by its outline level or its style."""
        settings = paragraph.find("{*}pPr")
        if settings is None:
            return Flow.PARAGRAPH
        style = attribute(settings.find("{*}pStyle"), "val")
        if self._style_hides(style):
            return Omitted(NonProse.HIDDEN, Flow.PARAGRAPH)
        return _outline_role(settings) or self._style_role(style)

    def _is_hidden(self, settings: Element | None) -> bool:
        """Whether a run with these settings is hidden text."""
        if settings is None:
            return False
        if (vanish := settings.find("{*}vanish")) is not None:
            return attribute(vanish, "val") not in _OFF
        return self._style_hides(attribute(settings.find("{*}rStyle"), "val"))

    def _role_of(self, style_id: str) -> Role:
        """The role that a style has or inherits."""
        for style in self._lineage(style_id):
            named = role_of_style(attribute(style.find("{*}name"), "val"))
            if role := named or _outline_role(style.find("{*}pPr")):
                return role
        return role_of_style(style_id) or Flow.PARAGRAPH

    def _hides(self, style_id: str) -> bool:
        """Whether a style hides its text, by its own setting or an inherited one."""
        marks = (style.find("{*}rPr/{*}vanish") for style in self._lineage(style_id))
        return next((attribute(m, "val") not in _OFF for m in marks if m is not None), False)

    def _lineage(self, style_id: str) -> Iterator[Element]:
        """A style and then those that it is based on, stopping at a cycle."""
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = attribute(self._styles[style_id].find("{*}basedOn"), "val")


def _outline_role(settings: Element | None) -> Role | None:
    """The role that a paragraph's outline level gives it, if it has one."""
    level = "" if settings is None else attribute(settings.find("{*}outlineLvl"), "val")
    if not level.isdecimal():
        return None
    return Flow.PARAGRAPH if level == _BODY_TEXT else HeadingRole(int(level) + 1)


FORMAT = FileFormat(".docx", (".docx",), Archive, recognises, read)
