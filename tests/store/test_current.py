"""An experiment holds one version of everything, whatever order its writers come in."""

import json
from dataclasses import replace
from functools import partial

import pytest

from stored import rows
from sudmad_bench.store import current, experiments, writing
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.records import (
    MethodRecord,
    ProblemRecord,
    RunRecord,
    TrialOutcome,
    TrialRecord,
    now,
)

PROBLEM = ProblemRecord("", "c", "", "A", "m", "m", "{}", 0, 0, "sentences", 1, 1, 1, 0)


def start(database, text, code):
    """Begin a run as the coordinator does, and return a function that stores a repetition."""
    provenance = json.dumps({"corpora": {"c": {"checksums": {"text": text}}}})
    method = MethodRecord(code, "d", "d", "{}", "1", code, 0, json.dumps({"file": code}))
    record = RunRecord(text + code, "study", now(), "{}", provenance)
    run = database.write(partial(writing.save_run, run=record, metrics=[]))
    claims = current.run_claims(provenance) | current.code_claims("d", method.dependencies)
    database.write(lambda c: experiments.displace_outdated(c, "study", claims, run.run_id))

    def store(repetition):
        problem = replace(PROBLEM, key=f"{text}{repetition}", repetition=repetition)
        outcome = TrialOutcome("timeout", time_limit=1.5, memory_limit=2**40)
        trial = TrialRecord(problem.key + code, str(repetition), 0, problem, [], method, outcome)
        database.write(lambda c: writing.save_trials(c, run, [trial]))

    return store


@pytest.mark.parametrize("versions", [("new", "old"), ("old", "new")], ids=["text", "code"])
def test_of_two_runs_at_once_the_later_prevails_in_the_results_view(db, versions):
    with open_database(db, create=True) as database:
        earlier, later = start(database, "old", "old"), start(database, *versions)
        for repetition, store in enumerate([earlier, later, later, earlier, earlier, later]):
            store(repetition)
    assert rows(db, "SELECT repetition FROM results ORDER BY 1") == [(1,), (2,), (5,)]
    assert rows(db, "SELECT repetition FROM displaced_trials ORDER BY 1") == [(0,), (3,), (4,)]
    assert rows(db, "SELECT DISTINCT time_limit, memory_limit FROM trials") == [(1.5, 2**40)]
