"""Paragraphs written out as one text, with its headings, pages and block quotations."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import regex

from sudmad_bench.text.extract import Extract, Heading, Page
from sudmad_bench.text.formats.pdf.lines import AFTER_INITIAL
from sudmad_bench.text.formats.pdf.model import LARGER, SMALLER, Face, PrintedLine
from sudmad_bench.text.formats.pdf.paragraphs import ITEM, Lines, is_full
from sudmad_bench.text.sentences import ends_in_stop

Bookmarks = Mapping[int, Sequence[tuple[str, int]]]
"""The title and the level of each bookmark, by page."""

_LONGEST_HEADING, _MOST_LINES = 160, 3
_LONGEST_STOPPED = 10
"""The most words of a heading that ends in a full stop."""
_SECTION_NUMBER = regex.compile(r"(?:\d{1,2}|[A-Z]|[IVX]++)(?:\.\d{1,2})*+\.?\s++(?=\p{Lu})")
_LAST_WORD = regex.compile(r"(?r)(-)?(\p{L}++)[-‐]\Z")
_FIRST_WORD = regex.compile(r"(\p{L}++)(-\p{L})?")
_LABEL = regex.compile(r"(?:\S++\s){0,4}\S*[.:]|\p{Lu}\p{Ll}++ [\d.]++|\d[\d.]*+\s.++")
_AFTER_LABEL = regex.compile(r"[.:]?\s++[\p{Lu}(]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3001-\u30ff\uff01-\uff65]")
_ADDRESS = regex.compile(r"(?r)(?:https?:|www\.)\S*\Z")
_DASH = regex.compile(r"(?r)\S[-‐–—]\Z")
_INITIAL = regex.compile(rf"(\p{{L}}?){AFTER_INITIAL}(\p{{L}}*+)")
_ONE_LETTER_WORDS = "AIOYEÀÉВИКОСУЯ"
_SET_IN = 0.9
"""The least indent of a block quotation, in ems."""


def assemble(
    paragraphs: Sequence[Lines], body: float, labels: Sequence[str], bookmarks: Bookmarks
) -> Extract:
    """The paragraphs as one text. `body` is the usual type size, and `labels` name the pages."""
    words = _whole_words(paragraphs)
    is_wrapped = _is_wrapped(paragraphs)
    uses = Counter((lines[0].text, lines[0].column.page // 3) for lines in paragraphs)
    repeated = {text for (text, _), count in uses.items() if count > 2}
    levels = [_heading_level(p, body, bookmarks, p[0].text in repeated) for p in paragraphs]
    # The title of the whole would else be part of every section's.
    later = [n for lines, n in zip(paragraphs, levels, strict=True) if n and lines[0].column.page]
    levels = [n and max(n, min(later, default=0)) for n in levels]
    titled = {lines[0].column.page for lines, n in zip(paragraphs, levels, strict=True) if n}
    pieces: list[str] = []
    headings, pages, quotations = [], [], []
    size, page = 0, -1
    lead_in = None  # The last line of this section's body text so far.
    for lines, level in zip(paragraphs, levels, strict=True):
        start, first = size, len(pieces)
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            if line.column.page > page:
                page = line.column.page
                pages.append(Page(size, labels[page]))
                if page in bookmarks and page not in titled:
                    headings.append(Heading(size, size, *bookmarks[page][-1]))
            piece = _ended(line, following, words, is_wrapped or bool(level))
            if line is lines[0] and not level:
                piece = piece.removeprefix("• ")
            if AFTER_INITIAL in piece:
                piece = _INITIAL.sub(lambda found: _opening(found[1], found[2], words), piece)
            pieces.append(piece)
            size += len(piece)
        if level:
            title = " ".join("".join(pieces[first:]).split())
            headings.append(Heading(start, size - 2, title, level))
            lead_in = None
        elif lead_in and _is_quotation(lines, lead_in, body):
            quotations.append((start, size - 2))
        elif _leads_in(lines, follows_text=bool(lead_in)):
            lead_in = lines[-1]
        elif not lines[1:] and lines[0].room > 8:  # It may be the word "Abstract".
            lead_in = None
    return Extract("".join(pieces).rstrip(), headings, pages, quotations=quotations)


def cut_run_in_headings(paragraphs: Sequence[Lines]) -> int:
    """Cut the bold labels that open paragraphs, such as "Theorem 2.", and count their words."""
    words = 0
    for line in (lines[0] for lines in paragraphs if lines[0].opening):
        rest = line.text.removeprefix(line.opening)
        is_label = _LABEL.fullmatch(line.opening) or line.is_opening_apart
        if is_label and rest != line.text and _AFTER_LABEL.match(rest):
            line.text = rest.lstrip(" \t.:")
            words += len(line.opening.split())
    return words


def _is_wrapped(paragraphs: Sequence[Lines]) -> bool:
    """Whether most lines that end within a sentence are full, unlike those of verse."""
    pairs = [pair for lines in paragraphs for pair in pairwise(lines)]
    sample = pairs[:: len(pairs) // 1000 + 1]
    full = [is_full(*pair) for pair in sample]
    capitals = sum(below.text[0].isupper() for _, below in sample)
    return 2 * sum(full) > len(full) and 4 * capitals < 3 * len(sample)


def _ended(
    line: PrintedLine, following: PrintedLine | None, words: set[str], is_wrapped: bool
) -> str:
    """A line's text with what parts it from the next. Only a break that is meant stays one."""
    text = line.text
    if line.gaps and following and is_full(line, following) and following.text[0].islower():
        text = text.replace("\t", " ")
    if not following:
        return text + "\n\n"
    if text[-1] in "/.:=_-" and _ADDRESS.match(text) and not following.text[0].isupper():
        return text
    if text[-1] == "\xad" or (text[-1] in "-‐" and _is_broken(text, following.text, words)):
        return text[:-1]
    if not is_wrapped or not (following.text[0].islower() or is_full(line, following)):
        return text + "\n"
    is_unspaced = _UNSPACED.match(text[-1]) and _UNSPACED.match(following.text)
    return text if is_unspaced or _DASH.match(text) else text + " "


def _whole_words(paragraphs: Sequence[Lines]) -> set[str]:
    """The text's words in lower case, with its compounds and their parts, as in "well-".

    The parts of a word that a line end divides are not among them.
    """
    text = "\n".join(line.text for lines in paragraphs for line in lines).lower()
    text = text.replace("-\n", "_").replace(AFTER_INITIAL, "_")
    text = " ".join(set(text.split()))
    compounds = re.findall(r"\b(\w++)-(?=(\w++))", text)
    parts = (
        form for one, other in compounds for form in (f"{one}-{other}", f"{one}-", f"-{other}")
    )
    return {*re.findall(r"\w++", text), *parts}


def _is_broken(line: str, following: str, words: set[str]) -> bool:
    """Whether the hyphen that ends a line is the typesetter's, judged by the rest of the text."""
    before, after = _LAST_WORD.match(line), _FIRST_WORD.match(following)
    if not before or not after or (after[0][0].isupper() and not before[2].isupper()):
        return False
    first, second = before[2].lower(), after[1].lower()
    if first + second in words:
        return True
    if first not in words or f"{first}-{second}" in words:
        return f"{first}-{second}" not in words
    # Short words, such as "in" and "less", are as often syllables.
    shortest = min(len(first), len(second))
    opens, closes = f"{first}-" in words, f"-{second}" in words
    if before[1] or after[2]:
        return second not in words and shortest < 3
    if second in words:
        return shortest < (3 if opens or closes else 5)
    return not opens or shortest < 4


def _opening(initial: str, rest: str, words: set[str]) -> str:
    """A drop capital and the letters after it, as two words if the text shows that they are."""
    is_apart = rest.lower() in words and (initial + rest).lower() not in words
    return initial + " " * (is_apart and initial in tuple(_ONE_LETTER_WORDS)) + rest


def _heading_level(lines: Lines, body: float, bookmarks: Bookmarks, is_repeated: bool) -> int:
    """A paragraph's level as a heading, which is lower for larger type, or 0 for prose.

    A bold line that `is_repeated` is more likely a speaker's name.
    """
    if len(lines) > _MOST_LINES or lines[0].kind or not any(map(str.isalnum, lines[0].text)):
        return 0
    first, text = lines[0], " ".join(" ".join(line.text for line in lines).split())
    if not 1 < len(text) <= _LONGEST_HEADING and not text.isdigit():
        return 0
    number = _SECTION_NUMBER.match(text)
    names = {text.casefold(), text[number.end() if number else 0 :].casefold()}
    is_marked = any(title.casefold() in names for title, _ in bookmarks.get(first.column.page, ()))
    is_bold = all(line.face == Face.BOLD for line in lines) and first.size > 0.8 * body
    stands_out = is_bold or (number and (first.face == Face.ITALIC or text.isupper()))
    is_open = not ends_in_stop(text) or (number and text[0].isdigit() and "," not in text)
    is_title = stands_out and is_open and not text[0].islower() and not is_repeated
    is_sentence = text[-1] == "." and len(text.split()) > _LONGEST_STOPPED
    is_wordy = text.isdigit() or 2 * sum(map(str.isalnum, text)) > len(text.replace(" ", ""))
    if is_marked or (is_wordy and not is_sentence and (first.size >= LARGER * body or is_title)):
        depth = number[0].strip(". ").count(".") if number else 0
        return max(1, 100 - round(first.size)) + depth
    return 0


def _leads_in(lines: Lines, *, follows_text: bool) -> bool:
    """Whether a quotation may follow a paragraph, as none follows the names above an abstract."""
    last = lines[-1]
    is_text = follows_text or (bool(lines[1:]) and last.indent < _SET_IN)
    return last.text.endswith(":") or (is_text and (last.indent < 3 or ends_in_stop(last.text)))


def _is_quotation(lines: Lines, lead_in: PrintedLine, body: float) -> bool:
    """Whether a paragraph is set in on both sides, or on the left with another sign of quoting."""
    if not lines[1:] or lines[0].kind or min(line.indent for line in lines) < _SET_IN:
        return False
    indents = [line.indent for line in lines[1:]]
    if (
        ITEM.match(lines[0].text)
        or max(indents) - min(indents) > 0.5
        or lines[0].indent < indents[0] - 0.5
    ):
        return False
    is_narrow = min(line.room for line in lines) > max(_SET_IN, 0.7 * indents[0])
    is_introduced = lead_in.text.endswith(":") and lines[0].room < 8
    return is_narrow or is_introduced or lines[0].size < SMALLER * body
