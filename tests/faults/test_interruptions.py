import random
import resource
import signal
import time

import pytest

import sudmad_bench as sb
from commands import run_command, start_command, wait_until
from forked import ForkedCommand
from stored import UNRULY, contents, half_written, processes_in, rows, trial_count

pytestmark = pytest.mark.slow

TRIALS = 240


@pytest.fixture(scope="module")
def study(toy_corpus):
    methods = ["--plugin", UNRULY, "-d", "unruly[how=slow]", "-d", "random"]
    return ["run", "--corpus", toy_corpus, *methods, "--repeats", TRIALS // 2, "--jobs", 2]


@pytest.fixture(scope="module")
def undisturbed(study, tmp_path_factory):
    db = tmp_path_factory.mktemp("undisturbed") / "results.db"
    ForkedCommand(*study, "--db", db).finish()
    assert trial_count(db) == TRIALS
    return contents(db)


def test_a_killed_run_loses_nothing_and_resumes(checked, db, study, undisturbed, tmp_path):
    rng = random.Random(0)
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        before = trial_count(db)
        process = ForkedCommand(*study, "--db", db)
        wait_until(lambda: trial_count(db) > before)  # noqa: B023
        time.sleep(rng.random() / 5)
        process.send_signal(stop)
        process.finish(130 if stop == signal.SIGINT else -stop)
        wait_until(lambda: not processes_in(tmp_path), seconds=10)
        assert not half_written(db)
    assert trial_count(db) < TRIALS
    checked(*study, "--db", db)
    assert contents(db) == undisturbed


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_hung_worker_and_its_children_do_not_outlive_the_run(checked, toy_corpus, tmp_path, stop):
    process = start_command(
        "run", "--corpus", toy_corpus, "--plugin", UNRULY, "-d", "unruly[how=hang]"
    )
    wait_until(lambda: list(tmp_path.glob("hanging-*")))
    assert len(processes_in(tmp_path)) >= 3
    process.send_signal(stop)
    process.communicate(timeout=30)
    wait_until(lambda: not processes_in(tmp_path), seconds=10)
    assert trial_count(None) == 0


def test_two_runners_share_a_new_database_while_it_is_read(checked, db, study, undisturbed):
    runners = [ForkedCommand(*study, "--db", db) for _ in range(2)]
    while any(runner.is_running() for runner in runners):
        if trial_count(db):
            assert not half_written(db)
            assert len(sb.leaderboard(db)) in (1, 2)
        time.sleep(0.3)
    for runner in runners:
        runner.finish()
    assert trial_count(db) == TRIALS
    assert contents(db) == undisturbed


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_postgresql_restart_is_ridden_out(checked, postgres, study, undisturbed, mode):
    db = postgres.new_database()
    process = ForkedCommand(*study, "--db", db)
    wait_until(lambda: trial_count(db))
    postgres.stop(mode)
    time.sleep(1.5)
    still_running = process.is_running()
    postgres.start()
    assert still_running
    process.finish()
    assert contents(db) == undisturbed


def test_a_full_disk_damages_nothing(checked, study, undisturbed):
    def leave_little_space():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    errors = run_command(*study, status=2, preexec_fn=leave_little_space).stderr
    assert "The disk may be full" in errors and "Traceback" not in errors
    assert 0 < trial_count(None) < TRIALS and not half_written(None)
    checked(*study)
    assert contents(None) == undisturbed


def test_a_server_that_reports_a_full_disk_is_not_retried(checked, postgres, study):
    import psycopg

    db = postgres.new_database()
    checked("db", "upgrade", "--db", db)
    with psycopg.connect(db) as connection:
        connection.execute(
            "CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql"
            " AS $$ BEGIN RAISE disk_full; END $$;"
            " CREATE TRIGGER no_room BEFORE INSERT ON scores EXECUTE FUNCTION full_disk()"
        )
    assert "The disk may be full" in checked(*study, "--db", db, status=2).stderr
    assert rows(db, "SELECT * FROM predicted_runs") == [] and trial_count(db) == 0
