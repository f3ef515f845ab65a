"""A page's glyphs from PDFium, with their accents joined and the page turned to be read across."""

from __future__ import annotations

import ctypes
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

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
_MARK = regex.compile(r"\p{Mn}")
_FIRST_WIDE, _LAST_WIDE = 0x3000, 0xD7FF
_SAMPLES = 15
_WORD_SPACE = 0.12
"""The least space between words, against the height of a glyph's box."""


@dataclass
class Glyphs:
    """The characters of a page, and the order and boxes of those that are printed.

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
    return np.nan_to_num(rows.astype(float), posinf=0, neginf=0)


def page_glyphs(layer: pdfium.PdfTextPage) -> Glyphs | None:
    """The glyphs of a page, or None if it has none."""
    text = _characters(layer)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    order = np.flatnonzero((codes != 32) & (codes != 10) & (codes != 0xA0) & (codes != 0x3000))
    boxes = ask("FPDFText_GetLooseCharBox", layer, order, 4)
    # A carriage return that takes up room is TeX's ligature fl.
    is_printed = (codes[order] != 13) | (boxes[:, 2] > boxes[:, 0])
    order, boxes = order[is_printed], boxes[is_printed]
    if not len(order):
        return None
    axes = _upright_axes(layer, order)
    glyphs = Glyphs(list(text.replace("\r\n", "  ")), order, _turned(boxes, axes), axes)
    if _runs_downward(glyphs.boxes, codes[order]):
        glyphs.is_vertical = True
        _turn(glyphs, np.array([[0, -1], [1, 0]]))
        _sort_vertical(glyphs)
    elif leftward := len(_LEFTWARD.findall(text)):
        glyphs.is_leftward = 2 * leftward > sum(map(str.isalpha, text))
        _turn(glyphs, np.diag([-1 if glyphs.is_leftward else 1, 1]))
        _sort_leftward(glyphs, np.cumsum(codes == 10)[order])
    else:
        _join_accents(glyphs, text)
    return glyphs


def _characters(layer: pdfium.PdfTextPage) -> str:
    """The page's text, with one character for each of PDFium's indices."""
    count = layer.count_chars()
    text = layer.get_text_range() if count > 0 else ""
    if len(text) != count:
        codes = map(quick("FPDFText_GetUnicode"), repeat(address(layer.raw)), range(count))
        text = "".join([chr(code) if 0 <= code < 0x110000 else "\ufffd" for code in codes])
    return text.replace("\ufffe", "-").replace("\x02", "-")  # Both stand for a line's last hyphen.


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
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    across = np.argsort(middles, kind="stable")
    columns = np.empty(len(across), int)
    columns[across] = np.cumsum(np.diff(middles[across], prepend=0) > 0.3 * np.median(sizes))
    centres = np.bincount(columns, middles) / np.maximum(1, np.bincount(columns))
    boxes[:, 1], boxes[:, 3] = centres[columns] - sizes / 2, centres[columns] + sizes / 2
    _reorder(glyphs, np.lexsort((np.round(boxes[:, 0] + boxes[:, 2]), columns)))


def _sort_leftward(glyphs: Glyphs, lines: np.ndarray) -> None:
    """Put each line's glyphs in order of place, since PDFium reverses only some of them."""
    boxes, letters = glyphs.boxes, [glyphs.letters[at] for at in glyphs.order]
    is_mark = np.array([bool(_MARK.match(letter)) for letter in letters])
    middles = (boxes[:, 0] + boxes[:, 2]) / 2
    bases = np.flatnonzero(~is_mark)
    if len(bases):
        drops = np.diff(boxes[bases, 3], prepend=0) > 0.7 * (boxes[bases, 3] - boxes[bases, 1])
        lines[bases] += np.cumsum(drops)  # PDFium ends no line after a hyphen.
        for mark in np.flatnonzero(is_mark):
            at = np.searchsorted(bases, mark)
            near = bases[max(0, at - 2) : at + 2]
            base = near[abs(middles[near] - middles[mark]).argmin()]
            boxes[mark], middles[mark], lines[mark] = boxes[base], middles[base], lines[base]
    # The letters of a ligature share a box, and were reversed with the rest of their word.
    ties = np.arange(len(boxes)) * (-1 if glyphs.is_leftward else 1)
    _reorder(glyphs, np.lexsort((ties, is_mark, np.round(middles, 2), lines)))


def _reorder(glyphs: Glyphs, ranks: np.ndarray) -> None:
    """Put the glyphs in a new order, with a space wherever there is room for one."""
    glyphs.order, glyphs.boxes, glyphs.is_sorted = glyphs.order[ranks], glyphs.boxes[ranks], True
    start, top, end, bottom = glyphs.boxes.T
    for at in glyphs.order[1:][start[1:] - end[:-1] > _WORD_SPACE * (bottom - top)[1:]]:
        glyphs.letters[at] = " " + glyphs.letters[at]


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
