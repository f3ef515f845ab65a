"""Opening a database: recognising it, creating it and upgrading it."""

import contextlib
import sqlite3
import stat
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from sudmad_bench.errors import InputError
from sudmad_bench.store import schema
from sudmad_bench.store.connection import Database, Location, connected, is_transient
from sudmad_bench.store.experiments import unmix_experiments
from sudmad_bench.store.history import number_revisions
from sudmad_bench.store.user_objects import UpgradeConflict, migrate_keeping_user_objects
from sudmad_bench.support.resources import bundled

MIGRATIONS = bundled("migrations")
_VERSION_TABLE = "alembic_version"
_TELLTALE_TABLES = {_VERSION_TABLE, "trials", "problems"}


@contextlib.contextmanager
def open_database(location: Location, *, create: bool = False) -> Iterator[Database]:
    """Yield the database at the latest revision. One that is not ours is refused untouched."""
    with connected(location) as database:
        upgrade(database, create=create)
        if create:
            database.use_write_ahead_log()
        yield database


@contextlib.contextmanager
def open_untouched(location: Location) -> Iterator[Database]:
    """Yield the database for reading alone. An older file is upgraded in a private copy."""
    with connected(location) as database:
        if database.path is None and schema_revision(database) not in (
            None,
            schema_revisions()[-1],
        ):
            raise InputError(
                f"{database} is from an older release. Run `sudmad-bench db upgrade` first."
            )
        database.read_only = True
        upgrade(database, create=False)
        yield database


def schema_revisions(migrations: Path = MIGRATIONS) -> list[str]:
    """Return the revisions, oldest first, from the file names, since Alembic is slow to import."""
    return sorted(path.name.partition("_")[0] for path in migrations.glob("versions/[0-9]*.py"))


def schema_revision(database: Database, migrations: Path = MIGRATIONS) -> str | None:
    """Return a database's revision, or None if it is absent or empty."""
    if database.path is not None and not database.path.exists():
        return None
    return database.read(lambda connection: _revision(database, connection, migrations))


def upgrade(database: Database, *, create: bool, migrations: Path = MIGRATIONS) -> None:
    """Bring a database to the latest revision in one transaction. `create` allows a new one."""
    found = schema_revision(database, migrations)
    migrate = partial(_migrate, database, migrations)
    if found is None:
        if not create:
            raise InputError(
                f"There are no results in {database}. Use `sudmad-bench run` first,"
                " or name another database with --db."
            )
        database.use_write_ahead_log()
        notices = database.write(migrate)
    else:
        notices = database.alter(migrate) if found != schema_revisions(migrations)[-1] else []
    for notice in notices:
        print(notice, file=sys.stderr)


def _migrate(database: Database, migrations: Path, connection: sa.Connection) -> list[str]:
    """Run the pending migrations, and return a notice of each group of trials they displace."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    # Another process may have upgraded it while this one waited for the lock.
    current = _revision(database, connection, migrations)
    pending = [revision for revision in schema_revisions(migrations) if revision > (current or "")]
    if not pending:
        return []
    if current is None:
        command.upgrade(config, pending[-1])
        return []

    def migrate(revision: str) -> None:
        command.upgrade(config, revision)
        if revision == pending[-1]:  # While the user's triggers are still off.
            number_revisions(connection)

    try:
        with _backed_up(database, connection, current):
            migrate_keeping_user_objects(connection, current, pending, migrate)
            displaced = unmix_experiments(connection)
    except (DBAPIError, UpgradeConflict) as error:
        if isinstance(error, DBAPIError) and is_transient(error):
            raise
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot upgrade {database} from revision {current}: {cause}. It was left as it is."
            " Rename or remove anything of yours that this names, check that you own the database"
            " and that the disk has room, and run the command again."
        ) from None
    return [
        f"The upgrade displaced {count:,} trials of the experiment {name} that {cause}."
        " The view displaced_trials lists them."
        for name, causes in displaced.items()
        for cause, count in Counter(causes.values()).items()
    ]


@contextlib.contextmanager
def _backed_up(database: Database, connection: sa.Connection, revision: str) -> Iterator[None]:
    """Copy an SQLite file, run the block and commit. The copy is kept only if all of it succeeds.

    Until then it has a name that no backup has. The name can be fixed because the caller holds the
    write lock, so the next attempt replaces a copy that a kill left behind.
    """
    if (path := database.path) is None or database.read_only:
        yield
        return
    unfinished = Path(f"{path}.unfinished-copy")
    backup = Path(f"{path}.{revision}-{datetime.now(UTC):%Y%m%dT%H%M%S}.backup")
    try:
        _copy(path, unfinished)
        yield
    except BaseException:
        unfinished.unlink(missing_ok=True)
        raise
    unfinished.replace(backup)
    try:
        connection.commit()
    except DBAPIError:
        backup.unlink()
        raise


def _copy(path: Path, copy: Path) -> None:
    """Copy an SQLite database, with what is still in its log, to a file of the same mode."""
    try:
        copy.unlink(missing_ok=True)
        copy.touch(mode=stat.S_IMODE(path.stat().st_mode))
        with (
            contextlib.closing(sqlite3.connect(path)) as source,
            contextlib.closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Cannot back up {path} before upgrading it: {error}. Free some space and try again."
        ) from error


def _revision(database: Database, connection: sa.Connection, migrations: Path) -> str | None:
    """Return the revision, or None for an empty database. Refuse a foreign or newer one."""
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
    if found not in schema_revisions(migrations):
        raise InputError(
            f"{database} was written by a newer sudmad-bench (revision {found}; this one knows up"
            f" to {schema_revisions(migrations)[-1]}), and was left as it is. Upgrade sudmad-bench."
        )
    return found
