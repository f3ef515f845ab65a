"""Unsupervised multi-author document decomposition: methods, benchmark and plugin API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sudmad_bench.support.kernels import guard_cache as _guard_cache

if TYPE_CHECKING:
    from sudmad_bench.api import (
        ablation,
        compare,
        export_problems,
        import_predictions,
        leaderboard,
        problem,
        query,
        rescore,
        run,
        table,
        train,
        trial_sentences,
        wrong_passages,
    )
    from sudmad_bench.api.review import cite, verify
    from sudmad_bench.components import (
        AnswerMetric,
        CollectiveMetric,
        CorpusLoader,
        Decomposer,
        MergeStrategy,
        Metric,
        PooledMetric,
        TrainedDecomposer,
    )
    from sudmad_bench.errors import InputError, Unavailable, Unsupported
    from sudmad_bench.estimator import AuthorClusterer
    from sudmad_bench.experiment.definition import Experiment
    from sudmad_bench.hookspecs import hookimpl
    from sudmad_bench.manuscript.attribution import cluster, decompose
    from sudmad_bench.model import (
        UNASSIGNED,
        Corpus,
        Decomposition,
        Document,
        Example,
        Layout,
        Problem,
        Reason,
        Truth,
    )
    from sudmad_bench.plugin.keeping import loaded
    from sudmad_bench.store.features import cached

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
    "Example",
    "Experiment",
    "InputError",
    "Layout",
    "MergeStrategy",
    "Metric",
    "PooledMetric",
    "Problem",
    "Reason",
    "TrainedDecomposer",
    "Truth",
    "Unavailable",
    "Unsupported",
    "ablation",
    "cached",
    "cite",
    "cluster",
    "compare",
    "decompose",
    "export_problems",
    "hookimpl",
    "import_predictions",
    "leaderboard",
    "loaded",
    "problem",
    "query",
    "rescore",
    "run",
    "table",
    "train",
    "trial_sentences",
    "verify",
    "wrong_passages",
]

# Lightest first: a name is looked up on first use, so that `--help` imports none of them.
_HOMES = (
    "errors",
    "components",
    "hookspecs",
    "model",
    "plugin.keeping",
    "store.features",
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
