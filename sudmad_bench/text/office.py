"""What Word and ODT share: the names of styles and of citation fields, and embedded objects."""

import re
from collections import Counter

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.markup import Flow, HeadingRole, Omitted, Role

_STYLE_KINDS = {
    r"toc.*|contents.*|table of (?:figures|authorities)|index.*": NonProse.NAVIGATION,
    r"(?:image|table|figure)? ?caption": NonProse.CAPTIONS,
    r"(?:foot|end)note(?: text)?": NonProse.NOTES,
    r".*bibliography.*|references?(?: ?(?:item|list|entry))?|works cited": NonProse.REFERENCES,
    r"author|date": NonProse.METADATA,
    r"(?:source|program|computer)? ?code(?: ?(?:block|listing|sample))?|macro(?: text)?"
    r"|listing|verbatim": NonProse.CODE,
    r"character|speaker": NonProse.SPEAKERS,
    r"stage directions?|parenthetical": NonProse.STAGE,
}
_QUOTATION = re.compile(r"(?:intense|block|long)? ?quot(?:e|ations?)|block ?text")
# Word's own fields, and those of Zotero, Mendeley, EndNote, Citavi, RefWorks, Papers and JabRef.
_FIELD_KINDS = {
    r"(?:ZOTERO_BIBL|CSL_BIBLIOGRAPHY|MENDELEY.BIBLIOGRAPHY|EN\.REFLIST|BIBLIOGRAPHY|RW\.BIB"
    r"|CITAVI.?BIBLIOGRAPHY|JR_BIB)": NonProse.REFERENCES,
    r"(?:ZOTERO_ITEM|CSL_CITATION|MENDELEY.CITATION|EN\.CITE|CITATION\s|RW\.CITE"
    r"|CITAVI.?PLACEHOLDER|PAPERS2_CITATIONS|JR_CITE|JABREF_)": NonProse.CITATIONS,
    r"(?:TOC|TOA|INDEX)\s+\\": NonProse.NAVIGATION,
}
_FIELDS = {re.compile(rf"\s*+(?:ADDIN\s++)?{f}", re.I): kind for f, kind in _FIELD_KINDS.items()}

SYMBOLS = re.compile("[\uf000-\uf0ff]")
"""The private characters that stand for the signs of a font such as Wingdings."""

LONGEST_LINEAGE = 50
"""The most styles through which one inherits."""
OBJECT, LINKED = "embedded objects", "linked sub-documents"


def role_of_style(name: str) -> Role | None:
    """The role that a word processor's style has by its name, if any.

    Word and LibreOffice store their own styles under English names, in every language.
    """
    name = name.lower().replace("_20_", " ")
    if heading := re.fullmatch(r"heading ?(\d)", name):
        return HeadingRole(int(heading[1]))
    if name in ("title", "subtitle"):
        return HeadingRole(0)
    if _QUOTATION.fullmatch(name):
        return Flow.QUOTATION
    kinds = (kind for pattern, kind in _STYLE_KINDS.items() if re.fullmatch(pattern, name[:100]))
    return next((Omitted(kind, Flow.PARAGRAPH) for kind in kinds), None)


def kind_of_field(code: str) -> NonProse | None:
    """What a field holds by its code or its name, or None if that is prose."""
    return next((kind for pattern, kind in _FIELDS.items() if pattern.match(code)), None)


def unread_notices(unread: Counter[str]) -> list[str]:
    """A notice for each kind of part that was not read."""
    return [
        f"The text of {kind} was not read ({count:,} in all). If it matters, paste it into the"
        " document."
        for kind, count in unread.items()
    ]
