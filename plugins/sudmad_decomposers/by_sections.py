"""The simplest use of a book's structure."""

from dataclasses import replace

import numpy as np

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_decomposers.shared.rehearsal import Rehearsed


class BySections(Rehearsed):
    """Groups whole sections with another method, so that authors change only between them."""

    name = "by-sections"
    estimates_count = True

    method: str = "style-hmm"
    """The method that groups them. It is given the flat text if there are too few sections."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        owners = problem.documents or problem.sections
        if owners is None or owners[-1] + 1 < max(2, problem.n_authors or 0):
            return sb.decompose(problem.sentences, problem.n_authors, self.method, seed)
        texts = [problem.sentences[start:stop] for start, stop, _ in to_runs(owners)]
        found, rows = sb.cluster(texts, problem.n_authors, self.method, seed), np.array(owners)
        return replace(
            found,
            labels=found.labels[rows],
            confidence=None if found.confidence is None else found.confidence[rows],
            probabilities=None if found.probabilities is None else found.probabilities[rows],
        )
