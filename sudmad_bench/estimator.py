"""Any decomposer as a scikit-learn clusterer."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state

from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.manuscript import pipeline
from sudmad_bench.plugin.configured import DecomposerLike


class AuthorClusterer(ClusterMixin, BaseEstimator):
    """Labels the sentences of one text, or whole documents, by author.

    `decomposer` is anything that `sudmad_bench.decompose` takes, and a whole-number `random_state`
    is its seed. Fitting sets `labels_`, `n_authors_`, `confidence_`, `probabilities_` and
    `warnings_`. There is no `predict`: a decomposer labels only the text that it is given.
    """

    def __init__(
        self,
        decomposer: DecomposerLike | None = None,
        *,
        n_authors: int | None = None,
        unit: Literal["sentences", "documents"] = "sentences",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.decomposer = decomposer
        self.n_authors = n_authors
        self.unit = unit
        self.random_state = random_state

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Label `X`, which holds the sentences in order or the documents. `y` is ignored."""
        tasks: dict[str, Callable[..., Any]] = {
            "sentences": pipeline.decompose,
            "documents": pipeline.cluster,
        }
        if self.unit not in tasks:
            raise unknown_name("unit", str(self.unit), tasks)
        if getattr(X, "ndim", 1) != 1:
            # Iterating over a DataFrame would quietly label its column names.
            raise InputError("X must be one column of texts, such as frame['text'], not a table.")
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        result = tasks[self.unit](X, self.n_authors, self.decomposer, int(seed))
        self.labels_ = result.labels
        self.n_authors_ = result.n_authors
        self.confidence_ = result.confidence
        self.probabilities_ = result.probabilities
        self.warnings_ = result.warnings
        return self
