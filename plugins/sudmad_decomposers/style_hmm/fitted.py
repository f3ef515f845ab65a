"""The weights that benchmarks/style_hmm_fit.py fits, kept in data/fitted.json."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from sudmad_decomposers.shared.base import Floats

FITTED = files("sudmad_decomposers.style_hmm") / "data" / "fitted.json"

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Fitted:
    """For one task: weights for the measures of a division, a pair of groups, and a count.

    `one` and `several` are the log odds of several authors that the reference books received, each
    when left out of the fit.
    """

    division: Weights
    pair: Weights
    count: Weights
    one: Sequence[float] = ()
    several: Sequence[float] = ()


@cache
def bundled(task: str) -> Fitted:
    """`task` is "sentences" or "documents"."""
    return Fitted(**json.loads(FITTED.read_text(encoding="utf-8"))[task])


def weigh(measures: Mapping[str, Floats], weights: Weights) -> Floats:
    return np.sum([weights[name] * values for name, values in measures.items()], axis=0)
