"""Holding authors out, and counting the settings that were tried."""

import json

import pytest

import sudmad_bench as sb
from plugin_files import write
from sudmad_bench.api.tuning import Tuning
from sudmad_bench.experiment.definition import load_experiment
from synthetic import write_corpus

AUTHORS = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo"]
# Each author's text comes whole, so the truth is a cut after 20 sentences. The method knows the
# test authors' first words and cuts 4 later there, so the best `at` is 16 for them, not 20.
PLUGIN = """
import sudmad_bench as sb
class Cut(sb.Decomposer):
    name = "cut"
    at: int = 1
    def decompose(self, problem, seed):
        cut = self.at + 4 * (problem.sentences[0] in {firsts!r})
        return [int(index >= cut) for index in range(len(problem.sentences))]
@sb.hookimpl
def sudmad_decomposers(): return [Cut]
"""


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("six") / "six", AUTHORS, documents=1, sentences=20)


def sides(source=None, **settings):
    tuning = Tuning.planned(load_experiment(source, **{"decomposers": "random"} | settings))
    return [
        {(p.record.corpus, p.record.part, p.recipe.authors) for p, _ in plan.problems}
        for plan in (tuning.development, tuning.test)
    ]


def authors_in(groups):
    return {author for *_, authors in groups for author in authors}


@pytest.mark.slow
def test_the_setting_is_chosen_on_the_development_authors_alone(checked, six, tmp_path):
    _, test = sides(corpus=six, group_size=2, hold_out=0.5)
    firsts = {(six / a / "0.txt").read_text().splitlines()[0] for a in authors_in(test)}
    write(tmp_path / "cut.py", PLUGIN.format(firsts=firsts))
    study = ["run", "--corpus", six, "--group-size", 2, "--merge", "natural", "--name", "study"]
    study += ["--plugin", "cut.py", "-j", 1, "--format", "json", "--hold-out", 0.5]

    done = checked(*study, "-d", "cut[at=16,20,30]", "-d", "one-author")
    assert "Chose cut[at=20] of 3 settings: purity 1.0000 on 3 development problems." in done.err
    rows = [(r["method"], r["mean"], r["settings_tried"]) for r in json.loads(done.out)]
    assert rows == [("cut[at=20]", pytest.approx(0.9), 1), ("one-author", 0.5, 1)]
    hidden = sb.leaderboard(experiment="study-development", methods="cut[at=20]")
    assert list(hidden["settings_tried"]) == [3]

    # Coming back for a better test score leaves a trace.
    assert "no longer chooses" in checked(*study, "-d", "cut[at=16,30]").err
    board = sb.leaderboard(experiment="study")
    assert board[["method", "mean", "settings_tried"]].to_numpy().tolist() == [
        ["cut[at=16]", 1.0, 2],
        ["one-author", 0.5, 1],
    ]
    assert "'tried' counts" in checked("leaderboard", "--experiment", "study", "-d", "cut").out
    compared = checked("compare", "cut", "one-author", "--experiment", "study").out
    assert compared.count("(one of 2 settings and revisions tried on these problems)") == 1

    refused = checked(*study[:-1], 0.34, "-d", "cut", status=2).err
    assert "1 author would be in both parts" in refused


@pytest.mark.slow
def test_python_gets_the_test_rows_of_the_setting_with_the_least_error(six, postgres, tmp_path):
    db = postgres.new_database()
    rows = sb.run(
        {"corpus": six, "group_size": 2, "merge": "natural", "decomposers": "cut[at=5,19,30]"},
        db,
        plugins=[write(tmp_path / "cut.py", PLUGIN.format(firsts=()))],
        hold_out=0.5,
        tune_by="window-diff",
        jobs=1,
    )
    assert set(rows["method"]) == {"cut[at=19]"}
    assert rows["authors"].nunique() == 3
    tried = sb.leaderboard(db, experiment=f"{rows['experiment'][0]}-development")
    assert list(tried["settings_tried"]) == [3, 3, 3]


@pytest.mark.parametrize("seed", range(3))
def test_no_author_is_on_both_sides_in_any_corpus(six, tmp_path, seed):
    others = write_corpus(tmp_path / "others", ["ANN", "bob", "Gil", "Hal", "Ivy"], 1, 5)
    blocks = [{"corpus": six, "group_size": 2}, {"corpus": others, "group_size": 1}]
    development, test = sides({"problems": blocks}, hold_out=0.5, seed=seed)
    folded = [{name.casefold() for name in authors_in(side)} for side in (development, test)]
    assert not folded[0] & folded[1]
    assert len(folded[0] | folded[1]) == 9


def test_groups_that_share_an_author_stay_together(six):
    groups = ["Ann,Bob", "Bob,Cy", "Di,Ed"]
    found = sides(corpus=six, authors=groups, hold_out=0.5)
    assert sorted(sorted(authors_in(side)) for side in found) == [AUTHORS[:3], AUTHORS[3:5]]
    assert found == sides(corpus=six, authors=groups[::-1], hold_out=0.5, repeats=2)


def test_each_dataset_of_ready_made_problems_gives_its_share(tmp_path):
    for dataset in ("easy", "hard"):
        for number in range(1, 5):
            write(tmp_path / dataset / f"problem-{number}.txt", "One is here.\nTwo is there.\n")
            truth = json.dumps({"authors": 2, "changes": [1]})
            write(tmp_path / dataset / f"truth-problem-{number}.json", truth)
    development, test = sides(corpus=tmp_path, hold_out=0.25)
    assert sorted(part.partition("/")[0] for _, part, _ in test) == ["easy", "hard"]
    assert len(development - test) == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hold_out": 0.5}, "cannot be divided"),
        ({"hold_out": 0.1, "group_size": 2}, "test part has 1 of the 6 authors"),
        ({"hold_out": 50, "group_size": 2}, "hold_out"),
        ({"tune_by": "purity"}, "--hold-out"),
        ({"hold_out": 0.5, "group_size": 2, "tune_by": "purty"}, "purity"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(six, tmp_path, settings, message):
    with pytest.raises(sb.InputError, match=message):
        sb.run(db=tmp_path / "results.db", corpus=six, **settings)
    assert not (tmp_path / "results.db").exists()
