"""Metrics of whom a method names. They are undefined where a problem has no samples."""

import numpy as np

import sudmad_bench as sb


class NamingAccuracy(sb.AnswerMetric):
    """The share of units given their author's name, or no name if their author has no sample."""

    name = "naming-accuracy"

    def judge(self, truth: sb.Truth, answer: sb.Decomposition) -> float | None:
        if not truth.candidates:
            return None
        due = [author if author in truth.candidates else None for author in truth.authors]
        pairs = zip(truth.labels.tolist(), answer.labels.tolist(), strict=True)
        right = [label != sb.UNASSIGNED and answer.name_of(label) == due[t] for t, label in pairs]
        return float(np.mean(right))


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
