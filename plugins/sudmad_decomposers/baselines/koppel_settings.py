"""The parameters of `koppel-2011`, which its steps read."""

from typing import Annotated

from annotated_types import Ge, Le

from sudmad_decomposers.baselines.parameters import Count, Share, SynonymMethod


class KoppelSettings(SynonymMethod):
    """The parameters of `koppel-2011`."""

    chunk_length: Count = 30
    """Verses in a unit, where the text marks no chapters."""
    core_similarity: Annotated[float, Ge(0), Le(1)] = 0.5**0.5
    """A core unit's similarity to its own centroid exceeds this (θ1)."""
    core_margin: Annotated[float, Ge(0), Le(1)] = 0.1
    """A core unit is closer to its own centroid than to the other by more than this (θ2)."""
    max_rounds: Annotated[int, Ge(0)] = 20
    """The most rounds of discarding units and synonym sets, and clustering again."""
    min_core_units: Count = 2
    """Discarding stops before a cluster would have fewer units than this."""
    binary_units: bool = True
    """Whether whole documents are classified by which generic words they use, not how often."""
    smoothing_reach: Annotated[int, Ge(0)] = 2
    """A verse's score is averaged with this many on each side; 2 gives weights 1, 2, 3, 2, 1."""
    trusted_share: Share = 0.38
    """The share of verses, the most confident, that keep the SVM's label."""
    assign_all: bool = False
    """Whether to label the verses between two authors and at the ends, which the paper leaves."""
