"""All that the trained methods measure in a text before they classify anything."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from sudmad_decomposers.trained import surface, vectors
from sudmad_decomposers.trained.likeness import Likeness
from sudmad_decomposers.trained.novelty import novelty
from sudmad_decomposers.trained.texts import Floats, Texts, Vectors


@dataclass(frozen=True)
class Reading:
    """`views` are unit vectors of words, of characters and of any embeddings."""

    texts: Texts
    surface: Floats
    novelty: Floats
    wording: sparse.csr_matrix
    views: list[Vectors]
    likenesses: list[Likeness]


class Reader:
    """Knows how common each term is in the training texts, and their mean embedding."""

    def __init__(self, texts: Texts, terms: vectors.Terms, embeddings: Floats | None) -> None:
        self._rarities = [vectors.rarities(counts, texts) for counts in terms.compared()]
        self._holders = vectors.holders(sum(terms.phrases), texts.owner).astype(np.uint32)
        self._centre = 0 if embeddings is None else embeddings.mean(axis=0)

    def read(
        self, texts: Texts, embeddings: Floats | None, own_terms: vectors.Terms | None = None
    ) -> Reading:
        """`own_terms` are given for the training texts, which must not count as each one's peer."""
        terms, itself = own_terms or vectors.count_terms(texts), int(own_terms is not None)
        views = list(map(vectors.tf_idf, terms.compared(), self._rarities))
        if embeddings is not None:
            views.append(normalize(embeddings - self._centre))
        fresh = [novelty(own, texts, self._holders[own.indices] - itself) for own in terms.phrases]
        return Reading(
            texts,
            surface.measures(texts.sentences),
            np.hstack(fresh),
            terms.wording(),
            views,
            [Likeness(texts, view) for view in views],
        )


def learn_to_read(texts: Texts, embeddings: Floats | None) -> tuple[Reader, Reading]:
    terms = vectors.count_terms(texts)
    reader = Reader(texts, terms, embeddings)
    return reader, reader.read(texts, embeddings, terms)
