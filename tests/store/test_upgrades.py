"""What an upgrade does with old experiments, with a user's own objects, and when it fails."""

import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import sudmad_bench as sb
from store.released import assert_holds, migrate_bare, on_server, restore, sql, tables
from stored import rows
from sudmad_bench.plugin.contract import Score
from sudmad_bench.store import reading, writing
from sudmad_bench.store.lifecycle import open_database, schema_revisions
from sudmad_bench.store.merging import merge_databases
from sudmad_bench.store.records import MetricRecord, TrialOutcome

RELEASED = pytest.mark.parametrize("revision", ["0001", "0002"])
REVISION = "SELECT version_num FROM alembic_version"


def upgrade(db):
    with open_database(db):
        pass
    assert sql(db, REVISION) == [(schema_revisions()[-1],)]


def score_again(db, label):
    """Give trial 1 a score from a new version of a metric, as `rescore` would."""

    def save(connection):
        ids = writing.save_metrics(connection, [MetricRecord(f"new {label}", label, "2", "", 1, 0)])
        outcome = TrialOutcome("ok", scores={label: Score(0.25, None)})
        writing.save_scores(connection, ["first"], {1: outcome}, ids)

    with open_database(db) as database:
        database.write(save)


def trigger(db, name, event, action):
    """The statements that create a trigger, which SQLite and PostgreSQL write differently."""
    start = f"CREATE TRIGGER {name} {event} FOR EACH ROW"
    if not on_server(db):
        return [f"{start} BEGIN {action}; END"]
    body = f"$$BEGIN {action}; RETURN NULL; END$$"
    return [
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS {body}",
        f"{start} EXECUTE FUNCTION {name}()",
    ]


@pytest.mark.parametrize("through_last_release", [False, True])
def test_an_old_experiment_keeps_one_version_of_everything(db, capsys, through_last_release):
    restore("0001-mixed", db)
    held = "SELECT experiment, repetition, trial_id, value FROM results WHERE metric = 'own'"
    mixed = sql(db, held)
    assert len(mixed) == 15
    if through_last_release:
        migrate_bare(db, "0002")
    before = {key: own for key, own in tables(db).items() if key[0] in ("trials", "scores")}

    # The third repetition was not run again after the edit.
    stale = {name: trial for name, repetition, trial, _ in mixed if repetition == 2}
    del stale["nothing"]
    assert sorted(rows(db, held)) == sorted(row for row in mixed if row[2] not in stale.values())
    assert sorted(rows(db, "SELECT experiment, trial_id, reason FROM displaced_trials")) == [
        ("merge", stale["merge"], "ran with other problems from the merge drawn"),
        ("method", stale["method"], "ran with other code or files of cut"),
        ("text", stale["text"], "ran with other text of text"),
    ]
    assert tables(db, like=before) == before
    assert "displaced 1 trials of the experiment text that ran with" in capsys.readouterr().err
    board = sb.leaderboard(db, experiment="metric", metric="own")
    assert (board["mean"].item(), board.problems.item()) == (0.2, 2)
    assert "1 trials were scored by other code of 'own'" in board.attrs["notes"][0]


def test_the_limits_of_old_failures_are_read_from_their_messages_and_merged(db, tmp_path):
    failures = [
        ("timeout", "Timed out after 0.5 seconds.", 0.5, None),
        ("timeout", "Training failed. Timed out after 1e+06 seconds.", 1e6, None),
        ("failed", "Exceeded the memory limit of 8192 MB.", None, 2**33),
        ("failed", "OSError: Timed out after 3 seconds.", None, None),
        ("ok", "Scoring failed. Timed out after 3 seconds.", None, None),
    ]
    restore("0002", db)
    update = "UPDATE trials SET status = '{1}', error = '{2}' WHERE id = {0}"
    sql(db, *(update.format(number, *each) for number, each in enumerate(failures, 1)))
    keys = [key for (key,) in sql(db, "SELECT key FROM problems")]
    with open_database(db) as old, open_database(tmp_path / "new.db", create=True) as new:
        merge_databases(old, new)
        for database in (old, new):
            found = database.read(lambda c: reading.stored_trials(c, keys, range(99), "first"))
            limits = [(t.time_limit, t.memory_limit) for t in sorted(found, key=lambda t: t.id)]
            assert limits[:5] == [each[2:] for each in failures]
    assert "inputs_digest" not in sb.query("SELECT * FROM problems", db)


@RELEASED
def test_a_users_views_indexes_and_triggers_still_work(db, revision):
    restore(revision, db)
    views = {
        '"my 100% :best"': "SELECT method, max(value) AS best FROM results GROUP BY method",
        "on_a_view": 'SELECT method, 2 * best AS twice FROM "my 100% :best"',
        "on_scores": "SELECT trial_id, metric, value FROM scores WHERE metric LIKE 'p%'",
        "on_problems": "SELECT id, inputs_digest FROM (SELECT * FROM problems) p",
    }
    sql(
        db,
        *(f"CREATE VIEW {name} AS {query}" for name, query in views.items()),
        "CREATE UNIQUE INDEX by_value ON scores (value, metric_id, trial_id)",
        "CREATE INDEX by_digest ON problems (inputs_digest)",
        "CREATE TABLE log (note TEXT)",
        *trigger(db, "scored", "AFTER INSERT ON scores", "INSERT INTO log VALUES (NEW.metric)"),
        *trigger(db, "edited", "AFTER UPDATE ON methods", "INSERT INTO log VALUES ('edited')"),
        *trigger(db, "posed", "AFTER UPDATE ON problems", "INSERT INTO log VALUES ('posed')"),
        *trigger(db, "kept", "INSTEAD OF INSERT ON results", "INSERT INTO log VALUES (NEW.method)"),
    )
    before = {name: sorted(sql(db, f"SELECT * FROM {name}"), key=repr) for name in views}
    upgrade(db)
    assert all(before.values())
    assert {name: sorted(sql(db, f"SELECT * FROM {name}"), key=repr) for name in views} == before
    assert_holds(db, revision)
    assert sql(db, "SELECT * FROM log") == []

    score_again(db, "purity")
    assert (1, "purity", 0.25) in sql(db, "SELECT * FROM on_scores")
    sql(
        db,
        "INSERT INTO results (method) VALUES ('mine')",
        "UPDATE methods SET version = '2' WHERE id = 1",
        "DROP INDEX by_value",
        "DROP INDEX by_digest",
    )
    assert sorted(sql(db, "SELECT * FROM log")) == [("edited",), ("mine",), ("purity",)]
    # A new problem has no digest to give.
    sql(
        db,
        "INSERT INTO problems (key, corpus, part, authors, merge_strategy, merge_label,"
        " merge_params, repetition, base_seed, unit, n_units, count_given, changes_only,"
        " text_digest) VALUES ('k', '', '', '', '', '', '', 0, 0, '', 0, 0, 0, '')",
    )


@RELEASED
def test_a_users_foreign_keys_keep_their_rows_and_still_hold(db, revision):
    restore(revision, db)
    key, kind = ("metric", "TEXT") if revision == "0001" else ("metric_id", "INTEGER")
    sql(
        db,
        "CREATE TABLE on_trials (trial_id INTEGER REFERENCES trials (id) ON DELETE CASCADE)",
        "INSERT INTO on_trials VALUES (1)",
        f"CREATE TABLE on_scores (trial_id INTEGER, {key} {kind}, FOREIGN KEY (trial_id, {key})"
        f" REFERENCES scores (trial_id, {key}) ON DELETE CASCADE)",
        f"INSERT INTO on_scores SELECT trial_id, {key} FROM scores",
    )
    before = tables(db)
    upgrade(db)
    assert tables(db, like=before) == before
    score_again(db, "purity")
    score_again(db, "novel")
    sql(db, f"INSERT INTO on_scores SELECT trial_id, {key} FROM scores WHERE metric = 'novel'")
    assert len(sql(db, "SELECT * FROM on_scores")) == len(before["on_scores", "trial_id", key]) + 1
    for orphan in ("on_trials VALUES (999)", "on_scores VALUES (1, '999')"):
        with pytest.raises(sb.InputError, match=r"(?i)foreign key"):
            sql(db, f"INSERT INTO {orphan}")


def test_what_the_last_release_left_dangling_is_repaired(tmp_path):
    restore("0001", db := tmp_path / "old.db")
    sql(
        db,
        "CREATE VIEW mine AS SELECT scores.trial_id, value FROM scores WHERE metric = 'purity'",
        "CREATE TABLE notes (trial_id, metric, FOREIGN KEY (trial_id, metric) REFERENCES scores)",
    )
    before = sql(db, "SELECT * FROM mine")
    migrate_bare(db, "0002")
    with pytest.raises(sb.InputError, match="old_scores"):
        sql(db, "SELECT * FROM mine")
    sql(db, "CREATE VIEW hopeless AS SELECT * FROM gone")
    upgrade(db)
    assert_holds(db, "0001")
    assert sql(db, "SELECT * FROM mine") == before != []
    sql(db, "INSERT INTO notes VALUES (1, 'purity')", "CREATE TABLE gone AS SELECT 7")
    assert sql(db, "SELECT * FROM hopeless") == [(7,)]


@RELEASED
def test_a_servers_roles_comments_and_materialised_views_are_kept(postgres, revision):
    restore(revision, db := postgres.new_database())
    owner, analyst, guest, member = (f'"Role {uuid.uuid4().hex}"' for _ in range(4))
    ours = sql(
        db, "SELECT relname FROM pg_class WHERE relnamespace = 2200 AND relkind IN ('r','v')"
    )
    sql(
        db,
        *(f"CREATE ROLE {role}" for role in (owner, analyst, guest, member)),
        *(f"ALTER TABLE {name} OWNER TO {owner}" for (name,) in ours),
        f"GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO {member}",
        f"GRANT SELECT ON results, scores TO {analyst} WITH GRANT OPTION",
        f"GRANT SELECT (method, value) ON results TO {guest}",
        f"GRANT SELECT (metric) ON scores TO {guest}",
        "ALTER VIEW results SET (security_barrier = true)",
        f"CREATE SCHEMA private AUTHORIZATION {analyst}",
        "CREATE MATERIALIZED VIEW private.best AS SELECT DISTINCT method FROM results",
        "CREATE UNIQUE INDEX ON private.best (method)",
        f"ALTER MATERIALIZED VIEW private.best OWNER TO {analyst}",
        "COMMENT ON VIEW results IS 'Ours'",
        "COMMENT ON COLUMN scores.value IS 'Higher is better'",
    )
    described = """
        SELECT relname, relowner, relacl::text, reloptions::text, obj_description(oid), attname,
               attacl::text, col_description(oid, attnum)
        FROM pg_class JOIN pg_attribute ON attrelid = oid
        WHERE relname IN ('results', 'scores', 'best')"""
    before, best = set(sql(db, described)), sorted(sql(db, "SELECT * FROM private.best"))
    upgrade(db)
    assert before <= set(sql(db, described))
    refresh = "REFRESH MATERIALIZED VIEW CONCURRENTLY private.best"
    assert sorted(sql(db, refresh, "SELECT * FROM private.best")) == best
    everything = sql(db, "SELECT method, value FROM results")
    for role in (owner, analyst, guest, member):
        assert sql(db, f"SET ROLE {role}", "SELECT method, value FROM results") == everything
    sql(db, f"SET ROLE {member}", "SELECT * FROM recipes, confidences, displaced_trials")
    for role, secret in ((guest, "corpus FROM results"), (analyst, "* FROM recipes")):
        with pytest.raises(sb.InputError, match="permission denied"):
            sql(db, f"SET ROLE {role}", f"SELECT {secret}")


def assert_refused(checked, db, cause):
    """Each command gives the same one line, and leaves the database and its folder as they were."""
    before, files = tables(db), set(Path().iterdir())
    for _ in range(2):
        [message] = checked("db", "info", "--db", db, status=2).err.splitlines()
        assert "Cannot upgrade" in message and cause in message
    assert (tables(db), set(Path().iterdir())) == (before, files)
    assert sql(db, REVISION) == [("0001",)]


@pytest.mark.parametrize("taken", ["TABLE recipes", "VIEW displaced_trials"])
def test_a_name_that_the_user_has_taken_stops_the_upgrade(checked, db, taken):
    restore("0001", db)
    sql(db, f"CREATE {taken} AS SELECT 7 AS mine")
    assert_refused(checked, db, name := taken.split()[1])
    assert sql(
        db,
        f"SELECT * FROM {name}",
    ) == [(7,)]
    sql(db, f"DROP {taken}")
    assert_holds(db, "0001")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("ALTER TABLE scores ADD COLUMN note TEXT", "lose your column scores.note"),
        ("CREATE VIEW mine AS SELECT * FROM runs UNION SELECT 1, 2, 3, 4, 5, 6", "your view mine"),
        (
            "CREATE TRIGGER mine AFTER INSERT ON trials"
            " BEGIN SELECT * FROM runs UNION SELECT 1, 2, 3, 4, 5, 6; END",
            "your trigger on trials",
        ),
    ],
)
def test_what_sqlite_cannot_keep_stops_the_upgrade(checked, statement, cause):
    restore("0001", "old.db")
    sql("old.db", statement)
    assert_refused(checked, "old.db", cause)


KILLED_WHILE_COPYING = """
import resource, signal, sys
from sudmad_bench.store.lifecycle import open_database
import alembic.command

signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
open_database(sys.argv[1]).__enter__()
"""


@pytest.mark.slow
def test_a_kill_during_the_backup_leaves_nothing_named_like_one(tmp_path):
    restore("0001", db := tmp_path / "old.db")
    db.chmod(0o600)
    killed = subprocess.run([sys.executable, "-B", "-c", KILLED_WHILE_COPYING, db], timeout=300)
    assert killed.returncode == -signal.SIGXFSZ
    assert len(list(tmp_path.iterdir())) > 1 and not list(tmp_path.glob("*.backup"))
    before = tables(db)
    upgrade(db)
    [backup] = set(tmp_path.iterdir()) - {db}
    assert backup.match("old.db.0001-*.backup") and backup.stat().st_mode == db.stat().st_mode
    assert (sql(backup, REVISION), tables(backup)) == ([("0001",)], before)
