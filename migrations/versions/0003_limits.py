"""Add limits, tracks, languages, genres, reference results and the history of each method."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TIMED_OUT = re.compile(r"(?:Training failed\. )?Timed out after ([\d.e+-]+) seconds\.")
OUT_OF_MEMORY = re.compile(r"(?:Training failed\. )?Exceeded the memory limit of (\d+) MB\.")
COLUMNS = """
       e.experiment, t.id AS trial_id, t.problem_id, p.corpus, p.authors, p.merge_strategy,
       p.repetition, m.decomposer, m.params, t.status, t.seconds, s.metric, s.value,
       m.label AS method, m.version, m.source_digest, m.reconstruction, p.part, p.merge_label,
       p.merge_params, p.unit, p.n_units, p.n_authors, p.count_given, t.seed,
       CASE WHEN t.status = 'ok' THEN e.scoring_error ELSE t.error END AS error,
       p.base_seed, p.changes_only, t.p_several, t.verdict,
       m.trained_on, t.training_seconds, t.diagnostics, m.imported,
       p.track, p.language, p.genre, m.reference
"""
JOINS = """
JOIN trials t ON t.id = e.trial_id
JOIN problems p ON p.id = t.problem_id
JOIN methods m ON m.id = t.method_id
LEFT JOIN scores s ON s.trial_id = t.id AND EXISTS (
    SELECT 1 FROM experiment_metrics x
    WHERE x.experiment = e.experiment AND x.metric_id = s.metric_id
)
"""
RESULTS = f"SELECT {COLUMNS} FROM entries e {JOINS}"
HISTORY = f"""
SELECT {COLUMNS}, m.revision, t.finished_at AS ran_at, e.is_current FROM experiment_trials e {JOINS}
"""
# Revision 0001 noted neither a trial's run nor that it had been replaced. Such a trial belongs to
# the last run that began before it.
EXPERIMENT_TRIALS = """
SELECT experiment, trial_id, scoring_error, 1 AS is_current FROM entries
UNION ALL
SELECT experiment, trial_id, scoring_error, 0 FROM displacements d
WHERE NOT EXISTS (
    SELECT 1 FROM entries e WHERE e.experiment = d.experiment AND e.trial_id = d.trial_id
)
UNION ALL
SELECT (
    SELECT experiment FROM runs r
    WHERE r.id = t.run_id OR t.run_id IS NULL AND r.started_at <= t.finished_at
    ORDER BY r.started_at DESC LIMIT 1
), t.id, NULL, 0
FROM trials t
WHERE t.id IN (
    SELECT id FROM trials
    EXCEPT SELECT trial_id FROM entries
    EXCEPT SELECT trial_id FROM displacements
)
"""


def upgrade() -> None:
    """Change the columns, and fill the limits of older trials from their messages."""
    op.execute("ALTER TABLE problems DROP COLUMN inputs_digest")
    op.add_column("runs", sa.Column("entered_at", sa.Text))
    op.add_column("trials", sa.Column("time_limit", sa.Double))
    op.add_column("trials", sa.Column("memory_limit", sa.BigInteger))
    for column in ("track", "language", "genre"):
        op.execute(f"ALTER TABLE problems ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
    op.execute("ALTER TABLE methods ADD COLUMN reference INTEGER NOT NULL DEFAULT 0")
    op.add_column("displacements", sa.Column("slot", sa.Text))
    op.execute("ALTER TABLE displacements ADD COLUMN run_id INTEGER REFERENCES runs (id)")
    op.add_column("displacements", sa.Column("scoring_error", sa.Text))
    op.add_column("methods", sa.Column("revision", sa.Integer))
    op.create_table(
        "method_sources",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("symbol", sa.Text, nullable=False),
    )
    op.execute(f"CREATE VIEW experiment_trials AS {EXPERIMENT_TRIALS}")
    op.execute(f"CREATE VIEW history AS {HISTORY}")
    connection = op.get_bind()
    if connection.dialect.name == "sqlite":
        op.execute("DROP VIEW results")
        op.execute(f"CREATE VIEW results AS {RESULTS}")
    else:
        # Replacing a view keeps its grants and what depends on it, but resets its options.
        held = "SELECT reloptions FROM pg_class WHERE oid = 'results'::regclass"
        options = connection.scalar(sa.text(held))
        kept = f"WITH ({', '.join(options)})" if options else ""
        op.execute(f"CREATE OR REPLACE VIEW results {kept} AS {RESULTS}")
    failures = sa.text("SELECT id, error FROM trials WHERE status IN ('failed', 'timeout')")
    limits = []
    for trial, error in connection.execute(failures):
        if found := TIMED_OUT.fullmatch(error or ""):
            limits.append({"id": trial, "seconds": float(found[1]), "bytes": None})
        elif found := OUT_OF_MEMORY.fullmatch(error or ""):
            limits.append({"id": trial, "seconds": None, "bytes": int(found[1]) * 2**20})
    if limits:
        update = "UPDATE trials SET time_limit = :seconds, memory_limit = :bytes WHERE id = :id"
        connection.execute(sa.text(update), limits)
