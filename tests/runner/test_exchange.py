"""Exporting problems and importing answers, against the same method run here."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb
from sudmad_bench.labels import from_runs
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.review.answers import outcome_from, read_answers
from synthetic import write_corpus

AUTHORS = ["Annabel", "Bartholomew", "Cyprian"]


def by_spelling(sentences):
    return [int(sentence < "L") for sentence in sentences]


@pytest.fixture(scope="module")
def posed(tmp_path_factory):
    """An experiment of six problems, three of them clustering, and its exported lines."""
    folder = tmp_path_factory.mktemp("posed")
    sb.run(
        name="e",
        corpus=write_corpus(folder / "toy", AUTHORS, documents=2, sentences=7),
        merge=["uniform[max_run=5]", "documents"],
        repeats=3,
        decomposers=by_spelling,
        db=folder / "r.db",
        jobs=1,
    )
    assert sb.export_problems(folder / "p.jsonl", folder / "r.db", experiment="e") == 6
    return folder


@pytest.fixture
def answers(posed, checked):
    shutil.copy(posed / "r.db", "sudmad-bench.db")
    lines = map(json.loads, (posed / "p.jsonl").read_text().splitlines())
    return [{"id": line["id"], "labels": by_spelling(line["sentences"])} for line in lines]


def importing(checked, lines, *options, method="outside", status=0):
    text = "".join(f"{x if isinstance(x, str) else json.dumps(x)}\r\n" for x in lines)
    Path("a.jsonl").write_text(text, encoding="utf-8-sig")
    command = ("predictions", "import", "a.jsonl", "--method", method, "--experiment", "e")
    return checked(*command, "-j", 1, *options, status=status)


@pytest.mark.slow
def test_an_export_has_what_a_decomposer_sees_and_no_more(posed, checked):
    checked("problems", "export", "--experiment", "e", "-o", "p.jsonl", "--db", posed / "r.db")
    text = Path("p.jsonl").read_text()
    assert not [name for name in [*AUTHORS, "toy"] if name in text]
    lines = list(map(json.loads, text.splitlines()))
    assert sum("documents" in line for line in lines) == 3
    for line in lines:
        assert line.keys() - {"documents"} == {"id", "n_authors", "seed", "sentences"}
        assert tuple(line["sentences"]) == sb.problem(line["id"], posed / "r.db").sentences


@pytest.mark.slow
def test_an_older_database_exports_and_imports_once_it_is_told_where_its_corpus_is(checked):
    shutil.copy(Path(__file__).parent.parent / "store/revisions/0001.db", "sudmad-bench.db")
    export = ("problems", "export", "--experiment", "second", "-o", "p.jsonl")
    assert "If it has moved, give --corpus PATH." in checked(*export, status=2).err
    moved = write_corpus(Path("moved"), authors=["Ann", "Zoë"], documents=2, sentences=6)
    checked(*export, "--corpus", moved)
    lines = map(json.loads, Path("p.jsonl").read_text().splitlines())
    one_label = [{"id": line["id"], "labels": [0] * len(line["sentences"])} for line in lines]
    sb.import_predictions(one_label, method="m", experiment="second", corpus=moved, jobs=1)
    means = sb.leaderboard(experiment="second").groupby("method")["mean"].agg(list)
    assert means["m"] == means["one-author"] == [0.5, 0.5]


@pytest.mark.slow
def test_imported_answers_score_as_the_same_method_run_here(answers, checked):
    assert "outside (I)" in importing(checked, answers).out
    rows = sb.query("SELECT * FROM results")
    scores = rows.pivot(index=["problem_id", "metric"], columns="method", values="value")
    assert scores.outside.nunique() > 10
    pd.testing.assert_series_equal(scores.outside, scores.by_spelling, check_names=False)
    assert list(rows.imported) == list(rows.method == "outside")
    assert set(sb.leaderboard(without="imported").method) == {"by_spelling"}
    importing(checked, answers[::-1])
    assert len(sb.query("SELECT * FROM trials")) == 12
    assert "an imported method" in checked("show", 12).out
    assert "imported from another program" in checked("cite").out
    assert set(sb.verify(methods="outside").outcome) == {"not checked"}
    checked("db", "merge", "sudmad-bench.db", "--db", "copy.db")
    assert set(sb.leaderboard("copy.db").marks) == {"", "I"}


@pytest.mark.slow
def test_a_missing_answer_is_a_failure_and_a_new_import_displaces_the_old(answers, checked):
    failing = [{"id": answers[0]["id"], "labels": None, "error": "Refused"}]
    failing.append({"id": answers[1]["id"], "labels": [0]})
    done = importing(checked, failing, "--malformed-as-failed", method="m[try=1]", status=1)
    assert "0 of 6 problems" in done.err
    errors = sb.query("SELECT error FROM results WHERE imported = 1").error.str[:9]
    assert errors.value_counts().to_dict() == {"No answer": 4, "Refused": 1, "Malformed": 1}
    with pytest.warns(RuntimeWarning, match="1 problem"):
        rows = sb.import_predictions(
            pd.DataFrame(answers[1:]), method="m[try=1]", experiment="e", jobs=1
        )
    assert len(sb.query("SELECT * FROM displaced_trials")) == 6
    board = sb.leaderboard().query("imported")
    assert board.failed.sum() == 1
    assert 3 * board["mean"].sum() == pytest.approx(rows.value[rows.metric == "purity"].sum())


@pytest.mark.slow
def test_other_answers_under_one_name_count_as_another_setting(answers, checked):
    def tried(lines, status=0):
        importing(checked, lines, status=status)
        return set(sb.leaderboard().query("imported").settings_tried)

    def altered(at):
        other = answers[at] | {"labels": [0] * len(answers[at]["labels"])}
        return [*answers[:at], other, *answers[at + 1 :]]

    assert tried(answers[:2], status=1) == {1}
    assert tried([answer | {"seconds": 3} for answer in altered(2)]) == {1}
    assert tried(altered(3)) == {2}


@pytest.mark.slow
def test_an_export_warns_if_it_gives_a_withheld_count_away(answers, checked, posed):
    export = ("problems", "export", "--experiment", "e", "-o", "p.jsonl")
    assert "Warning" not in checked(*export).err
    merges = ["--merge", "uniform[max_run=5]", "--merge", "uniform[max_run=2]", "--repeats", 2]
    options = ["--name", "e", "--corpus", posed / "toy", "-d", "one-author", "-j", 1]
    checked("run", *options, *merges, "--withhold-count")
    assert "withheld number of authors of 2 problems" in checked(*export).err


@pytest.mark.slow
def test_every_fault_is_named_and_nothing_is_stored(answers, checked):
    before = sb.query("SELECT * FROM runs")
    size = len(answers[2]["labels"])
    faults = {
        "not a whole JSON object": '{"id": ',
        "with `id` and `labels`": {"id": answers[1]["id"], "label": [0]},
        "must be an object": {"id": None, "labels": [0]},
        "no problem '7'": {"id": 7, "labels": [0]},
        "repeats the `id` of line 1": answers[0],
        "expected": answers[1] | {"labels": [0, 1, 0]},
        "different ones for 3 authors": answers[2] | {"labels": list(range(size))},
        "confidence": answers[3] | {"confidence": ["high"] * size},
    }
    lines = importing(checked, [answers[0], *faults.values()], status=2).err.splitlines()
    for number, cause in enumerate(faults, 2):
        assert lines[number - 1].startswith(f"Line {number}: ")
        assert cause in lines[number - 1]
    assert "no answers" in importing(checked, [], status=2).err
    indented = json.dumps(answers[0], indent=1)
    assert importing(checked, [indented], status=2).err.count("neither JSON Lines nor") == 1
    for name in ("Random", "by_spelling", "a@b", "m[x=1,2]"):
        assert name in importing(checked, answers, method=name, status=2).err
    assert sb.query("SELECT * FROM runs").equals(before)


@pytest.mark.parametrize(
    ("given", "labels", "names"),
    [
        ([1, 2.0, "NA", None], [1, 2, -1, -1], ()),
        (["0", "1", "-1", "1"], [0, 1, -1, 1], ()),
        (["1.0", "2.0", "NaN", "1"], [1, 2, -1, 1], ()),
        ([1.0, 2.0, float("nan"), 1.0], [1, 2, -1, 1], ()),
        (["B", "A", None, "B"], [0, 1, -1, 0], ()),
        (["B", "A", "NA", "B"], [0, 1, -1, 0], ()),
        (["other", "candidate 1", "other", "other"], [0, 1, 0, 0], (None, "candidate 1")),
    ],
)
def test_labels_as_programs_write_them(given, labels, names):
    problem = sb.Problem(tuple("abcd"), 2, samples={"candidate 1": (("e",),)})
    others = {"seconds": [2], "confidence": {}, "p_several": ["NA"]}
    outcome = outcome_from({"labels": given, **others}, problem)
    assert (list(from_runs(outcome.runs)), outcome.names, outcome.seconds) == (labels, names, 2)


def scores_of(rows):
    return rows.set_index(["problem_id", "metric"])["value"].sort_index()


@pytest.mark.slow
@pytest.mark.parametrize("signs", [(-1, 1), ("-1", "+1")])
def test_answers_of_minus_and_plus_one_are_two_authors(answers, signs):
    answers[0]["labels"] = [0] * len(answers[0]["labels"])
    answers[1]["labels"][0] = None
    signed = [a | {"labels": [x if x is None else signs[x] for x in a["labels"]]} for a in answers]
    plain, same = (
        scores_of(sb.import_predictions(given, method=name, experiment="e", jobs=1))
        for name, given in {"plain": answers, "signed": signed}.items()
    )
    pd.testing.assert_series_equal(plain, same)


@pytest.mark.slow
def test_an_import_says_how_many_labels_of_minus_one_are_unassigned(answers, checked):
    answers[0]["labels"][:2] = [-1, -1]
    total = sum(len(answer["labels"]) for answer in answers)
    assert f"2 of the {total} labels are -1" in importing(checked, answers).err


@pytest.mark.slow
def test_a_run_says_that_it_read_signs_as_authors(answers, capsys):
    def signs(sentences):
        return [-1] + [1] * (len(sentences) - 1)

    rows = sb.run(join="e", decomposers=signs, jobs=1)
    assert set(rows.loc[rows["metric"] == "coverage", "value"]) == {1}
    assert "In 6 trials: The labels -1 and +1 were read as two authors" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answer", "labels", "warning"),
    [
        ([-1.0, 1.0, 1.0], [0, 1, 1], "read as two authors"),
        ([-1, 0, 1], [-1, 0, 1], ""),
        ([-1, 0, 0], [-1, 0, 0], ""),
        (sb.Decomposition([-1, 1, 1]), [-1, 1, 1], "read as unassigned"),
        ([-1, -1, -1], [-1, -1, -1], "read as unassigned"),
    ],
)
def test_a_function_may_answer_in_signs_or_abstain(answer, labels, warning):
    result = sb.decompose(["A b.", "C d.", "E f."], 2, lambda sentences: answer)
    assert result.labels.tolist() == labels
    assert [warning in each for each in result.warnings if "-1" in each] == [True] * bool(warning)


def test_clustering_takes_a_label_a_document():
    problem = sb.Problem(tuple("abcde"), 2, documents=(0, 0, 1, 2, 2))
    assert outcome_from({"labels": [1, 1, 0]}, problem).runs == [(0, 2, 1), (2, 3, 0)]
    for labels in ([0, "A", 1], [0.5, 1, 1], [[0], [1], {}], [], "010"):
        with pytest.raises(ContractError):
            outcome_from({"labels": labels}, problem)


@pytest.mark.parametrize("form", ["{}\n\n", "[\n{}\n]"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_files_as_programs_save_them(tmp_path, form, encoding):
    answer = {"id": "a", "labels": ["Zoë\u2028"]}
    (tmp_path / "a").write_text(form.format(json.dumps(answer, ensure_ascii=False)), encoding)
    assert [found for _, found in read_answers(tmp_path / "a")] == [answer]
