import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import sudmad_bench as sb
from store.released import assert_holds, restore, tables
from stored import rows
from sudmad_bench.store import lifecycle, schema
from sudmad_bench.store.connection import connected

NEXT_MIGRATION = """
from alembic import op
revision, down_revision = "9999", "{latest}"
def upgrade():
    op.execute("ALTER TABLE trials ADD COLUMN note TEXT")
    op.execute("{then}")
"""


def with_next_migration(tmp_path, then):
    folder = shutil.copytree(lifecycle.MIGRATIONS, tmp_path / "migrations")
    source = NEXT_MIGRATION.format(latest=lifecycle.schema_revisions()[-1], then=then)
    (folder / "versions" / "9999_next.py").write_text(source)
    return folder


def test_the_migrations_make_the_declared_schema(db):
    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection), schema.metadata)

    with lifecycle.open_database(db, create=True) as database:
        assert database.read(differences) == []
    chain = [script.revision for script in ScriptDirectory(lifecycle.MIGRATIONS).walk_revisions()]
    assert chain[::-1] == lifecycle.schema_revisions()


@pytest.mark.parametrize("revision", lifecycle.schema_revisions())
def test_a_database_of_every_revision_opens_whole(db, revision):
    restore(revision, db)
    before = tables(db)
    assert_holds(db, revision)
    after = tables(db, like=before)
    assert all(before.values()) and after == before
    assert set(sb.leaderboard(db, experiment="second").method) == {"one-author", "random"}


def test_an_upgrade_keeps_a_backup_and_a_newer_database_is_refused(db, tmp_path):
    latest = lifecycle.schema_revisions()[-1]
    restore(latest, db)
    with connected(db) as database:
        lifecycle.upgrade(
            database, create=False, migrations=with_next_migration(tmp_path, "SELECT 1")
        )
    with pytest.raises(sb.InputError, match="newer sudmad-bench"):
        sb.query("SELECT 1", db)
    if not db.startswith("postgresql"):
        [backup] = tmp_path.glob("*.backup")
        assert_holds(backup, latest)


def test_a_failed_upgrade_changes_nothing(db, tmp_path):
    latest = lifecycle.schema_revisions()[-1]
    restore(latest, db)
    migrations = with_next_migration(tmp_path, "NONSENSE")
    with connected(db) as database, pytest.raises(sb.InputError, match=r"Cannot upgrade.*NONSENSE"):
        lifecycle.upgrade(database, create=False, migrations=migrations)
    assert not list(tmp_path.glob("results.db.*"))
    assert_holds(db, latest)
    assert "note" not in sb.query("SELECT * FROM trials", db)


def test_what_is_not_our_database_is_left_alone(db, toy_corpus, tmp_path):
    with connected(db) as database:
        database.write(
            lambda connection: connection.exec_driver_sql("CREATE TABLE trials (a TEXT)")
        )
    (tmp_path / "thesis.txt").write_text("Chapter one.\n" * 100)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for location in (db, tmp_path / "thesis.txt"):
        with pytest.raises(sb.InputError, match="not a sudmad-bench database"):
            sb.run(corpus=toy_corpus, decomposers="random", db=location)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_reading_creates_no_database(tmp_path):
    with pytest.raises(sb.InputError, match="no results"):
        sb.leaderboard(tmp_path / "absent.db")
    assert not list(tmp_path.iterdir())


def test_sql_only_reads(db, tmp_path):
    latest = lifecycle.schema_revisions()[-1]
    restore(latest, db)
    for statement in [
        "DELETE FROM scores",
        "DROP VIEW results",
        "SELECT 1; DELETE FROM scores",
        "SELECT 1; COMMIT; DELETE FROM scores; COMMIT",
        "WITH gone AS (DELETE FROM scores RETURNING 1) SELECT * FROM gone",
        "WITH a AS (SELECT 1) DELETE FROM scores",
        "SELECT * INTO copied FROM scores",
        "UPDATE sqlite_master SET sql = ''",
        "PRAGMA user_version = 3",
        f"VACUUM INTO '{tmp_path}/copy'",
        f"ATTACH '{tmp_path}/copy' AS other",
        "",
    ]:
        with pytest.raises(sb.InputError, match="SELECT statement"):
            sb.query(statement, db)
    assert_holds(db, latest)
    assert not (tmp_path / "copy").exists()
    assert rows(db, "SELECT 'a%s :b ?' AS x, avg(2) AS x WHERE 'ab' LIKE 'a%';") == [
        ("a%s :b ?", 2)
    ]
