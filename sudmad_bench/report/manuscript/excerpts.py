"""A passage's text, in blocks so short that every screen and sheet has the author's name."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.division import Passage
from sudmad_bench.manuscript.findings import Findings

_ABRIDGED_SENTENCES, _ABRIDGED_WIDTH = 5, 500
# In bytes, which allow for wide scripts. A block ends with a paragraph unless it would be too long.
_USUAL_BLOCK, _LONGEST_BLOCK, _LINE = 1400, 2400, 80


@dataclass(frozen=True)
class Sentence:
    """`space` is whether any white space parts it from the sentence before."""

    index: int
    text: str
    space: bool
    confidence: float | None


@dataclass(frozen=True)
class Block:
    """`title` is that of the section that it opens, if any."""

    start: int
    title: str
    paragraphs: list[list[Sentence]] = field(default_factory=list)


@dataclass(frozen=True)
class Excerpt:
    """What the page shows of one passage: its sentences up to `stop`."""

    passage: Passage
    blocks: Sequence[Block]
    stop: int


def excerpt(findings: Findings, passage: Passage, abridged: bool, by_line: bool) -> Excerpt:
    (book,) = findings.manuscripts
    stop = min(passage.stop, passage.start + _ABRIDGED_SENTENCES) if abridged else passage.stop
    blocks: list[Block] = []
    length = 0
    for index in range(passage.start, stop):
        new_section = not index or book.sections[index] != book.sections[index - 1]
        new_paragraph = book.paragraphs[index] != book.paragraphs[index - 1]
        full = length > (_USUAL_BLOCK if new_paragraph else _LONGEST_BLOCK)
        if not blocks or new_section or full:
            blocks.append(Block(index, book.title(index) if new_section else "", [[]]))
            length = 0
        elif new_paragraph:
            blocks[-1].paragraphs.append([])
        text = book.sentences[index]
        text = wording.opening(text, _ABRIDGED_WIDTH) if abridged else text
        space = bool(index) and book.spans[index - 1][1] < book.spans[index][0]
        blocks[-1].paragraphs[-1].append(Sentence(index, text, space, findings.confidence(index)))
        length += len(text.encode(errors="replace")) + _LINE * (new_paragraph or by_line)
    return Excerpt(passage, blocks, stop)
