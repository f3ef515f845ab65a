"""Stores a small database at the current revision, and what it holds. Run it once a revision."""

import contextlib
import json
import sqlite3
import sys
import tempfile
import warnings
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))

import sudmad_bench as sb  # noqa: E402
from sudmad_bench.store.lifecycle import schema_revisions  # noqa: E402
from synthetic import write_corpus  # noqa: E402


def fails(sentences):
    raise RuntimeError("on purpose")


def main():
    target = HERE / f"{schema_revisions()[-1]}.db"
    if target.exists():
        sys.exit(f"{target.name} exists, and a released database never changes.")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        corpus = write_corpus(Path(folder, "toy"), authors=["Ann", "Zoë"], documents=2, sentences=6)
        db, merges = Path(folder, "r.db"), ["uniform[max_run=9]", "documents"]
        sb.run(name="first", corpus=corpus, merge=merges, decomposers=["one-author", fails], db=db)
        sb.run(
            name="second", corpus=corpus, merge=merges, decomposers=["one-author", "random"], db=db
        )
        sb.run(
            name="withheld", corpus=corpus, decomposers="sequential-ud", withhold_count=True, db=db
        )
        sb.run(name="first", corpus=corpus, decomposers="sequential-ud-refined", db=db)
        sb.run(name="first", corpus=corpus, decomposers="sequential-ud-refined", db=db, force=True)
        with contextlib.closing(sqlite3.connect(db, isolation_level=None)) as connection:
            # Leave out what describes the machine that ran this.
            connection.executescript(
                f"""
                UPDATE runs SET definition = replace(definition, '{folder}/', ''),
                    provenance = json_set(replace(provenance, '{folder}/', ''), '$.catalogue', NULL,
                        '$.platform', 'Linux', '$.packages', json('{{"sudmad-bench": "0.1.0"}}'));
                UPDATE trials SET error = 'RuntimeError: on purpose' WHERE status = 'failed';
                UPDATE method_sources SET path = 'make.py';
                PRAGMA journal_mode = DELETE;
                PRAGMA page_size = 1024;
                VACUUM INTO '{target}';
                """
            )
    views = ("results", "predicted_runs", "true_runs", "runs", "trials", "metrics", "scores")
    views += ("displaced_trials", "methods", "history")
    with contextlib.closing(sqlite3.connect(target)) as connection:
        held = {}
        for view in views:
            cursor = connection.execute(f"SELECT * FROM {view}")
            held[view] = {"columns": [c[0] for c in cursor.description], "rows": cursor.fetchall()}
    target.with_suffix(".json").write_text(json.dumps(held) + "\n")


if __name__ == "__main__":
    main()
