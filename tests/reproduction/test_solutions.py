"""Solution files, scored as PAN scores them: from the files alone."""

import csv
import json
import random
import shutil
from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import f1_score

import sudmad_bench as sb
from sudmad_bench.api.reproduction import Scope, run_and_write
from sudmad_bench.api.solutions import solve_inputs, stored_solutions
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.plugin.registry import Registry
from synthetic import sentences_by

pytestmark = pytest.mark.slow

POOLED = """
featured = "random"
suites = {}

[[tables]]
name = "pooled"
title = "Pooled"
suite = "both"
corpus = "changes"
method = "random"
metric = "change-f1"
pooled = true
count_given = false
columns = [{ each = "dataset" }]
rows = [{}]
"""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write_style_change(folder):
    rng = random.Random(1)
    for dataset in ("easy", "hard"):
        for number in range(1, 12):
            authors = ["Ann", "Bob", *rng.choices(["Ann", "Bob"], k=rng.randint(1, 12))]
            lines = [sentences_by(author, 1, rng.random())[0] for author in authors]
            truth = {"authors": 2, "changes": [int(a != b) for a, b in pairwise(authors)]}
            put(folder / dataset / f"problem-{number}.txt", "\n".join(lines))
            put(folder / dataset / f"truth-problem-{number}.json", truth)
    return folder


def write_clustering(folder):
    rng, names = random.Random(2), ["problem001", "problem002", "problem003"]
    put(folder / "info.json", [{"folder": name} for name in names])
    for name in names:
        clusters = {}
        for number, author in enumerate(rng.choices(["Ann", "Bob", "Cy"], k=11)):
            put(folder / name / f"d{number}.txt", sentences_by(author, 1, rng.random())[0])
            clusters.setdefault(author, []).append({"document": f"d{number}.txt"})
        put(folder / "truth" / name / "clustering.json", list(clusters.values()))
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Both tasks, run with the count withheld and given."""
    home = tmp_path_factory.mktemp("pan")
    write_style_change(home / "changes"), write_clustering(home / "groups")
    put(home / "contents.toml", POOLED)
    put(home / "published.csv", "")
    put(
        home / "both.toml",
        'corpus = ["changes", "groups"]\ndecomposers = "random"\n'
        "problems = [{}, { withhold_count = true }]",
    )
    request = Scope((str(home / "both.toml"),))
    assert run_and_write(request, home / "out", home / "r.db", RunOptions(1), home)
    return home


def stored(db, method="random", corpus=None):
    return stored_solutions(db, Registry.discover(), method, corpus=corpus)


def changes_in(truth, solutions):
    """Each problem's true and predicted changes."""
    return [
        (read(file)["changes"], read(solutions / file.name.replace("truth", "solution"))["changes"])
        for file in sorted(truth.glob("truth-*.json"))
    ]


def pooled_f1(problems):
    return f1_score(*map(np.concatenate, zip(*problems, strict=True)), average="macro")


def bcubed_f(truth, solution):
    true, found = (
        {d["document"]: {e["document"] for e in group} for group in read(file) for d in group}
        for file in (truth, solution)
    )
    precision = np.mean([len(true[d] & found[d]) / len(found[d]) for d in true])
    recall = np.mean([len(true[d] & found[d]) / len(true[d]) for d in true])
    return 2 * precision * recall / (precision + recall)


@pytest.mark.parametrize("given", [False, True])
def test_the_pooled_score_is_scikit_learns_on_the_written_files(checked, home, tmp_path, given):
    flags = ["--corpus", "changes", *["--count-given"] * given]
    checked("solutions", "out", "-d", "random", "--db", home / "r.db", *flags)
    board = sb.leaderboard(home / "r.db", by="dataset").set_index(["dataset", "count_given"])
    for dataset in ("easy", "hard"):
        expected = pooled_f1(changes_in(home / "changes" / dataset, tmp_path / "out" / dataset))
        assert board["pooled"][dataset, given] == pytest.approx(expected)


def test_a_pooled_table_has_the_jackknife_interval(home, tmp_path):
    stored(home / "r.db", corpus="changes").write(tmp_path)
    problems = changes_in(home / "changes" / "easy", tmp_path / "easy")
    without = [pooled_f1(problems[:n] + problems[n + 1 :]) for n in range(11)]
    margin = 2.228139 * np.sqrt(10 * np.var(without))  # Student's t, 10 degrees of freedom
    easy = next(csv.DictReader((home / "out/tables/pooled.csv").read_text().splitlines()))
    found = [float(easy[name]) / 100 for name in ("ci_low", "measured", "ci_high")]
    assert found == pytest.approx(pooled_f1(problems) + margin * np.array([-1, 0, 1]), abs=1e-5)


def test_bcubed_f_is_that_of_the_written_files(home, tmp_path):
    stored(home / "r.db", corpus="groups").write(tmp_path)
    scores = [
        bcubed_f(truth / "clustering.json", tmp_path / truth.name / "clustering.json")
        for truth in (home / "groups" / "truth").iterdir()
    ]
    board = sb.leaderboard(home / "r.db").set_index(["unit", "count_given"])
    row = board.loc["documents", False]
    assert (row["metric"], row["mean"]) == ("bcubed-f", pytest.approx(np.mean(scores)))


def test_one_corpus_must_be_chosen(home):
    with pytest.raises(sb.InputError, match=r"ran on changes, groups\. Choose one"):
        stored(home / "r.db")


def test_missing_failed_and_outdated_answers_are_refused(tmp_path):
    def broken(sentences, n_authors):
        raise RuntimeError

    folder, db = write_style_change(tmp_path / "changes"), tmp_path / "r.db"
    with pytest.warns(RuntimeWarning):
        sb.run(db=db, corpus=folder, parts="easy", decomposers=["random", broken], jobs=1)
    with pytest.raises(sb.InputError, match=r"11 of the 22 .* 'hard/problem-1' \(not run\)"):
        stored(db)
    with pytest.raises(sb.InputError, match=r"22 of the 22 .* 'easy/problem-1' \(failed\)"):
        stored(db, "broken")
    edited = folder / "easy" / "problem-3.txt"
    put(edited, "So. " + edited.read_text())
    with pytest.raises(sb.InputError, match="has changed since random ran"):
        stored(db)
    sb.run(db=db, corpus=folder, decomposers="random", jobs=1)
    assert len(stored(db).answers) == 22


def test_inputs_without_truth_are_answered_but_never_scored(checked, home, tmp_path):
    for task in ("changes", "groups"):
        shutil.copytree(home / task, tmp_path / task, ignore=shutil.ignore_patterns("truth*"))
        with pytest.raises(sb.InputError, match="solutions --input"):
            sb.run(corpus=task, decomposers="random")
        checked("solutions", "out", "--input", task, "-d", "one-author")
    assert not list(tmp_path.glob("*.db"))
    for true, predicted in changes_in(home / "changes" / "hard", tmp_path / "out" / "hard"):
        assert predicted == [0] * len(true)
    assert [len(group) for group in read(tmp_path / "out/problem002/clustering.json")] == [11]


@pytest.mark.parametrize(
    ("texts", "units"),
    [
        (["a\n\nb\n\nc\n", "d\r\n\r\ne"], [3, 2]),
        (["a\n\nb", "c\nd\n", "e\rf"], [3, 3, 1]),
    ],
)
def test_blank_lines_separate_units_only_if_they_do_so_in_every_input(tmp_path, texts, units):
    for number, text in enumerate(texts):
        (tmp_path / f"problem-{number}.txt").write_bytes(text.encode())
    answers = solve_inputs(tmp_path, "random", 2, Registry.discover()).answers
    assert [len(labels) for _, labels in answers] == units


def test_inputs_that_cannot_be_answered_name_the_cause(home, toy_corpus):
    registry = Registry.discover()
    with pytest.raises(sb.InputError, match="Add --authors N"):
        solve_inputs(home / "changes", "sequential-ud", None, registry)
    with pytest.raises(sb.InputError, match="cannot answer 'easy/problem-1'"):
        solve_inputs(home / "changes", "hmm-clustering", 2, registry)
    with pytest.raises(sb.InputError, match="does not hold a shared task's problems"):
        solve_inputs(toy_corpus, "random", None, registry)
