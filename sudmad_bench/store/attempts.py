"""Telling apart the attempts that were imported under one name."""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from sudmad_bench.store.reading import stored_labels
from sudmad_bench.store.rows import batched
from sudmad_bench.store.schema import trials

_Answers = dict[int, int]
"""By problem id, a hash of the answer."""


def attempt_numbers(connection: sa.Connection, method_ids: Iterable[int]) -> dict[int, int]:
    """A number from 0 for each of these imports, which are given oldest first.

    One that only fills gaps, or gives the same answers again, continues an earlier attempt.
    """
    attempts: dict[int, _Answers] = defaultdict(dict)
    numbers = {}
    for method_id in method_ids:
        own = _answers(connection, method_id)
        agreeing = (
            number
            for number, earlier in attempts.items()
            if all(earlier.get(problem, answer) == answer for problem, answer in own.items())
        )
        numbers[method_id] = next(agreeing, len(attempts))
        attempts[numbers[method_id]] |= own
    return numbers


def _answers(connection: sa.Connection, method_id: int) -> _Answers:
    query = sa.select(trials.c.id, trials.c.problem_id).filter_by(method_id=method_id, status="ok")
    problem_of = dict(connection.execute(query).all())
    return {
        problem_of[each.trial_id]: hash(
            (*each.predicted_runs, each.confidence, each.p_several, each.verdict, each.names)
        )
        for batch in batched(problem_of, 200)
        for each in stored_labels(connection, batch)
    }
