"""Finding the training texts that hold part of a test text.

Texts are compared by their letters and digits alone, so case, accents, spacing and punctuation do
not count. They are compared twice: by whole sentences, which survive being reordered, and by
shingles (every run of 40 letters), which survive being split into other sentences. Shingles, and
their sampling by hash, are from Broder, "On the resemblance and containment of documents" (1997).

Stock text, such as a moderator's notice, is no leak. Only texts that also have something that no
other text has count as evidence of it, so copies and windows never make text pass for stock.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_bench.support.digests import digest

Text = Sequence[str]
"""The sentences of a ready-made problem, a document or an author."""
Hashes = NDArray[np.uint64]

_SHINGLE = 40
_LEAK = 0.1
"""The share of a text that must be held for it to count."""
_QUOTATION = 200
"""A document to be merged may quote this many letters, since many examples would go with it."""
_STOCK_TEXTS = 3
_STOCK_SHARE = 0.05
"""A test too small to show that a passage is stock needs this share of the training texts to."""
_MOST_SHINGLES = 2_000_000
"""Beyond about this many, shingles are sampled, to bound the memory."""
_NOT_LETTERS = re.compile(r"[\W_]+")
_MULTIPLIERS = np.array([int(digest(place)[:16], 16) for place in range(_SHINGLE)], np.uint64)


class OverlapFinder:
    """Indexes test texts and training texts, each of which is known by its position.

    `merged` says that the training texts are documents to be merged, and not whole problems.
    """

    def __init__(
        self, tests: Sequence[Text], training: Sequence[Text], merged: bool = False
    ) -> None:
        self._least = _QUOTATION if merged else _SHINGLE
        texts = [list(map(_letters, text)) for text in (*tests, *training)]
        joined = ["".join(text) for text in texts]
        step = 1 + sum(map(len, joined)) // _MOST_SHINGLES
        self._indexes = [
            _FeatureIndex([_sentence_features(text) for text in texts], len(tests)),
            _FeatureIndex([_shingle_features(text, step) for text in joined], len(tests)),
        ]
        wholes = [
            digest(letters or list(text))
            for letters, text in zip(joined, (*tests, *training), strict=True)
        ]
        copies = defaultdict(set)
        for number, whole in enumerate(wholes[len(tests) :]):
            copies[whole].add(number)
        self._copies = [copies.get(whole, set()) for whole in wholes[: len(tests)]]

    def find(self, tests: Sequence[int]) -> dict[int, frozenset[int]]:
        """Return, for each of these test texts, the training texts that must not be learnt from.

        Those that remain hold less than a tenth of it (or 40 letters of a short one), stock text
        apart. The test texts that are given together decide what is stock. An exact copy is always
        returned.
        """
        found = {test: set(self._copies[test]) for test in tests}
        for index in self._indexes:
            for test, holders in index.leaks(tests, self._least):
                found[test].update(holders.tolist())
        return {test: frozenset(holders) for test, holders in found.items()}


class _FeatureIndex:
    """Which texts have which features. A feature's weight is the letters that it stands for."""

    def __init__(self, features: Sequence[tuple[Hashes, Indices]], n_tests: int) -> None:
        hashes, weights = (np.concatenate(each) for each in zip(*features, strict=True))
        self._hashes, columns = np.unique(hashes, return_inverse=True)
        self._weights = np.zeros(len(self._hashes), np.int64)
        self._weights[columns] = weights
        starts = np.cumsum([0, *(len(own) for own, _ in features)])
        shape = (len(features), len(self._hashes))
        matrix = sparse.csr_array((np.ones(len(columns), bool), columns, starts), shape)
        matrix.sum_duplicates()
        self._tests, self._training = matrix[:n_tests], matrix[n_tests:].tocsc()
        self._sizes = self._training @ self._weights
        self._is_unique = (np.diff(self._training.indptr) == 1).astype(np.int64)
        self._unique_counts = self._training @ self._is_unique

    def leaks(self, tests: Sequence[int], least: int) -> Iterator[tuple[int, Indices]]:
        """Yield each test text that the training texts touch, with those that hold too much.

        One holds too much if a tenth of it, and at least `least` letters, is from that test text.
        """
        limits = np.maximum(_LEAK * self._sizes, least)
        used = np.unique(self._tests[list(tests)].indices)
        matrix, training = self._tests[list(tests)][:, used], self._training[:, used]
        weights, hashes = self._weights[used], self._hashes[used]
        is_original = matrix @ (matrix.sum(axis=0) == 1)
        is_stock = is_original.astype(np.int64) @ matrix >= _STOCK_TEXTS
        original_training = self._unique_counts > training @ self._is_unique[used]
        is_held = np.diff(training.indptr) > 0
        for test, features in zip(
            tests, np.split(matrix.indices, matrix.indptr[1:-1]), strict=True
        ):
            own = features[~is_stock[features]]
            if is_held[own].any():
                held = training[:, own].tocoo()
                stock = _stock_in_training(held, hashes[own], weights[own], original_training)
                yield test, _holders(held, weights[own] * ~stock, limits)


def _stock_in_training(
    held: sparse.coo_array, hashes: Hashes, weights: Indices, is_original: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Return which features of one test text the training texts show to be stock.

    `held` has a row a training text and a column a feature. Texts that carry a notice all share
    the same features with the test text, whereas its windows each share others. Half of a text or
    more is never taken for stock.
    """
    signatures = np.zeros(len(is_original), np.uint64)
    np.add.at(signatures, held.row, hashes[held.col])
    values, counts = np.unique(signatures[is_original], return_counts=True)
    common = values[counts >= max(_STOCK_TEXTS, _STOCK_SHARE * len(is_original))]
    stock = np.zeros(len(weights), bool)
    stock[held.col[np.isin(signatures[held.row], common)]] = True
    return stock & (2 * weights[stock].sum() < weights.sum())


def _holders(held: sparse.coo_array, weights: Indices, limits: NDArray[np.float64]) -> Indices:
    """Return the training texts that hold too much of one test text, alone or between them.

    `held` has a row a training text and a column a feature, and each row has its own limit too.
    """
    total = weights.sum()
    too_much = max(_LEAK * total, min(_SHINGLE, total / 2))
    shared = np.bincount(held.row, weights[held.col], len(limits))
    alone = shared >= np.minimum(limits, too_much)
    # Checked second, or a copy of a novel would take with it every text that says "He nodded."
    held_by_the_rest = weights[np.unique(held.col[~alone[held.row]])].sum()
    return np.flatnonzero(shared if held_by_the_rest >= too_much else alone)


def _letters(sentence: str) -> str:
    """Return a sentence's letters and digits, without case or accents."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", sentence).casefold())


def _sentence_features(sentences: Sequence[str]) -> tuple[Hashes, Indices]:
    """Return a hash and a weight for each sentence that has letters."""
    kept = list(filter(None, sentences))
    hashes = np.array(list(map(hash, kept)), np.int64).view(np.uint64)
    return hashes, np.array(list(map(len, kept)), np.int64)


def _shingle_features(letters: str, step: int) -> tuple[Hashes, Indices]:
    """Return a hash and a weight for about one shingle in `step`, the same ones in every text."""
    hashes = np.empty(0, np.uint64)
    if len(letters) >= _SHINGLE:
        codes = np.frombuffer(letters.encode("utf-32-le"), np.uint32).astype(np.uint64)
        hashes = np.convolve(codes, _MULTIPLIERS, "valid").astype(np.uint64)
        hashes = hashes[(hashes >> np.uint64(32)) % np.uint64(step) == 0]
    return hashes, np.full(len(hashes), step)
