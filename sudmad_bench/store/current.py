"""Which trials belong together: the one rule behind runs, merges and leaderboards.

A trial takes certain things to be so: the text of its corpus, the code of its merge, the problem
that its names stand for, and each file that its method used. These are its claims. Trials belong
together while their claims agree, and where they differ the later run prevails.

An experiment's current trials are its rows in `entries`, and nothing else: the writers in
`experiments.py` apply this rule, so that readers and the `results` view need not.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from sudmad_bench.plugin.dependencies import TRAINING, UNSEEN, WRITTEN
from sudmad_bench.store.rows import select_where_in
from sudmad_bench.store.schema import (
    entries,
    experiment_metrics,
    methods,
    metrics,
    problems,
    runs,
    trials,
)

Claims = dict[tuple[Any, ...], Any]
"""The state of each thing, by its kind and name, such as ("text", corpus)."""
COMPUTED_AGAIN = "had a later computation"
_PROBLEM_NAMES = attrgetter(
    "corpus", "part", "authors", "merge_label", "base_seed", "repetition", "count_given"
)


class Entry(NamedTuple):
    """A trial's place in an experiment, with the run that last asked for it."""

    experiment: str
    slot: str
    trial_id: int
    run_id: int
    problem_id: int
    method_id: int


def run_claims(provenance: str) -> Claims:
    """Return what a run's provenance says of the text of each corpus and each merge's code.

    A corpus that can be loaded in part has a version, which stands for all its text.
    """
    facts = json.loads(provenance)
    # Another Python compiles the same merge to other code.
    python = facts.get("python", "").rpartition(".")[0]
    claims: Claims = {("merge", n, python): code for n, code in facts.get("merges", {}).items()}
    for name, corpus in facts.get("corpora", {}).items():
        claims["text", name] = corpus["checksums"].get("version", corpus["checksums"].get("text"))
    return claims


def problem_claim(problem: Any) -> tuple[tuple[Any, ...], str]:
    """Return a problem's names, and the key of the problem that they stood for."""
    return ("problem", *_PROBLEM_NAMES(problem)), problem.key


def code_claims(decomposer: str, dependencies: str) -> Claims:
    """Return the state of each thing that a method used, except files that it wrote itself."""
    used = ({UNSEEN: ""} | json.loads(dependencies)).items()
    return {("code", decomposer, name): state for name, state in used if state != WRITTEN}


def disagreements(ours: Mapping[Any, Any], theirs: Mapping[Any, Any]) -> list[Any]:
    """Return the names that both sets of claims have, with different states."""
    return [name for name, value in theirs.items() if ours.get(name, value) != value]


def describe(claim: tuple[Any, ...]) -> str:
    """Return the words that say why trials that differ in this claim are left out."""
    match claim:
        case ("text", corpus):
            return f"ran with other text of {corpus}"
        case ("merge", label, _) | ("problem", _, _, _, label, *_):
            return f"ran with other problems from the merge {label}"
        case ("code", _, used) if used.startswith(TRAINING):
            return f"learnt from other text of {used.removeprefix(TRAINING)}"
        case ("code", name, used) if used == UNSEEN:
            return f"ran before an unseen change to {name}"
        case ("code", name, _):
            return f"ran with other code or files of {name}"
        case ("metric", label):
            return f"ran with other code of the metric {label}"
    return COMPUTED_AGAIN


class EntryClaims:
    """The entries of one experiment, or of all, with the claims that they make."""

    def __init__(
        self, connection: sa.Connection, experiment: str | None, but_run: int | None = None
    ) -> None:
        query = (
            sa.select(*entries.c["experiment", "slot", "trial_id", "run_id"])
            .add_columns(trials.c.problem_id, trials.c.method_id)
            .join_from(entries, trials)
            .where(*within(entries, experiment), entries.c.run_id != (but_run or -1))
        )
        self.by_run: dict[int, list[Entry]] = defaultdict(list)
        held = list(map(Entry._make, connection.execute(query)))
        for entry in held:
            self.by_run[entry.run_id].append(entry)
        self.runs = _rows(connection, runs, self.by_run)
        self._problems = {
            number: problem_claim(row)
            for number, row in _rows(connection, problems, {e.problem_id for e in held}).items()
        }
        self._methods = {
            number: code_claims(row.decomposer, row.dependencies)
            for number, row in _rows(connection, methods, {e.method_id for e in held}).items()
        }
        self._everything = experiment is None

    def claims(self) -> Claims:
        """Return all the claims together. Where runs differ, the latest one's stand."""
        found: Claims = dict(self._problems.values())
        for run in reversed(self._in_order()):
            found |= run_claims(run.provenance)
        for used in self._methods.values():
            found |= used
        return found

    def outdated(
        self, prevailing: Claims | None = None, also_made: Mapping[int, Claims] | None = None
    ) -> dict[Entry, str]:
        """Return the entries that disagree with these claims or with a later run, with the causes.

        `also_made` has, by run id, the claims of problems that a run made but no longer holds.
        """
        accepted, found = dict(prevailing or {}), {}
        code_faults: dict[int, list[Any]] = {}
        for run in self._in_order():
            held, claims = self.by_run[run.id], run_claims(run.provenance)
            run_faults = {fault[:2]: fault for fault in disagreements(accepted, claims)}
            # If a merge has made one problem differently, its others are suspect too.
            made = dict(self._problems[entry.problem_id] for entry in held)
            made = (also_made or {}).get(run.id, {}) | made
            merge_faults = {(fault[1], fault[4]): fault for fault in disagreements(accepted, made)}
            for entry in held:
                names, key = self._problems[entry.problem_id]
                corpus, merge = names[1], names[4]
                fault = None
                if accepted.get(names) != key:  # A problem that was made again, the same, is sound.
                    fault = (
                        run_faults.get(("text", corpus))
                        or run_faults.get(("merge", merge))
                        or merge_faults.get((corpus, merge))
                    )
                if fault is None:
                    accepted[names] = key
                    if entry.method_id not in code_faults:
                        used = self._methods[entry.method_id]
                        code_faults[entry.method_id] = disagreements(accepted, used)
                        accepted |= {} if code_faults[entry.method_id] else used
                    fault = next(iter(code_faults[entry.method_id]), None)
                place = ("slot", entry.slot)
                if fault or accepted.setdefault(place, entry.trial_id) != entry.trial_id:
                    found[entry] = describe(fault or place)
            accepted |= {name: value for name, value in claims.items() if name not in accepted}
        return found

    def _in_order(self) -> list[Any]:
        """Return the runs, latest first.

        Across experiments, merged runs come last, so that they never hide what was run here.
        """
        return sorted(
            self.runs.values(),
            key=lambda run: (self._everything and run.merged_at is None, run.started_at),
            reverse=True,
        )


def hidden_across_experiments(connection: sa.Connection) -> dict[Entry, str]:
    """Return the entries that a view of all experiments leaves out, each with the cause."""
    holders = sa.select(entries.c.experiment).distinct().limit(2)
    if len(connection.scalars(holders).all()) < 2:
        return {}
    every = EntryClaims(connection, None)
    outdated = every.outdated()
    kept = {e.trial_id for held in every.by_run.values() for e in held if e not in outdated}
    return {entry: cause for entry, cause in outdated.items() if entry.trial_id not in kept}


def chosen_metrics(connection: sa.Connection, experiment: str | None) -> dict[str, Any]:
    """Return, by label, the metrics that an experiment uses, or the last that any chose."""
    chosen = experiment_metrics.c
    run_here = sa.exists().where(runs.c.experiment == chosen.experiment, runs.c.merged_at.is_(None))
    query = (
        sa.select(metrics, chosen.chosen_at)
        .join(experiment_metrics)
        .where(*within(experiment_metrics, experiment))
        .order_by(run_here, chosen.chosen_at, metrics.c.id)
    )
    return {row.label: row for row in connection.execute(query)}


def within(table: sa.Table, experiment: str | None) -> list[Any]:
    """Return the conditions that keep a table to one experiment, or none if there is no name."""
    return [] if experiment is None else [table.c.experiment == experiment]


def _rows(connection: sa.Connection, table: sa.Table, ids: Iterable[int]) -> dict[int, Any]:
    """Return a table's rows with these ids, by id."""
    return {row.id: row for row in select_where_in(connection, sa.select(table), table.c.id, ids)}
