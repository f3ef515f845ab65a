"""Classifiers whose scores on their own training texts can feed another classifier."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sudmad_bench.model import Labels
from sudmad_decomposers.trained.texts import Floats, JoinedTexts, Vectors

IGNORED = -1
"""The target of a row that teaches nothing, such as the gap before a text."""
_PIECE = 200
"""A long text is held out in pieces of this many sentences."""


def linear(rows: Vectors, cost: float, seed: int) -> Any:
    """Return a logistic regression, with the solver that is quickest on such rows."""
    if isinstance(rows, np.ndarray):
        return LogisticRegression(C=cost, tol=1e-3)
    solver = LogisticRegression(C=cost, solver="liblinear", dual=True, tol=0.1, random_state=seed)
    return OneVsRestClassifier(solver)


def trees(count: int, n_rows: int, seed: int) -> Any:
    """Return gradient-boosted trees. More trees take smaller steps towards the same fit."""
    return HistGradientBoostingClassifier(
        max_iter=count,
        learning_rate=min(0.3, 9 / count),
        max_leaf_nodes=16,
        min_samples_leaf=int(np.clip(n_rows // 50, 1, 30)),
        max_features=0.2,
        max_bins=63,
        l2_regularization=5,
        early_stopping=False,
        random_state=seed,
    )


def trees_and_network(count: int, n_rows: int, seed: int) -> Any:
    """Return the mean of boosted trees and a small network, which err in different places."""
    batch = int(np.clip(n_rows // 60, 1, 256))
    network = make_pipeline(
        FunctionTransformer(_signed_root),
        StandardScaler(),
        FunctionTransformer(_clipped),
        MLPClassifier((64,), alpha=batch / 128, batch_size=batch, max_iter=12, random_state=seed),
    )
    members = [("trees", trees(count, n_rows, seed)), ("network", network)]
    return VotingClassifier(members, voting="soft")


def _signed_root(rows: Floats) -> Floats:
    """Return the square root of each value's size, with its sign."""
    return np.sign(rows) * np.sqrt(np.abs(rows))


def _clipped(rows: Floats) -> Floats:
    """Limit z-scores to ±4, and make the missing ones 0."""
    return np.nan_to_num(rows).clip(-4, 4)


def folds_of(texts: JoinedTexts, count: int) -> Labels:
    """Return each sentence's fold, keeping a text, or a piece of a long one, together."""
    piece = min(_PIECE, max(1, len(texts) // count))
    return (np.cumsum(texts.position % piece == 0) - 1) % count


class PaddedClassifier:
    """A fitted classifier that gives every class a column, even one that its examples lacked."""

    def __init__(self, estimator: Any, rows: Vectors, targets: Labels, n_classes: int) -> None:
        self._n_classes, kept = n_classes, np.flatnonzero(targets != IGNORED)
        self._classes, rows = np.unique(targets[kept]), rows[kept]
        self._columns = _informative_columns(rows)
        self._fitted = None
        if len(self._classes) > 1 and len(self._columns):
            # Stopping early is part of the regularisation.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self._fitted = estimator.fit(rows[:, self._columns], targets[kept])

    def __call__(self, rows: Vectors) -> Floats:
        found = np.full((rows.shape[0], self._n_classes), 1e-6)
        known = (
            self._fitted.predict_proba(rows[:, self._columns]) if self._fitted is not None else 1
        )
        found[:, self._classes] += known
        return found / found.sum(axis=1, keepdims=True)


class FoldEnsemble:
    """A classifier for each fold. `held_out` scores each row by the one that never saw it."""

    def __init__(
        self, estimator: Any, rows: Vectors, targets: Labels, n_classes: int, folds: Labels
    ) -> None:
        self._members, self.held_out = [], np.empty((len(targets), n_classes))
        for fold in np.unique(folds):
            own = np.flatnonzero(folds == fold)
            others = np.where(folds == fold, IGNORED, targets)
            self._members.append(PaddedClassifier(clone(estimator), rows, others, n_classes))
            self.held_out[own] = self._members[-1](rows[own])

    def __call__(self, rows: Vectors) -> Floats:
        return np.mean([member(rows) for member in self._members], axis=0)


def table(*columns: NDArray[Any]) -> Floats:
    """Join columns and blocks of columns into one table of 32-bit floats."""
    return np.column_stack([column.astype(np.float32, copy=False) for column in columns])


def _informative_columns(rows: Vectors) -> Labels:
    """Return the dense columns that vary, or the sparse ones that three rows or more use."""
    if not isinstance(rows, np.ndarray):
        return np.flatnonzero(np.bincount(rows.indices) >= 3)
    highest = np.fmax.reduce(rows, axis=0, initial=-np.inf)
    return np.flatnonzero(np.fmin.reduce(rows, axis=0, initial=np.inf) < highest)
