"""The benchmark report: a section for each task, then the failures and the provenance.

Every figure is the leaderboard's own. Stored text reaches the page only through `redacted`.
"""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from sudmad_bench.analysis.board import Board, boards
from sudmad_bench.analysis.breakdowns import (
    Breakdown,
    ErrorProfile,
    Point,
    Sweep,
    by_corpus,
    error_profile,
    sweeps,
)
from sudmad_bench.analysis.caveats import (
    TUNED_NOTE,
    TUNED_SIGN,
    caveats_in,
    explain_caveats,
    with_caveats,
)
from sudmad_bench.analysis.comparison import wins_ties_losses
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.ranking import beside, leaderboard
from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.revisions import describe_outdated
from sudmad_bench.analysis.tracks import track_named
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import write_value
from sudmad_bench.report import charts, wording
from sudmad_bench.report.benchmark.examples import ShownTrial, examples
from sudmad_bench.report.benchmark.summaries import describe_overlap
from sudmad_bench.report.html import render_page, series_style
from sudmad_bench.report.redaction import redacted
from sudmad_bench.store.connection import Database

MAX_LISTED, MAX_DRAWN, MAX_PROFILED, MAX_SWEEPS = 100, 16, 6, 8
_DARKEST = 0.62
"""Type stays legible on a colour of this opacity."""


@dataclass(frozen=True)
class ScoreAxis:
    """The axis on which the leaderboard draws its intervals."""

    ticks: Sequence[float]

    def percent(self, value: float) -> str:
        """Return a value's place as a CSS percentage. An infinite one stands at the end."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{100 * np.clip(share, 0, 1):.2f}%"


class HeatCell(NamedTuple):
    """A method's mean on one corpus, with its shade."""

    mean: float
    colour: str
    is_best: bool


class HeadToHead(NamedTuple):
    """One method's record against another. It is `ahead` if it is shown to be better."""

    wins: int
    ties: int
    losses: int
    difference: float
    ahead: bool

    @property
    def colour(self) -> str:
        """Blue for more wins and orange for more losses, stronger as the lead grows."""
        lead = (self.wins - self.losses) / (self.wins + self.ties + self.losses)
        return series_style(0 if lead > 0 else 1).translucent(0.7 * _DARKEST * abs(lead))


@dataclass(frozen=True)
class TaskFigures:
    """What is drawn for one task. Most figures keep to the `drawn` methods, which lead.

    `heat` has a column for each part of the `breakdown`, with a cell for each method ranked there.
    """

    drawn: Sequence[str]
    axis: ScoreAxis
    breakdown: Breakdown
    heat_rows: Sequence[str]
    heat: Sequence[Mapping[str, HeatCell]]
    head_to_head: Sequence[Sequence[HeadToHead | None]]
    time_chart: Markup | None
    sweep_chart: Markup | None
    sweeps_left_out: int
    errors: ErrorProfile | None
    error_plots: Sequence[charts.ErrorPlot]
    error_chart: Markup | None
    examples: Sequence[Sequence[ShownTrial]]


@dataclass(frozen=True)
class TaskSection:
    """One task's leaderboard, of which the top is `listed`, and its figures if any is ranked."""

    title: str
    board: Board
    listed: pd.DataFrame
    methods: int
    figures: TaskFigures | None

    def definition(self, metric: str) -> str | None:
        """Return a metric's description, if the code that made its scores is at hand."""
        if self.board.tracks:
            return "The mean of the tracks' scores, which stand beside it."
        code = self.board.results.code_of(metric)
        return code.description() if code and code.description() != "No description." else None


class ReportWriter:
    """Makes the page of one database. `labels` are all its labels, which must stay distinct."""

    def __init__(
        self, database: Database, registry: Registry, question: Question, labels: Collection[str]
    ) -> None:
        self._database, self._question, self._labels = database, question, frozenset(labels)
        self._rebuilder = Rebuilder(database, at_hand=registry)

    def page(
        self,
        trials: pd.DataFrame,
        runs: pd.DataFrame,
        experiments: Sequence[str],
        chapters: Mapping[str | None, Results],
        without_chapter: int,
    ) -> str:
        """Return the HTML. `chapters` are by experiment, with None for all of them together."""
        database = self._database
        # The name alone: a URL could hold a password, and a path is not for other readers.
        source = database.path.name if database.path else database.url.database or "PostgreSQL"
        code = trials.groupby(["decomposer", "version", "source_digest", "marks"], as_index=False)
        return render_page(
            "report.html",
            title=self._shown(experiments[0] if len(experiments) == 1 else source),
            source=source,
            trials=trials,
            experiments=experiments,
            without_chapter=without_chapter,
            chapters=[
                (
                    name,
                    [*own.notes, *describe_outdated(own.trials)],
                    [self._section(own, t) for t in own.tasks()],
                )
                for name, own in chapters.items()
            ],
            causes=_causes(trials, self._labels),
            setups=_setups(runs),
            code=code.agg(trials=("trial_id", "size")),
            words=wording,
            shown=self._shown,
            caveats_in=caveats_in,
            explain_caveats=explain_caveats,
            describe_overlap=describe_overlap,
            tuned_sign=TUNED_SIGN,
            tuned_note=TUNED_NOTE,
            columns_beside=beside,
            track_named=track_named,
            fewest_units=charts.FEWEST_UNITS,
        )

    def _shown(self, text: str, limit: int = 300) -> str:
        """Return stored text as others may read it: without paths, and not too long."""
        return wording.text(redacted(text, self._labels), limit)

    def _legend_entry(self, label: str, marks: str) -> str:
        """Return a method's name for a chart."""
        return with_caveats(self._shown(label, 150), marks)

    def _section(self, results: Results, trials: pd.DataFrame) -> TaskSection:
        """Rank one task's methods, and draw its figures."""
        task = replace(results, trials=trials)
        [board] = boards(task, questions=[self._question])
        rows = leaderboard(task, questions=[self._question])
        figures = self._figures(task, board, rows) if rows["rank"].notna().any() else None
        title = _title(task.trials.iloc[0])
        return TaskSection(title, board, rows.head(MAX_LISTED), len(rows), figures)

    def _figures(self, task: Results, board: Board, rows: pd.DataFrame) -> TaskFigures:
        """Draw everything under a task's leaderboard, whose `rows` rank at least one method."""
        ranked, metric = rows[rows["rank"].notna()], self._shown(board.metric)
        legend = {
            row.method: self._legend_entry(row.method, row.marks) for row in ranked.itertuples()
        }
        methods, breakdown, swept = list(legend), by_corpus(task), sweeps(board, ranked)
        timed = [
            (legend[row.method], [Point(row.seconds, row.mean, row.ci_low, row.ci_high)])
            for row in ranked.head(MAX_DRAWN).itertuples()
            if pd.notna(row.seconds) and math.isfinite(row.mean)
        ]
        somewhere = {method for part in breakdown.parts for method in part.values}  # Ranked or not.
        heat_rows = [method for method in rows["method"].head(MAX_DRAWN) if method in somewhere]
        sweep_plots = list(map(self._sweep_plot, swept[:MAX_SWEEPS]))
        profiled = {method: legend[method] for method in methods[:MAX_PROFILED]}
        errors, error_plots, illustrated = None, [], []
        if not board.tracks:  # Otherwise each track's own section has these.
            errors = error_profile(self._database, self._rebuilder, board, list(profiled))
            error_plots = _error_plots(errors, board.problems["unit"].iloc[0])
            illustrated = methods[:MAX_LISTED]
        return TaskFigures(
            drawn=methods[:MAX_DRAWN],
            axis=_score_axis(rows.head(MAX_LISTED)),
            breakdown=breakdown,
            heat_rows=heat_rows,
            heat=_heat(breakdown.parts, heat_rows),
            head_to_head=_head_to_head(board, methods[:MAX_DRAWN]),
            time_chart=charts.time_chart(timed, metric) if len(timed) > 1 else None,
            sweep_chart=charts.sweep_chart(sweep_plots, metric) if sweep_plots else None,
            sweeps_left_out=len(swept[MAX_SWEEPS:]),
            errors=errors,
            error_plots=error_plots,
            error_chart=charts.error_chart(error_plots, profiled),
            examples=[
                examples(self._database, board, method, self._labels, with_best=place < MAX_DRAWN)
                for place, method in enumerate(illustrated)
            ],
        )

    def _sweep_plot(self, sweep: Sweep) -> charts.Plot:
        """Put a sweep into words. A setting, too, may be a path."""

        def public(point: Point) -> Point:
            written = write_value(point.x)
            shown = redacted(written, self._labels)
            return point if shown == written else point._replace(x=shown.strip('"'))

        series = [
            (self._legend_entry(curve.label, curve.marks), list(map(public, curve.points)))
            for curve in sweep.curves
        ]
        return charts.Plot(self._shown(sweep.component), sweep.parameter, series)


def _title(trial: pd.Series) -> str:
    """Name the task to which a trial belongs."""
    if trial["track"]:
        return wording.task_in_words(trial)
    title = "Labelling sentences" if trial["unit"] == "sentences" else "Clustering documents"
    if trial["changes_only"]:
        title = f"Finding changes of author between {trial['unit']}"
    return title + ("" if trial["count_given"] else ", author count withheld")


def _score_axis(rows: pd.DataFrame) -> ScoreAxis:
    """Choose round ticks that span a leaderboard's finite means, intervals and baseline."""
    values = rows[["mean", "ci_low", "ci_high", "one_author"]].to_numpy(dtype=float)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if high - low < 1e-6:
        low, high = min(low, 0), max(high, 1)
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
    return ScoreAxis(np.round(ticks, 12).tolist())


def _heat(parts: Sequence[Board], methods: Sequence[str]) -> list[dict[str, HeatCell]]:
    """Shade each method's mean on each board, on one scale from the worst shown to the best."""
    shown = [part.merits[part.merits.index.intersection(methods)] for part in parts]
    finite = [merit for merits in shown for merit in merits if math.isfinite(merit)] or [0]
    low, span = min(finite), (max(finite) - min(finite)) or 1

    def cell(part: Board, method: str) -> HeatCell:
        merit = part.merits[method]
        opacity = 0.03 + _DARKEST * min(max((merit - low) / span, 0), 1)
        colour = series_style(0).translucent(opacity)
        return HeatCell(part.means[method], colour, merit == part.merits.max())

    return [{m: cell(part, m) for m in own.index} for part, own in zip(parts, shown, strict=True)]


def _head_to_head(board: Board, methods: Sequence[str]) -> list[list[HeadToHead | None]]:
    """Tabulate row against column, as `compare` counts them, on the leaderboard's problems."""
    table: list[list[HeadToHead | None]] = [[None] * len(methods) for _ in methods]
    for row, a in enumerate(methods):
        for column, b in enumerate(methods[:row]):
            wins, ties, losses = wins_ties_losses(board, a, b)
            difference = float(board.means[a]) - float(board.means[b])
            table[row][column] = HeadToHead(wins, ties, losses, difference, board.beats.loc[a, b])
            table[column][row] = HeadToHead(losses, ties, wins, -difference, board.beats.loc[b, a])
    return table


def _error_plots(errors: ErrorProfile, unit: str) -> list[charts.ErrorPlot]:
    """Name those tables of an error profile that have any row."""
    tables = [
        ("Error by distance", "sentences to the nearest true change", errors.by_distance),
        ("Error by length", f"words in the {unit.removesuffix('s')}", errors.by_length),
        (charts.CALIBRATION, "confidence", errors.by_confidence),
    ]
    return [charts.ErrorPlot(*each) for each in tables if len(each[-1])]


def _causes(trials: pd.DataFrame, labels: Collection[str]) -> pd.DataFrame:
    """Count the trials of each method, status and first line of an error. Skips come last."""
    troubled = trials[(trials["status"] != "ok") | trials["error"].notna()]
    errors = [redacted(e, labels) for e in troubled["error"].fillna("No cause was recorded.")]
    first = {column: (column, "first") for column in ("trial_id", "error", "marks")}
    found = (
        troubled.assign(error=errors, cause=[text.strip().partition("\n")[0] for text in errors])
        .groupby(["method", "status", "cause"], as_index=False)
        .agg(trials=("trial_id", "size"), **first)
    )
    found = found.assign(skipped=found["status"] == "skipped")
    return found.sort_values(["skipped", "trials"], ascending=[True, False], kind="stable")


def _setups(runs: pd.DataFrame) -> list[Any]:
    """Group an experiment's runs that share a definition and a provenance, the latest first."""
    alike = runs.groupby(["experiment", "definition", "provenance"], as_index=False)
    found = alike.agg(runs=("started_at", "size"), last_started=("started_at", "max"))
    found = found.sort_values("last_started", ascending=False, kind="stable").assign(
        definition=found["definition"].map(lambda d: json.dumps(json.loads(d), ensure_ascii=False)),
        provenance=found["provenance"].map(json.loads),
    )
    return list(found.itertuples())
