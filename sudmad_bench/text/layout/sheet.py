"""A text as a row of blocks, and what can be asked about a block's surroundings."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median

from sudmad_bench.text.layout.blocks import blocks_of, width
from sudmad_bench.text.sentences import ends_in_stop


class Sheet:
    """Blocks are known by their position in `blocks`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.blocks = blocks_of(text)
        self.reached = [0, *accumulate(width(text[b.start : b.end]) for b in self.blocks)]
        gaps = sorted(block.before for block in self.blocks[1:] if block.before or block.alone)
        self.usual_gap = gaps[len(gaps) // 4] if gaps else 1
        ends = [at for at, block in enumerate(self.blocks, 1) if block.alone or block.after]
        sizes = {at: self.reached[at] - self.reached[at - 1] for at in ends}
        stopped = sum(size for at, size in sizes.items() if self.follows_stop(at))
        self.is_punctuated = 2 * stopped > sum(sizes.values())
        """Whether paragraphs end in stops, so that a line without one stands out."""

    def is_set_apart(self, at: int) -> bool:
        return at > 0 and self.blocks[at].before > self.usual_gap

    def is_after_break(self, at: int) -> bool:
        """So much space is a break, with or without a heading."""
        return at > 0 and self.blocks[at].before >= max(self.usual_gap, 1) + 2

    def heads_what_follows(self, at: int) -> bool:
        """A quotation, or the close of a letter, belongs to what comes before it."""
        block = self.blocks[at]
        if at + 1 == len(self.blocks) or block.after > max(block.before, self.usual_gap):
            return False
        if not at or self.is_set_apart(at):
            return True
        above, following = self.blocks[at - 1], self.blocks[at + 1]
        beside = [number.series for number in (above.number, following.number) if number]
        if block.number and block.number.series in beside:  # An item of a list.
            return False
        if following.alone and following.text and following.after > following.before:
            return False
        is_clause = not block.is_capitals and ("," in block.label or len(block.label.split()) > 6)
        if is_clause and not self.text[following.start].isalnum():  # It introduces a speech.
            return False
        return self.text[above.end - 1] not in ",:;-–—，：" and not self.interrupts(at)

    def interrupts(self, at: int) -> bool:
        return not self.follows_stop(at) and self.precedes_lower_case(at)

    def follows_stop(self, at: int) -> bool:
        end = self.blocks[at - 1].end
        return not at or ends_in_stop(self.text[max(0, end - 9) : end])

    def precedes_lower_case(self, at: int) -> bool:
        return at + 1 < len(self.blocks) and self.text[self.blocks[at + 1].start].islower()

    def extents(self, members: Sequence[int]) -> dict[int, int]:
        """How much text there is from each of some blocks to the next of them."""
        edges = pairwise([*members, len(self.blocks)])
        return {at: self.reached[later] - self.reached[at + 1] for at, later in edges}

    def usual_extent(self, members: Sequence[int]) -> float:
        return median(self.extents(members).values() or [0])
