"""Tables of contents and lists of illustrations, at the front or before a later volume or part."""

from collections.abc import Iterator

import regex

from sudmad_bench.text.layout.numerals import NUMERAL, numbered
from sudmad_bench.text.layout.sheet import Sheet
from sudmad_bench.text.sentences import ends_in_stop

_FEWEST_ENTRIES, _MOST_HEADINGS = 5, 4
# In characters.
_WIDEST_GAP, _LONGEST_ENTRY, _OPENING = 80, 300, 40

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+")
_NUMBER = regex.compile(r"\d++")
_CLAUSE_END = regex.compile(r"(?m)[,;:][ \t\r]*+$")
_NAME_OF_A_LIST = regex.compile(
    r"""(?ix) (?: (?:list[ae]?|table|verzeichnis|[ií]ndice) \s (?:of|de[rs]?|delle) \s )?
    (?:the\s)? (?:full-page\s)?
    (?: contents | illustrations | plates | matières | gravures | inhalt(?:sverzeichnis)?
      | abbildungen | ilustraciones | ilustrações | illustrazioni )
    (?: \s (?:of|to|in) \s (?:the\s)? (?:\w+\s)? (?:vol|volume|part|book) \b .{0,9} )? [.:]?"""
)


def navigation(sheet: Sheet, titles: set[int]) -> set[int]:
    """The blocks that only say what is to come. `titles` are those that look like headings."""
    found = set(_repeated_by_headings(sheet, titles))
    for at, block in enumerate(sheet.blocks):
        if block.text and _NAME_OF_A_LIST.fullmatch(block.label):
            stop = _end_of_list(sheet, at + 1, titles, found)
            found.update(range(at, stop) if stop > at + 1 else ())
    return found


def _repeated_by_headings(sheet: Sheet, titles: set[int]) -> Iterator[int]:
    """In any language, a table of contents is a run of entries that later headings repeat."""
    keys = [_keys(sheet, at) for at in range(len(sheet.blocks))]
    latest = {key: at for at in sorted(titles) for key in keys[at]}
    runs: list[list[int]] = []
    reached = 0
    for at in (at for at, own in enumerate(keys) if any(latest.get(key, 0) > at for key in own)):
        if not runs or sheet.reached[at] - reached > _WIDEST_GAP:
            runs.append([])
        runs[-1].append(at)
        reached = sheet.reached[_end_of_entry(sheet, at)]
    for run in runs:
        if len({sheet.blocks[at].label or at for at in run}) >= _FEWEST_ENTRIES:
            # The first chapter's own heading closes the run, if a later volume repeats it.
            closing = (at for at in run[1:] if keys[run[0]][0] in keys[at])
            yield from range(run[0], next(closing, _end_of_entry(sheet, run[-1])))


def _keys(sheet: Sheet, at: int) -> list[str]:
    """What an entry and its heading have in common: the words, or a number such as chapter 4."""
    block = sheet.blocks[at]
    number = block.number
    if not block.text and _is_long_entry(sheet, at):
        opening = sheet.text[block.start : block.start + _OPENING]
        number = numbered(opening) if NUMERAL.search(opening) else None
        return [f"{number.lead} {number.value}"] if number and number.lead else []
    texts = (block.label, number.rest if number else "")
    keys = ["".join(_WORD.findall(text.casefold())) for text in texts]
    if number and number.lead:  # Without its numeral it is like any other.
        keys[0] = f"{number.lead} {number.value}"
    return [key for key in keys if len(key) > 3]


def _is_long_entry(sheet: Sheet, at: int) -> bool:
    return sheet.reached[at + 1] - sheet.reached[at] <= _LONGEST_ENTRY


def _end_of_entry(sheet: Sheet, at: int) -> int:
    """A long entry may run over to a short line."""
    block, following = sheet.blocks[at], sheet.blocks[at + 1 : at + 2]
    runs_over = not (block.text or block.after or block.alone) and following and following[0].after
    return at + 1 + bool(runs_over)


def _end_of_list(sheet: Sheet, start: int, titles: set[int], entries: set[int]) -> int:
    """Where the items that begin at `start` stop. A list is followed by a heading, not by prose."""

    def is_heading(at: int) -> bool:
        return at >= start and at in titles and at not in entries

    stop, named = start, set[str]()
    for first, after in _paragraphs(sheet, start):
        stands_apart = first > start and sheet.is_set_apart(first)
        if is_heading(first) and (stands_apart or named.intersection(_keys(sheet, first))):
            stop = first + 1
            break
        named.update(key for at in range(first, after) for key in _keys(sheet, at))
        if first in entries or first in titles or _is_itemised(sheet, first, after):
            stop = after
        elif sheet.reached[after] - sheet.reached[stop] > _WIDEST_GAP:
            break
    # Give back the heading of what follows, with any dateline below it and any title above it.
    last = [at for at in range(stop - _MOST_HEADINGS, stop) if is_heading(at)]
    end = max(last, default=start)
    while end - 1 in last and sheet.heads_what_follows(end - 1):
        end -= 1
    return end


def _paragraphs(sheet: Sheet, start: int) -> Iterator[tuple[int, int]]:
    """Where no line is blank, each short line is one."""
    for at in range(start, len(sheet.blocks)):
        block = sheet.blocks[at]
        if block.after or block.text or block.alone:
            yield start, at + 1
            start = at + 1


def _is_itemised(sheet: Sheet, first: int, after: int) -> bool:
    """Thick with numbers or, unlike the rest of the book, in capitals or without punctuation."""
    text = sheet.text[sheet.blocks[first].start : sheet.blocks[after - 1].end]
    if len(_NUMBER.findall(text)) * _WIDEST_GAP >= len(text) and not ends_in_stop(text):
        return True
    if sum(map(str.isupper, text)) > sum(map(str.islower, text)):
        return not sheet.text.isupper()
    is_bare = not ends_in_stop(text) and not _CLAUSE_END.search(text)
    return is_bare and sheet.is_punctuated and len(text) <= _LONGEST_ENTRY
