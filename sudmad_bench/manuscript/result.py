"""The result on a user's files, with what a reader must be told of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from sudmad_bench.manuscript.division import Alternative, Division
from sudmad_bench.manuscript.inputs import AttributionRequest
from sudmad_bench.manuscript.stability import aligned, strongest_division
from sudmad_bench.manuscript.vocabulary import count_words
from sudmad_bench.manuscript.wording import (
    authors_found,
    certainty,
    count,
    listed,
    sentence_range,
    verdict_words,
)
from sudmad_bench.model import CONFIDENT, UNASSIGNED, Decomposition
from sudmad_bench.text.account import account_of
from sudmad_bench.text.manuscript import Manuscript

THIN_EVIDENCE_WORDS = 1000
"""An author who is given fewer words than this draws a warning."""
_LONG_SENTENCE, _MANY_REPEATS = 60, 5
"""Short sentences, in characters, recur by chance, and a few long ones may be quotations."""


@dataclass(frozen=True)
class Attribution(Division):
    """A division, with the request that led to it and what a reader needs to judge it.

    Where something was ignored, `unabridged` is the result with nothing ignored.
    """

    request: AttributionRequest
    passed_over: Sequence[str] = ()
    unabridged: Decomposition | None = None

    @cached_property
    def alternative(self) -> Alternative | None:
        """Under an answer of one author, the strongest division, if the method gives one."""
        if self.result.n_authors < 2 and (division := strongest_division(self.result)):
            return Alternative(self.manuscripts, division)
        return None

    @property
    def headline(self) -> str:
        """The numbers of authors and of units, in a phrase."""
        found, asked = self.result.n_authors, self.request.n_authors
        size = count(len(self.result.labels), self.unit)
        low, high = self.result.n_authors_range or (found, found)
        if asked is None and low < high:
            return f"{authors_found(self.result)} in {size}"
        basis = "estimated" if asked is None else "as asked" if found == asked else f"of {asked}"
        return f"{count(found, 'author')} ({basis}) in {size}"

    @property
    def verdict(self) -> str:
        """Whether there is more than one author, and how probably, in words. It may be empty."""
        return verdict_words(self.result)

    @cached_property
    def naming(self) -> list[str]:
        """Sentences on which authors no candidate fits, and which candidates were given nothing."""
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
        if self.mostly_alone:
            groups = [a for a in self.authors if a.units > 1 and a.label != UNASSIGNED]
            who = listed([self.called(author.label) for author in groups])
            who = f"Only {who} {'are' if groups[1:] else 'is'}" if groups else "No author is"
            said.append(f"{who} given more than one document.")
        if self.unabridged:
            said += _ignoring_notes(self.result, self.unabridged, self.request.ignore, self.unit)
        if self.result.suspect and self.verdict:
            said.append(
                "This verdict comes from a search of the whole text, which is not told what you"
                " suspect. The suspected passage has a test of its own, and the two can disagree."
            )
        if self.request.stability:
            said.append(_stability_note(self.result, self.unit))
        return said

    @property
    def reading(self) -> str:
        """A sentence on the format, and on how many sections were found."""
        kinds = ", ".join(dict.fromkeys(manuscript.format for manuscript in self.manuscripts))
        if self.by_document:
            return f"Read as {kinds}."
        found = len(self.manuscripts[0].titles)
        return f"Read as {kinds}, {f'in {found:,} sections' if found > 1 else 'with no sections'}."

    @cached_property
    def notices(self) -> list[str]:
        """Sentences on what was left out, guessed or passed over."""
        notices = account_of(self.manuscripts, self.passed_over)
        if not self.by_document and (running := self.manuscripts[0].running):
            whole = count(len(running.sentences), "whole sentence")
            notices.append(f"The lines run on, so they were judged as {whole}.")
        if not self.by_document and self.manuscripts[0].whole:
            notices.append(_skipping_note(self.manuscripts[0].whole, self.manuscripts[0].kept))
        return [*notices, *self._supplied_notices()]

    @cached_property
    def _sample_words(self) -> dict[str, int]:
        """The number of words in each candidate's sample."""
        samples = self.request.samples.writings
        return {name: sum(count_words(w).total() for w in samples[name]) for name in samples}

    def _supplied_notices(self) -> Iterator[str]:
        """Sentences on what the user gave besides the text, as it was understood."""
        samples, background = self.request.samples, self.request.background
        if sizes := self._sample_words:
            yield f"Samples, in words: {'; '.join(f'{n} {w:,}' for n, w in sizes.items())}."
        if works := background.manuscripts:
            writers = count(len(background.works), "writer")
            yield f"Background: {count(len(works), 'work')} by {writers}."
        for kind, texts in (("samples", samples), ("background", background)):
            for notice in account_of(texts.manuscripts, texts.passed_over):
                yield f"In the {kind}: {notice}"
        known = self.request.known or ()
        for name in dict.fromkeys(filter(None, known)):
            yield f"Known to be by {name}: {self.cited([each == name for each in known])}."

    @cached_property
    def warnings(self) -> list[str]:
        """The decomposer's own warnings, and those about too little text."""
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
        sizes = self._sample_words
        if short := [name for name in sizes if sizes[name] < THIN_EVIDENCE_WORDS]:
            notes.append(
                f"There are fewer than {THIN_EVIDENCE_WORDS:,} words of sample for {listed(short)}."
                " So short a sample is weak evidence for or against a name. Add more with --sample."
            )
        return [*notes, *self._repeated_samples()]

    def _repeated_samples(self) -> Iterator[str]:
        """A warning for each sample that holds part of the text, as an earlier draft does."""
        for name, works in self.request.samples.writings.items():
            sample = set(chain(*works))
            own = chain.from_iterable((m.running or m).sentences for m in self.manuscripts)
            repeated = sum(len(s) >= _LONG_SENTENCE for s in sample.intersection(own))
            if repeated >= _MANY_REPEATS:
                yield (
                    f"The sample of {name} has {repeated:,} of the text's own sentences, word for"
                    " word. They make the two look alike, whoever wrote them. Take them out of the"
                    " sample, or out of the text with --skip."
                )

    @property
    def caveat(self) -> str:
        """The limits of a result of this kind, to be said wherever one is shown."""
        if self.result.n_authors == 1 and self.request.n_authors != 1:
            if self.result.verdict != "one":
                return "This does not prove that there is one author, since two may write alike."
            if self.by_document:
                return "A short document by another hand, or a close imitation, can go unnoticed."
            text = "A short passage by another hand, or a close imitation, can go unnoticed."
            advice = " If you already suspected a passage, test it with --suspect."
            return text if self.result.suspect else text + advice
        text = "A change of style can also be a change of genre, subject or date."
        if self.result.n_authors > 1 and not (self.request.ignore or self.request.stability):
            text += " To test the division, add --ignore dialogue, --ignore names or --stability."
        # A method that warns says this in its own words.
        if self.result.verdict == "undecided" and not self.result.warnings:
            text = f"This is the best division found, but its parts may have one author. {text}"
        if any(self.result.names) and self.request.samples.works:
            text += " A name is only the best fit among the candidates given with --sample."
        if self.result.confidence is None:
            return f"{text} {self.request.decomposer.name} does not say how confident it is."
        return f"{text} {self.on_confidence}" if self.rated else text

    @property
    def on_confidence(self) -> str:
        """Sentences on what confidence means, and what it takes for granted."""
        return (
            f"Confidence takes the division as real. It is the method’s estimate that a {self.unit}"
            f" has the right author if there really are {self.result.n_authors:,} authors, so it"
            " can be high even when the verdict is in doubt."
        )

    @property
    def doubt(self) -> str:
        """A sentence on how many units are doubtful."""
        found, size = sum(p.stop - p.start for p in self.doubts), len(self.result.labels)
        under = f"a confidence under {certainty(CONFIDENT)}"
        if not found:
            return f"No {self.unit} has {under}."
        return (
            f"{found:,} of the {count(size, self.unit)} {'has' if found == 1 else 'have'} {under}."
        )


def _skipping_note(whole: Manuscript, kept: Sequence[int]) -> str:
    """A sentence on which sentences were skipped, and where they stand."""
    gaps = [(a + 1, b) for a, b in pairwise([-1, *kept, len(whole.sentences)]) if b > a + 1]
    places = (
        f"{sentence_range(start, stop)}"
        f" ({' to '.join(dict.fromkeys((whole.place(start), whole.place(stop - 1))))})"
        for start, stop in gaps
    )
    return f"Skipped: sentences {'; '.join(places)}. The others keep their numbers."


def _stability_note(result: Decomposition, unit: str) -> str:
    """A sentence on how many units kept their author in the reruns."""
    if (stability := result.stability) is None:
        return "Stability was not measured, as there is no division to test."
    firm = np.count_nonzero(stability.support >= stability.level)
    reruns = (
        f"The method was run {stability.runs} more times, each with a random half of the vocabulary"
        f" hidden, and {firm:,} of the {count(len(result.labels), unit)} kept their"
        f" {'author' if result.n_authors > 1 else 'part'} in at least {stability.level:.0%} of"
        " those runs."
    )
    if result.n_authors < 2:
        return (
            f"Only the alternative could be tested. {reruns} The runs were told to divide the text,"
            " so this is no evidence of a second author."
        )
    return f"{reruns} The runs were told the number of authors, so they do not test it."


def _ignoring_notes(
    result: Decomposition, unabridged: Decomposition, kinds: Sequence[str], unit: str
) -> Iterator[str]:
    """Sentences that compare the result with the one on the whole text."""
    ignored, share = listed(kinds), float(result.diagnostics["share_ignored"] or 0)
    if not share:
        yield f"No {listed(kinds, 'or')} could be found to ignore."
        return
    yield f"This result ignores {ignored}: {share:.1%} of the words."
    found = f"With nothing ignored, the method finds {authors_found(unabridged)}"
    if min(result.n_authors, unabridged.n_authors) < 2:
        yield f"{found}."
        return
    labels = unabridged.labels
    same = aligned(result.labels, labels) == labels
    least = min(same[labels == label].mean() for label in np.setdiff1d(labels, [UNASSIGNED]))
    kept = "all" if least == 1 else f"at least {int(100 * least)}%"
    yield f"{found}, each of whom keeps {kept} of their {unit}s here."
