"""One task's part of the page. Its figures are the leaderboard's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.boards import boards
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.ranking import BESIDE, leaderboard
from sudmad_bench.analysis.references import References
from sudmad_bench.analysis.results import Results
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.report.benchmark import charts
from sudmad_bench.report.benchmark.error_charts import ErrorFigures, error_figures
from sudmad_bench.report.benchmark.grids import Duel, HeatMap, duels, heat_map
from sudmad_bench.report.benchmark.strips import Example, examples
from sudmad_bench.report.benchmark.sweeps import sweeps
from sudmad_bench.store.connection import Database

MAX_LISTED = 100
MAX_DRAWN = 16
MAX_SWEEPS = 8


@dataclass(frozen=True)
class Scale:
    """The axis on which the leaderboard draws its intervals."""

    ticks: Sequence[float]

    def percent(self, value: float) -> str:
        """An infinite value stands at the end of the axis."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{100 * np.clip(share, 0, 1):.2f}%"


@dataclass(frozen=True)
class Figures:
    """`drawn` holds the leading rows of the leaderboard, to which the figures keep.

    `examples` are by method, for all that are listed.
    """

    drawn: pd.DataFrame
    scale: Scale
    heat_map: HeatMap
    duels: Sequence[Sequence[Duel | None]]
    score_against_time: Markup | None
    sweeps: Markup | None
    sweeps_left_out: int
    examples: Mapping[str, Sequence[Example]]
    errors: ErrorFigures


@dataclass(frozen=True)
class Section:
    """`listed` is the top of the leaderboard. There are no `figures` if nothing is ranked."""

    title: str
    board: Board
    listed: pd.DataFrame
    methods: int
    figures: Figures | None
    beside: str = BESIDE

    def definition(self, metric: str) -> str | None:
        """None unless the code that made its scores is at hand."""
        code = self.board.code.of(metric)
        return code.description() if code and code.description() != "No description." else None


def sections(
    database: Database,
    references: References,
    rebuilder: Rebuilder,
    results: Results,
    question: Question,
) -> list[Section]:
    tasks = (replace(results, trials=trials) for trials in results.tasks())
    return [_section(database, references, rebuilder, task, question) for task in tasks]


def _section(
    database: Database,
    references: References,
    rebuilder: Rebuilder,
    task: Results,
    question: Question,
) -> Section:
    [board] = boards(task, questions=[question])
    rows = leaderboard(task, references, questions=[question])
    ranked, listed = rows[rows["rank"].notna()], rows.head(MAX_LISTED)
    figures = None
    if len(ranked):
        drawn, found = ranked.head(MAX_DRAWN), sweeps(board, ranked)
        figures = Figures(
            drawn=drawn,
            scale=_scale(listed),
            heat_map=heat_map(task, board, list(rows["method"].head(MAX_DRAWN))),
            duels=duels(board, list(drawn["method"])),
            score_against_time=charts.score_against_time(drawn, board.metric),
            sweeps=charts.sweep_panels(found[:MAX_SWEEPS], board.metric),
            sweeps_left_out=len(found[MAX_SWEEPS:]),
            examples={
                method: examples(database, board, method, with_best=place < MAX_DRAWN)
                for place, method in enumerate(ranked["method"].head(MAX_LISTED))
            },
            errors=error_figures(database, rebuilder, board, ranked),
        )
    return Section(_title(task.trials.iloc[0]), board, listed, len(rows), figures)


def _title(trial: pd.Series) -> str:
    title = "Labelling sentences" if trial["unit"] == "sentences" else "Clustering documents"
    if trial["changes_only"]:
        title = f"Finding changes of author between {trial['unit']}"
    return title + ("" if trial["count_given"] else ", author count withheld")


def _scale(rows: pd.DataFrame) -> Scale:
    values = rows[["mean", "ci_low", "ci_high", "one_author"]].to_numpy(dtype=float)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if high - low < 1e-6:
        low, high = min(low, 0), max(high, 1)
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
    return Scale(np.round(ticks, 12).tolist())
