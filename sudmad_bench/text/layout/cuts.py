"""Taking pieces out of a text, and finding the way back to where the rest stood."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from sudmad_bench.text.extract import Kept, NonProse
from sudmad_bench.text.sentences import ends_in_stop

PARAGRAPH_BREAK = "\n\n"
SPACE = regex.compile(r"\s*+")
_SHORTEST_WRAPPED = 40
_AT_ENDS = (NonProse.FURNITURE, NonProse.LINE_NUMBERS)


class Cut(NamedTuple):
    """A piece to take out, `text[start:end]`, and the white space that takes its place."""

    start: int
    end: int
    kind: NonProse
    filler: str = ""


def paragraph_cut(text: str, start: int, end: int, kind: NonProse) -> Cut:
    """A cut that takes the space before a paragraph too, so that no wider gap is left."""
    while start and text[start - 1].isspace():
        start -= 1
    return Cut(start, end, kind)


def interruption(text: str, start: int, end: int, kind: NonProse) -> Cut:
    """A cut after which a sentence that the piece interrupted runs on."""
    before, after = start, SPACE.match(text, end).end()
    while before and text[before - 1].isspace():
        before -= 1
    gap = max(text[before:start], text[end:after], key=lambda space: (space.count("\n"), space))
    line = text[max(0, before - _SHORTEST_WRAPPED) : before]
    # A page or a line ends anywhere, even before a name.
    is_wrapped = kind in _AT_ENDS and "\n" not in line and line[-1:].islower()
    if gap.count("\n") > 1 and not ends_in_stop(line):
        gap = "\n" if is_wrapped or text[after : after + 1].islower() else gap
    return Cut(before, after, kind, gap)


class CutText:
    """What is left of a text after any number of rounds of cuts, and the words that each took.

    A piece of a kind in `keep` stays, and so does whatever a later round finds inside it.
    """

    def __init__(self, text: str, keep: Kept = frozenset()) -> None:
        self.text = text
        self.keep = keep
        self._is_kept = np.zeros(len(text) + 1 if keep else 0, dtype=bool)
        self.left_out: Counter[NonProse] = Counter()
        self._rounds: list[tuple[list[int], list[int]]] = []

    def cut(self, cuts: Iterable[Cut]) -> None:
        """Take out the pieces. Where cuts overlap, the words count for the one that is first."""
        pieces: list[str] = []
        new_starts, old_starts = [0], [0]
        gap = ""
        cuts = self._unkept(list(cuts)) if self.keep else cuts
        for start, end, kind, filler in sorted(cuts, key=lambda cut: (cut.start, -cut.end)):
            if end <= old_starts[-1] or start == end:
                continue
            if pieces and start <= old_starts[-1]:  # Cuts that touch leave the wider of their gaps.
                start = old_starts[-1]
                filler = "\n" * (filler.count("\n") - gap.count("\n")) if gap else filler
                gap += filler
            else:
                gap = filler
            if words := len(self.text[start:end].split()):
                self.left_out[kind] += words
            pieces.append(self.text[old_starts[-1] : start] + filler)
            new_starts.append(new_starts[-1] + len(pieces[-1]))
            old_starts.append(end)
        if pieces:
            self.text = "".join([*pieces, self.text[old_starts[-1] :]])
            self._rounds.append((new_starts, old_starts))

    def original(self, offsets: Sequence[int]) -> list[int]:
        """Where the characters at `offsets` stood before the first cut."""
        found = np.array(offsets, dtype=np.int64)
        for new_starts, old_starts in reversed(self._rounds):
            piece = np.searchsorted(new_starts, found, side="right") - 1
            found += np.subtract(old_starts, new_starts)[piece]
        return found.tolist()

    def current(self, offsets: Sequence[int]) -> list[int]:
        """Where offsets from before the first cut are now. One inside a cut moves to its end."""
        found = np.array(offsets, dtype=np.int64)
        for new_starts, old_starts in self._rounds:
            piece = np.searchsorted(old_starts, found, side="right") - 1
            found += np.subtract(new_starts, old_starts)[piece]
            found = np.minimum(found, np.array([*new_starts[1:], np.iinfo(int).max])[piece])
        return np.minimum(found, len(self.text)).tolist()

    def _unkept(self, cuts: Sequence[Cut]) -> list[Cut]:
        """The cuts that are to be made. The pieces of the others are noted as kept."""
        edges = self.original([edge for cut in cuts if cut.kind in self.keep for edge in cut[:2]])
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            self._is_kept[start:end] = True
        middles = self.original([(cut.start + cut.end) // 2 for cut in cuts])
        inside = zip(cuts, self._is_kept.take(middles, mode="clip"), strict=True)
        return [cut for cut, is_kept in inside if not is_kept and cut.kind not in self.keep]
