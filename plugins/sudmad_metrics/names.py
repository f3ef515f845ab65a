"""Metrics of whom a method names."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

import sudmad_bench as sb

_NO_ONE = 0


class NamingAccuracy(sb.AnswerMetric):
    """The share of units given their author's name, or no name if their author has no sample."""

    name = "naming-accuracy"

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float | None:
        if not truth.candidates:
            return None
        expected = [author if author in truth.candidates else None for author in truth.authors]
        pairs = zip(truth.labels.tolist(), answer.labels.tolist(), strict=True)
        right = [
            label != sb.UNASSIGNED and answer.name_of(label) == expected[t] for t, label in pairs
        ]
        return float(np.mean(right))


class WronglyNamed(sb.AnswerMetric):
    """The share of units given a name that is not their author's. Lower is better."""

    name = "wrongly-named"
    best = 0.0
    worst = 1.0

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float | None:
        if not truth.candidates:
            return None
        pairs = zip(truth.labels.tolist(), answer.labels.tolist(), strict=True)
        wrong = [answer.name_of(label) not in (None, truth.authors[t]) for t, label in pairs]
        return float(np.mean(wrong))


class OutsiderShare(sb.AnswerMetric):
    """The share of units given to a candidate who wrote none of them. Lower is better."""

    name = "outsider-share"
    best = 0.0
    worst = 1.0

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float | None:
        outsiders = set(truth.candidates) - set(truth.authors)
        if not outsiders:
            return None
        theirs = [label for label, name in enumerate(answer.names) if name in outsiders]
        return float(np.isin(answer.labels, theirs).mean())


class CohenKappa(sb.CollectiveMetric):
    """Agreement on the authors' names over all problems' units, corrected so that chance is 0."""

    name = "cohen-kappa"
    worst = -1.0

    def observe(self, truth: sb.Truth, answer: sb.Decomposition) -> Sequence[float] | None:
        """Return a true author, a predicted one and a count, for each pair that occurs.

        A name is a positive code. In an answer without names, the nth commonest label is -n.
        """
        if truth.changes_only:
            return None
        labels = answer.labels.tolist()
        ranked = [label for label, _ in Counter(labels).most_common() if label != sb.UNASSIGNED]
        predicted = {
            label: _code(answer.name_of(label)) if any(answer.names) else -rank
            for rank, label in enumerate(ranked, 1)
        }
        names = truth.authors or [str(label) for label in range(truth.labels.max() + 1)]
        true = np.array(list(map(_code, names)))[truth.labels].tolist()
        cells = Counter(zip(true, (predicted.get(label, _NO_ONE) for label in labels), strict=True))
        return [number for pair, count in cells.items() for number in (*pair, count)]

    def combine(self, observations: Sequence[Sequence[float]]) -> float | None:
        """Return (p_o - p_e) / (1 - p_e), after Cohen (1960).

        p_o is the share of units with the right name, and p_e the mean true share of the name
        given.
        """
        if not observations:
            return None
        true, predicted, counts = np.concatenate(observations).reshape(-1, 3).T
        authors, author = np.unique(true, return_inverse=True)
        shares = np.bincount(author, counts) / counts.sum()
        if len(authors) < 2:
            return None
        by_size = authors[np.argsort(-shares, kind="stable")]
        ranks = (predicted < 0) & (-predicted <= len(authors))
        predicted[ranks] = by_size[-predicted[ranks].astype(int) - 1]
        nearest = authors.searchsorted(predicted).clip(max=len(authors) - 1)
        by_chance = np.where(authors[nearest] == predicted, shares[nearest], 0)
        # Otherwise withdrawing a wrong name would lower the chance agreement, and so pay.
        by_chance[predicted == _NO_ONE] = shares.max()
        agreement, chance = (
            np.average(each, weights=counts) for each in (true == predicted, by_chance)
        )
        return max(self.worst, round(float((agreement - chance) / (1 - chance)), 12))


def _code(name: str | None) -> int:
    """Return a positive number for a name, whatever its case, or `_NO_ONE` for none."""
    return _NO_ONE if name is None else 1 + zlib.crc32(name.casefold().encode(errors="replace"))
