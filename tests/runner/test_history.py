"""A method that is edited again and again: its revisions, their source and their figures."""

import runpy
import zlib
from pathlib import Path

import pytest

import sudmad_bench as sb
from plugin_files import set_cut, write, write_methods, write_metric
from stored import rows
from sudmad_bench.analysis.naming import label_order

pytestmark = pytest.mark.slow
SECRET = "my unpublished idea"
LAYOUT = """
rows = [{ method = "mine" }, { method = "one-author" }]
columns = [{ suite = "first" }, { suite = "second", label = "second" }]
"""


def edit(folder, cut):
    return write_methods(folder / "mine.py", f"# {SECRET}", "shift: int = 0", mine=f"cut = {cut}")


def run(folder, corpus, name, methods):
    plugins, db = [folder / "mine.py"], folder / "r.db"
    asked = {"corpus": corpus, "group_size": 2}
    found = sb.run(name=name, decomposers=methods, plugins=plugins, db=db, jobs=1, **asked)
    return found[found.metric == "purity"].groupby("method").value.mean()


@pytest.fixture(scope="module")
def study(tmp_path_factory, toy_corpus):
    """`first` has had revisions 1 and 2 of mine, and `second` has revision 3."""
    folder, means, texts = tmp_path_factory.mktemp("study"), {}, {}
    for number, (name, cut) in enumerate([("first", 20), ("first", 70), ("second", 130)], 1):
        texts[number] = edit(folder, cut).read_bytes()
        methods = ["mine", "one-author", *["mine[shift=1]"] * (number == 3)]
        means[number] = run(folder, toy_corpus, name, methods)["mine"]
    assert len(set(means.values())) == 3
    return folder / "r.db", means, texts


def test_the_view_has_every_revision_on_both_databases(study, db, checked):
    source, means, _ = study
    checked("db", "merge", source, "--db", db)
    found = rows(
        db,
        "SELECT revision, experiment, is_current, avg(value), min(ran_at) FROM history"
        " WHERE method = 'mine' AND metric = 'purity' GROUP BY 1, 2, 3 ORDER BY 5",
    )
    assert [row[:3] for row in found] == [(1, "first", 0), (2, "first", 1), (3, "second", 1)]
    assert [row[3] for row in found] == pytest.approx(list(means.values()))
    results = sb.query("SELECT * FROM results ORDER BY 1, 2, metric", db)
    current = sb.query("SELECT * FROM history WHERE is_current = 1 ORDER BY 1, 2, metric", db)
    assert current[results.columns].equals(results)
    assert rows(db, "SELECT DISTINCT revision FROM history WHERE method LIKE '%shift%'") == [(3,)]
    listed = sb.history("mine", db)
    assert list(listed.method) == ["mine@1", "mine@2", "mine@3", "mine[shift=1]@3"]
    assert list(listed["mean"][:3]) == pytest.approx(list(means.values()))
    assert list(listed.is_current) == [False, False, True, True]


def test_any_two_revisions_can_be_compared(study, checked):
    db, means, _ = study
    for a, b, expected in [
        ("mine", "mine@1", means[3] - means[1]),
        ("mine@3", "MINE@2", means[3] - means[2]),
        ("mine[shift=1]@3", "mine", 0),
    ]:
        assert sb.compare(a, b, db).difference.item() == pytest.approx(expected)
    found = sb.compare("mine", "mine@1", db, experiment="first")
    assert (found.mean_a.item(), found.mean_b.item()) == pytest.approx((means[2], means[1]))
    assert "mine@9 has no trial" in checked("compare", "mine", "mine@9", "--db", db, status=2).err


def test_no_row_blends_revisions_and_edits_count_as_tuning(study, tmp_path):
    db, means, _ = study
    table = sb.table(db, layout=write(tmp_path / "layout.toml", LAYOUT))
    figures = table.frame.groupby("method")["measured"].apply(lambda own: own.dropna().tolist())
    assert figures["mine"] == pytest.approx([100 * means[3]]) and len(figures["one-author"]) == 2
    assert any("mine has no figures for first" in note for note in table.notes)
    assert "code has changed" in table.to_latex()
    assert not any("these trials" in note for note in table.notes)  # Its figure is up to date.
    assert "4 of mine and one of each other method" in table.caption
    older = sb.table(db, experiment="first")
    assert "mine (O)" in older.to_latex() and "code has changed" in older.to_latex()


def test_only_a_method_that_is_shown_is_called_outdated(study):
    for method in ("mine", "one-author"):
        asked = {"db": study[0], "experiment": "first", "methods": method}
        for notes in (sb.table(**asked).notes, sb.leaderboard(**asked).attrs["notes"]):
            assert any("mine has changed" in note for note in notes) == (method == "mine")


def test_a_table_can_have_a_row_for_each_revision(study, tmp_path):
    db, means, _ = study
    expected = {"mine@1": means[1], "mine@2": means[2], "mine@3": means[3], "mine": means[3]}
    frame = sb.table(db, methods=list(expected)).frame
    assert dict(zip(frame.row, frame.measured, strict=True)) == pytest.approx(expected)
    frame = sb.table(db, methods=["mine", "mine@2"], experiment=["first", "second"]).frame
    assert list(frame.measured.fillna(0)) == pytest.approx([0, means[3], means[2], means[2]])
    layout = write(tmp_path / "layout.toml", LAYOUT.replace('"mine"', '"mine@1"'))
    assert list(sb.table(db, layout=layout).frame.measured[:2]) == pytest.approx(
        [100 * means[1]] * 2
    )


def test_a_layout_with_no_suite_reads_the_experiment_that_has_its_methods(toy_corpus, tmp_path):
    for name in ("one-author", "random", "middle-cut"):
        sb.run(corpus=toy_corpus, decomposers=[name], name=name, jobs=1)
    for methods in (["random"], ["random", "one-author"]):
        lines = ", ".join(f'{{ method = "{name}" }}' for name in methods)
        layout = write(tmp_path / "l.toml", f'rows = [{lines}]\ncolumns = [{{ each = "corpus" }}]')
        assert list(sb.table(layout=layout).frame.dropna(subset="measured").method) == methods


class Copier(sb.TrainedDecomposer):
    name = "copier"

    def train(self, examples, seed):
        return list(examples[0].labels).index(1)

    def predict(self, model, problem, seed):
        return [int(at >= model) for at in range(len(problem.sentences))]


def test_folds_with_their_own_training_sets_share_a_row(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", str(tmp_path / "cache"))

    def text(word, cut):
        sentences = [f"{word} {at} is here." for at in range(10)]
        return [{"sentences": sentences, "labels": [0] * cut + [1] * (10 - cut)}]

    for cut in (3, 4):
        asked = {"corpus": text("Test", 5), "train": text("Lesson", cut), "jobs": 1}
        sb.run(name=f"fold{cut}", decomposers=[Copier], **asked)
    table = sb.table(experiment=["fold3", "fold4"])
    assert list(table.frame.measured) == pytest.approx([0.8, 0.9])
    assert "(O)" not in table.to_markdown()
    assert any("learnt from different texts" in note for note in table.notes)


def test_settings_are_listed_in_order_of_their_values():
    values = ["-2", "-1.5", "1e-05", "0.25", "0.4", "3", "10"]
    labels = ["cut", *(f"cut[share={value}]" for value in values), "cut-2", "cut-10"]
    assert sorted(labels[-3::-1], key=label_order) == labels[:-2]
    assert sorted(labels[:-3:-1], key=label_order) == labels[-2:]


def test_with_no_experiment_named_the_latest_is_shown(study, checked):
    db, means, _ = study
    board = sb.leaderboard(db).set_index("method")
    assert board["mean"]["mine"] == pytest.approx(means[3]) and not board.outdated.any()
    for command in (["leaderboard"], ["table"], ["ablation", "mine"], ["history", "mine"]):
        assert "second, the latest. --experiment shows another: first." in (
            checked(*command, "--db", db).out
        )


def test_source_can_be_compared_and_restored_without_losing_an_edit(study, checked):
    db, _, texts = study
    changed = [line for line in sb.diff("mine@1", db=db).splitlines() if line[0] in "+-"]
    assert changed == ["--- mine@1/mine.py", "+++ mine@3/mine.py"] + [
        f"{sign}        cut = {cut}" for sign, cut in [("-", 20), ("+", 130)]
    ]
    checked("restore", "mine@1", "--db", db)
    file = Path("mine@1/mine.py")
    assert file.read_bytes() == texts[1]
    assert sb.restore("mine@2", "mine@1", db) == [file] and file.read_bytes() == texts[2]
    file.write_text("# Not run yet.")
    assert "nothing was written" in checked("restore", "mine@1", "--db", db, status=2).err
    assert file.read_text() == "# Not run yet."
    assert "no source" in checked("diff", "one-author@1", "--db", db, status=2).err


def test_source_stays_out_of_what_is_made_for_others(study, checked):
    db, _, texts = study
    checked("export", "history.csv", "--view", "history", "--db", db)
    assert "--with-source" in checked("db", "merge", db, "--db", "shared.db").err
    assert "cut = " not in Path("history.csv").read_text()
    assert zlib.compress(texts[1]) not in Path("shared.db").read_bytes()
    assert rows("shared.db", "SELECT * FROM method_sources") == []
    checked("db", "merge", db, "--db", "shared.db", "--with-source")
    assert sb.restore("mine@1", db="shared.db")[0].read_bytes() == texts[1]


def test_a_traceback_quotes_no_source_to_others(toy_corpus, tmp_path, checked):
    plugin = write_methods(tmp_path / "mine.py", mine=f"cut = [][len('{SECRET}')]")
    metric = write_metric(tmp_path / "own.py", f"[][len('{SECRET}')]")
    asked = ["--plugin", plugin, "--plugin", metric, "--metric", "purity", "--metric", "own"]
    asked += ["-d", "mine", "-d", "one-author", "--corpus", toy_corpus, "--jobs", "1"]
    checked("run", *asked, "--db", "r.db", status=1)
    checked("report", "-o", "report.html", "--db", "r.db")
    checked("export", "results.csv", "--db", "r.db")
    checked("db", "merge", "r.db", "--db", "shared.db")
    for made in ("report.html", "results.csv", "shared.db"):
        content = Path(made).read_bytes()
        assert b", in decompose" in content and SECRET.encode() not in content
    checked("db", "merge", "r.db", "--db", "backup.db", "--with-source")
    assert all(SECRET in error for (error,) in rows("backup.db", "SELECT error FROM results"))


def test_history_counts_an_undefined_score_as_the_leaderboard_does(toy_corpus, tmp_path):
    metric = write_metric(tmp_path / "own.py", "0.5 if predicted[30] else None")
    for cut in (20, 70):
        plugins = [edit(tmp_path, cut), metric]
        sb.run(corpus=toy_corpus, decomposers=["mine"], metrics=["own"], plugins=plugins, jobs=1)
    assert list(sb.history("mine", metric="own")["mean"]) == [0.5, 0]


def test_a_merge_numbers_new_revisions_after_the_targets_own(study, toy_corpus, tmp_path, checked):
    db, means, _ = study
    edit(tmp_path, 70)
    run(tmp_path, toy_corpus, "own", ["mine"])
    for _ in range(2):
        assert "mine@1 is mine@2 here" in checked("db", "merge", db, "--db", "r.db").err
        query = "SELECT revision, avg(value) FROM history WHERE method = 'mine'"
        query += " AND metric = 'purity' GROUP BY 1"
        assert dict(rows("r.db", query)) == pytest.approx({1: means[2], 2: means[1], 3: means[3]})


def test_an_edit_is_noticed_before_it_is_run_and_undoing_it_adds_no_revision(toy_corpus, tmp_path):
    db, helper = tmp_path / "r.db", tmp_path / "helper.py"

    def outdated():
        board = sb.leaderboard(db)
        assert board.outdated.item() == any("has changed" in n for n in board.attrs["notes"])
        return board.outdated.item()

    set_cut(helper, 20)
    plugin = write_methods(tmp_path / "mine.py", "from helper import CUT", mine="cut = CUT")
    first, text = run(tmp_path, toy_corpus, "e", ["mine"])["mine"], plugin.read_text()
    for edited, expected in [
        (text + "# A remark.", False),
        (text + "UNUSED = 1", True),
        (text, False),
    ]:
        plugin.write_text(edited)
        assert outdated() == expected
    set_cut(helper, 70)
    assert outdated()
    metric = write_metric(tmp_path / "own.py", "float(sum(predicted)) / len(predicted)")
    run(tmp_path, toy_corpus, "e", ["mine"])
    sb.rescore("own", db, plugins=[metric])
    assert not outdated() and "-CUT = 20\n+CUT = 70\n" in sb.diff("mine@1", "mine@2", db)
    assert sb.compare("mine", "mine@1", db, metric="own").difference.item() == pytest.approx(
        -50 / 240
    )
    sb.restore("mine@1", tmp_path, db)
    assert outdated() and run(tmp_path, toy_corpus, "e", ["mine"])["mine"] == first
    assert sb.history("mine", db).is_current.tolist() == [True, False] and not outdated()


SCRIPT = """
import sudmad_bench as sb
CUT = 20
def mine(sentences):
    return [int(at >= CUT) for at in range(len(sentences))]
sb.run(corpus=corpus, decomposers=[mine], db=db, jobs=1)
"""


def test_a_scripts_function_is_kept_and_only_its_own_edits_outdate_it(toy_corpus, tmp_path):
    script, db = write(tmp_path / "study.py", SCRIPT), tmp_path / "r.db"
    runpy.run_path(str(script), {"corpus": toy_corpus, "db": db}, "__main__")
    for old, new, outdated in [("jobs=1", "jobs=2", False), ("20", "70", True), (">=", "<", True)]:
        script.write_text(SCRIPT.replace(old, new))
        assert sb.leaderboard(db).outdated.item() == outdated
    assert sb.restore("mine@1", tmp_path / "back", db)[0].read_text() == SCRIPT


def test_diff_says_when_only_a_value_differs(toy_corpus, tmp_path):
    script = write(tmp_path / "study.py", SCRIPT.replace("CUT = 20", ""))
    for cut in (20, 70):
        runpy.run_path(str(script), {"corpus": toy_corpus, "db": "r.db", "CUT": cut}, "__main__")
    assert "study.py is the same, but a value" in sb.diff("mine@1", db="r.db")
