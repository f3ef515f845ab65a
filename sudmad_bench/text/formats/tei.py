"""TEI editions of novels, plays, poems and letters."""

import re
from html.entities import html5

from sudmad_bench.text.extract import Aside, Extract
from sudmad_bench.text.formats.markup import (
    Draft,
    Element,
    Flow,
    Omitted,
    Role,
    Title,
    local_name,
    parse_xml,
)


def _each(names: str, role: Role) -> dict[str, Role]:
    return dict.fromkeys(names.split(), role)


_ROLES = {
    **_each("p ab sp lg body item row opener closer salute signed dateline", Flow.PARAGRAPH),
    **_each("postscript epigraph prologue epilogue u", Flow.PARAGRAPH),
    **_each("l addrLine", Flow.LINE),
    **_each("s cell space", Flow.SPACED),
    **_each("teiHeader standOff facsimile sourceDoc index", Omitted(Aside.METADATA)),
    **_each(
        "titlePage docTitle docAuthor docImprint docDate byline castList argument trailer",
        Omitted(Aside.FRONT_AND_BACK, Flow.PARAGRAPH),
    ),
    **_each("note listApp witDetail listBibl desc", Omitted(Aside.NOTES)),
    "speaker": Omitted(Aside.SPEAKERS, Flow.SPACED),
    "stage": Omitted(Aside.STAGE, Flow.SPACED),
    "set": Omitted(Aside.STAGE, Flow.PARAGRAPH),
    "fw": Omitted(Aside.FURNITURE),
    "figure": Omitted(Aside.CAPTIONS),
    "formula": Omitted(Aside.CODE),
    **_each("del surplus", Omitted(Aside.DELETED)),
    "rejected": Omitted(Aside.VARIANTS),
    "rt": Flow.NOTHING,
}
_DIVISIONS = {"div", "text", *(f"div{depth}" for depth in range(8))}
_DIVISION_ASIDES = {
    **dict.fromkeys(("notes", "footnotes", "endnotes", "commentary", "apparatus"), Aside.NOTES),
    **dict.fromkeys(("contents", "toc", "index"), Aside.NAVIGATION),
    **dict.fromkeys(("titlepage", "dramatis_personae", "castlist"), Aside.FRONT_AND_BACK),
}
# Editions of the classics divide a text down to its sentences, so that it can be cited.
_TOO_FINE = {"section", "subsection", "verse", "line", "paragraph", "stanza", "strophe"}
_POEMS = {"poem", "sonnet", "canto", "song"}
_PREFERRED = {"corr", "reg", "expan", "lem"}
_ENTITY = re.compile(r"&(\w+;)")


def read(text: str, source: str) -> Extract:
    # Older editions take &mdash; and its like from a DTD, which is never fetched.
    own = set(re.findall(r"<!ENTITY\s+(\w+)", text))
    text = _ENTITY.sub(lambda found: found[0] if found[1][:-1] in own else _numeric(found), text)
    draft = Draft()
    root = parse_xml(text.lstrip().encode(errors="replace"), source, "utf-8")
    draft.add(root, lambda element: _role(element, draft))
    return draft.finished()


def _numeric(entity: re.Match[str]) -> str:
    return "".join(f"&#{ord(sign)};" for sign in html5.get(entity[1], "")) or entity[0]


def _role(element: Element, draft: Draft) -> Role:
    name, parent = local_name(element.tag), element.getparent()
    within = "" if parent is None else local_name(parent.tag)
    kind = element.get("type", "").lower()
    if name in ("choice", "app"):
        _choose(element)
    if within in ("front", "back") and not _is_performed(element):
        return Omitted(Aside.FRONT_AND_BACK, Flow.PARAGRAPH)
    if name in _DIVISIONS or (name == "lg" and kind in _POEMS):
        return _division(element, kind, draft)
    if name == "head":
        heads_section = within in _DIVISIONS or within in ("body", "lg", "prologue", "epilogue")
        return Title(_depth(parent)) if heads_section else Omitted(Aside.HEADINGS, Flow.PARAGRAPH)
    if name in ("pb", "lb", "cb", "milestone"):
        return _milestone(element, name, draft)
    if name == "ref" and ("note" in kind or _is_bare_number(element)):
        return Omitted(Aside.NOTE_MARKS)
    if name == "label" and within in ("sp", "said"):
        return _ROLES["speaker"]
    return _ROLES.get(name, Flow.INLINE)


def _division(element: Element, kind: str, draft: Draft) -> Role:
    if kind in _DIVISION_ASIDES:
        return Omitted(_DIVISION_ASIDES[kind], Flow.PARAGRAPH)
    if kind == "textpart":
        kind = element.get("subtype", "").lower()
        if kind in _TOO_FINE:
            return Flow.PARAGRAPH
    number = element.get("n", "")
    draft.begin_section(f"{kind} {number}".strip() if number.isalnum() else "", _depth(element))
    return Flow.PARAGRAPH


def _milestone(element: Element, name: str, draft: Draft) -> Role:
    unit, number = element.get("unit", ""), element.get("n", "")
    if number and (name == "pb" or unit == "page"):
        draft.begin_page(number)
    if unit in ("book", "chapter", "act", "scene"):
        draft.begin_section(f"{unit} {number}".strip(), _depth(element) + (unit != "book"))
    if element.get("break") == "no":
        return Flow.JOIN
    return Flow.LINE if name == "lb" else Flow.INLINE if name == "milestone" else Flow.SPACED


def _choose(alternatives: Element) -> None:
    """Keeps the editor's text, or else the first, where the edition offers several."""
    offered = [child for child in alternatives if local_name(child.tag) != "note"]
    for child in sorted(offered, key=lambda child: local_name(child.tag) not in _PREFERRED)[1:]:
        child.tag = "rejected"
    alternatives.text = None  # The space between the readings is only layout.
    for child in alternatives:
        child.tail = None


def _is_performed(element: Element) -> bool:
    return next(element.iter("{*}sp", "{*}prologue", "{*}epilogue"), None) is not None


def _is_bare_number(element: Element) -> bool:
    return (
        element.get("target", "").startswith("#") and (element.text or "").strip("[]()").isdigit()
    )


def _depth(element: Element) -> int:
    return sum(1 for _ in element.iterancestors())
