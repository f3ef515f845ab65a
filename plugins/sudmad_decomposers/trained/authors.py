"""The model of `trained-authors`: which of the training set's authors wrote each sentence.

Linear models score a sentence by itself. Trees then see those scores for its neighbours too, and
how it is joined to them.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import sudmad_bench as sb
from sudmad_bench.model import Labels
from sudmad_decomposers.trained import learners
from sudmad_decomposers.trained.features import TextFeatures, fit_extractor, surface_contrast
from sudmad_decomposers.trained.learners import FoldEnsemble, PaddedClassifier, folds_of, table
from sudmad_decomposers.trained.texts import REACH, Floats, JoinedTexts, Vectors

MAX_AUTHORS = 30
_FEWEST_TEXTS = 50


class AuthorModel:
    """Linear models and two passes of trees over the sentences, trained on construction."""

    def __init__(
        self, examples: Sequence[sb.Example], embeddings: Floats | None, n_trees: int, seed: int
    ) -> None:
        self.names = tuple(sorted({name for example in examples for name in example.names}))
        if not (all(e.names for e in examples) and 2 <= len(self.names) <= MAX_AUTHORS):
            raise sb.Unsupported(
                f"The training set must name its authors, and have from 2 to {MAX_AUTHORS}."
                " For anonymous problems such as PAN's, use trained-changes."
            )
        texts, count = JoinedTexts([example.problem for example in examples]), len(self.names)
        targets = np.concatenate([np.searchsorted(self.names, e.names)[e.labels] for e in examples])
        self.extractor, features = fit_extractor(texts, embeddings)
        self._linear = [
            FoldEnsemble(learners.linear(rows, 1, seed), rows, targets, count, folds_of(texts, 5))
            for rows in _sentence_alone(features)
        ]
        self._shares = _AuthorShares(features, np.eye(count)[targets])
        first = _in_context(
            features, [each.held_out for each in self._linear], self._shares.held_out
        )
        quick = learners.trees(1 + n_trees // 3, len(texts), seed)
        self._first = FoldEnsemble(quick, first, targets, count, folds_of(texts, 3))
        second = table(first, *_neighbours(texts, self._first.held_out))
        careful = learners.trees_and_network(n_trees, len(texts), seed)
        self._second = PaddedClassifier(careful, second, targets, count)
        self.offsets = _kappa_offsets(self._first.held_out, targets)

    def probabilities(self, features: TextFeatures) -> Floats:
        """Return each sentence's probability for each of `names`."""
        pairs = zip(self._linear, _sentence_alone(features), strict=True)
        first = _in_context(
            features, [scorer(rows) for scorer, rows in pairs], self._shares(features)
        )
        return self._second(table(first, *_neighbours(features.texts, self._first(first))))


class _AuthorShares:
    """Each author's share of a text, guessed from the wording of all of it."""

    def __init__(self, features: TextFeatures, by_whom: Floats) -> None:
        rows, shares = self._rows(features), features.texts.means @ by_whom
        self._ridge = Ridge(0.3, tol=0.01).fit(rows, shares)
        self.held_out = np.zeros_like(shares)  # A constant, which no classifier will use.
        if len(shares) >= _FEWEST_TEXTS:
            self.held_out = cross_val_predict(self._ridge, rows, shares)

    def __call__(self, features: TextFeatures) -> Floats:
        return self._ridge.predict(self._rows(features))

    def _rows(self, features: TextFeatures) -> Vectors:
        """Return each text's mean wording, scaled to unit length."""
        return normalize(features.texts.means @ features.wording)


def _kappa_offsets(held_out: Floats, targets: Labels) -> Floats:
    """Return what to subtract from each author's probability so as to maximise Cohen's kappa.

    That is (1 - kappa) times the author's share, with kappa found by iteration.
    """
    shares, kappa = np.bincount(targets, minlength=held_out.shape[1]) / len(targets), 0.0
    for _ in range(3):
        chosen = (held_out - (1 - kappa) * shares).argmax(axis=1)
        chance = shares[chosen].mean()
        kappa = max(0.0, (np.mean(chosen == targets) - chance) / (1 - chance))
    return (1 - kappa) * shares


def _sentence_alone(features: TextFeatures) -> list[Vectors]:
    """Return the linear models' inputs: each sentence by itself."""
    return [features.wording, *features.views[1:]]


def _in_context(features: TextFeatures, scores: list[Floats], shares: Floats) -> Floats:
    """Return the first pass's input: each sentence's features beside its neighbours' and text's."""
    texts, own = features.texts, features.surface
    usual = (texts.means @ own)[texts.owner]
    return table(
        *texts.place(),
        shares[texts.owner, 1:],
        own,
        usual,
        *(texts.shifted(features.novelty, by) for by in (-1, 0, 1)),
        own[:, :3] - usual[:, :3],
        *(texts.shifted(own[:, :3], by) for by in (-1, 1)),
        texts.shifted(texts.opens_paragraph, 1),
        *surface_contrast(texts, own, texts.nearness)[1:],
        *(column for similarity in features.similarities for column in similarity.nearby()),
        *(each[:, 1:] for each in scores),
        *_neighbours(texts, np.mean(scores, axis=0)),
    )


def _neighbours(texts: JoinedTexts, scores: Floats) -> list[Floats]:
    """Return the scores of nearby sentences, and their mean over the rest of the text."""
    scores = scores[:, 1:]  # The rest say what the first would.
    weights = texts.nearness
    weights[:, REACH] = 0
    others = np.maximum(1, texts.position + texts.remaining - 1)
    return [
        *(texts.shifted(scores, by) for by in range(-2, 3)),
        *texts.sides(scores, weights),
        *((texts.total(column) - column) / others for column in scores.T),
    ]
