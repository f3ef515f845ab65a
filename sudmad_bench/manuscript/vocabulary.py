"""Word frequencies, and the words that set an author apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex
from scipy.special import xlogy

from sudmad_bench.text.counts import count_tokens

_BATCH = 20_000
_ELIDED = regex.compile(r"['’](?<=(\p{Cased}+).)(?=(\p{Cased}+))")
_PARTS, _MIN_PARTS = 8, 6
_MIN_LOG_LIKELIHOOD = 10.83  # Chi-squared with one degree of freedom, at p = 0.001.


@dataclass(frozen=True)
class DistinctiveWord:
    """A word that an author overuses, with its uses in 1,000 words there and elsewhere."""

    word: str
    rate: float
    rate_elsewhere: float


@dataclass(frozen=True)
class WordUsage:
    """A text's word counts, and the `recurring` words, which are found in most of its parts.

    A character's name seldom recurs so evenly.
    """

    counts: Counter[str]
    recurring: Sequence[str]


def usage_of(sentences: Sequence[str]) -> WordUsage:
    """The sentences' word counts, and the words that occur in six of their eight parts.

    The pieces of words with an apostrophe, such as the t of "don't", mean little to a reader, and
    are not among those.
    """
    counts: Counter[str] = Counter()
    parts: Counter[str] = Counter()
    edges = even_edges(len(sentences), _PARTS)
    for start, stop in pairwise(edges):
        part = count_words(sentences[start:stop])
        counts.update(part)
        parts.update(part.keys())
    needed = min(_MIN_PARTS, len(edges) - 1)
    pieces = Counter(w.lower() for s in sentences for pair in _ELIDED.findall(s) for w in pair)
    recurring = [w for w, found in parts.items() if found >= needed and 2 * pieces[w] <= counts[w]]
    return WordUsage(counts, recurring)


def even_edges(size: int, most: int) -> list[int]:
    """The edges of `most` nearly equal parts of `size` things, or of fewer if some were empty."""
    parts = min(size, most)
    return [part * size // parts for part in range(parts + 1)]


def count_words(sentences: Sequence[str]) -> Counter[str]:
    """The count of each lower-cased word, taken in batches to spare memory."""
    totals: Counter[str] = Counter()
    for start in range(0, len(sentences), _BATCH):
        counts = count_tokens(sentences[start : start + _BATCH], lowercase=True)
        totals.update(dict(zip(counts.vocabulary, counts.matrix.sum(axis=0).tolist(), strict=True)))
    return totals


def distinctive_words(own: WordUsage, everyone: Counter[str], limit: int) -> list[DistinctiveWord]:
    """The recurring words most overused in `own`, which is a part of `everyone`.

    They are ranked by the log-likelihood ratio G² = 2 Σ O ln(O / E) over the two-by-two table of
    this word and other words, here and elsewhere (Dunning 1993).
    """
    size, whole = own.counts.total(), everyone.total()
    if size in (0, whole):
        return []
    words = own.recurring
    here = np.array([own.counts[word] for word in words], dtype=np.float64)
    anywhere = np.array([everyone[word] for word in words], dtype=np.float64)
    elsewhere = anywhere - here
    observed = np.array([here, elsewhere, size - here, whole - size - elsewhere])
    margins = np.array([anywhere, whole - anywhere])
    ratio = 2 * (
        xlogy(observed, observed).sum(axis=0)
        - xlogy(margins, margins / whole).sum(axis=0)
        - xlogy(size, size)
        - xlogy(whole - size, whole - size)
    )
    rates, rates_elsewhere = 1000 * here / size, 1000 * elsewhere / (whole - size)
    kept = np.flatnonzero((rates > rates_elsewhere) & (ratio >= _MIN_LOG_LIKELIHOOD))
    return [
        DistinctiveWord(words[at], float(rates[at]), float(rates_elsewhere[at]))
        for at in kept[np.argsort(-ratio[kept], kind="stable")[:limit]]
    ]
