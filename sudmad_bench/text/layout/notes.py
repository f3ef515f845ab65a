"""Notes, their marks and captions, as plain text shows them."""

from collections.abc import Iterator
from itertools import zip_longest

import regex

from sudmad_bench.text.extract import Aside
from sudmad_bench.text.layout.cuts import Cut, paragraph_cut
from sudmad_bench.text.layout.furniture import interruption
from sudmad_bench.text.sentences import note_marks

_BRACKETED = regex.compile(
    r"""(?x) \[ _? (?:
      (?P<note> (?:Footnote|Sidenote|Note|Fu(?:ß|ss)note|Nota|Voetnoot) (?:[ ]\w{1,4})? :
              | (?i:Transcriber['’]?s[ ]note) )
    | (?:Illustration|Picture|Ilustración|Abbildung) (?=[:\]])
    ) (?: [^\[\]]{1,5000}+ | \[ [^\[\]]{0,1000}+ \] ){0,200}+ \]"""
)
_LABEL = r"(?:\[(?:\d{1,4}|[A-Za-z]|\*++)\]|\{\d{1,4}[a-z]?\}|\(\d{1,3}\))"
# A mark touches its word. One that does not may number a paragraph, as in classical texts.
_MARK = regex.compile(rf"{_LABEL}(?<=\S{_LABEL})|\{{\d{{1,4}}[a-z]?\}}(?<=\S\s\{{\w++\}})")
_NOTE = regex.compile(rf"(?m)^(?P<indent>[ \t]*+)(?P<label>{_LABEL})[.:]?[ \t]++(?=\S)")
_NOTES_HEADING = regex.compile(r"(?ir)(?<=\n[ \t]*)(?:(?:foot|end)?notes?\b.{0,25}|[-_]{3,})\s++")
# Only a line that was wrapped, being nearly full, is continued by the next.
_PARAGRAPH = regex.compile(
    r"[^\r\n]*+(?:(?<=^.{50,100})\r*\n(?=.{1,100}$)[ \t]*+\S[^\r\n]*+)*+", regex.M
)
_GAP = regex.compile(r"\r*\n(?:[ \t]*+\r*\n)?(?P<indent>[ \t]*+)(?=\S)")
_LONGEST_NOTE = 5000


def bracketed_asides(text: str) -> Iterator[Cut]:
    """Such as [Footnote 1: ...] and [Illustration: ...]."""
    for found in _BRACKETED.finditer(text):
        yield interruption(
            text, found.start(), found.end(), Aside.NOTES if found["note"] else Aside.CAPTIONS
        )


def notes(text: str) -> Iterator[Cut]:
    """A paragraph is a note if it opens with a label that an earlier word bears as its mark."""
    waiting: dict[str, regex.Match[str]] = {}
    found: list[tuple[regex.Match[str], regex.Match[str]]] = []
    marks = list(_MARK.finditer(text))
    for event in sorted([*marks, *_NOTE.finditer(text)], key=lambda event: event.start()):
        if event.re is _MARK:
            waiting[event[0]] = event
        elif mark := waiting.pop(event["label"], None):
            found.append((event, mark))
    for (note, mark), following in zip_longest(found, found[1:]):
        end = _end_of(note, following[0].start() if following else len(text))
        # What lies between two notes to the same stretch of text belongs to the first.
        if following and mark.start() < following[1].start() < note.start():
            between = text[end : following[0].start()].rstrip()
            if len(between) < _LONGEST_NOTE and not _MARK.search(between):
                end += len(between)
        heading = _NOTES_HEADING.match(text, max(0, note.start() - 200), note.start())
        yield paragraph_cut(text, (heading or note).start(), end, Aside.NOTES)
        yield Cut(mark.start(), mark.end(), Aside.NOTE_MARKS)
    for mark in marks:
        if mark[0][0] != "(" and not mark[0][1].isalpha():  # Else it may be f(1) or s[t]ain.
            yield Cut(mark.start(), mark.end(), Aside.NOTE_MARKS)
    yield from (Cut(*span, Aside.NOTE_MARKS) for span in note_marks(text))


def _end_of(note: regex.Match[str], limit: int) -> int:
    """A note runs through its wrapped lines, and then through paragraphs that share its indent."""
    text, indent = note.string, len(note["indent"])
    end = _PARAGRAPH.match(text, note.end(), limit).end()
    while indent and (gap := _GAP.match(text, end, limit)) and end - note.start() < _LONGEST_NOTE:
        # Where all the text is indented, the indent says nothing.
        if not indent <= len(gap["indent"]) <= 2 * indent or _indent_before(note) >= indent:
            break
        end = _PARAGRAPH.match(text, gap.end(), limit).end()
    return end


def _indent_before(note: regex.Match[str]) -> int:
    """The least indent in the lines that lead up to a note."""
    lines = note.string[max(0, note.start() - _LONGEST_NOTE) : note.start()].splitlines()[1:]
    return min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
