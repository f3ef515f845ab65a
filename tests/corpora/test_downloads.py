import hashlib
import os
import stat
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from sudmad_bench import InputError

TABLE = b"author,text\nAl,One.\nBo,Two.\n"
SHA256 = hashlib.sha256(TABLE).hexdigest()
SAVED = Path("data/table.csv")


@pytest.fixture
def stop_server(write, tmp_path, monkeypatch):
    """Serves the one download of the corpus `mine` on loopback, until it is called."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    server = HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.server_port}/t.csv"
    entry = f"[[mine.downloads]]\nURL = '{url}'\nfile = 'table.csv'\nsha256 = '{SHA256.upper()}'"
    write({"site/t.csv": TABLE, "corpora.toml": entry})
    monkeypatch.setenv("SUDMAD_BENCH_DATA", "data")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def stop():
        server.shutdown()
        server.server_close()

    yield stop
    stop()


def test_a_file_is_downloaded_once_and_then_needs_no_network_or_writing(stop_server, load):
    assert load("mine").checksums["table.csv"] == SHA256
    stop_server()
    written = SAVED.parent.stat().st_mtime_ns
    assert load("mine").parts[0].sentences == ("One.", "Two.")
    assert SAVED.parent.stat().st_mtime_ns == written


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_download_follows_the_umask(stop_server, load, umask, mode):
    usual = os.umask(umask)
    try:
        load("mine")
    finally:
        os.umask(usual)
    assert stat.S_IMODE(SAVED.stat().st_mode) == mode
    assert list(SAVED.parent.iterdir()) == [SAVED]


def test_a_file_with_the_wrong_checksum_is_named_and_kept(stop_server, load, write):
    write({SAVED: b"the user's own"})
    with pytest.raises(InputError, match=r"table\.csv has the wrong checksum"):
        load("mine")
    assert SAVED.read_bytes() == b"the user's own"


def test_a_download_with_the_wrong_checksum_leaves_nothing(stop_server, load, write):
    write({"site/t.csv": b"changed"})
    with pytest.raises(InputError, match=r"download of table\.csv .* wrong checksum"):
        load("mine")
    assert not list(SAVED.parent.iterdir())


def test_without_the_file_the_message_says_what_to_put_where(stop_server, load):
    advice = r"Get http://127.0.0.1:\d+/t.csv .* save it as data.table.csv"
    Path("site/t.csv").unlink()
    with pytest.raises(InputError, match=f"answered 404. {advice}"):
        load("mine")
    stop_server()
    with pytest.raises(InputError, match=f"cannot be reached. {advice}"):
        load("mine")


def test_a_data_folder_that_cannot_be_written(stop_server, load, write):
    write({"data": "a file, not a folder"})
    with pytest.raises(InputError, match="SUDMAD_BENCH_DATA to a writable folder"):
        load("mine")
