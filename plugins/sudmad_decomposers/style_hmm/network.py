"""The small neural network that scores alternatives by their statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sudmad_decomposers.shared.base import Floats

Statistics = dict[str, Any]
"""Each statistic's name, and its value for each of several alternatives."""


@dataclass(frozen=True, eq=False)
class Network:
    """f(x) = u · z + v · max(0, W z + b), where z is x standardised and softly bounded.

    The softmax of f over a set of alternatives is their probability. `inputs` names the entries of
    x, and W, b, v and u are `hidden`, `bias`, `output` and `direct`.
    """

    inputs: Sequence[str]
    mean: Floats
    scale: Floats
    hidden: Floats
    bias: Floats
    output: Floats
    direct: Floats

    def score(self, statistics: Statistics) -> Floats:
        """Return f for each alternative."""
        z = standardised(table_of(statistics, self.inputs), self.mean, self.scale)
        return z @ self.direct + np.maximum(0, z @ self.hidden + self.bias) @ self.output


def table_of(statistics: Statistics, names: Sequence[str]) -> Floats:
    """Return a row an alternative and a column a name, with NaN for a statistic that is absent."""
    absent = np.full(len(next(iter(statistics.values()))), np.nan)
    return np.column_stack([statistics.get(name, absent) for name in names])


def standardised(values: Floats, mean: Floats, scale: Floats) -> Floats:
    """Return z-scores that grow logarithmically beyond 2. A statistic that is NaN scores 0."""
    return np.nan_to_num(2 * np.arcsinh((values - mean) / scale / 2))
