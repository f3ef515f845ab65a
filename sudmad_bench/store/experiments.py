"""Changing what an experiment holds. Whatever leaves it is noted, and stays in the database."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from sudmad_bench.store.current import COMPUTED_AGAIN, Claims, Holdings
from sudmad_bench.store.records import now
from sudmad_bench.store.rows import batched, delete_where_in, insert_tuples, select_where_in
from sudmad_bench.store.schema import displacements, entries, experiment_metrics, metrics

Displaced = dict[int, str]
"""Each cause, by trial id."""


class Placed(NamedTuple):
    trial_id: int
    run_id: int
    scoring_error: str | None = None


def enter_trials(
    connection: sa.Connection, experiment: str, slots: Mapping[str, Placed]
) -> Displaced:
    """Put a trial in each of these slots, in place of whatever was there."""
    own = entries.c.experiment == experiment
    query = sa.select(entries.c.slot, entries.c.trial_id).where(own)
    held = dict(select_where_in(connection, query, entries.c.slot, slots))
    staying, leaving = defaultdict(list), {}
    for slot, trial in held.items():
        if slots[slot].trial_id == trial:
            staying[slots[slot].run_id].append(slot)
        else:
            leaving[slot] = (trial, COMPUTED_AGAIN)
    for run_id, same in staying.items():
        for batch in batched(same):
            update = sa.update(entries).where(own, entries.c.slot.in_(batch))
            connection.execute(update.values(run_id=run_id))
    displaced = _displace(connection, experiment, leaving)
    new = (slot for slot in slots if slot not in held or slot in leaving)
    insert_tuples(connection, entries, ((experiment, slot, *slots[slot]) for slot in new))
    return displaced


def displace_outdated(
    connection: sa.Connection, experiment: str, prevailing: Claims, but_run: int | None = None
) -> Displaced:
    outdated = Holdings(connection, experiment, but_run).outdated(prevailing)
    leaving = {entry.slot: (entry.trial_id, cause) for entry, cause in outdated.items()}
    return _displace(connection, experiment, leaving)


def withdraw(
    connection: sa.Connection, experiment: str, trial_ids: Iterable[int], cause: str
) -> Displaced:
    query = sa.select(entries.c.slot, entries.c.trial_id).where(entries.c.experiment == experiment)
    held = select_where_in(connection, query, entries.c.trial_id, trial_ids)
    return _displace(connection, experiment, {slot: (trial, cause) for slot, trial in held})


def choose_metrics(
    connection: sa.Connection, experiment: str, ids: Iterable[int], when: str | None = None
) -> list[str]:
    """Have an experiment use these versions. Returns the labels whose version has changed."""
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


def _displace(
    connection: sa.Connection, experiment: str, leaving: Mapping[str, tuple[int, str]]
) -> Displaced:
    causes, when = dict(leaving.values()), now()
    delete_where_in(connection, entries.c.slot, leaving, entries.c.experiment == experiment)
    noted = displacements.c
    delete_where_in(connection, noted.trial_id, causes, noted.experiment == experiment)
    insert_tuples(connection, displacements, ((experiment, *pair, when) for pair in causes.items()))
    return causes
