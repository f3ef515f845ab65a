"""Where the subject changes, which is where a change of author is likeliest."""

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtbsv

from sudmad_bench.support.kernels import IN_PLACE, kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.features import Columns

_LONGEST_PASSAGE = 60
_BACKGROUND_WORDS = 500.0
_TEMPER = 0.5
_MOST_GAIN = 1e100


def subject_breaks(words: sparse.csr_array, rate: float) -> Floats:
    """Return the chance that a passage begins at each sentence, over all ways to cut the text.

    A passage draws its words from a Pólya urn that starts with B words at the whole text's
    frequencies p, so that a word once used is likely to be used again. After n words, k of them w,

        P(w) / p(w) = (1 + k / (B p(w))) / (1 + n / B).

    A cut's odds are the product of these ratios to the power `_TEMPER`, times `rate` a passage.
    """
    odds = _sentence_odds(words)
    _filter_passages(odds, rate)
    # A passage begins at s if one that ends at some t began there, and another begins at t + 1:
    # begins[s] = Σ odds[t, t − s] begins[t + 1], a banded triangular system.
    band = np.zeros((len(odds) + 1, _LONGEST_PASSAGE + 1))
    np.negative(odds[:, ::-1], out=band[1:, :-1])
    end = np.append(np.zeros(len(odds)), 1)
    return dtbsv(_LONGEST_PASSAGE, band.T, end, diag=1)[:-1]


def _sentence_odds(words: sparse.csr_array) -> Floats:
    """Return `[t, b]`: the tempered odds of sentence t's words, if its passage began at t − b."""
    boost = words.nnz / (_BACKGROUND_WORDS * np.bincount(words.indices, minlength=words.shape[1]))
    lengths, gains = np.diff(words.indptr), np.ones((words.shape[0], _LONGEST_PASSAGE))
    sentences = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    latest, earlier = np.full(len(boost), -1, np.int32), np.empty(words.nnz, np.int32)
    _gain_by_reuse(sentences, words.indices, boost, latest, earlier, gains)
    with np.errstate(over="ignore"):
        odds = np.log(gains.cumprod(axis=1, out=gains).clip(max=_MOST_GAIN, out=gains), out=gains)
    firsts = np.pad(words.indptr[:-1], (_LONGEST_PASSAGE - 1, 0)) / _BACKGROUND_WORDS
    firsts = np.lib.stride_tricks.sliding_window_view(firsts, _LONGEST_PASSAGE)[:, ::-1]
    dilution = 1 + firsts[:, :1] - firsts
    odds -= np.multiply(lengths[:, None], np.log(dilution, out=dilution), out=dilution)
    odds *= _TEMPER
    return np.exp(odds, out=odds)


@kernel(**IN_PLACE)
def _gain_by_reuse(
    sentences: Columns,
    words: Columns,
    boost: Floats,
    latest: Columns,
    earlier: Columns,
    gains: Floats,
) -> None:
    """Multiply `gains[t, b]` by what sentence t's words gain from their uses in sentence t − b.

    `latest` notes each word's last use so far, and `earlier` the use before each.
    """
    for entry in range(len(words)):
        word, own, factor = words[entry], sentences[entry], 1.0
        use = earlier[entry] = latest[word]
        latest[word] = entry
        while use >= 0 and own - sentences[use] < gains.shape[1]:
            gains[own, own - sentences[use]] *= 1 + boost[word] / factor
            use, factor = earlier[use], factor + boost[word]


@kernel(**IN_PLACE)
def _filter_passages(odds: Floats, rate: float) -> None:
    """Turn `odds[t, b]` into the chance that t's passage began at t − b, given the text up to t."""
    for last in range(len(odds)):
        total = odds[last, 0] = rate
        for back in range(1, odds.shape[1]):
            odds[last, back] *= odds[last - 1, back - 1] if last else 0.0
            total += odds[last, back]
        for back in range(odds.shape[1]):
            odds[last, back] /= total
