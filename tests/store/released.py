"""Databases as earlier releases left them, and plain SQL on them that upgrades nothing."""

import contextlib
import json
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from stored import rows
from sudmad_bench.store.connection import connected
from sudmad_bench.store.lifecycle import MIGRATIONS

STORED = Path(__file__).with_name("revisions")


def on_server(db):
    return str(db).startswith("postgresql")


def sql(db, *statements):
    """Run statements in one transaction, as a user's own client would. Returns the last's rows."""

    def run(connection):
        for statement in statements:
            result = connection.exec_driver_sql(
                statement, execution_options={"no_parameters": True}
            )
        return list(map(tuple, result)) if result.returns_rows else None

    with connected(db) as database:
        return database.write(run)


def migrate_bare(db, revision):
    """Run the migrations with nothing around them, as the release of revision 0002 did."""

    def migrate(connection):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, revision)

    with connected(db) as database:
        database.write(migrate)


def restore(name, db):
    """Put a stored database, such as "0002" or "0001-mixed", at `db`, still at its own revision."""
    clone(STORED / f"{name}.db", name[:4], db)


def clone(file, revision, db):
    """Copy a closed SQLite file to `db` row for row, with its ids."""
    if not on_server(db):
        shutil.copy(file, db)
        return

    def load(connection):
        metadata = sa.MetaData()
        metadata.reflect(connection)
        address = f"{file.as_uri()}?immutable=1"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as source:
            source.row_factory = sqlite3.Row
            for table in metadata.sorted_tables:
                kept = [dict(row) for row in source.execute(f"SELECT * FROM {table.name}")]
                if kept and table.name != "alembic_version":
                    connection.execute(table.insert(), kept)
                if "id" in table.c:
                    connection.exec_driver_sql(
                        f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}"
                    )

    migrate_bare(db, revision)
    with connected(db) as database:
        database.write(load)


def tables(db, like=None):
    """Every value, by table and columns; or those of the same tables and columns as in `like`."""

    def read(connection):
        found = sa.inspect(connection).get_multi_columns()
        wanted = like or [
            (table, *(c["name"] for c in columns if c["name"] != "inputs_digest"))
            for (_, table), columns in found.items()
            if table != "alembic_version"
        ]
        return {
            (table, *columns): Counter(
                map(tuple, connection.execute(sa.table(table, *map(sa.column, columns)).select()))
            )
            for table, *columns in wanted
        }

    with connected(db) as database:
        return database.read(read)


def assert_holds(db, revision):
    """Open a database, and compare it with what the stored one's own release read from it."""
    for view, held in json.loads((STORED / f"{revision}.json").read_text()).items():
        found = rows(db, f"SELECT {', '.join(held['columns'])} FROM {view}")
        assert found and Counter(found) == Counter(map(tuple, held["rows"]))
