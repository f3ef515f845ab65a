"""A page's glyphs from PDFium, with their accents joined and the page turned to be read across."""

from __future__ import annotations

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, pairwise, repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

from sudmad_bench.text.formats.pdf.model import WIDE_GAP

_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛ˊˋˉ",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
        "\u0328\u0301\u0300\u0304",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}\u0300-\u036f]")
_FARTHEST_BASE = 150
_DOTTED = {"ı": "i", "ȷ": "j"}
_LEFTWARD = re.compile("[\u05d0-\u05ff\u0620-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAST_HYPHEN = "\ufffe"
"""What PDFium puts for a hyphen at the end of a line, with no line end after it."""
_LINE = re.compile("[^\r\n\ufffe]{20,}+\ufffe?")
_DIGIT = re.compile("[0-9]")
_NEEDS_BOXES = re.compile(f"{_ACCENT.pattern}|[\u0590-\u08ff\u3000-\ud7ff\ufb1d-\ufefc]")
_MARK = regex.compile(r"\p{Mn}")
_FIRST_WIDE, _LAST_WIDE = 0x3000, 0xD7FF
_WIDE = re.compile(f"[{chr(_FIRST_WIDE)}-{chr(_LAST_WIDE)}]")
_EM_SQUARE = (0, -0.88, 1, 0.12)
"""An East Asian sign's box about its origin, by the PDF specification's default metrics."""
_NO_WIDTH = 0.01
_SAMPLES = 15
_WORD_SPACE = 0.12
"""The least space between words, against the height of a glyph's box."""


@dataclass
class Glyphs:
    """The characters of a page, and the order and boxes of those that are printed.

    Of a plain line only the first and the last are listed, and the first box reaches to the last.

    `order` indexes `letters`, and `boxes` has a row of start, top, end and bottom for each of its
    items. Lines run along the first axis and follow each other along the second, once the page is
    multiplied by `axes`. With `is_sorted`, a word space is part of the letter after it.
    """

    letters: list[str]
    order: np.ndarray
    boxes: np.ndarray
    axes: np.ndarray
    is_vertical: bool = False
    is_leftward: bool = False
    is_sorted: bool = False
    across: str = ""
    """The text that is set across a page of vertical text."""


@cache
def quick(name: str, result: Any = ctypes.c_int) -> Callable[..., Any]:
    """A function of PDFium that takes plain integers, which halves the cost of a call."""
    function = getattr(raw, name)
    kinds = [kind if kind is ctypes.c_int else ctypes.c_void_p for kind in function.argtypes]
    return ctypes.CFUNCTYPE(result, *kinds)(address(function))


def address(pointer: Any) -> int:
    """A pointer as an integer."""
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def ask(name: str, layer: pdfium.PdfTextPage, indices: np.ndarray, width: int) -> np.ndarray:
    """The floats that a function of PDFium writes for each of some characters, as rows."""
    rows = np.zeros((len(indices), width), np.float32)
    places = range(rows.ctypes.data, rows.ctypes.data + rows.nbytes, 4 * width)
    sum(map(quick(name), repeat(address(layer.raw)), indices.tolist(), places))
    return np.where(np.isfinite(rows), rows, 0).astype(float)


def text_layer(page: pdfium.PdfPage) -> pdfium.PdfTextPage:
    """A page's text, with the East Asian signs for which this machine has no font.

    PDFium passes over an object of no width, as such a sign is. An outline gives it one.
    """
    layer = page.get_textpage()
    has_few = layer.count_chars() < raw.FPDFPage_CountObjects(page)
    if not (has_few or _WIDE.search(layer.get_text_range())):
        return layer
    layer.close()
    for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        left, _, right, _ = text.get_bounds()
        font = raw.FPDFTextObj_GetFont(text)
        if right - left < _NO_WIDTH and not raw.FPDFFont_GetIsEmbedded(font):
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_STROKE)
            raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # This measures it again.
    return page.get_textpage()


def page_glyphs(layer: pdfium.PdfTextPage) -> Glyphs | None:
    """The glyphs of a page, or None if it has none."""
    text = _characters(layer)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_ink = (codes != 32) & (codes != 10) & (codes != 0xA0) & (codes != 0x3000)
    is_ink[:-1] &= (codes[:-1] != 13) | (codes[1:] != 10)  # Alone, it is TeX's ligature fl.
    if not is_ink.any():
        return None
    axes = _upright_axes(layer, np.flatnonzero(is_ink))
    plain = _plain_lines(layer, text, axes)
    for first, last in plain:
        is_ink[first + 1 : last] = False
    order = np.flatnonzero(is_ink)
    boxes = _boxes(layer, order, axes)
    is_wide = (codes[order] >= _FIRST_WIDE) & (codes[order] <= _LAST_WIDE)
    if is_wide.any() and not _is_embedded(layer, int(order[is_wide][0])):
        boxes[is_wide] = _em_squares(layer, order[is_wide], axes)
    firsts = np.searchsorted(order, [first for first, _ in plain])
    boxes[firsts, 2] = boxes[firsts + 1, 0]
    letters = list(text.replace("\r\n", "  ").replace(_LAST_HYPHEN, "-"))
    glyphs = Glyphs(letters, order, boxes, axes)
    if _runs_downward(glyphs.boxes, codes[order]):
        glyphs.is_vertical = True
        _turn(glyphs, np.array([[0, -1], [1, 0]]))
        _sort_vertical(glyphs)
    elif leftward := len(_LEFTWARD.findall(text)):
        glyphs.is_leftward = 2 * leftward > sum(map(str.isalpha, text))
        _turn(glyphs, np.diag([-1 if glyphs.is_leftward else 1, 1]))
        _sort_leftward(glyphs, np.cumsum(codes == 10)[order], np.cumsum(codes <= 32).tolist())
    else:
        _join_strokes(glyphs, layer, codes)
        _join_accents(glyphs, text)
    return glyphs


def _characters(layer: pdfium.PdfTextPage) -> str:
    """The page's text, with one character for each of PDFium's indices."""
    count = layer.count_chars()
    text = layer.get_text_range() if count > 0 else ""
    if len(text) != count:
        codes = map(quick("FPDFText_GetUnicode"), repeat(address(layer.raw)), range(count))
        text = "".join([chr(code) if 0 <= code < 0x110000 else "\ufffd" for code in codes])
    return text.replace("\x02", _LAST_HYPHEN)


def _boxes(layer: pdfium.PdfTextPage, indices: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The boxes of some characters, as high as their fonts and as wide as their advances."""
    return _turned(ask("FPDFText_GetLooseCharBox", layer, indices, 4), axes)


def _is_embedded(layer: pdfium.PdfTextPage, index: int) -> bool:
    """Whether the file holds a character's font, so that its box is the same on every machine."""
    font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(layer, index))
    return bool(raw.FPDFFont_GetIsEmbedded(font))


def _em_squares(layer: pdfium.PdfTextPage, indices: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The boxes of East Asian signs, from their origins and sizes alone."""
    x, y, places = ctypes.c_double(), ctypes.c_double(), []
    for index in indices.tolist():
        raw.FPDFText_GetCharOrigin(layer, index, x, y)
        places.append((x.value, y.value, raw.FPDFText_GetFontSize(layer, index)))
    found, matrices = np.nan_to_num(places), ask("FPDFText_GetMatrix", layer, indices, 6)
    sizes = abs(found[:, 2]) * np.hypot(matrices[:, 2], matrices[:, 3])
    return np.tile(found[:, :2] @ axes, 2) + np.outer(sizes, _EM_SQUARE)


def _plain_lines(layer: pdfium.PdfTextPage, text: str, axes: np.ndarray) -> list[tuple[int, int]]:
    """The first and last glyph of each line that is one object, of words with no wide gap.

    Asking for a box is slow, and those within such a line are not needed.
    """
    if _NEEDS_BOXES.search(text):
        return []
    object_at = partial(quick("FPDFText_GetTextObject", ctypes.c_void_p), address(layer.raw))
    wordy = (
        line
        for line in _LINE.finditer(text)
        if not line[0][0].isspace() and not _DIGIT.search(line[0])
    )
    found = ((line.start(), line.start() + len(line[0].rstrip(" \xa0")) - 1) for line in wordy)
    lines = [
        line for line in found if object_at(line[0]) == object_at(line[1]) and line[0] < line[1]
    ]
    if len(lines) < _SAMPLES:
        return []
    ends = np.array(lines)
    firsts, lasts = (_boxes(layer, indices, axes) for indices in ends.T)
    pitches = (lasts[:, 2] - firsts[:, 0]) / (ends[:, 1] - ends[:, 0])
    for first, last in lines[
        len(lines) // 4 :: len(lines) // 2
    ]:  # A gutter may run through them all.
        inked = np.array([at for at in range(first, last + 1) if text[at] != " "])
        start, top, end, bottom = _boxes(layer, inked, axes).T
        if (start[1:] - end[:-1] > 0.7 * WIDE_GAP * (bottom - top)[1:]).any():
            return []
    return list(compress(lines, (pitches > 0) & (pitches < 1.15 * np.median(pitches))))


def _upright_axes(layer: pdfium.PdfTextPage, order: np.ndarray) -> np.ndarray:
    """The matrix that sets most of the page's glyphs upright, with the second axis downward."""
    matrices = ask("FPDFText_GetMatrix", layer, order[:: len(order) // _SAMPLES + 1], 6)
    turns = np.round(np.arctan2(matrices[:, 1], matrices[:, 0]) / (math.pi / 2)).astype(int) % 4
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[np.bincount(turns).argmax()]
    return np.array([[cos, sin], [sin, -cos]])


def _turned(boxes: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Boxes on other axes, each with its least corner first."""
    one, other = boxes[:, :2] @ axes, boxes[:, 2:] @ axes
    return np.hstack([np.minimum(one, other), np.maximum(one, other)])


def _turn(glyphs: Glyphs, axes: np.ndarray) -> None:
    """Turn or mirror the page further."""
    glyphs.boxes, glyphs.axes = _turned(glyphs.boxes, axes), glyphs.axes @ axes


def _runs_downward(boxes: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the page is mostly East Asian signs, more of which are followed below than beside."""
    wide = boxes[(codes >= _FIRST_WIDE) & (codes <= _LAST_WIDE)]
    if 3 * len(wide) < len(boxes):
        return False
    across, down = np.diff(wide[:, :2] + wide[:, 2:], axis=0).T / 2
    size = (wide[:, 3] - wide[:, 1])[1:]
    below = (abs(across) < size / 2) & (down > size / 2) & (down < 2 * size)
    beside = (abs(down) < size / 2) & (across > size / 2) & (across < 1.3 * size)
    return bool(below.sum() > beside.sum())


def _sort_vertical(glyphs: Glyphs) -> None:
    """Put the glyphs of vertical text in order, column by column, and give each a square box."""
    boxes = glyphs.boxes
    sizes = boxes[:, 2] - boxes[:, 0]
    step = max(0.1, float(np.median(sizes)) / 10)
    starts = np.sort(boxes[:, 0])
    tiers = np.searchsorted(starts[:-1][np.diff(starts) > 20 * step], boxes[:, 0])
    middles = np.round((boxes[:, 1] + boxes[:, 3]) / 2 / step).astype(int)
    places = list(zip(tiers.tolist(), middles.tolist(), strict=True))
    # Stops and digits are off centre, so each column is where most of its glyphs are.
    centres: dict[tuple[int, int], int] = {}
    for (tier, middle), _ in Counter(places).most_common():
        for near in range(middle - 4, middle + 5) if (tier, middle) not in centres else ():
            centres.setdefault((tier, near), middle)
    columns = np.array([centres[place] for place in places])
    boxes[:, 1], boxes[:, 3] = step * columns - sizes / 2, step * columns + sizes / 2
    ranks = np.lexsort((-middles, np.round(boxes[:, 0] + boxes[:, 2]), columns, tiers))
    # A tier that is one glyph high is a head or a page number, set across the page.
    firsts = starts[np.searchsorted(np.sort(tiers), np.arange(tiers.max() + 1))]
    is_tall = np.bincount(tiers, boxes[:, 0] - firsts[tiers] > 7 * step) > 0
    glyphs.across = "".join([glyphs.letters[at] for at in glyphs.order[~is_tall[tiers]]])
    _reorder(glyphs, ranks[is_tall[tiers[ranks]]] if is_tall.any() else ranks)


def _sort_leftward(glyphs: Glyphs, lines: np.ndarray, words: list[int]) -> None:
    """Put each line's glyphs in order of place, since PDFium reverses only some of them."""
    boxes, letters = glyphs.boxes, [glyphs.letters[at] for at in glyphs.order]
    is_mark = np.array([bool(_MARK.match(letter)) for letter in letters])
    middles = (boxes[:, 0] + boxes[:, 2]) / 2
    bases = np.flatnonzero(~is_mark)
    if len(bases):
        drops = np.diff(boxes[bases, 3], prepend=0) > 0.7 * (boxes[bases, 3] - boxes[bases, 1])
        lines[bases] += np.cumsum(drops)  # PDFium ends no line after a hyphen.
        for mark in np.flatnonzero(is_mark).tolist():
            at = int(np.searchsorted(bases, mark))
            near = bases[max(0, at - 2) : at + 2]
            base = near[abs(middles[near] - middles[mark]).argmin()]
            boxes[mark], middles[mark], lines[mark] = boxes[base], middles[base], lines[base]
    # The letters of a ligature share a box, and were reversed with the rest of their word.
    ties = np.arange(len(boxes)) * (-1 if glyphs.is_leftward else 1)
    _reorder(glyphs, np.lexsort((ties, is_mark, np.round(middles, 2), lines)))
    # A shaped or pointed letter's box may be narrow, so no space is added within PDFium's words.
    start, _, end, _ = glyphs.boxes.T
    for at, (before, index) in enumerate(pairwise(glyphs.order.tolist()), 1):
        if words[before] == words[index] and _LEFTWARD.search(glyphs.letters[index]):
            glyphs.letters[index], start[at] = glyphs.letters[index].lstrip(), end[at - 1]


def _reorder(glyphs: Glyphs, ranks: np.ndarray) -> None:
    """Put the glyphs in a new order, with a space wherever there is room for one."""
    glyphs.order, glyphs.boxes, glyphs.is_sorted = glyphs.order[ranks], glyphs.boxes[ranks], True
    start, top, end, bottom = glyphs.boxes.T
    for at in glyphs.order[1:][start[1:] - end[:-1] > _WORD_SPACE * (bottom - top)[1:]]:
        glyphs.letters[at] = " " + glyphs.letters[at]


def _join_strokes(glyphs: Glyphs, layer: pdfium.PdfTextPage, codes: np.ndarray) -> None:
    """Read a space that is printed on an l as the stroke of ł, which has that code in TeX's OT1."""
    order = glyphs.order[1:]
    indices = order[(codes[order] | 32 == ord("l")) & (codes[order - 1] == 32)] - 1
    middles = _boxes(layer, indices, glyphs.axes)[:, ::2].mean(axis=1)
    start, _, end, _ = _boxes(layer, indices + 1, glyphs.axes).T
    for at in indices[abs(2 * middles - start - end) < (end - start) / 2].tolist():
        glyphs.letters[at : at + 2] = "", "ł" if glyphs.letters[at + 1] == "l" else "Ł"


def _join_accents(glyphs: Glyphs, text: str) -> None:
    """Join each accent that is a glyph of its own to the letter that it is printed on."""
    letters, order, boxes = glyphs.letters, glyphs.order, glyphs.boxes
    joined = []
    for accent in _ACCENT.finditer(text):
        at = int(np.searchsorted(order, accent.start()))
        first = max(0, at - _FARTHEST_BASE)  # PDFium may move an accent along its line.
        start, top, end, bottom = boxes[first : at + _FARTHEST_BASE].T
        middle = (boxes[at, 0] + boxes[at, 2]) / 2
        is_level = abs(boxes[at, 3] - bottom) < 0.7 * (bottom - top)
        for base in order[first + np.flatnonzero((start < middle) & (middle < end) & is_level)]:
            if (letter := letters[base]).isalpha() and letter not in _ACCENTS:
                marked = _DOTTED.get(letter, letter) + _ACCENTS.get(accent[0], accent[0])
                letters[base] = unicodedata.normalize("NFC", marked)
                joined.append(at)
                break
    for at in joined:
        letters[order[at]] = ""
        if 0 < at < len(order) - 1:  # PDFium may have taken the step to the accent for a space.
            gap = boxes[at + 1, 0] - boxes[at - 1, 2]
            if abs(gap) < _WORD_SPACE * (boxes[at + 1, 3] - boxes[at + 1, 1]):
                letters[order[at - 1] + 1 : order[at + 1]] = [""] * (
                    order[at + 1] - order[at - 1] - 1
                )
    glyphs.order, glyphs.boxes = np.delete(order, joined), np.delete(boxes, joined, axis=0)
