import hashlib
import os
import stat
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import repeat
from pathlib import Path

import pytest

from sudmad_bench import InputError

TABLE = b"author,text\nAl,One.\nBo,Two.\n"
SHA256 = hashlib.sha256(TABLE).hexdigest()
SAVED = Path("data/table.csv")


class Handler(BaseHTTPRequestHandler):
    """Commits the server's next fault, if it has any left, and otherwise sends its `body`."""

    def do_GET(self):
        self.server.requests += 1
        fault, body = next(self.server.faults, None), self.server.body
        if fault == "silent":
            return
        status, wait = fault if isinstance(fault, tuple) else (200, None)
        self.send_response(status)
        if wait:
            self.send_header("Retry-After", wait)
        if fault != "cut, with no length":
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[:9] if isinstance(fault, str) else body)

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    requests, faults, body = 0, iter(()), TABLE

    def stop(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def server(write, monkeypatch):
    """Serves the one download of the corpus `mine` on loopback. `waits` has the client's pauses."""
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.server_port}/t.csv"
    entry = f"[[mine.downloads]]\nURL = '{url}'\nfile = 'table.csv'\nsha256 = '{SHA256.upper()}'"
    write({"corpora.toml": entry})
    monkeypatch.setenv("SUDMAD_BENCH_DATA", "data")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.waits = []
    monkeypatch.setattr(time, "sleep", server.waits.append)
    yield server
    server.stop()


@pytest.mark.parametrize(
    "faults",
    [
        [(503, None)],
        [(429, None), (502, None)],
        ["silent"],
        ["cut"],
        ["cut, with no length"],
        [(503, None), "cut", (429, None), "cut"],
    ],
)
def test_a_passing_fault_does_not_end_a_download(server, load, faults):
    server.faults = iter(faults)
    assert load("mine").parts[0].sentences == ("One.", "Two.")
    assert (server.requests, list(SAVED.parent.iterdir())) == (len(faults) + 1, [SAVED])


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(server, load, capsys, status):
    server.faults = iter([(status, 37)])
    load("mine")
    assert server.waits == [37] and "is busy. Waiting 37 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [((503, None), "answered 503", 6), ("cut", "cut short", 4), ((404, None), "answered 404", 1)],
)
def test_a_lasting_fault_ends_a_download_and_leaves_nothing(server, load, fault, cause, requests):
    server.faults = repeat(fault)
    with pytest.raises(InputError, match=cause):
        load("mine")
    assert (server.requests, list(SAVED.parent.iterdir())) == (requests, [])


def test_a_file_is_downloaded_once_and_then_needs_no_network_or_writing(server, load):
    assert load("mine").checksums["table.csv"] == SHA256
    server.stop()
    written = SAVED.parent.stat().st_mtime_ns
    assert load("mine").parts[0].sentences == ("One.", "Two.")
    assert SAVED.parent.stat().st_mtime_ns == written


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_download_follows_the_umask(server, load, umask, mode):
    usual = os.umask(umask)
    try:
        load("mine")
    finally:
        os.umask(usual)
    assert stat.S_IMODE(SAVED.stat().st_mode) == mode
    assert list(SAVED.parent.iterdir()) == [SAVED]


def test_a_file_with_the_wrong_checksum_is_named_and_kept(server, load, write):
    write({SAVED: b"the user's own"})
    with pytest.raises(InputError, match=r"table\.csv has the wrong checksum"):
        load("mine")
    assert SAVED.read_bytes() == b"the user's own"


def test_a_download_with_the_wrong_checksum_leaves_nothing(server, load):
    server.body = b"changed"
    with pytest.raises(InputError, match=r"download of table\.csv .* wrong checksum"):
        load("mine")
    assert not list(SAVED.parent.iterdir())


def test_without_the_file_the_message_says_what_to_put_where(server, load):
    advice = r"Get http://127.0.0.1:\d+/t.csv .* save it as data.table.csv"
    server.faults = repeat((404, None))
    with pytest.raises(InputError, match=f"answered 404. {advice}"):
        load("mine")
    server.stop()
    with pytest.raises(InputError, match=f"cannot be reached. {advice}"):
        load("mine")


def test_a_data_folder_that_cannot_be_written(server, load, write):
    write({"data": "a file, not a folder"})
    with pytest.raises(InputError, match="SUDMAD_BENCH_DATA to a writable folder"):
        load("mine")
