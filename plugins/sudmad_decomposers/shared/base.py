"""The types of parameters and arrays that methods share, and a base class that warms up."""

import contextlib
import random
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import NDArray

import sudmad_bench as sb

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Count = Annotated[int, Ge(1)]
Share = Annotated[float, Gt(0), Le(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]


class WarmedUpDecomposer(sb.Decomposer):
    """A method that imports and compiles before it is timed, by labelling a small made-up text."""

    def warm_up(self) -> None:
        rng = random.Random(0)
        words = ["the", "of", "and", "to", "in", "it", "was", "he", "she", "with", "not", "but"]
        documents = tuple(number // 20 for number in range(120))
        vocabularies = (words[:8], words[4:])
        sentences = tuple(" ".join(rng.choices(vocabularies[n % 2], k=8)) + "." for n in documents)
        lemmas = {"lemmas": tuple(("1602", "8581")[n % 2] for n in documents)}
        for boundaries in (None, documents):
            with contextlib.suppress(sb.InputError):
                self.decompose(sb.Problem(sentences, 2, boundaries, lemmas), 0)
