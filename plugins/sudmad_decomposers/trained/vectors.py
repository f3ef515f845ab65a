"""Sentences as sparse vectors. Terms are hashed, so that one unseen in training still counts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.trained.texts import Floats, Texts, summing

_COLUMNS = 2**18
_PHRASE_COLUMNS = 2**21
_RAREST = 3
"""Rarer terms weigh no more, or those of the training texts would weigh less than new ones."""
_PASSAGE = 16
_EDGE_WEIGHT = 0.35


class Terms(NamedTuple):
    """Counts, a row a sentence. `phrases` are those of one, two and three words or marks."""

    phrases: list[sparse.csr_matrix]
    four_grams: sparse.csr_matrix
    edges: sparse.csr_matrix

    def compared(self) -> list[sparse.csr_matrix]:
        """The kinds of term by which two sentences are alike."""
        return [_narrowed(self.phrases[0]), self.four_grams]

    def wording(self) -> sparse.csr_matrix:
        """Which phrases each sentence has, and how it opens and closes."""
        return normalize(_narrowed(sum(self.phrases)).sign()) + _EDGE_WEIGHT * self.edges


def count_terms(texts: Texts) -> Terms:
    tokens = [tokenize(sentence, punctuation=True) for sentence in texts.sentences]
    words = [[token.lower() for token in own] for own in tokens]
    return Terms(
        [_hashed((_phrases(own, size) for own in words), _PHRASE_COLUMNS) for size in (1, 2, 3)],
        _hashed(map(_four_grams, texts.sentences), _COLUMNS),
        _hashed(map(_edges, tokens, words), _COLUMNS),
    )


def holders(counts: sparse.csr_matrix, groups: np.ndarray) -> np.ndarray:
    """How many groups of sentences have each term."""
    return np.bincount((summing(groups) @ counts).indices, minlength=counts.shape[1])


def rarities(counts: sparse.csr_matrix, texts: Texts) -> Floats:
    """Each term's inverse document frequency, where a document is a few sentences."""
    passage = np.cumsum(texts.position % _PASSAGE == 0) - 1
    found = holders(counts, passage).clip(min=_RAREST)
    return np.log((passage[-1] + 2 + _RAREST) / found).astype(np.float32)


def tf_idf(counts: sparse.csr_matrix, rarity: Floats) -> sparse.csr_matrix:
    weights = (1 + np.log(counts.data)) * rarity[counts.indices]
    return normalize(sparse.csr_matrix((weights, counts.indices, counts.indptr), counts.shape))


def _phrases(words: list[str], size: int) -> Iterator[str]:
    return map(" ".join, zip(*(words[skip:] for skip in range(size)), strict=False))


def _edges(tokens: list[str], words: list[str]) -> Iterator[str]:
    yield f"as written: {tokens[:1]}"
    yield from (f"opens {size}: {words[:size]}" for size in (2, 3))
    yield from (f"closes {size}: {words[-size:]}" for size in (1, 2))
    yield from (f"early: {word}" for word in words[:4])


def _four_grams(sentence: str) -> list[str]:
    padded = f" {sentence.lower()} ".encode(errors="replace").decode()
    return [padded[start : start + 4] for start in range(len(padded) - 3)]


def _hashed(terms: Iterable[Iterable[str]], columns: int) -> sparse.csr_matrix:
    hasher = FeatureHasher(columns, input_type="string", alternate_sign=False, dtype=np.float32)
    return sparse.csr_matrix(hasher.transform(terms))


def _narrowed(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    parts = (counts.data, counts.indices % _COLUMNS, counts.indptr)
    narrow = sparse.csr_matrix(parts, (counts.shape[0], _COLUMNS), copy=True)
    narrow.sum_duplicates()
    return narrow
