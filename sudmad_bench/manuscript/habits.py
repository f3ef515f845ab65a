"""Habits of style: naming the one behind a word or sign, counting it, and quoting an example."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import regex

from sudmad_bench.model import Indices
from sudmad_bench.text.counts import number_tokens
from sudmad_bench.text.tokens import canonical, tokenize

HabitKey = str | tuple[str, ...]
"""The name of a habit of punctuation, or else a lower-cased token or two in a row."""

_START, _END = "(start)", "(end)"
_CONTEXT = 28
"""The characters that an example has on each side of the habit."""

_LETTER = r"[\p{Cased}\p{M}]"
# Letters and an apostrophe. It is far quicker to find the apostrophe first, and then look back.
_STEM = rf"['’](?<=({_LETTER}+).)"
_PRONOUN = r"(?:it|s?he|that|t?here|what|who|where|how|let)"
_ANY_LANGUAGE = {
    "commas": r"[,，、،]",
    "semicolons": r"[;；؛]",
    "colons": r"[:：]",
    "sentences that end in a full stop": r"(?m)[.。।](?<!\. ?\.)(?=[^\w\n.。।!?…]*$)",
    "ellipses": r"…+|\.(?: ?\.){2,}",
    "question marks": r"[?？؟]",
    "exclamation marks": r"[!！]",
    "dashes": r"[—―]+|--+|–(?!\d)|-(?<!\S-)(?!\S)",
    "hyphens within words": rf"-(?<={_LETTER}-)(?={_LETTER})",
    "brackets": r"[()\[\]（）]",
    "quotation marks": r"""["“”„«»「」『』]""",
    "single quotation marks, and apostrophes that start or end a word": (
        rf"['‘’‚](?:(?<!{_LETTER}.)|(?!{_LETTER}))"
    ),
    "underscores, which plain text uses for italics": r"_+",
    "numbers in figures": r"\d+(?:[.,]\d+)*",
}
_ENGLISH = {
    "contractions": rf"(?i){_STEM}(?:t|ll|re|ve|d|m|s(?<=\b{_PRONOUN}.s))\b",
    "’s after a name or noun": rf"(?i){_STEM}s\b(?<!\b{_PRONOUN}.s)",
}
_NOT_ENGLISH = {"apostrophes within words": rf"{_STEM}(?={_LETTER})"}
_ENGLISH_WORDS, _ENGLISH_SHARE = ("the", "and", "you", "that", "with"), 0.03


class HabitCounter:
    """Finds the habits in a text.

    `lengths` has the number of words in each sentence. `unit` is what a reader would call them,
    which is "characters" in a script without spaces.
    """

    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences = [" ".join(canonical(sentence).split()) for sentence in sentences]
        stream = number_tokens(sentences, punctuation=True)
        spellings = np.bincount(stream.tokens, minlength=len(stream.vocabulary)).tolist()
        self._as_written = Counter(dict(zip(stream.vocabulary, spellings, strict=True)))
        # Each token is shown in its commonest spelling, so that “I” keeps its capital.
        self._spelling = {token.lower(): token for token, _ in self._as_written.most_common()[::-1]}
        self._numbers = {token: number for number, token in enumerate(self._spelling)}
        folded = np.array([self._numbers[token.lower()] for token in stream.vocabulary], np.int32)
        self._tokens = folded[stream.tokens]
        self._owners = np.arange(len(sentences), dtype=np.int32).repeat(np.diff(stream.pointers))
        self._words = set(filter(tokenize, self._spelling))
        is_word = np.array([token in self._words for token in self._spelling], bool)
        words = np.flatnonzero(is_word[self._tokens])
        self.lengths = np.bincount(self._owners[words], minlength=len(sentences))
        unspaced = sum(n for t, n in self._as_written.items() if len(t) < 4 and _is_unspaced(t))
        self.unit = "characters" if 2 * unspaced > len(words) else "words"
        self._first_words = words[np.diff(self._owners[words], prepend=-1) > 0]
        self._uses: dict[HabitKey, Indices] = {}
        english = sum(len(self.uses((w,))) for w in _ENGLISH_WORDS) > _ENGLISH_SHARE * len(words)
        patterns = _ANY_LANGUAGE | (_ENGLISH if english else _NOT_ENGLISH)
        self.punctuation = {name: regex.compile(pattern) for name, pattern in patterns.items()}
        self._habits_of = self._find_punctuation()

    def joined(self, features: Mapping[str, float]) -> dict[HabitKey, float]:
        """Return each habit's weight, from those of features as a `literal` reason spells them."""
        weights: dict[HabitKey, float] = defaultdict(float)
        for feature, weight in features.items():
            for key in (keys := self._habits_of.get(feature) or self._habits_behind(feature)):
                weights[key] += weight / len(keys)
        return weights

    def uses(self, key: HabitKey) -> Indices:
        """Return the sentence of each use of a habit, in order. Capitals make no difference."""
        if key not in self._uses:
            *before, last = (self._numbers.get(token, -1) for token in key)
            at = np.flatnonzero(self._tokens == last)
            if key[0] == _START:
                at = self._first_words[self._tokens[self._first_words] == last]
            elif before:
                at = at[at > 0]
                at = at[
                    (self._tokens[at - 1] == before) & (self._owners[at - 1] == self._owners[at])
                ]
            self._uses[key] = self._owners[at].astype(np.int64)
        return self._uses[key]

    def name(self, key: HabitKey) -> str:
        """Return what a reader would call a habit."""
        if isinstance(key, str):
            return key
        spelt = [self._spelling[token] for token in key if token != _START]
        if key[0] == _START:
            return f"sentences that open with “{spelt[0][0].upper()}{spelt[0][1:]}”"
        if key[0] not in self._words:
            return f"the sign “{spelt[0]}”"
        if all(map(_is_unspaced, spelt)):
            return f"the character{'s' * len(spelt[1:])} “{''.join(spelt)}”"
        return f"the {'phrase' if spelt[1:] else 'word'} “{' '.join(spelt)}”"

    def example(self, key: HabitKey, sentence: int) -> tuple[str, tuple[int, int]]:
        """Quote a habit's first use in a sentence, and return its place in the quotation too."""
        text = self._sentences[sentence]
        if isinstance(key, str):
            start, stop = _spans(self.punctuation[key], text)[0]
        else:
            start, stop = _place_of([token for token in key if token != _START], text)
        before, after = text[:start], text[stop:]
        if len(before) > _CONTEXT:
            before = "…" + before[-_CONTEXT:].split(" ", 1)[-1]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT].rsplit(" ", 1)[0] + "…"
        return before + text[start:stop] + after, (len(before), len(before) + stop - start)

    def _find_punctuation(self) -> dict[str, list[HabitKey]]:
        """Count the habits of punctuation, and return the one to which each feature belongs.

        A token belongs to one if most of its uses lie in such habits, as with the t of "don't".
        """
        text = "\n".join(self._sentences)
        ends = np.cumsum([len(sentence) + 1 for sentence in self._sentences])
        inside: dict[str, Counter[HabitKey]] = defaultdict(Counter)
        for name, pattern in self.punctuation.items():
            matches = [(start, text[start:stop]) for start, stop in _spans(pattern, text)]
            self._uses[name] = ends.searchsorted([start for start, _ in matches], "right")
            for written, times in Counter(written for _, written in matches).items():
                tokens = tokenize(written, punctuation=True)
                for feature in (*tokens, *map(" ".join, pairwise(tokens))):
                    inside[feature][name] += times
        return {
            feature: [habits.most_common(1)[0][0]]
            for feature, habits in inside.items()
            if 2 * habits.total() > self._as_written[feature]
        }

    def _habits_behind(self, feature: str) -> list[HabitKey]:
        """Return the habits that share a feature. A pair with a sign in it goes to its parts."""
        first, _, second = feature.partition(" ")
        if (first == _START or self._is_plain(first)) and self._is_plain(second):
            return [(first.lower(), second.lower())]
        return [
            key
            for token in feature.split(" ")
            if token not in (_START, _END)
            for key in self._habits_of.get(token, [(token.lower(),)])
        ]

    def _is_plain(self, token: str) -> bool:
        """Say whether a token is a word that is no part of a habit of punctuation."""
        return token.lower() in self._words and token not in self._habits_of


def _spans(pattern: regex.Pattern[str], text: str) -> list[tuple[int, int]]:
    """Return the start and stop of each match, with the stem that it looks back at, if any."""
    return [(match.start(pattern.groups), match.end()) for match in pattern.finditer(text)]


def _is_unspaced(token: str) -> bool:
    """Say whether a token is a letter of a script that puts no spaces between words."""
    return tokenize(token * 2) == [token, token]


def _place_of(wanted: list[str], text: str) -> tuple[int, int]:
    """Return the start and stop of the first place where a text has these lower-cased tokens."""
    tokens, stops = tokenize(text, punctuation=True), [0]
    for token in tokens:
        stops.append(text.index(token, stops[-1]) + len(token))
    lower, size = [token.lower() for token in tokens], len(wanted)
    at = next(at for at in range(len(lower)) if lower[at : at + size] == wanted)
    return stops[at + 1] - len(tokens[at]), stops[at + size]
