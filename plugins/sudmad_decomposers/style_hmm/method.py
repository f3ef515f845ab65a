"""The method's declaration."""

from collections.abc import Sequence

import sudmad_bench as sb
from sudmad_decomposers.style_hmm.settings import Settings


class StyleHmm(Settings):
    """Weighs many divisions of a text by style, counts its authors, and labels it with an HMM."""

    name = "style-hmm"
    version = "3"
    estimates_count = True

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.style_hmm.fitted import bundled
        from sudmad_decomposers.style_hmm.steps import decompose

        return decompose(problem, self, bundled())

    def give_reasons(
        self, problem: sb.Problem, answer: sb.Decomposition, passages: Sequence[range], seed: int
    ) -> Sequence[sb.Reason | None]:
        from sudmad_decomposers.style_hmm.reasons import give_reasons

        return give_reasons(problem, answer, passages, self)
