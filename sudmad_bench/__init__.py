"""Unsupervised multi-author document decomposition: methods, benchmark and plugin API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sudmad_bench.support.kernels import guard_cache as _guard_cache

if TYPE_CHECKING:
    from sudmad_bench.api import compare, leaderboard, problem, query, rescore, run
    from sudmad_bench.components import (
        AnswerMetric,
        CollectiveMetric,
        CorpusLoader,
        Decomposer,
        MergeStrategy,
        Metric,
        PooledMetric,
    )
    from sudmad_bench.errors import InputError, Unsupported
    from sudmad_bench.estimator import AuthorClusterer
    from sudmad_bench.experiment.definition import Experiment
    from sudmad_bench.hookspecs import hookimpl
    from sudmad_bench.manuscript.attribution import cluster, decompose
    from sudmad_bench.model import (
        UNASSIGNED,
        Corpus,
        Decomposition,
        Document,
        Layout,
        Problem,
        Reason,
        Truth,
    )

__all__ = [
    "UNASSIGNED",
    "AnswerMetric",
    "AuthorClusterer",
    "CollectiveMetric",
    "Corpus",
    "CorpusLoader",
    "Decomposer",
    "Decomposition",
    "Document",
    "Experiment",
    "InputError",
    "Layout",
    "MergeStrategy",
    "Metric",
    "PooledMetric",
    "Problem",
    "Reason",
    "Truth",
    "Unsupported",
    "cluster",
    "compare",
    "decompose",
    "hookimpl",
    "leaderboard",
    "problem",
    "query",
    "rescore",
    "run",
]

# Lightest first: a name is looked up on first use, so that `--help` imports none of them.
_HOMES = (
    "errors",
    "components",
    "hookspecs",
    "model",
    "manuscript.attribution",
    "api",
    "estimator",
)

_guard_cache()


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            module = import_module(f"{__name__}.{home}")
            if hasattr(module, name):
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
