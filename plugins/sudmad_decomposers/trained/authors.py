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
from sudmad_decomposers.trained import learners, surface
from sudmad_decomposers.trained.learners import Classifier, Committee, folds_of, table
from sudmad_decomposers.trained.reading import Reading, learn_to_read
from sudmad_decomposers.trained.texts import REACH, Floats, Texts, Vectors

MAX_AUTHORS = 30
_FEWEST_TEXTS = 50


class AuthorModel:
    def __init__(
        self, examples: Sequence[sb.Example], embeddings: Floats | None, n_trees: int, seed: int
    ) -> None:
        self.names = tuple(sorted({name for example in examples for name in example.names}))
        if not (all(e.names for e in examples) and 2 <= len(self.names) <= MAX_AUTHORS):
            raise sb.Unsupported(
                f"The training set must name its authors, and have from 2 to {MAX_AUTHORS}."
                " For anonymous problems such as PAN's, use trained-changes."
            )
        texts, count = Texts([example.problem for example in examples]), len(self.names)
        targets = np.concatenate([np.searchsorted(self.names, e.names)[e.labels] for e in examples])
        self.reader, reading = learn_to_read(texts, embeddings)
        self._linear = [
            Committee(learners.linear(rows, 1, seed), rows, targets, count, folds_of(texts, 5))
            for rows in _sentence_alone(reading)
        ]
        self._shares = _Shares(reading, np.eye(count)[targets])
        first = _in_context(
            reading, [each.held_out for each in self._linear], self._shares.held_out
        )
        quick = learners.trees(1 + n_trees // 3, len(texts), seed)
        self._first = Committee(quick, first, targets, count, folds_of(texts, 3))
        second = table(first, *_neighbours(texts, self._first.held_out))
        careful = learners.trees_and_network(n_trees, len(texts), seed)
        self._second = Classifier(careful, second, targets, count)
        self.handicap = _handicap(self._first.held_out, targets)

    def probabilities(self, reading: Reading) -> Floats:
        """A row a sentence, and a column for each of `names`."""
        pairs = zip(self._linear, _sentence_alone(reading), strict=True)
        first = _in_context(
            reading, [scorer(rows) for scorer, rows in pairs], self._shares(reading)
        )
        return self._second(table(first, *_neighbours(reading.texts, self._first(first))))


class _Shares:
    """Each author's share of a text, guessed from the wording of all of it."""

    def __init__(self, reading: Reading, by_whom: Floats) -> None:
        rows, shares = self._rows(reading), reading.texts.means @ by_whom
        self._ridge = Ridge(0.3, tol=0.01).fit(rows, shares)
        self.held_out = np.zeros_like(shares)  # A constant, which no classifier will use.
        if len(shares) >= _FEWEST_TEXTS:
            self.held_out = cross_val_predict(self._ridge, rows, shares)

    def __call__(self, reading: Reading) -> Floats:
        return self._ridge.predict(self._rows(reading))

    def _rows(self, reading: Reading) -> Vectors:
        return normalize(reading.texts.means @ reading.wording)


def _handicap(held_out: Floats, targets: Labels) -> Floats:
    """Lowering each probability by (1 - kappa) times its author's share maximises kappa."""
    shares, kappa = np.bincount(targets, minlength=held_out.shape[1]) / len(targets), 0.0
    for _ in range(3):
        chosen = (held_out - (1 - kappa) * shares).argmax(axis=1)
        chance = shares[chosen].mean()
        kappa = max(0.0, (np.mean(chosen == targets) - chance) / (1 - chance))
    return (1 - kappa) * shares


def _sentence_alone(reading: Reading) -> list[Vectors]:
    return [reading.wording, *reading.views[1:]]


def _in_context(reading: Reading, scores: list[Floats], shares: Floats) -> Floats:
    texts, own = reading.texts, reading.surface
    usual = (texts.means @ own)[texts.owner]
    return table(
        *texts.place(),
        shares[texts.owner, 1:],
        own,
        usual,
        *(texts.shifted(reading.novelty, by) for by in (-1, 0, 1)),
        own[:, :3] - usual[:, :3],
        *(texts.shifted(own[:, :3], by) for by in (-1, 1)),
        texts.shifted(texts.opens_paragraph, 1),
        *surface.contrast(texts, own, texts.nearness)[1:],
        *(column for likeness in reading.likenesses for column in likeness.nearby()),
        *(each[:, 1:] for each in scores),
        *_neighbours(texts, np.mean(scores, axis=0)),
    )


def _neighbours(texts: Texts, scores: Floats) -> list[Floats]:
    scores = scores[:, 1:]  # The rest say what the first would.
    weights = texts.nearness
    weights[:, REACH] = 0
    others = np.maximum(1, texts.position + texts.remaining - 1)
    return [
        *(texts.shifted(scores, by) for by in range(-2, 3)),
        *texts.sides(scores, weights),
        *((texts.total(column) - column) / others for column in scores.T),
    ]
