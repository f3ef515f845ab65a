import contextlib
import os
import shutil
import signal
import sqlite3
import tempfile
import traceback
from pathlib import Path
from urllib.parse import quote

import pytest

import sudmad_bench as sb
from commands import run_commands, start_command
from postgres import free_port
from stored import contents, trial_count
from sudmad_bench.store.connection import connected
from synthetic import sentences_by

STORED = Path(__file__).with_name("revisions")
ROOT = Path(__file__).parents[2]
# Root may write anywhere, unless it gives up that right.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@contextlib.contextmanager
def read_only(folder):
    paths = [folder, *folder.rglob("*")]
    before = {path: path.stat().st_mode for path in paths}
    for path, mode in before.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in before.items():
            path.chmod(mode)
    assert {folder, *folder.rglob("*")} == set(paths)


@pytest.mark.slow
def test_a_database_in_a_read_only_folder_can_be_read_and_merged_from(
    checked, toy_corpus, tmp_path
):
    (archive := tmp_path / "archive").mkdir()
    sb.run(corpus=toy_corpus, decomposers="random", db=archive / "new.db", jobs=1)
    shutil.copy(STORED / "0001.db", archive / "old.db")
    # A copy taken in mid-run, whose last results are still in its log.
    with contextlib.closing(sqlite3.connect(shutil.copy(archive / "new.db", "live.db"))) as live:
        live.execute("SELECT * FROM trials").fetchall()
        sb.run(corpus=toy_corpus, decomposers="one-author", db="live.db", jobs=1)
        for suffix in ("", "-wal"):
            shutil.copy(f"live.db{suffix}", archive)
    with read_only(archive):
        names = ("new.db", "old.db", "live.db")
        statuses, errors = run_commands(
            *(["db", "merge", archive / name, "--db", f"from-{name}"] for name in names),
            ["report", "--db", archive / "old.db"],
            ["run", "--corpus", toy_corpus, "-d", "random", "--db", archive / "new.db"],
            wrapper=UNPRIVILEGED,
        )
    assert statuses == [0, 0, 0, 0, 2] and "read-only" in errors.splitlines()[-1], errors
    assert trial_count("from-live.db") == 2
    for name in ("new.db", "old.db"):
        assert contents(f"from-{name}") == contents(archive / name)


@pytest.mark.slow
def test_a_read_only_install_and_home_are_no_obstacle(cli, toy_corpus, tmp_path):
    install = tmp_path / "install"
    for package in [ROOT / "sudmad_bench", *(ROOT / "plugins").iterdir()]:
        shutil.copytree(package, install / package.name, ignore=shutil.ignore_patterns("*.nb?"))
    for bundled in ("migrations", "experiments", "defaults.toml", "corpora.toml"):
        (shutil.copy if "." in bundled else shutil.copytree)(ROOT / bundled, install / bundled)
    Path("text.txt").write_text(" ".join(sentences_by("Ann", 60) + sentences_by("Bob", 60)))
    with tempfile.TemporaryDirectory() as scratch, read_only(install):
        places = dict.fromkeys(["PYTHONPATH", "HOME", "XDG_CACHE_HOME"], str(install))
        settings = os.environ | places | {"TMPDIR": scratch, "NUMBA_CACHE_DIR": ""}
        options = {"env": settings, "wrapper": UNPRIVILEGED}
        cli("run", "--corpus", toy_corpus, "-d", "cosine-delta", "-j", 1, **options)
        assert list(Path(scratch).glob("sudmad-bench-kernels-*/*/*.nbi"))
        cli("decompose", "text.txt", "-d", "cosine-delta", "--authors", 2, **options)


@pytest.mark.slow
def test_waiting_for_a_lock_is_announced_and_can_be_interrupted(checked):
    checked("db", "upgrade")
    shutil.copy("sudmad-bench.db", "other.db")
    with contextlib.closing(sqlite3.connect("sudmad-bench.db", isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        process = start_command(
            *["db", "merge", "other.db"],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        assert "another process has it locked" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130


@pytest.mark.parametrize(
    "written",
    [
        "postgresql://ann:sesame@open@127.0.0.1:{port}/db",
        "postgresql://ann:open/ses?ame@127.0.0.1:{port}/db",
        "postgresql://ann@127.0.0.1:{port}/db?password=sesame@open",
        "postgresql://ann:sesame@127.0.0.1:nowhere/db",
        "mysql://ann@127.0.0.1:{port}/db?password=sesame",
        "host=127.0.0.1 port={port} password=sesame",
        "Server=127.0.0.1;Password = 'open sesame'",
        "postgresql:/ann:sesame@127.0.0.1:{port}/db",
        "ann:sesame@127.0.0.1/db",
    ],
)
def test_no_message_shows_a_password(written, tmp_path, monkeypatch):
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    monkeypatch.chdir(tmp_path)
    location = written.format(port=free_port())
    with pytest.raises(sb.InputError) as refusal:
        sb.leaderboard(location)
    shown = "".join(traceback.format_exception(refusal.type, refusal.value, None))
    assert "ame@" not in shown and "sesame" not in shown and "open" not in shown


@pytest.mark.parametrize("password", ["p@ss", "a/b?c#d:e", "@", "100%"])
def test_a_password_is_read_whole_whether_or_not_it_is_escaped(password):
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    for written in (password, quote(password, safe="")):
        with connected(f"postgresql://ann:{written}@127.0.0.1/db?sslmode=disable") as database:
            assert (database.url.password, database.url.host) == (password, "127.0.0.1")
