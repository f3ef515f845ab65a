"""A method that gives each of a book's sections to one author."""

from typing import Any

import sudmad_bench as sb
from sudmad_bench.labels import spread, to_runs
from sudmad_decomposers.shared.base import WarmedUpDecomposer


class BySections(WarmedUpDecomposer):
    """Groups whole sections with another method, so that authors change only between them."""

    name = "by-sections"
    estimates_count = True

    method: str = "style-hmm"
    """The method that groups them. It is given the flat text if there are too few sections."""

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        owners = problem.documents or problem.sections
        given = (problem.n_authors, self.method, seed)
        others: dict[str, Any] = {"samples": problem.samples, "background": problem.background}
        if owners is None or owners[-1] + 1 < max(2, problem.n_authors or 0):
            return sb.decompose(problem.sentences, *given, known=problem.known, **others)
        texts = [problem.sentences[start:stop] for start, stop, _ in to_runs(owners)]
        return spread(sb.cluster(texts, *given, **others), owners)
