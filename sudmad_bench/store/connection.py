"""Reaching a database, and the transactions that readers and writers use."""

import contextlib
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from sudmad_bench.errors import InputError

T = TypeVar("T")
P = ParamSpec("P")
Connection = sa.Connection
Location = str | os.PathLike[str] | None

PATIENCE_SECONDS = 600
"""How long a writer waits for another's lock, or for a server that has gone away."""
_SILENT_SECONDS = 2
_TAKE_LOCK = f"SELECT pg_advisory_xact_lock({0x5344_4D44})"
_LIKE_A_SERVER = re.compile(r"(?i)\bpassword\s*=|\b(host|dbname)\s*=.*[\s;]\w+\s*=|^[\w+]+:.*@")
_OPTIONS = re.compile(r"(?=\?[a-z_]{4,}=)")
_PASSWORD = re.compile(r"^(\s*[\w+]+://[^:/]*:)(.*)(?=@)", re.DOTALL)


class Database:
    """An SQLite file or a PostgreSQL database. Writers take turns; readers see a snapshot."""

    def __init__(self, location: Location) -> None:
        self.url = _url(
            os.fspath(location or os.environ.get("SUDMAD_BENCH_DB") or "sudmad-bench.db")
        )
        self.path = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self._reached = False
        self._copy: tempfile.TemporaryDirectory[str] | None = None
        self.read_only = self.path is not None and _is_read_only(self.path)
        if self.path is None:
            self._engine = _postgresql_engine(self.url)
        elif not self.read_only:
            self._engine = _sqlite_engine(self.path)
        else:
            # With no log beside it there is no writer, and SQLite cannot make one here.
            log, index = (Path(f"{self.path}-{kind}").exists() for kind in ("wal", "shm"))
            self._engine = _sqlite_engine(self.path, "mode=ro" if log else "immutable=1")
            if log and not index:
                self._use_private_copy()

    def __str__(self) -> str:
        shown = self.url.set(drivername="postgresql").set(query={})
        return str(self.path or shown.render_as_string(hide_password=True))

    def close(self) -> None:
        """Close the connections, and delete any private copy."""
        self._engine.dispose()
        if self._copy is not None:
            self._copy.cleanup()

    def _use_private_copy(self) -> None:
        """Switch to a temporary copy of a read-only file that reading must change."""
        if self._copy is None:
            self._engine.dispose()
            self._copy = tempfile.TemporaryDirectory(prefix="sudmad-bench-")
            copy = Path(self._copy.name, "copy.db")
            for suffix in ("", "-wal"):
                if Path(f"{self.path}{suffix}").exists():
                    shutil.copyfile(f"{self.path}{suffix}", f"{copy}{suffix}")
            self._engine = _sqlite_engine(copy)

    def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` on a snapshot of the database, with these arguments, and return its result."""
        snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        opening = "BEGIN" if self.path else snapshot
        return self._transact(lambda c: work(c, *args, **kwargs), opening, commit=False)

    def write(self, work: Callable[[sa.Connection], T]) -> T:
        """Run `work` alone and commit. It is run again if the server restarts in between."""
        if self.read_only:
            raise InputError(
                f"Cannot write to {self}: it, or its folder, is read-only. To work on a copy:"
                " sudmad-bench db merge THAT.db --db COPY.db"
            )
        return self._transact(work, "BEGIN IMMEDIATE" if self.path else _TAKE_LOCK, commit=True)

    def alter(self, work: Callable[[sa.Connection], T]) -> T:
        """Run an upgrade as `write` would, but with SQLite's foreign keys off.

        A read-only file is upgraded in a private copy.
        """
        if self.read_only:
            self._use_private_copy()
        opening = ["PRAGMA foreign_keys=OFF", "BEGIN IMMEDIATE"] if self.path else [_TAKE_LOCK]
        try:
            return self._transact(work, *opening, commit=True)
        finally:
            self._engine.dispose()  # New connections have foreign keys on.

    def use_write_ahead_log(self) -> None:
        """Let readers and a writer work at once. The setting stays with the file."""
        if self.path is not None and not self.read_only:
            self._transact(lambda _: None, "PRAGMA journal_mode=WAL", commit=False)

    def _transact(self, work: Callable[[sa.Connection], T], *opening: str, commit: bool) -> T:
        """Run the `opening` statements and then `work`, waiting out locks and restarts."""
        started, told = time.monotonic(), False
        while True:
            connected = False
            try:
                with self._engine.connect() as connection:
                    connected = self._reached = True
                    for statement in opening:
                        connection.exec_driver_sql(statement)
                    result = work(connection)
                    if commit:
                        connection.commit()
                    return result
            except DBAPIError as error:
                # The waiting is done here, since SQLite's own is deaf to Ctrl-C.
                restarting = self.path is None and self._reached and not connected
                waited = time.monotonic() - started
                if not (restarting or is_transient(error)) or waited > PATIENCE_SECONDS:
                    raise InputError(self._explain(error, connected)) from None
                if waited > _SILENT_SECONDS and not told:
                    cause = "another process has it locked" if self.path else "it does not answer"
                    print(f"Waiting for {self}: {cause}. Ctrl-C stops.", file=sys.stderr)
                    told = True
                time.sleep(0.01 if self.path else 0.2)

    def _explain(self, error: DBAPIError, connected: bool) -> str:
        """Return the message for a database error, with its likely fix."""
        cause = str(error.orig).strip().partition("\n")[0].rstrip(".")
        code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "")
        if code == "SQLITE_NOTADB":
            return f"{self} is not a sudmad-bench database, and was left as it is. Choose another."
        if code in ("SQLITE_FULL", "53100") or str(code).startswith("SQLITE_IOERR"):
            return (
                f"Cannot write to {self}: {cause}. The disk may be full. Stored results are"
                " intact: free some space and run the same command again."
            )
        if not connected:
            check = "the folder exists and is writable" if self.path else "its server runs there"
            return f"Cannot reach the database {self}: {cause}. Check that {check}."
        return f"Cannot use the database {self}: {cause}."


def is_transient(error: DBAPIError) -> bool:
    """Return whether waiting may cure an error: a busy SQLite file or a lost connection."""
    code = getattr(error.orig, "sqlite_errorcode", 0)
    return error.connection_invalidated or code & 0xFF == sqlite3.SQLITE_BUSY


@contextlib.contextmanager
def connected(location: Location) -> Iterator[Database]:
    """Yield the database at a location, unchecked and not upgraded, and close it afterwards."""
    database = Database(location)
    try:
        yield database
    finally:
        database.close()


def _url(location: str) -> sa.URL:
    """Parse a path or URL. No message repeats it, since it may hold a password."""
    form = "Give the path of an SQLite file, or postgresql://user:password@host:port/name."
    if "://" not in location:
        if _LIKE_A_SERVER.search(location) and not Path(location).exists():
            raise InputError(f"The database looks like a server's address, but is no URL. {form}")
        return sa.URL.create("sqlite", database=str(Path(location).expanduser()))
    if not location.startswith("sqlite"):
        # A password runs to the last @ before the options, so it may itself hold @, / or ?.
        server, *options = _OPTIONS.split(location, maxsplit=1)
        server = _PASSWORD.sub(lambda found: found[1] + quote(found[2], safe="%"), server)
        location = server + "".join(options).replace("@", "%40")
    try:
        url = sa.make_url(location)
    except (ArgumentError, ValueError):
        raise InputError(f"The database URL is malformed. {form}") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise InputError(f"Cannot store results at that {url.get_backend_name()}:// URL. {form}")


def _is_read_only(path: Path) -> bool:
    """Return whether a file can be read, but it or its folder cannot be written."""
    real = path.resolve()
    return os.access(real, os.R_OK) and not all(os.access(p, os.W_OK) for p in (real, real.parent))


def _sqlite_engine(path: Path, mode: str = "") -> sa.Engine:
    """Return an engine for an SQLite file. `mode` is the query string of its URI."""

    def connect() -> sqlite3.Connection:
        address = f"{path.absolute().as_uri()}?{mode}"
        # We begin transactions ourselves, so that a writer locks at once and DDL is atomic.
        connection = sqlite3.connect(
            address, uri=True, timeout=0.2, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA foreign_keys=ON")
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool)


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    """Return an engine for a PostgreSQL server."""
    settings = {"connect_timeout": "10", "client_encoding": "utf8"}
    try:
        return sa.create_engine(url.set(query={**settings, **url.query}))
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs an extra. In the project's folder: pip install '.[postgres]'"
        ) from error
