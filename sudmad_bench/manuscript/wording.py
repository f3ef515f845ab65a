"""How labels, figures and excerpts are put into words, in the terminal and on the pages."""

from collections.abc import Sequence

from sudmad_bench.model import CONFIDENT, UNASSIGNED, Decomposition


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


def authors_found(result: Decomposition) -> str:
    """An answer's count of authors, with its range where it is unsure: "3 authors (2 to 5)"."""
    low, high = result.n_authors_range or (0, 0)
    return count(result.n_authors, "author") + (f" ({low:,} to {high:,})" if low < high else "")


def verdict_words(result: Decomposition) -> str:
    """A verdict and its probability in sentences, or an empty string if there is neither."""
    estimate = "more than one author" if result.n_authors > 1 else "one author"
    words = {
        "several": "More than one author.",
        "one": "One author.",
        "undecided": f"Undecided, but the best estimate is {estimate}.",
        None: "",
    }[result.verdict]
    if (p_several := result.p_several) is None:
        return words
    chance = certainty(p_several).replace("<", "under ").replace(">", "over ")
    return f"{words} The probability of more than one author is {chance}.".strip()


def count(number: int, noun: str) -> str:
    """A number with its noun, such as "1 author" or "1,200 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence_range(start: int, stop: int) -> str:
    """The sentences from index `start` up to `stop`, as a range that counts from 1."""
    return f"{stop:,}" if stop == start + 1 else f"{start + 1:,}–{stop:,}"


def certainty(confidence: float | None) -> str:
    """A percentage that is never rounded to 0 or 100, nor up to what counts as confident."""
    if confidence is None:
        return ""
    if confidence < CONFIDENT:
        return "<1%" if confidence < 0.01 else f"{min(confidence, CONFIDENT - 0.01):.0%}"
    return ">99%" if confidence > 0.99 else f"{confidence:.0%}"
