"""Tables of contents and lists of illustrations, at the front or before a later volume or part."""

from collections.abc import Iterator

import regex

from sudmad_bench.text.layout.blocks import NUMERAL, BlockSequence, heading_number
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


def contents_blocks(layout: BlockSequence, titles: set[int]) -> set[int]:
    """The blocks that only say what is to come. `titles` are those that look like headings."""
    found = set(_repeated_by_headings(layout, titles))
    for at, block in enumerate(layout.blocks):
        if block.text and _NAME_OF_A_LIST.fullmatch(block.label):
            stop = _end_of_list(layout, at + 1, titles, found)
            found.update(range(at, stop) if stop > at + 1 else ())
    return found


def _repeated_by_headings(layout: BlockSequence, titles: set[int]) -> Iterator[int]:
    """The blocks in runs that later headings repeat, which are contents in any language."""
    keys = [_keys(layout, at) for at in range(len(layout.blocks))]
    latest = {key: at for at in sorted(titles) for key in keys[at]}
    runs: list[list[int]] = []
    reached = 0
    for at in (at for at, own in enumerate(keys) if any(latest.get(key, 0) > at for key in own)):
        if not runs or layout.reached[at] - reached > _WIDEST_GAP:
            runs.append([])
        runs[-1].append(at)
        reached = layout.reached[_end_of_entry(layout, at)]
    for run in runs:
        if len({layout.blocks[at].label or at for at in run}) >= _FEWEST_ENTRIES:
            # The first chapter's own heading closes the run, if a later volume repeats it.
            closing = (at for at in run[1:] if keys[run[0]][0] in keys[at])
            yield from range(run[0], next(closing, _end_of_entry(layout, run[-1])))


def _keys(layout: BlockSequence, at: int) -> list[str]:
    """What an entry and its heading have in common: the words, or a number such as chapter 4."""
    block = layout.blocks[at]
    number = block.number
    if not block.text and _is_long_entry(layout, at):
        opening = layout.text[block.start : block.start + _OPENING]
        number = heading_number(opening) if NUMERAL.search(opening) else None
        return [f"{number.lead} {number.value}"] if number and number.lead else []
    texts = (block.label, number.rest if number else "")
    keys = ["".join(_WORD.findall(text.casefold())) for text in texts]
    if number and number.lead:  # Without its numeral it is like any other.
        keys[0] = f"{number.lead} {number.value}"
    return [key for key in keys if len(key) > 3]


def _is_long_entry(layout: BlockSequence, at: int) -> bool:
    """Whether a block that is too long for a heading could still be an entry."""
    return layout.reached[at + 1] - layout.reached[at] <= _LONGEST_ENTRY


def _end_of_entry(layout: BlockSequence, at: int) -> int:
    """The index after an entry, which may run over to a short line."""
    block, following = layout.blocks[at], layout.blocks[at + 1 : at + 2]
    runs_over = not (block.text or block.after or block.alone) and following and following[0].after
    return at + 1 + bool(runs_over)


def _end_of_list(layout: BlockSequence, start: int, titles: set[int], entries: set[int]) -> int:
    """Where the items that begin at `start` stop. A list is followed by a heading, not by prose."""

    def is_heading(at: int) -> bool:
        return at >= start and at in titles and at not in entries

    stop, named = start, set[str]()
    for first, after in _paragraphs(layout, start):
        stands_apart = first > start and layout.is_set_apart(first)
        if is_heading(first) and (stands_apart or named.intersection(_keys(layout, first))):
            stop = first + 1
            break
        named.update(key for at in range(first, after) for key in _keys(layout, at))
        if first in entries or first in titles or _is_itemised(layout, first, after):
            stop = after
        elif layout.reached[after] - layout.reached[stop] > _WIDEST_GAP:
            break
    # Give back the heading of what follows, with any dateline below it and any title above it.
    last = [at for at in range(stop - _MOST_HEADINGS, stop) if is_heading(at)]
    end = max(last, default=start)
    while end - 1 in last and layout.heads_what_follows(end - 1):
        end -= 1
    return end


def _paragraphs(layout: BlockSequence, start: int) -> Iterator[tuple[int, int]]:
    """Each paragraph's range of blocks. Where no line is blank, each short line is one."""
    for at in range(start, len(layout.blocks)):
        block = layout.blocks[at]
        if block.after or block.text or block.alone:
            yield start, at + 1
            start = at + 1


def _is_itemised(layout: BlockSequence, first: int, after: int) -> bool:
    """Whether a paragraph is thick with numbers, or oddly in capitals or unpunctuated."""
    text = layout.text[layout.blocks[first].start : layout.blocks[after - 1].end]
    if len(_NUMBER.findall(text)) * _WIDEST_GAP >= len(text) and not ends_in_stop(text):
        return True
    if sum(map(str.isupper, text)) > sum(map(str.islower, text)):
        return not layout.text.isupper()
    is_bare = not ends_in_stop(text) and not _CLAUSE_END.search(text)
    return is_bare and layout.is_punctuated and len(text) <= _LONGEST_ENTRY
