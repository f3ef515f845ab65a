"""The code of a stored metric, for figures that its stored scores do not give."""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from sudmad_bench.components import CollectiveMetric, Metric
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.dependencies import still_holds
from sudmad_bench.plugin.one_file import at_home
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import expand


class MetricCode:
    """`stored` is indexed by label. With no `registry`, the installed plugins are asked."""

    def __init__(self, stored: pd.DataFrame, registry: Registry | None) -> None:
        self._stored, self._registry = stored, registry
        self.of = cache(self._find)

    def _find(self, label: str) -> Metric | None:
        """None if its plugin is absent, or has been edited since the scores were made."""
        try:
            [present] = expand("metric", label, self._registry or Registry.discover())
        except InputError:
            return None
        version = self._stored.loc[label]
        used = json.loads(version["dependencies"])
        if used.get("declaration", version["source_digest"]) == version["source_digest"]:
            # Revision 0001 kept no dependencies, so only what the metric declares can be compared.
            declared = present.component
            same = (str(declared.version), declared.best, declared.worst) == tuple(
                version[["version", "best", "worst"]]
            )
        else:
            same = still_holds(used, present.facts, present.shipment.folder)
        return present.component if same else None


def shares_of(metric: CollectiveMetric, tallies: pd.Series) -> pd.Series:
    """Each problem's part in one method's collective score; NaN if any trial failed."""
    if tallies.isna().any():
        return pd.Series(np.nan, tallies.index)
    observed: Sequence[Sequence[float]] = [json.loads(tally) for tally in tallies]
    with at_home(metric):
        whole = metric.combine(observed)
        others = [metric.combine([*observed[:n], *observed[n + 1 :]]) for n in range(len(observed))]
    # Without the only text of its kind there is no score: take that as the worst.
    without = np.array([metric.worst if score is None else score for score in others])
    return pd.Series(pseudo_values(np.nan if whole is None else whole, without), tallies.index)


def pseudo_values(whole: float, without: np.ndarray) -> np.ndarray:
    """From a score, and the score without each problem, a value for each problem.

    Their mean is the score and their spread is the jackknife's, so they are tested like any others.
    """
    return whole + (len(without) - 1) * (without.mean() - without)
