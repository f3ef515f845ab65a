"""How new a sentence's phrases are: to its own text, and to the training set."""

import numpy as np
from scipy import sparse

from sudmad_decomposers.trained.texts import Floats, Texts


def novelty(counts: sparse.csr_matrix, texts: Texts, elsewhere: np.ndarray) -> Floats:
    """`elsewhere` has, for each of the stored `counts`, how many other texts hold its phrase.

    The columns are the shares of a sentence's phrases that come earlier in its text, that come
    later, and that no other text has; their mean familiarity; and how much it repeats itself.
    """
    distinct = np.diff(counts.indptr)
    sentence = np.repeat(np.arange(len(texts)), distinct)
    in_text = texts.owner[sentence].astype(np.int64) * counts.shape[1] + counts.indices
    order = np.argsort(in_text, kind="stable")
    earlier, later = np.zeros((2, len(order)), dtype=bool)
    earlier[order[1:]] = later[order[:-1]] = np.diff(in_text[order]) == 0
    measures = (earlier, later, elsewhere == 0, np.log1p(elsewhere), counts.data - 1)
    sums = np.column_stack([np.bincount(sentence, each, len(texts)) for each in measures])
    return (sums / np.where(distinct > 0, distinct, np.nan)[:, None]).astype(np.float32)
