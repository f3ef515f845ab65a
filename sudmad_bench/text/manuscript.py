"""Reading a file as a book: its author's sentences, in paragraphs and sections."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text import files, formats
from sudmad_bench.text.extract import PLAIN, Extract, Heading, Kept, NonProse, Page, kinds_named
from sudmad_bench.text.layout import apparatus, speakers, typescript
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, Cut, CutText, paragraph_cut
from sudmad_bench.text.layout.headings import layout_headings, matching_headings, section_titles
from sudmad_bench.text.layout.papers import Survey
from sudmad_bench.text.layout.prose import REFERENCES_HEADING
from sudmad_bench.text.ranges import without
from sudmad_bench.text.sentences import Span, normalise, paragraph_spans, sentence_spans

__all__ = ["Manuscript", "parse_manuscript", "read_manuscript"]

_LONGEST_VERSE = 80
_FEWEST_LINES, _MOST_LINES = 1.5, 20
"""To a sentence of verse. With more, the text has too few stops to go by."""
_TITLE_PAGE = 100
"""The most characters between two headings of a title page."""


@dataclass(frozen=True)
class WholeSentences:
    """The sentences that lines of verse make up.

    `first_lines` has the line on which each sentence starts, and `owners` has the sentence that
    each line is mostly in.
    """

    sentences: Sequence[str]
    first_lines: Sequence[int]
    owners: Sequence[int]


@dataclass(frozen=True)
class Manuscript:
    """A file as it was read: its sentences, where each stands, and what was left out.

    `sentences` are what a decomposer sees, and `spans` say where each stands in `text`. `sections`
    and `paragraphs` have a number for each sentence, as in a `Problem`. `titles` has each section's
    title, which may be empty. `left_out` counts the words of each kind that are in no sentence, and
    `notices` say what was guessed or replaced.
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
    running: WholeSentences | None = None
    """For verse read by line, the whole sentences that the lines make up."""
    whole: "Manuscript | None" = None
    """If ranges were skipped, the manuscript with them. `kept` has each sentence's index there."""
    kept: Sequence[int] = ()

    def number(self, index: int) -> int:
        """A sentence's number from 1, which counts the sentences that were skipped too."""
        return (self.kept[index] if self.kept else index) + 1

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
        if self.whole:
            return self.whole.locator(self.kept[index])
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
        """The offset after each line end in `text`."""
        return [end.end() for end in regex.finditer("\n" if "\n" in self.text else "\r", self.text)]


def read_manuscript(
    path: Path,
    encoding: str | None = None,
    *,
    lines: bool = False,
    sections: str = "auto",
    keep: str | Iterable[str] = (),
    skip: str | Iterable[str] = (),
) -> Manuscript:
    """Read a file's sentences, with their sections and what was left out.

    `encoding` replaces detection. With `lines`, each line is a sentence. `sections` is "auto",
    "none", or a regular expression that finds the headings' lines. `keep` names kinds to read as
    prose, and `skip` ranges to leave out, as the options of `decompose` do.
    """
    data, kinds = files.read_bytes(path), kinds_named(keep)
    whole = parse_manuscript(data, str(path), encoding, lines=lines, sections=sections, keep=kinds)
    return without(whole, skip)


def parse_manuscript(
    data: bytes,
    source: str,
    encoding: str | None = None,
    *,
    lines: bool = False,
    sections: str = "auto",
    errors: str = "strict",
    verbatim: bool = False,
    keep: Kept = frozenset(),
) -> Manuscript:
    """Read the content of a file called `source`, as `read_manuscript` does.

    With `verbatim`, all that `read_text` gives is prose, in one section.
    """
    extract = formats.extract(data, source, encoding, errors, prose_only=True, keep=keep)
    rest = CutText(extract.text, keep)
    headings, pages = (
        ([], []) if verbatim else _cut_non_prose(rest, extract, source, sections, lines)
    )
    paragraphs = paragraph_spans(rest.text, lines=lines)
    if not paragraphs and set(rest.left_out) == {NonProse.HEADINGS}:  # Then they head nothing.
        rest, headings = CutText(extract.text), []
        paragraphs = paragraph_spans(rest.text, lines=lines)
    left_out = Counter(extract.left_out) + rest.left_out
    if not paragraphs:
        apart = f", apart from {', '.join(left_out)}" if left_out else ""
        fix = ", or name what to read as prose with --keep" if left_out else ""
        raise InputError(f"{source} holds no words{apart}. Give a file that holds text{fix}.")

    spans = [span for paragraph in paragraphs for span in paragraph]
    starts = rest.original([start for start, _ in spans])
    lasts = rest.original([end - 1 for _, end in spans])
    openings = [heading.start for heading in headings]
    headings_before = [bisect_right(openings, start) for start in starts]
    paragraph_of = (at for at, paragraph in enumerate(paragraphs) for _ in paragraph)
    return Manuscript(
        source,
        extract.text,
        spans=[(start, last + 1) for start, last in zip(starts, lasts, strict=True)],
        sentences=[normalise(rest.text[start:end]) for start, end in spans],
        sections=_numbered(headings_before),
        paragraphs=_numbered(zip(headings_before, paragraph_of, strict=True)),
        titles=section_titles(headings, dict.fromkeys(headings_before)),
        format=extract.format,
        encoding=extract.encoding,
        left_out={str(kind): words for kind, words in left_out.most_common()},
        notices=extract.notices,
        page_starts=extract.pages or pages,
        running=_whole_sentences(rest.text, spans) if lines else None,
    )


def _cut_non_prose(
    rest: CutText, extract: Extract, source: str, sections: str, lines: bool
) -> tuple[list[Heading], list[Page]]:
    """Cut all but the prose from `rest`, and return the uncut text's headings and pages."""
    text, choice = extract.text, sections.strip().casefold()
    boilerplate = list(apparatus.gutenberg_boilerplate(text))
    if (
        NonProse.GUTENBERG in extract.left_out and not boilerplate
    ):  # The markup set the header apart.
        boilerplate = list(apparatus.gutenberg_credits(text, 0))
    edges = sorted(edge for cut in boilerplate for edge in (cut.start, cut.end))
    own = [heading for heading in extract.headings if bisect_right(edges, heading.start) % 2 == 0]
    own_cuts = [paragraph_cut(text, h.start, h.end, NonProse.HEADINGS) for h in own if h.is_written]
    headings = own if choice == "auto" else []
    if choice not in ("auto", "none"):
        headings = matching_headings(text, sections, source)
        own_cuts += [Cut(h.start, h.end, NonProse.HEADINGS, PARAGRAPH_BREAK) for h in headings]
    rest.cut([*boilerplate, *own_cuts])

    if not lines:
        rest.cut(typescript.margin_numbers(rest.text))
        rest.cut(typescript.drop_capitals(rest.text))
    cuts, pages = apparatus.page_furniture(rest.text)
    starts = rest.original([page.start for page in pages])
    pages = [Page(start, page.label) for start, page in zip(starts, pages, strict=True)]
    rest.cut(cuts)
    rest.cut(apparatus.bracketed_notes(rest.text))
    chat = [] if extract.is_fully_marked else speakers.chat_labels(rest.text)
    rest.cut(chat)
    # Code and references would pass for notes, speakers and headings, so they go first. In a book
    # it is the other way round: notes and contents would pass for references and tables.
    has_units = lines or bool(chat) or extract.is_fully_marked
    survey = Survey(rest, extract, has_units=has_units)
    if survey.is_technical:
        rest.cut(survey.blocks())
    rest.cut(apparatus.line_numbers(rest.text))
    rest.cut(apparatus.labelled_notes(rest.text))

    labels: list[Cut] = []
    if not extract.is_fully_marked:
        rest.cut(labels := [] if chat else speakers.speaker_labels(rest.text))
        rest.cut(speakers.stage_directions(rest.text) if labels else ())

    if choice == "auto" and not chat and not _is_divided(own, extract):
        is_dialogue = bool(labels) or extract.is_fully_marked
        shown, cuts = layout_headings(rest.text, is_dialogue=is_dialogue, is_paper=survey.is_paper)
        found = zip(rest.original([heading.start for heading in shown]), shown, strict=True)
        level = max((heading.level for heading in own), default=1)
        headings = [*headings, *(Heading(at, at, h.title, level) for at, h in found)]
        if boilerplate and not own:
            cuts.append(apparatus.title_page([heading.start for heading in shown], len(rest.text)))
        rest.cut(cuts)
    if survey.runs and not survey.is_technical:
        rest.cut(Survey(rest, extract, has_units=has_units).blocks())
    survey.cut_within_sentences(rest)
    return _without_emptied(sorted(headings, key=lambda heading: heading.start), rest), pages


def _without_emptied(headings: Sequence[Heading], rest: CutText) -> list[Heading]:
    """The headings, less that of a reference list that is gone, which would head what follows."""
    edges = pairwise([*rest.current([heading.start for heading in headings]), len(rest.text)])
    return [
        heading
        for heading, (start, end) in zip(headings, edges, strict=True)
        if not REFERENCES_HEADING.fullmatch(heading.title) or rest.text[start:end].strip()
    ]


def _is_divided(own: Sequence[Heading], extract: Extract) -> bool:
    """Whether the format's own headings are more than a title above chapters typed by hand."""
    marked = [heading for heading in own if heading.is_written or extract.is_fully_marked]
    return any(later.start - earlier.end > _TITLE_PAGE for earlier, later in pairwise(marked))


def _numbered(keys: Iterable[object]) -> tuple[int, ...]:
    """A number from 0 for each key, which rises wherever the key changes."""
    return tuple(number for number, (_, run) in enumerate(groupby(keys)) for _ in run)


def _whole_sentences(text: str, lines: Sequence[Span]) -> WholeSentences | None:
    """The sentences that the lines make up, if they are verse, and otherwise None."""
    if not lines or 10 * sum(end - start > _LONGEST_VERSE for start, end in lines) > len(lines):
        return None
    whole = sentence_spans(text)
    if not _FEWEST_LINES * len(whole) <= len(lines) <= _MOST_LINES * len(whole):
        return None
    starts, line_starts = [start for start, _ in whole], [start for start, _ in lines]
    return WholeSentences(
        [normalise(text[start:end]) for start, end in whole],
        [bisect_right(line_starts, start) - 1 for start in starts],
        [max(0, bisect_right(starts, (start + end) // 2) - 1) for start, end in lines],
    )
