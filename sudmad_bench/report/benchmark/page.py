"""Putting the page together: which results share a chapter, and what follows the chapters."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sudmad_bench.analysis import marks, tuned
from sudmad_bench.analysis.boards import boards
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import Results, load_results
from sudmad_bench.components import CollectiveMetric
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.benchmark import appendix, wording
from sudmad_bench.report.benchmark.sections import Section, sections
from sudmad_bench.report.benchmark.summaries import describe_overlap
from sudmad_bench.report.common.output import draft_of
from sudmad_bench.report.common.pages import render_page
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Database, Location
from sudmad_bench.store.lifecycle import open_database

MAX_EXPERIMENTS = 12


@dataclass(frozen=True)
class Chapter:
    """`experiment` is None for all experiments together."""

    experiment: str | None
    notes: Sequence[str]
    sections: Sequence[Section]


def write_report(
    path: Path,
    db: Location,
    registry: Registry,
    experiment: str | None,
    metric: str | None,
    question: Question = Question.NEW_AUTHORS,
    without: Sequence[str] = (),
) -> None:
    with open_database(db) as database, draft_of(path, (".html", ".htm"), database) as draft:
        page = _render(database, registry, experiment, metric, question, without)
        draft.write_text(page, encoding="utf-8", errors="replace")


def _render(
    database: Database,
    registry: Registry,
    experiment: str | None,
    metric: str | None,
    question: Question,
    without: Sequence[str],
) -> str:
    results = load_results(database, experiment, metric, registry).without(without)
    references, rebuilder = References(database), Rebuilder(database, at_hand=registry)
    if results.asked_metric and isinstance(results.code.of(results.asked_metric), CollectiveMetric):
        raise InputError(
            f"'{metric}' has no score for a single problem, so it cannot be charted."
            " Use `leaderboard` for it."
        )
    stored = database.read(frames.experiment_frame).sort_values("last_run", ascending=False)
    names = list(stored["experiment"]) if experiment is None else [experiment]
    scopes: dict[str | None, Results] = {names[0] if len(names) == 1 else None: results}
    without_chapter = []
    if len(names) > 1 and _leaves_trials_out(results):
        apart = {
            name: load_results(database, name, metric, registry) for name in names[:MAX_EXPERIMENTS]
        }
        apart = {
            name: own.without(without)
            for name, own in apart.items()
            if not without or own.trials["method"].isin(results.trials["method"]).any()
        }
        without_chapter = names[MAX_EXPERIMENTS:]
        scopes = scopes if _joins_experiments(results, list(apart.values())) else {}
        scopes.update(apart.items())
    # The name alone: a URL could hold a password, and a path says nothing to other readers.
    source = database.path.name if database.path else database.url.database or "PostgreSQL"
    return render_page(
        "report.html",
        title=names[0] if len(names) == 1 else source,
        source=source,
        trials=results.trials,
        experiments=names,
        without_chapter=without_chapter,
        chapters=[
            Chapter(name, scope.notes, sections(database, references, rebuilder, scope, question))
            for name, scope in scopes.items()
        ],
        causes=appendix.causes(results.trials),
        setups=appendix.setups(database.read(lambda c: frames.run_frame(c, experiment))),
        code=appendix.code_versions(results.trials),
        words=wording,
        marking=marks,
        tuned=tuned,
        describe_overlap=describe_overlap,
    )


def _leaves_trials_out(results: Results) -> bool:
    return sum(len(board.trials) for board in boards(results)) < len(_attempted(results))


def _joins_experiments(together: Results, apart: Sequence[Results]) -> bool:
    """Whether some leaderboard of them all makes a comparison that no single one makes."""
    return any(
        not any(board.trials["trial_id"].isin(_attempted(one)).all() for one in apart)
        for board in boards(together)
    )


def _attempted(results: Results) -> pd.Series:
    return results.trials.loc[results.trials["status"] != "skipped", "trial_id"]
