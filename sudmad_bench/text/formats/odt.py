"""OpenDocument text, as LibreOffice writes it, with tracked changes accepted."""

from collections import Counter
from functools import cache

from lxml import etree

from sudmad_bench.text.archive import Archive
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.files import encrypted_error
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.markup import ExtractBuilder, Flow, HeadingRole, Omitted, Role, each
from sudmad_bench.text.office import (
    LINKED,
    LONGEST_LINEAGE,
    OBJECT,
    SYMBOLS,
    kind_of_field,
    role_of_style,
    unread_notices,
)
from sudmad_bench.text.tables import role_of_table
from sudmad_bench.text.trees import Element, all_text, attribute, local_name

_MANIFEST = "META-INF/manifest.xml"
_ROLES: dict[str, Role] = {
    **each("note annotation", Omitted(NonProse.NOTES)),
    **each("hidden-text hidden-paragraph", Omitted(NonProse.HIDDEN)),
    **each("ruby-text binary-data image number forms script note-citation", Flow.NOTHING),
    **each("text-box custom-shape rect ellipse circle polygon path caption", Flow.ASIDE),
    **each("line polyline regular-polygon connector measure", Flow.ASIDE),
    **each(
        "table-of-content alphabetical-index illustration-index table-index object-index"
        " user-index",
        Omitted(NonProse.NAVIGATION, Flow.PARAGRAPH),
    ),
    **each("bibliography-mark cited", Omitted(NonProse.CITATIONS)),
    "bibliography": Omitted(NonProse.REFERENCES, Flow.PARAGRAPH),
    "tracked-changes": Omitted(NonProse.DELETED),
    "s": Flow.SPACED,
    "tab": Flow.TAB,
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
    styles = {attribute(s, "name"): s for part in parts for s in part.iter("{*}style")}
    roles = _OdtRoles(archive, styles)
    _wrap_citations(content)
    for body in content.iterfind("{*}body"):
        builder.add(body, roles.role)
    for margin in parts[0].iter("{*}header", "{*}footer"):
        builder.omit(NonProse.FURNITURE, all_text(margin))
    return builder.build(unread_notices(roles.unread))


def _wrap_citations(content: Element) -> None:
    """Put the text between a reference manager's two marks into an element called `cited`."""
    for start in list(content.iter("{*}reference-mark-start")):
        if kind_of_field(attribute(start, "name")) is not NonProse.CITATIONS:
            continue
        between: list[Element] = []
        for sibling in start.itersiblings():
            if local_name(sibling.tag) == "reference-mark-end":
                start.tag, start.text, start.tail = "cited", start.tail, None
                start.extend(between)
            if local_name(sibling.tag).startswith("reference-mark-"):
                break
            between.append(sibling)


class _OdtRoles:
    """Gives each element its role, given the document's styles by name."""

    def __init__(self, archive: Archive, styles: dict[str, Element]) -> None:
        self.unread: Counter[str] = Counter()
        self._archive, self._styles = archive, styles
        self._style_role = cache(self._role_of)

    def role(self, element: Element) -> Role:
        """The role that an element has by its tag or its style."""
        name = local_name(element.tag)
        if element.text and SYMBOLS.search(element.text):
            element.text = SYMBOLS.sub(" ", element.text)
        if element.tail and SYMBOLS.search(element.tail):
            element.tail = SYMBOLS.sub(" ", element.tail)
        if name in ("title", "desc") and "svg" in element.tag:  # They describe a picture.
            return Flow.NOTHING
        if name == "section":
            return self._section(element)
        if name == "table":
            return role_of_table(element)
        if name == "frame":
            return self._frame(element)
        if name not in ("p", "h", "span"):
            return _ROLES.get(name, Flow.INLINE)
        styled = self._style_role(attribute(element, "style-name"))
        if name == "span":
            return styled if styled == Omitted(NonProse.HIDDEN) else Flow.INLINE
        if name == "h" and not isinstance(styled, Omitted):
            level = attribute(element, "outline-level")
            return HeadingRole(int(level) if level.isdecimal() else 1)
        return (
            Omitted(styled.kind, Flow.PARAGRAPH)
            if isinstance(styled, Omitted)
            else styled or Flow.PARAGRAPH
        )

    def _section(self, section: Element) -> Role:
        """The role of a section, which may be hidden, generated, or a link to another file."""
        if attribute(section, "display") == "none":
            return Omitted(NonProse.HIDDEN, Flow.PARAGRAPH)
        if kind_of_field(attribute(section, "name")) is NonProse.REFERENCES:
            return Omitted(NonProse.REFERENCES, Flow.PARAGRAPH)
        is_linked = section.find("{*}section-source") is not None
        if is_linked and not any(map(str.strip, section.itertext())):
            self.unread[LINKED] += 1
        return Flow.PARAGRAPH

    def _frame(self, frame: Element) -> Role:
        """The role of a frame, which holds a text box, a picture, a formula or another object."""
        embedded = next(frame.iterchildren("{*}object", "{*}object-ole"), None)
        if embedded is not None:
            part = f"{attribute(embedded, 'href').removeprefix('./').rstrip('/')}/content.xml"
            root = self._archive.xml(part) if part in self._archive else embedded
            if (formula := next(root.iter("{*}math"), None)) is not None:
                etree.strip_elements(formula, "{*}annotation")
                frame[:], frame.text = [], all_text(formula)
                return Omitted(NonProse.CODE, Flow.SPACED)
            if root.find("{*}body/{*}chart") is None:
                self.unread[OBJECT] += 1
            embedded.clear()
        frame.text = None  # The space between its parts is only layout.
        for child in frame:
            child.tail = None
        is_in_line = attribute(frame, "anchor-type") == "as-char"
        return Flow.SPACED if is_in_line else Flow.INLINE

    def _role_of(self, name: str) -> Role | None:
        """The role that a style has or inherits, if any."""
        seen: set[str] = set()
        while name and name not in seen and len(seen) < LONGEST_LINEAGE:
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
