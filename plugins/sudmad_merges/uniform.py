"""Runs of uniform length, as in Koppel et al. (2011) and the papers that follow it."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

import sudmad_bench as sb
from sudmad_bench.model import Indices


class Uniform(sb.MergeStrategy):
    """All the sentences, in runs of uniform random length by authors picked at random."""

    name = "uniform"
    max_run: Annotated[int, Ge(1), Le(10**9)] = 200
    """The most sentences taken in one turn (V). An author may have two turns in a row."""

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        streams = [corpus.sentences_by(author) for author in corpus.authors]
        return _interleave(streams, self.max_run, rng, alternating=False)


class Alternating(sb.MergeStrategy):
    """The papers' merge: all the sentences, in runs of uniform length by authors taking turns."""

    name = "alternating"
    max_run: Annotated[int, Ge(1), Le(10**9)] = 200
    """The most sentences in a run (V). The last is longer if only one author has any left."""

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        streams = [corpus.sentences_by(author) for author in corpus.authors]
        return _interleave(streams, self.max_run, rng, alternating=True)


class Articles(Uniform):
    """A few documents drawn from each author, merged as `uniform` or as `alternating`."""

    name = "articles"
    articles: Annotated[int, Ge(1)] = 10
    """How many documents to draw from each author (n)."""
    alternating: bool = False
    """Whether the authors must take turns, as in the papers."""

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        streams = []
        for author in corpus.authors:
            documents = corpus.documents_by(author)
            if len(documents) < self.articles:
                raise sb.InputError(
                    f"The merge 'articles' draws {self.articles} documents from each author, but "
                    f"{author} has {len(documents)}. Lower `articles`, or leave that author out."
                )
            drawn = rng.choice(len(documents), self.articles, replace=False)
            streams.append(np.concatenate([documents[number] for number in drawn]))
        return _interleave(streams, self.max_run, rng, alternating=self.alternating)


def _interleave(
    streams: Sequence[Indices], max_run: int, rng: np.random.Generator, *, alternating: bool
) -> sb.Layout:
    left, turns = dict(enumerate(streams)), []
    resting = None
    while left:
        eligible = [author for author in left if author != resting] or list(left)
        author = eligible[rng.integers(len(eligible))]
        length = rng.integers(1, max_run, endpoint=True)
        turns.append(left[author][:length])
        left[author] = left[author][length:]
        if not len(left[author]):
            del left[author]
        resting = author if alternating else None
    return sb.Layout(np.concatenate(turns))
