"""The sentences or documents of which the method is least sure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript.result import Attribution, Passage
from sudmad_bench.model import UNASSIGNED

CONFIDENT = 0.9
"""A sentence or document with less confidence than this is doubtful."""
SUPPORTED = 0.7
"""A document with less support than this is doubtful."""
_FEW, _NOTICEABLE = 10, 0.02


@dataclass(frozen=True)
class Doubts:
    """The units that a page marks as doubtful.

    `doubtful` counts those under `CONFIDENT`, and `marked` those under `limit`. `stretches` are
    runs of marked units by one author, each with its lowest confidence.
    """

    stretches: Sequence[Passage] = ()
    doubtful: int = 0
    marked: int = 0
    limit: float = CONFIDENT

    def marks(self, confidence: float) -> bool:
        """Say whether a unit of this confidence is marked."""
        return confidence < self.limit


def find_doubts(findings: Attribution) -> Doubts:
    """Find the units under `CONFIDENT` or, if they are very many, the least sure of them."""
    labels, confidence = findings.result.labels, findings.result.confidence
    if confidence is None or not findings.rated:
        return Doubts()
    confidence = np.where(labels == UNASSIGNED, 1, confidence)
    doubtful, limit = int((confidence < CONFIDENT).sum()), CONFIDENT
    if doubtful > max(_FEW, len(labels) / 4):
        # Marks on so much of the text would hide the worst, so keep them for the lowest tenth,
        # and for those of it that stand out.
        tenth = np.sort(confidence)[len(labels) // 10]
        limit = float(min(tenth, np.median(confidence) - _NOTICEABLE, CONFIDENT))
    marked = confidence < limit
    stretches = [
        Passage(start, stop, label, float(confidence[start:stop].min()))
        for start, stop, label in to_runs(np.where(marked, labels, UNASSIGNED))
        if label != UNASSIGNED
    ]
    return Doubts(stretches, doubtful, int(marked.sum()), limit)
