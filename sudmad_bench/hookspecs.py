"""The four hooks. Each returns component classes, and should import nothing heavy."""

from collections.abc import Iterable

import pluggy

from sudmad_bench.components import CorpusLoader, Decomposer, MergeStrategy, Metric
from sudmad_bench.support.places import ENTRY_POINT_GROUP

PROJECT = ENTRY_POINT_GROUP
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def sudmad_corpus_loaders() -> Iterable[type[CorpusLoader]]:
    """Return the plugin's corpus loaders."""
    return ()


@hookspec
def sudmad_merge_strategies() -> Iterable[type[MergeStrategy]]:
    """Return the plugin's merge strategies."""
    return ()


@hookspec
def sudmad_decomposers() -> Iterable[type[Decomposer]]:
    """Return the plugin's decomposers."""
    return ()


@hookspec
def sudmad_metrics() -> Iterable[type[Metric]]:
    """Return the plugin's metrics."""
    return ()
