"""Where an experiment's trials came from: what a reviewer needs in order to check or cite them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sudmad_bench.errors import InputError
from sudmad_bench.store import current, reading
from sudmad_bench.store.schema import entries, methods, problems, runs, trials


@dataclass(frozen=True, slots=True)
class Origin:
    """`problem` and `method` are rows of those tables.

    `asked` is the provenance of the run that last wanted the trial, and `computed` that of the run
    that computed it.
    """

    trial_id: int
    status: str
    problem: Any
    method: Any
    asked: Mapping[str, Any]
    computed: Mapping[str, Any]


def origins(connection: sa.Connection, experiment: str) -> list[Origin]:
    """Of the experiment's current trials, oldest first."""
    reading.experiment_names(connection, experiment)
    query = sa.select(*trials.c["id", "status", "problem_id", "method_id", "run_id"])
    query = query.add_columns(entries.c.run_id).join_from(entries, trials)
    held = connection.execute(query.where(entries.c.experiment == experiment).order_by(trials.c.id))
    outdated = {entry.trial_id for entry in current.left_out(connection, experiment)}

    @cache
    def row(table: sa.Table, number: int) -> Any:
        return connection.execute(table.select().filter_by(id=number)).one()

    provenance = cache(lambda number: json.loads(row(runs, number).provenance))
    found = [
        Origin(
            trial,
            status,
            row(problems, problem),
            row(methods, method),
            provenance(asked),
            provenance(computed or asked),
        )
        for trial, status, problem, method, computed, asked in held.all()
        if trial not in outdated
    ]
    if not found:
        raise InputError(f"The experiment {experiment} has no finished trial. Run it first.")
    return found


def surviving_plugins(provenances: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """The plugin files of these runs that are still where they were."""
    recorded = dict.fromkeys(file for run in provenances for file in run["plugin_files"])
    return tuple(file for file in recorded if Path(file).is_file())


def sole_experiment(connection: sa.Connection) -> str:
    names = reading.experiment_names(connection)
    if len(names) != 1:
        raise InputError(
            f"Name one experiment with --experiment: {', '.join(names) or 'none yet'}."
        )
    return names[0]
