"""One guest passage in a host's text."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

import sudmad_bench as sb
from sudmad_bench.model import Indices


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
        casts = [
            (host, guest)
            for host in texts
            for guest in texts
            if host is not guest and len(host) >= self.host and len(guest) >= self.guest
        ]
        if not casts:
            raise sb.InputError(
                f"The merge '{self.name}' needs an author with {self.host} sentences and another"
                f" with {self.guest}, but {', '.join(corpus.authors)} have"
                f" {', '.join(str(len(text)) for text in texts)}. Lower `host` or `guest`."
            )
        if len(texts) > 2:
            raise sb.InputError(f"The merge '{self.name}' takes two authors. Add --group-size 2.")
        host, guest = casts[rng.integers(len(casts))]
        around, passage = _stretch(host, self.host, rng), _stretch(guest, self.guest, rng)
        return sb.Layout(np.insert(around, rng.integers(1, self.host), passage))


def _stretch(text: Indices, length: int, rng: np.random.Generator) -> Indices:
    start = rng.integers(len(text) - length + 1)
    return text[start : start + length]
