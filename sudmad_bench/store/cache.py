"""A bounded cache on disk, which workers, settings and runs share. Losing it only costs time."""

import contextlib
import os
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sudmad_bench.errors import InputError
from sudmad_bench.plugin import tracking
from sudmad_bench.store.rows import batched

FOLDER_VARIABLE, SIZE_VARIABLE = "SUDMAD_BENCH_CACHE", "SUDMAD_BENCH_CACHE_MB"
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
    """`seconds` is what it cost to make, and `form` says how to read it."""

    seconds: float
    form: str
    value: bytes


def get(keys: Iterable[str]) -> dict[str, Item]:
    found: dict[str, Item] = {}
    with _connected() as db:
        if db is None:
            return found
        for batch in batched(keys, 500):
            marks, now = ",".join("?" * len(batch)), time.time()
            rows = db.execute(f"SELECT * FROM items WHERE key IN ({marks})", batch).fetchall()
            found |= {key: Item(*rest) for key, _, *rest in rows}
            stale = [(now, key) for key, used, *_ in rows if used < now - _FRESH_SECONDS]
            if stale:
                with db:
                    db.executemany("UPDATE items SET used = ? WHERE key = ?", stale)
    return found


def put(items: Mapping[str, Item]) -> None:
    """In one transaction, which also drops the least recently used items to keep to the size."""
    limit, now = _limit(), time.time()
    # One large item must not push out all the rest.
    rows = [(key, now, *item) for key, item in items.items() if len(item.value) <= limit / 4]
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
    """For this process and the workers that it starts."""
    usual, os.environ[FOLDER_VARIABLE] = os.environ.get(FOLDER_VARIABLE), str(folder)
    try:
        yield
    finally:
        del os.environ[FOLDER_VARIABLE]
        os.environ.update({} if usual is None else {FOLDER_VARIABLE: usual})


@contextlib.contextmanager
def claim(key: str, wait: bool) -> Iterator[bool]:
    """Whether no other process is making what `key` names. A claim ends with its process."""
    with contextlib.ExitStack() as held:
        free = True
        if sys.platform != "win32" and _limit():
            import fcntl

            try:
                with _untracked():
                    file = held.enter_context((_folder() / "claims").open("ab"))
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB * (not wait), 1, int(key[:7], 16))
            except (BlockingIOError, PermissionError):
                free = wait
            except OSError:
                pass  # Without locks, two workers may do the same work.
        yield free


@contextlib.contextmanager
def _connected() -> Iterator[sqlite3.Connection | None]:
    """None if the cache is off or unusable. A fault in it is reported, and then passed over."""
    with _untracked(), contextlib.ExitStack() as held:
        db, wanted = None, _limit() > 0
        with _forgiving():
            if wanted:
                _folder().mkdir(parents=True, exist_ok=True)
                opened = sqlite3.connect(_folder() / "cache.db", timeout=_WAIT_SECONDS)
                held.callback(opened.close)
                opened.executescript(_TABLE)
                db = opened
        with _forgiving():
            yield db


@contextlib.contextmanager
def _forgiving() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        _tell_once(
            f"Warning: the cache in {_folder()} is not used ({error}). Delete its cache.db, or"
            f" name another folder in {FOLDER_VARIABLE}."
        )


@cache
def _tell_once(message: str) -> None:
    print(message, file=sys.stderr)


def _untracked() -> contextlib.AbstractContextManager[None]:
    """No result depends on the cache's files."""
    return tracking.tracker.aside() if tracking.tracker else contextlib.nullcontext()


def _folder() -> Path:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("sudmad-bench-features")


def _limit() -> int:
    written = os.environ.get(SIZE_VARIABLE, "").strip() or str(_USUAL_MEGABYTES)
    if not written.isdecimal():
        raise InputError(f"{SIZE_VARIABLE} must be a whole number of megabytes, not '{written}'.")
    return int(written) * 2**20


def _size(db: sqlite3.Connection) -> int:
    pages, free, page_size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * page_size)
