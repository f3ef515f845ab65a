from functools import partial
from pathlib import Path

import pytest

import sudmad_bench as sb
from plugin_files import write, write_methods
from stored import UNRULY, contents, half_written, rows, trial_count
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.merging import MergeSummary, merge_databases
from synthetic import write_corpus

run = partial(sb.run, jobs=1)


def merge(source, target):
    with open_database(source) as other, open_database(target, create=True) as database:
        return merge_databases(other, database)


def test_merged_parts_equal_one_whole_run(checked, db, toy_corpus):
    study = {"name": "study", "corpus": toy_corpus, "merge": "uniform[max_run=50]"}
    run(study, db, decomposers="random", repeats=3)
    run(study, "other.db", decomposers=["one-author", "random"], repeats=2)
    assert "Added 2 trials" in checked("db", "merge", "other.db", "--db", db).stderr
    assert merge("other.db", db) == MergeSummary(0, 0, 4)
    assert merge(db, db) == MergeSummary(0, 0, 5)
    assert merge(db, "whole.db") == MergeSummary(5, 0, 0)
    assert contents(db) == contents("whole.db") and not half_written(db)

    run(study, db, decomposers=["one-author", "random"], repeats=3)
    run(study, "other.db", decomposers=["one-author", "random"], repeats=3)
    assert trial_count(db) == 6
    assert contents(db) == contents("other.db")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_success_replaces_a_failure_and_never_the_reverse(checked, db, toy_corpus):
    study = {"corpus": toy_corpus, "plugins": UNRULY, "decomposers": "unruly[how=raise]"}
    run(study, db)
    Path("cure").touch()
    run(study, "cured.db")
    assert merge(db, "cured.db") == MergeSummary(1, 0, 0)
    assert merge("cured.db", db).repaired == 1
    assert rows(db, "SELECT DISTINCT status, error FROM results") == [("ok", None)]
    assert contents(db) == contents("cured.db")


def test_experiments_that_share_only_their_names_stay_apart(command, db, tmp_path):
    for folder, size, repeats, location in (("mine", 10, 6, db), ("theirs", 20, 4, "theirs.db")):
        corpus = write_corpus(tmp_path / folder / "data", sentences=size)
        run(name="study", corpus=corpus, decomposers="random", repeats=repeats, db=location)
    for _ in range(2):
        told = command("db", "merge", "theirs.db", "--db", db).err
        assert "study ran with other text of data than yours, so it is study-2 here" in told
        query = "SELECT experiment, n_units, count(DISTINCT trial_id) FROM results GROUP BY 1, 2"
        assert sorted(rows(db, query)) == [("study", 90, 6), ("study-2", 180, 4)]
    overall = sb.leaderboard(db)
    assert overall.problems.item() == 6 and "study-2 ran with other" in overall.attrs["notes"][0]


@pytest.mark.parametrize("their_name", ["study", "theirs"])
def test_anothers_method_of_the_same_name_replaces_nothing(
    command, db, toy_corpus, tmp_path, their_name
):
    for folder, cut, name, location in (("a", 40, "study", db), ("b", 5, their_name, "b.db")):
        write(tmp_path / folder / "helper.py", f"CUT = {cut}")
        plugin = write_methods(tmp_path / folder / "m.py", mine="from helper import CUT as cut")
        study = {"name": name, "corpus": toy_corpus, "merge": "natural", "plugins": plugin}
        run(study, location, decomposers="mine")
    assert "other code or files of mine" in command("db", "merge", "b.db", "--db", db).err
    for experiment in ("study", None):
        assert sb.leaderboard(db, experiment=experiment)["mean"].item() == pytest.approx(160 / 360)
    theirs = sb.leaderboard(db, experiment="study-2" if their_name == "study" else their_name)
    assert theirs["mean"].item() == pytest.approx(125 / 360)


def test_a_backup_follows_its_original_and_never_sets_it_back(checked, db, toy_corpus, tmp_path):
    study = {"name": "study", "corpus": toy_corpus, "plugins": "m.py", "decomposers": "m"}
    write_methods(tmp_path / "m.py", m="cut = 5")
    run(study, db, repeats=3)
    merge(db, "old.db")
    merge(db, "backup.db")
    write_methods(tmp_path / "m.py", m="cut = 6")
    run(study, db, repeats=2)
    latest = contents(db)
    assert len(merge(db, "backup.db").displaced["study"]) == 3
    assert merge("old.db", db) == MergeSummary(0, 0, 3)
    assert contents("backup.db") == contents(db) == latest
    assert sb.problem(1, "backup.db") == sb.problem(1, db)


def test_versions_that_differ_only_in_a_file_used_later_keep_their_own_trials(checked, toy_corpus):
    body = "cut = int(open(__file__ + str(problem.n_authors)).read())"
    study = {"name": "study", "corpus": toy_corpus, "decomposers": "m"}
    for who, cut, repeats in (("ann", 11, 1), ("ben", 22, 2)):
        plugin = write_methods(Path(who, "m.py"), m=body)
        write(Path(who, "m.py2"), "5")
        write(Path(who, "m.py3"), str(cut))
        run(study, f"{who}.db", plugins=plugin, authors="Ann,Bob")
        run(study, f"{who}.db", plugins=plugin, repeats=repeats)
    merge("ben.db", "ann.db")
    for trial in run(study, "ann.db", plugins="ann/m.py", repeats=2).trial_id.unique():
        query = f"SELECT min(stop) FROM predicted_runs WHERE trial_id = {trial}"
        assert rows("ann.db", query) == [(11,)]
