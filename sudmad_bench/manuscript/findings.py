"""A division, with what a reader must be told in order to judge it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from sudmad_bench.manuscript.division import Division
from sudmad_bench.manuscript.request import Request
from sudmad_bench.manuscript.survival import after_ignoring, after_resampling
from sudmad_bench.manuscript.wording import (
    counted,
    listed,
    sentence_range,
    verdict_words,
)
from sudmad_bench.model import UNASSIGNED, Decomposition
from sudmad_bench.text.account import account_of

THIN_EVIDENCE_WORDS = 1000
"""An author who is given fewer words than this draws a warning."""


@dataclass(frozen=True)
class Findings(Division):
    """Where something was ignored, `unabridged` is the result with nothing ignored."""

    request: Request
    passed_over: Sequence[str] = ()
    unabridged: Decomposition | None = None

    @cached_property
    def rejected(self) -> Division | None:
        """Under an answer of one author, the strongest division, to be shown as rejected."""
        if self.result.rejected is None or Decomposition(self.result.rejected).n_authors < 2:
            return None
        return Division(self.manuscripts, Decomposition(self.result.rejected))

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
        # A method that warns says this in its own words.
        if self.result.verdict == "undecided" and not self.result.warnings:
            text = f"This is the best division found, and it may not be one of authors. {text}"
        if any(self.result.names) and self.request.samples.works:
            text += " A name is the best fit among the candidates given."
        if self.result.confidence is None:
            return f"{text} {self.request.decomposer.name} does not say how confident it is."
        return f"{text} Confidence is the method’s own estimate."
