"""Stored results as DataFrames."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import pandas as pd
import sqlalchemy as sa

from sudmad_bench.errors import InputError
from sudmad_bench.store import current
from sudmad_bench.store.experiments import WITHDRAWN
from sudmad_bench.store.reading import trials_in
from sudmad_bench.store.records import Status
from sudmad_bench.store.rows import select_where_in
from sudmad_bench.store.schema import (
    displacements,
    entries,
    experiment_metrics,
    methods,
    metrics,
    predicted_labels,
    problems,
    runs,
    scores,
    trials,
)

_TRIALS = (
    sa.select(
        trials.c.id.label("trial_id"),
        trials.c.problem_id,
        *(column for column in problems.columns if column.name not in ("id", "key")),
        trials.c.method_id,
        methods.c.label.label("method"),
        *methods.c["decomposer", "params", "version", "source_digest", "reconstruction"],
        *methods.c["trained_on", "imported", "reference", "revision"],
        *trials.c["seed", "status", "seconds", "training_seconds", "error", "p_several", "verdict"],
    )
    .join_from(trials, problems)
    .join_from(trials, methods)
)
_ONE_LABEL = (
    sa.exists()
    .where(
        predicted_labels.c.trial_id == trials.c.id,
        predicted_labels.c.start == 0,
        predicted_labels.c.stop == problems.c.n_units,
        predicted_labels.c.label >= 0,
    )
    .label("one_label")
)
_FRACTIONS = dict.fromkeys(["seconds", "training_seconds", "p_several"], float)


def trial_frame(
    connection: sa.Connection, experiment: str | None
) -> tuple[pd.DataFrame, dict[current.Entry, str]]:
    """Return a row for each current trial of an experiment or of all, and the entries left out.

    Entries are left out only across experiments. `asked_at` is when a run last wanted the trial,
    and `one_label` says whether all its units got the same label.
    """
    asked = sa.select(
        entries.c.trial_id,
        sa.func.max(runs.c.started_at).label("asked_at"),
        sa.func.max(entries.c.scoring_error).label("scoring_error"),
    ).join(runs)
    if experiment is not None:
        trials_in(connection, experiment)
        asked = asked.where(entries.c.experiment == experiment)
    latest = asked.group_by(entries.c.trial_id).subquery()
    query = _TRIALS.add_columns(*latest.c["asked_at", "scoring_error"], _ONE_LABEL)
    query = query.join(latest, latest.c.trial_id == trials.c.id).order_by(trials.c.id)
    frame = read_frame(connection, query).astype(_FRACTIONS)
    frame["error"] = frame["error"].where(frame["status"] != "ok", frame.pop("scoring_error"))
    outdated = current.hidden_across_experiments(connection) if experiment is None else {}
    return frame[~frame["trial_id"].isin({entry.trial_id for entry in outdated})], outdated


def revision_frame(connection: sa.Connection, decomposer: str) -> pd.DataFrame:
    """Return a row for each trial of any revision of a decomposer, current or not, oldest first."""
    query = _TRIALS.add_columns(trials.c.finished_at, _ONE_LABEL)
    query = query.where(methods.c.decomposer == decomposer, methods.c.revision.is_not(None))
    return read_frame(connection, query.order_by(trials.c.finished_at)).astype(_FRACTIONS)


def method_frame(connection: sa.Connection) -> pd.DataFrame:
    """Return each stored version of each setting, oldest first.

    `asked_at` is when a run last wanted one of its current trials, and empty if it has none.
    `run_here` says whether any such run was made in this database, and not merged into it.
    """
    held = entries.join(trials).join(runs, runs.c.id == entries.c.run_id)
    asked = sa.select(
        trials.c.method_id,
        sa.func.max(runs.c.started_at).label("asked_at"),
        sa.func.count().filter(runs.c.merged_at.is_(None)).label("here"),
    )
    last = asked.select_from(held).group_by(trials.c.method_id).subquery()
    query = sa.select(
        methods.c.id.label("method_id"),
        *(column for column in methods.columns if column.name not in ("id", "key")),
        sa.func.coalesce(last.c.asked_at, "").label("asked_at"),
        (sa.func.coalesce(last.c.here, 0) > 0).label("run_here"),
    )
    query = query.outerjoin(last, last.c.method_id == methods.c.id)
    return read_frame(connection, query.order_by(methods.c.id))


def withdrawn_frame(connection: sa.Connection, experiment: str) -> pd.DataFrame:
    """Return a row for each trial that was withdrawn from an experiment, and is still out."""
    noted = sa.select(displacements.c.trial_id).filter_by(experiment=experiment, reason=WITHDRAWN)
    out = trials.c.id.in_(noted), trials.c.id.not_in(trials_in(connection, experiment))
    return read_frame(connection, _TRIALS.where(*out).order_by(trials.c.id))


def score_frame(
    connection: sa.Connection,
    experiment: str | None,
    names: Iterable[str],
    also: Iterable[int] = (),
) -> pd.DataFrame:
    """Return the scores under those of these metrics that the experiment, or any, uses.

    Scores from other versions of a metric are included, so that a trial which has only those can be
    told from one on which the metric failed. `metric_frame` has the versions that count. `also` has
    the ids of trials to include that the experiment may not hold.
    """
    chosen = sa.select(experiment_metrics.c.metric_id).join(metrics)
    sound = sa.select(entries.c.trial_id).where(entries.c.scoring_error.is_(None))
    query = every = sa.select(scores).where(scores.c.metric.in_(list(names)))
    if experiment is not None:
        chosen = chosen.where(experiment_metrics.c.experiment == experiment)
        sound = sound.where(entries.c.experiment == experiment)
        query = query.where(scores.c.trial_id.in_(trials_in(connection, experiment)))
    query = query.where(
        scores.c.metric.in_(chosen.with_only_columns(metrics.c.label)),
        scores.c.metric_id.in_(chosen) | scores.c.trial_id.in_(sound),
    )
    rows = [
        *connection.execute(query),
        *select_where_in(connection, every, scores.c.trial_id, also),
    ]
    return as_frame(dict.fromkeys(rows), scores.c.keys()).astype({"value": float})


def metric_frame(connection: sa.Connection, experiment: str | None) -> pd.DataFrame:
    """Return, by label, the version of each metric that the experiment uses, or the newest."""
    known = {row.label: row for row in connection.execute(metrics.select().order_by(metrics.c.id))}
    rows = (known | current.chosen_metrics(connection, experiment)).values()
    return as_frame((row[: len(metrics.c)] for row in rows), metrics.c.keys()).set_index("label")


def run_frame(connection: sa.Connection, experiment: str | None) -> pd.DataFrame:
    """Return each run with its definition and provenance, as JSON, oldest first."""
    query = sa.select(runs).where(*current.within(runs, experiment))
    return read_frame(connection, query.order_by(runs.c.started_at))


def posed_problems(
    connection: sa.Connection, experiment: str
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """Return the experiment's problems, and the provenances of the runs that asked for them.

    Each problem has the `seed` that its methods were given. The provenances come oldest first.
    """
    held, _ = trial_frame(connection, experiment)
    if held.empty:
        raise InputError(f"The experiment {experiment} has no trials. Run it first.")
    seeds = dict(zip(held["problem_id"].tolist(), held["seed"].tolist(), strict=True))
    rows = select_where_in(connection, sa.select(problems), problems.c.id, seeds)
    posed = as_frame(((*row, seeds[row.id]) for row in rows), [*problems.c.keys(), "seed"])
    every = run_frame(connection, experiment)
    asking = every.loc[every["started_at"].isin(held["asked_at"]), "provenance"]
    return posed.sort_values("id"), list(map(json.loads, asking))


def trial_details(connection: sa.Connection, trial_id: int) -> dict[str, Any]:
    """Return one trial's columns, its `scores`, and the `runs` that hold it, latest first."""
    query = _TRIALS.add_columns(trials.c.diagnostics, trials.c.finished_at)
    found = None
    if 0 < trial_id < 2**31:
        found = connection.execute(query.where(trials.c.id == trial_id)).mappings().first()
    if found is None:
        raise InputError(
            f"There is no trial {trial_id}. To list them:"
            ' sudmad-bench sql "SELECT DISTINCT trial_id, method, authors FROM results"'
        )
    holders = sa.select(runs, entries.c.scoring_error).join_from(runs, entries)
    holders = holders.where(entries.c.trial_id == trial_id).order_by(runs.c.started_at.desc())
    held_by = connection.execute(holders).mappings().all()
    chosen = current.chosen_metrics(connection, held_by[0]["experiment"] if held_by else None)
    own = connection.execute(scores.select().filter_by(trial_id=trial_id).order_by("metric_id"))
    # Where it has several scores from one metric, that of its latest experiment counts.
    ranked = sorted(own, key=lambda s: s.metric in chosen and chosen[s.metric].id == s.metric_id)
    error = held_by[0]["scoring_error"] if held_by and found["status"] == "ok" else found["error"]
    return {
        **found,
        "error": error,
        "scores": {score.metric: score.value for score in ranked},
        "runs": held_by,
    }


def experiment_frame(connection: sa.Connection) -> pd.DataFrame:
    """Return each experiment's trials, counted by status."""
    by_status = (sa.func.count().filter(trials.c.status == s).label(s) for s in get_args(Status))
    query = (
        sa.select(entries.c.experiment, sa.func.count().label("trials"), *by_status)
        .add_columns(sa.func.max(runs.c.started_at).label("last_run"))
        .join_from(entries, trials)
        .join_from(entries, runs)
    )
    return read_frame(
        connection, query.group_by(entries.c.experiment).order_by(entries.c.experiment)
    )


def result_frame(connection: sa.Connection, experiment: str, first: int = 0) -> pd.DataFrame:
    """Return one experiment's rows of the `results` view, from the trial `first` on."""
    view = sa.table("results", sa.column("experiment"), sa.column("trial_id"), sa.column("metric"))
    query = sa.select(sa.text("*")).select_from(view).where(view.c.experiment == experiment)
    query = query.where(view.c.trial_id >= first)
    return read_frame(connection, query.order_by(view.c.trial_id, view.c.metric))


def as_frame(rows: Iterable[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
    """Return rows as a DataFrame, with PostgreSQL's decimals as floats."""
    return pd.DataFrame.from_records(list(map(tuple, rows)), columns=columns, coerce_float=True)


def read_frame(connection: sa.Connection, query: sa.Select[Any]) -> pd.DataFrame:
    """Return a query's rows as a DataFrame."""
    result = connection.execute(query)
    return as_frame(result.all(), [str(name) for name in result.keys()])  # noqa: SIM118
