"""Taking pieces out of a text, and finding the way back to where the rest stood."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sudmad_bench.text.extract import Aside

PARAGRAPH_BREAK = "\n\n"


class Cut(NamedTuple):
    """`filler` is the white space that takes the place of `text[start:end]`."""

    start: int
    end: int
    kind: Aside
    filler: str = ""


def paragraph_cut(text: str, start: int, end: int, kind: Aside) -> Cut:
    """Takes the space before a paragraph with it, so that no wider gap is left behind."""
    while start and text[start - 1].isspace():
        start -= 1
    return Cut(start, end, kind)


class Remainder:
    """What is left of a text after any number of rounds of cuts, and the words that each took."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.left_out: Counter[Aside] = Counter()
        self._rounds: list[tuple[list[int], list[int]]] = []

    def cut(self, cuts: Iterable[Cut]) -> None:
        """Where cuts overlap, the text counts for the one that starts first."""
        pieces: list[str] = []
        new_starts, old_starts = [0], [0]
        gap = ""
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
