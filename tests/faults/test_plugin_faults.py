import json
import time

import pytest

import sudmad_bench as sb
from commands import run_command, wait_until
from plugin_files import write_methods
from stored import UNRULY, half_written, processes_in, rows

pytestmark = pytest.mark.slow

CAUSES = {
    "raise": ("failed", "RuntimeError: no"),
    "hang": ("timeout", "Timed out after 3 seconds"),
    "segfault": ("failed", "Segmentation fault"),
    "exit": ("failed", "SystemExit"),
    "hard-exit": ("failed", "exited with status 0"),
    "hog": ("failed", "memory limit of 200 MB"),
    "read": ("failed", "EOFError"),
    "short": ("failed", "expected 360"),
    "words": ("failed", "whole numbers"),
    "nan": ("failed", "whole numbers"),
    "too-many": ("failed", "360 different ones for 3 authors"),
}


def outcomes(db):
    found = rows(db, "SELECT DISTINCT params, status, error, trial_id FROM results")
    return {json.loads(params)["how"]: rest for params, *rest in found}


def test_each_fault_fails_its_own_trial_and_can_be_retried(checked, db, toy_corpus, tmp_path):
    # Workers never see the database, so the server gets one fault of each kind that is stored.
    on_server = ("raise", "hang", "segfault", "short")
    causes = {how: CAUSES[how] for how in (on_server if "://" in db else CAUSES)}
    command = ["run", "--corpus", toy_corpus, "--plugin", UNRULY, "--db", db, "--format", "json"]
    command += ["-d", f"unruly[how={','.join(causes)},print,fine]"]
    command += ["--timeout", 3, "--memory-limit", "200MB", "--jobs", 2]
    done = run_command(*command, status=1)

    assert len(json.loads(done.stdout)) == len(causes) + 2
    assert "\x1b[31m" not in done.stderr
    first = outcomes(db)
    for how, (status, cause) in causes.items():
        assert first[how][0] == status and cause in first[how][1], first[how]
    assert "unruly_plugin.py" in first["raise"][1] and "unruly_plugin.py" in first["segfault"][1]
    assert first["print"][:2] == first["fine"][:2] == ["ok", None]
    assert not half_written(db) and not processes_in(tmp_path)

    assert "0 trials computed" in checked(*command, status=1).stderr
    (tmp_path / "cure").touch()
    assert f"{len(causes)} trials computed" in checked(*command, "--retry-failed").stderr
    assert [outcome[:2] for outcome in outcomes(db).values()] == [["ok", None]] * len(first)
    assert len(rows(db, "SELECT * FROM displaced_trials WHERE status <> 'ok'")) == len(causes)


def test_a_forced_failure_does_not_erase_a_success(checked, toy_corpus, tmp_path):
    study = {"corpus": toy_corpus, "plugins": UNRULY, "decomposers": "unruly[how=raise]"}
    (tmp_path / "cure").touch()
    before = sb.run(study)
    (tmp_path / "cure").unlink()
    with pytest.warns(RuntimeWarning, match="no .* luck"):
        assert sb.run(study, force=True).equals(before)


def test_warming_up_counts_neither_as_time_nor_against_the_time_out(toy_corpus, tmp_path):
    loaded = set()

    class Sleepy(sb.Decomposer):
        name = "sleepy"
        model: str = "small"

        def warm_up(self):
            if self.model not in loaded:
                time.sleep(1.5)
                loaded.add(self.model)

        def decompose(self, problem, seed):
            self.warm_up()
            return [0] * len(problem.sentences)

    grid = [Sleepy(), Sleepy(model="large")]
    results = sb.run(corpus=toy_corpus, decomposers=grid, timeout=1, jobs=1, db=tmp_path / "r.db")
    assert set(results.status) == {"ok"}


def test_one_trial_is_not_blamed_for_what_earlier_ones_leaked(checked, toy_corpus):
    command = ["run", "--corpus", toy_corpus, "--plugin", UNRULY, "-d", "unruly[how=leak]"]
    done = checked(*command, "--repeats", 4, "--memory-limit", "400MB", "--jobs", 1)
    assert "(4 ok)" in done.stderr


@pytest.mark.parametrize(
    ("metric", "cause"), [("touchy", "ZeroDivision"), ("touchy[crash=true]", "signal 11")]
)
def test_a_failing_metric_is_not_the_methods_failure(checked, toy_corpus, metric, cause):
    command = ["run", "--corpus", toy_corpus, "--plugin", UNRULY, "-d", "unruly", "--name", "x"]
    assert "A metric failed on 1 trials" in checked(*command, "--metric", metric, status=1).stderr
    [(status, error)] = rows(None, "SELECT DISTINCT status, error FROM results")
    assert status == "ok" and cause in error
    assert rows(None, "SELECT count(*) FROM results WHERE metric = 'purity' AND value > 0") == [
        (1,)
    ]


def test_a_memory_limit_below_an_idle_worker_blames_no_method(checked, toy_corpus):
    done = checked("run", "--corpus", toy_corpus, "-d", "random", "--memory-limit", "5MB", status=2)
    assert "idle worker" in done.stderr
    assert rows(None, "SELECT * FROM trials") == []


def test_children_count_their_shared_memory_once_and_die_with_the_worker(toy_corpus, tmp_path):
    forks = (
        "shared = numpy.ones(150 * 2**20, dtype='u1')\n"
        "with multiprocessing.get_context('fork').Pool(4) as pool:\n"
        "    pool.map(time.sleep, [0.6] * 4)\n"
        "cut = 1"
    )
    hogs = (
        "subprocess.run([sys.executable, '-c', 'import time; a = b\"1\" * 2**29; time.sleep(9)'])"
    )
    escapes = (
        "subprocess.Popen(['sleep', '600'], start_new_session=True, cwd=HERE, env={})\n"
        "subprocess.run('sleep 600 &', shell=True, start_new_session=True, cwd=HERE)\n"
        "time.sleep(600)"
    )
    top = f"import multiprocessing, subprocess, sys, time, numpy\nHERE = {str(tmp_path)!r}"
    plugin = write_methods(tmp_path / "m.py", top, forks=forks, hogs=hogs, escapes=escapes)
    study = {"corpus": toy_corpus, "plugins": plugin, "decomposers": ["forks", "hogs", "escapes"]}
    with pytest.warns(RuntimeWarning, match="memory limit"):
        results = sb.run(study, tmp_path / "r.db", memory_limit="400MB", timeout=5, jobs=2)
    statuses = dict(zip(results.method, results.status, strict=True))
    assert statuses == {"forks": "ok", "hogs": "failed", "escapes": "timeout"}
    wait_until(lambda: not processes_in(tmp_path), seconds=10)
