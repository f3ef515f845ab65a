"""Words and punctuation marks in any script: finding, counting and replacing them."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import regex

from sudmad_bench.model import Indices

# Han, kana, Thai, Lao, Khmer and Burmese put no spaces between words, so each of their letters
# stands as a word, together with the marks written on it.
_UNSPACED = r"[[\p{L}\p{N}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{lb=SA}]]"
_MARK = r"\p{M}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_SIGN = r"[\p{P}\p{S}]"
_WORD = rf"{_UNSPACED}{_MARK}*|{_LETTER}+"
_WORDS = regex.compile(_WORD, regex.V1)
_WORDS_AND_SIGNS = regex.compile(rf"{_WORD}|{_SIGN}", regex.V1)

# Soft hyphens, joiners, direction marks and variation selectors depend on the editor and not on
# the writer. The zero-width space is kept, because it separates words.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.V1)


def tokenize(sentence: str, *, lowercase: bool = False, punctuation: bool = False) -> list[str]:
    """Return the sentence's words and, with `punctuation`, each other sign too.

    A word is a run of letters, digits and combining marks, or one letter in a script without
    spaces. Tokens have composed accents and no invisible characters.
    """
    tokens = (_WORDS_AND_SIGNS if punctuation else _WORDS).findall(canonical(sentence))
    return [token.lower() for token in tokens] if lowercase else tokens


def canonical(sentence: str) -> str:
    """Return the sentence in NFC, without invisible characters."""
    if sentence.isascii():
        return sentence
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", sentence))


def word_counts(sentences: Iterable[str]) -> Indices:
    """The number of words in each sentence."""
    return np.array([len(tokenize(sentence)) for sentence in sentences], dtype=np.int64)


def random_stretch(lengths: Indices, words: int, rng: np.random.Generator) -> Indices:
    """The indices of the fewest sentences from a random start that hold `words` words.

    `lengths` are the sentences' word counts. If the text is too short, all of it is taken.
    """
    before = np.concatenate([[0], lengths.cumsum()])
    start = rng.integers(max(1, int(np.sum(before[-1] - before[:-1] >= words))))
    stop = before.searchsorted(before[start] + words).clip(start + 1, len(lengths))
    return np.arange(start, stop)


def rewriter(change: Callable[[str], str]) -> Callable[[str], str]:
    """A function that puts each word and sign of a sentence through `change`."""

    @cache
    def piece_rewritten(piece: str) -> str:
        return _WORDS_AND_SIGNS.sub(lambda token: change(token[0]), canonical(piece))

    return lambda sentence: " ".join(filter(None, map(piece_rewritten, sentence.split())))
