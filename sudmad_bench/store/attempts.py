"""The settings that have been tried on each problem, which tables count as tuning."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd
import sqlalchemy as sa

from sudmad_bench.store.frames import read_frame
from sudmad_bench.store.reading import stored_labels, trials_in
from sudmad_bench.store.rows import batched
from sudmad_bench.store.schema import methods, trials


def attempt_frame(
    connection: sa.Connection, experiment: str | None, edits: Mapping[int, int]
) -> pd.DataFrame:
    """Return each setting that has ever met one of the experiment's problems.

    Displaced trials and other experiments count. Other answers imported under the same name are
    another setting, and so is other code, which `edits` numbers by method id. A parameter that a
    release added or removed counts only where a label sets it.
    Decomposers that have only ever had one setting are left out.
    """
    names = ["decomposer", "params", "trained_on"]
    every = sa.select(*methods.c["id", "imported", "label", *names]).order_by(methods.c.id)
    known, attempts = read_frame(connection, every), dict(edits)
    for _, own in known.groupby("decomposer"):
        settings = list(map(json.loads, own["params"]))
        lasting = set.intersection(*map(set, settings))
        known.loc[own.index, "params"] = [
            json.dumps([(k, params[k]) for k in sorted(params) if k in lasting or _sets(label, k)])
            for params, label in zip(settings, own["label"], strict=True)
        ]
    for _, ids in known[known["imported"] == 1].groupby(names)["id"]:
        attempts |= _attempt_numbers(connection, ids.tolist()) if len(ids) > 1 else {}
    known["attempt"] = known["id"].map(attempts).fillna(0)
    known["setting"] = known.groupby([*names, "attempt"]).ngroup()
    varied = known.groupby("decomposer")["setting"].nunique().loc[lambda counts: counts > 1]
    query = sa.select(trials.c.problem_id, trials.c.method_id.label("id")).join(methods)
    query = query.where(trials.c.status != "skipped", methods.c.decomposer.in_(list(varied.index)))
    if experiment is not None:
        held = sa.select(trials.c.problem_id).where(
            trials.c.id.in_(trials_in(connection, experiment))
        )
        query = query.where(trials.c.problem_id.in_(held.correlate(None)))
    met = read_frame(connection, query).astype("int64")
    return met.merge(known[["id", "decomposer", "setting"]].astype({"id": "int64"}), on="id")


def _sets(label: str, parameter: str) -> bool:
    """Say whether a method's label writes out a parameter, which is then not at its default."""
    return f"[{parameter}=" in label or f",{parameter}=" in label


def _attempt_numbers(connection: sa.Connection, method_ids: Iterable[int]) -> dict[int, int]:
    """Return a number from 0 for each of these imports of one name, which are given oldest first.

    One that only fills gaps, or gives the same answers again, continues an earlier attempt.
    """
    attempts: dict[int, dict[int, int]] = defaultdict(dict)
    numbers = {}
    for method_id in method_ids:
        own = _answer_hashes(connection, method_id)
        agreeing = (
            number
            for number, earlier in attempts.items()
            if all(earlier.get(problem, answer) == answer for problem, answer in own.items())
        )
        numbers[method_id] = next(agreeing, len(attempts))
        attempts[numbers[method_id]] |= own
    return numbers


def _answer_hashes(connection: sa.Connection, method_id: int) -> dict[int, int]:
    """Return a hash of each of a method's answers, by problem id."""
    query = sa.select(trials.c.id, trials.c.problem_id).filter_by(method_id=method_id, status="ok")
    problem_of = dict(connection.execute(query).all())
    return {
        problem_of[each.trial_id]: hash(
            (*each.predicted_runs, each.confidence, each.p_several, each.verdict, each.names)
        )
        for batch in batched(problem_of, 200)
        for each in stored_labels(connection, batch)
    }
