"""Reading a PDF from its pages to its text, and saying where that cannot be done rightly."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pypdfium2 as pdfium
import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.files import encrypted_error
from sudmad_bench.text.formats.pdf.assembly import Bookmarks, assemble, cut_run_in_headings
from sudmad_bench.text.formats.pdf.columns import columns_of, is_long, pieces_of, rows_of
from sudmad_bench.text.formats.pdf.floats import mark_lines
from sudmad_bench.text.formats.pdf.glyphs import text_layer
from sudmad_bench.text.formats.pdf.lines import column_lines
from sudmad_bench.text.formats.pdf.margins import cut_leading_numbers, furniture, line_numbers
from sudmad_bench.text.formats.pdf.model import (
    UNREADABLE,
    Face,
    LinePiece,
    PrintedColumn,
    PrintedLine,
    Sheet,
    usual_size,
)
from sudmad_bench.text.formats.pdf.paragraphs import paragraphs_of
from sudmad_bench.text.formats.pdf.runs import page_runs

MAX_PAGES, MAX_CHARACTERS, MAX_ON_A_PAGE = 10_000, 30_000_000, 200_000
_CHARACTERS_PER_BYTE = 30
"""Compressed prose has about 3. Far more come only from pages that draw one text many times."""
_RUBY = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Bopomofo}ー・\s]++")
_RUBY_SIZE = 0.65
_STAMP = 100
"""The most characters of a stamp, such as arXiv's, or a library's on a scanned page."""


def read_pdf(data: bytes, source: str, keep: Kept) -> Extract:
    """The prose of the pages, in order of reading."""
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            sheets = list(_sheets(document, len(data), source))
            labels = [document.get_page_label(at) or str(at + 1) for at in range(len(sheets))]
            bookmarks = _bookmarks(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise encrypted_error(source) from error
        raise InputError(f"{source} is not a readable PDF ({error}). Export it again.") from error
    body = _body_size(sheets, source)
    left_out: Counter[NonProse] = Counter()
    pages = _without_margins(sheets, body, keep, left_out)
    columns = [(at, column) for at, page in enumerate(pages) for column in columns_of(page)]
    lines = [column_lines(column, at, sheets[at].is_leftward, keep) for at, column in columns]
    mark_lines(lines, body)
    lines += (_turned_line(sheet, at, body) for at, sheet in enumerate(sheets) if sheet.turned)
    lines.sort(key=lambda column: column[0].column.page)
    prose = list(_prose(lines, keep, left_out))
    faults = {
        "Pages with no text layer": {
            at for at, sheet in enumerate(sheets) if sheet.is_scan or not sheet.runs
        },
        "Pages with signs that their fonts do not identify, read as U+FFFD": {
            line.column.page for line in prose if UNREADABLE in line.text
        },
        "Pages where lines are printed over each other, so that their order is uncertain": {
            at for at, column in columns if _is_overprinted(column)
        },
    }
    notices = [f"{k}: {len(on)}, the first p. {labels[min(on)]}." for k, on in faults.items() if on]
    paragraphs = paragraphs_of(prose)
    if NonProse.HEADINGS not in keep:
        left_out[NonProse.HEADINGS] += cut_run_in_headings(paragraphs)
    found = assemble(paragraphs, body, labels, bookmarks)
    return replace(found, left_out=+left_out, notices=notices)


def _sheets(document: pdfium.PdfDocument, size: int, source: str) -> Iterator[Sheet]:
    """The runs of each page of a file of `size` bytes, if it is within the limits."""
    if len(document) > MAX_PAGES:
        raise _too_large(source, f"{MAX_PAGES:,} pages")
    most = min(MAX_CHARACTERS, MAX_ON_A_PAGE + _CHARACTERS_PER_BYTE * size)
    total = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(text_layer(page)) as layer:
            total += (count := layer.count_chars())
            if count > MAX_ON_A_PAGE:
                raise _too_large(source, f"{MAX_ON_A_PAGE:,} characters on a page")
            # The pages so far may already show that the whole is far too large.
            if total > most or (
                total > 5 * MAX_ON_A_PAGE and total * len(document) > 2 * most * (number + 1)
            ):
                raise _too_large(source, f"{most:,} characters for a PDF of its size")
            sheet = page_runs(layer)
            sheet.is_scan = count < _STAMP and _is_picture(page)
            yield sheet


def _too_large(source: str, limit: str) -> InputError:
    """The error for a file that exceeds a limit."""
    return InputError(
        f"{source} holds more than the limit of {limit}. Divide it, or give its source."
    )


def _is_picture(page: pdfium.PdfPage) -> bool:
    """Whether one image covers most of a page."""
    images = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1)
    areas = ((r - left) * (t - b) for left, b, r, t in (image.get_bounds() for image in images))
    return 2 * max(areas, default=0) > page.get_width() * page.get_height()


def _bookmarks(document: pdfium.PdfDocument) -> Bookmarks:
    """The title and the level of each bookmark, by page."""
    found = defaultdict(list)
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            title = " ".join(bookmark.get_title().split())
            found[destination.get_index()].append((title, bookmark.level + 1))
    return found


def _body_size(sheets: Sequence[Sheet], source: str) -> float:
    """The usual type size. A file with no text that can be read raises an `InputError`."""
    runs = [run for sheet in sheets if not sheet.is_scan for run in sheet.runs]
    text = "".join([run.text for run in runs]).replace(" ", "")
    if not text:
        raise InputError(
            f"{source} has no text layer, so it is probably a scan. Run OCR on it first."
        )
    if 3 * text.count(UNREADABLE) > len(text):
        raise InputError(
            f"The fonts of {source} do not say which letters their glyphs are, so its text cannot"
            " be read. Export it again from its source, or run OCR on it."
        )
    return usual_size(runs)


def _without_margins(
    sheets: Sequence[Sheet], body: float, keep: Kept, left_out: Counter[NonProse]
) -> list[list[LinePiece]]:
    """Each page's pieces without ruby and what is in the margins, which are counted."""
    pages = []
    for sheet in sheets:
        runs = [r for r in sheet.runs if r.size > _RUBY_SIZE * body or not _RUBY.fullmatch(r.text)]
        left_out[NonProse.NOTES] += len(sheet.runs) - len(runs)
        pages.append(pieces_of(runs))
    for kind in (NonProse.LINE_NUMBERS, NonProse.FURNITURE):
        if kind not in keep:
            found = furniture(pages, body) if kind == NonProse.FURNITURE else line_numbers(pages)
            left_out[kind] += sum(len(piece.text.split()) for piece in found)
            if kind == NonProse.LINE_NUMBERS:
                left_out[kind] += sum(map(cut_leading_numbers, pages))
            gone = set(map(id, found))
            pages = [[piece for piece in page if id(piece) not in gone] for page in pages]
    return pages


def _turned_line(sheet: Sheet, page: int, body: float) -> list[PrintedLine]:
    """A page's turned text as a column of one line: a stamp if it is short, and else a float's."""
    text = " ".join(sheet.turned.split())
    kind = NonProse.FURNITURE if len(text) < _STAMP else NonProse.CAPTIONS
    column = PrintedColumn(page, 0, 0)
    return [PrintedLine(text, 0, 0, 0, body, Face.PLAIN, column, [], {}, kind=kind)]


def _prose(
    columns: Sequence[list[PrintedLine]], keep: Kept, left_out: Counter[NonProse]
) -> Iterator[PrintedLine]:
    """The lines that are prose or are to be kept. The words of the others are counted."""
    for column in columns:
        for line in column:
            if line.cut:
                left_out.update(line.cut)
            if line.kind and line.kind not in keep:
                left_out[line.kind] += len(line.text.split())
            elif line.text:
                yield line


def _is_overprinted(column: list[LinePiece]) -> bool:
    """Whether different lines of a column lie on top of each other."""
    pairs = (pair for row in rows_of(filter(is_long, column)) for pair in pairwise(row))
    return any(a.right - b.left > 5 * b.size and a.text != b.text for a, b in pairs)
