"""Sentences in any script, the same however the text is wrapped, encoded or accented."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import regex

from sudmad_bench.text.abbreviations import (
    is_full_stop,
    may_be_abbreviation,
    starts_in_lower_case,
    takes_number,
)

__all__ = ["normalise", "paragraph_spans", "sentence_spans", "split_paragraphs", "split_sentences"]

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fb\u30fc\uff01-\uff65"
_IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WIDE_STOPS = "。！？｡．︒﹒﹗﹖"
_OTHER_STOPS = "।॥৷׃؟۔։።፧။។៕།༎᠃᙮᱾꯫"
_STOPS = f".!?…{_WIDE_STOPS}{_OTHER_STOPS}"
_WIDE_CLOSERS = "”’」』）》〉】〕］"
_CLOSERS = rf"\"'“‘«»‹›)\]_*{_WIDE_CLOSERS}"

LINE_END = re.compile(r"\r{0,2}\n|[\r\x85\u2028\u2029]")
_ENDS_IN_STOP = regex.compile(rf"(?r)[{_STOPS}:：][{_CLOSERS}]*\Z")
_FIRST_WORD = regex.compile(rf"\S[^\s{_UNSPACED}]{{0,40}}")
_RAISED = "[⁰¹²³⁴-⁹]++"
# A plain number is a note's mark only after a word, and before the next sentence.
_PLAIN_MARK = rf"""
    (?<= (?: \p{{L}}\p{{M}}*\p{{Ll}}\p{{M}}* | [)\]] ) [{_CLOSERS}]* [.!?] [{_CLOSERS}]* )
    \d{{1,3}}+ (?: [,–]\d{{1,3}}+ )*+ (?= \s*+\Z | \s++[^\w\s]*+[\p{{Lu}}\p{{Lo}}] )
"""
_NOTE_MARK = rf"""
    (?: \[(?:\d{{1,4}}+(?:[,–-][ ]?\d{{1,4}}+)*+|[A-Za-z]|\*++)\] | \{{\d{{1,4}}\}} | \(\d{{1,3}}\)
      | \[?\^\d{{1,3}}\]? | {_RAISED} | [†‡] )++
    | {_PLAIN_MARK}
"""
_LOOSE_MARK = regex.compile(
    rf"""[.!?,;:”»)] (?: [{_CLOSERS}]*+ (?P<mark> {_RAISED} | [†‡]++ | {_PLAIN_MARK} ) )""",
    regex.VERBOSE,
)
# What people type for a stop that their keyboard lacks: Armenian, Indic, Ethiopic and biblical.
_TYPED_STOP = r"""
      : (?<= \p{Armenian}[»”")]{0,2}. ) (?! [ ]*+[\p{Ll}\d] )
    | \|++ (?<= [\u0900-\u0dff]\s?\|{1,2} )
    | (?: :: | ፡፡ ) (?<= \p{Ethiopic}[»”")\s]?.. )
    | : (?<= [\u0591-\u05af\u05bd][\u0591-\u05ea]{0,12}. )
"""
# Where a sentence may end. Brackets are never paired, so an unclosed one does no harm.
_ENDING = regex.compile(
    rf"""
      (?: [{_WIDE_STOPS}] (?<! \d\s*．(?=\s*+\d) | \b[A-ZＡ-Ｚ]．(?=[A-ZＡ-Ｚ]) )
        | [!?] (?<= [{_UNSPACED}]\s*. )
        | \. (?<= [{_IDEOGRAPHIC}]{{2}}. ) (?= ["”]?[{_IDEOGRAPHIC}] ) )
      (?: \s*+[{_WIDE_STOPS}{_WIDE_CLOSERS}!?)] )*+
    | ׃ (?: \s*+[ספ](?![\p{{L}}\p{{M}}]) )?
    | (?: [{_OTHER_STOPS}]++ | {_TYPED_STOP} ) (?: \s*+\d++\s*+[।॥|]++ )? [{_CLOSERS}]*+
    | (?P<stop> [.!?…‼⁇⁈⁉]++ (?: \s++\.++(?!\w) )*+ | [;\u037e] (?<= \p{{Greek}}\p{{M}}*. ) )
      (?P<closers> [{_CLOSERS}]*+ (?: \s++[»”](?!\S) )? )
      (?P<mark> {_NOTE_MARK} )?
    """,
    regex.VERBOSE,
)
_WORD_BEFORE = regex.compile(r"(?r)(?:[\p{L}\p{M}\p{N}\u200c\u200d]|(?<=\w)[.'’]){0,80}")
_WORD_AFTER = regex.compile(r"[\s\x00\u200b]++(?:[^\w\s]|_|\s++){0,8}+(\w{0,80})")
_LOWER_START = regex.compile(r"\.(?<=\p{L}{4}\.)\s++\p{Ll}")
_UPPER_START = regex.compile(r"\.(?<=\p{L}{4}\.)\s++\p{Lu}")
_QUOTATIVE = regex.compile(rf"(?<=[{_WIDE_CLOSERS}\"'])\s*+[とっ]")
_QUOTE_NEXT = regex.compile(r"[\r\n]*+[\"']")
_WIDE_STOP = regex.compile("[。｡．]")
_STRAIGHT_QUOTE = regex.compile(r"\"|'(?<![A-Za-z]'(?=[A-Za-z]))")
# Smith et al. [Knu84], and a town's г. as against a year's.
_RUNS_ON = regex.compile(
    r"(?<=\bet\s{1,9}al\.)\s++[(\[][^\s()\[\]]{0,20}[\d,]|(?<=(?:[\p{Ll},]\s{1,9}|\()[гмс]\.)"
)
_LETTER = regex.compile(r"\p{L}")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_UNSPACED_SIGN = regex.compile(f"[{_UNSPACED}]")
_SPACE_OUTSIDE_WORDS = regex.compile(r"(?<![\p{Latin}0-9]) | (?![\p{Latin}0-9])")
# Quick tests, which spare most sentences the slow ones.
_PAST_ALPHABETS = re.compile("[\u2e80-\U0010ffff]")
_HYPHEN_AT_LINE_END = re.compile(r"-[ \t]*+[\r\n]")
_BREAK_AFTER_HYPHEN = regex.compile(r"(?<=\w--?)[ \t]*+[\r\n]\s*+(?=\w)")
# Padding, the DOS end mark, zero-width spaces and stray byte-order marks.
_UNSEEN = "\x00\x1a\u200b\u2060\ufeff"
_BLANK = _UNSEEN + "".join(filter(str.isspace, map(chr, range(0x3001))))
_LINE = re.compile(rf"[^{_BLANK}](?:[^\r\n\x85\u2028\u2029]*[^{_BLANK}])?")
_INVISIBLE = regex.compile(rf"\xad\s*|\x1b\[[\d;]*m|[{_UNSEEN}]")


def split_sentences(text: str, *, lines: bool = False) -> list[str]:
    """Return the text's sentences, normalised. With `lines`, each line that is not blank is one."""
    return [normalise(text[start:end]) for start, end in sentence_spans(text, lines=lines)]


def sentence_spans(text: str, *, lines: bool = False) -> list[Span]:
    """Each sentence's start and end in `text`. With `lines`, each line that is not blank."""
    return [span for paragraph in paragraph_spans(text, lines=lines) for span in paragraph]


def split_paragraphs(text: str, *, lines: bool = False) -> list[list[str]]:
    """The text's sentences, as one list for each paragraph. None of the lists is empty."""
    return [
        [normalise(text[start:end]) for start, end in paragraph]
        for paragraph in paragraph_spans(text, lines=lines)
    ]


def paragraph_spans(text: str, *, lines: bool = False) -> list[list[Span]]:
    """The sentences' starts and ends, as one list for each paragraph or stanza."""
    if lines:
        return line_spans(text)
    is_lower_case = cache(lambda: len(_LOWER_START.findall(text)) > len(_UPPER_START.findall(text)))
    found = (list(_sentences(text, *whole, is_lower_case)) for whole in _paragraphs(text))
    return [spans for spans in found if spans]


def ends_in_stop(text: str) -> bool:
    """Whether a text ends as a sentence does, or in a colon."""
    return bool(_ENDS_IN_STOP.match(text))


def note_marks(text: str) -> Iterator[Span]:
    """The raised numbers, daggers and plain numbers that follow punctuation as marks of notes."""
    for found in _LOOSE_MARK.finditer(text):
        if not found["mark"][0].isdecimal() or _is_marked_stop(text, found.start()):
            yield found.span("mark")


def _is_marked_stop(text: str, stop: int) -> bool:
    """Whether a number that touches a stop is a note's mark, unlike that in vol.2 or fig.3."""
    return not takes_number(_WORD_BEFORE.match(text, 0, stop)[0])


def normalise(sentence: str) -> str:
    """The sentence in NFC with single spaces, and without the traces of line wrapping."""
    if _HYPHEN_AT_LINE_END.search(sentence):
        sentence = _BREAK_AFTER_HYPHEN.sub("", sentence)
    sentence = " ".join(sentence.split())
    if not sentence.isprintable():
        sentence = " ".join(_INVISIBLE.sub("", sentence).split())
    if sentence.isascii():
        return sentence
    sentence = unicodedata.normalize("NFC", sentence)
    if not _PAST_ALPHABETS.search(sentence):
        return sentence
    if 2 * len(_UNSPACED_SIGN.findall(sentence)) > len(sentence.replace(" ", "")):
        return _SPACE_OUTSIDE_WORDS.sub("", sentence)
    return sentence


def line_spans(text: str) -> list[list[Span]]:
    """The lines without their margins, grouped between blank lines."""
    blocks: list[list[Span]] = []
    end = 0
    for line in _LINE.finditer(text):
        gap = text[end : line.start()]
        if not blocks or (gap not in ("\n", "\r\n") and len(LINE_END.findall(gap)) > 1):
            blocks.append([])
        blocks[-1].append(line.span())
        end = line.end()
    return blocks


def _paragraphs(text: str) -> list[Span]:
    """The paragraphs' spans, which end at blank lines or, in unwrapped text, at every line."""
    blocks = line_spans(text)
    breaks = [pair for block in blocks for pair in pairwise(block)]
    if len(breaks) >= len(blocks) > 0 and not _is_wrapped(text, breaks):
        return [line for block in blocks for line in block]
    return [(block[0][0], block[-1][1]) for block in blocks]


def _is_wrapped(text: str, breaks: list[tuple[Span, Span]]) -> bool:
    """Whether the text is hard-wrapped, given the two lines around each single line end."""
    stops = sum(map(text.count, _STOPS))
    if 20 * stops < len(breaks) and 20 * len(regex.findall(f"(?x){_TYPED_STOP}", text)) < len(
        breaks
    ):
        return False  # Only its lines divide such a text.
    lengths = [end - start for (start, end), _ in breaks]
    next_words = (_FIRST_WORD.match(text, *after)[0] for _, after in breaks)
    widest = max(lengths)
    if all(length + len(word) >= widest for length, word in zip(lengths, next_words, strict=True)):
        return True  # No line had room for the next word.
    stopped = sum(bool(_ENDS_IN_STOP.match(text, *before)) for before, _ in breaks)
    long = sum(length > 300 for length in lengths)
    return 2 * stopped <= len(breaks) and 10 * long <= len(breaks)


def _sentences(
    text: str, start: int, end: int, is_lower_case: Callable[[], bool]
) -> Iterator[Span]:
    """The spans of the sentences in the paragraph `text[start:end]`."""
    paragraph = text[start:end]
    if not _ALPHANUMERIC.search(paragraph):  # A rule or an ornament.
        return
    cuts, closing = [], None
    for ending in _ENDING.finditer(paragraph):
        cut = ending.end()
        while not ending["stop"] and (quote := _QUOTE_NEXT.match(paragraph, cut)):
            closing = _closing_quotes(paragraph) if closing is None else closing
            if quote.end() - 1 not in closing:
                break
            cut = quote.end()
        if _ends_sentence(ending, cut, is_lower_case):
            cuts.append(cut)
    # A piece without a letter, such as the number of a list item, stays with its neighbour.
    pieces = pairwise([0, *cuts, len(paragraph)])
    ends = [stop for begin, stop in pieces if _LETTER.search(paragraph, begin, stop)]
    for begin, stop in pairwise([0, *ends[:-1], len(paragraph)]):
        yield _trimmed(text, start + begin, start + stop)


def _closing_quotes(paragraph: str) -> set[int]:
    """The offsets of the straight quotes that close, which in unspaced text only pairing shows."""
    closing, opened = set(), set()
    for quote in _STRAIGHT_QUOTE.finditer(paragraph):
        if quote.end() == len(paragraph) or (
            quote[0] in opened and paragraph[quote.start() - 1] not in "：:"
        ):
            closing.add(quote.start())
            opened.discard(quote[0])
        else:
            opened.add(quote[0])
    return closing


def _ends_sentence(ending: regex.Match[str], cut: int, is_lower_case: Callable[[], bool]) -> bool:
    """Whether a possible ending, which runs up to `cut`, is a real one.

    `is_lower_case` says whether most of the text's sentences start in lower case.
    """
    paragraph = ending.string
    if not ending["stop"]:
        if ending[0][0] == "." and _WIDE_STOP.search(paragraph, max(0, cut - 300), cut + 300):
            return False  # One who has the wide stop means something else by a point.
        return not _QUOTATIVE.match(paragraph, cut)
    following = _WORD_AFTER.match(paragraph, ending.end())
    if not following:
        return False
    after = unicodedata.normalize("NFC", following[1])
    if ending["stop"].endswith(("…", "..")) and _UNSPACED_SIGN.search(following[0]):
        return False  # The space is only a wrapped line's end.
    if ending["mark"] and ending["mark"][0].isdecimal():
        return _is_marked_stop(paragraph, ending.start())
    if ending["stop"] in "?;\u037e" and not ending["closers"] and starts_in_lower_case(after):
        return is_lower_case()
    if ending["stop"] != "." or ending["closers"]:
        return not starts_in_lower_case(after)  # "Who?" she asked.
    before = unicodedata.normalize("NFC", _WORD_BEFORE.match(paragraph, 0, ending.start())[0])
    if before in ("al", "г", "м", "с") and _RUNS_ON.match(paragraph, cut):
        return False
    if starts_in_lower_case(after) and may_be_abbreviation(before) and not is_lower_case():
        return False
    return is_full_stop(before, after)


def _trimmed(text: str, start: int, end: int) -> Span:
    """The span without the blank characters at its ends."""
    piece = text[start:end].rstrip(_BLANK)
    return start + len(piece) - len(piece.lstrip(_BLANK)), start + len(piece)
