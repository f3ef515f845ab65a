"""Writing a database's results to a file for others: the HTML report, and exports."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sudmad_bench.analysis.board import boards
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import Results
from sudmad_bench.api.opening import open_results
from sudmad_bench.components import CollectiveMetric
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.benchmark.export import SUFFIXES, write_rows
from sudmad_bench.report.files import draft_of
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Connection, Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.queries import column_types, stream_query, stream_view
from sudmad_bench.store.reading import every_label

MAX_CHAPTERS = 12


def write_report(
    path: Path,
    db: Location,
    registry: Registry,
    experiment: str | None,
    metric: str | None,
    question: Question = Question.NEW_AUTHORS,
    without: Sequence[str] = (),
    reference: bool = False,
) -> None:
    """Write the HTML report of one experiment, or of all."""
    from sudmad_bench.report.benchmark.page import ReportWriter  # An export needs no matplotlib.

    with (
        open_results(db, reference, registry, [experiment], together=True, labels=True) as opened,
        draft_of(path, (".html", ".htm"), opened.database) as draft,
    ):
        database = opened.database
        results = opened.results(experiment, metric, registry).without(without)
        asked = results.asked_metric
        if asked and isinstance(results.code_of(asked), CollectiveMetric):
            raise InputError(
                f"'{metric}' has no score for a single problem, so it cannot be charted."
                " Use `leaderboard` for it."
            )
        stored = database.read(frames.experiment_frame).sort_values("last_run", ascending=False)
        names = list(stored["experiment"]) if experiment is None else [experiment]
        chapters: Mapping[str | None, Results] = {names[0] if len(names) == 1 else None: results}
        left_out = 0
        if len(names) > 1 and _leaves_trials_out(results):
            apart = {n: opened.results(n, metric, registry) for n in names[:MAX_CHAPTERS]}
            chapters, left_out = _chapters(results, apart, without), len(names[MAX_CHAPTERS:])
        runs = database.read(frames.run_frame, experiment)
        runs = runs[runs["started_at"] != ""]  # Reference results were not run here.
        writer = ReportWriter(database, registry, question, database.read(every_label))
        page = writer.page(results.trials, runs, names, chapters, left_out)
        draft.write_text(page, encoding="utf-8", errors="replace")


def export_rows(
    path: Path,
    db: Location,
    view: str | None = None,
    experiment: str | None = None,
    sql: str | None = None,
) -> int:
    """Write a view, by default `results`, or a query's rows, and return how many there were."""
    if sql is not None and (view, experiment) != (None, None):
        raise InputError("--sql cannot go with --view or --experiment. Put those in the query.")

    def write(connection: Connection) -> int:
        """Stream the rows into the draft, within one reading transaction."""
        declared, labels = column_types(connection), every_label(connection)
        with (
            stream_view(connection, str(view or "results"), experiment)
            if sql is None
            else stream_query(connection, sql)
        ) as (columns, rows):
            return write_rows(draft, path.suffix.lower(), columns, rows, declared, labels)

    with open_database(db) as database, draft_of(path, SUFFIXES, database) as draft:
        return database.read(write)


def _leaves_trials_out(results: Results) -> bool:
    """Say whether some attempted trial is on none of these results' leaderboards."""
    ranked = sum(len(board.trials) for board in boards(results) if not board.tracks)
    return ranked < len(_attempted(results))


def _chapters(
    together: Results, apart: Mapping[str, Results], without: Sequence[str]
) -> dict[str | None, Results]:
    """Give each experiment a chapter, after one for them all if that compares something new."""
    kept: dict[str | None, Results] = {
        name: own.without(without)
        for name, own in apart.items()
        if not without or own.trials["method"].isin(together.trials["method"]).any()
    }
    repeats_itself = all(
        any(board.trials["trial_id"].isin(_attempted(own)).all() for own in kept.values())
        for board in boards(together)
    )
    return kept if repeats_itself else {None: together, **kept}


def _attempted(results: Results) -> pd.Series:
    """Return the ids of the trials that were not skipped."""
    return results.trials.loc[results.trials["status"] != "skipped", "trial_id"]
