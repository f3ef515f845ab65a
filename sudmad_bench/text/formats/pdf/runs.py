"""A page's glyphs as runs, which are stretches of a line in one font, and what the fonts show."""

from __future__ import annotations

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from statistics import median

import numpy as np
import pypdfium2 as pdfium
import regex

from sudmad_bench.text.formats.pdf.glyphs import Glyphs, address, ask, page_glyphs, quick
from sudmad_bench.text.formats.pdf.model import (
    LARGER,
    UNREADABLE,
    WIDE_GAP,
    Face,
    GlyphRun,
    Sheet,
    usual_size,
)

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
_OT1_SIGNS = {"{": "–", "|": "—", "\\": "“", '"': "”"}
_OT1_SIGN = re.compile(r'(?<=\w)[{|]|(?<!\S)\\(?=\w)|(?<=\S)"')
_VARIABLES = regex.compile(r"(?: ?[\p{Latin}\p{Greek}]\b,?)++")
_PHRASE = re.compile("[a-z]{3} [a-z]{2,9} [a-z]{3}")
_COMPATIBLE = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc]")
_VERTICAL_STOPS = str.maketrans("︐︕︖︙", "，！？…")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Co}\p{Cs}\ufffd\uffff]")
_PITCH_SAMPLES = 30
_WORD = re.compile("[A-Za-z]{3}")
_USUAL = 10
_TALL = 0.69
"""The height of a capital or an ascender, in ems."""
_SLANT = 0.2
"""The sine of the greatest angle at which text counts as upright."""


@dataclass
class PrintedFont:
    """A font, with its runs on one page and those of them that it has no Unicode map for.

    A bitmap font has no name, and may be drawn at any scale, so it keeps its glyphs' `heights`.
    """

    face: Face
    is_bitmap: bool
    runs: list[GlyphRun] = field(default_factory=list)
    unmapped: list[GlyphRun] = field(default_factory=list)
    heights: dict[str, float] = field(default_factory=dict)


def page_runs(layer: pdfium.PdfTextPage) -> Sheet:
    """The runs of a page, in the order in which they are drawn."""
    glyphs = page_glyphs(layer)
    if not glyphs:
        return Sheet([])
    sheet = Sheet([], glyphs.across, is_leftward=glyphs.is_leftward)
    fonts: dict[int, PrintedFont] = {}
    turned = []
    for run, is_upright in _runs(glyphs, layer, fonts):
        if is_upright:
            sheet.runs.append(run)
        else:
            turned.append(run.text)
    sheet.turned += "".join(turned)
    bitmaps = [run for font in fonts.values() if font.is_bitmap for run in font.runs]
    is_tex = _is_latin(bitmaps)
    for font in fonts.values():
        if font.unmapped and not (is_tex if font.is_bitmap else _is_latin(font.runs)):
            for run in font.unmapped:
                run.text = re.sub(r"\S", UNREADABLE, run.text)
        elif font.is_bitmap and is_tex:
            for run in font.unmapped:
                run.text = _OT1_SIGN.sub(lambda sign: _OT1_SIGNS[sign[0]], run.text)
        if font.heights and (size := _bitmap_size(font.heights)):
            for run in font.runs:
                run.size = size
        if font.face == Face.PLAIN and _has_fixed_pitch(font.runs):
            for run in font.runs:
                run.face = Face.MONOSPACED
    if any(font.face == Face.MATH for font in fonts.values()):
        _tell_variables_from_words(fonts.values(), usual_size(sheet.runs))
    return sheet


def _tell_variables_from_words(fonts: Iterable[PrintedFont], size: float) -> None:
    """Count lone letters in italics or a font of their own as mathematics, and phrases as text."""
    for font in fonts:
        if font.face == Face.MATH:
            for run in (run for run in font.runs if _PHRASE.search(run.text)):
                run.face = Face.PLAIN
        elif font.face == Face.ITALIC or all(_VARIABLES.fullmatch(run.text) for run in font.runs):
            for run in font.runs:
                if run.size < LARGER * size and _VARIABLES.fullmatch(run.text):
                    run.face = Face.MATH


def _runs(
    glyphs: Glyphs, layer: pdfium.PdfTextPage, fonts: dict[int, PrintedFont]
) -> Iterator[tuple[GlyphRun, bool]]:
    """Each run, with whether it is upright. Adds each to its font in `fonts`."""
    start, top, end, bottom = glyphs.boxes.T
    begins, heights = _run_starts(glyphs, layer), bottom - top
    matrices = ask("FPDFText_GetMatrix", layer, glyphs.order[begins], 6)
    along, aside = abs(matrices[:, :2] @ glyphs.axes).T
    measures = zip(
        pairwise([*begins.tolist(), len(start)]),
        np.minimum.reduceat(start, begins).tolist(),
        np.maximum.reduceat(end, begins).tolist(),
        np.hypot(matrices[:, 2], matrices[:, 3]).tolist(),
        ((aside <= _SLANT * along) | glyphs.is_vertical).tolist(),
        strict=True,
    )
    handle, letters, order = address(layer.raw), glyphs.letters, glyphs.order.tolist()
    across, down = glyphs.axes[:, 1].tolist()
    x, y = ctypes.c_double(), ctypes.c_double()
    origin = ctypes.addressof(x), ctypes.addressof(y)
    object_at = quick("FPDFText_GetTextObject", ctypes.c_void_p)
    font_of = quick("FPDFTextObj_GetFont", ctypes.c_void_p)
    size_at = quick("FPDFText_GetFontSize", ctypes.c_double)
    origin_at, lacks_map = quick("FPDFText_GetCharOrigin"), quick("FPDFText_HasUnicodeMapError")
    last = None
    for (begin, stop), left, right, scale, is_upright in measures:
        first = order[begin]
        if glyphs.is_sorted:
            text = "".join([letters[index] for index in order[begin:stop]])
        else:
            space = " " if first and letters[first - 1] == " " else ""
            text = space + "".join(letters[first : order[stop - 1] + 1])
        key = font_of(object_at(handle, first))
        font = fonts.get(key) or fonts.setdefault(key, _font(key))
        size = abs(size_at(handle, first)) * scale
        if font.is_bitmap and not 0.5 < size / (heights[begin] or 1) < 12:
            font.heights.update((letters[order[at]], heights[at]) for at in range(begin, stop))
        origin_at(handle, first, *origin)
        base = x.value * across + y.value * down
        if glyphs.is_vertical:
            base = float(top[begin] + bottom[begin]) / 2
        if math.isfinite(base + size):
            run = GlyphRun(_spelt(text), left, right, base, round(size, 1) or 0.1, font.face)
            if last and font.runs and font.runs[-1] is last and _extends(last, run, font):
                continue
            font.runs.append(last := run)
            if lacks_map(handle, first) == 1 and font.face != Face.MATH:
                font.unmapped.append(run)
            yield run, is_upright


def _extends(last: GlyphRun, run: GlyphRun, font: PrintedFont) -> bool:
    """Add a run to the last of its font if only the shapes of bitmap glyphs had parted them."""
    reach = 0.4 * WIDE_GAP * _USUAL
    is_next = font.is_bitmap and run.base == last.base and abs(run.left - last.right) < reach
    if is_next := is_next and run.size == last.size:
        last.text, last.right = last.text + run.text, run.right
    return is_next


def _run_starts(glyphs: Glyphs, layer: pdfium.PdfTextPage) -> np.ndarray:
    """The glyphs that follow a wide gap or a change of line or font."""
    start, top, end, bottom = glyphs.boxes.T
    gaps, heights = start[1:] - end[:-1], (bottom - top)[1:]
    is_new = (gaps > 0.7 * WIDE_GAP * heights) | (gaps < -2 * heights)
    is_moved = abs(np.diff(top)) + abs(np.diff(bottom)) > 0.02
    object_at = partial(quick("FPDFText_GetTextObject", ctypes.c_void_p), address(layer.raw))

    def objects_at(places: np.ndarray) -> np.ndarray:
        return np.array([key or 0 for key in map(object_at, glyphs.order[places].tolist())], int)

    # Asking is slow, and a level stretch that starts and ends in one object is wholly in it.
    edges = np.concatenate([[0], np.flatnonzero(is_new | is_moved) + 1, [len(start)]])
    firsts, lengths = objects_at(edges[:-1]), np.diff(edges)
    objects = np.repeat(firsts, lengths)
    mixed = np.flatnonzero(np.repeat(firsts != objects_at(edges[1:] - 1), lengths))
    objects[mixed] = objects_at(mixed)
    distinct, which = np.unique(objects, return_inverse=True)
    font_of = quick("FPDFTextObj_GetFont", ctypes.c_void_p)
    fonts = np.array([key or 0 for key in map(font_of, distinct.tolist())], int)[which]
    is_new |= (np.diff(fonts) != 0) | (is_moved & (np.diff(objects) != 0))
    return np.concatenate([[0], np.flatnonzero(is_new) + 1])


def _font(handle: int) -> PrintedFont:
    """A font, with the face that its name or its flags give."""
    buffer = ctypes.create_string_buffer(256)
    quick("FPDFFont_GetBaseFontName")(handle, ctypes.addressof(buffer), len(buffer))
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    is_fixed = max(0, quick("FPDFFont_GetFlags")(handle)) & _FIXED_PITCH
    other = Face.MONOSPACED if is_fixed else Face.PLAIN
    face = next((face for face, names in _FACES.items() if names.search(name)), other)
    return PrintedFont(face, is_bitmap=not name)


def _has_fixed_pitch(runs: list[GlyphRun]) -> bool:
    """Whether words and phrases of several lengths take the same width for each character."""
    lengths = defaultdict(set)
    tried = [run for run in runs[:_PITCH_SAMPLES] if len(run.text) > 4 and run.text.isascii()]
    for run in (run for run in tried if _WORD.search(run.text)):
        length = len(run.text.strip())
        lengths[round((run.right - run.left) / length / run.size, 3)].add(length)
    most = max(map(len, lengths.values()), default=0)
    return most >= 3 and 3 * most > len(lengths)


def _bitmap_size(heights: dict[str, float]) -> float:
    """The type size, to a point, that the heights of a font's glyphs suggest."""
    tall = [height / _TALL for letter, height in heights.items() if letter in "bdhklBDEFHILMNPRT"]
    return float(round(median(tall or [min(_USUAL, max(heights.values()) / _TALL)])))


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


def _is_latin(runs: list[GlyphRun]) -> bool:
    """Whether the raw codes of glyphs read as words, as they do where a font follows ASCII."""
    text = "".join([run.text for run in runs])
    small = len(re.findall("[a-z]", text))
    vowels = len(re.findall("[aeiou]", text))
    return 2 * small > len(text.replace(" ", "")) and 0.28 * small < vowels < 0.55 * small
