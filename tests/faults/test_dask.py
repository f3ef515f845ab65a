import os
import signal
import subprocess
import sys

import pytest

from commands import wait_until
from forked import ForkedCommand
from postgres import free_port
from stored import UNRULY, contents, processes_in, rows, trial_count
from training_data import LEARNER, write_levels

pytestmark = pytest.mark.slow

UNPROFILED = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
PLUGIN = """
import sudmad_bench as sb

class Fixed(sb.Decomposer):
    name = "fixed"
    def decompose(self, problem, seed):
        return [{label}] * len(problem.sentences)

@sb.hookimpl
def sudmad_decomposers():
    return [Fixed]
"""


class Cluster:
    """A real scheduler and real workers on loopback, in a folder that holds no corpus.

    Only they find what is installed in `packages`.
    """

    def __init__(self, folder, packages):
        self.folder, self.packages, self.processes = folder, packages, []
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self._start("scheduler", "--port", port)

    def add_worker(self):
        from distributed import Client

        worker = self._start("worker", self.address, "--nthreads", 1, "--no-nanny")
        with Client(self.address, timeout=60) as client:
            client.wait_for_workers(len(self.processes) - 1, timeout=60)
        return worker

    def _start(self, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        paths = filter(None, [str(self.packages), os.environ.get("PYTHONPATH")])
        env = os.environ | UNPROFILED | {"PYTHONPATH": os.pathsep.join(paths)}
        self.processes.append(
            subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    started = Cluster(tmp_path_factory.mktemp("cluster"), tmp_path_factory.mktemp("packages"))
    try:
        started.add_worker()
        yield started
    finally:
        for process in started.processes:
            process.kill()
            process.wait()


def install_plugin(folder, label):
    """As pip would leave it."""
    (folder / "fixed-1.dist-info").mkdir(parents=True)
    (folder / "fixed-1.dist-info/METADATA").write_text("Name: fixed\nVersion: 1\n")
    (folder / "fixed-1.dist-info/entry_points.txt").write_text("[sudmad_bench]\nfixed = fixed\n")
    (folder / "fixed.py").write_text(PLUGIN.format(label=label))


def test_results_equal_a_local_run_though_a_worker_is_killed(checked, cluster, toy_corpus):
    victim = cluster.add_worker()
    command = ["run", "--corpus", toy_corpus, "--plugin", UNRULY, "--repeats", 100]
    command += ["-d", "unruly[how=slow]", "-d", "random"]
    process = ForkedCommand(*command, "--dask", cluster.address, "--db", "dask.db")
    wait_until(lambda: trial_count("dask.db"))
    victim.kill()
    assert trial_count("dask.db") < 200
    process.finish()
    checked(*command, "--db", "local.db")
    assert contents("dask.db") == contents("local.db")

    faults = ["run", "--corpus", toy_corpus, "--plugin", UNRULY, "--dask", cluster.address]
    checked(
        *faults,
        "-d",
        "unruly[how=hang,segfault,hog,fine]",
        "--timeout",
        3,
        "--memory-limit",
        200,
        status=1,
    )
    statuses = rows(None, "SELECT DISTINCT method, status FROM results ORDER BY method")
    assert [status for _, status in statuses] == ["ok", "timeout", "failed", "failed"]
    wait_until(lambda: len(processes_in(cluster.folder)) == 2, seconds=30)

    for sign in cluster.folder.glob("hanging-*"):
        sign.unlink()
    process = ForkedCommand(*faults, "-d", "unruly[how=hang]", "--retry-failed")
    wait_until(lambda: list(cluster.folder.glob("hanging-*")))
    process.send_signal(signal.SIGKILL)
    process.finish(-signal.SIGKILL)
    wait_until(lambda: len(processes_in(cluster.folder)) == 2, seconds=30)


def test_a_model_is_trained_on_a_worker_and_reaches_the_trials(checked, cluster, tmp_path):
    (tmp_path / "learner.py").write_text(LEARNER)
    write_levels(tmp_path / "train", 2, easy=2, hard=6)
    write_levels(tmp_path / "test", 1, easy=2, hard=6)
    command = ["run", "--corpus", "test", "--train", "train", "--plugin", "learner.py"]
    done = checked(*command, "-d", "learner", "--dask", cluster.address)
    assert "Trained 2 models." in done.stderr
    assert rows(None, "SELECT value FROM results WHERE metric = 'change-f1'") == [(1,), (1,)]


def test_a_worker_without_the_same_plugin_is_refused(checked, cluster, toy_corpus, tmp_path):
    def refusal():
        command = ["run", "--corpus", toy_corpus, "-d", "fixed", "--dask", cluster.address]
        message = checked(*command, status=2).stderr
        assert "Dask worker tcp://127.0.0.1" in message
        assert not (tmp_path / "sudmad-bench.db").exists()
        return message

    install_plugin(tmp_path / "ours", 0)
    sys.path.insert(0, str(tmp_path / "ours"))
    assert "is missing" in refusal()
    install_plugin(cluster.packages, 1)
    assert "differs" in refusal()
