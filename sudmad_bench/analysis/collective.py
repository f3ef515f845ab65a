"""A score for each problem, from a metric that has only a score for them all."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sudmad_bench.components import CollectiveMetric
from sudmad_bench.plugin.one_file import at_home


def shares_of(metric: CollectiveMetric, tallies: pd.Series) -> pd.Series:
    """Each problem's jackknife pseudo-value, from one method's stored observations.

    Their mean is the score of them all, and their spread is the jackknife's, so intervals and
    paired tests need nothing special. They are NaN if that score is undefined.
    """
    observed: Sequence[Sequence[float]] = [json.loads(tally) for tally in tallies]
    with at_home(metric):
        whole = metric.combine(observed)
        others = [metric.combine([*observed[:n], *observed[n + 1 :]]) for n in range(len(observed))]
    if whole is None:
        return pd.Series(np.nan, tallies.index)
    # Without the only text of its kind there is no score: take that as the worst.
    without = np.array([metric.worst if score is None else score for score in others])
    return pd.Series(whole + (len(without) - 1) * (without.mean() - without), tallies.index)
