"""Keeping a user's own views, indexes, triggers, foreign keys and grants through an upgrade.

Revision 0002 drops and recreates `results` and `scores`, and 0003 drops a column that a user may
read. A released migration cannot be edited, so the steps here run before and after each. A new
migration should alter tables in place and use CREATE OR REPLACE VIEW, and then needs no such step.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from sudmad_bench.store import schema

Migrate = Callable[[str], None]
"""Brings the database to the given revision."""

# Revision 0001's `scores` had this key. A trial can now have a score from each version of a metric,
# so a user's foreign key to it gets this table as its parent, which a trigger keeps complete.
_SCORE_KEYS = (
    "CREATE TABLE {name} (trial_id INTEGER NOT NULL, metric TEXT NOT NULL,"
    " PRIMARY KEY (trial_id, metric))",
    "INSERT INTO {name} SELECT DISTINCT trial_id, metric FROM scores",
)
_ADD_SCORE_KEY = "INSERT INTO score_keys VALUES (NEW.trial_id, NEW.metric) ON CONFLICT DO NOTHING"


class UpgradeConflict(Exception):
    """The upgrade would lose or break something of the user's, which the message names."""


def migrate_keeping_user_objects(
    connection: sa.Connection, current: str, pending: Sequence[str], migrate: Migrate
) -> None:
    """Run the pending migrations, and leave all that the user has added in working order."""
    if connection.dialect.name == "sqlite":
        _migrate_sqlite(connection, current, pending, migrate)
    else:
        _migrate_postgresql(connection, pending, migrate)


def _run(connection: sa.Connection, *statements: str) -> list[Any]:
    """Execute statements as they are written, and return the rows of the last."""
    for statement in statements:
        result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
    return list(result) if result.returns_rows else []


def _quoted(name: str) -> str:
    """Return a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def _migrate_sqlite(
    connection: sa.Connection, current: str, pending: Sequence[str], migrate: Migrate
) -> None:
    """Drop the user's views, triggers and affected indexes, migrate, and create them again.

    SQLite refuses to alter a table while any view is broken, and rewrites views that name a renamed
    table. Foreign keys must be off, or dropping the old `scores` would delete the user's rows.
    """
    columns = {column.name for column in _run(connection, "PRAGMA table_info(scores)")}
    if current == "0001" and (added := columns - set(schema.scores.c.keys())):
        raise UpgradeConflict(f"it would lose your column scores.{min(added)}")
    worked = {probe: name for probe, name in _probes(connection) if not _fault(connection, probe)}
    ours = {"results", "predicted_runs", "true_runs"}
    ours |= {"ix_problems_inputs_digest"} if current == "0001" else {"displaced_trials"}
    ours |= set() if "0003" in pending else {"experiment_trials", "history"}
    objects = _run(
        connection,
        "SELECT type, name, sql FROM sqlite_master WHERE type IN ('view', 'trigger')"
        " OR type = 'index' AND (sql LIKE '%inputs_digest%' OR sql NOTNULL AND tbl_name = 'scores')"
        " ORDER BY type = 'trigger', rowid",
    )
    own = [row for row in objects if row.name not in ours or row.type == "trigger"]
    for row in reversed(own):
        _run(connection, f"DROP {row.type} {_quoted(row.name)}")
    keeps_digest = "0003" in pending and any("inputs_digest" in row.sql.lower() for row in own)
    if keeps_digest:
        _run(
            connection,
            "ALTER TABLE problems ADD COLUMN kept_digest TEXT NOT NULL DEFAULT ''",
            "UPDATE problems SET kept_digest = inputs_digest",
        )
    migrate(pending[-1])
    if keeps_digest:
        _run(connection, "ALTER TABLE problems RENAME COLUMN kept_digest TO inputs_digest")

    # Revision 0002 renames `scores` to `old_scores` and drops it. What referred to the table then
    # has that name, also in a database that the last release upgraded.
    dangling = not sa.inspect(connection).has_table("old_scores")
    parents = "sqlite_master m, pragma_foreign_key_list(m.name) k WHERE m.type = 'table'"
    if dangling and _run(connection, f"SELECT 1 FROM {parents} AND k.\"table\" = 'old_scores'"):
        _run(
            connection,
            *(statement.format(name="old_scores") for statement in _SCORE_KEYS),
            "ALTER TABLE old_scores RENAME TO score_keys",
            f"CREATE TRIGGER add_score_key AFTER INSERT ON scores BEGIN {_ADD_SCORE_KEY}; END",
        )
    for row in own:
        _run(connection, row.sql.replace('"old_scores"', "scores") if dangling else row.sql)
    for probe, name in worked.items():
        if fault := _fault(connection, probe):
            raise UpgradeConflict(f"it would break {name} ({fault})")


def _probes(connection: sa.Connection) -> Iterator[tuple[str, str]]:
    """Yield statements that compile only if an SQLite view or trigger works, each with its name."""
    for (view,) in _run(connection, "SELECT name FROM sqlite_master WHERE type = 'view'"):
        yield f"SELECT * FROM {_quoted(view)}", f"your view {view}"
    triggered = "SELECT DISTINCT tbl_name FROM sqlite_master WHERE type = 'trigger'"
    for (name,) in _run(connection, triggered):
        table, subject = _quoted(name), f"your trigger on {name}"
        yield f"INSERT INTO {table} DEFAULT VALUES", subject
        yield f"DELETE FROM {table}", subject
        with suppress(DBAPIError):  # A view that is broken already has no columns.
            for column in _run(connection, f"PRAGMA table_info({table})"):
                if (name, column.name) != ("problems", "inputs_digest"):
                    yield f"UPDATE {table} SET {_quoted(column.name)} = NULL", subject


def _fault(connection: sa.Connection, statement: str) -> str | None:
    """Return why SQLite cannot compile a statement, or None if it can. Nothing is executed."""
    try:
        _run(connection, f"EXPLAIN {statement}")
    except DBAPIError as error:
        return str(error.orig)
    return None


def _migrate_postgresql(
    connection: sa.Connection, pending: Sequence[str], migrate: Migrate
) -> None:
    """Migrate a revision at a time, with the user's triggers off and nothing of theirs dropped."""
    inspector = sa.inspect(connection)
    before = {*inspector.get_table_names(), *inspector.get_view_names()}
    tables = sorted(before & schema.metadata.tables.keys())
    triggers = _run(
        connection,
        "SELECT tgrelid::regclass::text, quote_ident(tgname),"
        " CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' ELSE '' END FROM pg_trigger"
        f" WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgrelid IN ({_relations(tables)})",
    )
    for table, trigger, _ in triggers:
        _run(connection, f"ALTER TABLE {table} DISABLE TRIGGER {trigger}")
    guards = {"0002": _keeping_results_and_scores, "0003": _keeping_used_digest}
    for revision in pending:
        with guards[revision](connection) if revision in guards else nullcontext():
            migrate(revision)
    for table, trigger, mode in triggers:
        _run(connection, f"ALTER TABLE {table} ENABLE {mode} TRIGGER {trigger}")
    inspector.clear_cache()
    for name in {*inspector.get_table_names(), *inspector.get_view_names()} - before:
        _share_like(connection, name, tables)


def _relations(names: Sequence[str]) -> str:
    """Return our own tables' names as a list of PostgreSQL object identifiers."""
    return ", ".join(f"'{name}'::regclass" for name in names)


@contextmanager
def _keeping_results_and_scores(connection: sa.Connection) -> Iterator[None]:
    """Let revision 0002 drop stand-ins for `results` and `scores`, then alter the real ones alike.

    PostgreSQL ties views, grants, comments and the rest to an object and not to its name, so all of
    them stay with the real ones.
    """
    _run(
        connection,
        "ALTER VIEW results RENAME TO sudmad_kept_results",
        "ALTER TABLE scores RENAME TO sudmad_kept_scores",
        "CREATE VIEW results AS SELECT 1 AS nothing",
        "CREATE TABLE scores AS SELECT * FROM sudmad_kept_scores",
    )
    yield
    [(definition, options, owner)] = _run(
        connection,
        "SELECT pg_get_viewdef('results'::regclass), array_to_string(reloptions, ', '),"
        " relowner::regrole::text FROM pg_class WHERE oid = 'sudmad_kept_results'::regclass",
    )
    foreign_keys = _run(
        connection,
        "DROP VIEW results",
        "DROP TABLE scores",
        "ALTER VIEW sudmad_kept_results RENAME TO results",
        "ALTER TABLE sudmad_kept_scores RENAME TO scores",
        f"CREATE OR REPLACE VIEW results {f'WITH ({options})' if options else ''} AS {definition}",
        f"GRANT SELECT ON experiment_metrics TO {owner}",  # A view reads with its owner's rights.
        "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid),"
        " quote_nullable(obj_description(oid, 'pg_constraint')) FROM pg_constraint"
        " WHERE contype = 'f' AND conindid = 'scores_pkey'::regclass AND conparentid = 0",
    )
    if foreign_keys:
        _run(
            connection,
            *(statement.format(name="score_keys") for statement in _SCORE_KEYS),
            "CREATE FUNCTION add_score_key() RETURNS trigger LANGUAGE plpgsql"
            f" AS 'BEGIN {_ADD_SCORE_KEY}; RETURN NULL; END'",
            "CREATE TRIGGER add_score_key AFTER INSERT ON scores"
            " FOR EACH ROW EXECUTE FUNCTION add_score_key()",
        )
    for table, name, rule, comment in foreign_keys:
        moved = rule.replace("REFERENCES scores(", "REFERENCES score_keys(")
        _run(
            connection,
            f"ALTER TABLE {table} DROP CONSTRAINT {name}, ADD CONSTRAINT {name} {moved}",
            f"COMMENT ON CONSTRAINT {name} ON {table} IS {comment}",
        )
    _run(
        connection,
        "ALTER TABLE scores DROP CONSTRAINT scores_pkey,"
        " ADD CONSTRAINT scores_key PRIMARY KEY (trial_id, metric_id)",
    )


@contextmanager
def _keeping_used_digest(connection: sa.Connection) -> Iterator[None]:
    """Let revision 0003 drop a stand-in for `problems.inputs_digest`, if the user depends on it.

    Any view that was written as `SELECT * FROM problems` does.
    """
    used = _run(
        connection,
        "SELECT 1 FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)"
        " WHERE attrelid = 'problems'::regclass AND attname = 'inputs_digest'"
        " AND classid <> 'pg_constraint'::regclass"
        " UNION SELECT 1 FROM pg_proc WHERE prosrc ILIKE '%inputs_digest%'",
    )
    if used:
        _run(
            connection,
            "ALTER TABLE problems RENAME inputs_digest TO kept_digest",
            "ALTER TABLE problems ALTER kept_digest SET DEFAULT '', ADD inputs_digest TEXT",
        )
    yield
    if used:
        _run(connection, "ALTER TABLE problems RENAME kept_digest TO inputs_digest")


def _share_like(connection: sa.Connection, new: str, tables: Sequence[str]) -> None:
    """Give a new table or view the owner of `trials`, and each right that covers all old tables.

    Without this, a role that could use the database before the upgrade could not afterwards.
    """
    grants = _run(
        connection,
        "SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        f" FROM pg_class, aclexplode(relacl) WHERE oid IN ({_relations(tables)})"
        f" GROUP BY 1, 2 HAVING count(DISTINCT oid) = {len(tables)}",
    )
    [(owner,)] = _run(
        connection, "SELECT relowner::regrole::text FROM pg_class WHERE oid = 'trials'::regclass"
    )
    _run(
        connection,
        f"ALTER TABLE {_quoted(new)} OWNER TO {owner}",
        *(f"GRANT {privilege} ON {_quoted(new)} TO {role}" for privilege, role in grants),
    )
