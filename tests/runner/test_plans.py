import random

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import make_plan
from sudmad_bench.experiment.recipes import Recipe, pack_order
from sudmad_bench.plugin.specs import parse_spec, write_spec
from synthetic import write_corpus

EXPERIMENT = """
description = "Café résumé, à la française"
corpus = "texts"
repeats = 2
decomposers = ["random", { name = "sequential-ud-refined", threshold = [5, 10] }]

[[problems]]
group_size = 2

[[problems]]
authors = ["Zoë", "Ann"]
merge = "exponential[mean_run=5,10]"
decomposers = "one-author"
"""


def plan_of(source=None, **changes):
    return make_plan(load_experiment(source, **changes))


def keys(plan):
    return {(trial.problem.record.key, trial.method.portable.key) for trial in plan.trials()}


@pytest.fixture
def experiment_file(tmp_path):
    write_corpus(tmp_path / "texts", authors=["Ann", "Bob", "Zoë"])
    (tmp_path / "study.toml").write_text(EXPERIMENT, encoding="utf-8")
    return tmp_path / "study.toml"


def test_a_file_expands_to_grids_groups_and_repetitions(experiment_file):
    plan = plan_of(experiment_file)
    assert plan.name == "study"
    assert len(plan) == len(keys(plan)) == 3 * 2 * 3 + 2 * 2
    assert [method.label for method in plan.methods] == [
        "random",
        "sequential-ud-refined[threshold=5]",
        "sequential-ud-refined",
        "one-author",
    ]
    assert len(plan_of(experiment_file, decomposers="random", repeats=1)) == 3 + 2


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("ë", "e\u0308").encode(),
        lambda text: text.replace("group_size", "Group-Size").replace("random", "Random").encode(),
    ],
)
def test_a_file_means_the_same_however_it_is_saved(experiment_file, save):
    clean = keys(plan_of(experiment_file))
    experiment_file.write_bytes(save(EXPERIMENT))
    assert keys(plan_of(experiment_file)) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_is_not_utf8_is_refused_with_the_cause(experiment_file, encoding):
    experiment_file.write_bytes(EXPERIMENT.encode(encoding))
    with pytest.raises(sb.InputError, match="Save it as UTF-8"):
        plan_of(experiment_file)


def test_a_problem_does_not_depend_on_what_else_is_planned(toy_corpus):
    whole = plan_of(
        corpus=toy_corpus, group_size=[3, 2], repeats=4, decomposers=["one-author", "random"]
    )
    one = plan_of(corpus=toy_corpus, authors="Cy,Bob", repetition=2, decomposers="random")
    assert len(one) == 1 and keys(one) < keys(whole)
    assert len({problem.recipe for problem, _ in whole.problems}) == 16
    assert not keys(plan_of(corpus=toy_corpus, group_size=2, decomposers="random", seed=1)) & keys(
        whole
    )


def test_overlapping_requests_are_planned_once(toy_corpus):
    methods = ["sequential-ud-refined", "sequential-ud-refined[threshold=10.0]"]
    plan = plan_of(
        {"corpus": toy_corpus, "problems": [{"group_size": 2}, {"authors": "Ann,Bob"}]},
        decomposers=methods,
    )
    assert len(plan) == 3


def test_max_groups_draws_distinct_groups(tmp_path):
    corpus = write_corpus(tmp_path, authors=[f"a{n}" for n in range(40)], documents=1, sentences=2)
    plan = plan_of(corpus=corpus, group_size=20, max_groups=5, decomposers="random")
    assert len({problem.record.authors for problem, _ in plan.problems}) == 5
    with pytest.raises(sb.InputError, match="137,846,528,820 trials"):
        plan_of(corpus=corpus, group_size=20, decomposers="random")


def test_a_recipe_rebuilds_any_order_and_hides_partial_annotations():
    texts = tuple(map(str, range(50)))
    first = sb.Document("a", "1", texts[:20], {"tags": texts[:20], "lemmas": texts[:20]})
    corpus = sb.Corpus((first, sb.Document("b", "2", texts[20:], {"tags": texts[20:]})))
    rng = random.Random(0)
    for _ in range(50):
        order = [0, 49] + [n for _ in range(4) for n in range(rng.randrange(50), rng.randrange(50))]
        problem = Recipe("", 0, (), pack_order(np.array(order)), "sentences", 2, True).problem(
            corpus
        )
        assert problem.sentences == tuple(map(str, order))
        assert problem.annotations == {"tags": problem.sentences}


def test_the_bracket_notation():
    spec = parse_spec('m[a=1,2.5, b = none;c=(3,5),(1,2),d="x,y",True]')
    assert spec.grid == {"a": [1, 2.5], "b": [None], "c": [(3, 5), (1, 2)], "d": ["x,y", True]}
    for setting in [*spec.settings(), {"a": "none", "b": "1", "c": 'q"[]', "d": 1e-9, "e": ""}]:
        assert list(parse_spec(write_spec("m", setting)).settings()) == [setting]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"\w+"', r"\w+"),
        (r'"\bI\b"', r"\bI\b"),
        (r'"\\bI\\b"', r"\bI\b"),
        (r'"[\f\d]{1,2}\t\"\u00e9\user"', '[\\f\\d]{1,2}\t"é\\user'),
        (r"""'a,\n"b'""", r'a,\n"b'),
        (r"""("(a|b)\s",'c)')""", (r"(a|b)\s", "c)")),
        ("O'Neil", "O'Neil"),
    ],
)
def test_quotes_go_and_backslashes_stay(written, value):
    assert parse_spec(f"m[a={written},b=it's]").grid == {"a": [value], "b": ["it's"]}


def test_any_text_survives_being_written_in_a_label():
    rng = random.Random(0)
    for _ in range(2000):
        texts = ["".join(rng.choices("\\\"',;()[]= bfnu0\b\f\n\té", k=6)) for _ in range(3)]
        setting = {"a": texts[0], "b": tuple(texts[1:])}
        assert list(parse_spec(write_spec("m", setting)).settings()) == [setting]
