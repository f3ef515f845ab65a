"""OpenDocument text, as LibreOffice writes it, with tracked changes accepted."""

from collections.abc import Iterator
from functools import cache

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Aside, Extract
from sudmad_bench.text.formats.archive import Archive
from sudmad_bench.text.formats.markup import (
    Draft,
    Element,
    Flow,
    Omitted,
    Role,
    Title,
    attribute,
    local_name,
)
from sudmad_bench.text.formats.styles import role_of_style

_MANIFEST = "META-INF/manifest.xml"
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("s", "tab"), Flow.SPACED),
    **dict.fromkeys(("note", "annotation"), Omitted(Aside.NOTES)),
    **dict.fromkeys(("hidden-text", "hidden-paragraph"), Omitted(Aside.HIDDEN)),
    **dict.fromkeys(("ruby-text", "binary-data", "image", "number", "forms"), Flow.NOTHING),
    **dict.fromkeys(
        ("table-of-content", "alphabetical-index", "illustration-index", "table-index"),
        Omitted(Aside.NAVIGATION, Flow.PARAGRAPH),
    ),
    "tracked-changes": Omitted(Aside.DELETED),
    "line-break": Flow.BREAK,
}


def read(archive: Archive, source: str) -> Extract:
    if _MANIFEST in archive and archive.xml(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise InputError(f"{source} is encrypted. Save a copy without a password.")
    content, draft = archive.xml("content.xml"), Draft()
    parts = [archive.xml("styles.xml"), content] if "styles.xml" in archive else [content]
    for margin in parts[0].iter("{*}header", "{*}footer"):
        draft.omit(Aside.FURNITURE, " ".join(margin.itertext()))
    styles = {attribute(s, "name"): s for part in parts for s in part.iter("{*}style")}
    for body in content.iterfind("{*}body"):
        draft.add(body, _Body(styles).role)
    return draft.finished()


class _Body:
    def __init__(self, styles: dict[str, Element]) -> None:
        self._styles = styles
        self._style_role = cache(self._role_of)

    def role(self, element: Element) -> Role:
        name = local_name(element.tag)
        if name in ("title", "desc") and "svg" in element.tag:  # They describe a picture.
            return Flow.NOTHING
        if name == "section" and attribute(element, "display") == "none":
            return Omitted(Aside.HIDDEN, Flow.PARAGRAPH)
        if name not in ("p", "h", "span"):
            return _ROLES.get(name, Flow.INLINE)
        styled = self._style_role(attribute(element, "style-name"))
        if name == "span":
            return styled if styled == Omitted(Aside.HIDDEN) else Flow.INLINE
        if name == "h" and not isinstance(styled, Omitted):
            level = attribute(element, "outline-level")
            return Title(int(level) if level.isdecimal() else 1)
        return styled or Flow.PARAGRAPH

    def _role_of(self, style_name: str) -> Role | None:
        for name in self._lineage(style_name):
            style = self._styles.get(name)
            settings = None if style is None else style.find("{*}text-properties")
            if attribute(settings, "display") == "none":
                return Omitted(Aside.HIDDEN)
            if role := role_of_style(name):
                return role
        return None

    def _lineage(self, name: str) -> Iterator[str]:
        seen = set()
        while name and name not in seen:
            seen.add(name)
            yield name
            name = attribute(self._styles.get(name), "parent-style-name")
