"""Where the subject changes, which is where a change of author is likeliest."""

import numpy as np
from scipy import sparse

from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.features import Columns

_LONGEST_PASSAGE = 60
_BACKGROUND_WORDS = 500.0
_TEMPER = 0.5


def subject_breaks(words: sparse.csr_array, rate: float) -> Floats:
    """The probability that a passage begins at each sentence, summed over all ways to cut the text.

    A passage draws its words from a Pólya urn that starts with the whole text's frequencies, so
    that a word once used is likely to be used again. Each passage multiplies a cut's prior odds by
    `rate`.
    """
    uses = np.bincount(words.indices, minlength=words.shape[1])
    boost = words.nnz / (_BACKGROUND_WORDS * uses)
    odds = _passage_odds(words.indptr, words.indices, boost, _LONGEST_PASSAGE, _BACKGROUND_WORDS)
    return _break_posterior(_TEMPER * odds + np.log(rate))


@kernel(fastmath=True)
def _passage_odds(
    pointers: Columns, words: Columns, boost: Floats, longest: int, background: float
) -> Floats:
    """`[last, back]`: log odds, against the background, of a passage from last - back to last."""
    n_sentences = len(pointers) - 1
    odds = np.zeros((n_sentences, longest))
    latest, earlier = np.zeros(len(boost), np.int32), np.empty(len(words), np.int32)
    sentence_of = np.empty(len(words), np.int32)
    steps = np.empty(longest)
    for last in range(n_sentences):
        # `steps[back]` is the factor gained when the passage is made to reach that far back.
        for back in range(longest):
            steps[back] = 1.0
        for entry in range(pointers[last], pointers[last + 1]):
            word = words[entry]
            sentence_of[entry], earlier[entry], latest[word] = last, latest[word] - 1, entry + 1
            use, factor = earlier[entry], 1.0
            while use >= 0 and last - sentence_of[use] < longest:
                back = last - sentence_of[use]
                steps[back] = min(1e100, steps[back] * (factor + boost[word]) / factor)
                use, factor = earlier[use], factor + boost[word]
        gain, length = 1.0, pointers[last + 1] - pointers[last]
        for back in range(1, min(longest, last + 1)):
            gain = min(1e100, gain * steps[back])
            dilution = length * np.log(1 + (pointers[last] - pointers[last - back]) / background)
            odds[last, back] = odds[last - 1, back - 1] + np.log(gain) - dilution
    return odds


@kernel(fastmath=True)
def _break_posterior(odds: Floats) -> Floats:
    n_sentences, longest = odds.shape
    before, terms = np.zeros(n_sentences + 1), np.empty(longest)
    for last in range(n_sentences):
        reach, top, total = min(longest, last + 1), -1e300, 0.0
        for back in range(reach):
            terms[back] = before[last - back] + odds[last, back]
            top = max(top, terms[back])
        for back in range(reach):
            terms[back] = np.exp(terms[back] - top)
            total += terms[back]
        before[last + 1] = top + np.log(total)
        # From here on, the row says where a passage began, given that it ends with this sentence.
        for back in range(reach):
            odds[last, back] = terms[back] / total
    begins = np.zeros(n_sentences + 1)
    begins[n_sentences] = 1.0
    for last in range(n_sentences - 1, -1, -1):
        for back in range(min(longest, last + 1)):
            begins[last - back] += begins[last + 1] * odds[last, back]
    return begins[:n_sentences]
