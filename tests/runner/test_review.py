"""`verify` and `cite`. Each difference is one that the test has made, so its cause is known."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import write, write_methods
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.bibtex import bibtex_entry
from sudmad_bench.review.differences import _relabelled
from synthetic import write_corpus
from typesetting import typeset

OLD_DATABASE = Path(__file__).parent.parent / "store" / "revisions" / "0001.db"


def halves(sentences):
    return [2 * index // len(sentences) for index in range(len(sentences))]


def edit(db, statement):
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(statement)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_corpus(folder / "books", authors=("Ann", "Bob", "Lee, Cy"), documents=1)
    write(folder / "rule.py", "CUT = 10\n")
    write_methods(folder / "mine.py", top="import rule", cutter="cut = rule.CUT")
    sb.run(
        db=folder / "study.db",
        name="study",
        corpus=folder / "books",
        group_size=2,
        seed=4,
        merge="uniform[max_run=9]",
        decomposers=["cutter", "random", halves],
        plugins=[folder / "mine.py"],
        jobs=1,
    )
    return folder


@pytest.fixture
def copy(original, tmp_path):
    """As a reviewer gets it, with the corpus in a folder of another name."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    (tmp_path / "books").rename(tmp_path / "moved")
    return ["--db", "study.db", "--corpus", "books=moved", "--plugin", "mine.py", "-j", 1]


@pytest.mark.slow
def test_an_unchanged_experiment_comes_out_the_same_and_is_left_as_it_was(original):
    before = (original / "study.db").read_bytes()
    found = sb.verify(original / "study.db", decomposers=[halves], jobs=1)
    assert list(found["outcome"]) == ["same"] * 9
    assert found.attrs["verified"]
    assert (original / "study.db").read_bytes() == before


@pytest.mark.slow
def test_each_difference_has_its_own_cause(checked, copy, tmp_path):
    write(tmp_path / "rule.py", "CUT = 13\n")
    text = tmp_path / "moved" / "Lee, Cy" / "0.txt"
    text.write_text("Amended " + text.read_text())
    edit("study.db", "UPDATE scores SET value = 0.123 WHERE metric = 'purity'")
    done = checked("verify", *copy, "--format", "json", status=1)
    found = {(row["method"], row["authors"]): row for row in json.loads(done.out)}
    edited = found["cutter", "Ann,Bob"]
    assert (edited["cause"], edited["detail"]) == ("code", "cutter has changed in rule.py")
    assert edited["difference"].startswith("labels of 3 of 80 sentences; ")
    assert found["random", "Ann,Bob"]["cause"] == "unknown"
    assert found["random", "Ann,Bob"]["difference"].startswith("purity 0.1230, now 0.")
    assert [row["cause"] for row in found.values()].count("text") == 4
    assert found["halves", "Ann,Bob"]["outcome"] == "not checked"
    assert "9 of its 9 trials: 3 not checked, 6 different" in done.err


@pytest.mark.slow
def test_a_sample_meets_every_method_and_a_library_is_blamed_last(checked, copy):
    versions = "json_set(provenance, '$.packages.numpy', '0.9')"
    edit("study.db", f"UPDATE runs SET provenance = {versions}")
    of_random = "SELECT trial_id FROM results WHERE method = 'random'"
    edit("study.db", f"UPDATE predicted_labels SET label = 0 WHERE trial_id IN ({of_random})")
    out = checked("verify", *copy, "--sample", 3, status=1).out
    assert f"Likely cause: library (numpy 0.9 (now {np.__version__}))." in out
    assert "1 trial not checked: halves was passed from Python." in out
    assert "3 of its 9 trials: 1 same, 1 not checked, 1 different." in out


@pytest.mark.slow
def test_a_trial_that_now_runs_out_of_time_is_put_down_to_the_limit(
    db, toy_corpus, tmp_path, monkeypatch
):
    stalls = "time.sleep(float(os.environ.get('STALL', 0)))\ncut = 9"
    plugin = write_methods(tmp_path / "p.py", top="import os, time", cutter=stalls)
    methods = ["cutter", "random"]
    sb.run(db=db, corpus=toy_corpus, decomposers=methods, plugins=[plugin], jobs=1)
    before = sb.query("SELECT * FROM results ORDER BY trial_id, metric", db)
    monkeypatch.setenv("STALL", "600")
    found = sb.verify(db, timeout=2, jobs=1).set_index("method")
    assert found["outcome"].to_dict() == {"cutter": "different", "random": "same"}
    assert list(found.loc["cutter", ["difference", "cause"]]) == [
        "status ok, now timeout",
        "time limit",
    ]
    assert sb.query("SELECT * FROM results ORDER BY trial_id, metric", db).equals(before)
    assert list(sb.cite(db)["name"]) == ["sudmad-bench", *methods, "toy"]


@pytest.mark.slow
def test_what_is_not_at_hand_is_never_called_verified(checked, copy):
    out = checked("verify", "--db", "study.db", "--corpus", "books=./gone", status=1).out
    assert "6 trials not checked: The corpus 'gone' is not at gone." in out
    for bad, message in [
        (["--sample", 0], "A sample needs at least 1 trial"),
        (["-d", "other"], "Unknown method 'other'"),
        (["--corpus", "moved"], "Write --corpus NAME=PATH"),
        (["--corpus", "x=moved"], "Unknown corpus of the experiment 'x'"),
    ]:
        assert message in checked("verify", "--db", "study.db", *bad, status=2).err


@pytest.mark.slow
def test_a_problem_is_rebuilt_from_the_current_folder_if_its_own_has_gone(checked, copy, original):
    expected = sb.problem(1, original / "study.db")
    edit("study.db", f"UPDATE runs SET provenance = replace(provenance, '{original}', '/gone')")
    Path("moved").rename("books")
    assert sb.problem(1, "study.db") == expected


@pytest.mark.slow
def test_an_older_database_is_read_without_being_upgraded(tmp_path):
    toy = write_corpus(tmp_path / "toy", authors=["Ann", "Zoë"], documents=2, sentences=6)
    db = Path(shutil.copy(OLD_DATABASE, tmp_path))
    with pytest.raises(sb.InputError, match="Name one experiment"):
        sb.verify(db)
    found = sb.verify(db, experiment="second", corpora={"toy": toy}, jobs=1)
    assert list(found["outcome"]) == ["same"] * 4
    assert db.read_bytes() == OLD_DATABASE.read_bytes()
    assert not list(tmp_path.glob("*.backup"))


@pytest.mark.parametrize(
    ("old", "new", "moved"),
    [
        ([0, 0, 1, -1], [5, 5, 0, -1], 0),
        ([0, 0, 1, 1], [0, 0, 0, 0], 2),
        ([0, 0, 0, 0], [0, 1, 2, 2], 2),
        ([0, 0, -1, -1], [0, 0, 1, 1], 2),
        ([-1, -1], [-1, -1], 0),
    ],
)
def test_labels_differ_only_by_more_than_their_numbering(old, new, moved):
    assert _relabelled(np.array(old), np.array(new)) == moved


@pytest.mark.slow
def test_a_folder_does_not_borrow_the_citation_of_the_corpus_with_its_name(original):
    found = sb.cite(original / "study.db")
    assert list(found["name"][found["citation"].isna()]) == ["cutter", "halves", "books"]


@pytest.mark.slow
def test_cite_gives_each_declared_source_once(checked, toy_corpus, tmp_path):
    entry = f"[mine]\npath = '{toy_corpus}'\ncitation = 'The corpus paper'\n"
    write(tmp_path / "corpora.toml", entry)
    members = "citation = 'The method paper'\nat: int = 1"
    write_methods(tmp_path / "p.py", members=members, early="cut = self.at", late="cut = 9")
    methods = ["-d", "early[at=1,2]", "-d", "late", "-d", "random"]
    checked("run", "--corpus", "mine", *methods, "--plugin", "p.py", "-j", 1)
    out = checked("cite").out
    assert out.count("\n@misc") == 3 and "% For sudmad-bench, random\n@misc{sudmad-bench," in out
    assert "% For early, late\n@misc" in out and "note = {The corpus paper}" in out
    assert "The method paper" in checked("cite", "--format", "csv").out
    (tmp_path / "p.py").unlink()
    assert "early, late: no plugin here has it" in checked("cite").out


@pytest.mark.slow
def test_bibtex_reads_an_entry_for_every_built_in_method(checked, tmp_path):
    methods = Registry.discover().classes("decomposer")
    found = sb.cite(methods=list(methods)).set_index("name")
    assert set(found.index) == {"sudmad-bench", *methods}
    for citation, entry in zip(found["citation"], found["bibtex"], strict=True):
        quoted = [part.casefold() for part in citation.split('"')[1:2]]
        plain = entry.replace("{", "").replace("}", "").casefold()
        assert "author = " in entry and all(title in plain for title in quoted)
    others = {entry.citation for entry in read_catalogue(None).values()} | {r"R&D} 5% \oops @ {x"}
    entries = {*found["bibtex"], *map(bibtex_entry, others)}
    written = checked("cite", *(f"--decomposer={name}" for name in methods)).out
    (tmp_path / "all.bib").write_text(written + "\n".join(entries - {*found["bibtex"]}), "utf-8")
    text = typeset(r"\nocite{*}\bibliographystyle{plain}\bibliography{all}", tmp_path)
    assert f"[{len(entries)}]" in text and "Rolling stylometry" in text and "R&D" in text
