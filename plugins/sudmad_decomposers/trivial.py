"""Methods that ignore the text. They show what a metric gives for nothing."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels


class OneAuthor(sb.Decomposer):
    """Gives every sentence to the same author."""

    name = "one-author"
    estimates_count = True

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        return np.zeros(len(problem.sentences), dtype=np.int64)


class MiddleCut(sb.Decomposer):
    """Gives the first half of the sentences, or documents, to one author, the rest to another."""

    name = "middle-cut"
    estimates_count = True

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        units = _units(problem)
        return _at_most(2 * units // (units[-1] + 1), problem.n_authors)


class EachAlone(sb.Decomposer):
    """Gives each document, or else each sentence, its own author, while a given count allows."""

    name = "each-alone"
    estimates_count = True

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        return _at_most(_units(problem), problem.n_authors)


class Random(sb.Decomposer):
    """Gives each sentence, or each document where they are known, to an author at random."""

    name = "random"
    estimates_count = True

    max_authors: Annotated[int, Ge(1)] = 5
    """An unknown author count is drawn from 1 to this."""

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        rng = np.random.default_rng(seed)
        n_authors = problem.n_authors or rng.integers(1, self.max_authors, endpoint=True)
        labels = rng.integers(n_authors, size=len(problem.sentences))
        # A vote among random sentences could tie, which would put this baseline below chance.
        return labels if problem.documents is None else labels[list(problem.documents)]


def _units(problem: sb.Problem) -> Indices:
    """Return each sentence's document or, where none are marked, its own number."""
    return np.array(problem.documents or range(len(problem.sentences)), dtype=np.int64)


def _at_most(labels: Labels, n_authors: int | None) -> Labels:
    """Limit the labels to the count, by giving the last author all that would exceed it."""
    return labels if n_authors is None else np.minimum(labels, n_authors - 1)
