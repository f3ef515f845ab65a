"""Sections' headings, found by layout in any language or by a pattern, and their titles.

In layout, the strong signs are a series of numerals, a wide gap, and a title that recurs. The weak
ones are a title with no more space than a paragraph has, and a row of stars. They count only in a
text that the strong ones leave mostly undivided.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Heading, NonProse
from sudmad_bench.text.layout.blocks import (
    FULL_LINE,
    BlockSequence,
    HeadingNumber,
    in_sequence,
    indent_at,
)
from sudmad_bench.text.layout.contents import contents_blocks
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, Cut, interruption
from sudmad_bench.text.sentences import ends_in_stop, line_spans

# Lengths of prose, in characters.
_SHORTEST_SECTION, _SHORTEST_USUAL_SECTION = 80, 200
_LONGEST_USUAL_STANZA = _LONGEST_USUAL_SPEECH = 450

_RECURRING = 3
_FEWEST_STANZAS = 10
_MOST_SUBTITLES = 3
_WORDS_OF_A_SENTENCE = 4
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+")

_LONGEST_HEADING = 120

_MOST_TITLE_PARTS = 4


def layout_headings(
    text: str, *, is_dialogue: bool, is_paper: bool
) -> tuple[list[Heading], list[Cut]]:
    """The headings that a text's layout shows, and cuts of them and of what resembles them.

    In a dialogue a short line is a speech, so only capitals and numerals make a heading. In a paper
    the weak signs always count, and a section may be very short.
    """
    search = _HeadingSearch(text, is_dialogue, is_paper)
    return search.outline() if search.blocks else ([], [])


class _HeadingSearch(BlockSequence):
    """One search for a text's headings. Blocks are known by their indices."""

    def __init__(self, text: str, is_dialogue: bool, is_paper: bool) -> None:
        super().__init__(text)
        self.is_dialogue = is_dialogue
        self.is_paper = is_paper
        self.discarded: dict[int, NonProse] = {}
        """What looked like a heading, and is neither that nor prose."""

    def outline(self) -> tuple[list[Heading], list[Cut]]:
        """The sections' starts, and cuts of headings, contents, page furniture and speakers."""
        titles = {*self._numbered()}
        self._discard_speakers(titles)
        set_apart = self._set_apart()
        titles |= {*self._recurring(), *set_apart}
        breaks = {at for at in range(len(self.blocks)) if self.is_after_break(at)}
        if self.is_paper or self._is_mostly_undivided((titles | breaks) - self.discarded.keys()):
            titles |= {*self._weak_titles()}
            breaks |= {*self._ornaments()}
        elif not set_apart:  # Where the spacing is even, capitals are all that a title can have.
            titles |= {at for at in self._weak_titles() if self.blocks[at].is_capitals}
        titles -= self.discarded.keys()
        titles |= {*self._subtitles(titles)}
        lists = contents_blocks(self, titles)
        self.discarded |= dict.fromkeys(lists, NonProse.NAVIGATION)
        kinds = dict.fromkeys(titles, NonProse.HEADINGS) | self.discarded
        gone = self.discarded.keys()
        # A list has no title of its own, but it still ends the title page.
        breaks = (breaks - gone) | {at for at in lists & titles if at - 1 not in lists}
        sections = list(self._sections(titles - gone, breaks))
        return sections, [self._cut(at, kind) for at, kind in kinds.items()]

    def _numbered(self) -> Iterator[int]:
        """The blocks whose numerals count up as those of chapters do."""
        series: dict[tuple[str, bool], dict[int, HeadingNumber]] = defaultdict(dict)
        for at, block in enumerate(self.blocks):
            if block.text and (number := block.number):
                series[number.series][at] = number
        for found in series.values():
            linked = zip(found, in_sequence([n.value for n in found.values()]), strict=True)
            members = [at for at, fits in linked if fits and self._is_heading(at, found[at])]
            if len(members) < 2 or self._discard_furniture(members):
                continue
            heads = [at for at, size in self.extents(members).items() if size >= _SHORTEST_SECTION]
            if 3 * len(heads) < len(members) or (len(heads) < 2 < len(members)):  # A list.
                continue
            if found[members[0]].lead:
                yield from members
            elif found[members[0]].rest:
                yield from (at for at in heads if at - 1 not in found and at + 1 not in found)
            elif self._are_stanzas(heads):
                self.discarded |= dict.fromkeys(members, NonProse.HEADINGS)
            else:
                yield from members

    def _is_heading(self, at: int, number: HeadingNumber) -> bool:
        """Whether a numbered block is a heading, and not a paragraph or a line of prose."""
        block = self.blocks[at]
        if not number.rest or block.is_capitals:
            return True
        if block.label.endswith((",", ";")):
            return False
        if not block.alone:
            is_free = (block.before or self.follows_stop(at)) and not self.precedes_lower_case(at)
            return bool(is_free and number.lead and not ends_in_stop(block.label))
        is_sentence = ends_in_stop(block.label) and len(number.rest.split()) >= _WORDS_OF_A_SENTENCE
        return not is_sentence or self.is_set_apart(at) or bool(number.lead)

    def _are_stanzas(self, heads: Sequence[int]) -> bool:
        """Whether the numbers head short stanzas of verse."""
        verse = sum(
            bool(b.text) and not b.alone for at in heads for b in self.blocks[at + 1 : at + 2]
        )
        is_verse = 2 * verse > len(heads) >= _FEWEST_STANZAS
        return is_verse and self.usual_extent(heads) < _LONGEST_USUAL_STANZA

    def _recurring(self) -> Iterator[int]:
        """Titles that share a first or a last word, such as Chapter One or Erstes Kapitel."""
        families = defaultdict(list)
        for at, block in enumerate(self.blocks):
            stands_out = block.alone or (block.before and block.text.isupper())
            if stands_out and self._is_title(at) and (words := _WORD.findall(block.label)):
                families["first", words[0]].append(at)
                families["last", words[-1]].append(at)
        for members in families.values():
            if len(members) >= _RECURRING and not self._discard_furniture(members):
                heads = [at for at in members if self.heads_what_follows(at)]
                is_spread = self.usual_extent(heads) >= _SHORTEST_USUAL_SECTION
                if 3 * len(heads) > 2 * len(members) and is_spread:
                    yield from heads

    def _set_apart(self) -> list[int]:
        """The titles that have extra space above them, or are marked as headings."""
        found = [
            at
            for at, block in enumerate(self.blocks)
            if block.alone and self.is_set_apart(at) and self._is_title(at)
            if self.heads_what_follows(at) or self.is_after_break(at)
        ]
        self._discard_furniture(found)
        return found + [at for at, block in enumerate(self.blocks) if block.is_marked]

    def _weak_titles(self) -> list[int]:
        """The short lines that are unlike sentences, and head some length of prose."""
        found = [at for at, block in enumerate(self.blocks) if block.alone and self._is_title(at)]
        if self.is_paper:  # A clause that led up to a formula has no stop either.
            found = [at for at in found if self.blocks[at].number or not self._is_clause(at)]
        least = FULL_LINE if self.is_paper else _SHORTEST_USUAL_SECTION
        long = {at for at, size in self.extents(found).items() if size >= least}
        # Short lines that mostly come in runs are the text itself: verse, a list or a chat.
        if 3 * len(long) < len(found):
            return []
        titles = set(found)
        firsts = [at - (at - 1 in titles) for at in long if not {at - 1, at - 2} <= titles]
        heads = [at for at in firsts if self.heads_what_follows(at)]
        # One such line in a whole text is a title only at the top, or in capitals.
        return [at for at in heads if heads[1:] or not at or self.blocks[at].is_capitals]

    def _is_clause(self, at: int) -> bool:
        """Whether a block has a sentence's number of words in lower case."""
        return sum(map(str.islower, self.blocks[at].label.split())) > _WORDS_OF_A_SENTENCE

    def _ornaments(self) -> list[int]:
        """The rules and rows of stars, if they are far enough apart to divide sections."""
        found = [at for at, block in enumerate(self.blocks) if block.is_ornament]
        return found if self.usual_extent(found) >= _SHORTEST_USUAL_SECTION else []

    def _subtitles(self, titles: set[int]) -> Iterator[int]:
        """The further titles that stand directly below `titles`."""
        for at in titles:
            for later in range(at + 1, min(at + 1 + _MOST_SUBTITLES, len(self.blocks))):
                block = self.blocks[later]
                if not (block.alone and self._is_title(later)):
                    break
                if later > at + 1 and not block.is_capitals:
                    break
                yield later

    def _discard_furniture(self, members: Sequence[int]) -> bool:
        """Discard the members if they repeat inside sentences, as running heads do.

        Returns whether it did.
        """
        forms = {regex.sub(r"[\d\s]", "", self.blocks[at].label) for at in members}
        if _RECURRING * len(forms) > len(members):
            return False
        if 3 * sum(map(self.interrupts, members)) < len(members):
            return False
        self.discarded |= dict.fromkeys(members, NonProse.FURNITURE)
        return True

    def _discard_speakers(self, numbered: set[int]) -> None:
        """Discard names in quick succession, which are a play within the book."""
        names = {
            at: block.label
            for at, block in enumerate(self.blocks)
            if block.alone and not numbered & {at, at - 1} and self._is_title(at)
            if block.is_capitals or block.text.startswith("_")
            if self.heads_what_follows(at)
        }
        cast = Counter(names.values())
        turns = [at for at, name in names.items() if cast[name] >= _RECURRING]
        if (
            len({names[at] for at in turns}) > 1
            and self.usual_extent(turns) < _LONGEST_USUAL_SPEECH
        ):
            self.discarded |= dict.fromkeys(turns, NonProse.SPEAKERS)

    def _sections(self, titles: set[int], breaks: set[int]) -> Iterator[Heading]:
        """The sections' starts. Headings with next to no prose between them begin one."""
        run: list[int] = []
        prose = 0
        for at, following in pairwise([*sorted(titles | breaks), len(self.blocks)]):
            run.append(at)
            prose += self.reached[following] - self.reached[at + (at in titles)]
            least = FULL_LINE if self.is_paper else _SHORTEST_SECTION
            if prose >= least or following == len(self.blocks):
                # A title page may come first in the run.
                last = [n for n in run if n in titles][-1 - _MOST_SUBTITLES :] or run[-1:]
                first = max(last, key=self._prominence)
                labels = [self.blocks[n].label for n in last if n >= first and n in titles]
                start = self.blocks[first].start
                yield Heading(start, start, _joined_title(labels))
                run, prose = [], 0

    def _prominence(self, at: int) -> tuple[int, bool]:
        """A sort key for how much a heading stands out: by its space, then its number."""
        block = self.blocks[at]
        return block.before if at else self.usual_gap, bool(block.number)

    def _is_title(self, at: int) -> bool:
        """Whether a block has a title's shape, and that shape stands out in this text."""
        block = self.blocks[at]
        if not (block.text and block.is_title):
            return False
        stands_out = self.is_punctuated or (self.is_set_apart(at) and not self._opens_text(at))
        return block.is_capitals or (stands_out and not self.is_dialogue)

    def _opens_text(self, at: int) -> bool:
        """Whether a line touches the next, and owes the space above it to a heading there."""
        above = self.blocks[at - 1]
        is_below_heading = bool(above.text and above.before and above.alone and above.is_title)
        return is_below_heading and not self.blocks[at].after

    def _is_mostly_undivided(self, starts: set[int]) -> bool:
        """Whether these starts leave over half of the text in one section."""
        return 2 * max(self.extents([-1, *sorted(starts)]).values()) > self.reached[-1]

    def _cut(self, at: int, kind: NonProse) -> Cut:
        """A cut of a block. Only page furniture lets a sentence run on across it."""
        cut = interruption(self.text, self.blocks[at].start, self.blocks[at].end, kind)
        return cut if kind is NonProse.FURNITURE else cut._replace(filler=PARAGRAPH_BREAK)


def matching_headings(text: str, pattern: str, source: str) -> list[Heading]:
    """The headings at the lines that match a regular expression.

    A line matches with or without its indent. A line of prose stays in the text.
    """
    try:
        compiled = regex.compile(pattern)
    except regex.error as error:
        raise InputError(
            f"--sections takes auto, none or a regular expression, and '{pattern}' is none of them"
            f" ({error})."
        ) from error
    headings = []
    for lines in line_spans(text):
        for (start, end), following in zip(lines, [*lines[1:], (0, 0)], strict=True):
            line, indented = text[start:end], text[start - indent_at(text, start) : end]
            if found := compiled.search(line) or compiled.search(indented):
                is_prose = _is_prose(line, text[slice(*following)]) and found[0].strip() != line
                title = " ".join((found[0] if is_prose else line).split())
                headings.append(Heading(start, start if is_prose else end, title))
    if not headings:
        raise InputError(
            f"No line of {source} matches --sections '{pattern}'. Give a regular expression such as"
            " '^CHAPTER', or auto or none."
        )
    return headings


def _is_prose(line: str, following: str) -> bool:
    """Whether a matching line is part of a paragraph, given the line that follows it."""
    runs_on = following[:1].islower() or (bool(following) and len(line) > FULL_LINE)
    return len(line) > _LONGEST_HEADING or (runs_on and not line.isupper())


def section_titles(headings: Sequence[Heading], passed: Iterable[int]) -> list[str]:
    """Each section's title, given how many of the headings come before its text."""
    paths: list[list[Heading]] = []
    for first, stop in pairwise([0, *passed]):
        paths.append(_path(paths[-1] if paths else [], headings[first:stop]))
    # What encloses every section is the book's title, which says nothing of where a sentence is.
    if paths[1:] and len({path[0] for path in paths if path}) == 1:
        paths = [path[1:] or path for path in paths]
    return [_joined_title(heading.title for heading in path) for path in paths]


def _joined_title(labels: Iterable[str]) -> str:
    """One title from the distinct labels of a section's headings."""
    return ", ".join(label.rstrip(".,:") or label for label in dict.fromkeys(labels) if label)


def _path(before: Sequence[Heading], run: Sequence[Heading]) -> list[Heading]:
    """The headings that are still open after a run of them with no prose between."""
    path = list(before)
    for at, heading in enumerate(run):
        next_is_written = at + 1 < len(run) and run[at + 1].is_written
        is_subtitle = at and heading.is_written and run[at - 1].is_written
        if not at or heading.title or next_is_written:
            path = [outer for outer in path if outer.level < heading.level + bool(is_subtitle)]
        # A division's number, or its entry in the contents, yields to its heading in the text.
        yields = not heading.is_written and next_is_written
        if heading.title and not yields:
            path = [*path, heading][-_MOST_TITLE_PARTS:]
    return path
