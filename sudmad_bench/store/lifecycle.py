"""Opening a database: recognising it, creating it and upgrading it."""

import contextlib
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from sudmad_bench.errors import InputError
from sudmad_bench.store import schema
from sudmad_bench.store.connection import Database, Location, connected
from sudmad_bench.support.resources import bundled

MIGRATIONS = bundled("migrations")
_VERSION_TABLE = "alembic_version"
_TELLTALE_TABLES = {_VERSION_TABLE, "trials", "problems"}


@contextlib.contextmanager
def open_database(location: Location, *, create: bool = False) -> Iterator[Database]:
    """The database at the current revision. Anything that is not ours is refused untouched."""
    with connected(location) as database:
        upgrade(database, create=create)
        if create:
            database.use_write_ahead_log()
        yield database


@contextlib.contextmanager
def open_untouched(location: Location) -> Iterator[Database]:
    """For reading alone. An older file is upgraded in a private copy."""
    with connected(location) as database:
        if database.path is None and stored_revision(database) not in (None, revisions()[-1]):
            raise InputError(
                f"{database} is from an older release. Run `sudmad-bench db upgrade` first."
            )
        database.read_only = True
        upgrade(database, create=False)
        yield database


def revisions(migrations: Path = MIGRATIONS) -> list[str]:
    """Oldest first. Read from the file names, because importing Alembic is slow."""
    return sorted(path.name.partition("_")[0] for path in migrations.glob("versions/[0-9]*.py"))


def stored_revision(database: Database, migrations: Path = MIGRATIONS) -> str | None:
    """None for a database that is absent or empty."""
    if database.path is not None and not database.path.exists():
        return None
    return database.read(lambda connection: _revision(database, connection, migrations))


def upgrade(database: Database, *, create: bool, migrations: Path = MIGRATIONS) -> None:
    latest = revisions(migrations)[-1]
    found = stored_revision(database, migrations)
    if found is None and not create:
        raise InputError(
            f"There are no results in {database}. Use `sudmad-bench run` first,"
            " or name another database with --db."
        )

    def migrate(connection: sa.Connection) -> None:
        from alembic import command
        from alembic.config import Config

        # Another runner may have done it while we waited for the lock.
        current = _revision(database, connection, migrations)
        if current == latest:
            return
        if current is not None and database.path is not None and not database.read_only:
            _back_up(database.path, current)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        command.upgrade(config, latest)

    if found is None:
        database.use_write_ahead_log()
    if found != latest:
        if found is not None and database.read_only:
            database.use_private_copy()
        database.write(migrate, even_a_copy=found is not None)


def _revision(database: Database, connection: sa.Connection, migrations: Path) -> str | None:
    tables = set(sa.inspect(connection).get_table_names())
    if not tables >= _TELLTALE_TABLES:
        # A server's database may be shared with tables of other names; a file is not.
        foreign = tables if database.path else tables & {_VERSION_TABLE, *schema.metadata.tables}
        if foreign:
            raise InputError(
                f"{database} is not a sudmad-bench database (it has the table '{min(foreign)}'),"
                " and was left as it is. Choose another with --db."
            )
        return None
    found = str(connection.exec_driver_sql(f"SELECT version_num FROM {_VERSION_TABLE}").scalar())
    if found not in revisions(migrations):
        raise InputError(
            f"{database} was written by a newer sudmad-bench (revision {found}; this one knows up"
            f" to {revisions(migrations)[-1]}), and was left as it is. Upgrade sudmad-bench."
        )
    return found


def _back_up(path: Path, revision: str) -> None:
    copy = path.with_name(f"{path.name}.{revision}-{datetime.now(UTC):%Y%m%dT%H%M%S}.backup")
    try:
        with (
            contextlib.closing(sqlite3.connect(path)) as source,
            contextlib.closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
    except sqlite3.Error as error:
        copy.unlink(missing_ok=True)
        raise InputError(
            f"Cannot back up {path} before upgrading it: {error}. Free some space and try again."
        ) from error
