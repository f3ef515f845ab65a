"""Unsupervised multi-author document decomposition: methods, benchmark and plugin API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sudmad_bench.api.exchange import export_problems, import_predictions
    from sudmad_bench.api.history import diff, history, restore
    from sudmad_bench.api.results import (
        compare,
        leaderboard,
        problem,
        query,
        trial_sentences,
        wrong_passages,
    )
    from sudmad_bench.api.review import cite, verify
    from sudmad_bench.api.running import rescore, run, train
    from sudmad_bench.api.submissions import build_site, submit
    from sudmad_bench.api.tables import ablation, table
    from sudmad_bench.api.withdrawing import withdraw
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
    from sudmad_bench.manuscript.pipeline import cluster, decompose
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
    from sudmad_bench.store.features import cached, loaded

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
    "build_site",
    "cached",
    "cite",
    "cluster",
    "compare",
    "decompose",
    "diff",
    "export_problems",
    "history",
    "hookimpl",
    "import_predictions",
    "leaderboard",
    "loaded",
    "problem",
    "query",
    "rescore",
    "restore",
    "run",
    "submit",
    "table",
    "train",
    "trial_sentences",
    "verify",
    "withdraw",
    "wrong_passages",
]

# A name is imported on first use, so that `--help` and workers load only what they need.
_HOMES = {
    "api.history": "diff history restore",
    "api.results": "compare leaderboard problem query trial_sentences wrong_passages",
    "api.exchange": "export_problems import_predictions",
    "api.review": "cite verify",
    "api.running": "rescore run train",
    "api.submissions": "build_site submit",
    "api.tables": "ablation table",
    "api.withdrawing": "withdraw",
    "components": "AnswerMetric CollectiveMetric CorpusLoader Decomposer MergeStrategy Metric"
    " PooledMetric TrainedDecomposer",
    "errors": "InputError Unavailable Unsupported",
    "estimator": "AuthorClusterer",
    "experiment.definition": "Experiment",
    "hookspecs": "hookimpl",
    "manuscript.pipeline": "cluster decompose",
    "model": "UNASSIGNED Corpus Decomposition Document Example Layout Problem Reason Truth",
    "store.features": "cached loaded",
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
