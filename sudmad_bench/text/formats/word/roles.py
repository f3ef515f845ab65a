"""The role of each element in the body of a Word document."""

from collections.abc import Iterator
from functools import cache
from string import ascii_letters

from lxml import etree

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.formats.word.tidying import FIELD_KIND
from sudmad_bench.text.markup import Flow, HeadingRole, Omitted, Role, each
from sudmad_bench.text.office import LONGEST_LINEAGE, SYMBOLS, kind_of_field, role_of_style
from sudmad_bench.text.tables import role_of_table
from sudmad_bench.text.trees import Element, attribute, local_name

_ROLES: dict[str, Role] = {
    **each("br cr", Flow.BREAK),
    **each("tab ptab", Flow.TAB),
    **each("inline object symEx", Flow.SPACED),
    **each("del moveFrom", Omitted(NonProse.DELETED)),
    **each("footnote endnote comment", Omitted(NonProse.NOTES)),
    **each("pPr rPr trPr tcPr tblPr sdtPr sectPr Fallback rt", Flow.NOTHING),
    **each("txbxContent txBody", Flow.ASIDE),
    "oMath": Omitted(NonProse.CODE, Flow.SPACED),
    "oMathPara": Omitted(NonProse.CODE, Flow.PARAGRAPH),
    "tc": Flow.PARAGRAPH,
}
_TEXTS = ("t", "delText")
_SYMBOL_FONT = {
    **dict(zip(ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **{sign: sign for sign in "!#%&()+,-./0123456789:;<=>?[]"},
    "\xa2": "\u2032",
    "\xb0": "°",
    "\xbc": "…",
    "\xbe": "—",
}
_BODY_TEXT = "9"
_OFF = ("0", "false", "off")


def text_of(element: Element) -> str:
    """The words within an element, without the codes of fields or a second copy for old readers."""
    pieces = []
    tags = ("{*}t", "{*}delText", "{*}p", "{*}tab", "{*}br", "{*}Fallback")
    walk = etree.iterwalk(element, events=("start",), tag=tags)
    for _, part in walk:
        if local_name(part.tag) == "Fallback":
            walk.skip_subtree()
        pieces.append(part.text or "" if local_name(part.tag) in _TEXTS else " ")
    return "".join(pieces)


class WordRoles:
    """Gives each element its role, given the document's styles by id."""

    def __init__(self, styles: dict[str, Element]) -> None:
        self._styles = styles
        self._style_role, self._style_hides = cache(self._role_of), cache(self._hides)

    def role(self, element: Element) -> Role:
        """The role of an element, which is cleared of any text that is not prose."""
        name = local_name(element.tag)
        element.tail = None
        if name in _TEXTS:
            if element.text and SYMBOLS.search(element.text):
                element.text = SYMBOLS.sub(" ", element.text)
            kind = element.get(FIELD_KIND)
            return Omitted(NonProse(kind)) if kind else Flow.INLINE
        # Other text is a field's code, a measurement or indentation.
        element.text = "-" if name == "noBreakHyphen" else _sign(element) if name == "sym" else None
        if name == "p":
            return self._paragraph(element)
        if name == "r":
            return self._run(element)
        if name == "tbl":
            return role_of_table(element, text_of)
        if name == "sdt":
            return _control_role(element)
        if name == "fldSimple" and (kind := kind_of_field(attribute(element, "instr"))):
            return Omitted(kind)
        if name == "br" and attribute(element, "type") in ("page", "column"):
            return Flow.LINE
        return _ROLES.get(name, Flow.INLINE)

    def _run(self, run: Element) -> Role:
        """The role of a run, which may be hidden, or hold a note's own mark."""
        if self._is_hidden(run.find("{*}rPr")):
            return Omitted(NonProse.HIDDEN)
        for note in run.iterchildren("{*}footnoteReference", "{*}endnoteReference"):
            for mark in note.itersiblings("{*}t") if attribute(note, "customMarkFollows") else ():
                mark.set(FIELD_KIND, NonProse.NOTE_MARKS)
                return Flow.INLINE
        return Flow.INLINE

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
        seen: set[str] = set()
        while style_id in self._styles and style_id not in seen and len(seen) < LONGEST_LINEAGE:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = attribute(self._styles[style_id].find("{*}basedOn"), "val")


def _outline_role(settings: Element | None) -> Role | None:
    """The role that a paragraph's outline level gives it, if it has one."""
    level = "" if settings is None else attribute(settings.find("{*}outlineLvl"), "val")
    if not level.isdecimal():
        return None
    return Flow.PARAGRAPH if level == _BODY_TEXT else HeadingRole(int(level) + 1)


def _control_role(control: Element) -> Role:
    """The role of a content control, which may hold a citation, or only a prompt to fill it in."""
    for setting in control.iterfind("{*}sdtPr/*"):
        name = local_name(setting.tag)
        if name == "showingPlcHdr" and attribute(setting, "val") not in _OFF:
            return Omitted(NonProse.METADATA, Flow.SPACED)
        if name in ("tag", "citation") and (
            kind := kind_of_field(attribute(setting, "val"))
            if name == "tag"
            else NonProse.CITATIONS
        ):
            return Omitted(kind)
    return Flow.INLINE


def _sign(symbol: Element) -> str:
    """The character that a symbol shows, or a space if only its font knows."""
    try:
        sign = chr(int(attribute(symbol, "char"), 16))
    except (ValueError, OverflowError):
        return " "
    font = attribute(symbol, "font").lower()
    if font == "symbol":
        return _SYMBOL_FONT.get(chr(ord(sign) % 0x100), " ")
    return sign if sign.isprintable() and "dings" not in font else " "
