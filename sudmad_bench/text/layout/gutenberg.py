"""Project Gutenberg's header, credits and licence, in their old and new forms."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import median

import regex

from sudmad_bench.text.extract import Aside
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, Cut

_CUE = re.compile("Gutenberg|GUTENBERG|SMALL PRINT|FULL LICENSE")
_FARTHEST_CUE = 100
_MARK = regex.compile(
    r"""(?imx) (?<![^\r\n]) [ \t]*+ (?:
      (?P<start> \*{3} [ ]?START [ ] OF [^*]{0,40} GUTENBERG
          (?: [^*]{0,300} \*{3,}+ | [^\r\n]*+ ) )
    | (?P<small_print_end> \*END [*\ ] THE [ ] SMALL [ ] PRINT [^\r\n]*+ )
    | (?P<small_print> \*{3} START \*\* THE [ ] SMALL [ ] PRINT )
    | \*{3} [ ]?END [ ] OF [^*]{0,40} GUTENBERG
    | \*{3} [ ]?START: [ ] FULL [ ] LICENSE
    | \**+ [ ]? (?: (?:The[ ])?End [ ] of | Ende [ ] diese[sr] | Fin [ ] d[eu] ) [ ]
        (?: (?:the|this|ce|Etextes) [ ] )? Proje[ck]?t [ ] Gutenberg
    )"""
)
_PARAGRAPH = regex.compile(r"\S(?:[^\r\n]++|(?:\r*\n|\r)(?![ \t]*+[\r\n]))*+")
_CREDIT = regex.compile(
    r"""(?ix) \A \W*+ (?: (?:produced|prepared|transcribed|scanned|digitized) \s (?:by|from)
    | (?:this\s)? (?:project\sgutenberg\s)? e-?(?:text|book) \s (?:was\s)? \w+ed \s (?:by|from)
    | transcriber['’]?s \s note | note \s from \s the \s original \s file )
    | proofread(?:ing\s++team|ers) | project \s++ gutenberg | pgdp\.net | gutenberg\.org"""
)
_CREDIT_PARAGRAPHS, _LONGEST_CREDIT = 4, 1000
_LONGEST_TITLE_PAGE, _SLIGHT = 800, 10


def boilerplate(text: str) -> Iterator[Cut]:
    """A file may hold several books, one after another, and may lack either mark."""
    marks = _marks(text)
    outside: int | None = None  # Where the boilerplate that is still open began.
    has_begun = False
    for at, mark in enumerate(marks):
        # Old files have the small print before the book, and later ones have it after.
        is_header = mark["small_print_end"] and (
            not has_begun or any(not later["start"] for later in marks[at + 1 : at + 2])
        )
        if mark["start"] or is_header:
            start = 0 if not has_begun else mark.start() if outside is None else outside
            yield Cut(start, mark.end(), Aside.GUTENBERG, PARAGRAPH_BREAK)
            yield from credits_from(text, mark.end())
            outside, has_begun = None, True
        elif outside is None:
            outside = mark.start()
            has_begun = has_begun or not mark["small_print"] or _closes(text, marks[at:])
    if outside is not None:
        yield Cut(outside, len(text), Aside.GUTENBERG)


def title_page(openings: Sequence[int], size: int) -> Cut:
    """Whatever precedes the first section of any substance, given where the sections open."""
    edges = list(pairwise([0, *openings, size]))
    least = min(_LONGEST_TITLE_PAGE, median(end - start for start, end in edges) / _SLIGHT)
    return Cut(0, next(start for start, end in edges if end - start >= least), Aside.FRONT_AND_BACK)


def _marks(text: str) -> list[regex.Match[str]]:
    near = ((max(0, cue.start() - _FARTHEST_CUE), cue.end() + 400) for cue in _CUE.finditer(text))
    found = (mark for start, end in near for mark in _MARK.finditer(text, start, end))
    longest = {mark.start(): mark for mark in sorted(found, key=lambda mark: mark.span())}
    return list(longest.values())


def _closes(text: str, marks: list[regex.Match[str]]) -> bool:
    """Whether the small print, which the first of `marks` opens, is the last thing in the file."""
    return len(marks) < 2 or not text[marks[1].end() :].strip()


def credits_from(text: str, start: int) -> Iterator[Cut]:
    opening = _PARAGRAPH.finditer(text, start, start + (_CREDIT_PARAGRAPHS + 1) * _LONGEST_CREDIT)
    for paragraph in islice(opening, _CREDIT_PARAGRAPHS):
        if len(paragraph[0]) <= _LONGEST_CREDIT and _CREDIT.search(paragraph[0]):
            yield Cut(paragraph.start(), paragraph.end(), Aside.GUTENBERG)
