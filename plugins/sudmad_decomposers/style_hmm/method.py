"""The method's declaration."""

from collections.abc import Sequence

import sudmad_bench as sb
from sudmad_decomposers.style_hmm.settings import Settings


class StyleHmm(Settings):
    """Finds the cleanest split by style, labels sentences with an HMM, and counts the authors."""

    name = "style-hmm"
    version = "2"
    estimates_count = True

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.style_hmm.steps import decompose

        return decompose(problem, seed, self)

    def give_reasons(
        self, problem: sb.Problem, answer: sb.Decomposition, passages: Sequence[range], seed: int
    ) -> Sequence[sb.Reason | None]:
        from sudmad_decomposers.style_hmm.reasons import give_reasons

        return give_reasons(problem, answer, passages, self)
