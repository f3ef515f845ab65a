"""An experiment holds one version of everything, and only a command that names it changes it."""

import os
from pathlib import Path

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import write, write_methods, write_metric
from stored import all_together, rows, trial_count
from sudmad_bench.store import reading
from sudmad_bench.store.lifecycle import open_database
from synthetic import write_corpus

pytestmark = pytest.mark.slow

MERGE = """
import numpy as np, sudmad_bench as sb
class Mine(sb.MergeStrategy):
    name = "mine"
    def merge(self, corpus, rng):
        import length
        return sb.Layout(rng.permutation(360)[{start}:length.LENGTH])
@sb.hookimpl
def sudmad_merge_strategies(): return [Mine]
"""


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def held(db, experiment):
    query = f"SELECT * FROM results WHERE experiment = '{experiment}' ORDER BY trial_id, metric"
    return rows(db, query)


def test_a_run_on_an_edited_corpus_displaces_the_old_problems(db, tmp_path, capsys):
    corpus = write_corpus(tmp_path / "data")
    study = {"name": "study", "corpus": corpus, "decomposers": "random"}
    sb.run(study, db, repeats=10, jobs=1)
    original = (corpus / "Ann/0.txt").read_text()
    (corpus / "Ann/0.txt").write_text("One line.\n")
    sb.run(study, db, repeats=3, jobs=1)
    assert "10 that ran with other text of data (trial_id 1-10)" in (capsys.readouterr().err)
    assert sb.leaderboard(db, experiment="study").problems.item() == 3
    assert rows(db, "SELECT DISTINCT n_units FROM results") == [(321,)]
    assert rows(db, "SELECT count(*) FROM displaced_trials") == [(10,)]

    (corpus / "Ann/0.txt").write_text(original)
    assert sb.run(study, db, repeats=10).trial_id.max() == 10
    assert trial_count(db) == 13
    assert rows(db, "SELECT trial_id FROM displaced_trials ORDER BY 1") == [(11,), (12,), (13,)]


def test_a_problem_that_an_edit_leaves_alone_keeps_its_trials(tmp_path):
    corpus = write_corpus(tmp_path / "data")
    sb.run(name="study", corpus=corpus, group_size=2, decomposers="random", jobs=1)
    (corpus / "Cy/0.txt").write_text("One line.\n")
    sb.run(name="study", corpus=corpus, authors="Ann,Bob", decomposers="one-author", jobs=1)
    assert rows(None, "SELECT DISTINCT authors, method FROM results ORDER BY 2") == [
        ("Ann,Bob", "one-author"),
        ("Ann,Bob", "random"),
    ]


def test_two_versions_of_a_merge_are_never_averaged(toy_corpus, tmp_path):
    def sizes(start, length, **more):
        write(tmp_path / "length.py", f"LENGTH = {length:<{length}}")
        plugin = write(tmp_path / "merge.py", MERGE.format(start=start))
        study = {"name": "study", "corpus": toy_corpus, "merge": "mine", "plugins": plugin}
        sb.run(study, decomposers="random", jobs=1, **more)
        return rows(None, "SELECT n_units, count(DISTINCT trial_id) FROM results GROUP BY 1")

    assert sizes(0, 100, repeats=4) == [(100, 4)]
    assert sizes(0, 200, repeats=2) == [(200, 2)]
    assert sizes(50, 200, repetition=9) == [(150, 1)]


def test_force_changes_only_the_experiment_that_it_names(db, toy_corpus, tmp_path):
    plugin = write_methods(tmp_path / "m.py", m="cut = 7")
    study = {"corpus": toy_corpus, "plugins": plugin, "decomposers": "m"}
    sb.run(study, db, name="paper", jobs=1)
    before = held(db, "paper"), rows(db, "SELECT * FROM predicted_runs")
    assert set(sb.run(study, db, name="scratch", force=True, jobs=1).trial_id) == {2}
    assert set(sb.run(study, db, name="paper").trial_id) == {1}
    assert (
        held(db, "paper"),
        rows(db, "SELECT * FROM predicted_runs WHERE trial_id = 1"),
    ) == before
    assert sb.leaderboard(db).problems.item() == 1


def test_a_metric_edited_and_reverted_ranks_as_it_did(db, toy_corpus, tmp_path):
    plugins = [write_methods(tmp_path / "m.py", early="cut = 36", late="cut = 324"), "metric.py"]
    study = {"corpus": toy_corpus, "plugins": plugins, "decomposers": ["early", "late"]}

    def board(experiment):
        found = sb.leaderboard(db, experiment=experiment, metric="own", plugins=plugins)
        return list(zip(found.method, found["mean"].round(6), strict=True))

    write_metric(tmp_path / "metric.py", "predicted.mean()")
    for name in ("paper", "study"):
        sb.run(study, db, name=name, metrics="own", jobs=1)
    paper = held(db, "paper")
    write_metric(tmp_path / "metric.py", "1 - predicted.mean()", best=0.0, worst=1.0)
    assert sb.rescore("own", db, experiment="study", plugins=plugins) == 2
    assert board("study") == board(None) == [("early", 0.1), ("late", 0.9)]
    assert board("paper") == [("early", 0.9), ("late", 0.1)] and held(db, "paper") == paper

    write_metric(tmp_path / "metric.py", "predicted.mean()")
    assert sb.rescore("own", db, experiment="study", plugins=plugins) == 0
    assert board("study") == board(None) == board("paper")


def test_two_versions_of_a_metric_are_never_averaged(toy_corpus, tmp_path):
    plugin = write_metric(tmp_path / "metric.py", "float(open('value.txt').read())")
    study = {"corpus": toy_corpus, "plugins": plugin, "metrics": "own", "decomposers": "random"}
    for name, repetition, value in (("a", 0, 0.1), ("b", 1, 0.2), ("b", 2, 0.3)):
        write(tmp_path / "value.txt", str(value))
        sb.run(study, name=name, repetition=repetition, jobs=1)
    query = "SELECT experiment, value FROM results WHERE metric = 'own' ORDER BY trial_id"
    assert rows(None, query) == [("a", 0.1), ("b", 0.3), ("b", 0.3)]
    overall = all_together(metric="own")
    assert overall["mean"].item() == 0.3 and "other code of 'own'" in overall.attrs["notes"][0]


def test_a_problem_is_rebuilt_and_its_confidences_are_kept(db, tmp_path):
    corpus = write_corpus(tmp_path / "data")

    def unsure(problem):
        size = len(problem.sentences)
        notes = {"text": " ".join(problem.sentences), np.int64(3): {(1, 2): np.float32("nan")}}
        return sb.Decomposition([0] * size, np.linspace(0, 1, size), None, (), notes, 0.25, "one")

    merges = ["uniform[max_run=9]", "documents"]
    results = sb.run(
        corpus=corpus, authors="Bob,Cy", merge=merges, decomposers=[unsure], db=db, jobs=1
    )
    assert set(zip(results.p_several, results.verdict, strict=True)) == {(0.25, "one")}
    write_corpus(corpus, authors=["Aaron"])
    for problem_id, notes in rows(db, "SELECT problem_id, diagnostics FROM trials"):
        text = " ".join(sb.problem(problem_id, db).sentences)
        assert notes == f'{{"text": "{text}", "3": {{"[1, 2]": null}}}}'
    with open_database(db) as database:
        stored = database.read(lambda connection: reading.stored_labels(connection, [1, 2]))
    by_unit = {trial.unit: trial.answer().confidence for trial in stored}
    rising = np.linspace(0, 1, 240)
    assert by_unit["sentences"] == pytest.approx(rising, abs=0.0026)
    assert by_unit["documents"] == pytest.approx(rising.reshape(6, 40).mean(axis=1), abs=0.0026)

    moved = corpus.rename(tmp_path / "moved")
    assert len(sb.problem(1, db, corpus=moved).sentences) == 240
    (moved / "Bob/0.txt").write_text("Another text.")
    with pytest.raises(sb.InputError, match="no longer has the text"):
        sb.problem(1, db, corpus=moved)


def test_names_that_are_not_utf8_are_written_out(db, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    write_corpus(folder / folder.name, authors=["Ann", "Bob"])
    (folder / folder.name / "Ann").rename(folder / folder.name / os.fsdecode(b"Zo\xeb"))
    write(folder / "corpora.toml", "")
    plugin = write_methods(folder / "m.py", m="cut = 3")
    file = write(folder / f"{folder.name}.toml", 'decomposers = "m"\nplugins = "m.py"')
    results = sb.run(file, db, corpus=Path(folder, folder.name), plugins=plugin, jobs=1)
    assert set(zip(results.corpus, results.authors, results.status, strict=True)) == {
        (r"caf\xe9", r"Bob,Zo\xeb", "ok")
    }
