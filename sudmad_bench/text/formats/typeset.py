"""Printed pages as prose. Their structure shows only in the size and the place of their lines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import regex

from sudmad_bench.text.extract import Aside, Extract, Heading, Page
from sudmad_bench.text.layout.furniture import running_lines
from sudmad_bench.text.sentences import ends_in_stop

Bookmarks = Mapping[int, Sequence[tuple[str, int]]]
"""The title and the level of each bookmark, by page."""

# Against the body's type.
_HEADING_SIZE, NOTE_SIZE = 1.15, 0.93
_FULL_LINE = 0.8
_LONGEST_HEADING = 120
_NOTE = regex.compile(r"[\[(]?(?:\d{1,3}|[*†‡¹²³⁴-⁹]++)[\]).]?\s*+(?:[^\d\s]|\Z)")
_LAST_WORD = regex.compile(r"(?r)(\p{L}++)-\Z")
_FIRST_WORD = regex.compile(r"\p{Ll}\p{L}*+")


@dataclass(frozen=True)
class Line:
    text: str
    size: float
    page: int
    marks: int
    """How many notes' marks were taken out of it."""


def typeset_text(pages: list[list[Line]], labels: Sequence[str], bookmarks: Bookmarks) -> Extract:
    sizes: Counter[float] = Counter()
    for line in chain.from_iterable(pages):
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    lines, left_out = _without_margins(pages, body)
    return replace(_joined(lines, body, labels, bookmarks), left_out=left_out)


def _without_margins(pages: list[list[Line]], body: float) -> tuple[list[Line], Counter[Aside]]:
    running = running_lines([[line.text for line in page] for page in pages])
    kept: list[Line] = []
    left_out: Counter[Aside] = Counter()
    for number, page in enumerate(pages):
        lines = []
        for at, line in enumerate(page):
            if (number, at) in running and line.size < _HEADING_SIZE * body:
                left_out[Aside.FURNITURE] += len(line.text.split())
            else:
                lines.append(line)
        small = len(lines)
        while small and lines[small - 1].size < NOTE_SIZE * body:
            small -= 1
        # Small type at the foot is a quotation, unless it opens with a note's mark.
        marked = (at for at in range(small, len(lines)) if small and _NOTE.match(lines[at].text))
        first_note = next(marked, len(lines))
        kept += lines[:first_note]
        left_out[Aside.NOTE_MARKS] += sum(line.marks for line in lines[:first_note])
        for line in lines[first_note:]:
            left_out[Aside.NOTES] += len(line.text.split())
    return kept, +left_out


def _joined(
    lines: Sequence[Line],
    body: float,
    labels: Sequence[str],
    bookmarks: Bookmarks,
) -> Extract:
    """A sentence runs on from one page to the next."""
    words = _whole_words(lines)
    lengths = sorted(len(line.text) for line in lines)
    full = _FULL_LINE * lengths[len(lengths) * 3 // 4] if lines else 0
    levels = [_heading_level(line, body, bookmarks.get(line.page, ())) for line in lines]
    titled = {line.page for line, level in zip(lines, levels, strict=True) if level}
    pieces: list[str] = []
    headings: list[Heading] = []
    pages: list[Page] = []
    size = 0
    for at, line in enumerate(lines):
        if not at or line.page != lines[at - 1].page:
            pages.append(Page(size, labels[line.page]))
            if line.page in bookmarks and line.page not in titled:
                headings.append(Heading(size, size, *bookmarks[line.page][-1]))
        if levels[at]:
            headings.append(Heading(size, size + len(line.text), line.text, levels[at]))
        following = lines[at + 1].text if at + 1 < len(lines) else ""
        if levels[at] or any(levels[at + 1 : at + 2]):
            piece = line.text + "\n\n"
        elif _is_broken(line.text, following, words):
            piece = line.text[:-1]
        else:
            ends = len(line.text) < full and ends_in_stop(line.text) and not following[:1].islower()
            piece = line.text + ("\n\n" if ends else "\n")
        pieces.append(piece)
        size += len(piece)
    return Extract("".join(pieces).rstrip(), headings, pages)


def _heading_level(line: Line, body: float, bookmarks: Sequence[tuple[str, int]]) -> int:
    """0 for a line of prose. Larger type has a lower level."""
    if not 1 < len(line.text) <= _LONGEST_HEADING and not line.text.isdigit():
        return 0
    is_marked = any(line.text.casefold() == title.casefold() for title, _ in bookmarks)
    if is_marked or line.size >= _HEADING_SIZE * body > 0:
        return max(1, 100 - round(line.size))
    return 0


def _whole_words(lines: Sequence[Line]) -> set[str]:
    """The text's words in lower case, without the parts of those that a line end divides."""
    text = "\n".join(line.text for line in lines).lower().replace("-\n", "_")
    return set(regex.findall(r"\w++(?:-\w++)?", " ".join(set(text.split()))))


def _is_broken(line: str, following: str, words: set[str]) -> bool:
    """Whether the hyphen that ends a line is the typesetter's, judged by the rest of the text."""
    before, after = line.endswith("-") and _LAST_WORD.match(line), _FIRST_WORD.match(following)
    if not before or not after:
        return False
    first, second = before[1].lower(), after[0]
    if first + second in words:
        return True
    return f"{first}-{second}" not in words and not (first in words and second in words)
