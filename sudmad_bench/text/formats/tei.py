"""TEI editions of novels, plays, poems and letters."""

import re
from dataclasses import replace
from html.entities import html5

from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats import XML_SUFFIXES, FileFormat, xml_opening
from sudmad_bench.text.markup import (
    Element,
    ExtractBuilder,
    Flow,
    HeadingRole,
    Omitted,
    Role,
    each,
    local_name,
    parse_xml,
)

_ROLES: dict[str, Role] = {
    **each("p ab sp lg body item row opener closer salute signed dateline", Flow.PARAGRAPH),
    **each("postscript epigraph prologue epilogue u", Flow.PARAGRAPH),
    **each("l addrLine", Flow.LINE),
    **each("s cell space", Flow.SPACED),
    **each("teiHeader standOff facsimile sourceDoc index", Omitted(NonProse.METADATA)),
    **each(
        "titlePage docTitle docAuthor docImprint docDate byline castList argument trailer",
        Omitted(NonProse.FRONT_AND_BACK, Flow.PARAGRAPH),
    ),
    **each("note listApp witDetail listBibl desc", Omitted(NonProse.NOTES)),
    "speaker": Omitted(NonProse.SPEAKERS, Flow.SPACED),
    "stage": Omitted(NonProse.STAGE, Flow.SPACED),
    "set": Omitted(NonProse.STAGE, Flow.PARAGRAPH),
    "fw": Omitted(NonProse.FURNITURE),
    "figure": Omitted(NonProse.CAPTIONS),
    "formula": Omitted(NonProse.CODE),
    **each("del surplus", Omitted(NonProse.DELETED)),
    "rejected": Omitted(NonProse.VARIANTS),
    "rt": Flow.NOTHING,
}
_DIVISIONS = {"div", "text", *(f"div{depth}" for depth in range(8))}
_DIVISION_KINDS = {
    **each("notes footnotes endnotes commentary apparatus", NonProse.NOTES),
    **each("contents toc index", NonProse.NAVIGATION),
    **each("titlepage dramatis_personae castlist", NonProse.FRONT_AND_BACK),
}
# Editions of the classics divide a text down to its sentences, so that it can be cited.
_TOO_FINE = {"section", "subsection", "verse", "line", "paragraph", "stanza", "strophe"}
_POEMS = {"poem", "sonnet", "canto", "song"}
_PREFERRED = {"corr", "reg", "expan", "lem"}
_ENTITY = re.compile(r"&(\w+;)")


def recognises(text: str, suffix: str) -> bool:
    """Whether a text's root element is TEI's."""
    return xml_opening(text).root.rpartition(":")[2].lower() in ("tei", "tei.2", "teicorpus")


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of the edition, in the editor's reading."""
    # Older editions take &mdash; and its like from a DTD, which is never fetched.
    own = set(re.findall(r"<!ENTITY\s+(\w+)", text))
    text = _ENTITY.sub(lambda found: found[0] if found[1][:-1] in own else _numeric(found), text)
    builder = ExtractBuilder(keep)
    root = parse_xml(text.lstrip().encode(errors="replace"), source, "utf-8")
    builder.add(root, lambda element: _role(element, builder))
    return replace(builder.build(), is_fully_marked=True)


def _numeric(entity: re.Match[str]) -> str:
    """An HTML entity as numeric references. An unknown one is left as it is."""
    return "".join(f"&#{ord(sign)};" for sign in html5.get(entity[1], "")) or entity[0]


def _role(element: Element, builder: ExtractBuilder) -> Role:
    """The role of the element that the reading has reached."""
    name, parent = local_name(element.tag), element.getparent()
    within = "" if parent is None else local_name(parent.tag)
    kind = element.get("type", "").lower()
    if name in ("choice", "app"):
        _choose(element)
    if within in ("front", "back") and not _is_performed(element):
        return Omitted(NonProse.FRONT_AND_BACK, Flow.PARAGRAPH)
    if name in _DIVISIONS or (name == "lg" and kind in _POEMS):
        return _division(element, kind, builder)
    if name == "head":
        heads_section = within in _DIVISIONS or within in ("body", "lg", "prologue", "epilogue")
        return (
            HeadingRole(_depth(parent))
            if heads_section
            else Omitted(NonProse.HEADINGS, Flow.PARAGRAPH)
        )
    if name in ("pb", "lb", "cb", "milestone"):
        return _milestone(element, name, builder)
    if name == "ref" and ("note" in kind or _is_bare_number(element)):
        return Omitted(NonProse.NOTE_MARKS)
    if name == "label" and within in ("sp", "said"):
        return _ROLES["speaker"]
    return _ROLES.get(name, Flow.INLINE)


def _division(element: Element, kind: str, builder: ExtractBuilder) -> Role:
    """The role of a division, which begins a section unless it is too fine or is not prose."""
    if kind in _DIVISION_KINDS:
        return Omitted(_DIVISION_KINDS[kind], Flow.PARAGRAPH)
    if kind == "textpart":
        kind = element.get("subtype", "").lower()
        if kind in _TOO_FINE:
            return Flow.PARAGRAPH
    number = element.get("n", "")
    builder.begin_section(f"{kind} {number}".strip() if number.isalnum() else "", _depth(element))
    return Flow.PARAGRAPH


def _milestone(element: Element, name: str, builder: ExtractBuilder) -> Role:
    """The role of a page, line or column break or a milestone, which may begin a section."""
    unit, number = element.get("unit", ""), element.get("n", "")
    if number and (name == "pb" or unit == "page"):
        builder.begin_page(number)
    if unit in ("book", "chapter", "act", "scene"):
        builder.begin_section(f"{unit} {number}".strip(), _depth(element) + (unit != "book"))
    if element.get("break") == "no":
        return Flow.JOIN
    return Flow.LINE if name == "lb" else Flow.INLINE if name == "milestone" else Flow.SPACED


def _choose(alternatives: Element) -> None:
    """Keep the editor's text, or else the first, where the edition offers several."""
    offered = [child for child in alternatives if local_name(child.tag) != "note"]
    for child in sorted(offered, key=lambda child: local_name(child.tag) not in _PREFERRED)[1:]:
        child.tag = "rejected"
    alternatives.text = None  # The space between the readings is only layout.
    for child in alternatives:
        child.tail = None


def _is_performed(element: Element) -> bool:
    """Whether front or back matter holds speeches, as a play's prologue does."""
    return next(element.iter("{*}sp", "{*}prologue", "{*}epilogue"), None) is not None


def _is_bare_number(element: Element) -> bool:
    """Whether a reference is only a number that points within the file."""
    return (
        element.get("target", "").startswith("#") and (element.text or "").strip("[]()").isdigit()
    )


def _depth(element: Element) -> int:
    """The number of elements that enclose this one."""
    return sum(1 for _ in element.iterancestors())


FORMAT = FileFormat(
    "TEI", XML_SUFFIXES, str, recognises, read, priority=1, xml_roots=("TEI", "teiCorpus")
)
