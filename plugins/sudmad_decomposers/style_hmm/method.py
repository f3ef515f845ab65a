"""The method's declaration."""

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
