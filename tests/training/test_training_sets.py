"""Which problems a model learns from, with test text left out. No worker is needed."""

import json
import shutil
import textwrap
from collections import Counter
from itertools import product

import pytest

import sudmad_bench as sb
from plugin_files import write
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import make_plan
from sudmad_bench.plugin.specs import split_label
from sudmad_bench.review.differences import in_training
from synthetic import sentences_by, write_corpus
from training_data import write_levels, write_problem

NOTICE = ["Be kind to those who write here.", "I am a bot, and this was automatic."]


def plan_for(train, corpus="test", **settings):
    settings |= {"decomposers": "learner", "plugins": "learner.py"}
    return make_plan(load_experiment(corpus=corpus, train=train, **settings))


def lessons_for(*arguments, **settings):
    [overlaps] = plan_for(*arguments, **settings).overlaps.values()
    return {each.tested_on: (each.learnt_from, each.problems) for each in overlaps}


def test_a_level_learns_from_its_namesake_or_else_from_all(workspace):
    write_levels(workspace / "test", 1, Medium=3)
    assert lessons_for("train") == {
        "test (easy)": ("train (easy)", 3),
        "test (hard)": ("train (hard)", 3),
        "test (Medium)": ("train", 6),
    }
    assert lessons_for("train", "test/hard") == {"hard": ("train (hard)", 3)}
    assert lessons_for("train[ part = easy ]", parts="hard") == {
        "test (hard)": ("train[parts=easy]", 3)
    }


def test_pans_own_layout_holds_both_splits(workspace):
    for split in ("train", "test"):
        for level in ("easy", "hard"):
            shutil.copytree(workspace / split / level, workspace / "pan" / level / split)
    chosen = "pan[parts=easy/train,hard/train]"
    assert lessons_for(chosen, "pan", parts=["easy/test", "hard/test"]) == {
        f"pan ({level}/test)": (f"{chosen} ({level}/train)", 3) for level in ("easy", "hard")
    }
    with pytest.raises(sb.InputError, match=r"Every problem of .* holds text of pan \(easy/test\)"):
        plan_for("pan", "pan", parts="easy/test")


def sentences_of(path):
    return path.read_text().split("\n")


def place(folder, number, sentences):
    write_problem(folder, number, sentences, [1] + [0] * (len(sentences) - 2))


def learnt(plan):
    """The sentences of each example, by the name of each problem that is tested."""
    return {
        trial.problem.record.part or trial.problem.record.authors: [
            list(example.problem.sentences) for example in plan.selection_for(trial).examples()
        ]
        for trial in plan.trials()
    }


def windows(lines, size):
    return [lines[start : start + size] for start in range(len(lines) - size + 1)]


DISGUISES = {
    "a copy": lambda lines: [lines],
    "reordered capitals": lambda lines: [[line.upper() for line in reversed(lines)]],
    "a copy and its windows": lambda lines: [lines, *windows(lines, 6), *windows(lines, 4)],
    "windows alone": lambda lines: windows(lines, 2),
    "padded windows": lambda lines: [[*w, f"More {w[0][::-1]}"] for w in windows(lines, 4)],
    "many copies": lambda lines: [lines] * 12,
    "many copies of a part": lambda lines: [lines[:3]] * 12,
    "many marked copies": lambda lines: [[*lines[1:], f"{n} {lines[0][::-1]}"] for n in range(5)],
    "a line in each": lambda lines: [[line, f"So {line[::-1]}"] for line in lines],
    "other sentences": lambda lines: [textwrap.wrap(" ".join(lines), 37)],
    "other signs": lambda lines: [[f"“{x.replace(' ', '').replace('e', 'é')}”" for x in lines]],
    "within a long text": lambda lines: [[*(f"Filler {n}." for n in range(400)), *lines]],
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_test_text_is_left_out_however_it_is_disguised(workspace, disguise):
    clean = learnt(plan_for("train"))
    tests = [sentences_of(path) for path in sorted(workspace.glob("test/hard/problem-*"))]
    leaks = [leak for lines in tests for leak in disguise(lines)]
    for number, leak in enumerate(leaks, 10):
        place(workspace / "train/hard", number, leak)
    plan = plan_for("train")
    assert learnt(plan) == clean
    assert [(o.problems, o.left_out) for o in plan.overlaps["train"]] == [(3, 0), (3, len(leaks))]
    for own in workspace.glob("train/hard/*problem-?.*"):
        own.unlink()
    with pytest.raises(sb.InputError, match=r"holds text of test \(hard\), so nothing is left"):
        plan_for("train")


def test_overlap_can_be_allowed_and_the_name_then_says_so(workspace):
    lines = sentences_of(workspace / "test/hard/problem-2.txt")
    place(workspace / "train/hard", 9, [line.upper() for line in reversed(lines)])
    plan = plan_for("train[allow_overlap=true]")
    [label] = plan.overlaps
    assert [method.label for method in plan.methods] == ["learner@train[allow_overlap=true]"]
    found = [(each.problems, each.recurring_sentences) for each in plan.overlaps[label]]
    assert found == [(3, 0), (4, 0.5)]


def test_what_a_problem_learns_from_does_not_depend_on_what_else_is_planned(workspace):
    place(workspace / "train/easy", 7, sentences_of(workspace / "test/easy/problem-2.txt"))
    whole, one = plan_for("train"), plan_for("train", parts="easy/problem-1")
    assert learnt(one)["easy/problem-1"] == learnt(whole)["easy/problem-1"]
    assert len(learnt(one)["easy/problem-1"]) == 3
    assert one.methods[0].facts == whole.methods[0].facts


def test_verify_blames_the_text_if_other_examples_are_left_out(workspace):
    [before] = plan_for("train").methods
    stored = json.dumps(before.facts)
    assert in_training(before, stored, "test") is None
    place(workspace / "test/easy", 7, sentences_of(workspace / "train/easy/problem-2.txt"))
    [after] = plan_for("train").methods
    cause = ("text", "other examples of train are left out as test text")
    assert in_training(after, stored, "test") == cause


def test_a_short_window_of_a_long_problem_is_left_out_and_a_shared_quotation_is_not(workspace):
    ann, bob = sentences_by("Ann", 200), sentences_by("Bob", 200)
    place(workspace / "test/easy", 1, ann)
    place(workspace / "train/easy", 7, ann[50:53])
    place(workspace / "train/easy", 8, [*bob, ann[90]])
    examples = learnt(plan_for("train"))["easy/problem-1"]
    assert sorted(map(len, examples)) == [8, 8, 8, 201]


def test_a_problem_that_is_seen_only_in_pieces_is_left_out_too(workspace):
    place(workspace / "test/easy", 3, ["One.", "Two."])
    place(workspace / "train/easy", 7, ["One.", "Three."])
    place(workspace / "train/easy", 8, ["Two.", "Four."])
    [overlap] = plan_for("train", parts="easy").overlaps["train"]
    assert (overlap.problems, overlap.left_out, overlap.recurring_sentences) == (3, 2, 0)


def test_some_problems_of_a_folder_can_be_learnt_from_and_the_others_tested(workspace):
    plan = plan_for("train[parts=easy/problem-1,easy/problem-2]", "train", parts="easy/problem-3")
    assert len(learnt(plan)["easy/problem-3"]) == 2


@pytest.mark.parametrize("carriers", [1, 3], ids=["a small test", "a larger test"])
def test_a_notice_that_many_texts_carry_is_counted_and_is_no_leak(workspace, carriers):
    write_levels(workspace / "test", carriers, hard=2)
    for folder, count in (("train", 3), ("test", carriers)):
        for number in range(1, count + 1):
            own = sentences_of(workspace / folder / f"hard/problem-{number}.txt")
            place(workspace / folder / "hard", number, NOTICE + own)
    [overlap] = plan_for("train", parts="hard/problem-1").overlaps["train"]
    assert (overlap.problems, overlap.left_out) == (3, 0)
    assert (overlap.recurring_sentences, overlap.recurring_authors) == (2 / 10, None)
    # A copy goes, and does not take the other carriers of the notice with it.
    place(workspace / "train/hard", 9, sentences_of(workspace / "test/hard/problem-1.txt"))
    [overlap] = plan_for("train", parts="hard").overlaps["train"]
    assert (overlap.problems, overlap.left_out) == (3, 1)


def test_a_copy_of_a_problem_that_is_all_stock_is_left_out(workspace):
    for folder, number in product(("train", "test"), (7, 8, 9)):
        place(workspace / folder / "easy", number, [*NOTICE, f"{folder[::-1]} reply {number}."])
    for folder in ("train", "test"):
        place(workspace / folder / "easy", 10, NOTICE)
    examples = learnt(plan_for("train"))["easy/problem-10"]
    assert len(examples) == 6 and NOTICE not in examples


def test_each_group_of_merged_authors_learns_from_the_others(workspace, toy_corpus):
    # A copy under other names, so that only the text can give it away.
    for author, other in {"Ann": "X", "Bob": "Y", "Cy": "Z"}.items():
        shutil.copytree(toy_corpus / author, workspace / "renamed" / other)
    plan = plan_for("renamed[group_size=1,2,merge=uniform]", toy_corpus, group_size=2)
    [corpus] = plan.corpora[str(toy_corpus)].parts
    for group, examples in learnt(plan).items():
        rest = corpus.only({"Ann", "Bob", "Cy"} - {*group.split(",")})
        assert list(map(sorted, examples)) == [sorted(rest.sentences)]
    assert len({plan.selection_for(trial).key for trial in plan.trials()}) == 3


def test_samples_count_as_text_on_both_sides(workspace):
    corpus = write_corpus(workspace / "four", ["Ann", "Bob", "Cy", "Di"], documents=2, sentences=20)
    merge = "uniform-with-samples"
    plan = plan_for("four[group_size=1]", corpus, authors="Ann,Bob", merge=merge, repeats=6)
    for trial in plan.trials():
        [example] = plan.selection_for(trial).examples()
        shown = {sample.author for sample in trial.problem.recipe.samples}
        assert {*example.names} == {"Cy", "Di"} - shown
    plan = plan_for(f"four[authors=Cy,Di,merge={merge},repeats=8]", corpus, authors="Ann")
    [[overlap]], [trial] = plan.overlaps.values(), plan.trials()
    ann = {*plan.corpora[str(corpus)].parts[0].only(["Ann"]).sentences}
    examples = plan.selection_for(trial).examples()
    assert not ann & {s for e in examples for (work,) in e.problem.samples.values() for s in work}
    assert overlap.left_out == 8 - len(examples) > 0


@pytest.mark.slow
def test_pans_own_training_set_loses_few_examples(real_corpora, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
    plan = make_plan(load_experiment("pan-trained", decomposers="trained-changes"))
    [corpus], [overlaps] = plan.corpora.values(), plan.overlaps.values()
    assert all(each.left_out <= 0.03 * 1500 for each in overlaps)
    assert [each.recurring_sentences > 0.15 for each in overlaps] == [True, False, True]
    # Counted here by whole sentences, with none of the code under test.
    for level in ("easy", "medium", "hard"):
        trial = next(t for t in plan.trials() if t.problem.record.part.startswith(level))
        seen = {s for e in plan.selection_for(trial).examples() for s in e.problem.sentences}
        tests = [{*part.sentences} for part in corpus.parts if part.part.startswith(level)]
        carriers = Counter(sentence for test in tests for sentence in test)
        for test in tests:
            leaked = sum(len(s) for s in test & seen if carriers[s] < 3)
            assert leaked < 0.15 * sum(map(len, test))


def test_merged_authors_are_trained_on_and_their_recurrence_is_reported(workspace, toy_corpus):
    test = {"corpus": toy_corpus, "authors": "Ann,Bob"}
    plan = plan_for(f"{toy_corpus}[repeats=2,authors=Cy,Bob,allow_overlap=true]", **test)
    [[overlap]], [training_set] = plan.overlaps.values(), plan.training_sets.values()
    assert training_set.label == "toy[allow_overlap=true,authors=Cy,Bob,repeats=2]"
    assert (overlap.problems, overlap.recurring_sentences, overlap.recurring_authors) == (
        2,
        0.5,
        0.5,
    )
    corpus = training_set.corpus.parts[0]
    truth = {sentence: d.author for d in corpus.documents for sentence in d.sentences}
    for example in training_set.select().examples():
        named = [example.names[label] for label in example.labels]
        assert named == [truth[sentence] for sentence in example.problem.sentences]
    with pytest.raises(sb.InputError, match=r"holds text of toy \(Ann,Bob\)"):
        plan_for(f"{toy_corpus}[authors=Cy,Bob]", **test)


def test_change_points_number_the_segments_in_order(workspace):
    write_problem(workspace / "many", 1, [f"Part {at}." for at in range(12)], [1] * 11)
    [example] = plan_for("many").training_sets["many"].select().examples()
    assert (example.labels.tolist(), example.names) == (list(range(12)), ())
    assert example.changes_only


def test_a_file_finds_its_training_set_beside_it(workspace, monkeypatch):
    settings = 'corpus = "test"\ntrain = "train[parts=easy]"\n'
    (workspace / "study.toml").write_text(
        f'{settings}decomposers = "learner"\nplugins = "learner.py"'
    )
    monkeypatch.chdir(workspace / "test")
    [found] = make_plan(load_experiment(workspace / "study.toml")).training_sets.values()
    assert found.source == f"{workspace / 'train'}[parts=easy]"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("nowhere", "Unknown corpus 'nowhere'"),
        ("train[parts=esy]", "Did you mean 'easy'"),
        ("train[level=easy]", "Unknown option of a training set 'level'"),
        ("train[allow_overlap=2]", "true or false"),
        ("train[repeats=0]", "repeats"),
        ("train[repeats=2000000]", "1,000,000 problems"),
    ],
)
def test_a_bad_training_set_is_refused(workspace, written, message):
    with pytest.raises(sb.InputError, match=message):
        plan_for(written)


@pytest.mark.parametrize("setting", ["m", "m[a=1]", 'm[a="x]@y",b=(1,2)]'])
@pytest.mark.parametrize("training_set", ["", "a@b.zip", 'c[merge="u[x=1]"]'])
def test_a_label_splits_into_its_setting_and_training_set(setting, training_set):
    assert split_label(f"{setting}@{training_set}".rstrip("@")) == (setting, training_set)


MEMORY = """
import sudmad_bench as sb

class Memory(sb.TrainedDecomposer):
    name = "memory"
    estimates_count = True

    def train(self, examples, seed):
        return {s: n for e in examples for s, n in zip(e.problem.sentences, e.labels)}

    def predict(self, model, problem, seed):
        notes = {"seen": sum(s in model for s in problem.sentences), "size": len(model)}
        return sb.Decomposition([model.get(s, 0) for s in problem.sentences], diagnostics=notes)

@sb.hookimpl
def sudmad_decomposers():
    return [Memory]
"""


def remembered(trial_ids):
    """How many of its sentences each trial's model had seen, and how many it knew."""
    notes = sb.query("SELECT id, diagnostics FROM trials").set_index("id")["diagnostics"]
    return [tuple(json.loads(notes[number]).values()) for number in sorted({*trial_ids})]


@pytest.mark.slow
def test_no_trial_or_model_is_reused_once_other_examples_are_left_out(workspace, capsys):
    study = {"name": "study", "corpus": "test", "train": "train", "decomposers": "memory"}
    study |= {"plugins": write(workspace / "memory.py", MEMORY), "parts": "easy/problem-1"}
    first = sb.run(study, jobs=1).trial_id
    # The problem that is tested and the training set stay as they were.
    place(workspace / "test/easy", 2, sentences_of(workspace / "train/easy/problem-3.txt"))
    capsys.readouterr()
    second = sb.run(study, jobs=1).trial_id
    said = capsys.readouterr().err
    assert "2 problems of train (easy), leaving out 1 for holding test text" in said
    assert remembered([*first, *second]) == [(0, 24), (0, 16)]
    both = sb.run(study, parts="easy", jobs=1).trial_id
    assert {*second} < {*both} and remembered(both) == [(0, 16)] * 2
    # A model that had the third example would give other labels to its copy.
    assert sb.verify(jobs=1).attrs["verified"]


@pytest.mark.slow
def test_both_parts_of_a_held_out_run_learn_from_other_authors_and_verify(workspace):
    write_corpus(workspace / "four", ["Ann", "Bob", "Cy", "Di"], documents=1, sentences=10)
    plugin = write(workspace / "memory.py", MEMORY)
    study = {"name": "study", "corpus": "four", "group_size": 2, "hold_out": 0.5}
    sb.run(study, decomposers="memory", train="four[group_size=2]", plugins=plugin, jobs=1)
    assert remembered([1, 2]) == [(0, 20)] * 2
    assert sb.verify(experiment="study", sample=1, jobs=1).attrs["verified"]
