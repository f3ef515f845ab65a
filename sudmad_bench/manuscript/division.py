"""A decomposer's answer on a user's files, as authors and passages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript.wording import (
    author_name,
)
from sudmad_bench.manuscript.words import DistinctiveWord, distinctive_words, usage_of
from sudmad_bench.model import UNASSIGNED, Decomposition, Stability
from sudmad_bench.text.manuscript import Manuscript


@dataclass(frozen=True)
class Author:
    """One label's part of the text. A unit is a sentence or, in clustering, a document."""

    label: int
    units: int
    share: float
    words: int
    confidence: float | None
    distinctive: Sequence[DistinctiveWord]
    name: str | None = None


@dataclass(frozen=True)
class Passage:
    """Consecutive sentences with one label. `stop` is exclusive.

    `support` is the mean of `Stability.support` over it, where stability was measured.
    """

    start: int
    stop: int
    label: int
    confidence: float | None
    support: float | None = None


@dataclass(frozen=True)
class Division:
    """`result` has a label a sentence of the one manuscript, or a label a manuscript."""

    manuscripts: Sequence[Manuscript]
    result: Decomposition

    @property
    def stability(self) -> Stability | None:
        return self.result.stability

    @property
    def by_document(self) -> bool:
        return len(self.manuscripts) > 1

    @property
    def unit(self) -> str:
        return "document" if self.by_document else "sentence"

    @cached_property
    def rated(self) -> bool:
        """Whether confidence is worth showing. With one author it is certainty by default."""
        return self.result.confidence is not None and self.result.n_authors > 1

    @cached_property
    def authors(self) -> list[Author]:
        """In the order of their labels, and then whatever is unassigned."""
        labels = self.result.labels
        present = sorted(np.unique(labels).tolist(), key=lambda label: label == UNASSIGNED)
        units = {label: self.units_of(label) for label in present}
        usage = {label: usage_of(self.sentences_in(units[label])) for label in present}
        everyone: Counter[str] = Counter()
        for label in set(present) - {UNASSIGNED}:
            everyone.update(usage[label].counts)
        return [
            Author(
                label,
                len(units[label]),
                len(units[label]) / len(labels),
                usage[label].counts.total(),
                self.confidence(units[label]),
                distinctive_words(usage[label], everyone, 10) if label != UNASSIGNED else (),
                self.result.name_of(label),
            )
            for label in present
        ]

    @cached_property
    def passages(self) -> list[Passage]:
        return [
            Passage(start, stop, label, self.confidence(span), self.support(span))
            for start, stop, label in to_runs(self.result.labels)
            for span in [slice(start, stop)]
        ]

    def called(self, label: int) -> str:
        """A writer's name or, for want of one, "Author A"."""
        return author_name(label, self.result.name_of(label))

    def support(self, units: int | slice | list[int]) -> float | None:
        return None if self.stability is None else float(self.stability.support[units].mean())

    def longest_passages(self, limit: int) -> list[Passage]:
        """In the text's order."""
        longest = sorted(self.passages, key=lambda passage: passage.start - passage.stop)[:limit]
        return sorted(longest, key=lambda passage: passage.start)

    def units_of(self, label: int) -> list[int]:
        return np.flatnonzero(self.result.labels == label).tolist()

    def confidence(self, units: int | slice | list[int]) -> float | None:
        """The mean over units that share an author, if the decomposer gives any."""
        given = self.result.confidence
        if given is None or not self.rated or self.result.labels[units].max() == UNASSIGNED:
            return None
        return float(given[units].mean())

    def sentences_in(self, units: Iterable[int]) -> list[str]:
        if self.by_document:
            return [sentence for unit in units for sentence in self.manuscripts[unit].sentences]
        return [self.manuscripts[0].sentences[unit] for unit in units]
