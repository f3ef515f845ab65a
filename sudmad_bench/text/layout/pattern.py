"""Sections that begin wherever the user's pattern is found."""

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Heading
from sudmad_bench.text.layout.blocks import FULL_LINE, indent_at
from sudmad_bench.text.sentences import line_spans

_LONGEST_HEADING = 120


def matching_headings(text: str, pattern: str, source: str) -> list[Heading]:
    """A line matches with or without its indent. A line of prose stays in the text."""
    try:
        compiled = regex.compile(pattern)
    except regex.error as error:
        raise InputError(
            f"--sections takes auto, none or a regular expression, and '{pattern}' is none of them"
            f" ({error})."
        ) from error
    headings = []
    for lines in line_spans(text):
        for (start, end), following in zip(lines, [*lines[1:], (0, 0)], strict=True):
            line, indented = text[start:end], text[start - indent_at(text, start) : end]
            if found := compiled.search(line) or compiled.search(indented):
                is_prose = _is_prose(line, text[slice(*following)]) and found[0].strip() != line
                title = " ".join((found[0] if is_prose else line).split())
                headings.append(Heading(start, start if is_prose else end, title))
    if not headings:
        raise InputError(
            f"No line of {source} matches --sections '{pattern}'. Give a regular expression such as"
            " '^CHAPTER', or auto or none."
        )
    return headings


def _is_prose(line: str, following: str) -> bool:
    runs_on = following[:1].islower() or (bool(following) and len(line) > FULL_LINE)
    return len(line) > _LONGEST_HEADING or (runs_on and not line.isupper())
