"""Sentences in any script, the same however the text is wrapped, encoded or accented."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

from sudmad_bench.text.abbreviations import is_full_stop

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fb\u30fc\uff01-\uff65"
_WIDE_STOPS = "。！？｡．"
_OTHER_STOPS = "।॥׃؟۔։።፧။។།"
_STOPS = f".!?…{_WIDE_STOPS}{_OTHER_STOPS}"
_WIDE_CLOSERS = "”’」』）》〉】〕］"
_CLOSERS = rf"\"'“‘«»‹›)\]_*{_WIDE_CLOSERS}"

_LINE = regex.compile(r"[^\r\n\x85\u2028\u2029]*+(?:\r{0,2}\n|[\r\x85\u2028\u2029]|\Z)")
_ENDS_IN_STOP = regex.compile(rf"(?r)[{_STOPS}:：][{_CLOSERS}]*\Z")
_FIRST_WORD = regex.compile(rf"\S[^\s{_UNSPACED}]{{0,40}}")
# Where a sentence may end. Quotes and brackets are never paired, so an unclosed one does no harm.
_ENDING = regex.compile(
    rf"""
      (?: [{_WIDE_STOPS}] (?<! \d\s*．(?=\s*+\d) ) | [!?] (?<= [{_UNSPACED}]\s*. ) )
      (?: \s*+[{_WIDE_STOPS}{_WIDE_CLOSERS}!?)] )*+
    | ׃ (?: \s*+[ספ](?![\p{{L}}\p{{M}}]) )?
    | [{_OTHER_STOPS}]++ (?: \s*+\d++\s*+[।॥]++ )? [{_CLOSERS}]*+
    | (?P<stop> [.!?…]++ (?: \s++\.++(?!\w) )*+ | [;\u037e] (?<= \p{{Greek}}\p{{M}}*. ) )
      (?P<closers> [{_CLOSERS}]*+ (?: \s++[»”](?!\S) )? )
      (?: \[\d{{1,3}}\] | [⁰¹²³⁴-⁹]++ )?
    """,
    regex.VERBOSE,
)
_WORD_BEFORE = regex.compile(r"(?r)(?:[\p{L}\p{M}\p{N}]|(?<=\w)[.'’]){0,80}")
_WORD_AFTER = regex.compile(r"[\s\x00\u200b]++(?:[^\w\s]|_|\s++){0,8}+(\w{0,80})")
_QUOTATIVE = regex.compile(rf"(?<=[{_WIDE_CLOSERS}])\s*+[とっ]")
_LETTER = regex.compile(r"\p{L}")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_UNSPACED_SIGN = regex.compile(f"[{_UNSPACED}]")
_SPACE_OUTSIDE_WORDS = regex.compile(r"(?<![\p{Latin}0-9]) | (?![\p{Latin}0-9])")
_BREAK_AFTER_HYPHEN = regex.compile(r"(?<=\w--?)[ \t]*+[\r\n]\s*+(?=\w)")
# Padding, the DOS end mark, zero-width spaces and stray byte-order marks.
_UNSEEN = "\x00\x1a\u200b\u2060\ufeff"
_BLANK = _UNSEEN + "".join(filter(str.isspace, map(chr, range(0x3001))))
_INVISIBLE = regex.compile(rf"\xad\s*|\x1b\[[\d;]*m|[{_UNSEEN}]")


def split_sentences(text: str, *, lines: bool = False) -> list[str]:
    """The text at each of `sentence_spans`, passed through `normalise`."""
    return [normalise(text[start:end]) for start, end in sentence_spans(text, lines=lines)]


def sentence_spans(text: str, *, lines: bool = False) -> list[Span]:
    """Each sentence's start and end in `text`. With `lines`, each line that is not blank."""
    return [span for paragraph in paragraph_spans(text, lines=lines) for span in paragraph]


def split_paragraphs(text: str, *, lines: bool = False) -> list[list[str]]:
    """What `split_sentences` gives, as a list a paragraph. None of the lists is empty."""
    return [
        [normalise(text[start:end]) for start, end in paragraph]
        for paragraph in paragraph_spans(text, lines=lines)
    ]


def paragraph_spans(text: str, *, lines: bool = False) -> list[list[Span]]:
    """What `sentence_spans` gives, as a list a paragraph or stanza."""
    if lines:
        return _blocks(text)
    return [spans for whole in _paragraphs(text) if (spans := list(_sentences(text, *whole)))]


def normalise(sentence: str) -> str:
    """The sentence in NFC with single spaces, and without the traces of line wrapping."""
    if "\n" in sentence or "\r" in sentence:
        sentence = _BREAK_AFTER_HYPHEN.sub("", sentence)
    if sentence.isascii() and sentence.isprintable():
        return " ".join(sentence.split())
    sentence = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", sentence).split()))
    if " " in sentence and 2 * len(_UNSPACED_SIGN.findall(sentence)) > len(
        sentence.replace(" ", "")
    ):
        return _SPACE_OUTSIDE_WORDS.sub("", sentence)
    return sentence


def _blocks(text: str) -> list[list[Span]]:
    """The lines, grouped between blank lines."""
    blocks: list[list[Span]] = [[]]
    for line in _LINE.finditer(text):
        start, end = _trimmed(text, *line.span())
        if start < end:
            blocks[-1].append((start, end))
        elif blocks[-1]:
            blocks.append([])
    return [block for block in blocks if block]


def _paragraphs(text: str) -> list[Span]:
    """A blank line ends a paragraph. So does every line, in a text that is plainly not wrapped."""
    blocks = _blocks(text)
    breaks = [pair for block in blocks for pair in pairwise(block)]
    if len(breaks) >= len(blocks) > 0 and not _is_wrapped(text, breaks):
        return [line for block in blocks for line in block]
    return [(block[0][0], block[-1][1]) for block in blocks]


def _is_wrapped(text: str, breaks: list[tuple[Span, Span]]) -> bool:
    """`breaks` holds the line before and the line after each single line end."""
    if 20 * sum(map(text.count, _STOPS)) < len(breaks):  # Only its lines divide such a text.
        return False
    lengths = [end - start for (start, end), _ in breaks]
    next_words = (_FIRST_WORD.match(text, *after)[0] for _, after in breaks)
    needed = min(length + 1 + len(word) for length, word in zip(lengths, next_words, strict=True))
    if needed > max(lengths):  # No line had room for the next word.
        return True
    stopped = sum(bool(_ENDS_IN_STOP.match(text, *before)) for before, _ in breaks)
    long = sum(length > 300 for length in lengths)
    return 2 * stopped <= len(breaks) and 10 * long <= len(breaks)


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    paragraph = text[start:end]
    if not _ALPHANUMERIC.search(paragraph):  # A rule or an ornament.
        return
    cuts = [ending.end() for ending in _ENDING.finditer(paragraph) if _ends_sentence(ending)]
    # A piece without a letter, such as the number of a list item, stays with its neighbour.
    pieces = pairwise([0, *cuts, len(paragraph)])
    ends = [stop for begin, stop in pieces if _LETTER.search(paragraph, begin, stop)]
    for begin, stop in pairwise([0, *ends[:-1], len(paragraph)]):
        yield _trimmed(text, start + begin, start + stop)


def _ends_sentence(ending: regex.Match[str]) -> bool:
    paragraph = ending.string
    if not ending["stop"]:
        return not _QUOTATIVE.match(paragraph, ending.end())
    following = _WORD_AFTER.match(paragraph, ending.end())
    if not following:
        return False
    after = unicodedata.normalize("NFC", following[1])
    if ending["stop"].endswith(("…", "..")) and _UNSPACED_SIGN.search(following[0]):
        return False  # The space is only a wrapped line's end.
    if ending["stop"] != "." or ending["closers"]:
        return not after[:1].islower()  # "Who?" she asked.
    before = unicodedata.normalize("NFC", _WORD_BEFORE.match(paragraph, 0, ending.start())[0])
    return is_full_stop(before, after)


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end].rstrip(_BLANK)
    return start + len(piece) - len(piece.lstrip(_BLANK)), start + len(piece)
