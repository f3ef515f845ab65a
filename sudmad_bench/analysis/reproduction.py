"""Measuring a reproduction: its tables, leaderboards, leading rivals and shortfalls."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from sudmad_bench.analysis import ranking
from sudmad_bench.analysis.caveats import caveat_letters
from sudmad_bench.analysis.cells import CellFinder, Published, TextSet
from sudmad_bench.analysis.comparison import against
from sudmad_bench.analysis.figures import Figure, MeasuredTable, ScoreSource, measure
from sudmad_bench.analysis.layouts import SELECTORS, Contents, Suite, TableLayout
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import Results
from sudmad_bench.experiment.definition import LeaderboardSpec
from sudmad_bench.experiment.groups import dataset_of
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database


class SuiteResults(ScoreSource):
    """The results of one suite's planned trials, whatever else its experiment has gathered."""

    def __init__(self, database: Database, plan: Plan, suite: Suite, question: Question) -> None:
        slots = [trial.slot for trial in plan.trials()]
        ids = database.read(reading.entered_trials, plan.name, slots)
        super().__init__(database, plan.name, plan.registry, question, ids=ids)
        self.plan = plan
        self.suite = suite.model_copy(update={"by": suite.by or tuple(plan.experiment.by)})

    def leaderboard(self) -> pd.DataFrame:
        """Return the suite's leaderboard, split and limited as the suite declares."""
        by, ranked = self.suite.by, self.suite.ranked
        return ranking.leaderboard(self._headline(), by, ranked, self.questions)

    def ahead_of(self, method: str) -> Iterator[dict[str, Any]]:
        """Yield each board's untrained rival with the widest lead, and any other shown to win."""
        results = replace(self._headline().without(["trained"]), named=bool(self.suite.ranked))
        ranked = results.only(self.suite.ranked) if self.suite.ranked else results
        for trials in ranked.tasks(self.suite.by):
            rivals = [name for name in trials["method"].unique() if name != method]
            leads = [
                trials.iloc[0][list(self.suite.by)].to_dict() | row
                for pair, row in against(results, trials, rivals, method, self.questions)
                if pair.ranks[method] > 1
            ]
            leads.sort(key=lambda row: abs(row["difference"]), reverse=True)
            yield from (row for place, row in enumerate(leads) if place == 0 or row["better"])

    def _headline(self) -> Results:
        """Return the results for the experiment's first declared leaderboard, or the usual ones."""
        first = next(iter(self.plan.experiment.leaderboards), LeaderboardSpec())
        results = self.results(next(iter(first.metrics), None))
        return results.within(first.dataset, first.withhold_count)


class Shortfall(NamedTuple):
    """A measured figure that is `gap` points below its published one.

    `within` says whether its interval for these texts reaches that one, or is None if it has none.
    """

    layout: TableLayout
    figure: Figure
    documents: TextSet
    published: Published
    gap: float
    within: bool | None


def measure_tables(contents: Contents, suites: Mapping[str, SuiteResults]) -> list[MeasuredTable]:
    """Measure each declared table for which the suites have trials."""
    finder = planned_cells(contents, {name: suite.plan for name, suite in suites.items()})
    laid_out = [(table, finder.cells(table)) for table in contents.tables]
    return [measure(table, cells, suites) for table, cells in laid_out if cells]


def shortfalls(tables: Iterable[MeasuredTable]) -> list[Shortfall]:
    """List the figures that are below the published ones, each once, with the widest gap first.

    Gaps are at the papers' one decimal, and a published range counts from its lower end.
    """
    found: dict[tuple[TextSet, str], Shortfall] = {}
    for table in tables:
        # A paper's figure is about its own texts, and a wide interval for new authors is no excuse.
        for figure in filter(None, (figure.on_these_texts for figure in table.figures)):
            documents, published = figure.cell.documents, figure.cell.published
            assert documents and published
            target = round(published.low, 1)
            if (gap := round(target - round(100 * figure.value, 1), 1)) > 0:
                within = None if math.isnan(figure.high) else target <= round(100 * figure.high, 1)
                shortfall = Shortfall(table.layout, figure, documents, published, gap, within)
                found.setdefault((documents, figure.cell.method), shortfall)
    return sorted(found.values(), key=lambda shortfall: -shortfall.gap)


def planned_cells(contents: Contents, plans: Mapping[str, Plan]) -> CellFinder:
    """Lay tables out from the plans alone, so that other stored trials cannot change a figure."""
    trials = {name: _planned_trials(plan) for name, plan in plans.items()}
    return CellFinder(contents, trials, next(iter(plans.values())).registry)


def _planned_trials(plan: Plan) -> pd.DataFrame:
    """Return a plan's trials in its order, keyed by slot, as `CellFinder` takes them."""
    caveats = {
        method: caveat_letters(
            {"reconstruction": method.component.reconstruction, "trained_on": method.trained_on}
        )
        for method in plan.methods
    }
    return pd.DataFrame(
        {
            "key": trial.slot,
            "corpus": record.corpus,
            "dataset": dataset_of(record.part),
            "part": record.part,
            "track": record.track,
            "language": record.language,
            "genre": record.genre,
            "authors": record.authors,
            "n_authors": record.n_authors,
            "merge": record.merge_label,
            "merge_strategy": record.merge_strategy,
            "unit": record.unit,
            "changes_only": bool(record.changes_only),
            "count_given": bool(record.count_given),
            "method": trial.method.label,
            "decomposer": trial.method.component.name,
            "trained_on": trial.method.trained_on,
            "marks": caveats[trial.method],
        }
        for trial in plan.trials()
        for record in [trial.problem.record]
    ).astype(dict.fromkeys([*SELECTORS, "authors"], "category"))
