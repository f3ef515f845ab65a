import contextlib
import shutil
from functools import cache, partial
from pathlib import Path

import pytest

import sudmad_bench as sb
from plugin_files import write, write_methods
from store.released import clone
from stored import UNRULY, all_together, contents, half_written, rows, trial_count
from sudmad_bench.store.lifecycle import open_database, schema_revisions
from sudmad_bench.store.merging import MergeSummary, merge_databases
from synthetic import write_corpus

pytestmark = pytest.mark.slow
run = partial(sb.run, jobs=1)
STUDY = {"name": "study", "merge": "uniform[max_run=50]"}


def merge(source, target):
    with open_database(source) as other, open_database(target, create=True) as database:
        return merge_databases(other, database, with_source=True)


@pytest.fixture(scope="module")
def made_once(tmp_path_factory, toy_corpus):
    @cache
    def folder_of(make):
        with contextlib.chdir(tmp_path_factory.mktemp("databases")):
            make(toy_corpus)
            return Path.cwd()

    return folder_of


@pytest.fixture
def prepare(made_once, db, command):
    """Copies the databases that a function makes to the working folder, and `mine.db` to `db`."""

    def copy(make):
        for file in made_once(make).glob("*.db"):
            shutil.copy(file, file.name)
        clone(Path("mine.db").resolve(), schema_revisions()[-1], db)

    return copy


def two_parts(corpus):
    run(STUDY, "mine.db", corpus=corpus, decomposers="random", repeats=3)
    run(STUDY, "other.db", corpus=corpus, decomposers=["one-author", "random"], repeats=2)
    run(STUDY, "complete.db", corpus=corpus, decomposers=["one-author", "random"], repeats=3)


def test_merged_parts_equal_one_whole_run(checked, db, prepare, toy_corpus):
    prepare(two_parts)
    assert "Added 2 trials" in checked("db", "merge", "other.db", "--db", db).stderr
    assert merge("other.db", db) == MergeSummary(0, 0, 4)
    assert merge(db, db) == MergeSummary(0, 0, 5)
    assert merge(db, "whole.db") == MergeSummary(5, 0, 0)
    assert contents(db) == contents("whole.db") and not half_written(db)

    run(STUDY, db, corpus=toy_corpus, decomposers=["one-author", "random"], repeats=3)
    assert trial_count(db) == 6
    assert contents(db) == contents("complete.db")


def a_failure_and_a_success(corpus):
    study = {"corpus": corpus, "plugins": UNRULY, "decomposers": "unruly[how=raise]"}
    run(study, "mine.db")
    Path("cure").touch()
    run(study, "cured.db")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_success_replaces_a_failure_and_never_the_reverse(db, prepare):
    prepare(a_failure_and_a_success)
    assert merge(db, "cured.db") == MergeSummary(1, 0, 0)
    assert merge("cured.db", db).repaired == 1
    assert rows(db, "SELECT DISTINCT status, error FROM results") == [("ok", None)]
    assert contents(db) == contents("cured.db")


def two_texts(_):
    for who, size, repeats in (("mine", 10, 6), ("theirs", 20, 4)):
        corpus = write_corpus(Path(who, "data").resolve(), sentences=size)
        run(name="study", corpus=corpus, decomposers="random", repeats=repeats, db=f"{who}.db")


def test_experiments_that_share_only_their_names_stay_apart(command, db, prepare):
    prepare(two_texts)
    for _ in range(2):
        told = command("db", "merge", "theirs.db", "--db", db).err
        assert "study ran with other text of data than yours, so it is study-2 here" in told
        query = "SELECT experiment, n_units, count(DISTINCT trial_id) FROM results GROUP BY 1, 2"
        assert sorted(rows(db, query)) == [("study", 90, 6), ("study-2", 180, 4)]
    overall = all_together(db)
    assert overall.problems.item() == 6 and "study-2 ran with other" in overall.attrs["notes"][0]


def two_methods(corpus):
    for who, cut, name in (("mine", 40, "study"), ("study", 5, "study"), ("theirs", 5, "theirs")):
        write(Path(who, "helper.py"), f"CUT = {cut}")
        plugin = write_methods(Path(who, "m.py"), mine="from helper import CUT as cut")
        study = {"name": name, "corpus": corpus, "merge": "natural", "plugins": plugin}
        run(study, f"{who}.db", decomposers="mine")


@pytest.mark.parametrize("their_name", ["study", "theirs"])
def test_anothers_method_of_the_same_name_replaces_nothing(command, db, prepare, their_name):
    prepare(two_methods)
    told = command("db", "merge", f"{their_name}.db", "--db", db).err
    assert "Its mine@1 is mine@2 here" in told
    for experiment in ("study", None):
        assert sb.leaderboard(db, experiment=experiment)["mean"].item() == pytest.approx(160 / 360)
    theirs = sb.leaderboard(db, experiment="study-2" if their_name == "study" else their_name)
    assert theirs["mean"].item() == pytest.approx(125 / 360)


def backups_and_then_an_edit(corpus):
    study = {"name": "study", "corpus": corpus, "plugins": "m.py", "decomposers": "m"}
    write_methods(Path("m.py"), m="cut = 5")
    run(study, "mine.db", repeats=3)
    merge("mine.db", "old.db")
    merge("mine.db", "backup.db")
    write_methods(Path("m.py"), m="cut = 6")
    run(study, "mine.db", repeats=2)


def test_a_backup_follows_its_original_and_never_sets_it_back(db, prepare):
    prepare(backups_and_then_an_edit)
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
