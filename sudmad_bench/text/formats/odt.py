"""OpenDocument text, as LibreOffice writes it, with tracked changes accepted."""

from functools import cache

from sudmad_bench.text.archive import Archive
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.files import encrypted_error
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

_MANIFEST = "META-INF/manifest.xml"
_ROLES: dict[str, Role] = {
    **each("s tab", Flow.SPACED),
    **each("note annotation", Omitted(NonProse.NOTES)),
    **each("hidden-text hidden-paragraph", Omitted(NonProse.HIDDEN)),
    **each("ruby-text binary-data image number forms", Flow.NOTHING),
    **each(
        "table-of-content alphabetical-index illustration-index table-index",
        Omitted(NonProse.NAVIGATION, Flow.PARAGRAPH),
    ),
    "tracked-changes": Omitted(NonProse.DELETED),
    "line-break": Flow.BREAK,
}


def recognises(archive: Archive, suffix: str) -> bool:
    """Whether an archive is an OpenDocument text or a template for one."""
    return archive.open_document.startswith("text")


def read(archive: Archive, source: str, keep: Kept) -> Extract:
    """The text of the document's body."""
    if _MANIFEST in archive and archive.xml(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise encrypted_error(source)
    content, builder = archive.xml("content.xml"), ExtractBuilder(keep)
    parts = [archive.xml("styles.xml"), content] if "styles.xml" in archive else [content]
    for margin in parts[0].iter("{*}header", "{*}footer"):
        builder.omit(NonProse.FURNITURE, " ".join(margin.itertext()))
    styles = {attribute(s, "name"): s for part in parts for s in part.iter("{*}style")}
    for body in content.iterfind("{*}body"):
        builder.add(body, _OdtRoles(styles).role)
    return builder.build()


class _OdtRoles:
    """Gives each element its role, given the document's styles by name."""

    def __init__(self, styles: dict[str, Element]) -> None:
        self._styles = styles
        self._style_role = cache(self._role_of)

    def role(self, element: Element) -> Role:
        """The role that an element has by its tag or its style."""
        name = local_name(element.tag)
        if name in ("title", "desc") and "svg" in element.tag:  # They describe a picture.
            return Flow.NOTHING
        if name == "section" and attribute(element, "display") == "none":
            return Omitted(NonProse.HIDDEN, Flow.PARAGRAPH)
        if name not in ("p", "h", "span"):
            return _ROLES.get(name, Flow.INLINE)
        styled = self._style_role(attribute(element, "style-name"))
        if name == "span":
            return styled if styled == Omitted(NonProse.HIDDEN) else Flow.INLINE
        if name == "h" and not isinstance(styled, Omitted):
            level = attribute(element, "outline-level")
            return HeadingRole(int(level) if level.isdecimal() else 1)
        return styled or Flow.PARAGRAPH

    def _role_of(self, name: str) -> Role | None:
        """The role that a style has or inherits, if any."""
        seen = set()
        while name and name not in seen:
            seen.add(name)
            style = self._styles.get(name)
            settings = None if style is None else style.find("{*}text-properties")
            if attribute(settings, "display") == "none":
                return Omitted(NonProse.HIDDEN)
            if role := role_of_style(name):
                return role
            name = attribute(style, "parent-style-name")
        return None


FORMAT = FileFormat("ODT", (".odt",), Archive, recognises, read, priority=1)
