import json

import pytest

import sudmad_bench as sb
from stored import rows
from synthetic import write_corpus

CUTS = (
    "SELECT DISTINCT method, stop FROM results JOIN predicted_runs USING (trial_id) WHERE start = 0"
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs methods on one problem of 80 sentences, and returns where each of them cut it."""
    monkeypatch.chdir(tmp_path)
    corpus = write_corpus(tmp_path / "texts", authors=["Ann", "Bob"], documents=1)

    def cuts(decomposers, plugins=(), db="r.db", **more):
        settings = {"name": "study", "corpus": corpus, "merge": "natural", "plugins": plugins}
        sb.run(settings, db, decomposers=list(decomposers), jobs=1, **more)
        return dict(rows(db, CUTS))

    return cuts


@pytest.fixture
def outdated(run, checked):
    """Names the methods that tracking alone would compute again, since a dry run checks none."""

    def names(decomposers, plugins):
        command = ["run", "--name", "study", "--corpus", "texts", "--merge", "natural"]
        command += [word for name in decomposers for word in ("-d", name)]
        command += [word for file in plugins for word in ("--plugin", file)]
        plan = checked(*command, "--db", "r.db", "--dry-run", "--format", "json").out
        return [row["method"] for row in json.loads(plan) if row["to_run"]]

    return names
