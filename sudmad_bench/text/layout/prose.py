"""From a format's text to the author's sentences, step by step."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from sudmad_bench.text.extract import Aside, Extract, Heading, Page
from sudmad_bench.text.formats.identify import TEI
from sudmad_bench.text.layout import furniture, gutenberg, notes, speakers
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, Cut, Remainder, paragraph_cut
from sudmad_bench.text.layout.headings import layout_headings
from sudmad_bench.text.layout.pattern import matching_headings
from sudmad_bench.text.layout.titles import section_titles
from sudmad_bench.text.sentences import Span, normalise, paragraph_spans, sentence_spans

_LONGEST_VERSE = 80
_FEWEST_LINES, _MOST_LINES = 1.5, 20
"""To a sentence of verse. With more, the text has too few stops to go by."""
_TITLE_PAGE = 100
"""The most characters between two headings of a title page."""


@dataclass(frozen=True)
class Running:
    """Whole sentences, the line on which each starts, and the one that each line is mostly in."""

    sentences: Sequence[str]
    first_lines: Sequence[int]
    owners: Sequence[int]


@dataclass(frozen=True)
class Prose:
    """The fields mean what they do in a `Manuscript`."""

    spans: Sequence[Span]
    sentences: Sequence[str]
    sections: tuple[int, ...]
    paragraphs: tuple[int, ...]
    titles: Sequence[str]
    pages: Sequence[Page]
    left_out: Mapping[Aside, int]
    running: Running | None


def find_prose(extract: Extract, source: str, sections: str, lines: bool, verbatim: bool) -> Prose:
    rest = Remainder(extract.text)
    headings, pages = ([], []) if verbatim else _clear(rest, extract, source, sections)
    paragraphs = paragraph_spans(rest.text, lines=lines)
    if not paragraphs and set(rest.left_out) == {Aside.HEADINGS}:  # Then they head nothing.
        rest, headings = Remainder(extract.text), []
        paragraphs = paragraph_spans(rest.text, lines=lines)
    spans = [span for paragraph in paragraphs for span in paragraph]
    starts = rest.original([start for start, _ in spans])
    lasts = rest.original([end - 1 for _, end in spans])
    openings = [heading.start for heading in headings]
    passed = [bisect_right(openings, start) for start in starts]
    owners = (at for at, paragraph in enumerate(paragraphs) for _ in paragraph)
    return Prose(
        [(start, last + 1) for start, last in zip(starts, lasts, strict=True)],
        [normalise(rest.text[start:end]) for start, end in spans],
        _numbered(passed),
        _numbered(zip(passed, owners, strict=True)),
        section_titles(headings, dict.fromkeys(passed)),
        pages,
        rest.left_out,
        _running(rest.text, spans) if lines else None,
    )


def _clear(
    rest: Remainder, extract: Extract, source: str, sections: str
) -> tuple[list[Heading], list[Page]]:
    """Cuts all that is not prose. The headings and pages are placed in the uncut text."""
    text, choice = extract.text, sections.strip().casefold()
    boilerplate = list(gutenberg.boilerplate(text))
    if Aside.GUTENBERG in extract.left_out and not boilerplate:  # The markup set the header apart.
        boilerplate = list(gutenberg.credits_from(text, 0))
    edges = sorted(edge for cut in boilerplate for edge in (cut.start, cut.end))
    own = [heading for heading in extract.headings if bisect_right(edges, heading.start) % 2 == 0]
    own_cuts = [paragraph_cut(text, h.start, h.end, Aside.HEADINGS) for h in own if h.end > h.start]
    headings = own if choice == "auto" else []
    if choice not in ("auto", "none"):
        headings = matching_headings(text, sections, source)
        own_cuts += [Cut(h.start, h.end, Aside.HEADINGS, PARAGRAPH_BREAK) for h in headings]
    rest.cut([*boilerplate, *own_cuts])

    cuts, pages = furniture.page_furniture(rest.text)
    starts = rest.original([page.start for page in pages])
    pages = [Page(start, page.label) for start, page in zip(starts, pages, strict=True)]
    rest.cut(cuts)
    rest.cut(notes.bracketed_asides(rest.text))
    rest.cut(notes.notes(rest.text))

    chat: list[Cut] = []
    labels: list[Cut] = []
    if extract.format != TEI:
        rest.cut(chat := speakers.chat_labels(rest.text))
        rest.cut(labels := [] if chat else speakers.speaker_labels(rest.text))
        rest.cut(speakers.stage_directions(rest.text) if labels else ())

    if choice == "auto" and not chat and not _is_divided(own, extract):
        shown, cuts = layout_headings(rest.text, is_dialogue=bool(labels) or extract.format == TEI)
        found = zip(rest.original([heading.start for heading in shown]), shown, strict=True)
        level = max((heading.level for heading in own), default=1)
        headings = [*headings, *(Heading(at, at, h.title, level) for at, h in found)]
        if boilerplate and not own:
            cuts.append(gutenberg.title_page([heading.start for heading in shown], len(rest.text)))
        rest.cut(cuts)
    return sorted(headings, key=lambda heading: heading.start), pages


def _is_divided(own: Sequence[Heading], extract: Extract) -> bool:
    """A document whose own headings are only its title may have chapters typed by hand."""
    marked = [heading for heading in own if heading.end > heading.start or extract.format == TEI]
    return any(later.start - earlier.end > _TITLE_PAGE for earlier, later in pairwise(marked))


def _numbered(marks: Iterable[object]) -> tuple[int, ...]:
    return tuple(number for number, (_, run) in enumerate(groupby(marks)) for _ in run)


def _running(text: str, lines: Sequence[Span]) -> Running | None:
    """Nothing unless the lines are verse, whose sentences mostly run over several."""
    if not lines or 10 * sum(end - start > _LONGEST_VERSE for start, end in lines) > len(lines):
        return None
    whole = sentence_spans(text)
    if not _FEWEST_LINES * len(whole) <= len(lines) <= _MOST_LINES * len(whole):
        return None
    starts, line_starts = [start for start, _ in whole], [start for start, _ in lines]
    return Running(
        [normalise(text[start:end]) for start, end in whole],
        [bisect_right(line_starts, start) - 1 for start in starts],
        [max(0, bisect_right(starts, (start + end) // 2) - 1) for start, end in lines],
    )
