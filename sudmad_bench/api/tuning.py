"""Choosing each method's setting on some authors, and testing only that setting on the others."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from sudmad_bench.analysis.board import board_of
from sudmad_bench.analysis.results import TASK, Results, load_results
from sudmad_bench.api.notices import tell
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary
from sudmad_bench.experiment.definition import Experiment
from sudmad_bench.experiment.groups import DEVELOPMENT, divide, shared_authors
from sudmad_bench.experiment.plan import Plan, Planner, Trial, methods_in
from sudmad_bench.experiment.problems import PlannedProblem
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.report.benchmark.summaries import describe_run
from sudmad_bench.report.wording import count, text
from sudmad_bench.store import experiments, frames, reading
from sudmad_bench.store.connection import Connection, Location
from sudmad_bench.store.lifecycle import open_database

_NOT_CHOSEN = "had a setting that tuning no longer chooses"


class _SettingGrid(NamedTuple):
    """The settings of one method that are compared on the problems of one task."""

    task: tuple[Hashable, ...]
    settings: tuple[str, ...]


@dataclass(frozen=True)
class Tuning:
    """The two plans of an experiment that holds authors out.

    `test` has every setting until one is chosen, so that it is checked before any work.
    """

    development: Plan
    test: Plan

    @classmethod
    def planned(cls, experiment: Experiment) -> "Tuning | None":
        """Plan both parts, or return None for an experiment that holds no authors out."""
        if not experiment.hold_out:
            if not experiment.tune_by:
                return None
            raise InputError("--tune-by needs authors to test on. Add, say, --hold-out 0.5.")
        planner = Planner(experiment)
        development, test = map(planner.plan, divide(experiment, planner.corpora))
        metric, labels = experiment.tune_by, [metric.label for metric in test.metrics]
        if metric and metric.casefold() not in map(str.casefold, labels):
            raise InputError(f"{unknown_name('metric', metric, labels)} Add another with --metric.")
        for grid in _grids(test).keys() - _grids(development).keys():
            if len(grid.settings) > 1:
                raise InputError(
                    f"{grid.settings[0]} and its other settings have test problems, but no"
                    " development problem of that kind. Give them more groups of authors."
                )
        return cls(replace(development, name=test.name + DEVELOPMENT), test)

    def describe(self) -> list[str]:
        """Return a line for each part, saying whose text it has."""
        lines = []
        for title, plan in (("Development", self.development), ("Test", self.test)):
            groups = (p.recipe for p, _ in plan.problems)
            parts = {(p.record.corpus, p.record.part) for p, _ in plan.problems if p.record.part}
            names = sorted({name for group in groups for name in group.authors})
            who = count(len(parts), "ready-made problem") if parts else text(", ".join(names))
            lines.append(f"{title} part ({plan.name}): {who}.")
        return lines

    def carry_out(self, db: Location, options: RunOptions) -> tuple[Plan, Summary]:
        """Run the development part, then the best settings on the test part.

        Returns the test's plan as it was run, and its summary.
        """
        with open_database(db, create=True) as database:
            database.read(self._refuse_another_division)
            tried = carry_out(self.development, db, options)
            tell(*describe_run(self.development.name, tried))
            if tried.not_run:
                raise InputError("No setting is chosen until every development trial has run.")
            metric, registry = self.test.experiment.tune_by, self.test.registry
            results = load_results(database, self.development.name, metric, registry)
            chosen = {}
            for grid, slots in _grids(self.development).items():
                chosen[grid], why = _best(grid, results, [tried.trial_ids[s] for s in slots])
                if len(grid.settings) > 1:
                    tell(f"Chose {chosen[grid]} of {len(grid.settings)} settings: {why}.")
            test = _with_only(chosen, self.test)
            summary = carry_out(test, db, options)
            summary.displaced |= database.write(partial(_withdraw_others, plan=test))
        summary.development_failed = not tried.succeeded
        return test, summary

    def _refuse_another_division(self, connection: Connection) -> None:
        """Raise `InputError` if this run would put an author in both stored experiments."""
        sides = []
        for plan in (self.development, self.test):
            groups = {(p.record.corpus, p.record.part, p.record.authors) for p, _ in plan.problems}
            sides.append(groups | reading.groups_in(connection, plan.name))
        if both := shared_authors(*sides):
            raise InputError(
                f"With what {self.test.name} and {self.development.name} hold already,"
                f" {count(len(both), 'author')} would be in both parts. Keep the seed, share and"
                " authors as they were, or use a new --name."
            )


def _grids_on(
    problem: PlannedProblem, methods: Sequence[Configured]
) -> Iterator[tuple[_SettingGrid, list[Configured]]]:
    """Yield each grid that meets a problem, with its settings."""
    by_method = defaultdict(list)
    for method in methods:
        by_method[method.component.name, method.trained_on].append(method)
    task = tuple(getattr(problem.record, column) for column in TASK)
    for own in by_method.values():
        yield _SettingGrid(task, tuple(method.label for method in own)), own


def _grids(plan: Plan) -> dict[_SettingGrid, list[str]]:
    """Return the slots of each grid's trials."""
    found: dict[_SettingGrid, list[str]] = defaultdict(list)
    for problem, methods in plan.problems:
        for grid, own in _grids_on(problem, methods):
            found[grid] += [Trial(problem, method).slot for method in own]
    return found


def _best(grid: _SettingGrid, results: Results, trial_ids: Sequence[int]) -> tuple[str, str]:
    """Return the setting that the leaderboard ranks first, and why. A tie goes to the first."""
    if len(grid.settings) == 1:
        return grid.settings[0], ""
    trials = results.trials[results.trials["trial_id"].isin(trial_ids)]
    if (trials["status"] == "skipped").all():
        return grid.settings[0], "it is the first, and all skipped every development problem"
    board = board_of(results, trials)
    if board.values.empty:
        raise InputError(
            f"'{board.metric}' is undefined on the development problems, so it cannot choose among"
            f" the settings of {trials['decomposer'].iloc[0]}. Name another with --tune-by."
        )
    best = [label for label in grid.settings if board.ranks.get(label) == 1]
    why = f"{board.metric} {board.means[best[0]]:.4f} on"
    why += f" {count(len(board.values), 'development problem')}"
    return best[0], why + f", and the first of {len(best)} that tie" * (len(best) > 1)


def _with_only(chosen: Mapping[_SettingGrid, str], plan: Plan) -> Plan:
    """Return the plan with only the chosen setting of each grid."""
    problems = [
        (
            problem,
            [
                method
                for grid, own in _grids_on(problem, methods)
                for method in own
                if method.label == chosen.get(grid, method.label)
            ],
        )
        for problem, methods in plan.problems
    ]
    return replace(plan, methods=methods_in(problems), problems=problems)


def _withdraw_others(connection: Connection, plan: Plan) -> experiments.Displaced:
    """Take earlier choices out of the experiment. They still count among the settings tried."""
    chosen = defaultdict(set)
    for problem, method in plan.trials():
        task = (getattr(problem.record, column) for column in TASK)
        chosen[method.component.name, method.trained_on, *task].add(method.label)
    held, _ = frames.trial_frame(connection, plan.name)
    rows = held[["trial_id", "method", "decomposer", "trained_on", *TASK]].itertuples(index=False)
    others = {trial for trial, label, *key in rows if label not in chosen.get((*key,), {label})}
    return experiments.displace(connection, plan.name, dict.fromkeys(others, _NOT_CHOSEN))
