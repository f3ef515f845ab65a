"""How far apart texts are in their common words, beyond what their lengths would give by chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_bench.text.counts import count_tokens
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import pool, without_gaps

_N_WORDS = 400
_PUNCTUATION = frozenset(",;:!?(、")
"""Quotation marks and dashes are left out, since editions differ in them."""
_CHUNK_WORDS = 500
_MOST_CHUNKS, _PRIOR_USES = 20, 5
_N_REGISTERS, _REGISTER_WORDS = 3, 120
_DRIFT = 0.008
"""Scales how much the square root of a word's rate varies between texts, however long they are."""
_TAILS = 3
"""Student's degrees of freedom. So few keep a subject's words from deciding."""


@dataclass(frozen=True, eq=False)
class WordProfiles:
    """The counts of the common words, a row a sentence, in each of several `texts`.

    The last column is for all other words. `bursts` is each word's variance over a Poisson's.
    `registers` are ways in which one writer's pages differ, such as speech from narration.
    """

    texts: Sequence[sparse.csr_array]
    is_word: Floats
    bursts: Floats
    drift: Floats
    registers: Floats

    def distances(self, these: Floats, those: Floats) -> tuple[Floats, Floats]:
        """Return the distances between rows of summed counts: net of chance, and gross.

        A distance is a weighted mean over words of Student's loss, ν log(1 + d² / νσ²), where d is
        the difference in the square root of the word's rate and σ² is its variance in one writer.
        """
        roots, sizes = self._roots(those)
        net, gross = np.zeros((2, len(these), len(those)))
        for row, (own, size) in enumerate(zip(*self._roots(these), strict=True)):
            chance = np.outer(1 / size + 1 / sizes, self.bursts / 4)
            variance = chance + self.drift
            weights = self.drift / variance
            gaps = self._beyond_register(own - roots, variance, 1 / size + 1 / sizes)
            loss = _TAILS * np.log1p(gaps**2 / variance / _TAILS)
            # Close to the mean of that loss where the two texts differ by chance alone.
            expected = (1 - weights) / (1 + 1.7 * (1 - weights) / _TAILS) ** 0.7
            scale = np.maximum((weights**2).sum(axis=1), 1e-12)
            gross[row] = (weights * loss).sum(axis=1) / scale
            net[row] = gross[row] - (weights * expected).sum(axis=1) / scale
        return net, gross

    def _beyond_register(self, gaps: Floats, variance: Floats, shortness: Floats) -> Floats:
        """Return the gaps' residuals from a ridge regression on the registers.

        Short texts differ more in register, so their ridge is weaker.
        """
        weighted = self.registers / variance[:, None]
        ridge = np.eye(len(self.registers)) / (0.5 + _CHUNK_WORDS * shortness[:, None, None])
        amounts = np.linalg.solve(weighted @ self.registers.T + ridge, weighted @ gaps[..., None])
        return gaps - amounts[..., 0] @ self.registers

    def _roots(self, totals: Floats) -> tuple[Floats, Floats]:
        """Return the square roots of the words' rates in each row, and its number of words."""
        sizes = np.maximum(1, totals @ self.is_word)
        return np.sqrt(totals[:, :-1] / sizes[:, None]), sizes


def profiles_of(texts: Sequence[Sequence[str]]) -> WordProfiles:
    """Choose the common words, giving every text an equal say, and measure them in each text."""
    counts = count_tokens(list(chain.from_iterable(texts)), lowercase=True, punctuation=True)
    is_word = np.array([token[0].isalnum() for token in counts.vocabulary], dtype=bool)
    allowed = is_word | np.array([token in _PUNCTUATION for token in counts.vocabulary], dtype=bool)
    lengths = counts.matrix @ is_word.astype(np.int64)
    spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, texts)]))]
    roots = sum(np.sqrt(counts.matrix[s].sum(axis=0) / max(1, lengths[s].sum())) for s in spans)
    roots = np.asarray(roots) / len(texts)
    common = np.argsort(-roots * allowed, kind="stable")[: min(2 * _N_WORDS, allowed.sum())]
    chunked = [_chunks(counts.matrix[span][:, common], lengths[span]) for span in spans]
    bursts = _bursts(chunked)
    steadiest = np.argsort(-roots[common] / bursts, kind="stable")[:_N_WORDS]
    columns, bursts = common[steadiest], bursts[steadiest]
    matrix = counts.matrix[:, columns]
    rest = sparse.csr_array((lengths - matrix @ is_word[columns].astype(np.int64))[:, None])
    matrix = sparse.hstack([matrix, rest], format="csr")
    drift = _DRIFT * roots[columns] ** 1.5 * bursts
    registers = _registers([rates[:, steadiest] for rates, _ in chunked])
    own = [matrix[span] for span in spans]
    return WordProfiles(own, np.append(is_word[columns], 1.0), bursts, drift, registers)


def _chunks(matrix: sparse.csr_array, lengths: Indices) -> tuple[Floats, Floats]:
    """Cut a text into equal chunks, and return their word rates and sizes."""
    n_chunks = max(1, round(lengths.sum() / _CHUNK_WORDS))
    middles = (lengths.cumsum() - lengths / 2) * n_chunks // (lengths.sum() + 1)
    owners = without_gaps(middles)
    sizes = np.maximum(1.0, np.bincount(owners, lengths))
    return pool(matrix, owners).toarray() / sizes[:, None], sizes


def _bursts(chunked: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Return each word's variance over a Poisson's, and at least 1.

    It is measured between neighbouring chunks, which a change of author seldom parts.
    """
    found, due = np.full((2, chunked[0][0].shape[1]), float(_PRIOR_USES))
    for rates, sizes in chunked:
        weight = _CHUNK_WORDS * min(1, _MOST_CHUNKS / len(sizes))
        found += weight / (1 / sizes[1:] + 1 / sizes[:-1]) @ np.diff(rates, axis=0) ** 2
        due += weight * (len(sizes) - 1) * rates.mean(axis=0)
    return np.maximum(1, found / due)


def _registers(rates: Sequence[Floats]) -> Floats:
    """Return the directions in which neighbouring chunks differ most, less what noise shows."""
    steps = np.vstack([np.diff(np.sqrt(own), axis=0)[:: 1 + len(own) // 160] for own in rates])
    if len(steps) <= _N_REGISTERS or not steps.any():
        return np.zeros((0, steps.shape[1]))
    commonest = steps[:, :_REGISTER_WORDS]
    scores, sizes, _ = np.linalg.svd(commonest, full_matrices=False)
    # The largest eigenvalue of pure noise, after Marchenko and Pastur.
    noise = np.sqrt(commonest.shape).sum() ** 2 * np.median((commonest**2).mean(axis=0))
    real = 1 - noise / np.maximum(sizes[:_N_REGISTERS] ** 2, max(noise, 1e-12))
    return (scores[:, :_N_REGISTERS] * np.sqrt(real / (2 * len(steps)))).T @ steps
