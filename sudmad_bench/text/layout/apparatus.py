"""What a printer or an editor added: Gutenberg's boilerplate, page furniture and notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from statistics import median

import regex

from sudmad_bench.text.extract import NonProse, Page
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, SPACE, Cut, interruption, paragraph_cut
from sudmad_bench.text.sentences import Span, note_marks

_GUTENBERG_CUE = re.compile("Gutenberg|GUTENBERG|SMALL PRINT|FULL LICENSE")
_FARTHEST_CUE = 100
_GUTENBERG_MARK = regex.compile(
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

_EDGE_LINES = 2
_NEARBY_PAGES = 2  # Left and right pages have different heads.
_LONGEST_HEAD = 100
_NUMBER = regex.compile(r"\d++|^[ivxlc]++\b|\b[ivxlc]++$")
_BARE_NUMBER = regex.compile(r"[\W_]*+(?:\d{1,4}|(?=[ivxl])l?x{0,3}(?:i[vx]|v?i{0,3}))[^\w.]*+")
_PAGE_MARK = regex.compile(
    r"(?i)[\[{](?:pg?|page|pag|s|seite|fol)\.? ?(?P<label>\d{1,4}[rv]?|(?<=[. ])[ivxlc]++)[\]}]"
)
_LINE_NUMBER = re.compile(r"(?m)(?: (?<=\S )  ++|\t(?<=\S\t)\t*+)\d{1,5}(?=[ \t]*+\r?$)")
_FEWEST_LINE_NUMBERS = 5
_LINE = regex.compile(r"\S(?:[^\r\n]*\S)?")

_BRACKETED = regex.compile(
    r"""(?x) \[ _? (?:
      (?P<note> (?:Footnote|Sidenote|Note|Fu(?:ß|ss)note|Nota|Voetnoot) (?:[ ]\w{1,4})? :
              | (?i:Transcriber['’]?s[ ]note) )
    | (?:Illustration|Picture|Ilustración|Abbildung) (?=[:\]])
    ) (?: [^\[\]]{1,5000}+ | \[ [^\[\]]{0,1000}+ \] ){0,200}+ \]"""
)
_LABEL = r"(?:\[(?:\d{1,4}|[A-Za-z]|\*++)\]|\{\d{1,4}[a-z]?\}|\(\d{1,3}\))"
# A mark touches its word. One that does not may number a paragraph, as in classical texts.
_NOTE_MARK = regex.compile(
    rf"{_LABEL}(?<=\S(?<!\][-–]){_LABEL})|\{{\d{{1,4}}[a-z]?\}}(?<=\S\s\{{\w++\}})"
)
_NOTE = regex.compile(rf"(?m)^(?P<indent>[ \t]*+)(?P<label>{_LABEL})[.:]?[ \t]++(?=\S)")
_NOTES_HEADING = regex.compile(r"(?ir)(?<=\n[ \t]*)(?:(?:foot|end)?notes?\b.{0,25}|[-_]{3,})\s++")
# Only a line that was wrapped, being nearly full, is continued by the next.
_NOTE_PARAGRAPH = regex.compile(
    r"[^\r\n]*+(?:(?<=^.{50,100})\r*\n(?=.{1,100}$)[ \t]*+\S[^\r\n]*+)*+", regex.M
)
_GAP = regex.compile(r"\r*\n(?:[ \t]*+\r*\n)?(?P<indent>[ \t]*+)(?=\S)")
_LONGEST_NOTE = 5000


def gutenberg_boilerplate(text: str) -> Iterator[Cut]:
    """Cuts of Project Gutenberg's header, credits and licence, in old and new forms.

    A file may hold several books, one after another, and may lack either mark.
    """
    marks = _gutenberg_marks(text)
    outside: int | None = None  # Where the boilerplate that is still open began.
    has_begun = False
    for at, mark in enumerate(marks):
        # Old files have the small print before the book, and later ones have it after.
        is_header = mark["small_print_end"] and (
            not has_begun or any(not later["start"] for later in marks[at + 1 : at + 2])
        )
        if mark["start"] or is_header:
            start = 0 if not has_begun else mark.start() if outside is None else outside
            yield Cut(start, mark.end(), NonProse.GUTENBERG, PARAGRAPH_BREAK)
            yield from gutenberg_credits(text, mark.end())
            outside, has_begun = None, True
        elif outside is None:
            outside = mark.start()
            has_begun = has_begun or not mark["small_print"] or _closes(text, marks[at:])
    if outside is not None:
        yield Cut(outside, len(text), NonProse.GUTENBERG)


def title_page(openings: Sequence[int], size: int) -> Cut:
    """A cut of all before the first section of any substance, given where sections open."""
    edges = list(pairwise([0, *openings, size]))
    least = min(_LONGEST_TITLE_PAGE, median(end - start for start, end in edges) / _SLIGHT)
    return Cut(
        0, next(start for start, end in edges if end - start >= least), NonProse.FRONT_AND_BACK
    )


def _gutenberg_marks(text: str) -> list[regex.Match[str]]:
    """The lines that start or end a Project Gutenberg book or its small print."""
    near = (
        (max(0, cue.start() - _FARTHEST_CUE), cue.end() + 400)
        for cue in _GUTENBERG_CUE.finditer(text)
    )
    found = (mark for start, end in near for mark in _GUTENBERG_MARK.finditer(text, start, end))
    longest = {mark.start(): mark for mark in sorted(found, key=lambda mark: mark.span())}
    return list(longest.values())


def _closes(text: str, marks: list[regex.Match[str]]) -> bool:
    """Whether the small print, which the first of `marks` opens, is the last thing in the file."""
    return len(marks) < 2 or not text[marks[1].end() :].strip()


def gutenberg_credits(text: str, start: int) -> Iterator[Cut]:
    """Cuts of the transcribers' credits in the first few paragraphs from `start`."""
    opening = _PARAGRAPH.finditer(text, start, start + (_CREDIT_PARAGRAPHS + 1) * _LONGEST_CREDIT)
    for paragraph in islice(opening, _CREDIT_PARAGRAPHS):
        if len(paragraph[0]) <= _LONGEST_CREDIT and _CREDIT.search(paragraph[0]):
            yield Cut(paragraph.start(), paragraph.end(), NonProse.GUTENBERG)


def running_lines(pages: Sequence[Sequence[str]]) -> set[tuple[int, int]]:
    """The page and the line of each running head, running foot and page number."""
    at_edge: dict[str, list[tuple[int, int]]] = defaultdict(list)
    within: Counter[str] = Counter()
    found = set()
    for number, page in enumerate(pages):
        for at, line in enumerate(page):
            depth = min(at, len(page) - 1 - at)
            if depth == 0 and _BARE_NUMBER.fullmatch(line):
                found.add((number, at))
            elif depth >= _EDGE_LINES:
                within[line] += 1
            elif len(line) <= _LONGEST_HEAD:
                at_edge["".join(_NUMBER.sub("", line).split())].append((number, at))
    for places in at_edge.values():
        numbers = {number for number, _ in places}
        is_refrain = within[pages[places[0][0]][places[0][1]]] >= len(places)
        if len(numbers) >= min(3, len(pages)) and not is_refrain:
            steps = [step for step in range(-_NEARBY_PAGES, _NEARBY_PAGES + 1) if step]
            found |= {place for place in places if any(place[0] + n in numbers for n in steps)}
    return found


def page_furniture(text: str) -> tuple[list[Cut], list[Page]]:
    """Cuts of running heads and page numbers, and where pages start.

    Pages are known by marks such as [Pg 12], or by the form feeds that come from a PDF.
    """
    marks = list(_PAGE_MARK.finditer(text))
    spans = [mark.span() for mark in marks]
    pages = [Page(mark.start(), mark["label"]) for mark in marks]
    if "\f" in text:
        sheets = list(regex.finditer(r"[^\f]++", text))
        lines = [list(_LINE.finditer(text, *sheet.span())) for sheet in sheets]
        running = running_lines([[line[0] for line in page] for page in lines])
        spans += [lines[number][at].span() for number, at in running]
    cuts = [interruption(text, *span, NonProse.FURNITURE) for span in _merged(text, spans)]
    return cuts, pages


def line_numbers(text: str) -> list[Cut]:
    """Cuts of the numbers in the right margin of verse."""
    cuts = [Cut(*number.span(), NonProse.LINE_NUMBERS) for number in _LINE_NUMBER.finditer(text)]
    return cuts if len(cuts) >= _FEWEST_LINE_NUMBERS else []


def _merged(text: str, spans: list[Span]) -> list[Span]:
    """The spans, joined where only space divides them, as a page's foot and the next head."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        follows = merged and SPACE.match(text, merged[-1][1]).end() >= start
        merged.append((merged.pop()[0] if follows else start, end))
    return merged


def bracketed_notes(text: str) -> Iterator[Cut]:
    """Cuts of notes and captions such as [Footnote 1: ...] and [Illustration: ...]."""
    for found in _BRACKETED.finditer(text):
        yield interruption(
            text, found.start(), found.end(), NonProse.NOTES if found["note"] else NonProse.CAPTIONS
        )


def labelled_notes(text: str) -> Iterator[Cut]:
    """Cuts of notes and their marks.

    A paragraph is a note if it opens with a label that an earlier word bears as its mark.
    """
    waiting: dict[str, regex.Match[str]] = {}
    found: list[tuple[regex.Match[str], regex.Match[str]]] = []
    marks = list(_NOTE_MARK.finditer(text))
    for event in sorted([*marks, *_NOTE.finditer(text)], key=lambda event: event.start()):
        if event.re is _NOTE_MARK:
            waiting[event[0]] = event
        elif mark := waiting.pop(event["label"], None):
            found.append((event, mark))
    for (note, mark), following in zip_longest(found, found[1:]):
        end = _end_of_note(note, following[0].start() if following else len(text))
        # What lies between two notes to the same stretch of text belongs to the first.
        if following and mark.start() < following[1].start() < note.start():
            between = text[end : following[0].start()].rstrip()
            if len(between) < _LONGEST_NOTE and not _NOTE_MARK.search(between):
                end += len(between)
        heading = _NOTES_HEADING.match(text, max(0, note.start() - 200), note.start())
        yield paragraph_cut(text, (heading or note).start(), end, NonProse.NOTES)
        yield Cut(mark.start(), mark.end(), NonProse.NOTE_MARKS)
    for mark in marks:
        if mark[0][0] != "(" and not mark[0][1].isalpha():  # Else it may be f(1) or s[t]ain.
            yield Cut(mark.start(), mark.end(), NonProse.NOTE_MARKS)
    yield from (Cut(*span, NonProse.NOTE_MARKS) for span in note_marks(text))


def _end_of_note(note: regex.Match[str], limit: int) -> int:
    """Where a note ends: after its wrapped lines and any paragraphs that share its indent."""
    text, indent = note.string, len(note["indent"])
    end = _NOTE_PARAGRAPH.match(text, note.end(), limit).end()
    while indent and (gap := _GAP.match(text, end, limit)) and end - note.start() < _LONGEST_NOTE:
        # Where all the text is indented, the indent says nothing.
        if not indent <= len(gap["indent"]) <= 2 * indent or _indent_before(note) >= indent:
            break
        end = _NOTE_PARAGRAPH.match(text, gap.end(), limit).end()
    return end


def _indent_before(note: regex.Match[str]) -> int:
    """The least indent in the lines that lead up to a note."""
    lines = note.string[max(0, note.start() - _LONGEST_NOTE) : note.start()].splitlines()[1:]
    return min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
