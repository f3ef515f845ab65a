"""A decomposer's answer on a user's files, as authors and passages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript.vocabulary import DistinctiveWord, distinctive_words, usage_of
from sudmad_bench.manuscript.wording import author_name, letter, listed, sentence_range
from sudmad_bench.model import UNASSIGNED, Decomposition, Stability
from sudmad_bench.text.manuscript import Manuscript

_MOST_CITED = 8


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
    """A decomposer's answer as authors and passages.

    `result` has a label for each sentence of the one manuscript, or for each of several
    manuscripts.
    """

    manuscripts: Sequence[Manuscript]
    result: Decomposition

    role: ClassVar[str] = "author"
    """The name of what a label stands for."""

    @property
    def stability(self) -> Stability | None:
        """How the division stood up to resampling, if there is one and that was measured."""
        return self.result.stability if self.result.n_authors > 1 else None

    @property
    def by_document(self) -> bool:
        """Whether whole documents were grouped."""
        return len(self.manuscripts) > 1

    @property
    def unit(self) -> str:
        """The name of what is labelled."""
        return "document" if self.by_document else "sentence"

    @cached_property
    def rated(self) -> bool:
        """Whether confidence is worth showing, which it is not for a single author."""
        return self.result.confidence is not None and self.result.n_authors > 1

    @property
    def mostly_alone(self) -> bool:
        """Whether most documents have an author of their own, so that few groups are to be seen."""
        alone = sum(a.units == 1 for a in self.authors if a.label != UNASSIGNED)
        return self.by_document and 2 * alone > len(self.manuscripts)

    @cached_property
    def authors(self) -> list[Author]:
        """The authors in the order of their labels, and then whatever is unassigned."""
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
        """The runs of units that have one label."""
        return [self.passage(start, stop) for start, stop, _ in to_runs(self.result.labels)]

    @cached_property
    def pieces(self) -> list[Passage]:
        """What is given a reason: each passage or, in clustering, each document."""
        if self.by_document:
            return [self.passage(at, at + 1) for at in range(len(self.manuscripts))]
        return self.passages

    @cached_property
    def doubts(self) -> list[Passage]:
        """The stretches by one author in which every unit is doubtful."""
        return [self.passage(stretch.start, stretch.stop) for stretch in self.result.doubtful]

    def passage(self, start: int, stop: int) -> Passage:
        """Describe some consecutive units that have one label."""
        span, label = slice(start, stop), int(self.result.labels[start])
        return Passage(start, stop, label, self.confidence(span), self.support(span))

    def numbers(self, start: int, stop: int) -> str:
        """Some of the one manuscript's sentences, by the numbers that they have in the whole."""
        book = self.manuscripts[0]
        return sentence_range(book.number(start) - 1, book.number(min(stop, len(book.spans)) - 1))

    def stretches(self, chosen: Sequence[bool]) -> list[tuple[int, int]]:
        """The start and stop of each run of chosen sentences. Skipped text ends a run."""
        kept = self.manuscripts[0].kept or range(len(chosen))
        skipped_before = np.asarray(kept) - np.arange(len(chosen))
        runs = to_runs(np.where(chosen, skipped_before, -1))
        return [(start, stop) for start, stop, value in runs if value >= 0]

    def cited(self, chosen: Sequence[bool]) -> str:
        """The chosen sentences by number and title, so that a mistyped range is noticed."""
        book, places = self.manuscripts[0], []
        for start, stop in self.stretches(chosen):
            titles = " to ".join(dict.fromkeys((book.title(start), book.title(stop - 1))))
            places.append(self.numbers(start, stop) + (f" ({titles})" if titles else ""))
        if more := places[_MOST_CITED + 1 :]:
            places[_MOST_CITED:] = [f"{len(more) + 1:,} more ranges"]
        return f"sentence{'s' * (sum(chosen) > 1)} {listed(places)}"

    def tag(self, label: int) -> str:
        """What stands for a label in a table."""
        return letter(label)

    def called(self, label: int) -> str:
        """A writer's name or, for want of one, "Author A"."""
        return author_name(label, self.result.name_of(label))

    def support(self, units: int | slice | list[int]) -> float | None:
        """The units' mean share of reruns that kept their author, if that was measured."""
        return None if self.stability is None else float(self.stability.support[units].mean())

    def longest_passages(self, limit: int) -> list[Passage]:
        """At most `limit` of the longest passages, in the text's order."""
        longest = sorted(self.passages, key=lambda passage: passage.start - passage.stop)[:limit]
        return sorted(longest, key=lambda passage: passage.start)

    def units_of(self, label: int) -> list[int]:
        """The indices of the units that have a label."""
        return np.flatnonzero(self.result.labels == label).tolist()

    def confidence(self, units: int | slice | list[int]) -> float | None:
        """The mean confidence of units that share an author, if the decomposer gives any."""
        given = self.result.confidence
        if given is None or not self.rated or self.result.labels[units].max() == UNASSIGNED:
            return None
        return float(given[units].mean())

    def sentences_in(self, units: Iterable[int]) -> list[str]:
        """The sentences that some units consist of."""
        if self.by_document:
            return [sentence for unit in units for sentence in self.manuscripts[unit].sentences]
        return [self.manuscripts[0].sentences[unit] for unit in units]


class Alternative(Division):
    """The strongest division of a text left whole. It has numbered parts, and no authors."""

    role = "part"
    note = (
        "The best estimate is one author. This is how the method would divide the text if there"
        " were several. It may merely follow a change of narrator, genre, subject or date."
    )

    def tag(self, label: int) -> str:
        """A part's number."""
        return letter(label) if label == UNASSIGNED else str(label + 1)

    def called(self, label: int) -> str:
        """A name such as "Part 1"."""
        return author_name(label) if label == UNASSIGNED else f"Part {self.tag(label)}"
