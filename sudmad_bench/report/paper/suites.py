"""One suite of a reproduction: its scores, leaderboards and paired tests."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sudmad_bench.analysis import ranking
from sudmad_bench.analysis.comparison import against
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import Results
from sudmad_bench.experiment.definition import Ranking
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.report.paper.contents import Suite
from sudmad_bench.report.paper.measuring import Scores
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database


class SuiteResults(Scores):
    """Only the plan's trials, whatever else its experiment has gathered in other runs."""

    def __init__(self, database: Database, plan: Plan, suite: Suite, question: Question) -> None:
        slots = [trial.slot for trial in plan.trials()]
        ids = database.read(lambda c: reading.entered_trials(c, plan.name, slots))
        super().__init__(database, plan.name, plan.registry, question, ids=ids)
        self.plan = plan
        self.suite = suite.model_copy(update={"by": suite.by or tuple(plan.experiment.by)})

    def leaderboard(self) -> pd.DataFrame:
        by, ranked = self.suite.by, self.suite.ranked
        return ranking.leaderboard(self._headline(), self.references, by, ranked, self.questions)

    def ahead_of(self, method: str) -> Iterator[dict[str, Any]]:
        """On each board, the untrained rival with the widest lead, and any other shown to win."""
        results = self._headline().without(["trained"])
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
        """For the first leaderboard that the experiment declares, or else the usual ones."""
        first = next(iter(self.plan.experiment.leaderboards), Ranking())
        results = self.results(next(iter(first.metrics), None))
        return results.within(first.dataset, first.withhold_count)
