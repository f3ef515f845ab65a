"""The numbering of methods' revisions, in new databases and in those of the releases."""

import json
from functools import partial

import pytest

import sudmad_bench as sb
from store.released import migrate_bare, restore, sql
from store.test_current import PROBLEM
from stored import rows
from sudmad_bench.store import writing
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.records import MethodRecord, RunRecord, TrialOutcome, TrialRecord, now


def test_settings_share_a_revision_until_a_file_that_they_use_differs(db):
    with open_database(db, create=True) as database:
        record = RunRecord("run", "e", now(), "{}", "{}")
        run = database.write(partial(writing.save_run, run=record, metrics=[]))
        for key, used, expected in [
            ("a", {"code": "1", "words": "1"}, [1]),
            ("b", {"code": "1"}, [1, 1]),
            ("c", {"code": "2"}, [1, 1, 2]),
            ("d", {"code": "1"}, [1, 1, 2, 1]),
            ("b", {"code": "1", "words": "2"}, [1, 3, 2, 1]),
        ]:
            method = MethodRecord(key, "m", key, "{}", "1", "", 0, json.dumps(used))
            trial = TrialRecord(key, key, 0, PROBLEM, [], method, TrialOutcome("failed"))
            database.write(partial(writing.save_trials, run=run, records=[trial]))
            assert [n for (n,) in rows(db, "SELECT revision FROM methods ORDER BY key")] == expected


@pytest.mark.parametrize("through_last_release", [False, True])
def test_an_old_experiments_replaced_trials_are_in_its_history(db, through_last_release):
    restore("0001-mixed", db)
    if through_last_release:
        migrate_bare(db, "0002")
    trials = sql(db, "SELECT id FROM trials")
    assert set(rows(db, "SELECT trial_id FROM history")) == set(trials)
    held = (
        "SELECT DISTINCT revision, is_current, repetition FROM history WHERE experiment = 'method'"
    )
    assert sorted(rows(db, held)) == [(1, 0, 0), (1, 0, 1), (1, 0, 2), (2, 1, 0), (2, 1, 1)]
    assert sb.compare("cut", "cut@1", db, experiment="method", metric="own").problems.item() == 2
    with pytest.raises(sb.InputError, match="no source of cut@1"):
        sb.diff("cut@1", db=db)


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_a_method_that_was_never_edited_is_at_revision_1(db, revision):
    restore(revision, db)
    assert rows(db, "SELECT DISTINCT revision FROM history") == [(1,)]
    held = "SELECT experiment, trial_id FROM "
    assert set(rows(db, held + "history WHERE is_current = 1")) == set(rows(db, held + "results"))
    assert set(rows(db, held + "history WHERE is_current = 0")) >= set(
        rows(db, held + "displaced_trials")
    )
