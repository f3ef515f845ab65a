"""What a page's layout leaves in the text that was copied from it, where nothing marks it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import regex

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.layout.cuts import Cut, interruption
from sudmad_bench.text.markup import ONE_LETTER_WORDS

_LEFT = re.compile(r"[ \t\f]*+([0-9]{1,5})(?:[ \t]++(?=\S)|\s*+\Z)")
_RIGHT = regex.compile(r"(?r)(?<=\S[ \t]+)([0-9]{1,5})\s*+\Z")
_FEWEST_NUMBERS, _FULL_LINE, _WIDEST_STEP = 5, 40, 10
_INITIAL = re.compile(r"(?m)^[ \t]*+([^\W\d_a-z])[ \t]*+\r?\n\s*+([^\W\d_]++)")


def margin_numbers(text: str) -> Iterator[Cut]:
    """Cuts of the numbers that count the lines of wrapped prose, in either margin.

    Unlike those of a list or of verses, they often stand in the middle of a sentence.
    """
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for pattern in (_LEFT, _RIGHT):
        numbers = [pattern.match(lines[at]) for at in filled]
        bare = [
            (lines[at][: n.start(1)] + lines[at][n.end(1) :] if n else lines[at]).strip()
            for at, n in zip(filled, numbers, strict=True)
        ]
        chains: list[list[tuple[int, int, Cut]]] = []
        for place, number in enumerate(numbers):
            if number is None:
                continue
            at, value = filled[place], int(number[1])
            last, step = (chains[-1][-1][0], value - chains[-1][-1][1]) if chains else (0, 0)
            if not (0 < step <= _WIDEST_STEP and step in (place - last, at - filled[last])):
                chains.append([])
            start, end = (starts[at] + edge for edge in number.span(1))
            chains[-1].append((place, value, Cut(start, end, NonProse.LINE_NUMBERS)))
        wrapped = [c for c in chains if len(c) >= _FEWEST_NUMBERS and _is_wrapped(bare, c)]
        yield from (interruption(text, *cut[:3]) for chain in wrapped for _, _, cut in chain)


def _is_wrapped(lines: list[str], chain: list[tuple[int, int, Cut]]) -> bool:
    """Whether a third of the numbered lines go on with a sentence that filled the line above."""
    pairs = ((lines[place - 1], lines[place]) for place, _, _ in chain if place)
    going_on = (
        len(above) > _FULL_LINE and above[-1].islower() and line[:1].islower()
        for above, line in pairs
    )
    return 3 * sum(going_on) > len(chain)


def drop_capitals(text: str) -> Iterator[Cut]:
    """Cuts of the gaps between a capital on a line of its own and the rest of its word."""
    parted = [
        found
        for found in _INITIAL.finditer(text)
        if found[1].isupper() and found[2].islower()
        if not text[max(0, found.start() - 9) : found.start()].rstrip(" \t\r")[-2:].strip()
    ]
    known = Counter(re.findall(r"\w++", text.lower()) if parted else ())
    for found in parted:
        is_whole = known[found[2]] > 1 or found[1] in f"{ONE_LETTER_WORDS}VX"
        if known[found[1].lower() + found[2]] or not is_whole:
            yield Cut(found.end(1), found.start(2), NonProse.FURNITURE)
