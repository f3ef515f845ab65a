"""What tracking cannot see is caught by running a stored trial again."""

import subprocess
import sys
import time

import pandas as pd
import pytest

import sudmad_bench as sb
from commands import wait_until
from forked import ForkedCommand
from plugin_files import set_cut, write, write_methods, write_metric
from stored import UNRULY, all_together, rows, trial_count

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]

TOP = "import os, random, subprocess\nfrom pathlib import Path"
BY_VARIABLE = "cut = int(os.environ['CUT'])"
UNSEEN = {
    "appears": "cut = 22 if Path('flag').exists() else 11",
    "variable": BY_VARIABLE,
    "parquet": "import pandas\ncut = pandas.read_parquet('data').cut.item()",
    "xml": "from lxml import etree\ncut = int(etree.parse('cut.xml').getroot().text)",
    "script": "cut = int(subprocess.check_output(['sh', 'print.sh']))",
}


def test_a_change_that_no_hook_sees_recomputes_every_trial(run, tmp_path, monkeypatch, capsys):
    plugin = write_methods(tmp_path / "m.py", TOP, **UNSEEN, steady="cut = 7")
    write(tmp_path / "print.sh", "cat cut.txt")
    (tmp_path / "data").mkdir()
    for cut in (11, 22):
        monkeypatch.setenv("CUT", str(cut))
        pd.DataFrame({"cut": [cut]}).to_parquet("data/part.parquet")
        write(tmp_path / "cut.xml", f"<cut>{cut}</cut>")
        set_cut(tmp_path / "cut.txt", cut)
        found = run([*UNSEEN, "steady"], plugin, repeats=3)
        assert found == dict.fromkeys(UNSEEN, cut) | {"steady": 7}
        (tmp_path / "flag").touch()
    assert trial_count("r.db") == 3 * (2 * len(UNSEEN) + 1)
    notices = capsys.readouterr().err
    for name in UNSEEN:
        assert f"{name} no longer gives its stored answer" in notices
    assert "steady no longer" not in notices and "ignores its seed" in notices


def test_an_unseen_change_displaces_what_the_plan_leaves_out(run, db, tmp_path, monkeypatch):
    plugin = write_methods(tmp_path / "m.py", TOP, "more: int = 0", m=f"{BY_VARIABLE} + self.more")
    monkeypatch.setenv("CUT", "11")
    assert run(["m[more=0,1]"], plugin, db, repeats=3) == {"m": 11, "m[more=1]": 12}
    monkeypatch.setenv("CUT", "22")
    for _ in range(2):
        assert run(["m"], plugin, db, repeats=2) == {"m": 22}
        assert trial_count(db) == 6 + 2
    reasons = rows(db, "SELECT reason, count(*) FROM displaced_trials GROUP BY reason")
    assert reasons == [("ran before an unseen change to m", 6)]
    assert len(rows(db, "SELECT DISTINCT source_digest FROM methods")) == 2


def test_new_trials_do_not_join_those_made_before_an_unseen_change(run, tmp_path, monkeypatch):
    plugin = write_methods(tmp_path / "m.py", TOP, "more: int = 0", m=f"{BY_VARIABLE} + self.more")
    monkeypatch.setenv("CUT", "11")
    assert run(["m"], plugin) == {"m": 11}
    assert run(["m[more=1]"], plugin) == {"m": 11, "m[more=1]": 12}
    monkeypatch.setenv("CUT", "22")
    assert run(["m[more=2]"], plugin, seed=1) == {"m[more=2]": 24}


def test_each_setting_is_rechecked(run, tmp_path, monkeypatch):
    body = "cut = int(os.environ['CUT']) if self.reads else 7"
    plugin = write_methods(tmp_path / "m.py", TOP, "reads: bool = False", m=body)
    for cut in (11, 22):
        monkeypatch.setenv("CUT", str(cut))
        assert run(["m[reads=false,true]"], plugin) == {"m": 7, "m[reads=true]": cut}


def test_a_recheck_is_one_trial_and_stores_nothing(run, tmp_path):
    body = "with open('calls.txt', 'a') as log: log.write('.')\ncut = 7"
    plugin = write_methods(tmp_path / "m.py", m=body)
    assert run(["m"], plugin, repeats=5) == run(["m"], plugin, repeats=5) == {"m": 7}
    assert (tmp_path / "calls.txt").read_text() == "." * 6 and trial_count("r.db") == 5


def test_a_method_that_now_fails_is_not_reused_and_loses_nothing(run, tmp_path, monkeypatch):
    plugin = write_methods(tmp_path / "m.py", TOP, m=BY_VARIABLE)
    monkeypatch.setenv("CUT", "11")
    run(["m"], plugin, repeats=2)
    monkeypatch.delenv("CUT")
    with pytest.warns(
        RuntimeWarning, match=r"3 trials were not run, because m now fails.*KeyError"
    ):
        assert run(["m"], plugin, repeats=3) == {"m": 11}
    monkeypatch.setenv("CUT", "11")
    run(["m"], plugin, repeats=3)
    assert trial_count("r.db") == 3 and not rows("r.db", "SELECT * FROM displaced_trials")


def test_a_failure_is_not_reused_once_its_cause_has_gone(run, tmp_path):
    plugin = write_methods(tmp_path / "m.py", m="from written_later import CUT as cut")
    with pytest.warns(RuntimeWarning, match="ModuleNotFoundError"):
        assert run(["m"], plugin) == {}
    set_cut(tmp_path / "written_later.py", 11)
    assert run(["m"], plugin) == {"m": 11}


def test_training_is_part_of_a_recheck(run, monkeypatch, toy_corpus):
    class Learner(sb.TrainedDecomposer):
        name = "learner"

        def train(self, examples, seed):
            import os

            return int(os.environ["CUT"])

        def predict(self, model, problem, seed):
            return [at >= model for at in range(len(problem.sentences))]

    for cut in (11, 22):
        monkeypatch.setenv("CUT", str(cut))
        assert run([Learner], train=f"{toy_corpus}[authors=Cy]") == {"learner@toy[authors=Cy]": cut}


def test_a_metric_is_rechecked_too(run, db, tmp_path, monkeypatch, capsys):
    plugin = write_metric(tmp_path / "own.py", "float(__import__('os').environ['SCORE'])")
    for score, repeats in ((0.25, 1), (0.5, 2)):
        monkeypatch.setenv("SCORE", str(score))
        run(["middle-cut"], plugin, db, metrics="own", repeats=repeats)
        assert rows(db, "SELECT value FROM results WHERE metric = 'own'") == [(score,)] * repeats
    assert "own no longer gives its stored answer" in capsys.readouterr().err
    assert sb.rescore("own", db, plugins=[plugin]) == 0
    monkeypatch.delenv("SCORE")
    with pytest.warns(RuntimeWarning, match="KeyError"):
        assert sb.rescore("own", db, plugins=[plugin]) == 0
    assert rows(db, "SELECT value FROM results WHERE metric = 'own'") == [(0.5,)] * 2
    monkeypatch.setenv("SCORE", "0.75")
    assert sb.rescore("own", db, plugins=[plugin]) == 2
    assert rows(db, "SELECT value FROM results WHERE metric = 'own'") == [(0.75,)] * 2


@pytest.mark.parametrize(
    ("how", "option", "limits"),
    [
        ("slow", "--timeout", (0.01, 0.005, 0.02, 60)),
        ("leak", "--memory-limit", (150, 140, 160, 999)),
    ],
)
def test_a_trial_that_broke_a_limit_is_run_again_once_that_is_raised(
    checked, db, toy_corpus, how, option, limits
):
    command = ["run", "--corpus", toy_corpus, "--plugin", UNRULY, "-d", f"unruly[how={how}]"]
    command += ["--db", db, "--jobs", 1, option]
    first, lower, higher, enough = limits
    for limit, computed in ((first, 1), (first, 0), (lower, 0), (higher, 1), (higher, 0)):
        assert f"{computed} trials computed" in checked(*command, limit, status=1).err
    assert "1 trials computed" in checked(*command, enough, "--name", "another").err
    assert "0 trials computed, 1 reused (1 ok)" in checked(*command[:-1]).err
    assert rows(db, "SELECT DISTINCT status FROM results") == [("ok",)]


def test_forcing_part_of_an_experiment_blends_no_versions(run, tmp_path, monkeypatch):
    plugin = write_methods(tmp_path / "m.py", TOP, m=BY_VARIABLE)
    monkeypatch.setenv("CUT", "11")
    run(["m"], plugin, repeats=3)
    run(["m"], plugin, repeats=2, force=True)
    assert len(rows("r.db", "SELECT DISTINCT trial_id FROM results")) == 3
    monkeypatch.setenv("CUT", "22")
    run(["m"], plugin, repeats=2, force=True)
    assert rows("r.db", "SELECT value FROM results WHERE metric = 'purity'") == [(62 / 80,)] * 2


def test_two_runs_at_once_keep_their_own_answers(checked, toy_corpus, tmp_path, monkeypatch):
    meets = "Path(os.environ['CUT']).touch()\nwhile not all(map(os.path.exists, '12')): pass\n"
    plugin = write_methods(tmp_path / "m.py", TOP, m=meets + BY_VARIABLE)
    runs = []
    for cut in "12":
        monkeypatch.setenv("CUT", cut)
        command = ["run", "--corpus", toy_corpus, "--plugin", plugin, "-d", "m", "--name", cut]
        runs.append(ForkedCommand(*command, "--jobs", 1))
    for each in runs:
        each.finish()
    cuts = "SELECT DISTINCT experiment, stop FROM results JOIN predicted_runs USING (trial_id)"
    assert sorted(rows(None, f"{cuts} WHERE start = 0")) == [("1", 1), ("2", 2)]


NOTEBOOK = """
import sudmad_bench as sb, helper

def method(sentences):
    return [helper.is_late(at) for at in range(len(sentences))]

method(["Tried here first."])
for helper.CUT in (11, 22):
    print(len(sb.run(corpus="texts", decomposers=[method], jobs=1).trial_id.unique()))
"""


def test_a_value_that_a_worker_would_not_see_stops_the_method(run, tmp_path):
    counting = "def is_late(at):\n    global calls\n    calls += 1\n    return at >= CUT"
    write(tmp_path / "helper.py", f"CUT, calls = 11, 0\n{counting}")
    # The system gives a process's start only to the second.
    wait_until(lambda: time.time() > (tmp_path / "helper.py").stat().st_ctime + 1.1)
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert done.stdout.split() == ["1", "0"], done.stderr
    assert "helper.CUT is 22 in your process, but 11 when a worker imports helper" in done.stderr


def test_a_file_that_serves_only_some_problems_is_noticed(run, toy_corpus, tmp_path):
    body = "cut = 22 if Path(f'model{problem.n_authors}').exists() else 11"
    study = {"corpus": toy_corpus, "group_size": [2, 3], "decomposers": "m", "jobs": 1}
    study["plugins"] = write_methods(tmp_path / "m.py", TOP, m=body)
    cuts = "SELECT DISTINCT n_authors, stop FROM results JOIN predicted_runs USING (trial_id)"
    for cut in (11, 22):
        sb.run(**study)
        assert sorted(rows(None, f"{cuts} WHERE start = 0")) == [(2, 11), (3, cut)]
        (tmp_path / "model3").touch()


def test_experiments_that_share_no_problem_do_not_share_an_outdated_version(
    run, monkeypatch, tmp_path
):
    plugin = write_methods(tmp_path / "m.py", TOP, m=BY_VARIABLE)
    for seed, cut in enumerate((11, 22)):
        monkeypatch.setenv("CUT", str(cut))
        run(["m"], plugin, seed=seed, name=f"study-{seed}")
    board = all_together("r.db", metric="purity")
    assert board["mean"].item() == 62 / 80 and "unseen change" in board.attrs["notes"][0]


def test_a_method_that_ignores_its_seed_is_never_reused(run, tmp_path, capsys):
    counts = "with open('calls', 'a') as log: log.write('.')\ncut = os.path.getsize('calls')"
    plugin = write_methods(tmp_path / "m.py", TOP, m=counts)
    assert [run(["m"], plugin) for _ in range(2)] == [{"m": 1}, {"m": 3}]
    assert "or it ignores its seed" in capsys.readouterr().err
