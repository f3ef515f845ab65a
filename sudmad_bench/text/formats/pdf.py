"""A PDF's text layer, line by line."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from statistics import median

import pypdfium2 as pdfium
import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract
from sudmad_bench.text.files import check_size
from sudmad_bench.text.formats.typeset import NOTE_SIZE, Bookmarks, Line, typeset_text

_FULL_LINE = 0.85
# PDFium puts U+FFFE for a hyphen at the end of a line, and no line end after it.
_LINE = re.compile(r"[^\r\n\ufffe]++\ufffe?")
_INK = re.compile(r"\S")
_MARK = re.compile(r"\d(?<=[^\d\s]\d)\d{0,2}(?!\w)")
_MAY_RUN_LEFTWARD = re.compile("[\u0590-\u08ff\ufb1d-\ufefc]")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]{2,}+")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")  # With the shaped forms of Arabic letters.


def read(data: bytes, source: str) -> Extract:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            pages = list(_pages(document, source))
            labels = [document.get_page_label(at) or str(at + 1) for at in range(len(pages))]
            bookmarks = _bookmarks(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{source} is encrypted. Save a copy without a password.") from error
        raise InputError(f"{source} is not a readable PDF ({error}). Export it again.") from error
    if not any(pages):
        raise InputError(
            f"{source} has no text layer, so it is probably a scan. Run OCR on it first."
        )
    blank = [label for label, page in zip(labels, pages, strict=True) if not page]
    notices = [f"Pages with no text layer: {len(blank)}, the first p. {blank[0]}."] if blank else []
    return replace(typeset_text(pages, labels, bookmarks), notices=notices)


def _pages(document: pdfium.PdfDocument, source: str) -> Iterator[list[Line]]:
    total = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            total += layer.count_chars()
            check_size(total, source)
            yield list(_lines(layer, number))


def _lines(layer: pdfium.PdfTextPage, page: int) -> Iterator[Line]:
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
            if _type_size(layer, line.start() + mark.start()) < NOTE_SIZE * size
        ]
        for mark in reversed(marks):
            text = text[: mark.start()] + text[mark.end() :]
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        yield Line(text.strip().replace("\ufffe", "-"), size, page, len(marks))


def _in_reading_order(layer: pdfium.PdfTextPage, line_start: int, word: regex.Match[str]) -> str:
    """PDFium gives the Arabic words of some producers from left to right."""
    ends = (_character(layer, line_start + at) for at in (word.start(), word.end() - 1))
    first, last = (layer.get_charbox(character)[0] for character in ends)
    return word[0][::-1] if first < last else word[0]


def _character(layer: pdfium.PdfTextPage, offset: int) -> int:
    return max(0, pdfium.raw.FPDFText_GetCharIndexFromTextIndex(layer, offset))


def _type_size(layer: pdfium.PdfTextPage, offset: int) -> float:
    character, matrix = _character(layer, offset), pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFText_GetMatrix(layer, character, ctypes.byref(matrix))
    scale = math.hypot(matrix.c, matrix.d)
    return round(pdfium.raw.FPDFText_GetFontSize(layer, character) * scale, 1)


def _bookmarks(document: pdfium.PdfDocument) -> Bookmarks:
    found = defaultdict(list)
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            title = " ".join(bookmark.get_title().split())
            found[destination.get_index()].append((title, bookmark.level + 1))
    return found
