"""Ranges of sentences, sections or pages, as `--known`, `--skip` and `--suspect` give them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.tokens import tokenize

if TYPE_CHECKING:
    from sudmad_bench.text.manuscript import Manuscript, WholeSentences

SKIPPED = "skipped text"
FORMS = (
    "sentence numbers (1-250), section numbers (s1-s11), pages (p10-p12) or sections' titles"
    " ('Chapter I-Chapter XI')"
)
_DASH = regex.compile(r"\p{Pd}")
_NUMBER = r"\s*(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})\s*"
_SECTION = r"\s*(?:s|§|sections?)"
_PAGE, _LABEL = r"\s*(?:pp?\.?|pages?)", r"\s*(\d{1,9}|[ivxlc]{1,9})\s*"
_SENTENCES = regex.compile(rf"{_NUMBER}(?:\p{{Pd}}{_NUMBER})?")
_SECTIONS = regex.compile(rf"(?i){_SECTION}{_NUMBER}(?:\p{{Pd}}(?:{_SECTION})?{_NUMBER})?")
_PAGES = regex.compile(rf"(?i){_PAGE}{_LABEL}(?:\p{{Pd}}(?:{_PAGE})?{_LABEL})?")
_MOST_COMMAS = 8
"""Within one range, in its numbers or its titles."""


def _span_of(place: str, manuscript: Manuscript, option: str) -> tuple[int, int]:
    """The start and stop, in sentences, of one range. An error names the `option`."""
    if match := _SENTENCES.fullmatch(place):
        return _numbers(match, len(manuscript.sentences), "sentence", option)
    if match := _PAGES.fullmatch(place):
        return _pages(match, manuscript, option)
    if match := _SECTIONS.fullmatch(place):
        start, stop = _numbers(match, len(manuscript.titles), "section", option)
    else:
        start, stop = _titled(place, manuscript.titles, option)
    return bisect_left(manuscript.sections, start), bisect_left(manuscript.sections, stop)


def sentences_in(ranges: Iterable[str], manuscript: Manuscript, option: str) -> set[int]:
    """The indices of the sentences in some ranges, which commas divide."""
    found: set[int] = set()
    for argument in ranges:
        for _, span in _spans(argument, manuscript, option):
            if isinstance(span, InputError):
                raise span
            found.update(range(*span))
    return found


def without(manuscript: Manuscript, ranges: str | Iterable[str], strict: bool = True) -> Manuscript:
    """The manuscript less some ranges, which commas divide. What is left keeps its numbers.

    Unless `strict`, a range that the manuscript lacks gives a notice and not an error.
    """
    skipped: set[int] = set()
    notices = list(manuscript.notices)
    for argument in [ranges] if isinstance(ranges, str) else ranges:
        for place, span in _spans(argument, manuscript, "--skip"):
            if not isinstance(span, InputError):
                skipped.update(range(*span))
            elif strict:
                raise span
            else:
                notices.append(f"--skip found no one place called '{place}'.")
    if not skipped:
        return replace(manuscript, notices=notices)
    kept = [at for at in range(len(manuscript.sentences)) if at not in skipped]
    if not kept:
        raise InputError(f"--skip leaves nothing of {manuscript.source}. Skip less.")
    words = sum(len(manuscript.sentences[at].split()) for at in skipped)
    return replace(
        manuscript,
        spans=[manuscript.spans[at] for at in kept],
        sentences=[manuscript.sentences[at] for at in kept],
        sections=tuple(manuscript.sections[at] for at in kept),
        paragraphs=tuple(manuscript.paragraphs[at] for at in kept),
        left_out={**manuscript.left_out, SKIPPED: words},
        notices=notices,
        running=manuscript.running and _on_lines(manuscript.running, kept),
        whole=manuscript,
        kept=kept,
    )


def _on_lines(verse: WholeSentences, kept: Sequence[int]) -> WholeSentences:
    """The whole sentences that start on, or make up most of, the lines that are kept."""
    lines = set(kept)
    starting = (at for at, line in enumerate(verse.first_lines) if line in lines)
    remaining = sorted({*starting, *(verse.owners[line] for line in kept)})
    return replace(
        verse,
        sentences=[verse.sentences[at] for at in remaining],
        first_lines=[bisect_left(kept, verse.first_lines[at]) for at in remaining],
        owners=[bisect_left(remaining, verse.owners[line]) for line in kept],
    )


def _spans(
    argument: str, manuscript: Manuscript, option: str
) -> Iterator[tuple[str, tuple[int, int] | InputError]]:
    """Each range in a list, with its span or its error.

    Titles and numbers such as 1,200 hold commas too, so the longest range that fits is taken.
    """
    pieces = argument.split(",")
    while pieces:
        span: tuple[int, int] | InputError
        for count in range(min(len(pieces), _MOST_COMMAS + 1), 0, -1):
            place = ",".join(pieces[:count]).strip()
            try:
                span = _span_of(place, manuscript, option)
                break
            except InputError as error:
                span = error
        del pieces[:count]
        if place:
            yield place, span


def _numbers(match: regex.Match[str], size: int, unit: str, option: str) -> tuple[int, int]:
    """The start and stop of a range that counts from 1 among `size` units."""
    first, last = (int(number.replace(",", "")) for number in (match[1], match[2] or match[1]))
    if not 1 <= first <= last <= size:
        raise InputError(
            f"{option} cannot take {match[0]}: the text has {size:,} {unit}{'s' * (size > 1)}. Give"
            f" a range within {f'1–{size:,}' if size > 1 else 1}, with the lower number first."
        )
    return first - 1, last


def _pages(match: regex.Match[str], manuscript: Manuscript, option: str) -> tuple[int, int]:
    """The start and stop of the sentences that start on a range of pages."""
    pages, refusal = manuscript.page_starts, f"{option} cannot take {match[0]}"
    if not pages:
        raise InputError(f"{refusal}: the text marks no pages. Give sections or sentences.")
    # A page that holds only tables or figures is not listed, and may still be a range's end.
    numbers = [int(page.label) for page in pages if regex.fullmatch(r"\d{1,9}", page.label)]
    labels, ends = [page.label.lower() for page in pages], []
    first, last = match[1].lower(), (match[2] or match[1]).lower()
    for label, is_last in ((first, False), (last, True)):
        if label.isdecimal() and numbers and min(numbers) <= int(label) <= max(numbers):
            inward = (n for n in numbers if (n <= int(label) if is_last else n >= int(label)))
            label = str(max(inward) if is_last else min(inward))
        if label not in labels:
            raise InputError(f"{refusal}: the pages run from {labels[0]} to {labels[-1]}.")
        if (count := labels.count(label)) > 1:
            raise InputError(f"{refusal}: {count} pages are numbered {label}. Give sentences.")
        ends.append(labels.index(label))
    is_rising = first.isdecimal() and last.isdecimal() and int(first) <= int(last)
    if ends[0] > ends[1] and not is_rising:
        raise InputError(f"{refusal}: give the earlier page first.")
    edges = [*(page.start for page in pages), len(manuscript.text)]
    starts = [start for start, _ in manuscript.spans]
    return bisect_left(starts, edges[ends[0]]), bisect_left(starts, edges[ends[1] + 1])


def _titled(place: str, titles: Sequence[str], option: str) -> tuple[int, int]:
    """The start and stop, in sections, of a range of titles.

    A title may hold dashes itself, so each dash is tried as the one between FIRST and LAST.
    """
    cuts = [(place[: dash.start()], place[dash.end() :]) for dash in _DASH.finditer(place)]
    for ends in [(place, place), *cuts]:
        firsts, lasts = (_sections_called(end, titles) for end in ends)
        if not firsts or not lasts:
            continue
        for end, found in zip(ends, (firsts, lasts), strict=True):
            if found[1:]:
                choices = ", ".join(f"s{at + 1}" for at in found[:10])
                raise InputError(
                    f"{option} cannot tell which section is '{end.strip()}': {len(found)} have"
                    f" that title. Give its number, such as {choices}."
                )
        if firsts[0] > lasts[0]:
            raise InputError(f"{option} cannot take '{place}': give the earlier section first.")
        return firsts[0], lasts[0] + 1
    found_titles = f"The first title is '{titles[0] or titles[1]}'." if any(titles[:2]) else ""
    raise InputError(
        f"{option} takes {FORMS}, and '{place}' is none of them. {found_titles}".strip()
    )


def _sections_called(title: str, titles: Sequence[str]) -> list[int]:
    """The sections with exactly this title or, failing that, those that begin with it."""
    wanted = tokenize(title, lowercase=True)
    words = [tokenize(other, lowercase=True) for other in titles] if wanted else []
    exact = [at for at, other in enumerate(words) if other == wanted]
    return exact or [at for at, other in enumerate(words) if other[: len(wanted)] == wanted]
