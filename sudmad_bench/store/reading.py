"""Looking up stored trials, problems, labels and runs."""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.contract import Score
from sudmad_bench.store.records import (
    StoredLabels,
    StoredRecipe,
    TrueRun,
    unpack_samples,
)
from sudmad_bench.store.rows import select_where_in
from sudmad_bench.store.schema import (
    confidences,
    entries,
    methods,
    metrics,
    predicted_labels,
    problems,
    recipes,
    runs,
    scores,
    trials,
    true_labels,
)


class StoredTrial(NamedTuple):
    """A stored trial that a run might reuse.

    `held` says whether the run's experiment has it, and `run_id` which run computed it. A limit is
    set only if the trial exceeded it.
    """

    problem_key: str
    method_id: int
    id: int
    status: str
    run_id: int | None
    held: bool
    time_limit: float | None = None
    memory_limit: int | None = None


def stored_trials(
    connection: sa.Connection, problem_keys: Iterable[str], ids: Collection[int], experiment: str
) -> list[StoredTrial]:
    """Return the trials of these problems by the methods with these ids."""
    held = sa.exists().where(entries.c.trial_id == trials.c.id, entries.c.experiment == experiment)
    query = sa.select(problems.c.key, *trials.c["method_id", "id", "status", "run_id"], held)
    query = query.add_columns(trials.c.time_limit, trials.c.memory_limit)
    rows = select_where_in(
        connection, query.join_from(problems, trials), problems.c.key, problem_keys
    )
    return [StoredTrial(*row) for row in rows if row[1] in ids]


def entered_trials(
    connection: sa.Connection, experiment: str, slots: Iterable[str]
) -> dict[str, int]:
    """Return the id of the trial in each of these slots that the experiment has filled."""
    query = sa.select(entries.c.slot, entries.c.trial_id).where(entries.c.experiment == experiment)
    return dict(select_where_in(connection, query, entries.c.slot, slots))


def stored_versions(connection: sa.Connection) -> dict[tuple[str, str], list[Any]]:
    """Return the id, key and dependencies of each method and metric, by kind and label."""
    found = defaultdict(list)
    for kind, table in (("decomposer", methods), ("metric", metrics)):
        query = sa.select(*table.c["id", "key", "label", "dependencies"]).order_by(table.c.id)
        for row in connection.execute(query):
            found[kind, row.label].append(row)
    return found


def every_label(connection: sa.Connection) -> frozenset[str]:
    """Return every label and setting of a database, so that all its outputs name a file alike."""
    columns = [*methods.c["label", "params"], *problems.c["merge_label", "merge_params"]]
    return frozenset(connection.scalars(sa.union(*map(sa.select, [metrics.c.label, *columns]))))


def computed_decomposers(connection: sa.Connection) -> list[str]:
    """Return the names of the decomposers that were run here and not imported."""
    query = sa.select(methods.c.decomposer).where(methods.c.imported == 0)
    return list(connection.scalars(query.distinct()))


def problem_number(connection: sa.Connection, given: int | str) -> int:
    """Return a problem's id, given that or its key, which an export calls its `id`."""
    found = connection.scalar(sa.select(problems.c.id).where(problems.c.key == str(given)))
    try:
        return int(found or given)
    except ValueError:
        raise InputError(
            f"There is no problem {given}. Give a problem_id or an exported id."
        ) from None


def stored_problem(connection: sa.Connection, problem_id: int) -> tuple[Any, StoredRecipe | None]:
    """Return a problem's row and its recipe. A problem from revision 0001 may have none."""
    query = sa.select(
        problems, *recipes.c["spans", "structured", "samples"], recipes.c.authors.label("group")
    )
    row = None
    if 0 < problem_id < 2**31:
        row = connection.execute(
            query.outerjoin(recipes).where(problems.c.id == problem_id)
        ).first()
    if row is None:
        raise InputError(f"There is no problem {problem_id}. The results view has each problem_id.")
    if row.spans is None:
        return row, None
    authors = tuple(json.loads(row.group))
    spans, samples = zlib.decompress(row.spans), unpack_samples(row.samples)
    return row, StoredRecipe(authors, spans, bool(row.structured), samples)


def provenances(connection: sa.Connection, run_ids: Iterable[int | None]) -> list[str]:
    """Return the provenance of each of these runs, as JSON."""
    rows = select_where_in(connection, sa.select(runs.c.provenance), runs.c.id, run_ids)
    return [row.provenance for row in rows]


def definitions(connection: sa.Connection, experiment: str) -> list[str]:
    """Return the definitions of the runs whose trials an experiment holds, oldest first."""
    holding = sa.select(entries.c.run_id).where(entries.c.experiment == experiment)
    query = sa.select(runs.c.definition).where(runs.c.id.in_(holding)).order_by(runs.c.started_at)
    return list(connection.scalars(query))


def provenances_of_problem(connection: sa.Connection, problem_id: int) -> list[str]:
    """Return the provenances of the runs that used a problem, latest first.

    If none is known to have used it, those of all runs are returned.
    """
    own = sa.select(trials.c.id).where(trials.c.problem_id == problem_id)
    used = runs.c.id.in_(sa.select(entries.c.run_id).where(entries.c.trial_id.in_(own)))
    made = runs.c.id.in_(own.with_only_columns(trials.c.run_id))
    query = sa.select(runs.c.provenance).order_by(runs.c.started_at.desc())
    return list(connection.scalars(query.where(used | made))) or list(connection.scalars(query))


def unscored_trials(
    connection: sa.Connection, metric_ids: Collection[int], experiments: Collection[str]
) -> dict[int, bool]:
    """Return these experiments' finished trials that lack a score from one of the metrics.

    Each id has whether the trial is current. Displaced ones are there so that an older revision
    of a method can be compared with the present.
    """
    count = sa.select(sa.func.count()).where(
        scores.c.trial_id == trials.c.id, scores.c.metric_id.in_(list(metric_ids))
    )
    ever = sa.table("experiment_trials", sa.column("experiment"), sa.column("trial_id")).c
    held = sa.select(ever.trial_id).where(ever.experiment.in_(list(experiments)))
    current = sa.select(entries.c.trial_id).where(entries.c.experiment.in_(list(experiments)))
    query = sa.select(trials.c.id, trials.c.id.in_(current)).where(
        trials.c.id.in_(held), trials.c.status == "ok", count.scalar_subquery() < len(metric_ids)
    )
    return dict(connection.execute(query.order_by(trials.c.id)).all())


def some_scores(connection: sa.Connection, metric_id: int, limit: int) -> dict[int, Score]:
    """Return the first and the last few scores of one version of a metric, by trial id."""
    query = sa.select(*scores.c["trial_id", "value", "tally"]).filter_by(metric_id=metric_id)
    return {
        trial: Score(value, tally and tuple(json.loads(tally)))
        for order in (scores.c.trial_id, scores.c.trial_id.desc())
        for trial, value, tally in connection.execute(query.order_by(order).limit(limit // 2))
    }


def stored_labels(connection: sa.Connection, trial_ids: Collection[int]) -> list[StoredLabels]:
    """Return each trial's answer and truth. A trial that did not finish has no labels."""
    query = sa.select(
        *trials.c["id", "problem_id"],
        *problems.c["n_authors", "unit", "changes_only"],
        confidences.c.packed,
        *trials.c["p_several", "verdict", "names"],
        recipes.c.samples,
    )
    query = query.join_from(trials, problems).outerjoin(confidences).outerjoin(recipes)
    found = list(select_where_in(connection, query, trials.c.id, trial_ids))
    predicted = _runs_by_owner(connection, predicted_labels, trial_ids)
    true = true_runs(connection, {row.problem_id for row in found})
    return [
        StoredLabels(
            trial,
            predicted[trial],
            true[problem],
            count,
            unit,
            bool(changes),
            packed,
            several,
            verdict,
            tuple(json.loads(names or "[]")),
            unpack_samples(samples),
        )
        for trial, problem, count, unit, changes, packed, several, verdict, names, samples in found
    ]


def true_runs(connection: sa.Connection, problem_ids: Iterable[int]) -> dict[int, list[TrueRun]]:
    """Return the runs of true authors in each of these problems, by problem id."""
    return _runs_by_owner(connection, true_labels, problem_ids)


def experiment_names(connection: sa.Connection, only: str | None = None) -> list[str]:
    """Return the sorted names of all experiments or, if it exists, just `only`."""
    names = sorted(connection.scalars(sa.select(runs.c.experiment).distinct()))
    if only is not None and only not in names:
        raise unknown_name("experiment", only, names)
    return names if only is None else [only]


def names_run_under_suffix(connection: sa.Connection, suffix: str) -> set[str]:
    """Return the names whose runs were stored with `suffix` added to the name."""
    query = sa.select(runs.c.experiment, runs.c.definition).where(
        runs.c.experiment.endswith(suffix)
    )
    return {
        stored.removesuffix(suffix)
        for stored, definition in connection.execute(query)
        if json.loads(definition).get("name") != stored
    }


def problems_held(connection: sa.Connection, experiment: str, columns: Iterable[str]) -> set[Any]:
    """Return these columns of an experiment's problems, as tuples. An unknown name has none."""
    query = sa.select(*problems.c[*columns,]).join_from(problems, trials).join(entries)
    held = query.where(entries.c.experiment == experiment).distinct()
    return set(map(tuple, connection.execute(held)))


def groups_in(connection: sa.Connection, experiment: str) -> set[tuple[str, str, str]]:
    """Return the corpus, part and authors of each of an experiment's problems."""
    return problems_held(connection, experiment, ["corpus", "part", "authors"])


def trials_in(connection: sa.Connection, experiment: str) -> sa.Select[int]:
    """Return a subquery for an experiment's current trials. An unknown name is an error."""
    experiment_names(connection, experiment)
    return sa.select(entries.c.trial_id).where(entries.c.experiment == experiment)


def _runs_by_owner(
    connection: sa.Connection, table: sa.Table, owners: Iterable[int]
) -> dict[int, list[Any]]:
    """Return the rows of a table of labels in order, by the id of their trial or problem."""
    owner, start, *_ = table.columns
    found = defaultdict(list)
    for row in select_where_in(connection, sa.select(table).order_by(owner, start), owner, owners):
        found[row[0]].append(tuple(row[1:]))
    return found


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a trial came from, for checking or citing it.

    `problem` and `method` are rows of those tables. `asked` is the provenance of the run that last
    wanted the trial, and `computed` that of the run that computed it.
    """

    trial_id: int
    status: str
    problem: Any
    method: Any
    asked: Mapping[str, Any]
    computed: Mapping[str, Any]


def origins(connection: sa.Connection, experiment: str) -> list[Origin]:
    """Return the origin of each of the experiment's current trials, oldest first."""
    experiment_names(connection, experiment)
    if not (found := _origins(connection, entries.c.experiment == experiment)):
        raise InputError(f"The experiment {experiment} has no finished trial. Run it first.")
    return found


def last_success(connection: sa.Connection, decomposer: str) -> Origin | None:
    """Return the origin of the latest current trial that any setting of a method finished."""
    last = sa.select(sa.func.max(trials.c.id)).select_from(entries.join(trials).join(methods))
    last = last.where(methods.c.decomposer == decomposer, trials.c.status == "ok")
    return next(iter(_origins(connection, trials.c.id == connection.scalar(last))), None)


def _origins(connection: sa.Connection, wanted: sa.ColumnElement[bool]) -> list[Origin]:
    """Return the origins of the entries that meet a condition, oldest first."""
    query = sa.select(*trials.c["id", "status", "problem_id", "method_id", "run_id"])
    query = query.add_columns(entries.c.run_id).join_from(entries, trials)
    held = connection.execute(query.where(wanted).order_by(trials.c.id))

    @cache
    def row(table: sa.Table, number: int) -> Any:
        """Return the row with this id."""
        return connection.execute(table.select().filter_by(id=number)).one()

    provenance = cache(lambda number: json.loads(row(runs, number).provenance))
    return [
        Origin(
            trial,
            status,
            row(problems, problem),
            row(methods, method),
            provenance(asked),
            provenance(computed or asked),
        )
        for trial, status, problem, method, computed, asked in held.all()
    ]


def surviving_plugins(provenances: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """Return the plugin files of these runs that are still where they were."""
    recorded = dict.fromkeys(file for run in provenances for file in run["plugin_files"])
    return tuple(file for file in recorded if Path(file).is_file())


def latest_experiments(connection: sa.Connection) -> dict[str, set[str]]:
    """Return the labels of each experiment's methods, beginning with the one that ran last.

    Merged runs come after those that were made here, so that a merge hides none of them.
    """
    held = entries.join(trials).join(methods).join(runs, runs.c.id == entries.c.run_id)
    place = (runs.c.merged_at.is_(None), runs.c.started_at, entries.c.experiment, methods.c.label)
    found = defaultdict(set)
    for *_, experiment, label in sorted(
        connection.execute(sa.select(*place).select_from(held).distinct()), reverse=True
    ):
        found[experiment].add(label)
    return dict(found)


def sole_experiment(connection: sa.Connection) -> str:
    """Return the name of the only experiment, or ask the user to name one."""
    names = experiment_names(connection)
    if len(names) != 1:
        raise InputError(
            f"Name one experiment with --experiment: {', '.join(names) or 'none yet'}."
        )
    return names[0]
