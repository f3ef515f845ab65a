"""The trained methods on real problems, from a small part of their training sets."""

import json
import zipfile

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

import sudmad_bench as sb
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import make_plan
from sudmad_decomposers.trained.methods import TrainedAuthors, TrainedChanges

LINES = tuple(f"Line {number}." for number in range(6))


@pytest.mark.slow
def test_one_command_makes_a_pan_entry_far_better_than_chance(checked, real_corpora, tmp_path):
    with zipfile.ZipFile(real_corpora / "pan25_train.zip") as archive:
        for number in range(1, 251):
            for name in (f"problem-{number}.txt", f"truth-problem-{number}.json"):
                archive.extract(f"easy/{name}", tmp_path / "train")
        truth = []
        for number in range(301, 341):
            archive.extract(f"easy/problem-{number}.txt", tmp_path / "blind")
            truth += json.loads(archive.read(f"easy/truth-problem-{number}.json"))["changes"]
    checked(
        "solutions", "out", "-i", "blind", "--train", "train", "-d", "trained-changes[n_trees=30]"
    )
    files = (tmp_path / f"out/easy/solution-problem-{number}.json" for number in range(301, 341))
    found = [change for file in files for change in json.loads(file.read_text())["changes"]]
    assert f1_score(truth, found, average="macro") > 0.85


@pytest.mark.slow
def test_the_coauthor_suite_reports_the_kappa_of_its_stored_names(checked, real_corpora, tmp_path):
    lines = (real_corpora / "coauthor/coauthor.jsonl").read_text("utf-8").split("\n")[:150]
    (tmp_path / "coauthor").mkdir()
    (tmp_path / "coauthor/SOURCE.md").write_text("Not a text by an author called SOURCE.")
    (tmp_path / "coauthor/coauthor.jsonl").write_text("\n".join(lines), "utf-8")
    method = ("-d", "trained-authors[n_trees=12]", "-d", "one-author")
    printed = checked("run", "coauthor", *method, "-j", 1).out

    texts = {f"test/{one['id']}": one["authors"] for one in map(json.loads, lines)}
    runs = sb.query(
        "SELECT p.part, t.names, l.start, l.stop, l.label FROM predicted_labels l"
        " JOIN trials t ON t.id = l.trial_id JOIN problems p ON p.id = t.problem_id"
        " WHERE t.names IS NOT NULL"
    )
    pairs = [
        (true, json.loads(run.names)[run.label])
        for run in runs.itertuples()
        for true in texts[run.part][run.start : run.stop]
    ]
    kappa = cohen_kappa_score(*zip(*pairs, strict=True))
    assert kappa > 0.2 and f"{kappa:.4f}" in printed
    assert sb.leaderboard(metric="cohen-kappa")["mean"].tolist() == pytest.approx([kappa, 0])


@pytest.mark.slow
def test_the_pan_suite_gives_each_level_its_own_training_problems(real_corpora, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
    [overlaps] = make_plan(load_experiment("pan-trained")).overlaps.values()
    found = {(o.tested_on, o.learnt_from.split(",")[0], o.problems + o.left_out) for o in overlaps}
    assert found == {
        (f"pan25_style_change ({level})", f"pan25_train.zip ({level})", 1500)
        for level in ("easy", "medium", "hard")
    }


def test_a_training_set_that_cannot_teach_is_declined():
    unbroken = [sb.Example(sb.Problem(LINES), np.zeros(6, dtype=np.int64))]
    with pytest.raises(sb.Unsupported, match="places where the author changes"):
        sb.train(TrainedChanges, unbroken)
    with pytest.raises(sb.Unsupported, match="must name its authors"):
        sb.train(TrainedAuthors, unbroken)


@pytest.mark.slow
def test_a_given_count_is_kept_and_an_unfamiliar_text_gets_warnings():
    problem = sb.Problem(LINES, paragraphs=(0, 0, 1, 1, 2, 2))
    examples = [sb.Example(problem, np.repeat([0, 1, 2], 2), ("Ann", "Bob", "Cy"))] * 6
    for declared in (TrainedChanges, TrainedAuthors):
        method = sb.train(declared(n_trees=6), examples)
        assert not method.decompose(problem, 0).warnings
        assert len(method.decompose(sb.Problem(LINES * 3), 0).warnings) == 2
        assert (
            method.decompose(sb.Problem(LINES, 1, paragraphs=problem.paragraphs), 0).n_authors == 1
        )
