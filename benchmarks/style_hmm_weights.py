"""Fitting style-hmm's three small models: for a division, for a pair of groups, and for a count."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from style_hmm_problems import WEIGHTS, Case

from sudmad_bench.model import Labels
from sudmad_decomposers.style_hmm import choosing
from sudmad_decomposers.style_hmm.background import choose_background
from sudmad_decomposers.style_hmm.fitted import Fitted, Weights, weigh
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.study import Measures, Study
from sudmad_decomposers.style_hmm.text import measure

SHARPNESS = 12  # An answer that is 6 points less accurate is worth half as much.
RIDGE = 0.001
# These have too little of a second author, or too little text, to teach what a count looks like.
DIVIDED_ONLY = {"guest passages", "few sentences"}
MERGED_WEIGHT = 1 / 3  # The verdict is for real books, and merges are easier than they are.

Choice = tuple[Measures, np.ndarray]
"""The measures of some alternatives, and how accurate each one is."""


class SearchedCase:
    """A case, searched once. Only the choices among what was found depend on the weights."""

    def __init__(self, case: Case, settings: Settings) -> None:
        self.kind, self.source, self.count = case.kind, case.source, case.count
        text = measure(case.problem, settings)
        background, _ = choose_background({}, text.features, settings.english_background)
        study = self.study = Study(text, max(2, case.count), background, settings)
        self.truth = study.blocks.members @ np.eye(case.count)[case.authors]
        if not study.ordered:
            self.truth /= self.truth.sum(axis=1, keepdims=True)
        reach = choosing.FIRST_REACH if study.ordered else len(study.sizes)
        while reach - choosing.ROOM <= case.count and case.kind not in DIVIDED_ONLY:
            reach *= 2
        self.counts = [count for count in choosing.possible_counts(study) if count <= reach]
        study.search.explore(sorted({*self.counts, max(2, case.count)}))
        study.divisions = cache(study.divisions)
        for name in ("of_divisions", "of_pairs", "of_groups"):
            setattr(study, name, memoised(getattr(study, name)))
        self.accuracy = memoised(self._accuracy)

    def _accuracy(self, labels: Labels) -> float:
        """Score a division: by BCubed F for documents, a guest's F1, or matching accuracy."""
        overlap = np.eye(labels.max() + 1)[labels].T @ self.truth
        found, true = overlap.sum(axis=1), overlap.sum(axis=0)
        if not self.study.ordered:
            precision, recall = (
                (overlap**2 / found[:, None]).sum(),
                (overlap**2 / true.clip(1)).sum(),
            )
            return 2 * precision * recall / (precision + recall) / found.sum()
        rows, columns = linear_sum_assignment(-overlap)
        if self.kind == "guest passages" and len(rows) == 2:
            guest = true.argmin()
            label = rows[columns == guest][0]
            return 2 * overlap[label, guest] / (found[label] + true[guest])
        return overlap[rows, columns].sum() / found.sum()

    def divisions(self) -> Choice:
        """Return the choice among the divisions that have the true count."""
        found = self.study.divisions(self.count)
        return self.study.of_divisions(found), np.array([self.accuracy(row) for row in found])

    def best_pair(self, weights: Weights) -> Measures:
        """Return the measures of the best division in two."""
        found = self.study.divisions(2)
        return self.study.of_pairs(found[weigh(self.study.of_divisions(found), weights).argmax()])

    def levels(self, fitted: Fitted) -> Choice:
        """Return the choice among counts."""
        rankings = [choosing.rank(self.study, count, fitted) for count in self.counts]
        accuracies = [self.accuracy(ranking.divisions[0]) for ranking in rankings]
        return choosing.of_counts(self.study, rankings), np.array(accuracies)


def memoised(function: Callable) -> Callable:
    """Wrap a function of labels so that it computes each result once."""
    answers = {}

    def lookup(labels: Labels) -> object:
        key = np.asarray(labels).tobytes()
        if key not in answers:
            answers[key] = function(labels)
        return answers[key]

    return lookup


def fit(cases: Sequence[SearchedCase]) -> Fitted:
    """Fit the three models to cases that are all of sentences, or all of documents."""
    several = [case for case in cases if case.count > 1]
    division = fit_choice([case.divisions() for case in several], importance(several))
    judged = [case for case in cases if case.kind not in DIVIDED_ONLY]
    pair = fit_pair(judged, [case.best_pair(division) for case in judged])
    counted = [case for case in judged if case.count > 1]
    choices = [case.levels(Fitted(division, pair, {})) for case in counted]
    return Fitted(division, pair, fit_choice(choices, importance(counted)))


def importance(cases: Sequence[SearchedCase]) -> np.ndarray:
    """Return each case's weight, such that each kind has its share in `WEIGHTS`."""
    numbers = Counter(case.kind for case in cases)
    weights = np.array([WEIGHTS[case.kind] / numbers[case.kind] for case in cases])
    return weights / weights.sum()


def fit_choice(choices: Sequence[Choice], weights: np.ndarray) -> Weights:
    """Fit a conditional logit that maximises the log of the expected worth of what it picks."""
    names, widest = list(choices[0][0]), max(len(accuracies) for _, accuracies in choices)
    table = np.zeros((len(choices), widest, len(names)))
    worth, absent = np.zeros(table.shape[:2]), np.full(table.shape[:2], -np.inf)
    for row, (measures, accuracies) in enumerate(choices):
        values, present = np.column_stack(list(measures.values())), slice(len(accuracies))
        table[row, present], absent[row, present] = values - values.mean(axis=0), 0
        worth[row, present] = np.exp(SHARPNESS * (accuracies - accuracies.max()))
    scale = np.sqrt(np.square(table).sum(axis=(0, 1)) / np.isfinite(absent).sum()) + 1e-9
    table /= scale

    def loss(found: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(table @ found + absent, axis=1)
        expected = (chances * worth).sum(axis=1)
        pull = weights[:, None] * chances * (worth / expected[:, None] - 1)
        slope = 2 * RIDGE * found - np.tensordot(pull, table)
        return RIDGE * found @ found - weights @ np.log(expected), slope

    return named(names, minimize(loss, np.zeros(len(names)), jac=True).x / scale)


def fit_pair(cases: Sequence[SearchedCase], pairs: Sequence[Measures]) -> Weights:
    """Fit a logistic regression, in which one author and several are equally likely beforehand."""
    table = np.array([np.concatenate(list(measures.values())) for measures in pairs])
    several = np.array([case.count > 1 for case in cases])
    merged = [case.study.ordered and not case.source.count("/") for case in cases]
    weights = importance(cases) * np.where(several & merged, MERGED_WEIGHT, 1)
    weights /= 2 * np.bincount(several, weights)[several.astype(int)]
    scale = np.where(table.std(axis=0) > 0, table.std(axis=0), 0.1)
    model = LogisticRegression(C=1 / (4 * RIDGE), fit_intercept=False, tol=1e-8, max_iter=1000)
    return named(list(pairs[0]), model.fit(table / scale, several, weights).coef_[0] / scale)


def named(names: Sequence[str], values: np.ndarray) -> Weights:
    """Return the weights by name, rounded."""
    return {name: round(float(value), 3) for name, value in zip(names, values, strict=True)}
