"""Record dependencies, recipes and confidences, and give each experiment its own metrics."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

RESULTS = """
CREATE VIEW results AS
SELECT e.experiment, t.id AS trial_id, t.problem_id, p.corpus, p.authors, p.merge_strategy,
       p.repetition, m.decomposer, m.params, t.status, t.seconds, s.metric, s.value,
       m.label AS method, m.version, m.source_digest, m.reconstruction, p.part, p.merge_label,
       p.merge_params, p.unit, p.n_units, p.n_authors, p.count_given, t.seed,
       CASE WHEN t.status = 'ok' THEN e.scoring_error ELSE t.error END AS error,
       p.base_seed, p.changes_only, t.p_several, t.verdict,
       m.trained_on, t.training_seconds, t.diagnostics, m.imported
FROM entries e
JOIN trials t ON t.id = e.trial_id
JOIN problems p ON p.id = t.problem_id
JOIN methods m ON m.id = t.method_id
LEFT JOIN scores s ON s.trial_id = t.id AND EXISTS (
    SELECT 1 FROM experiment_metrics x
    WHERE x.experiment = e.experiment AND x.metric_id = s.metric_id
)
"""
DISPLACED_TRIALS = """
CREATE VIEW displaced_trials AS
SELECT d.experiment, d.trial_id, t.problem_id, p.corpus, p.part, p.authors, p.merge_label,
       p.repetition, m.label AS method, m.source_digest, t.status, d.reason, d.displaced_at
FROM displacements d
JOIN trials t ON t.id = d.trial_id
JOIN problems p ON p.id = t.problem_id
JOIN methods m ON m.id = t.method_id
WHERE NOT EXISTS (
    SELECT 1 FROM entries e WHERE e.experiment = d.experiment AND e.trial_id = d.trial_id
)
"""


def text(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Text, nullable=False)


def reference(name: str, table: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), nullable=False)


def create(name: str, key: list[sa.Column[Any]], *rest: Any, **options: Any) -> None:
    primary = sa.PrimaryKeyConstraint(*(column.name for column in key), name=f"{name}_key")
    op.create_table(name, *key, *rest, primary, **options)


def upgrade() -> None:
    op.execute("DROP VIEW results")
    for table in ("methods", "metrics"):
        # What the older code used is unknown, so its results are kept but never reused.
        op.execute(f"ALTER TABLE {table} ADD COLUMN dependencies TEXT NOT NULL DEFAULT '{{}}'")
        op.execute(
            f"""UPDATE {table} SET dependencies = '{{"declaration": "' || source_digest || '"'"""
            f""" || ', "parameters of ' || replace(replace(label, '\\', '\\\\'), '"', '\\"')"""
            """ || '": "' || key || '"}'"""
        )
    op.add_column("runs", sa.Column("merged_at", sa.Text))
    op.execute("ALTER TABLE trials ADD COLUMN run_id INTEGER REFERENCES runs (id)")
    op.add_column("trials", sa.Column("p_several", sa.Double))
    op.add_column("trials", sa.Column("verdict", sa.Text))
    op.execute("ALTER TABLE methods ADD COLUMN trained_on TEXT NOT NULL DEFAULT ''")
    op.execute("ALTER TABLE methods ADD COLUMN imported INTEGER NOT NULL DEFAULT 0")
    op.add_column("trials", sa.Column("training_seconds", sa.Double))
    op.add_column("trials", sa.Column("names", sa.Text))
    op.create_index("ix_trials_problem_id", "trials", ["problem_id"])
    op.drop_index("ix_problems_inputs_digest")
    op.add_column("entries", sa.Column("scoring_error", sa.Text))
    op.execute(
        "UPDATE entries SET scoring_error = (SELECT error FROM trials WHERE id = trial_id)"
        " WHERE trial_id IN (SELECT id FROM trials WHERE status = 'ok' AND error IS NOT NULL)"
    )

    # A trial can now have a score from each version of a metric.
    op.rename_table("scores", "old_scores")
    create(
        "scores",
        [reference("trial_id", "trials"), reference("metric_id", "metrics")],
        text("metric"),
        sa.Column("value", sa.Double),
        sa.Column("tally", sa.Text),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO scores SELECT trial_id, metric_id, metric, value, tally FROM old_scores"
    )
    op.drop_table("old_scores")
    create(
        "experiment_metrics",
        [text("experiment"), reference("metric_id", "metrics")],
        text("chosen_at"),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO experiment_metrics SELECT e.experiment, s.metric_id, max(r.started_at)"
        " FROM entries e JOIN scores s ON s.trial_id = e.trial_id JOIN runs r ON r.id = e.run_id"
        " GROUP BY e.experiment, s.metric_id"
    )

    create(
        "displacements",
        [text("experiment"), reference("trial_id", "trials")],
        text("reason"),
        text("displaced_at"),
        sqlite_with_rowid=False,
    )
    create(
        "recipes",
        [reference("problem_id", "problems")],
        text("authors"),
        sa.Column("spans", sa.LargeBinary, nullable=False),
        sa.Column("structured", sa.Integer, nullable=False),
        sa.Column("samples", sa.Text),
    )
    create(
        "confidences",
        [reference("trial_id", "trials")],
        sa.Column("packed", sa.LargeBinary, nullable=False),
    )
    op.execute(RESULTS)
    op.execute(DISPLACED_TRIALS)
