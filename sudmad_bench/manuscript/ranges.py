"""Ranges of sentences or sections, as `--known NAME=FIRST-LAST` gives them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.manuscript.inputs import named_value
from sudmad_bench.manuscript.wording import counted, sentence_range
from sudmad_bench.text.manuscript import Manuscript
from sudmad_bench.text.tokens import tokenize

_FORM = (
    "NAME=FIRST-LAST, with sentence numbers (Twain=1-250), section numbers (Twain=s1-s11) or"
    " sections' titles ('Twain=Chapter I-Chapter XI')"
)
_DASH = regex.compile(r"\p{Pd}")
_NUMBER = r"\s*(\d[\d,]{0,14})\s*"
_SECTION = r"\s*(?:s|§|sections?)"
_SENTENCES = regex.compile(rf"{_NUMBER}(?:\p{{Pd}}{_NUMBER})?")
_SECTIONS = regex.compile(rf"(?i){_SECTION}{_NUMBER}(?:\p{{Pd}}(?:{_SECTION})?{_NUMBER})?")


def known_writers(
    arguments: Iterable[str], manuscript: Manuscript
) -> tuple[str | None, ...] | None:
    """A writer's name or None for each sentence, or None if no passage is known."""
    known: list[str | None] = [None] * len(manuscript.sentences)
    for argument in arguments:
        name, place = named_value("--known", argument, _FORM)
        start, stop = _span(place, manuscript)
        if clash := [at for at in range(start, stop) if known[at] not in (None, name)]:
            raise InputError(
                f"--known gives sentence {clash[0] + 1:,} to both {known[clash[0]]} and {name}."
                " Make the passages end before the next begins."
            )
        known[start:stop] = [name] * (stop - start)
    return tuple(known) if any(known) else None


def _span(place: str, manuscript: Manuscript) -> tuple[int, int]:
    """The start and stop, in sentences, of a range of sentences, sections or titles."""
    if match := _SENTENCES.fullmatch(place):
        return _numbers(match, len(manuscript.sentences), "sentence")
    if match := _SECTIONS.fullmatch(place):
        start, stop = _numbers(match, len(manuscript.titles), "section")
    else:
        start, stop = _titled(place, manuscript.titles)
    return bisect_left(manuscript.sections, start), bisect_left(manuscript.sections, stop)


def _numbers(match: regex.Match[str], size: int, unit: str) -> tuple[int, int]:
    """The start and stop of a range that counts from 1 among `size` units."""
    first, last = (int(number.replace(",", "")) for number in (match[1], match[2] or match[1]))
    if not 1 <= first <= last <= size:
        raise InputError(
            f"--known cannot take {match[0]}: the text has {counted(size, unit)}. Give a range"
            f" within {sentence_range(0, size)}, with the lower number first."
        )
    return first - 1, last


def _titled(place: str, titles: Sequence[str]) -> tuple[int, int]:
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
                    f"--known cannot tell which section is '{end.strip()}': {len(found)} have"
                    f" that title. Give its number, such as {choices}."
                )
        if firsts[0] > lasts[0]:
            raise InputError(f"--known cannot take '{place}': give the earlier section first.")
        return firsts[0], lasts[0] + 1
    found_titles = f"The first title is '{titles[0] or titles[1]}'." if any(titles[:2]) else ""
    raise InputError(
        f"--known takes {_FORM}, and '{place}' is none of them. {found_titles}".strip()
    )


def _sections_called(title: str, titles: Sequence[str]) -> list[int]:
    """The sections with exactly this title or, failing that, those that begin with it."""
    wanted = tokenize(title, lowercase=True)
    words = [tokenize(other, lowercase=True) for other in titles] if wanted else []
    exact = [at for at, other in enumerate(words) if other == wanted]
    return exact or [at for at, other in enumerate(words) if other[: len(wanted)] == wanted]
