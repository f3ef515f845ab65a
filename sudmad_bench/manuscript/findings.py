"""A decomposer's answer on a user's files, with what a reader needs in order to judge it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.labels import spread, to_runs
from sudmad_bench.manuscript.attribution import cluster, decompose
from sudmad_bench.manuscript.ignoring import Ignorable
from sudmad_bench.manuscript.stability import stability_of
from sudmad_bench.manuscript.survival import after_ignoring, after_resampling
from sudmad_bench.manuscript.wording import (
    author_name,
    counted,
    listed,
    sentence_range,
    verdict_words,
)
from sudmad_bench.manuscript.words import DistinctiveWord, count_words, distinctive_words, usage_of
from sudmad_bench.manuscript.writings import Shelf
from sudmad_bench.model import UNASSIGNED, Decomposition, Stability
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.plugin.known import impose_known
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
    """How to attribute. `n_authors` is None where the count is to be estimated.

    `known` has a name or None for each sentence of the manuscript.
    """

    decomposer: Decomposer
    n_authors: int | None
    seed: int
    samples: Shelf = field(default_factory=Shelf)
    background: Shelf = field(default_factory=Shelf)
    known: Sequence[str | None] | None = None
    ignore: Sequence[Ignorable] = ()
    stability: bool = False

    def __post_init__(self) -> None:
        if self.n_authors is None and not self.decomposer.estimates_count:
            raise InputError(
                f"{self.decomposer.name} cannot estimate the number of authors."
                " Give it, as in --authors 2."
            )
        for name, works in self.samples.writings.items():
            _require_words(chain.from_iterable(works), f"The sample of {name} is")

    @cached_property
    def sample_words(self) -> dict[str, int]:
        return {
            name: sum(count_words(work).total() for work in works)
            for name, works in self.samples.writings.items()
        }

    def apply(self, task: Callable[..., Decomposition], units: Sequence[object]) -> Decomposition:
        try:
            others = {"samples": self.samples.writings, "background": self.background.writings}
            checks = {"ignore": self.ignore, "stability": self.stability}
            return task(units, self.n_authors, self.decomposer, self.seed, **others, **checks)
        except ContractError as error:
            name = self.decomposer.name
            raise InputError(f"{name} is at fault. {error} Try `plugins check {name}`.") from error

    @property
    def plain(self) -> "Request":
        return replace(self, ignore=(), stability=False)

    def structure(self, manuscript: Manuscript, rows: Sequence[int]) -> dict[str, Any]:
        """What a method is told of sentences that start at these `rows` of the manuscript."""
        sections = [manuscript.sections[row] for row in rows]
        return {
            "sections": sections if manuscript.titles[1:] else None,
            "paragraphs": [manuscript.paragraphs[row] for row in rows],
            "known": self.known and [self.known[row] for row in rows],
        }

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
class Findings:
    """`result` has a label a sentence of the one manuscript, or a label a manuscript.

    Where something was ignored, `unabridged` is the result with nothing ignored.
    """

    manuscripts: Sequence[Manuscript]
    request: Request
    result: Decomposition
    passed_over: Sequence[str] = ()
    unabridged: Decomposition | None = None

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

    @cached_property
    def rejected(self) -> "Findings | None":
        """Under an answer of one author, the strongest division, to be shown as rejected."""
        if self.result.rejected is None or Decomposition(self.result.rejected).n_authors < 2:
            return None
        return Findings(self.manuscripts, self.request, Decomposition(self.result.rejected))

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

    @property
    def headline(self) -> str:
        found, asked = self.result.n_authors, self.request.n_authors
        basis = "estimated" if asked is None else "as asked" if found == asked else f"of {asked}"
        size = counted(len(self.result.labels), self.unit)
        return f"{counted(found, 'author')} ({basis}) in {size}"

    @property
    def verdict(self) -> str:
        """On whether there is more than one author, with its probability. It may be empty."""
        return verdict_words(self.result.verdict, self.result.p_several)

    @cached_property
    def naming(self) -> list[str]:
        """In sentences, which authors no candidate fits and which candidates were given nothing."""
        if not self.result.names or not self.request.samples.works:
            return []
        present = [author for author in self.authors if author.label != UNASSIGNED]
        unnamed = [self.called(author.label) for author in present if author.name is None]
        given = {author.name for author in present}
        absent = [name for name in self.request.samples.works if name not in given]
        return [
            *([f"No candidate fits {listed(unnamed, 'or')}."] if unnamed else []),
            *([f"Nothing is given to {listed(absent, 'or')}."] if absent else []),
        ]

    @property
    def conclusions(self) -> list[str]:
        """What follows the verdict: its grounds, the naming, and how the result stood up."""
        said = [*self.result.grounds, *self.naming]
        if self.unabridged:
            said += after_ignoring(self.result, self.unabridged, self.request.ignore, self.unit)
        if self.request.stability:
            said += after_resampling(self.result, self.unit)
        return said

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
        return [*notices, *self._supplied()]

    def _supplied(self) -> Iterator[str]:
        """What the user gave besides the text, as it was understood."""
        samples, background = self.request.samples, self.request.background
        if sizes := self.request.sample_words:
            yield f"Samples, in words: {'; '.join(f'{n} {w:,}' for n, w in sizes.items())}."
        if works := background.manuscripts:
            writers = counted(len(background.works), "writer")
            yield f"Background: {counted(len(works), 'work')} by {writers}."
        for kind, shelf in (("samples", samples), ("background", background)):
            for notice in account_of(shelf.manuscripts, shelf.passed_over):
                yield f"In the {kind}: {notice}"
        book, start = self.manuscripts[0], 0
        for name, run in groupby(self.request.known or ()):
            stop = start + len(list(run))
            titles = " to ".join(dict.fromkeys((book.title(start), book.title(stop - 1))))
            if name:
                where = f" ({titles})" if titles else ""
                yield f"Known to be by {name}: sentences {sentence_range(start, stop)}{where}."
            start = stop

    @cached_property
    def warnings(self) -> list[str]:
        """The decomposer's own, and those that hold whichever decomposer was used."""
        notes = list(self.result.warnings)
        thin = [
            self.called(author.label)
            for author in self.authors
            if author.label != UNASSIGNED and author.words < THIN_EVIDENCE_WORDS
        ]
        if thin:
            who = f"{len(thin)} authors have" if thin[1:] else f"{thin[0]} has"
            notes.append(
                f"{who} fewer than {THIN_EVIDENCE_WORDS:,} words. So short a text is weak"
                " evidence of style."
            )
        sizes = self.request.sample_words
        if short := [name for name in sizes if sizes[name] < THIN_EVIDENCE_WORDS]:
            notes.append(
                f"There are fewer than {THIN_EVIDENCE_WORDS:,} words of sample for {listed(short)}."
                " So short a sample is weak evidence for or against a name."
            )
        return notes

    @property
    def caveat(self) -> str:
        """What holds of every result, said wherever one is shown."""
        if self.result.n_authors == 1 and self.request.n_authors != 1:
            if self.result.verdict == "one":
                return "A short passage by another hand, or a close imitation, can go unnoticed."
            return (
                "No split stood out, which does not prove that there is one author: two may write"
                " alike."
            )
        text = "A change of style can also be a change of genre, subject or date."
        if self.result.verdict == "undecided":
            text = f"This is the best division found, and it may not be one of authors. {text}"
        if any(self.result.names) and self.request.samples.works:
            text += " A name is the best fit among the candidates given."
        if self.result.confidence is None:
            return f"{text} {self.request.decomposer.name} does not say how confident it is."
        return f"{text} Confidence is the method’s own estimate."

    def sentences_in(self, units: Iterable[int]) -> list[str]:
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
        manuscript = replace(manuscript, running=None)
    return _findings([manuscript], request, partial(_decompose, manuscript))


def _decompose(manuscript: Manuscript, request: Request) -> Decomposition:
    running = manuscript.running
    rows = running.first_lines if running else range(len(manuscript.sentences))
    task = partial(decompose, **request.structure(manuscript, rows))
    # Methods measure their windows in sentences, and a line of verse is a fraction of one.
    result = request.apply(task, (running or manuscript).sentences)
    if not running:
        return result
    by_line = impose_known(spread(result, running.owners), request.known or (), request.n_authors)
    stability = result.stability and stability_of(
        by_line.labels, result.stability.reruns[:, running.owners]
    )
    return replace(by_line, warnings=result.warnings, stability=stability)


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
    return _findings(manuscripts, request, lambda asked: asked.apply(cluster, texts), passed_over)


def _findings(
    manuscripts: Sequence[Manuscript],
    request: Request,
    answer: Callable[[Request], Decomposition],
    passed_over: Sequence[str] = (),
) -> Findings:
    result = answer(request)
    unabridged = answer(request.plain) if request.ignore else None
    return Findings(manuscripts, request, result, passed_over, unabridged)


def _require_words(sentences: Iterable[str], subject: str) -> None:
    found = len(list(islice(chain.from_iterable(map(tokenize, sentences)), MIN_WORDS)))
    if found < MIN_WORDS:
        raise InputError(
            f"{subject} too short to judge: {counted(found, 'word')} in all, where at least"
            f" {MIN_WORDS} are needed. Give more text."
        )
