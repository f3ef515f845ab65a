"""PDF: the text layer's lines, joined into prose by their size and their place on the page."""

from __future__ import annotations

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from statistics import median
from typing import TYPE_CHECKING

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract, Heading, Kept, NonProse, Page
from sudmad_bench.text.files import check_size, encrypted_error
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.layout.apparatus import running_lines
from sudmad_bench.text.sentences import ends_in_stop

if TYPE_CHECKING:
    import pypdfium2 as pdfium

_FULL_LINE = 0.85
# PDFium puts U+FFFE for a hyphen at the end of a line, and no line end after it.
_LINE = re.compile(r"[^\r\n\ufffe]++\ufffe?")
_INK = re.compile(r"\S")
_MARK = re.compile(r"\d(?<=[^\d\s]\d)\d{0,2}(?!\w)")
_MAY_RUN_LEFTWARD = re.compile("[\u0590-\u08ff\ufb1d-\ufefc]")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]{2,}+")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")  # With the shaped forms of Arabic letters.

Bookmarks = Mapping[int, Sequence[tuple[str, int]]]
"""The title and the level of each bookmark, by page."""

# Against the body's type.
_HEADING_SIZE, _NOTE_SIZE = 1.15, 0.93
_LAST_LINE = 0.8
"""A line that is shorter than this share of a full one may end a paragraph."""
_LONGEST_HEADING = 120
_NOTE = regex.compile(r"[\[(]?(?:\d{1,3}|[*†‡¹²³⁴-⁹]++)[\]).]?\s*+(?:[^\d\s]|\Z)")
_LAST_WORD = regex.compile(r"(?r)(\p{L}++)-\Z")
_FIRST_WORD = regex.compile(r"\p{Ll}\p{L}*+")


@dataclass(frozen=True)
class PdfLine:
    """A line of a page, with its type size and the number of note marks taken out of it."""

    text: str
    size: float
    page: int
    marks: int


def read(data: bytes, source: str, keep: Kept) -> Extract:
    """The text of the pages, without running heads and footnotes."""
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(data)) as document:
            pages = list(_pages(document, source))
            labels = [document.get_page_label(at) or str(at + 1) for at in range(len(pages))]
            bookmarks = _bookmarks(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise encrypted_error(source) from error
        raise InputError(f"{source} is not a readable PDF ({error}). Export it again.") from error
    if not any(pages):
        raise InputError(
            f"{source} has no text layer, so it is probably a scan. Run OCR on it first."
        )
    blank = [label for label, page in zip(labels, pages, strict=True) if not page]
    notices = [f"Pages with no text layer: {len(blank)}, the first p. {blank[0]}."] if blank else []
    sizes: Counter[float] = Counter()
    for line in chain.from_iterable(pages):
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    lines, left_out = _without_margins(pages, body)
    return replace(_joined(lines, body, labels, bookmarks), left_out=left_out, notices=notices)


def _pages(document: pdfium.PdfDocument, source: str) -> Iterator[list[PdfLine]]:
    """The lines of each page."""
    total = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            total += layer.count_chars()
            check_size(total, source)
            yield list(_lines(layer, number))


def _lines(layer: pdfium.PdfTextPage, page: int) -> Iterator[PdfLine]:
    """A page's lines, without raised note marks, and with ligatures spelt out."""
    found = [line for line in _LINE.finditer(layer.get_text_range()) if not line[0].isspace()]
    full = _FULL_LINE * median([len(line[0]) for line in found] or [0])
    size, was_full = 0.0, False
    for at, line in enumerate(found):
        text = line[0]
        # Asking is slow, and the size stays the same within a paragraph.
        if not (was_full and len(text) >= full and text[0].isalpha() and 1 < at < len(found) - 1):
            middle = _INK.search(text, len(text) // 2)  # Past any large initial or raised mark.
            size = _type_size(layer, line.start() + (middle.start() if middle else 0))
        was_full = len(text) >= full
        if _MAY_RUN_LEFTWARD.search(text):
            text = _RIGHT_TO_LEFT.sub(partial(_in_reading_order, layer, line.start()), text)
        marks = [
            mark
            for mark in _MARK.finditer(text)
            if _type_size(layer, line.start() + mark.start()) < _NOTE_SIZE * size
        ]
        for mark in reversed(marks):
            text = text[: mark.start()] + text[mark.end() :]
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        yield PdfLine(text.strip().replace("\ufffe", "-"), size, page, len(marks))


def _in_reading_order(layer: pdfium.PdfTextPage, line_start: int, word: regex.Match[str]) -> str:
    """A right-to-left word, reversed if PDFium gave it from left to right."""
    ends = (_character(layer, line_start + at) for at in (word.start(), word.end() - 1))
    first, last = (layer.get_charbox(character)[0] for character in ends)
    return word[0][::-1] if first < last else word[0]


def _character(layer: pdfium.PdfTextPage, offset: int) -> int:
    """PDFium's index of the character at an offset in the page's text."""
    from pypdfium2 import raw

    return max(0, raw.FPDFText_GetCharIndexFromTextIndex(layer, offset))


def _type_size(layer: pdfium.PdfTextPage, offset: int) -> float:
    """The size, in points, at which the character at an offset is printed."""
    from pypdfium2 import raw

    character, matrix = _character(layer, offset), raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(layer, character, ctypes.byref(matrix))
    scale = math.hypot(matrix.c, matrix.d)
    return round(raw.FPDFText_GetFontSize(layer, character) * scale, 1)


def _bookmarks(document: pdfium.PdfDocument) -> Bookmarks:
    """The title and the level of each bookmark, by page."""
    found = defaultdict(list)
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            title = " ".join(bookmark.get_title().split())
            found[destination.get_index()].append((title, bookmark.level + 1))
    return found


def _without_margins(
    pages: list[list[PdfLine]], body: float
) -> tuple[list[PdfLine], Counter[NonProse]]:
    """The lines that are neither running heads nor footnotes, and the words left out."""
    running = running_lines([[line.text for line in page] for page in pages])
    kept: list[PdfLine] = []
    left_out: Counter[NonProse] = Counter()
    for number, page in enumerate(pages):
        lines = []
        for at, line in enumerate(page):
            if (number, at) in running and line.size < _HEADING_SIZE * body:
                left_out[NonProse.FURNITURE] += len(line.text.split())
            else:
                lines.append(line)
        small = len(lines)
        while small and lines[small - 1].size < _NOTE_SIZE * body:
            small -= 1
        # Small type at the foot is a quotation, unless it opens with a note's mark.
        marked = (at for at in range(small, len(lines)) if small and _NOTE.match(lines[at].text))
        first_note = next(marked, len(lines))
        kept += lines[:first_note]
        left_out[NonProse.NOTE_MARKS] += sum(line.marks for line in lines[:first_note])
        for line in lines[first_note:]:
            left_out[NonProse.NOTES] += len(line.text.split())
    return kept, +left_out


def _joined(
    lines: Sequence[PdfLine], body: float, labels: Sequence[str], bookmarks: Bookmarks
) -> Extract:
    """The lines as one text with headings and pages. A sentence runs on from page to page."""
    words = _whole_words(lines)
    lengths = sorted(len(line.text) for line in lines)
    full = _LAST_LINE * lengths[len(lengths) * 3 // 4] if lines else 0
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


def _heading_level(line: PdfLine, body: float, bookmarks: Sequence[tuple[str, int]]) -> int:
    """A line's level as a heading, which is lower for larger type, or 0 for prose."""
    if not 1 < len(line.text) <= _LONGEST_HEADING and not line.text.isdigit():
        return 0
    is_marked = any(line.text.casefold() == title.casefold() for title, _ in bookmarks)
    if is_marked or line.size >= _HEADING_SIZE * body > 0:
        return max(1, 100 - round(line.size))
    return 0


def _whole_words(lines: Sequence[PdfLine]) -> set[str]:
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


FORMAT = FileFormat("PDF", (".pdf",), bytes, lambda data, _: data.startswith(b"%PDF-"), read)
