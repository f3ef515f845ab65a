"""What the printed page added: running heads, page numbers and line numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from sudmad_bench.text.extract import Aside, Page
from sudmad_bench.text.layout.cuts import Cut
from sudmad_bench.text.sentences import Span, ends_in_stop

_EDGE_LINES = 2
_NEARBY_PAGES = 2  # Left and right pages have different heads.
_LONGEST_HEAD, _SHORTEST_WRAPPED = 100, 40
_NUMBER = regex.compile(r"\d++|^[ivxlc]++\b|\b[ivxlc]++$")
_BARE_NUMBER = regex.compile(r"[\W_]*+(?:\d{1,4}|(?=[ivxl])l?x{0,3}(?:i[vx]|v?i{0,3}))[^\w.]*+")
_PAGE_MARK = regex.compile(
    r"(?i)[\[{](?:pg?|page|pag|s|seite|fol)\.? ?(?P<label>\d{1,4}[rv]?|(?<=[. ])[ivxlc]++)[\]}]"
)
_LINE_NUMBER = re.compile(r"(?m)(?: (?<=\S )  ++|\t(?<=\S\t)\t*+)\d{1,5}(?=[ \t]*+\r?$)")
_FEWEST_LINE_NUMBERS = 5
_LINE = regex.compile(r"\S(?:[^\r\n]*\S)?")
_SPACE = regex.compile(r"\s*+")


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
    """Pages are known by marks such as [Pg 12], or by the form feeds that come from a PDF."""
    marks = list(_PAGE_MARK.finditer(text))
    spans = [mark.span() for mark in marks]
    pages = [Page(mark.start(), mark["label"]) for mark in marks]
    if "\f" in text:
        sheets = list(regex.finditer(r"[^\f]++", text))
        lines = [list(_LINE.finditer(text, *sheet.span())) for sheet in sheets]
        running = running_lines([[line[0] for line in page] for page in lines])
        spans += [lines[number][at].span() for number, at in running]
    cuts = [interruption(text, *span, Aside.FURNITURE) for span in _merged(text, spans)]
    numbers = list(_LINE_NUMBER.finditer(text))
    if len(numbers) >= _FEWEST_LINE_NUMBERS:
        cuts += [Cut(*number.span(), Aside.LINE_NUMBERS) for number in numbers]
    return cuts, pages


def _merged(text: str, spans: list[Span]) -> list[Span]:
    """One page's foot and the next one's head are one interruption."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        follows = merged and _SPACE.match(text, merged[-1][1]).end() >= start
        merged.append((merged.pop()[0] if follows else start, end))
    return merged


def interruption(text: str, start: int, end: int, kind: Aside) -> Cut:
    """A cut after which a sentence that the piece interrupted runs on."""
    before, after = start, _SPACE.match(text, end).end()
    while before and text[before - 1].isspace():
        before -= 1
    gap = max(text[before:start], text[end:after], key=lambda space: (space.count("\n"), space))
    line = text[max(0, before - _SHORTEST_WRAPPED) : before]
    # A page ends anywhere, even before a name.
    is_page_end = kind is Aside.FURNITURE and "\n" not in line and line[-1:].islower()
    if gap.count("\n") > 1 and not ends_in_stop(line):
        gap = "\n" if is_page_end or text[after : after + 1].islower() else gap
    return Cut(before, after, kind, gap)
