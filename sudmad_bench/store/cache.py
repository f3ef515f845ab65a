"""A bounded cache on disk, which workers, settings and runs share. Losing it only costs time."""

import contextlib
import json
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sudmad_bench.errors import InputError
from sudmad_bench.plugin import tracking
from sudmad_bench.support.places import CACHE_VARIABLE, cache_folder

SIZE_VARIABLE = "SUDMAD_BENCH_CACHE_MB"
_USUAL_MEGABYTES = 2000
_WAIT_SECONDS = 120
_FRESH_SECONDS = 3600
"""A use is noted no more often than this, so that readers seldom write."""
_TABLE = """
CREATE TABLE IF NOT EXISTS items (
    key TEXT PRIMARY KEY, used REAL, seconds REAL, form TEXT, value BLOB
);
CREATE INDEX IF NOT EXISTS by_use ON items (used);
"""


class Item(NamedTuple):
    """A cached value. `seconds` is what it cost to make, and `form` says how to read it."""

    seconds: float
    form: str
    value: bytes


def get(keys: Collection[str]) -> dict[str, Item]:
    """Return the items that the cache has for these keys. A damaged one counts as missing."""
    found: dict[str, Item] = {}
    with _connected() as db:
        if db is None:
            return found
        now = time.time()
        query = "SELECT * FROM items WHERE key IN (SELECT value FROM json_each(?))"
        rows = db.execute(query, [json.dumps(list(keys))]).fetchall()
        for key, _, seconds, form, stored in rows:
            if stored[:4] == _checksum(value := stored[4:]):
                found[key] = Item(seconds, form, value)
        if stale := [(now, key) for key, used, *_ in rows if used < now - _FRESH_SECONDS]:
            with db:
                db.executemany("UPDATE items SET used = ? WHERE key = ?", stale)
    return found


def remove(key: str) -> None:
    """Drop one item."""
    with _connected() as db:
        if db:
            with db:
                db.execute("DELETE FROM items WHERE key = ?", [key])


def put(items: Mapping[str, Item]) -> None:
    """Store items in one transaction, and drop the least recently used to keep to the size."""
    limit, now = _limit(), time.time()
    rows = [
        (key, now, seconds, form, _checksum(value) + value)
        for key, (seconds, form, value) in items.items()
        if len(value) <= limit / 4  # One large item must not push out all the rest.
    ]
    with _connected() as db:
        if db:
            with db:
                db.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?)", rows)
                oldest = "SELECT rowid FROM items ORDER BY used, rowid LIMIT 8"
                while _size(db) > limit:
                    if not db.execute(f"DELETE FROM items WHERE rowid IN ({oldest})").rowcount:
                        break


@contextlib.contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Move the cache to a folder, for this process and the workers that it starts within."""
    usual, os.environ[CACHE_VARIABLE] = os.environ.get(CACHE_VARIABLE), str(folder)
    try:
        yield
    finally:
        del os.environ[CACHE_VARIABLE]
        os.environ.update({} if usual is None else {CACHE_VARIABLE: usual})


@contextlib.contextmanager
def claim(key: str, wait: bool) -> Iterator[bool]:
    """Claim the making of what `key` names, and say whether no other process has.

    A claim ends with its process.
    """
    with contextlib.ExitStack() as held:
        free = True
        if sys.platform != "win32" and _limit():
            import fcntl

            try:
                with tracking.paused():
                    file = held.enter_context((cache_folder() / "claims").open("ab"))
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB * (not wait), 1, int(key[:7], 16))
            except (BlockingIOError, PermissionError):
                free = wait
            except OSError:
                pass  # Without locks, two workers may do the same work.
        yield free


@contextlib.contextmanager
def _connected() -> Iterator[sqlite3.Connection | None]:
    """Open the cache, or give None if it is off or unusable."""
    with tracking.paused(), contextlib.ExitStack() as held:
        db, wanted = None, _limit() > 0
        with _forgiving():
            if wanted:
                cache_folder().mkdir(parents=True, exist_ok=True)
                opened = sqlite3.connect(cache_folder() / "cache.db", timeout=_WAIT_SECONDS)
                held.callback(opened.close)
                opened.executescript(_TABLE)
                db = opened
        with _forgiving():
            yield db


@contextlib.contextmanager
def _forgiving() -> Iterator[None]:
    """Report a fault in the cache, and go on without it."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        _tell_once(
            f"Warning: the cache in {cache_folder()} is not used ({error}). Delete its cache.db, or"
            f" name another folder in {CACHE_VARIABLE}."
        )


@cache
def _tell_once(message: str) -> None:
    """Print a message on standard error, unless this process already has."""
    print(message, file=sys.stderr)


def _checksum(value: bytes) -> bytes:
    """Return the four bytes that are stored before a value, to show that it is whole."""
    return zlib.crc32(value).to_bytes(4)


def _limit() -> int:
    """Return the most bytes that the cache may hold."""
    written = os.environ.get(SIZE_VARIABLE, "").strip() or str(_USUAL_MEGABYTES)
    if not written.isdecimal():
        raise InputError(f"{SIZE_VARIABLE} must be a whole number of megabytes, not '{written}'.")
    return int(written) * 2**20


def _size(db: sqlite3.Connection) -> int:
    """Return the bytes that the cache holds."""
    pages, free, page_size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * page_size)
