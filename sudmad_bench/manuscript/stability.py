"""How much of a division survives another sample of the words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Boundary:
    """A change of author just before the sentence `at`, which may lie anywhere from just before
    `earliest` to just before `latest`. `support` is the share of reruns that have such a change.
    """

    at: int
    earliest: int
    latest: int
    support: float


@dataclass(frozen=True, eq=False)
class Stability:
    """`support` has, for each unit, the share of the `runs` that give it the same author.

    `boundaries` has one for each passage but the first, and none in clustering. `level` is how
    often their intervals claim to hold the true boundary.
    """

    runs: int
    level: float
    support: NDArray[np.float64]
    boundaries: Sequence[Boundary] = ()
