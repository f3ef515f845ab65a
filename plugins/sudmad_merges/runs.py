"""Merges that cut the authors' text into runs of sentences, and interleave them.

Runs of uniform length follow Koppel et al. (2011), and exponential ones Giannella (2016).
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

import sudmad_bench as sb
from sudmad_bench.model import Indices

_MAX_DRAWS = 1000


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
    """Return all the streams' sentences, in runs of 1 to `max_run` from streams at random.

    If `alternating`, no stream is picked twice in a row while another has sentences left.
    """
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


class Exponential(sb.MergeStrategy):
    """A fixed number of runs an author, of exponential random length."""

    name = "exponential"
    mean_run: Annotated[float, Ge(1)] = 25.0
    """The mean length of a run, in sentences."""
    runs: Annotated[int, Ge(1)] = 2
    """How many runs each author has."""

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        passages = [iter(self._passages(corpus, author, rng)) for author in corpus.authors]
        turns = _turns(len(passages), self.runs, rng)
        return sb.Layout(np.concatenate([next(passages[author]) for author in turns]))

    def _passages(self, corpus: sb.Corpus, author: str, rng: np.random.Generator) -> list[Indices]:
        """Return consecutive runs of one author's text, from a random offset."""
        sentences = corpus.sentences_by(author)
        if self.runs * self.mean_run <= len(sentences):
            # An unlucky draw is repeated, so that one repetition in many does not stop a run.
            for _ in range(_MAX_DRAWS):
                lengths = np.maximum(np.rint(rng.exponential(self.mean_run, self.runs)), 1)
                ends = lengths.astype(np.int64).cumsum()
                if ends[-1] <= len(sentences):
                    offset = rng.integers(len(sentences) - ends[-1], endpoint=True)
                    return np.split(sentences[offset:], ends)[:-1]
        raise sb.InputError(
            f"{author} has {len(sentences)} sentences, too few for {self.runs} runs of mean length "
            f"{self.mean_run:g}. Lower `mean_run` or `runs`, or leave that author out."
        )


def _turns(n_authors: int, runs: int, rng: np.random.Generator) -> list[int]:
    """Return each author `runs` times, in random order and never twice in a row unless alone."""
    left = np.full(n_authors, runs)
    turns: list[int] = []
    while left.any():
        if 2 * left.max() > left.sum():  # Any other choice would force a repeat later.
            author = int(left.argmax())
        else:
            weights = left.copy()
            weights[turns[-1:]] = 0
            author = int(rng.choice(n_authors, p=weights / weights.sum()))
        turns.append(author)
        left[author] -= 1
    return turns


class Insertion(sb.MergeStrategy):
    """A stretch of one author's text, with one passage by another at a random place inside it."""

    name = "insertion"
    host: Annotated[int, Ge(2)] = 400
    """The host's sentences."""
    guest: Annotated[int, Ge(1)] = 40
    """The guest's sentences."""

    def __post_init__(self) -> None:
        if self.guest >= self.host:
            raise ValueError("the guest must have fewer sentences than the host.")

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        texts = [corpus.sentences_by(author) for author in corpus.authors]
        pairs = [
            (host, guest)
            for host in texts
            for guest in texts
            if host is not guest and len(host) >= self.host and len(guest) >= self.guest
        ]
        if not pairs:
            raise sb.InputError(
                f"The merge '{self.name}' needs an author with {self.host} sentences and another"
                f" with {self.guest}, but {', '.join(corpus.authors)} have"
                f" {', '.join(str(len(text)) for text in texts)}. Lower `host` or `guest`."
            )
        if len(texts) > 2:
            raise sb.InputError(f"The merge '{self.name}' takes two authors. Add --group-size 2.")
        host, guest = pairs[rng.integers(len(pairs))]
        around, passage = _stretch(host, self.host, rng), _stretch(guest, self.guest, rng)
        return sb.Layout(np.insert(around, rng.integers(1, self.host), passage))


def _stretch(text: Indices, length: int, rng: np.random.Generator) -> Indices:
    """Return `length` consecutive sentences from a random place in a text."""
    start = rng.integers(len(text) - length + 1)
    return text[start : start + length]
