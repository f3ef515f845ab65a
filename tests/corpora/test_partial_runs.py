"""Runs on a part of a corpus that has a manifest: by choice, or since a file has gone."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import sudmad_bench as sb
from corpora.test_manifest import server  # noqa: F401
from stored import rows

pytestmark = pytest.mark.slow
STUDY = {"name": "study", "corpus": "mine", "decomposers": "one-author"}


def parts(db="r.db"):
    assert not rows(db, "SELECT * FROM displaced_trials")
    return sorted(rows(db, "SELECT DISTINCT experiment, part FROM results"))


def test_a_language_needs_only_its_files_and_the_rest_can_follow_anywhere(server, checked):  # noqa: F811
    german = sb.run(STUDY, "r.db", language="de", train="unused", jobs=1)
    sb.run(join="study", decomposers="random", db="r.db", jobs=1)
    assert sb.verify("r.db", jobs=1).attrs["verified"]
    assert sb.problem(german.problem_id[0], "r.db").sentences[0] == "Cleo schrieb dies."
    assert server.asked == ["cleo.txt"]

    sb.run(STUDY, "other.db", track="names", jobs=1)
    checked("db", "merge", "other.db", "--db", "r.db")
    assert parts() == [("study", "hands/book/de-1"), ("study", "names/absent/en-1")]
    whole = checked(
        "run", "--corpus", "mine", "--name", "study", "-d", "one-author", "--db", "r.db"
    )
    assert "1 trials computed, 2 reused" in whole.err and len(parts()) == 3


def test_a_vanished_file_is_reported_and_displaces_nothing(server, capsys):  # noqa: F811
    sb.run(STUDY, "r.db", jobs=1)
    before = parts()
    for folder in ("data", "cache"):
        shutil.rmtree(folder)
    Path("upstream/cleo.txt").unlink()
    for settings in (STUDY, {"join": "study", "decomposers": "one-author"}):
        sb.run(settings, "r.db", jobs=1)
        said = capsys.readouterr().err
        assert "0 trials computed, 2 reused" in said and parts() == before
        assert "left out 1 problem: hands/book/de-1, because" in said and "cleo.txt" in said
    checks = sb.verify("r.db", jobs=1)
    assert checks.outcome.tolist() == ["same", "same", "not checked"]
    with pytest.raises(sb.InputError, match=r"None of the problems.*cleo\.txt"):
        sb.run(STUDY, "r.db", language="de")


def test_two_versions_of_a_manifest_are_never_blended(server):  # noqa: F811
    sb.run(STUDY, "r.db", language="de", jobs=1)
    manifest = json.loads(gzip.decompress(Path("mine.json.gz").read_bytes()))
    manifest |= {"version": 4, "problems": manifest["problems"][:2]}
    Path("mine.json.gz").write_bytes(gzip.compress(json.dumps(manifest).encode()))
    sb.run(STUDY, "r.db", track="names", jobs=1)
    assert rows("r.db", "SELECT part, reason FROM displaced_trials") == [
        ("hands/book/de-1", "ran with other text of mine")
    ]
