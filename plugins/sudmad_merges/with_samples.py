"""Merges that first set some of each author's text aside, as a sample for naming them."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

import sudmad_bench as sb
from sudmad_bench.model import Indices
from sudmad_bench.text.tokens import random_stretch, word_counts
from sudmad_merges.runs import Uniform
from sudmad_merges.whole import Documents, Natural


class WithSamples(sb.MergeStrategy):
    """A mixin that sets samples aside, and merges the rest as the next base class would."""

    words: Annotated[int, Ge(1)] = 2500
    """The length of a sample. It is shorter where an author has too little to spare."""
    outsiders: Annotated[int, Ge(0)] = 1
    """How many candidates wrote none of the text. They come from the rest of the corpus."""
    candidates: Literal["all", "main"] = "all"
    """Whether every author has a sample, or only the one with the most text."""

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        if corpus.changes_only:
            raise sb.InputError(f"'{corpus.part}' names no authors, so it can have no samples.")
        lengths = word_counts(corpus.sentences)
        samples, kept = {}, np.ones(len(lengths), dtype=bool)
        for author in corpus.authors:
            samples[author], aside = self.set_aside(corpus.documents_by(author), lengths, rng)
            kept[aside] = False
            if not kept[corpus.sentences_by(author)].any() or not len(samples[author]):
                raise sb.InputError(
                    f"The merge '{self.name}' cannot spare a sample of {author}, who has too few"
                    " documents or sentences. Leave that author out."
                )
        if self.candidates == "main":
            sizes = np.bincount(corpus.author_of_sentence[kept], lengths[kept])
            main = corpus.authors[sizes.argmax()]
            samples = {main: samples[main]}
        layout = super().merge(_keeping(corpus, kept), rng)
        order = np.flatnonzero(kept)[layout.order]
        return replace(layout, order=order, samples=samples, outsiders=self.outsiders)

    def set_aside(
        self, documents: list[Indices], lengths: Indices, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        """Return one author's sample, and all their text that is kept out of the merge.

        `documents` has the sentence numbers of each of their documents, and `lengths` the words in
        each sentence of the corpus.
        """
        raise NotImplementedError


class NaturalWithSamples(WithSamples, Natural):
    """As `natural`, with a stretch of each author's part, at most half, taken out as a sample."""

    name = "natural-with-samples"

    def set_aside(
        self, documents: list[Indices], lengths: Indices, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        own = np.concatenate(documents)
        sample = own[random_stretch(lengths[own], min(self.words, lengths[own].sum() // 2), rng)]
        return sample, sample


class UniformWithSamples(WithSamples, Uniform):
    """As `uniform` on one work by each author, with samples drawn evenly from their other works."""

    name = "uniform-with-samples"

    def set_aside(
        self, documents: list[Indices], lengths: Indices, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        others = [documents[at] for at in rng.permutation(len(documents))[1:]]
        pieces: list[Indices] = []
        # The shortest works go first, so that the longer can make up what they lack.
        for done, work in enumerate(sorted(others, key=lambda work: lengths[work].sum())):
            lacking = self.words - sum(lengths[piece].sum() for piece in pieces)
            if lacking > 0:
                share = -(-lacking // (len(others) - done))
                pieces.append(work[random_stretch(lengths[work], share, rng)])
        return _joined(pieces), _joined(others)


class DocumentsWithSamples(WithSamples, Documents):
    """As `documents`, with samples cut from documents, at most half, that are then left out."""

    name = "documents-with-samples"

    def set_aside(
        self, documents: list[Indices], lengths: Indices, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        spare = [documents[at] for at in rng.permutation(len(documents))[: len(documents) // 2]]
        enough = np.cumsum([lengths[work].sum() for work in spare]).searchsorted(self.words)
        aside = _joined(spare[: enough + 1])
        return aside[: lengths[aside].cumsum().searchsorted(self.words) + 1], aside


def _joined(pieces: list[Indices]) -> Indices:
    """Return the pieces, of which there may be none, as one array."""
    return np.concatenate([np.empty(0, dtype=np.int64), *pieces])


def _keeping(corpus: sb.Corpus, kept: np.ndarray) -> sb.Corpus:
    """Return the corpus with only the `kept` sentences, and without its annotations."""
    documents = []
    for number, document in enumerate(corpus.documents):
        own = kept[corpus.document_of_sentence == number]
        if own.any():
            sentences = tuple(s for s, keep in zip(document.sentences, own, strict=True) if keep)
            documents.append(sb.Document(document.author, document.name, sentences))
    return replace(corpus, documents=tuple(documents))
