import contextlib
import json
import shlex

import numpy as np
import pytest

import sudmad_bench as sb
from stored import all_together, contents, rows, trial_count
from sudmad_bench.labels import from_runs
from synthetic import write_corpus

pytestmark = pytest.mark.slow

HALVES = """
import sudmad_bench as sb
from src.rules.helper import cut

class Halves(sb.Decomposer):
    name = "halves"
    def decompose(self, problem, seed):
        size = len(problem.sentences)
        return [int(index >= cut(size)) for index in range(size)]

@sb.hookimpl
def sudmad_decomposers():
    return [Halves]
"""


def rows_from(run, *arguments):
    return json.loads(run(*arguments, "--format", "json").out)


def forgets_its_seed(sentences):
    return np.random.randint(2, size=len(sentences))


METHODS = ["sequential-ud-refined", "random", forgets_its_seed]
PAIRS = {"group_size": 2, "merge": "uniform[max_run=40]", "repeats": 2}


@pytest.fixture(scope="module")
def backwards_on_two_workers(toy_corpus, tmp_path_factory):
    db = tmp_path_factory.mktemp("two") / "results.db"
    sb.run(PAIRS, db, corpus=toy_corpus, decomposers=METHODS[::-1], jobs=2)
    return contents(db)


def test_labels_do_not_depend_on_jobs_order_or_database(db, toy_corpus, backwards_on_two_workers):
    sb.run(PAIRS, db, corpus=toy_corpus, decomposers=METHODS, jobs=1)
    assert trial_count(db) == 3 * 2 * 3
    assert contents(db) == backwards_on_two_workers


def test_stored_scores_follow_from_stored_labels(db, toy_corpus):
    from sklearn.metrics import adjusted_rand_score

    merges = ["uniform[max_run=30]", "documents"]
    results = sb.run(corpus=toy_corpus, merge=merges, decomposers="first-stage-hmm", db=db, jobs=1)
    scores = results[results.metric == "adjusted-rand"]
    assert dict(zip(scores.unit, scores.n_units, strict=True)) == {"sentences": 360, "documents": 9}
    for trial in scores.itertuples():
        true, predicted = (
            sorted(rows(db, f"SELECT start, stop, {rest}"))
            for rest in (
                f"author FROM true_runs WHERE problem_id = {trial.problem_id}",
                f"label FROM predicted_runs WHERE trial_id = {trial.trial_id}",
            )
        )
        authors = [author for start, stop, author in true for _ in range(start, stop)]
        assert trial.value == pytest.approx(adjusted_rand_score(authors, from_runs(predicted)))


def test_the_truth_belongs_to_the_sentences_that_the_method_saw(tmp_path):
    for author in "ABC":
        (tmp_path / "signed" / author).mkdir(parents=True)
        for part in range(3):
            text = "\n\n".join(f"{author} wrote line {line} of part {part}." for line in range(30))
            (tmp_path / "signed" / author / f"{part}.txt").write_text(text)

    def reads_the_signature(problem):
        shown = {"sentences", "n_authors", "documents", "annotations", "sections", "paragraphs"}
        named = {"samples", "known", "background"}
        assert set(vars(problem)) == shown | named
        assert not any(getattr(problem, field) for field in (*named, "annotations"))
        return [ord(sentence[0]) for sentence in problem.sentences]

    results = sb.run(
        corpus=tmp_path / "signed",
        group_size=[2, 3],
        merge=[
            "uniform[max_run=9]",
            "exponential[mean_run=5]",
            "articles[articles=2]",
            "documents",
            "natural",
        ],
        decomposers=[reads_the_signature],
        jobs=1,
        db=tmp_path / "results.db",
    )
    assert results[results.metric == "matching-accuracy"].value.tolist() == [1.0] * 20


def test_a_rerun_does_only_what_is_missing(checked, toy_corpus):
    command = ["run", "--corpus", toy_corpus, "-d", "random", "--jobs", 1]
    assert (
        "2 trials computed, 0 reused"
        in checked(*command, "--authors", "Ann,Bob", "--repeats", 2).stderr
    )
    again = [*command, "--authors", "bob, ann", "--merge", "uniform[max_run=200]", "--repeats", 3]
    assert [(row["trials"], row["to_run"]) for row in rows_from(checked, *again, "--dry-run")] == [
        (3, 1)
    ]
    assert "1 trials computed, 2 reused" in checked(*again).stderr
    assert "3 trials computed, 0 reused" in checked(*again, "--force").stderr
    assert trial_count(None) == 6
    assert [row["problems"] for row in rows_from(checked, "leaderboard")] == [3]


def test_edited_code_or_text_is_never_served_an_old_score(checked, tmp_path):
    corpus = write_corpus(tmp_path / "texts", authors=["Ann", "Bob"], documents=1)
    (tmp_path / "src/rules").mkdir(parents=True)
    (tmp_path / "halves.py").write_text(HALVES)
    command = [
        "run",
        "--corpus",
        corpus,
        "--merge",
        "natural",
        "--plugin",
        "halves.py",
        "-d",
        "halves",
    ]

    def purity(*more):
        return rows_from(checked, *command, *more)[0]["mean"]

    (tmp_path / "src/rules/helper.py").write_text("def cut(size): return size // 2")
    assert purity() == 1
    (tmp_path / "src/rules/helper.py").write_text("def cut(size): return size // 4 + 0")
    assert purity() == 0.75
    (tmp_path / "halves.py").write_text(HALVES.replace("cut(size)", "8"))
    assert purity() == 0.6
    (corpus / "Ann" / "0.txt").write_text("One more line.\n\n" * 8)
    assert purity() == 1
    assert trial_count(None) == 4
    assert rows(None, "SELECT value FROM results WHERE metric = 'purity'") == [(1,)]

    (tmp_path / "halves.py").write_text(HALVES.replace("cut(size)", "0"))
    assert purity("--name", "another") == pytest.approx(40 / 48)
    overall = checked("leaderboard", "--format", "json")
    assert [row["mean"] for row in json.loads(overall.stdout)] == [pytest.approx(40 / 48)]
    assert "ran with other code" in all_together().attrs["notes"][0]


def test_a_run_reports_its_own_problems_whatever_its_name_has_gathered(checked, toy_corpus):
    study = {"name": "study", "corpus": toy_corpus, "decomposers": "one-author"}
    sb.run(study, authors="Ann,Bob")
    assert set(sb.run(study).authors) == {"Ann,Bob,Cy"}
    printed = rows_from(checked, "run", "--name", "study", "--corpus", toy_corpus, "-d", "random")
    assert [(row["method"], row["problems"]) for row in printed] == [
        ("random", 1),
        ("one-author", 1),
    ]
    assert printed[1]["mean"] == pytest.approx(1 / 3)


def test_two_texts_of_one_name_are_kept_and_never_averaged(tmp_path):
    for folder, size in (("raw", 10), ("cleaned", 20)):
        corpus = write_corpus(tmp_path / folder / "texts", sentences=size)
        sb.run(corpus=corpus, decomposers="random", db=tmp_path / "r.db")
    assert rows(tmp_path / "r.db", "SELECT DISTINCT n_units FROM results ORDER BY 1") == [
        (90,),
        (180,),
    ]
    board = all_together(tmp_path / "r.db")
    assert board.problems.item() == 1 and "other text" in board.attrs["notes"][0]


def test_settings_run_with_older_code_are_not_ranked(toy_corpus, tmp_path):
    for label, grid in ((0, "1,2"), (1, "2,3")):
        source = HALVES.replace("from src.rules.helper import cut", f"cut = lambda size: {label}")
        (tmp_path / "halves.py").write_text(source.replace('"halves"', '"halves"\n    a: int = 0'))
        sb.run(
            corpus=toy_corpus,
            plugins=tmp_path / "halves.py",
            decomposers=f"halves[a={grid}]",
            jobs=1,
            db=tmp_path / "r.db",
        )
    assert set(sb.leaderboard(tmp_path / "r.db").method) == {"halves[a=2]", "halves[a=3]"}


def test_a_merge_that_ignores_its_seed_cannot_pair_different_problems(
    checked, toy_corpus, tmp_path
):
    (tmp_path / "careless.py").write_text(
        "import numpy as np, sudmad_bench as sb\n"
        "class Careless(sb.MergeStrategy):\n"
        "    name = 'careless'\n"
        "    def merge(self, corpus, rng): return sb.Layout(np.random.permutation(360))\n"
        "@sb.hookimpl\n"
        "def sudmad_merge_strategies(): return [Careless]\n"
    )
    study = {"corpus": toy_corpus, "merge": "careless", "plugins": "careless.py"}
    sb.run(study, decomposers="random")
    sb.run(study, decomposers="one-author")
    board = all_together()
    assert board.method.item() == "one-author" and "other problems" in board.attrs["notes"][0]


def test_a_function_is_rerun_when_what_it_captures_changes(toy_corpus, tmp_path):
    def purity(cut):
        def step(sentences):
            return [int(index >= cut) for index in range(len(sentences))]

        results = sb.run(
            corpus=toy_corpus,
            authors="Ann,Bob",
            merge="natural",
            decomposers=[step],
            db=tmp_path / "r.db",
        )
        return results[results.metric == "purity"].value.item()

    assert [purity(0), purity(40), purity(0)] == [0.5, pytest.approx(160 / 240), 0.5]
    assert trial_count(tmp_path / "r.db") == 2


def alternates(sentences):
    return [index % 2 for index in range(len(sentences))]


def test_a_function_runs_from_a_module_that_workers_cannot_import(toy_corpus, tmp_path):
    results = sb.run(corpus=toy_corpus, decomposers=[alternates], db=tmp_path / "r.db")
    assert set(results.status) == {"ok"}


def test_a_withheld_count_skips_methods_that_need_it(toy_corpus, tmp_path):
    results = sb.run(
        corpus=toy_corpus,
        decomposers=["one-author", "sequential-ud"],
        withhold_count=True,
        jobs=1,
        db=tmp_path / "r.db",
    )
    [skipped] = results[results.decomposer == "sequential-ud"].itertuples()
    assert skipped.status == "skipped" and "number of authors" in skipped.error
    assert results[results.metric == "author-count-error"].value.item() == pytest.approx(2 / 3)


def test_show_gives_a_command_that_remakes_the_trial(checked, tmp_path):
    write_corpus(tmp_path / "my texts", authors=["Lee, A.", "O'Neil", "Cy"])
    checked(
        "run",
        "--corpus",
        "my texts",
        "--group-size",
        2,
        "--merge",
        "uniform[max_run=7]",
        "-d",
        "random",
        "--repeats",
        3,
        "--seed",
        5,
        "--withhold-count",
        "--jobs",
        1,
    )
    [(trial,)] = rows(
        None, "SELECT max(trial_id) FROM results WHERE authors LIKE '%Lee%' AND repetition = 1"
    )
    [shown] = rows_from(checked, "show", trial)
    assert shown["rerun"] in checked("show", trial).stdout
    with contextlib.chdir("/"):
        words = shlex.split(shown["rerun"])
        words[words.index("--db") + 1] = tmp_path / "again.db"
        checked(*words[1:])
    [again] = rows_from(checked, "show", 1, "--db", "again.db")
    assert trial_count("again.db") == 1
    for field in ("authors", "seed", "count_given", "true_runs", "predicted_runs", "scores"):
        assert again[field] == shown[field]


def test_rescore_applies_new_and_edited_metrics(checked, db, toy_corpus, tmp_path):
    def write_metric(formula):
        (tmp_path / "metric.py").write_text(
            "import sudmad_bench as sb\n"
            "class Size(sb.Metric):\n"
            "    name = 'size'\n"
            f"    def score(self, truth, predicted): return {formula}\n"
            "@sb.hookimpl\n"
            "def sudmad_metrics(): return [Size]\n"
        )

    sb.run(
        corpus=toy_corpus, merge=["uniform", "documents"], decomposers="one-author", db=db, jobs=1
    )
    for formula, expected in [
        ("len(predicted) / 1000", [(0.009,), (0.36,)]),
        ("float('nan')", [(None,)] * 2),
    ]:
        write_metric(formula)
        assert (
            "Scored 2 trials"
            in checked(
                "rescore", "--metric", "size", "--plugin", "metric.py", "--db", db, "-j", 1
            ).stderr
        )
        assert rows(db, "SELECT value FROM results WHERE metric = 'size' ORDER BY unit") == expected
    assert sb.rescore("size", db, plugins=["metric.py"]) == 0
