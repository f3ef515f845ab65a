"""Which runs of lines are not prose, where nothing marks them.

Each line has a score for each kind of non-prose, and prose scores 0. The labelling with the highest
total wins, less a cost for each run that is begun and for each sentence that is broken into. So a
line that says little either way goes with its neighbours, and a lone dateline stays.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.layout.blocks import LayoutBlock, width
from sudmad_bench.text.layout.inline import YEAR
from sudmad_bench.text.layout.signs import LEADERS, Scores, line_scores
from sudmad_bench.text.sentences import ends_in_stop, line_spans

REFERENCES_HEADING = regex.compile(
    r"""(?ix) [\W\d_]*+ (?:[IVX]{1,4}\.\s)? (?:\w++\s){0,2}?
    (?: r[eé]f[eéê]ren[cçzst]\w{1,4} | bibliogra\w{2,6} | (?:works|literature)\s(?:cited|consulted)
      | literat[uú]u?r[ae]?(?:verzeichnis|li\w++)?(?<!literature) | quellen(?:verzeichnis)?
      | sources | (?:ouvrages|obras|opere)\scit\w++ | daftar\spustaka | bronnen
      | further\sreading | литератур[аы] | источник(?:и|ов) | библиография | βιβλιογραφία
      | kaynak(?:ça|lar) | irodalom(?:jegyzék)? | lähteet | källor | piśmiennictwo
      | [参參引][考用]文[献獻] | 참고\s?문헌 | المراجع | منابع | ביבליוגרפיה | संदर्भ )
    (?:\s(?:bibliogr\w++|cited|list|and\s\w++))? [\W_]*+"""
)
CAPTION_WORD = r"""(?i: (?:supplementary\s|extended\sdata\s)? (?: fig(?:ure?|ura|uur)?
    | abb(?:ildung)? | tab(?:le|leau|el+[ae]?|la|ulka|lo)? | cuadro | quadro | gr[aá]fico | chart
    | exhibit | scheme | listing | algorithm | plate | map | photo | foto | afbeelding | gambar
    | hình | bảng | rys(?:unek)? | obr(?:ázek)? | kuva | taulukko | şekil | рис(?:унок)?
    | табл(?:ица)? | σχήμα | εικόνα | πίνακας | [图圖図表] | 그림 | 표
    | شكل | جدول | איור | טבלה ) )"""
_CAPTION = regex.compile(
    r"(?x) [*_]*+"
    + CAPTION_WORD
    + r""" \.? [ ]?
    (?: [A-Z]?\.?\d{1,3}+ (?:[.-]\d{1,3}+){0,2}+ [a-z]? | [IVX]{1,5}+\b ) [*_]*+
    (?: \s?(?P<colon>[:：|]) | \.(?!\S) | \s[-–—]\s | \Z | (?P<bare> \s++(?=[\p{Lu}\p{Lo}]) ) )"""
)
_LEGEND = regex.compile(r"(?i): |(?:sources?|notes?|quelle|fuente|fonte|источник) ?[:.] |[注註]：")
_CUE = re.compile(r"[0-9=<>{}|│@/$\t(\u2190-\u22ff\U0001d400-\U0001d7ff](?<! \()")
_CHARACTERS_A_CUE, _MOST_CUES = 40, 3
_YEAR = regex.compile(YEAR)
_LABELLED_ENTRY = regex.compile(rf"\[\w{{1,9}}\]\s++\p{{Lu}}.{{0,300}}?{YEAR}")
_PAGED = regex.compile(r".{0,20}?\p{L}{2}\D*\s(\d{1,4})")
_WORDS = regex.compile(r"(?:[\p{L}\p{M}'’,—-]++ ?)++")
_REACH, _CAPTION_LINES = 12, 4

# The states are prose, the four kinds that lines are scored for, and a list under its heading.
_KINDS = (NonProse.REFERENCES, NonProse.TABLES, NonProse.CODE, NonProse.LINKS, NonProse.REFERENCES)
_TO_BEGIN = (22.0, 14.0, 7.5, 3.0)
_TO_BEGIN_IF_TECHNICAL = (18.0, 7.0, 3.5, 3.0)
_INSIDE_SENTENCE, _INSIDE_PARAGRAPH = 6.0, 1.0
_LINE_COST, _FRAGMENT, _UNDER_HEADING = 0.3, 1.5, 0.25
"""What a line costs a run, what a fragment gains, and what a word gains in a named list."""
_NEVER = float("-inf")

# In characters.
_FULL_LINE, _LONGEST_WRAPPED, _WIDEST_ENTRY = 40, 160, 600
_LONGEST_CAPTION, _LONGEST_BARE_CAPTION = 1200, 250
_FEWEST_ENTRIES, _SHORT_LINE = 3, 0.75


class LineRun(NamedTuple):
    """Lines that are not prose, `text[start:end]`."""

    start: int
    end: int
    kind: NonProse


class LineJudge:
    """The judgement of one text's lines, which are known by their indices.

    `listed` has the offsets at which the format's own headings announce reference lists, and
    `headed` those of all its headings.
    """

    def __init__(self, text: str, headed: Sequence[int] = (), listed: Sequence[int] = ()) -> None:
        groups = line_spans(text)
        self.spans = [span for group in groups for span in group]
        self.lines = [text[start:end] for start, end in self.spans]
        self.opens = [not at for group in groups for at in range(len(group))] + [True]
        """Whether each line is the first of a paragraph."""
        self._headed = {bisect_left(self.spans, (offset, 0)) for offset in headed}
        self._listed = {bisect_left(self.spans, (offset, 0)) for offset in listed}
        self._names = {
            at
            for at, line in enumerate(self.lines)
            if len(line) < _FULL_LINE and not line.islower() and not self._runs_on(at)
            if REFERENCES_HEADING.fullmatch(line)
        }
        self._listed |= {at + 1 for at in self._names}
        self._scores: dict[int, Scores] = {}

    def runs(self, *, is_technical: bool) -> list[LineRun]:
        """The runs of non-prose. In a technical text less evidence is enough."""
        kinds: dict[int, NonProse] = {}
        for stretch in [range(len(self.lines))] if is_technical else self._doubtful():
            states = self._best_states(stretch, is_technical)
            for state, members in groupby(zip(states, stretch, strict=True), lambda pair: pair[0]):
                run = [at for _, at in members]
                if state and self._is_borne_out(run, state):
                    kinds |= dict.fromkeys(self._without_headings(run), _KINDS[state - 1])
        named = (at for at in self._names if kinds.get(at + 1) is NonProse.REFERENCES)
        kinds |= dict.fromkeys(named, NonProse.REFERENCES)
        for at in self._captions(kinds):  # One by one, as a caption may have a legend below it.
            kinds[at] = NonProse.CAPTIONS
        return [
            LineRun(self.spans[run[0]][0], self.spans[run[-1]][1], self._named(run, kinds[run[0]]))
            for run in _consecutive(kinds)
        ]

    def _named(self, run: Sequence[int], kind: NonProse) -> NonProse:
        """A run's kind. A table of titles and rising page numbers is a table of contents."""
        lines = [self.lines[at] for at in run]
        pages = [int(entry[1]) for entry in map(_PAGED.fullmatch, lines) if entry]
        is_paged = kind is NonProse.TABLES and 2 * len(pages) > len(run) and pages == sorted(pages)
        is_dotted = 3 * sum(map(bool, map(LEADERS.search, lines))) > len(run)
        return NonProse.NAVIGATION if is_paged or is_dotted else kind

    def _score(self, at: int) -> Scores:
        """A line's scores, which are computed once."""
        if at not in self._scores:
            self._scores[at] = line_scores(self.lines[at])
        return self._scores[at]

    def _doubtful(self) -> list[range]:
        """The stretches around lines that have, close together, half the evidence for a run."""
        found: list[range] = []
        totals, last, first = [0.0] * len(_TO_BEGIN), 0, 0
        for at, line in enumerate(self.lines):
            if at not in self._listed and not _is_thick(line):
                continue
            totals = [max(0, total - (at - last - 1)) for total in totals]  # Evidence fades.
            first, last = first if any(totals) else at, at
            scores = (score if score > 1 else -1 for score in self._score(at))
            totals = [total + score for total, score in zip(totals, scores, strict=True)]
            if at in self._listed or any(map(lambda a, b: 2 * a > b, totals, _TO_BEGIN)):
                start = max(0, first - _REACH)
                start = found.pop().start if found and start <= found[-1].stop else start
                found.append(range(start, min(at + _REACH, len(self.lines))))
        return found

    def _best_states(self, stretch: range, is_technical: bool) -> list[int]:
        """The state of each line in the best labelling, by Viterbi's algorithm. Prose is 0."""
        to_begin = _TO_BEGIN_IF_TECHNICAL if is_technical else _TO_BEGIN
        totals = [0.0, *[_NEVER] * len(_KINDS)]
        steps = []
        for at in stretch:
            best = totals.index(max(totals))
            left = totals[best] - self._cost_to_break(at)
            begun = [left, *(left - cost for cost in to_begin)]
            is_entry = is_technical and _LABELLED_ENTRY.match(self.lines[at])
            begun.append(left if at in self._listed or is_entry else _NEVER)
            if at in self._headed:
                totals = [_NEVER] * len(totals)
            steps.append([n if totals[n] >= begun[n] else best for n in range(len(totals))])
            gains = self._gains(at, is_technical)
            totals = [max(a, b) + gain for a, b, gain in zip(totals, begun, gains, strict=True)]
        states = [totals.index(max(totals))]
        for step in reversed(steps):
            states.append(step[states[-1]])
        return states[-2::-1]

    def _gains(self, at: int, is_technical: bool) -> list[float]:
        """What a line adds to the total of each state."""
        line = self.lines[at]
        references, table, code, links = self._score(at)
        if is_technical and self._is_fragment(at):
            table, code = max(table / 4, table) + _FRAGMENT, max(code / 3, code) + _FRAGMENT / 2
        listed = references + _UNDER_HEADING * width(line) / 7
        return [0, *(score - _LINE_COST for score in (references, table, code, links, listed))]

    def _is_fragment(self, at: int) -> bool:
        """Whether a line is short, and neither ends a sentence nor is an item of a list."""
        line = self.lines[at]
        is_short = width(line) < _FULL_LINE and not self._runs_on(at)
        return is_short and not ends_in_stop(line) and line[-1] not in ",;" and line[0] not in "•-*"

    def _runs_on(self, at: int) -> bool:
        """Whether a line continues a sentence that filled the line above."""
        if self.opens[at]:
            return False
        above = self.lines[at - 1]
        return _FULL_LINE < width(above) < _LONGEST_WRAPPED and not ends_in_stop(above)

    def _cost_to_break(self, at: int) -> float:
        """The cost of a change of state just before a line."""
        if self.opens[at]:
            return 0
        is_inside = self._runs_on(at) and (
            max(self._score(at - 1)[1:]) < 0 or self.lines[at][0].islower()
        )
        return _INSIDE_SENTENCE if is_inside else _INSIDE_PARAGRAPH

    def _is_borne_out(self, run: Sequence[int], state: int) -> bool:
        """Whether a run has the years of a reference list, or more of a table than short lines."""
        if _KINDS[state - 1] is NonProse.TABLES:
            beside = self.lines[max(0, run[0] - _CAPTION_LINES) : run[-1] + 2]
            is_worded = all(_WORDS.fullmatch(self.lines[at]) for at in run)
            return not is_worded or any(map(_CAPTION.match, beside))
        if state > 1:
            return True
        dated = sum(bool(_YEAR.search(self.lines[at])) for at in run)
        return dated >= max(_FEWEST_ENTRIES, sum(len(self.lines[at]) for at in run) / _WIDEST_ENTRY)

    def _without_headings(self, run: list[int]) -> list[int]:
        """A run without the headings that its ends took in."""
        first, last = 0, len(run) - 1
        while first < last and self._is_heading(run[first], must_be_numbered=True):
            first += 1
        while first < last and self._is_heading(run[last], must_be_numbered=last < len(run) - 1):
            last -= 1
        return run[first : last + 1]

    def _is_heading(self, at: int, *, must_be_numbered: bool) -> bool:
        """Whether a line stands alone and looks like a title."""
        line = self.lines[at]
        block = LayoutBlock(0, len(line), 1, 1, line, alone=True)
        if not (self.opens[at] and self.opens[at + 1] and block.is_title) or line[-1].isdigit():
            return False
        is_numbered = block.is_marked or bool(block.number and block.number.rest)
        is_wordy = any(map(str.isalpha, line)) and max(self._score(at)[1:]) < 3
        return is_wordy and (is_numbered or not must_be_numbered)

    def _captions(self, kinds: dict[int, NonProse]) -> Iterator[int]:
        """The lines of the paragraphs that open with a label such as "Figure 2:", and legends."""
        for at, line in enumerate(self.lines):
            label = _CAPTION.match(line)
            if kinds.get(at - 1) in (NonProse.TABLES, NonProse.CAPTIONS) and _LEGEND.match(line):
                yield from range(at, self._end_of_caption(at, kinds))
            if not label or not (label["colon"] or at - 1 in kinds or not self._runs_on(at)):
                continue
            end = self._end_of_caption(at, kinds)
            # "Figure 2 The..." is a caption, but a script without capitals begins sentences so.
            is_doubtful = label["bare"] and not line[label.end()].isupper()
            if not (is_doubtful and ends_in_stop(self.lines[end - 1])):
                yield from range(at, end) if len(line) <= _LONGEST_CAPTION else ()
            # A label on its own has its title in the next paragraph.
            is_titled = label.end() == len(line) and end == at + 1 < len(self.lines)
            if is_titled and end not in kinds and not ends_in_stop(self.lines[end]):
                yield from [end] * self.opens[end + 1]

    def _end_of_caption(self, first: int, kinds: dict[int, NonProse]) -> int:
        """The line after a caption. Where no gaps set it off, it ends with a line's first stop."""
        size = 0
        for at in range(first + 1, len(self.lines) + 1):
            above = self.lines[at - 1]
            if self.opens[at] or at in kinds or width(above) > _LONGEST_WRAPPED:
                return at
            is_short = len(above) < _SHORT_LINE * max(len(self.lines[first]), len(self.lines[at]))
            is_label = _CAPTION.fullmatch(above)
            if not is_label and (is_short or (not self.opens[first] and ends_in_stop(above))):
                return at
            size += len(above)
            if size > (_LONGEST_CAPTION if self.opens[first] else _LONGEST_BARE_CAPTION):
                break
        return first + 1


def _consecutive(kinds: dict[int, NonProse]) -> list[list[int]]:
    """The lines, grouped where they follow one another and are of one kind."""
    runs: list[list[int]] = []
    for at in sorted(kinds):
        if kinds.get(at - 1) is not kinds[at]:
            runs.append([])
        runs[-1].append(at)
    return runs


def _is_thick(line: str) -> bool:
    """Whether a line has enough digits and symbols to be scored. Most lines of a novel have not."""
    cues = len(_CUE.findall(line))
    return cues >= _MOST_CUES or cues * _CHARACTERS_A_CUE > len(line) or "   " in line
