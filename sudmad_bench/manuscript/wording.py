"""How labels, figures and excerpts are put into words, in the terminal and on the pages."""

from collections.abc import Sequence

import regex

from sudmad_bench.model import UNASSIGNED, Verdict

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
_VERDICTS: dict[Verdict | None, str] = {
    "several": "More than one author.",
    "one": "One author.",
    "undecided": "Undecided.",
}


def letter(label: int) -> str:
    """A label's letter: A for 0, B for 1, AA after Z, and ? for the unassigned."""
    if label == UNASSIGNED:
        return "?"
    earlier, last = divmod(label, 26)
    return (letter(earlier - 1) if earlier else "") + chr(ord("A") + last)


def author_name(label: int, name: str | None = None) -> str:
    """A writer's name or, for want of one, a name such as "Author A"."""
    return name or ("Unassigned" if label == UNASSIGNED else f"Author {letter(label)}")


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """The items as a phrase, such as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def verdict_words(verdict: Verdict | None, p_several: float | None) -> str:
    """A verdict and its probability in sentences, or an empty string if there is neither."""
    words = _VERDICTS.get(verdict, "")
    if p_several is None:
        return words
    chance = "<1%" if p_several < 0.01 else certainty(p_several)
    return f"{words} The probability of more than one author is {chance}.".strip()


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 author" or "1,200 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence_range(start: int, stop: int) -> str:
    """The sentences from index `start` up to `stop`, as a range that counts from 1."""
    return f"{stop:,}" if stop == start + 1 else f"{start + 1:,}–{stop:,}"


def certainty(confidence: float | None) -> str:
    """A percentage that is never rounded up to 100."""
    if confidence is None:
        return ""
    return ">99%" if confidence > 0.99 else f"{confidence:.0%}"
