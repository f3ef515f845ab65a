"""Record the limit that a trial exceeded and when a run last wrote, and drop `inputs_digest`."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TIMED_OUT = re.compile(r"(?:Training failed\. )?Timed out after ([\d.e+-]+) seconds\.")
OUT_OF_MEMORY = re.compile(r"(?:Training failed\. )?Exceeded the memory limit of (\d+) MB\.")


def upgrade() -> None:
    """Change the columns, and fill the limits of older trials from their messages."""
    op.execute("ALTER TABLE problems DROP COLUMN inputs_digest")
    op.add_column("runs", sa.Column("entered_at", sa.Text))
    op.add_column("trials", sa.Column("time_limit", sa.Double))
    op.add_column("trials", sa.Column("memory_limit", sa.BigInteger))
    connection = op.get_bind()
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
