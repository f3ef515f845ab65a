"""Which problems a model learns from, and the guard against leaks. No worker is needed."""

import shutil

import pytest

import sudmad_bench as sb
from lessons import write_levels, write_problem
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import make_plan
from sudmad_bench.plugin.specs import split_label

NOTICE = ["Be kind.", "I am a bot."]


def plan_for(train, corpus="test", **settings):
    settings |= {"decomposers": "learner", "plugins": "learner.py"}
    return make_plan(load_experiment(corpus=corpus, train=train, **settings))


def lessons_for(*arguments, **settings):
    [overlaps] = plan_for(*arguments, **settings).overlaps.values()
    return {each.tested_on: (each.learnt_from, each.problems) for each in overlaps}


def test_a_level_learns_from_its_namesake_or_else_from_all(school):
    write_levels(school / "test", 1, Medium=3)
    assert lessons_for("train") == {
        "test (easy)": ("train (easy)", 3),
        "test (hard)": ("train (hard)", 3),
        "test (Medium)": ("train", 6),
    }
    assert lessons_for("train", "test/hard") == {"hard": ("train (hard)", 3)}
    assert lessons_for("train[ part = easy ]", parts="hard") == {
        "test (hard)": ("train[parts=easy]", 3)
    }


def test_pans_own_layout_holds_both_splits(school):
    for split in ("train", "test"):
        for level in ("easy", "hard"):
            shutil.copytree(school / split / level, school / "pan" / level / split)
    chosen = "pan[parts=easy/train,hard/train]"
    assert lessons_for(chosen, "pan", parts=["easy/test", "hard/test"]) == {
        f"pan ({level}/test)": (f"{chosen} ({level}/train)", 3) for level in ("easy", "hard")
    }
    with pytest.raises(sb.InputError, match="holds the text of 2 of the problems of pan"):
        plan_for("pan", "pan", parts="easy/test")


def test_one_test_problem_among_the_training_problems_is_refused(school):
    lines = (school / "test/hard/problem-2.txt").read_text().upper().split("\n")
    write_problem(school / "train/hard", 9, lines[::-1], [1] + [0] * 6)
    with pytest.raises(sb.InputError, match="1 of the problems of test, such as 'hard/problem-2'"):
        plan_for("train")
    plan = plan_for("train[allow_overlap=true]")
    [label] = plan.overlaps
    assert [method.label for method in plan.methods] == ["learner@train[allow_overlap=true]"]
    assert [each.recurring_sentences for each in plan.overlaps[label]] == [0, 0.5]


def test_a_rare_problem_that_is_seen_only_in_pieces_is_no_leak(school):
    def place(folder, number, sentences):
        write_problem(school / folder / "easy", number, sentences, [1] + [0] * (len(sentences) - 2))

    write_levels(school / "test", 50, easy=2)
    place("test", 50, ["One.", "Two."])
    place("train", 7, ["One.", "Three."])
    place("train", 8, ["Two.", "Four."])
    assert plan_for("train", parts="easy").overlaps["train"][0].recurring_sentences == 2 / 394
    with pytest.raises(sb.InputError, match="'easy/problem-50'"):
        plan_for("train", parts=["easy/problem-49", "easy/problem-50"])
    place("train", 9, ["Two.", "One."])
    with pytest.raises(sb.InputError, match="'easy/problem-50'"):
        plan_for("train", parts="easy")


def test_a_notice_that_many_texts_carry_is_counted_and_is_no_leak(school):
    for number in (7, 8, 9):
        write_problem(school / "train/easy", number, [*NOTICE, f"Reply {number}."], [0, 1])
    for folder in ("train", "test"):
        write_problem(school / folder / "easy", 10, NOTICE, [1])
    easy, _ = plan_for("train").overlaps["train"]
    assert (easy.recurring_sentences, easy.recurring_authors) == (2 / 18, None)


def test_merged_authors_are_trained_on_and_their_recurrence_is_reported(school, toy_corpus):
    test = {"corpus": toy_corpus, "authors": "Ann,Bob"}
    plan = plan_for(f"{toy_corpus}[repeats=2,authors=Cy,Bob]", **test)
    [[overlap]], [training_set] = plan.overlaps.values(), plan.training_sets.values()
    assert training_set.label == "toy[authors=Cy,Bob,repeats=2]"
    assert (overlap.problems, overlap.recurring_sentences, overlap.recurring_authors) == (
        2,
        0.5,
        0.5,
    )
    corpus = training_set.corpus.parts[0]
    truth = {sentence: d.author for d in corpus.documents for sentence in d.sentences}
    for example in training_set.whole().examples():
        named = [example.names[label] for label in example.labels]
        assert named == [truth[sentence] for sentence in example.problem.sentences]
    with pytest.raises(sb.InputError, match="such as 'Ann,Bob'"):
        plan_for(f"{toy_corpus}[group_size=1]", **test)


def test_change_points_number_the_segments_in_order(school):
    write_problem(school / "many", 1, [f"Part {at}." for at in range(12)], [1] * 11)
    [example] = plan_for("many").training_sets["many"].whole().examples()
    assert (example.labels.tolist(), example.names) == (list(range(12)), ())
    assert example.changes_only


def test_a_file_finds_its_training_set_beside_it(school, monkeypatch):
    settings = 'corpus = "test"\ntrain = "train[parts=easy]"\n'
    (school / "study.toml").write_text(f'{settings}decomposers = "learner"\nplugins = "learner.py"')
    monkeypatch.chdir(school / "test")
    [found] = make_plan(load_experiment(school / "study.toml")).training_sets.values()
    assert found.source == f"{school / 'train'}[parts=easy]"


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
def test_a_bad_training_set_is_refused(school, written, message):
    with pytest.raises(sb.InputError, match=message):
        plan_for(written)


@pytest.mark.parametrize("setting", ["m", "m[a=1]", 'm[a="x]@y",b=(1,2)]'])
@pytest.mark.parametrize("training_set", ["", "a@b.zip", 'c[merge="u[x=1]"]'])
def test_a_label_splits_into_its_setting_and_training_set(setting, training_set):
    assert split_label(f"{setting}@{training_set}".rstrip("@")) == (setting, training_set)
