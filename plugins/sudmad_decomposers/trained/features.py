"""What the trained methods measure in a text: its terms, their novelty, and its surface.

TermCounts are hashed, so that one unseen in training still counts.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.trained.texts import Floats, JoinedTexts, Vectors, WindowSimilarity, summing

_COLUMNS = 2**18
_PHRASE_COLUMNS = 2**21
_RAREST = 3
"""Rarer terms weigh no more, or those of the training texts would weigh less than new ones."""
_PASSAGE = 16
_EDGE_WEIGHT = 0.35

_SURFACE_PATTERNS = {
    "starts small": r"^\p{Ll}",
    "starts with a sign": r"^\P{L}",
    "ends in a stop": r"[.。]$",
    "ends in a question mark": r"[?？]$",
    "ends in an exclamation mark": r"[!！]$",
    "ends bare": r"[\p{L}\p{N}]$",
    "ends in a quotation": r"[\"”]\W?$",
    "curly apostrophes": "’",
    "straight apostrophes": "'",
    "curly quotes": "[“”]",
    "straight quotes": '"',
    "commas": "[,，、]",
    "numbers": r"\p{N}+",
    "capitals in a row": r"\p{Lu}{2,}",
    "three stops": r"\.\.\.",
    "ellipses": "…",
    "brackets": r"[()]",
    "dashes": r"\s\p{Pd}|[–—]",
    "colons": "[:;]",
    "pictures": r"\p{So}",
    "a small I": r"\bi\b",
    "names": r"\s\p{Lu}\p{Ll}",
    "other signs": "[/&%$*]",
    "hyphens": r"\w-\w",
}
_PATTERNS = [regex.compile(pattern) for pattern in _SURFACE_PATTERNS.values()]
_MOST = 3
# Which quotes are typed depends on the keyboard, so it rarely changes within one writer.
_CURLINESS = np.array(
    [name.startswith("curly") - name.startswith("straight") for name in _SURFACE_PATTERNS]
)


class TermCounts(NamedTuple):
    """Hashed counts, a row a sentence. `phrases` are those of one, two and three tokens."""

    phrases: list[sparse.csr_matrix]
    four_grams: sparse.csr_matrix
    edges: sparse.csr_matrix

    def compared(self) -> list[sparse.csr_matrix]:
        """Return the kinds of term by which two sentences are compared."""
        return [_narrowed(self.phrases[0]), self.four_grams]

    def wording(self) -> sparse.csr_matrix:
        """Return which phrases each sentence has, and how it opens and closes."""
        return normalize(_narrowed(sum(self.phrases)).sign()) + _EDGE_WEIGHT * self.edges


@dataclass(frozen=True)
class TextFeatures:
    """Some texts' features. `views` are unit vectors of words, characters and any embeddings."""

    texts: JoinedTexts
    surface: Floats
    novelty: Floats
    wording: sparse.csr_matrix
    views: list[Vectors]
    similarities: list[WindowSimilarity]


class FeatureExtractor:
    """Extracts features, given the training texts' term frequencies and mean embedding."""

    def __init__(self, texts: JoinedTexts, terms: TermCounts, embeddings: Floats | None) -> None:
        self._idfs = [inverse_frequencies(counts, texts) for counts in terms.compared()]
        self._frequencies = document_frequencies(sum(terms.phrases), texts.owner).astype(np.uint32)
        self._centre = 0 if embeddings is None else embeddings.mean(axis=0)

    def extract(
        self, texts: JoinedTexts, embeddings: Floats | None, own_terms: TermCounts | None = None
    ) -> TextFeatures:
        """Return the features of some texts.

        `own_terms` are given for the training texts, so that none counts as holding its own
        phrases.
        """
        terms, itself = own_terms or count_terms(texts), int(own_terms is not None)
        views = list(map(tf_idf, terms.compared(), self._idfs))
        if embeddings is not None:
            views.append(normalize(embeddings - self._centre))
        fresh = [
            novelty(own, texts, self._frequencies[own.indices] - itself) for own in terms.phrases
        ]
        return TextFeatures(
            texts,
            surface_features(texts.sentences),
            np.hstack(fresh),
            terms.wording(),
            views,
            [WindowSimilarity(texts, view) for view in views],
        )


def fit_extractor(
    texts: JoinedTexts, embeddings: Floats | None
) -> tuple[FeatureExtractor, TextFeatures]:
    """Return an extractor fitted to the training texts, and those texts' features."""
    terms = count_terms(texts)
    extractor = FeatureExtractor(texts, terms, embeddings)
    return extractor, extractor.extract(texts, embeddings, terms)


def count_terms(texts: JoinedTexts) -> TermCounts:
    """Count each sentence's phrases, character 4-grams, and opening and closing words."""
    tokens = [tokenize(sentence, punctuation=True) for sentence in texts.sentences]
    words = [[token.lower() for token in own] for own in tokens]
    return TermCounts(
        [_hashed((_phrases(own, size) for own in words), _PHRASE_COLUMNS) for size in (1, 2, 3)],
        _hashed(map(_four_grams, texts.sentences), _COLUMNS),
        _hashed(map(_edges, tokens, words), _COLUMNS),
    )


def document_frequencies(counts: sparse.csr_matrix, groups: np.ndarray) -> np.ndarray:
    """Return how many groups of sentences have each term."""
    return np.bincount((summing(groups) @ counts).indices, minlength=counts.shape[1])


def inverse_frequencies(counts: sparse.csr_matrix, texts: JoinedTexts) -> Floats:
    """Return each term's inverse document frequency, where a document is a few sentences."""
    passage = np.cumsum(texts.position % _PASSAGE == 0) - 1
    found = document_frequencies(counts, passage).clip(min=_RAREST)
    return np.log((passage[-1] + 2 + _RAREST) / found).astype(np.float32)


def tf_idf(counts: sparse.csr_matrix, idf: Floats) -> sparse.csr_matrix:
    """Return (1 + log count) × idf for each term, with each row scaled to unit length."""
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    return normalize(sparse.csr_matrix((weights, counts.indices, counts.indptr), counts.shape))


def _phrases(words: list[str], size: int) -> Iterator[str]:
    """Yield each run of `size` words."""
    return map(" ".join, zip(*(words[skip:] for skip in range(size)), strict=False))


def _edges(tokens: list[str], words: list[str]) -> Iterator[str]:
    """Yield terms for how a sentence opens and closes."""
    yield f"as written: {tokens[:1]}"
    yield from (f"opens {size}: {words[:size]}" for size in (2, 3))
    yield from (f"closes {size}: {words[-size:]}" for size in (1, 2))
    yield from (f"early: {word}" for word in words[:4])


def _four_grams(sentence: str) -> list[str]:
    """Return a sentence's character 4-grams, in lower case."""
    padded = f" {sentence.lower()} ".encode(errors="replace").decode()
    return [padded[start : start + 4] for start in range(len(padded) - 3)]


def _hashed(terms: Iterable[Iterable[str]], columns: int) -> sparse.csr_matrix:
    """Count each sentence's terms in columns chosen by their hashes."""
    hasher = FeatureHasher(columns, input_type="string", alternate_sign=False, dtype=np.float32)
    return sparse.csr_matrix(hasher.transform(terms))


def _narrowed(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Fold the phrases' columns into the usual smaller number."""
    parts = (counts.data, counts.indices % _COLUMNS, counts.indptr)
    narrow = sparse.csr_matrix(parts, (counts.shape[0], _COLUMNS), copy=True)
    narrow.sum_duplicates()
    return narrow


def novelty(counts: sparse.csr_matrix, texts: JoinedTexts, elsewhere: np.ndarray) -> Floats:
    """Return how new each sentence's phrases are, to its own text and to the training set.

    `elsewhere` has, for each of the stored `counts`, how many other texts hold its phrase. The
    columns are the shares of a sentence's phrases that come earlier in its text, that come later,
    and that no other text has; their mean familiarity; and how much it repeats itself.
    """
    distinct = np.diff(counts.indptr)
    sentence = np.repeat(np.arange(len(texts)), distinct)
    in_text = texts.owner[sentence].astype(np.int64) * counts.shape[1] + counts.indices
    order = np.argsort(in_text, kind="stable")
    earlier, later = np.zeros((2, len(order)), dtype=bool)
    earlier[order[1:]] = later[order[:-1]] = np.diff(in_text[order]) == 0
    columns = (earlier, later, elsewhere == 0, np.log1p(elsewhere), counts.data - 1)
    sums = np.column_stack([np.bincount(sentence, each, len(texts)) for each in columns])
    return (sums / np.where(distinct > 0, distinct, np.nan)[:, None]).astype(np.float32)


def surface_features(sentences: Sequence[str]) -> Floats:
    """Return each sentence's length, word length, curliness of quotes and counts of patterns."""
    matches = np.array([[len(each.findall(s)) for each in _PATTERNS] for s in sentences])
    lengths, words = np.array([(len(s), len(s.split()) or 1) for s in sentences]).T
    matches = matches.clip(max=_MOST)
    columns = [np.log1p(lengths), lengths / words, matches @ _CURLINESS, matches]
    return np.column_stack(columns).astype(np.float32)


def surface_contrast(texts: JoinedTexts, surface: Floats, weights: Floats) -> list[Floats]:
    """Return how the two sides of each gap differ in their surface features."""
    before, after = texts.sides(surface, weights)
    return [np.abs(before - after), before[:, :2], after[:, :2], before[:, 2] * after[:, 2]]
