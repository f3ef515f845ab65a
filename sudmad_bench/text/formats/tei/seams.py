"""Rejoining the words and sentences that an edition's lines, pages and citation units divide."""

from collections import Counter
from functools import cached_property

import regex

from sudmad_bench.text.trees import Element

_WORD = regex.compile(r"[\p{L}\p{M}]++(?:-[\p{L}\p{M}]++)?")
_LAST_WORD = regex.compile(r"(?r)([\p{L}\p{M}]++)([-‐¬⸗=\xad]?)([ \n]?)\Z")
_FIRST_WORD = regex.compile(r"[\p{L}\p{M}]++")
_STOP = regex.compile(r"[\p{STerm}…]")
_ENDED = regex.compile(r"(?r)(?:[\p{STerm}…\u037e]|\p{Greek}\p{M}*;)[\p{P}\p{S}\s]*\Z")
_PAUSED = regex.compile(r"(?r)[,;:·\u0387]\s*\Z")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
# A hyphen before one of these stands for the end of a later word, as in "Ein- und Ausgang".
_CONJUNCTIONS = {"und", "oder", "vnd", "and", "or", "och", "og", "eller"}
_LETTERS_PER_STOP = 2000


class Seams:
    """The seams of one edition, which go by how it spells and punctuates elsewhere."""

    def __init__(self, root: Element) -> None:
        self._root = root

    def at_line(self, before: str, after: str) -> str:
        """Join a word that is hyphenated at the end of a line."""
        return self._at_break(before, after, is_joined=False)

    def in_word(self, before: str, after: str) -> str:
        """Join a word at a break that the editor says is within it."""
        return self._at_break(before, after, is_joined=True)

    def at_page(self, before: str, after: str) -> str:
        """Join a word that a page break divides with no space or hyphen, unless it is two words."""
        last, first = _LAST_WORD.search(before), _FIRST_WORD.match(after)
        if not last or last[2] or not first or not first[0].islower():
            return self.at_line(before, after)
        head, tail = last[1].lower(), first[0]
        # Each half has been counted once, here.
        are_words = min(self._words[head], self._words[tail]) > 1 and not self._words[head + tail]
        return before if are_words else before[: last.end(1)]

    def at_milestone(self, before: str, after: str) -> str:
        """Part two sentences or clauses that only a milestone or a note stands between."""
        return f"{before} " if before[-1:] in tuple(".,;:!?") and after[0].isalpha() else before

    def at_empty_brackets(self, before: str, after: str) -> str:
        """Take off the bracket that opened a reference, which is left out."""
        if not before.rstrip(" ").endswith("("):
            return before
        return before.rstrip(" ")[:-1].rstrip(" ") + " " * (
            before.endswith(" ") or after[0].isalnum()
        )

    def between_tokens(self, before: str, after: str) -> str:
        """Part two tagged words that touch, unless their script has no spaces."""
        touch = before[-1:].isalnum() or before[-1:] in tuple(".,;:!?")
        return f"{before} " if touch and not _UNSPACED.match(after) else before

    def in_sentence(self, before: str, after: str) -> str:
        """Let a sentence run on into the next unit, unless it has ended."""
        is_open = before.strip() and not _ENDED.search(before) and self._is_punctuated
        return f"{before.rstrip()} " if is_open else before

    def after_pause(self, before: str, after: str) -> str:
        """Let a sentence run on into the next unit only if it plainly goes on."""
        return self.in_sentence(before, after) if _PAUSED.search(before) else before

    def _at_break(self, before: str, after: str, *, is_joined: bool) -> str:
        """The text before a break, without the gap and the hyphen if they are the printer's."""
        last, first = _LAST_WORD.search(before), _FIRST_WORD.match(after)
        if not last or not last[2] or not first:
            return before
        head, tail = last[1].lower(), first[0].lower()
        whole = self._words[head + tail]
        if tail in _CONJUNCTIONS and not (whole or is_joined) and last[2] in "-⸗=":
            return f"{before[: last.end(2)]} "
        is_compound = last[1][-1].islower() and first[0][0].isupper()
        is_authors = last[2] != "\xad" and (is_compound or self._words[f"{head}-{tail}"] > whole)
        return before[: last.end(2 if is_authors else 1)]

    @cached_property
    def _text(self) -> str:
        """All of the edition's text."""
        return " ".join(self._root.itertext())

    @cached_property
    def _words(self) -> Counter[str]:
        """How often each word occurs, in lower case."""
        return Counter(_WORD.findall(self._text.lower()))

    @cached_property
    def _is_punctuated(self) -> bool:
        """Whether the edition has stops, without which its units are its only sentences."""
        return _LETTERS_PER_STOP * len(_STOP.findall(self._text)) > len("".join(self._text.split()))
