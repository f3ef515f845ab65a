"""A page's glyphs as runs, which are stretches of a line in one font, and what the fonts show."""

from __future__ import annotations

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pypdfium2 as pdfium
import regex

from sudmad_bench.text.formats.pdf.glyphs import Glyphs, address, ask, page_glyphs, quick
from sudmad_bench.text.formats.pdf.model import UNREADABLE, WIDE_GAP, Face, Run, Sheet

_FACES = {
    Face.MATH: re.compile(
        r"(?i)math|^(?:cm(?:mi|b?sy|ex)|ms[ab]m|eu[fsr][mb]|euex|rsfs|stmary|wasy|lasy|bbm|dsrom"
        r"|r?(?:n|new)?[tp]xb?(?:mi|sy|ex)|r?mt2?(?:mi|sy|ex)|blex|mt-?extra|mnsymbol|symbol"
        r"|standardsym|xy[a-z]+-|line\d|lcircle)"
    ),
    Face.MONOSPACED: re.compile(
        r"(?i)mono(?!type)|monl|courier|consol|menlo|monaco|typewriter|code(?!ms)|cursor|luximono"
        r"|^(?:cm|ec|sf|tx|t1x|pcr)\w{0,2}tt"
    ),
    Face.BOLD: re.compile(
        r"(?i)bold|black|demi|heavy|-medi(?!um)|^(?:cm|sf|ec)(?:ss)?(?:b|sx)|T?B$"
    ),
    Face.ITALIC: re.compile(r"(?i)ital|obli|slant|-it$|^(?:cm|sf|ec)(?:bx)?(?:ti|sl|csc|cc)|TI$"),
}
_FIXED_PITCH = 1
# Where TeX's encodings OT1 and T1 keep signs, for its bitmap fonts have no Unicode map.
_TEX_SIGNS = str.maketrans(
    dict(
        zip(
            "\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f",
            ("ff", "fi", "fl", "ffi", "ffl") * 2,
            strict=True,
        )
    )
    | dict(zip("\x10\x11\x15\x16\t\n", "“”–—  ", strict=True))
)
_COMPATIBLE = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc]")
_VERTICAL_STOPS = str.maketrans("︐︕︖︙", "，！？…")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Co}\p{Cs}\ufffd\uffff]")
_SLANT = 0.2
"""The sine of the greatest angle at which text counts as upright."""


def page_runs(layer: pdfium.PdfTextPage) -> Sheet:
    """The runs of a page, in the order in which they are drawn."""
    glyphs = page_glyphs(layer)
    if not glyphs:
        return Sheet([])
    sheet = Sheet([], is_leftward=glyphs.is_leftward)
    unmapped = []
    for run, is_upright, is_mapped in _runs(glyphs, layer):
        (sheet.runs if is_upright else sheet.turned).append(run)
        if not is_mapped and run.face != Face.MATH:
            unmapped.append(run)
    if not _is_latin("".join(run.text for run in unmapped)):
        for run in unmapped:
            run.text = re.sub(r"\S", UNREADABLE, run.text)
    return sheet


def _runs(glyphs: Glyphs, layer: pdfium.PdfTextPage) -> Iterator[tuple[Run, bool, bool]]:
    """Each run, with whether it is upright and whether its font says what its glyphs mean."""
    start, top, end, bottom = glyphs.boxes.T
    gaps, heights = start[1:] - end[:-1], (bottom - top)[1:]
    # A box is as high as its font, so another font or line shows without asking for it.
    moved = (abs(np.diff(top)) > 0.02) & (abs(np.diff(bottom)) > 0.02)
    is_new = moved | (gaps > 0.7 * WIDE_GAP * heights) | (gaps < -2 * heights)
    edges = np.concatenate([[0], np.flatnonzero(is_new) + 1, [len(start)]])
    firsts = glyphs.order[edges[:-1]]
    matrices = ask("FPDFText_GetMatrix", layer, firsts, 6)
    directions = (matrices[:, :2] @ glyphs.axes).tolist()
    scales = np.hypot(matrices[:, 2], matrices[:, 3]).tolist()
    lefts = np.minimum.reduceat(start, edges[:-1]).tolist()
    rights = np.maximum.reduceat(end, edges[:-1]).tolist()
    middles = ((top + bottom)[edges[:-1]] / 2).tolist()
    handle, letters, order = address(layer.raw), glyphs.letters, glyphs.order.tolist()
    across, down = glyphs.axes[:, 1].tolist()
    x, y = ctypes.c_double(), ctypes.c_double()
    origin = ctypes.addressof(x), ctypes.addressof(y)
    object_at = quick("FPDFText_GetTextObject", ctypes.c_void_p)
    font_of = quick("FPDFTextObj_GetFont", ctypes.c_void_p)
    size_at = quick("FPDFText_GetFontSize", ctypes.c_double)
    origin_at, lacks_map = quick("FPDFText_GetCharOrigin"), quick("FPDFText_HasUnicodeMapError")
    faces: dict[int, Face] = {}
    for at, (begin, stop) in enumerate(pairwise(edges.tolist())):
        first = order[begin]
        if glyphs.is_sorted:
            text = "".join([letters[index] for index in order[begin:stop]])
        else:
            space = " " if first and letters[first - 1].isspace() else ""
            text = space + "".join(letters[first : order[stop - 1] + 1])
        font = font_of(object_at(handle, first))
        if font not in faces:
            faces[font] = _face(font)
        size = abs(size_at(handle, first)) * scales[at]
        height = bottom[begin] - top[begin]
        if not size > height / 8:  # A bitmap font may be drawn at any scale.
            size = 2 * (rights[at] - lefts[at]) / len(text)
        origin_at(handle, first, *origin)
        base = middles[at] if glyphs.is_vertical else x.value * across + y.value * down
        if math.isfinite(base + size):
            run = Run(_spelt(text), lefts[at], rights[at], base, round(size, 1) or 0.1, faces[font])
            is_upright = abs(directions[at][1]) <= _SLANT * abs(directions[at][0])
            yield run, is_upright or glyphs.is_vertical, lacks_map(handle, first) != 1


def _face(font: int) -> Face:
    """What a font's name or flags say that it is."""
    buffer = ctypes.create_string_buffer(256)
    quick("FPDFFont_GetBaseFontName")(font, ctypes.addressof(buffer), len(buffer))
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    is_fixed = max(0, quick("FPDFFont_GetFlags")(font)) & _FIXED_PITCH
    other = Face.MONOSPACED if is_fixed else Face.PLAIN
    return next((face for face, names in _FACES.items() if names.search(name)), other)


def _spelt(text: str) -> str:
    """A run's text with ligatures and shaped forms spelt out, and one sign for all unknown ones."""
    if not text.isprintable():
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        text = _UNPRINTABLE.sub(UNREADABLE, text.translate(_TEX_SIGNS))
    if text.isascii():
        return text
    return _COMPATIBLE.sub(
        lambda sign: unicodedata.normalize("NFKC", sign[0].translate(_VERTICAL_STOPS)), text
    )


def _is_latin(text: str) -> bool:
    """Whether the raw codes of glyphs read as words, as they do where a font follows ASCII."""
    small = len(re.findall("[a-z]", text))
    vowels = len(re.findall("[aeiou]", text))
    return 2 * small > len(text.replace(" ", "")) and 0.28 * small < vowels < 0.55 * small
