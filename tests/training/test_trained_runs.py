"""Training as a step of a run, with real workers."""

import json
import shlex
import shutil

import pytest

import sudmad_bench as sb
from sudmad_bench.execution import runner
from training_data import write_levels

pytestmark = pytest.mark.slow

OWN = ("--plugin", "learner.py")
RUN = ("run", "--corpus", "test", "--train", "train", "--name", "study", "-j", 1, *OWN)


def trainings(workspace):
    return sorted((workspace / "trainings.log").read_text().splitlines())


def test_a_run_trains_a_model_a_level_and_every_table_says_so(workspace, checked, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    first = checked(*RUN, "-d", "learner", "-d", "middle-cut", "--part", "easy/problem-1")
    assert "training is on 3 problems of train (easy). They hold 0.0%" in first.err
    # The model of `easy` is trained again for a recheck, and the first serves the other problem.
    done = checked(*RUN, "-d", "learner", "-d", "middle-cut", "--threads", 2)
    assert trainings(workspace) == [" 3"] * 3 and "Trained 2 models." in done.err
    assert "learner@train (T)" in done.out and "training (s)" in done.out
    assert "(T) a trained method" in done.out and "middle-cut (T)" not in done.out
    assert "6 trials computed, 2 reused" in done.err

    rows = sb.query("SELECT * FROM results WHERE metric = 'change-f1'").groupby("method")
    learner, plain = rows.get_group("learner@train"), rows.get_group("middle-cut")
    assert learner["value"].tolist() == [1] * 4  # A model of both levels would cut at 4.
    assert set(learner["trained_on"]) == {"train"} and learner["training_seconds"].nunique() == 2
    assert set(plain["trained_on"]) == {""} and plain["training_seconds"].isna().all()
    notes = sb.query("SELECT diagnostics FROM trials WHERE diagnostics IS NOT NULL ORDER BY id")
    assert [json.loads(one)["threads"] for one in notes["diagnostics"]] == ["3", "2", "2", "2"]

    board = sb.leaderboard().set_index("method")
    assert board["marks"].to_dict() == {"learner@train": "T", "middle-cut": ""}
    spent = learner["training_seconds"].unique().sum()
    assert board["training_seconds"]["learner@train"] == pytest.approx(spent)
    assert sb.leaderboard(without="trained")["method"].tolist() == ["middle-cut"]
    assert "learner@" not in checked("leaderboard", "--without", "trained").out
    assert "Unknown mark" in checked("leaderboard", "--without", "x", status=2).err
    assert "learner@train (T)" in checked("compare", "learner", "middle-cut").out

    checked("report")
    page = (workspace / "report.html").read_text("utf-8")
    assert '<abbr title="a trained method">(T)</abbr>' in page and "of train (hard)" in page
    checked("report", "--without", "trained")
    assert 'a trained method">' not in (workspace / "report.html").read_text("utf-8")

    shown = checked("show", learner["trial_id"].iloc[-1]).out
    assert "(a trained method)" in shown
    again = checked(*shlex.split(shown.splitlines()[-1])[1:], "--dry-run")
    assert "learner@train" in again.out and "train (hard)" in again.err

    checked("solutions", "stored", "-d", "learner", *OWN)
    for truth in (workspace / "test").rglob("truth-*"):
        truth.unlink()
    checked("solutions", "blind", "-i", "test", "-d", "learner", "--train", "train", *OWN)
    for folder in ("stored", "blind"):
        for level, cut in (("easy", 2), ("hard", 6)):
            answer = json.loads(
                (workspace / folder / level / "solution-problem-2.json").read_text()
            )
            assert answer["changes"] == [int(at == cut) for at in range(1, 8)]


def test_the_training_set_is_part_of_a_trial(workspace, monkeypatch):
    def run():
        usual = {"corpus": "test", "parts": "easy", "decomposers": "learner", "train": "train"}
        blocks = [usual, usual | {"train": workspace / "other"}]
        rows = sb.run({"name": "study", "plugins": "learner.py", "problems": blocks}, jobs=1)
        return rows[rows["metric"] == "change-f1"].groupby("method")["value"].min().to_dict()

    monkeypatch.setattr(runner, "_LARGEST_LOAD", 1)  # Each model is then sent by itself.
    write_levels(workspace / "other", 1, easy=2)
    assert run() == run() == {"learner@train": 1, "learner@other": 1}
    assert trainings(workspace) == [" 1", " 1", " 3", " 3"]  # The second run rechecks each.
    write_levels(workspace / "other", 1, easy=5)  # Only the truth changes.
    assert run() == {"learner@train": 1, "learner@other": pytest.approx(5 / 12)}
    assert trainings(workspace) == [" 1"] * 3 + [" 3"] * 3
    reasons = sb.query("SELECT method, reason FROM displaced_trials").to_numpy().tolist()
    assert reasons == [["learner@other", "learnt from other text of other"]] * 2
    with pytest.raises(sb.InputError, match="could be any of"):
        sb.leaderboard(methods="learner")
    assert sb.leaderboard(methods="learner@other")["trained_on"].tolist() == ["other"]


def test_a_fault_in_training_is_that_of_its_trials_alone(workspace, checked):
    grid = "learner[fault=raise,hang,decline,unpicklable,no]"
    checked(*RUN, "-d", grid, "--part", "easy", "--timeout", 1, status=1)
    rows = sb.query("SELECT DISTINCT trial_id, params, status, error FROM results")
    found = {json.loads(row.params)["fault"]: (row.status, row.error) for row in rows.itertuples()}
    assert len(rows) == 10 and len(trainings(workspace)) == 5
    for fault, status, words in [
        ("raise", "failed", "Training failed. ZeroDivisionError"),
        ("hang", "timeout", "Training failed. Timed out after 1 seconds"),
        ("decline", "skipped", "It needs names."),
        ("unpicklable", "failed", "cannot be sent to other workers"),
    ]:
        assert found[fault][0] == status and words in found[fault][1]
    assert found["no"][0] == "ok"


def test_a_pan_entry_is_guarded_as_a_run_is(workspace, checked):
    shutil.copytree(workspace / "train", workspace / "copy")
    entry = ("solutions", "out", "-i", "copy", *OWN)
    assert (
        "holds text of copy (easy)"
        in checked(*entry, "-d", "learner", "--train", "train", status=2).err
    )
    assert "Add --train" in checked(*entry, "-d", "learner", status=2).err
    assert "does not learn" in checked(*entry, "-d", "one-author", "--train", "train", status=2).err
    assert not (workspace / "out").exists()


def test_an_untrained_method_says_what_it_needs(workspace, checked):
    (workspace / "text.txt").write_text("It rained all day. It poured all night. " * 9)
    for words in (("decompose", "text.txt"), ("run", "--corpus", "test")):
        assert "--train CORPUS" in checked(*words, "-d", "learner", *OWN, status=2).err
    said = checked(*RUN, "-d", "one-author", "--dry-run").err
    assert "the training set is not used" in said


class Memory(sb.TrainedDecomposer):
    """Knows a sentence's author if it has met the sentence."""

    name = "memory"

    def train(self, examples, seed):
        pairs = ((e.problem.sentences, e.labels, e.names) for e in examples)
        return {
            s: names[n] for text, labels, names in pairs for s, n in zip(text, labels, strict=True)
        }

    def predict(self, model, problem, seed):
        names = sorted({model[sentence] for sentence in problem.sentences})
        return sb.Decomposition([names.index(model[s]) for s in problem.sentences], names=names)


def test_a_method_trained_in_python_labels_a_text_but_cannot_enter_a_run(toy_corpus):
    method = sb.train(Memory, f"{toy_corpus}[authors=Bob,Cy]")
    sentences = list(method.model)[::10]
    answer = sb.decompose(sentences, 2, method)
    assert [answer.name_of(label) for label in answer.labels] == [
        method.model[s] for s in sentences
    ]
    assert answer.names == ("Bob", "Cy")
    with pytest.raises(sb.InputError, match="train=CORPUS"):
        sb.run(corpus=toy_corpus, decomposers=method)
    with pytest.raises(sb.InputError, match="does not learn"):
        sb.train("one-author", toy_corpus)
    with pytest.raises(sb.InputError, match=r"list of sb\.Example"):
        sb.train(Memory, sentences)
    for labels, names in (([0], ()), (["Bob", "Cy"], ()), ([0, 1], ("Bob",))):
        with pytest.raises(sb.InputError, match="An example"):
            sb.train(Memory, [sb.Example(sb.Problem(("Yes.", "No.")), labels, names)])
