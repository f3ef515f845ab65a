"""Changing what an experiment holds. Whatever leaves it is noted, and stays in the database."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from sudmad_bench.store.current import (
    COMPUTED_AGAIN,
    Claims,
    Entry,
    EntryClaims,
    chosen_metrics,
    problem_claim,
)
from sudmad_bench.store.reading import entered_trials
from sudmad_bench.store.records import now
from sudmad_bench.store.rows import batched, delete_where_in, insert_tuples, select_where_in
from sudmad_bench.store.schema import (
    displacements,
    entries,
    experiment_metrics,
    metrics,
    problems,
    runs,
    trials,
)

Displaced = dict[int, str]
"""Why each trial left an experiment, by trial id."""
WITHDRAWN = "had been withdrawn"
PUT_BACK = "had been put back"
"""The note of a withdrawal that was undone. By its time, a merge knows which came last."""


class Placed(NamedTuple):
    """A trial for a slot, with the run that asks for it and the error of any metric that failed."""

    trial_id: int
    run_id: int
    scoring_error: str | None = None


def enter_trials(
    connection: sa.Connection, experiment: str, slots: Mapping[str, Placed]
) -> Displaced:
    """Put a trial in each of these slots, and return the trials that left the experiment.

    Where two runs with different text or code overlap in time, the one that began later prevails.
    """
    own = entries.c.experiment == experiment
    held = entered_trials(connection, experiment, slots)
    staying, leaving = defaultdict(list), {}
    for slot, trial in held.items():
        if slots[slot].trial_id == trial:
            staying[slots[slot].run_id].append(slot)
        else:
            leaving[trial] = COMPUTED_AGAIN
    for run_id, same in staying.items():
        for batch in batched(same):
            update = sa.update(entries).where(own, entries.c.slot.in_(batch))
            connection.execute(update.values(run_id=run_id))
    displaced = displace(connection, experiment, leaving)
    new = (slot for slot in slots if slot not in held or held[slot] in leaving)
    insert_tuples(connection, entries, ((experiment, slot, *slots[slot]) for slot in new))
    run_ids = {placed.run_id for placed in slots.values()}
    if run_ids and _may_disagree(connection, experiment, run_ids):
        displaced |= displace_outdated(connection, experiment, {})
    _note_entering(connection, run_ids)
    return displaced


def displace_outdated(
    connection: sa.Connection, experiment: str, prevailing: Claims, but_run: int | None = None
) -> Displaced:
    """Take out the trials that disagree with these claims or with a later run.

    The entries of the run `but_run`, which makes the claims, are not examined.
    """
    outdated = EntryClaims(connection, experiment, but_run).outdated(prevailing)
    if but_run is not None:
        _note_entering(connection, [but_run])
    return _displace_entries(connection, experiment, outdated)


def unmix_experiments(connection: sa.Connection) -> dict[str, Displaced]:
    """Leave each experiment one version of everything, and return what each lost by that.

    Revision 0001 let an experiment mix texts, merges, methods and metrics. The latest stay.
    """
    displaced, also_made = {}, _problems_by_old_runs(connection)
    for name in connection.scalars(sa.select(runs.c.experiment).distinct()).all():
        outdated = EntryClaims(connection, name).outdated(also_made=also_made)
        displaced[name] = _displace_entries(connection, name, outdated)
        latest = [metric.id for metric in chosen_metrics(connection, name).values()]
        chosen = experiment_metrics.c
        older = (chosen.experiment == name, chosen.metric_id.not_in(latest))
        connection.execute(sa.delete(experiment_metrics).where(*older))
    return displaced


def displace(connection: sa.Connection, experiment: str, causes: Displaced) -> Displaced:
    """Take these trials out of an experiment, and record each one's entry and cause."""
    own, noted, when = entries.c.experiment == experiment, displacements.c, now()
    query = sa.select(*entries.c["trial_id", "slot", "run_id", "scoring_error"]).where(own)
    held = {r.trial_id: r for r in select_where_in(connection, query, entries.c.trial_id, causes)}
    delete_where_in(connection, entries.c.slot, (row.slot for row in held.values()), own)
    delete_where_in(connection, noted.trial_id, held, noted.experiment == experiment)
    rows = ((experiment, trial, causes[trial], when, *row[1:]) for trial, row in held.items())
    insert_tuples(connection, displacements, rows)
    return {trial: causes[trial] for trial in held}


def put_back(connection: sa.Connection, experiment: str, trial_ids: Iterable[int]) -> set[int]:
    """Put back those of these withdrawn trials that are neither replaced nor outdated."""
    noted = displacements.c
    query = displacements.select().filter_by(experiment=experiment, reason=WITHDRAWN)
    rows = select_where_in(connection, query, noted.trial_id, trial_ids)
    latest = {row.slot: row for row in sorted(rows, key=lambda row: row.displaced_at)}
    filled = entered_trials(connection, experiment, latest)
    back = {
        slot: Placed(row.trial_id, row.run_id, row.scoring_error)
        for slot, row in latest.items()
        if slot not in filled
    }
    insert_tuples(connection, entries, ((experiment, slot, *each) for slot, each in back.items()))
    ids = {placed.trial_id for placed in back.values()}
    for batch in batched(ids):
        update = sa.update(displacements).filter_by(experiment=experiment)
        update = update.where(noted.trial_id.in_(batch))
        connection.execute(update.values(reason=PUT_BACK, displaced_at=now()))
    return ids - displace_outdated(connection, experiment, {}).keys()


def choose_metrics(
    connection: sa.Connection, experiment: str, ids: Iterable[int], when: str | None = None
) -> list[str]:
    """Make an experiment use these versions, and return the labels whose version changed."""
    ids, chosen = list(ids), experiment_metrics.c
    labels = sa.select(metrics.c.label).where(metrics.c.id.in_(ids))
    former = connection.execute(
        sa.select(metrics.c.id, metrics.c.label)
        .join(experiment_metrics)
        .where(chosen.experiment == experiment, metrics.c.label.in_(labels))
    ).all()
    delete_where_in(
        connection, chosen.metric_id, (row.id for row in former), chosen.experiment == experiment
    )
    insert_tuples(connection, experiment_metrics, ((experiment, n, when or now()) for n in ids))
    return sorted({row.label for row in former if row.id not in ids})


def _may_disagree(connection: sa.Connection, experiment: str, run_ids: Collection[int]) -> bool:
    """Return whether the entries of these runs need checking against those of other runs.

    They do not if the runs have displaced what they outdate, and no other has written since they
    began. So a run that has the experiment to itself pays for the check only once.
    """
    query = sa.select(*runs.c["id", "started_at", "entered_at"]).filter_by(experiment=experiment)
    every = connection.execute(query).all()
    return any(
        run.entered_at is None or (other.entered_at or "") > run.started_at
        for run in every
        if run.id in run_ids
        for other in every
        if other.id != run.id
    )


def _note_entering(connection: sa.Connection, run_ids: Collection[int]) -> None:
    """Record that these runs have just changed their experiment."""
    if run_ids:
        connection.execute(sa.update(runs).where(runs.c.id.in_(run_ids)).values(entered_at=now()))


def _problems_by_old_runs(connection: sa.Connection) -> dict[int, Claims]:
    """Return, by run id, the claims of the problems that each run of revision 0001 computed.

    That revision recorded neither a merge's code nor a trial's run. An edited merge shows only in
    problems that a later run made differently, and a trial belongs to the last run begun before it.
    """
    starts = sorted(map(tuple, connection.execute(sa.select(runs.c.started_at, runs.c.id))))
    made: dict[int, Claims] = defaultdict(dict)
    query = sa.select(problems, trials.c.finished_at).join(trials).where(trials.c.run_id.is_(None))
    for row in connection.execute(query):
        if begun := bisect(starts, (row.finished_at,)):
            made[starts[begun - 1][1]].update([problem_claim(row)])
    return made


def _displace_entries(
    connection: sa.Connection, experiment: str, outdated: Mapping[Entry, str]
) -> Displaced:
    """Take these entries out of an experiment, each for its cause."""
    return displace(connection, experiment, {e.trial_id: cause for e, cause in outdated.items()})
