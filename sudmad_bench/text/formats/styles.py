"""What the names of a word processor's paragraph styles say about the text."""

import re

from sudmad_bench.text.extract import Aside
from sudmad_bench.text.formats.markup import Flow, Omitted, Role, Title

_ASIDES = {
    r"toc.*|contents.*|table of figures|index.*": Aside.NAVIGATION,
    r"(?:image |table )?caption": Aside.CAPTIONS,
    r"(?:foot|end)note(?: text)?|bibliography.*": Aside.NOTES,
    r"author|date": Aside.METADATA,
    r"source code": Aside.CODE,
    r"character|speaker": Aside.SPEAKERS,
    r"stage directions?|parenthetical": Aside.STAGE,
}


def role_of_style(name: str) -> Role | None:
    """Word and LibreOffice store their own styles under English names, in every language."""
    name = name.lower().replace("_20_", " ")
    if heading := re.fullmatch(r"heading ?(\d)", name):
        return Title(int(heading[1]))
    if name in ("title", "subtitle"):
        return Title(0)
    kinds = (kind for pattern, kind in _ASIDES.items() if re.fullmatch(pattern, name))
    return next((Omitted(kind, Flow.PARAGRAPH) for kind in kinds), None)
