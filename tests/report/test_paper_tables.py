"""`table` and `ablation`, against scores worked by definition, scipy and the leaderboard."""

import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sudmad_bench as sb
from report.stored import Attempt, noisy, random_case, store
from synthetic import write_corpus

NOISE = {"m": 0.1, "m[r=5]": 0.12, "m[r=10]": 0.6, "rebuilt": 0.9}
GROUPS = ["AB", "CD", "EF", "GH", "IJ", "KL", "MN", "OP"]
CASES = [
    *(random_case(group, corpus="letters") for group in GROUPS),
    *(random_case("AB", corpus="blog", repetition=n) for n in range(6)),
    random_case("AB", corpus="novel"),
]
ATTEMPTS = [noisy(case, name, noise) for case in CASES for name, noise in NOISE.items()]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    db = tmp_path_factory.mktemp("tables") / "results.db"
    store(db, ATTEMPTS)
    return db


@pytest.fixture(scope="module")
def table(results):
    return sb.table(results)


def purities(method, corpus):
    own = [a for a in ATTEMPTS if (a.method, a.case.corpus) == (method, corpus)]
    return np.array([attempt.purity() for attempt in own])


def figures(table):
    return table.frame.set_index(["row", "column"])


def grid(table):
    lines = [line for line in table.to_markdown().splitlines() if line.startswith("|")]
    rows = [[cell.strip().replace("\\", "") for cell in line.split("|")[1:-1]] for line in lines]
    return pd.DataFrame(rows[2:], columns=rows[0]).set_index("")


@pytest.mark.slow
def test_a_figure_is_the_mean_with_its_t_interval(db):
    store(db, ATTEMPTS)
    found = figures(sb.table(db))
    for method, corpus in itertools.product(NOISE, ["letters", "blog"]):
        values = purities(method, corpus)
        expected = np.clip(
            [values.mean(), *stats.ttest_1samp(values, 0).confidence_interval()], 0, 1
        )
        shown = found.loc[(method, corpus), ["measured", "ci_low", "ci_high"]]
        assert shown.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("corpus", "question", "best"),
    [("letters", "new-authors", {"m", "m[r=5]"}), ("blog", "these-texts", {"m"})],
)
def test_the_best_is_bold_and_the_other_stars_are_in_italics(
    results, table, corpus, question, best
):
    board = sb.leaderboard(results, by="corpus", question=question).query("corpus == @corpus")
    column = grid(table)[corpus]
    assert list(column.index[column.str.startswith("**")]) == [board["method"].iloc[0]]
    assert set(column.index[column.str.startswith("*")]) == best
    assert set(board.loc[board["tied_with_best"], "method"]) == best
    assert set(table.frame.query("column == @corpus")["tested"]) == {question}


def test_with_nothing_to_test_only_the_best_is_bold_and_the_footnote_says_so(table):
    scores = {method: purities(method, "novel").item() for method in NOISE}
    bold = set(table.frame.query("column == 'novel' and bold")["method"])
    assert bold == {method for method, score in scores.items() if score == max(scores.values())}
    assert "For novel, the evidence is too little" in table.footnote
    assert "paired jackknife t-tests" in table.caption and "step-down" in table.caption


def test_metrics_can_be_the_columns_and_lower_can_be_better(results):
    table = sb.table(results, metric=["Purity", "window-diff", "purity"], methods=["rebuilt", "m"])
    shown = grid(table)
    assert list(shown.columns) == ["purity", "window-diff"]
    assert list(shown.index) == ["rebuilt (R)", "m", "n"]
    assert table.frame["bold"].tolist() == [False, False, True, True]
    assert "lower is better for window-diff." in table.caption


def test_names_digits_and_percent_change_only_the_wording(results, checked):
    flags = ["--name", "M[r=5]=Ours (r = 5)", "--name", "blog = The blog", "--name", "rebuilt=Old"]
    out = checked("table", "--db", results, *flags, "--percent", "--digits", 2).out
    assert re.search(rf"Ours \(r = 5\) +{100 * purities('m[r=5]', 'blog').mean():.2f} ", out)
    assert "The blog" in out and "Old (R)" in out and "in percent" in out


def test_settings_that_are_not_shown_are_still_counted(results):
    caption = sb.table(results, methods=["m[r=5]", "rebuilt"]).caption
    assert "tried on these problems: 3 of m and one of each other method" in caption


def test_a_column_rests_on_shared_problems_and_a_failure_scores_worst(database):
    cases = [random_case(group) for group in GROUPS[:3]]
    attempts = [noisy(case, "all", 0.2) for case in cases]
    attempts += [noisy(cases[0], "some", 0.2), Attempt(cases[1], "some", status="failed")]
    attempts += [Attempt(case, "shy", status="skipped", error="No.") for case in cases]
    store(database, attempts)
    table = sb.table(database, methods=["all", "shy", "some"])
    expected = [(attempts[0].purity() + attempts[1].purity()) / 2, np.nan, attempts[3].purity() / 2]
    assert table.frame["measured"].tolist() == pytest.approx(expected, nan_ok=True)
    assert "(1 failed)" in grid(table).loc["some", "letters"]
    assert grid(table).loc[["shy", "n"], "letters"].tolist() == ["none", "2"]
    assert any("1 problems are left out" in note for note in table.notes)


def test_tasks_never_share_a_figure(database):
    kinds = [{}, {"unit": "documents"}, {"changes_only": True}]
    store(database, [noisy(random_case("AB", **kind), "m", 0.3) for kind in kinds])
    assert sb.table(database).frame[["panel", "problems"]].to_numpy().tolist() == [
        ["Sentences: purity", 1],
        ["Change points: change-f1", 1],
        ["Documents: purity", 1],
    ]


@pytest.mark.slow
def test_every_output_marks_texts_that_were_seen_in_tuning(database, checked, tmp_path):
    cases = [random_case("AB", corpus=corpus) for corpus in ("nyt", "mine")]
    store(database, [noisy(case, name, 0.3) for case in cases for name in ("style-hmm", "new")])
    seen = sb.table(database).frame.query("seen_in_tuning")
    assert seen[["row", "column"]].to_numpy().tolist() == [["style-hmm", "nyt"]]
    for words in (["leaderboard"], ["compare", "new", "style-hmm"]):
        out = checked(*words, "--by", "corpus", "--db", database).out
        assert out.count("style-hmm†") == 1 and "new†" not in out and "was tuned" in out
    checked("report", "--db", database)
    assert "was tuned" in (tmp_path / "report.html").read_text("utf-8")


def test_an_ablation_is_a_corrected_paired_t_test(results):
    table = sb.ablation("M", results)
    found, base = figures(table), purities("m", "letters")
    tests = {r: stats.ttest_rel(purities(f"m[{r}]", "letters"), base) for r in ("r=5", "r=10")}
    assert list(grid(table).index) == ["m", "r=5", "r=10", "n"]
    assert found.loc[("m", "letters"), "measured"] == pytest.approx(base.mean())
    for (row, test), factor, bold in zip(tests.items(), [1, 2], [False, True], strict=True):
        mean = (purities(f"m[{row}]", "letters") - base).mean()
        shown = found.loc[(row, "letters")]
        expected = [mean, *test.confidence_interval(), factor * test.pvalue]
        assert shown[["measured", "ci_low", "ci_high", "p_holm"]].tolist() == pytest.approx(
            expected
        )
        assert test.pvalue <= shown["p_adjusted"] * (1 + 1e-9) and shown["bold"] == bold
    assert not found.xs("novel", level="column")["bold"].any()


def test_an_ablation_needs_the_default_or_a_named_setting(database):
    store(database, [a for a in ATTEMPTS if a.method != "m"])
    with pytest.raises(sb.InputError, match="m has not run with its defaults"):
        sb.ablation("m", database)
    assert list(grid(sb.ablation("m[r=10]", database)).index) == ["m[r=10]", "m[r=5]", "n"]


@pytest.mark.slow
def test_a_layout_can_put_methods_in_columns(results, tmp_path, checked):
    layout = 'Title = "Turned"\r\nrows = [{ each = "corpus" }]\r\n'
    layout += 'columns = [{ method = "m" }, { label = "Theirs", method = "rebuilt" }]\r\n'
    (tmp_path / "turned.toml").write_bytes(layout.encode("utf-8-sig"))
    done = checked("table", "--layout", "turned.toml", "--db", results, "--format", "json")
    found = {(each["row"], each["column"]): each for each in json.loads(done.out)}
    assert found["blog", "Theirs"]["measured"] == pytest.approx(
        100 * purities("rebuilt", "blog").mean()
    )
    assert found["blog", "m"]["bold"] and not found["blog", "Theirs"]["bold"]
    assert done.err.startswith("Turned. ") and "in each row" in done.err
    assert "Theirs (R)" in grid(sb.table(results, layout=tmp_path / "turned.toml")).columns


@pytest.mark.parametrize("keys", ["", "shared = true", 'against = "m"'])
def test_one_method_on_several_rows_keeps_each_rows_own_trials(results, tmp_path, keys):
    rows = ", ".join(
        f'{{ each = "corpus", method = "{m}", label = "{m}" }}' for m in ("m", "rebuilt")
    )
    (tmp_path / "t.toml").write_text(f"{keys}\npercent = false\nrows = [{rows}]\ncolumns = [{{}}]")
    found = sb.table(results, layout=tmp_path / "t.toml").frame.set_index("row")
    for corpus, tested in {"letters": "new-authors", "blog": "these-texts"}.items():
        ours, theirs = (purities(method, corpus).mean() for method in ("m", "rebuilt"))
        shown = found.loc[[f"m {corpus}", f"rebuilt {corpus}"]]
        expected = [ours, theirs - ours * ("against" in keys)]
        assert shown["measured"].tolist() == pytest.approx(expected)
        assert shown["tested"].iloc[1] == tested


@pytest.mark.slow
def test_each_finds_the_trials_that_only_a_crossing_line_selects(tmp_path):
    db, corpus = tmp_path / "r.db", write_corpus(tmp_path / "toy")
    sb.run(db=db, corpus=corpus, decomposers="random", name="e", jobs=1)
    sb.run(db=db, corpus=corpus, decomposers="one-author", name="e", jobs=1, withhold_count=True)
    methods = '[{ each = "method" }]'
    counts = '[{ label = "Given" }, { label = "Withheld", count_given = false }]'
    for axis, crossing in [("row", "column"), ("column", "row"), ("panel", "column")]:
        axes = {"rows": "[{}]", f"{axis}s": methods, f"{crossing}s": counts}
        (tmp_path / "t.toml").write_text("".join(f"{k} = {v}\n" for k, v in axes.items()))
        found = sb.table(db, layout=tmp_path / "t.toml").frame
        assert sorted(found[[axis, crossing]].to_numpy().tolist()) == [
            ["one-author", "Withheld"],
            ["random", "Given"],
        ]


@pytest.fixture(scope="module")
def two_experiments(tmp_path_factory):
    """A database, and the mean purity of each method in each of its experiments."""
    db, means = tmp_path_factory.mktemp("two") / "results.db", {}
    for name, methods in {"early": ["m", "m[r=5]"], "late": ["m", "m[r=5]", "rebuilt"]}.items():
        cases = [random_case(group, corpus=f"{name}-texts") for group in GROUPS[:3]]
        attempts = {method: [noisy(c, method, NOISE[method]) for c in cases] for method in methods}
        store(db, list(itertools.chain(*attempts.values())), name)
        means |= {(m, name): np.mean([a.purity() for a in own]) for m, own in attempts.items()}
    return db, means


@pytest.mark.slow
def test_each_experiment_gets_a_column(two_experiments, checked):
    db, means = two_experiments
    both = ["--experiment", "late", "--experiment", "early", "--db", db, "--format", "json"]
    rows = json.loads(checked("table", *both).out)
    assert {(r["row"], r["column"]): r["measured"] for r in rows} == pytest.approx(means)
    assert rows[0]["column"] == "late"
    found = figures(sb.ablation("m", db, experiment=["early", "late"]))["measured"]
    assert found["r=5", "late"] == pytest.approx(means["m[r=5]", "late"] - means["m", "late"])
    split = sb.table(db, experiment=["early", "late"], by="authors", metric=["purity", "bcubed-f"])
    assert split.frame.groupby("panel")["column"].nunique().to_dict() == {
        "purity": 6,
        "bcubed-f": 6,
    }


@pytest.mark.parametrize(
    ("rows", "column", "heading"),
    [
        ('{ each = "method" }', "", "{suite}"),
        ("{}", ', each = "method"', "{suite} {method}"),
        ("{}", ', method = "m"', "{suite} m"),
    ],
)
def test_a_layout_can_give_each_column_a_suite(two_experiments, tmp_path, rows, column, heading):
    db, means = two_experiments
    columns = ", ".join(f'{{ suite = "{name}"{column} }}' for name in ("early", "late"))
    (tmp_path / "t.toml").write_text(f"percent = false\nrows = [{rows}]\ncolumns = [{columns}]")
    found = sb.table(db, layout=tmp_path / "t.toml").frame.set_index(["method", "column"])
    assert found["measured"].to_dict() == pytest.approx(
        {
            (method, heading.format(suite=suite, method=method)): mean
            for (method, suite), mean in means.items()
            if method == "m" or '"m"' not in column
        }
    )


@pytest.mark.parametrize("title", ["", "Who wins?"])
def test_a_caption_is_short_and_every_form_has_the_footnote(results, title):
    for table in (sb.table(results, title=title), sb.ablation("m", results, title=title)):
        assert len(re.findall(r"[.?](?: |$)", table.caption)) == 3
        assert "n is the number of problems." in table.to_latex().partition("bottomrule")[2]
        assert "n is the number of problems." in table.to_markdown().splitlines()[-1]


def test_a_setting_that_one_task_lacks_needs_no_plugin(database):
    sentences, documents = random_case("AB"), random_case("AB", unit="documents")
    pairs = [(sentences, "gpt[shots=3]"), (sentences, "m"), (documents, "m")]
    store(database, [noisy(*pair, 0.3) for pair in pairs])
    assert sb.table(database).frame["row"].tolist() == ["gpt[shots=3]", "m", "m"]


def test_untested_bold_is_on_the_best_figure_that_is_shown(database, tmp_path):
    cases = [random_case("AB", repetition=n, unit="documents") for n in range(9)]
    attempts = [noisy(case, "p", 0.9 * (case.repetition < 3)) for case in cases]
    attempts += [noisy(case, "q", 0.5) for case in cases[:3]]
    store(database, attempts)
    (tmp_path / "t.toml").write_text('rows = [{ each = "method" }]\ncolumns = [{}]')
    found = sb.table(database, layout=tmp_path / "t.toml").frame
    assert sb.leaderboard(database)["method"].tolist() == ["q", "p"]
    assert found["measured"].idxmax() == 0 and found["bold"].tolist() == [True, False]


def test_a_caption_names_the_corpora_that_no_heading_does(results, table):
    assert "letters" not in table.caption
    caption = sb.table(results, metric=["purity", "bcubed-f"], names={"blog": "a blog"}).caption
    assert "on a blog, letters and novel," in caption


@pytest.mark.slow
def test_development_and_test_authors_never_share_a_table(database, tmp_path):
    corpus = write_corpus(tmp_path / "four", authors=["Ann", "Bob", "Cy", "Di"])
    study = {"corpus": corpus, "group_size": 2, "name": "study", "decomposers": "one-author"}
    sb.run(db=database, hold_out=0.5, jobs=1, **study)
    assert "were held out" in sb.table(database, experiment="study").caption
    assert "development authors" in sb.table(database, experiment="study-development").caption
    both = sb.table(database, experiment=["study-development", "study"])
    assert "held out" not in both.caption and "of study are for authors who" in both.footnote
    sb.run(db=database, jobs=1, **study)
    for experiment in (None, "study"):
        assert "mix authors" in sb.leaderboard(database, experiment=experiment).attrs["notes"][-1]
        with pytest.raises(sb.InputError, match="mix authors"):
            sb.table(database, experiment=experiment)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["table", "--name", "blog"], "Write NAME=TEXT"),
        (["table", "--name", "blogg=Blog"], "Did you mean 'blog'?"),
        (["table", "--name", "blog=novel"], "Give each its own name"),
        (["table", "--by", "corpra"], "Did you mean 'corpus'?"),
        (["table", "--metric", "purty"], "Did you mean 'purity'?"),
        (["table", "--layout", "sumary"], "Did you mean 'summary'?"),
        (["table", "--layout", "absent.toml"], "Cannot read absent.toml"),
        (["table", "--layout", "empty.toml"], "No stored trial fits"),
        (["table", "--layout", "mixed.toml"], "mixes tasks or methods"),
        (["table", "--layout", "empty.toml", "-d", "m"], "A layout chooses the methods"),
        (["table", "--layout", "misspelt.toml"], "No stored trial fits {'method': 'rebiult'}"),
        (["table", "--layout", "pooled.toml"], "no counts to pool"),
        (["table", "--layout", "books", "--experiment", "quick"], "Drop --experiment"),
        (["table", "--layout", "mixed.toml", *["--experiment=a", "--experiment=b"]], "takes one"),
        (["table", "--experiment", "quick", "--experiment", "quik"], "Did you mean 'quick'?"),
        (["ablation", "rebuilt"], "the only setting"),
    ],
)
def test_bad_input_names_its_cause(results, checked, tmp_path, arguments, cause):
    for name, rows in {
        "empty": '{ corpus = "none" }',
        "mixed": '{ corpus = "blog" }',
        "misspelt": '{ method = "m" }, { method = "rebiult" }',
        "pooled": '{ method = "m", pooled = true }',
    }.items():
        (tmp_path / f"{name}.toml").write_text(f"rows = [{rows}]\ncolumns = [{{}}]")
    done = checked(*arguments, "--db", results, status=2)
    assert cause in done.err and not done.out
