import gc
import os
import signal
from pathlib import Path

import pytest

from commands import run_command
from environments import shell, wheel  # noqa: F401
from in_process import checked, command  # noqa: F401
from postgres import PostgresServer
from synthetic import write_corpus

ROOT = Path(__file__).parent.parent

gc.set_threshold(100_000)  # This process holds every library, so each search for garbage is slow.
# A shell ignores Ctrl-C for a background job, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_feature_cache(tmp_path_factory):
    os.environ["SUDMAD_BENCH_CACHE"] = str(tmp_path_factory.mktemp("features"))


@pytest.fixture(scope="session")
def real_corpora():
    """The folder of real texts, which cannot be part of the repository."""
    folder = Path(os.environ.get("SUDMAD_TEST_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        pytest.skip("the real corpora are absent; set SUDMAD_TEST_CORPORA to their folder")
    return folder


@pytest.fixture(scope="session")
def postgres():
    programs = os.environ.get("SUDMAD_TEST_POSTGRES_BIN")
    if not programs:
        pytest.skip("no PostgreSQL; set SUDMAD_TEST_POSTGRES_BIN to the folder that holds initdb")
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    server = PostgresServer(programs)
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """The location of a new database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "results.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in a scratch folder, and checks its exit `status`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUDMAD_BENCH_DB", raising=False)
    return run_command


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    """Ann, Bob and Cy, with three documents of 40 sentences each."""
    return write_corpus(tmp_path_factory.mktemp("corpus") / "toy")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        on_server = (
            getattr(item, "callspec", None) and item.callspec.params.get("db") == "postgresql"
        )
        if on_server or {"postgres", "wheel"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SUDMAD_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No skips are allowed here: {report.longrepr}"
    return report
