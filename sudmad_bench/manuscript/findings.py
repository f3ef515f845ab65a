"""A decomposer's answer on a user's files, with what a reader needs in order to judge it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript.attribution import cluster, decompose
from sudmad_bench.manuscript.wording import counted, letter
from sudmad_bench.manuscript.words import DistinctiveWord, distinctive_words, usage_of
from sudmad_bench.model import UNASSIGNED, Decomposition
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.text.account import account_of
from sudmad_bench.text.manuscript import Manuscript
from sudmad_bench.text.tokens import tokenize

MIN_SENTENCES = 10
MIN_WORDS = 30
THIN_EVIDENCE_WORDS = 1000
"""An author who is given fewer words than this draws a warning."""


@dataclass(frozen=True)
class Request:
    """How to attribute. `n_authors` is None where the count is to be estimated."""

    decomposer: Decomposer
    n_authors: int | None
    seed: int

    def __post_init__(self) -> None:
        if self.n_authors is None and not self.decomposer.estimates_count:
            raise InputError(
                f"{self.decomposer.name} cannot estimate the number of authors."
                " Give it, as in --authors 2."
            )

    def apply(self, task: Callable[..., Decomposition], units: Sequence[object]) -> Decomposition:
        try:
            return task(units, self.n_authors, self.decomposer, self.seed)
        except ContractError as error:
            name = self.decomposer.name
            raise InputError(f"{name} is at fault. {error} Try `plugins check {name}`.") from error

    def __str__(self) -> str:
        return f"{label_of(self.decomposer)}, seed {self.seed}"


@dataclass(frozen=True)
class Author:
    """One label's part of the text. A unit is a sentence or, in clustering, a document."""

    label: int
    units: int
    share: float
    words: int
    confidence: float | None
    distinctive: Sequence[DistinctiveWord]


@dataclass(frozen=True)
class Passage:
    """Consecutive sentences with one label. `stop` is exclusive."""

    start: int
    stop: int
    label: int
    confidence: float | None


@dataclass(frozen=True)
class Findings:
    """`result` has a label a sentence of the one manuscript, or a label a manuscript."""

    manuscripts: Sequence[Manuscript]
    request: Request
    result: Decomposition
    passed_over: Sequence[str] = ()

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
        usage = {label: usage_of(self._sentences(units[label])) for label in present}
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
            )
            for label in present
        ]

    @cached_property
    def passages(self) -> list[Passage]:
        return [
            Passage(start, stop, label, self.confidence(slice(start, stop)))
            for start, stop, label in to_runs(self.result.labels)
        ]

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

    @property
    def headline(self) -> str:
        found, asked = self.result.n_authors, self.request.n_authors
        basis = "estimated" if asked is None else "as asked" if found == asked else f"of {asked}"
        size = counted(len(self.result.labels), self.unit)
        return f"{counted(found, 'author')} ({basis}) in {size}"

    @property
    def reading(self) -> str:
        """The format, and how many sections were found."""
        kinds = ", ".join(dict.fromkeys(manuscript.format for manuscript in self.manuscripts))
        if self.by_document:
            return f"Read as {kinds}."
        found = len(self.manuscripts[0].titles)
        return f"Read as {kinds}, {f'in {found:,} sections' if found > 1 else 'with no sections'}."

    @cached_property
    def notices(self) -> list[str]:
        """What was left out, guessed or passed over."""
        notices = account_of(self.manuscripts, self.passed_over)
        if not self.by_document and (running := self.manuscripts[0].running):
            whole = counted(len(running.sentences), "whole sentence")
            notices.append(f"The lines run on, so they were judged as {whole}.")
        return notices

    @cached_property
    def warnings(self) -> list[str]:
        """The decomposer's own, and those that hold whichever decomposer was used."""
        notes = list(self.result.warnings)
        thin = [
            letter(author.label)
            for author in self.authors
            if author.label != UNASSIGNED and author.words < THIN_EVIDENCE_WORDS
        ]
        if thin:
            who = f"{len(thin)} authors have" if thin[1:] else f"Author {thin[0]} has"
            notes.append(
                f"{who} fewer than {THIN_EVIDENCE_WORDS:,} words. So short a text is weak"
                " evidence of style."
            )
        return notes

    @property
    def caveat(self) -> str:
        """What holds of every result, said wherever one is shown."""
        if self.result.n_authors == 1 and self.request.n_authors != 1:
            return (
                "No split stood out, which does not prove that there is one author: two may write"
                " alike."
            )
        text = "A change of style can also be a change of genre, subject or date."
        if self.result.confidence is None:
            return f"{text} {self.request.decomposer.name} does not say how confident it is."
        return f"{text} Confidence is the method’s own estimate."

    def _sentences(self, units: Iterable[int]) -> list[str]:
        if self.by_document:
            return [sentence for unit in units for sentence in self.manuscripts[unit].sentences]
        return [self.manuscripts[0].sentences[unit] for unit in units]


def attribute_sentences(manuscript: Manuscript, request: Request) -> Findings:
    sentences, source = manuscript.sentences, manuscript.source
    _require_words(sentences, f"{source} is")
    if len(sentences) < MIN_SENTENCES:
        raise InputError(
            f"{source} is too short to judge: it has {counted(len(sentences), 'sentence')}, and at"
            f" least {MIN_SENTENCES} are needed. Give a longer text or, if it lacks punctuation,"
            " put a sentence on each line and add --lines."
        )
    running = manuscript.running
    if not running or len(running.sentences) < max(MIN_SENTENCES, request.n_authors or 0):
        whole = replace(manuscript, running=None)
        return Findings(
            [whole], request, _decompose(whole, sentences, range(len(sentences)), request)
        )
    # Methods measure their windows in sentences, and a line of verse is a fraction of one.
    result = _decompose(manuscript, running.sentences, running.first_lines, request)
    owners = list(running.owners)
    by_line = replace(
        result,
        labels=result.labels[owners],
        confidence=None if result.confidence is None else result.confidence[owners],
        probabilities=None if result.probabilities is None else result.probabilities[owners],
    )
    return Findings([manuscript], request, by_line)


def _decompose(
    manuscript: Manuscript, sentences: Sequence[str], rows: Sequence[int], request: Request
) -> Decomposition:
    """`rows` says where in the manuscript each of the sentences starts."""
    sections = [manuscript.sections[row] for row in rows] if manuscript.titles[1:] else None
    paragraphs = [manuscript.paragraphs[row] for row in rows]
    return request.apply(partial(decompose, sections=sections, paragraphs=paragraphs), sentences)


def attribute_documents(
    manuscripts: Sequence[Manuscript], request: Request, passed_over: Sequence[str] = ()
) -> Findings:
    if len(manuscripts) < 2:
        raise InputError(
            f"There is only one document, {manuscripts[0].source}. Give two or more to group,"
            " or use `decompose` to divide one."
        )
    texts = [(manuscript.running or manuscript).sentences for manuscript in manuscripts]
    _require_words(chain.from_iterable(texts), "The documents are")
    return Findings(manuscripts, request, request.apply(cluster, texts), passed_over)


def _require_words(sentences: Iterable[str], subject: str) -> None:
    found = len(list(islice(chain.from_iterable(map(tokenize, sentences)), MIN_WORDS)))
    if found < MIN_WORDS:
        raise InputError(
            f"{subject} too short to judge: {counted(found, 'word')} in all, where at least"
            f" {MIN_WORDS} are needed. Give more text."
        )
