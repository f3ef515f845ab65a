"""TEI editions of novels, plays, poems and letters."""

import re
from collections import defaultdict
from dataclasses import replace
from statistics import median

from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats import XML_SUFFIXES, FileFormat, xml_opening
from sudmad_bench.text.formats.tei.seams import Seams
from sudmad_bench.text.markup import ExtractBuilder, Flow, HeadingRole, Omitted, Role, each
from sudmad_bench.text.tables import role_of_table
from sudmad_bench.text.trees import Element, local_name, parse_xml, short_text, text_before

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
    **each("note noteGrp listApp witDetail wit desc interp", Omitted(NonProse.NOTES)),
    **each("eg egXML", Omitted(NonProse.CODE, Flow.VERBATIM)),
    "listBibl": Omitted(NonProse.REFERENCES, Flow.PARAGRAPH),
    "speaker": Omitted(NonProse.SPEAKERS, Flow.SPACED),
    "stage": Omitted(NonProse.STAGE, Flow.SPACED),
    "set": Omitted(NonProse.STAGE, Flow.PARAGRAPH),
    "fw": Omitted(NonProse.FURNITURE),
    "figure": Omitted(NonProse.CAPTIONS),
    "formula": Omitted(NonProse.CODE, Flow.SPACED),
    **each("del surplus", Omitted(NonProse.DELETED)),
    "rejected": Omitted(NonProse.VARIANTS),
    **each("rt metamark", Flow.NOTHING),
}
_DIVISIONS = {"div", "text", *(f"div{depth}" for depth in range(8))}
_DIVISION_KINDS = {
    **each("notes footnotes endnotes commentary apparatus", NonProse.NOTES),
    **each("bibliography references", NonProse.REFERENCES),
    **each("contents toc index", NonProse.NAVIGATION),
    **each("titlepage dramatis_personae castlist", NonProse.FRONT_AND_BACK),
}
# Editions of the classics divide a text down to its sentences, so that it can be cited.
_TOO_FINE = {"section", "subsection", "verse", "line", "paragraph", "stanza", "strophe"}
_TOO_FINE |= {"sentence", "para", "par", "subchapter", "page", "card", "antistrophe", "epode"}
_LONGEST_UNIT = 3000
"""The most characters in a typical citation unit. Longer divisions are the author's own."""
_POEMS = {"poem", "sonnet", "canto", "song"}
_PREFERRED = {"corr", "reg", "expan", "lem"}
_IN_LETTERS = re.compile(r"letter|char|^\s*\d*\s*$")
_INCLUDED = "Parts that are included from other files were not read. Give those files as well."


def recognises(text: str, suffix: str) -> bool:
    """Whether a text's root element is TEI's."""
    return xml_opening(text).root.rpartition(":")[2].lower() in ("tei", "tei.2", "teicorpus")


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of the edition, in the editor's reading."""
    builder, root = ExtractBuilder(keep), parse_xml(text, source)
    roles = _TeiRoles(builder, root)
    builder.add(root, roles.role)
    return replace(builder.build(list(roles.notices)), is_fully_marked=True)


class _TeiRoles:
    """Gives each element of an edition its role, and tells `builder` of sections and seams."""

    def __init__(self, builder: ExtractBuilder, root: Element) -> None:
        self.notices: set[str] = set()
        self._builder, self._seams, self._units = builder, Seams(root), _citation_units(root)

    def role(self, element: Element) -> Role:
        """The role of the element that the reading has reached."""
        name, parent = local_name(element.tag), element.getparent()
        within = "" if parent is None else local_name(parent.tag)
        kind = element.get("type", "").lower()
        if name in ("choice", "app", "subst"):
            _choose(element)
        is_outside = within in ("front", "back") and not _is_performed(element)
        if is_outside and NonProse.FRONT_AND_BACK not in self._builder.keep:
            return Omitted(NonProse.FRONT_AND_BACK, Flow.PARAGRAPH)
        if name in _DIVISIONS or (name == "lg" and kind in _POEMS):
            return self._division(element, kind)
        if name == "head":
            if within in _DIVISIONS or within in ("body", "lg", "prologue", "epilogue"):
                return HeadingRole(_depth(parent))
            return Omitted(NonProse.HEADINGS, Flow.PARAGRAPH)
        if name in ("pb", "lb", "cb", "gb", "milestone"):
            return self._milestone(element, name)
        if name in ("w", "pc", "g", "gap"):
            return self._part_of_word(element, name)
        if name in ("ref", "bibl", "biblStruct"):
            role = _reference(element, name, within)
            is_bracketed = text_before(element).endswith("(") and (element.tail or "")[:1] == ")"
            if is_bracketed and isinstance(role, Omitted) and role.kind not in self._builder.keep:
                self._builder.mend(self._seams.at_empty_brackets)
                element.tail = element.tail[1:]
            return role
        if name == "label" and within in ("sp", "said"):
            return _ROLES["speaker"]
        if name == "ab" and kind.startswith("code"):
            return _ROLES["eg"]
        if name == "table":
            return role_of_table(element)
        if name == "quote" and _is_set_off(element, within):
            return Flow.QUOTATION
        if name in ("p", "ab") and (element.get("part") in ("M", "F") or element.get("prev")):
            self._builder.mend(self._seams.in_sentence)
        elif name in ("note", "figure", "fw"):
            self._builder.mend(self._seams.at_milestone)
        elif name == "include":
            self.notices.add(_INCLUDED)
        return _ROLES.get(name, Flow.INLINE)

    def _division(self, element: Element, kind: str) -> Role:
        """The role of a division, which begins a section unless it is a unit or is not prose."""
        if kind in _DIVISION_KINDS:
            return Omitted(_DIVISION_KINDS[kind], Flow.PARAGRAPH)
        number, is_unit = element.get("n", ""), element in self._units
        if (is_unit or number) and element.find("{*}l") is None and _kind(element) not in _POEMS:
            follows_unit = next(element.itersiblings(element.tag, preceding=True), None) is not None
            runs_on = is_unit and follows_unit
            self._builder.mend(self._seams.in_sentence if runs_on else self._seams.after_pause)
        if is_unit:
            return Flow.PARAGRAPH if element.find("{*}l") is None else Flow.LINE
        title = f"{_kind(element)} {number}".strip() if number.isalnum() else ""
        self._builder.begin_section(title, _depth(element))
        return Flow.PARAGRAPH

    def _milestone(self, element: Element, name: str) -> Role:
        """The role of a page, line or column break or a milestone, which may begin a section."""
        builder, unit, number = self._builder, element.get("unit", ""), element.get("n", "")
        if number and (name == "pb" or unit == "page"):
            builder.begin_page(number)
        if unit in ("book", "chapter", "act", "scene"):
            builder.begin_section(f"{unit} {number}".strip(), _depth(element) + (unit != "book"))
        stated = element.get("break")
        if stated == "no" or element.get("type", "").lower() in ("inword", "worddiv"):
            builder.mend(self._seams.in_word)
            return Flow.JOIN
        if name == "milestone":
            builder.mend(self._seams.at_milestone)
            return Flow.SPACED if stated == "yes" else Flow.INLINE
        touches = text_before(element)[-1:].isalpha() and (element.tail or "")[:1].isalpha()
        may_be_in_word = touches and name != "lb" and stated != "yes"
        builder.mend(self._seams.at_page if may_be_in_word else self._seams.at_line)
        return Flow.LINE if name == "lb" else Flow.SPACED

    def _part_of_word(self, element: Element, name: str) -> Role:
        """The role of a tagged word or stop, a special character, or a gap in the source."""
        if name == "gap":
            extent = f"{element.get('extent', '')} {element.get('unit', '')}"
            is_in_word = extent.strip() and _IN_LETTERS.search(extent)
            return Omitted(NonProse.NOTES, Flow.INLINE if is_in_word else Flow.SPACED)
        if name == "g":
            if not element.get("ref", "").endswith(("EOLhyphen", "EOLunhyphen")):
                return Flow.INLINE
            element.text = None
            return Flow.JOIN
        if len(element):  # The space between a word's parts is only layout.
            element.text = (element.text or "").strip()
            for child in element:
                child.tail = (child.tail or "").strip()
        join, previous = element.get("join", ""), element.getprevious()
        if join in ("right", "both") and (element.tail or "").isspace():
            element.tail = None
        if join in ("left", "both") or (name == "pc" and element.text in tuple(".,;:!?")):
            return Flow.JOIN
        follows_token = previous is not None and local_name(previous.tag) in ("w", "pc")
        if name == "w" and follows_token and previous.get("join") not in ("right", "both"):
            is_part = element.get("part") in ("M", "F") or element.getparent().tag == element.tag
            if not is_part:
                self._builder.mend(self._seams.between_tokens)
        return Flow.INLINE


def _citation_units(root: Element) -> set[Element]:
    """The divisions that are there only to be cited: those of a fine kind, short and untitled."""
    units, lengths = defaultdict(list), defaultdict(list)
    for division in root.iter(*(f"{{*}}{name}" for name in _DIVISIONS)):
        if (kind := _kind(division)) in _TOO_FINE and division.find("{*}head") is None:
            units[kind].append(division)
            own = (child for child in division if local_name(child.tag) not in _DIVISIONS)
            lengths[kind].append(sum(len(text) for child in own for text in child.itertext()))
    return {
        unit
        for kind, found in units.items()
        for is_short in [median(lengths[kind]) <= _LONGEST_UNIT]
        for unit in found
        if is_short or unit.get("type") == "textpart"
    }


def _kind(division: Element) -> str:
    """What a division is, such as "chapter"."""
    kind = division.get("type", "").lower()
    return division.get("subtype", "").lower() if kind == "textpart" else kind


def _reference(element: Element, name: str, within: str) -> Role:
    """The role of a reference, which is a note's mark, a citation, or words of the sentence."""
    kind = element.get("type", "").lower()
    if name == "ref" and kind in ("bibr", "bibl"):
        return Omitted(NonProse.CITATIONS)
    text, previous = short_text(element) or "", element.getprevious()
    if name == "ref" and within != "cit":
        is_number = element.get("target", "").startswith("#") and text.strip("[]()").isdigit()
        is_attached = not text.isdigit() or not text_before(element)[-1:].isspace()
        is_named = ("note" in kind or kind == "foot") and not re.search(r"[^\W\d]{4}", text)
        return (
            Omitted(NonProse.NOTE_MARKS) if is_named or (is_number and is_attached) else Flow.INLINE
        )
    is_beside_quotation = (
        previous is not None
        and local_name(previous.tag) in ("quote", "q")
        and not re.search(r"\w", previous.tail or "")
    )
    is_apart = within in _DIVISIONS or within in ("cit", "epigraph", "quote", "lg", "body")
    is_source = re.search(r"\d", text) and text_before(element).rstrip()[-1:] in "(.!?"
    if is_apart or is_beside_quotation or (is_source and element.get("n")):
        return Omitted(NonProse.NOTES)  # The editor's, so no sign that the text is a paper.
    return Flow.INLINE


def _is_set_off(quote: Element, within: str) -> bool:
    """Whether a quotation stands between paragraphs, and not in a sentence."""
    holder = quote.getparent().getparent() if within == "cit" else quote.getparent()
    return holder is not None and local_name(holder.tag) in (*_DIVISIONS, "body")


def _choose(alternatives: Element) -> None:
    """Keep the editor's text, or else the first, where the edition offers several."""
    offered = [child for child in alternatives if local_name(child.tag) not in ("note", "wit")]
    offered = [] if local_name(alternatives.tag) == "subst" else offered
    for child in sorted(offered, key=lambda child: local_name(child.tag) not in _PREFERRED)[1:]:
        child.tag = "rejected"
    alternatives.text = None  # The space between the readings is only layout.
    for child in alternatives:
        child.tail = None


def _is_performed(element: Element) -> bool:
    """Whether front or back matter holds speeches, as a play's prologue does."""
    return next(element.iter("{*}sp", "{*}prologue", "{*}epilogue"), None) is not None


def _depth(element: Element) -> int:
    """The number of elements that enclose this one."""
    return sum(1 for _ in element.iterancestors())


FORMAT = FileFormat(
    "TEI", XML_SUFFIXES, str, recognises, read, priority=1, xml_roots=("TEI", "teiCorpus")
)
