"""A file as a book: its author's sentences, in paragraphs and sections, and what was left out."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text import files, formats
from sudmad_bench.text.extract import Page
from sudmad_bench.text.formats.identify import PLAIN
from sudmad_bench.text.layout.prose import Running, find_prose
from sudmad_bench.text.sentences import Span

__all__ = ["Manuscript", "parse_manuscript", "read_manuscript"]


@dataclass(frozen=True)
class Manuscript:
    """`sentences` are what a decomposer sees, and `spans` say where each stands in `text`.

    `sections` and `paragraphs` have a number a sentence, as in a `Problem`, and `titles` has a
    title a section, which may be empty. `left_out` counts the words of each kind that are in no
    sentence. `notices` say what was guessed or replaced.
    """

    source: str
    text: str
    spans: Sequence[Span]
    sentences: Sequence[str]
    sections: tuple[int, ...] = ()
    paragraphs: tuple[int, ...] = ()
    titles: Sequence[str] = ("",)
    format: str = PLAIN
    encoding: str | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    notices: Sequence[str] = ()
    page_starts: Sequence[Page] = ()
    running: Running | None = None
    """For verse read by line, the whole sentences that the lines make up."""

    def line(self, index: int) -> int | None:
        """The line of a plain-text file on which a sentence starts, from 1."""
        if self.format != PLAIN:
            return None
        return bisect_right(self._line_ends, self.spans[index][0]) + 1

    def page(self, index: int) -> str | None:
        """The page on which a sentence starts, if the file marks its pages."""
        at = bisect_right(self.page_starts, self.spans[index][0], key=lambda page: page.start)
        return self.page_starts[at - 1].label if at else None

    def title(self, index: int) -> str:
        """The title of a sentence's section or, if it has none, its number from 1."""
        section = self.sections[index]
        return self.titles[section] or (f"section {section + 1}" if self.titles[1:] else "")

    def locator(self, index: int) -> str:
        """A sentence's line or page, or else its paragraph within its section."""
        if line := self.line(index):
            return f"line {line}"
        if page := self.page(index):
            return f"p. {page}"
        first = bisect_right(self.sections, self.sections[index] - 1)
        return f"para. {self.paragraphs[index] - self.paragraphs[first] + 1}"

    def place(self, index: int) -> str:
        """Where to cite a sentence, such as "CHAPTER II, line 613"."""
        return ", ".join(filter(None, (self.title(index), self.locator(index))))

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.end() for end in regex.finditer("\n" if "\n" in self.text else "\r", self.text)]


def read_manuscript(
    path: Path, encoding: str | None = None, *, lines: bool = False, sections: str = "auto"
) -> Manuscript:
    """`sections` is "auto", "none", or a regular expression that finds the headings' lines."""
    data = files.read_bytes(path)
    return parse_manuscript(data, str(path), encoding, lines=lines, sections=sections)


def parse_manuscript(
    data: bytes,
    source: str,
    encoding: str | None = None,
    *,
    lines: bool = False,
    sections: str = "auto",
    errors: str = "strict",
    verbatim: bool = False,
) -> Manuscript:
    """As `read_manuscript`, for the content of a file called `source`.

    With `verbatim`, all that `read_text` gives is prose, in one section.
    """
    extract = formats.extract(data, source, encoding, errors, prose_only=True)
    prose = find_prose(extract, source, sections, lines, verbatim)
    left_out = Counter(extract.left_out) + Counter(prose.left_out)
    if not prose.sentences:
        apart = f", apart from {', '.join(left_out)}" if left_out else ""
        raise InputError(f"{source} holds no words{apart}. Give a file that holds text.")
    return Manuscript(
        source,
        extract.text,
        prose.spans,
        prose.sentences,
        prose.sections,
        prose.paragraphs,
        prose.titles,
        extract.format,
        extract.encoding,
        {str(kind): words for kind, words in left_out.most_common()},
        extract.notices,
        extract.pages or prose.pages,
        prose.running,
    )
