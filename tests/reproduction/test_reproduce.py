"""Whole reproductions of a toy suite, against SQL, scipy and the leaderboard."""

import contextlib
import csv
import io
import re
import shutil
import textwrap
import xml.etree.ElementTree as ET
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from scipy import stats

import sudmad_bench as sb
from sudmad_bench.analysis.caveats import tuning_corpora
from sudmad_bench.analysis.layouts import read_contents
from sudmad_bench.api.reproduction import Scope, run_and_compare, run_and_write
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.report.paper.page import preface
from typesetting import typeset

pytestmark = pytest.mark.slow

METHODS = """
import sudmad_bench as sb

class Halves(sb.Decomposer):
    name = "halves"
    reconstruction = True
    def decompose(self, problem, seed):
        return [2 * n // len(problem.sentences) for n in range(len(problem.sentences))]

class Moody(sb.Decomposer):
    name = "moody"
    def decompose(self, problem, seed):
        if problem.documents:
            raise sb.Unsupported("No documents, please.")
        raise RuntimeError("Not today.")

@sb.hookimpl
def sudmad_decomposers():
    return [Halves, Moody]
"""
SUITE = """
corpus = '{corpus}'
plugins = "methods.py"
group_size = 2
merge = "uniform[max_run=30,60]"
decomposers = ["halves", "random", "one-author"]
repeats = 4

[[problems]]

[[problems]]
merge = "natural"

[[problems]]
merge = ["natural", "documents"]
decomposers = "moody"
repeats = 1
"""
CONTENTS = """
featured = "random"
preface = "All run with our defaults."
causes = { halves = "It cuts blindly.", random = "It guesses.", moody = "Unlisted." }

[suites.toy]
by = ["merge_label"]
quick_repeats = 2
quick_omits = ["moody"]

[[tables]]
name = "pairs"
title = "Pairs"
suite = "toy"
merge = "uniform[max_run=30]"
columns = [{ each = "authors" }, { label = "Mean" }]
rows = [{ each = "method" }]

[[tables]]
name = "runs"
title = "By run length"
suite = "toy"
columns = [{ merge = "uniform[max_run=30,60]" }]
rows = [{ method = "halves" }, { method = "random", against_best = true }]
chart = { kind = "lines", axis = "Longest run" }

[[tables]]
name = "best"
title = "Against the best"
suite = "toy"
columns = [{ method = "random" }, { label = "Rival", best_baseline = true }]
rows = [{ merge = "uniform[max_run=30,60]" }]

[[tables]]
name = "faults"
title = "Faults"
suite = "toy"
columns = [{ label = "own order", merge = "natural" }, { label = "whole", merge = "documents" }]
rows = [{ method = "moody" }]
chart = { kind = "bars", axis = "Merge" }

[[tables]]
name = "elsewhere"
title = "Of a suite that is not run"
suite = "other"
columns = [{}]
rows = [{ each = "method" }]
"""
PUBLISHED = """\
paper,table,corpus,merge,authors,method,percent,upper_percent
p,1,toy,uniform[max_run=30],"Ann,Bob",halves,99.0,
p,1,toy,uniform[max_run=30],"Ann,Cy",halves,10.0,
p,1,toy,uniform[max_run=30],"Bob,Cy",halves,98.0,
p,2,toy,uniform[max_run=30],"Ann,Bob",one-author,40.0,60.0
"""


def tuned_on_toy():
    return mock.patch.dict(tuning_corpora(), halves={"toy"}, random={"x"})


@pytest.fixture(scope="module")
def runs(tmp_path_factory, toy_corpus):
    """Quick, full and quick again, in one database."""
    home = tmp_path_factory.mktemp("reproduction")
    for name, text in {
        "methods.py": METHODS,
        "toy.toml": SUITE.format(corpus=toy_corpus),
        "contents.toml": CONTENTS,
        "published.csv": PUBLISHED,
    }.items():
        (home / name).write_text(textwrap.dedent(text), encoding="utf-8")
    done = SimpleNamespace(db=home / "results.db")
    with tuned_on_toy():
        for name, quick in {"quick": True, "full": False, "again": True}.items():
            request = Scope((str(home / "toy.toml"),), quick=quick)
            with contextlib.redirect_stderr(io.StringIO()) as said:
                ok = run_and_write(request, home / name, done.db, RunOptions(1), home)
            run = SimpleNamespace(folder=home / name, said=said.getvalue(), succeeded=ok)
            setattr(done, name, run)
    return done


def cells(run, table):
    with (run.folder / "tables" / f"{table}.csv").open(encoding="utf-8") as file:
        return {(row["row"], row["column"]): row for row in csv.DictReader(file)}


def text(run, name):
    return (run.folder / name).read_text(encoding="utf-8")


def numbers(cell):
    return [float(cell[name]) for name in ("measured", "ci_low", "ci_high")]


def test_quick_and_full_runs_reuse_trials_and_keep_their_own_tables(runs):
    assert "54 trials computed, 0 reused" in runs.quick.said
    assert "60 trials computed, 54 reused" in runs.full.said
    assert "0 trials computed, 54 reused" in runs.again.said
    assert cells(runs.full, "pairs")["halves", "Mean"]["problems"] == "12"
    assert cells(runs.again, "pairs")["halves", "Mean"]["problems"] == "6"
    assert text(runs.again, "index.md") == text(runs.quick, "index.md")


def test_a_figure_is_the_t_interval_of_the_stored_scores(runs):
    stored = sb.query(
        "SELECT authors, 100 * value AS value FROM results WHERE metric = 'purity'"
        " AND decomposer = 'halves' AND merge_label = 'uniform[max_run=30]'",
        runs.db,
    )
    table = cells(runs.full, "pairs")
    pairs = stored.groupby("authors")["value"].mean()
    for column, question, values in [
        ("Ann–Bob", "these-texts", stored.loc[stored["authors"] == "Ann,Bob", "value"]),
        # What each author must be worth, for the pairs to be the means of their two authors.
        ("Mean", "new-authors", pairs.sum() - 2 * pairs),
    ]:
        expected = [values.mean(), *stats.ttest_1samp(values, 0).confidence_interval()]
        cell = table["halves", column]
        assert numbers(cell) == pytest.approx(np.clip(expected, 0, 100), abs=1e-3)
        assert cell["question"] == question
    shown = text(runs.full, "tables/pairs.md")
    assert re.search(r"† \\\[.*\\\] .*† \(.*\) ", shown)
    assert "| n | 4 |  | 4 |  | 4 |  | 12 |  |" in shown


def test_texts_seen_in_tuning_are_marked_for_the_tuned_method_alone(runs):
    marks = {row: cell["seen_in_tuning"] for (row, _), cell in cells(runs.full, "pairs").items()}
    assert marks == {"halves": "True", "random": "False", "one-author": "False"}
    page = text(runs.full, "index.md")
    assert "| halves (R)† |" in page and "random†" not in page


def test_the_best_baseline_is_the_rival_with_the_best_mean(runs):
    board = sb.leaderboard(runs.db, by="merge_label", methods=["halves", "one-author"])
    for length in (30, 60):
        best = board[board["merge_label"] == f"uniform[max_run={length}]"].iloc[0]
        cell = cells(runs.full, "best")[str(length), "Rival"]
        assert cell["method"] == best["method"]
        assert float(cell["measured"]) == pytest.approx(100 * best["mean"], abs=1e-3)


def test_the_preface_is_not_claimed_for_a_users_suite(runs):
    page = text(runs.full, "index.md")
    assert "our defaults" not in page and "settings given there: toy." in page
    assert Scope(("Bible", "pan")).own_files() == []
    contents = read_contents()
    assert preface(contents, ["bible"], []) == contents.preface
    assert preface(contents, ["bible", "toy"], ["toy"]).endswith(
        f"other suites. {contents.preface}"
    )


def test_a_figure_is_the_leaderboards(runs):
    board = sb.leaderboard(runs.db, by="merge_label").set_index(["merge_label", "method"])
    expected = 100 * board.loc[("uniform[max_run=60]", "random"), ["mean", "ci_low", "ci_high"]]
    found = numbers(cells(runs.full, "runs")["random", "60"])
    assert found == pytest.approx(expected.tolist(), abs=1e-3)


def test_published_figures_stand_only_beside_the_same_documents_and_method(runs):
    pairs, lengths = cells(runs.full, "pairs"), cells(runs.full, "runs")
    assert pairs["halves", "Ann–Cy"]["published"] == "10.0"
    assert pairs["halves", "Mean"]["published"] == "69.0"
    assert pairs["one-author", "Mean"]["published"] == pairs["random", "Mean"]["published"] == ""
    assert lengths["halves", "60"]["published"] == ""
    assert lengths["random", "30"]["published_method"] == "halves"
    page = text(runs.full, "tables/pairs.md")
    assert "| Ann–Bob | Ann–Bob, published |" in page
    assert "| halves (R) |" in page and "| 40.0 to 60.0 |" in page


def test_every_shortfall_is_listed_once_with_its_cause(runs):
    section = text(runs.full, "index.md").partition("## Shortfalls")[2]
    rows = [line.split(" | ") for line in section.splitlines() if "toy, " in line]
    assert sorted((row[0], row[1].rpartition(", ")[2], row[2]) for row in rows) == [
        ("| halves (R)", "Ann–Bob", "99.0"),
        ("| halves (R)", "Bob–Cy", "98.0"),
        ("| halves (R)", "mean of 3 groups", "69.0"),
        ("| random", "mean of 3 groups", "69.0 (halves)"),
    ]
    assert "It cuts blindly." in section and "Unlisted." not in section


def test_a_rival_that_leads_the_featured_method_is_named(runs):
    section = text(runs.full, "index.md").partition("## Where random is behind")[2]
    rows = [line for line in section.partition("##")[0].splitlines() if "| toy |" in line]
    test = sb.compare("halves", "random", runs.db, by="merge_label").set_index("merge_label")
    rows = [row for row in rows if "| halves (R) |" in row]
    assert len(rows) == (test["difference"] > 0).sum() > 0
    for row in rows:
        label = row.split(" | ")[1].replace("\\", "").removesuffix(", sentences")
        assert test["verdict"][label] in row
    assert not [row for row in rows if "moody" in row or "one-author" in row]


def test_failures_score_worst_and_skips_score_nothing(runs):
    assert runs.quick.succeeded and not runs.full.succeeded
    shown = text(runs.full, "tables/faults.md")
    assert "| 0.0 (3 failed) | none (3 left out) |\n| n | 3 | 0 |" in shown


def test_only_tables_with_trials_are_written_and_charts_are_svg_files(runs):
    written = {path.name for path in runs.quick.folder.rglob("*.*")}
    assert written == {"index.md", "runs.svg"} | {
        f"{table}.{kind}" for table in ("pairs", "runs", "best") for kind in ("csv", "md", "tex")
    }
    chart = ET.fromstring(text(runs.full, "charts/runs.svg"))
    assert {"halves (R)", "random", "Longest run", "30", "60"} <= set(chart.itertext())


def test_a_users_layout_makes_the_same_table(runs, tmp_path, monkeypatch):
    monkeypatch.setitem(tuning_corpora(), "halves", {"toy"})
    (tmp_path / "best.toml").write_text(CONTENTS.split("[[tables]]")[3])
    made = sb.table(runs.db, layout=tmp_path / "best.toml")
    assert made.to_markdown() == text(runs.full, "tables/best.md")


def test_its_latex_fits_the_page(runs, tmp_path):
    sources = [text(runs.full, f"tables/{t}.tex") for t in ("pairs", "runs", "best", "faults")]
    found = typeset("".join(sources), tmp_path)
    assert found.count("Mean purity over") == 4
    assert f"{float(cells(runs.full, 'pairs')['halves', 'Mean']['measured']):.1f}" in found


def test_a_check_recomputes_the_folder_and_lists_each_figure_that_differs(
    checked, tmp_path, toy_corpus
):
    (tmp_path / "methods.py").write_text(METHODS)
    (tmp_path / "mine.toml").write_text(
        f"corpus = '{toy_corpus}'\nplugins = 'methods.py'\nmerge = 'natural'\nrepeats = 2\n"
        "decomposers = ['halves', 'one-author']"
    )
    checked("reproduce", "--suite", "mine.toml", "--quick", "--jobs", 1)
    page = (tmp_path / "reproduction" / "index.md").read_bytes()
    (tmp_path / "methods.py").write_text(METHODS.replace("2 * n //", "3 * n //"))
    listed = checked("reproduce", "--check", "--jobs", 1, status=1).out
    # Three authors take three equal turns each: halves have a purity of 4/9, and thirds of 1/3.
    assert re.search(r"index.md .* halves \(R\) +purity +0.4444 +0.3333", listed)
    assert not re.search("one-author +purity", listed)
    (tmp_path / "methods.py").write_text(METHODS.replace("class Moody", "# Why.\nclass Moody"))
    assert checked("reproduce", "--check", "--db", "sudmad-bench.db").out == ""
    assert [file.read_bytes() for file in (tmp_path / "reproduction").iterdir()] == [page]
    assert "does not hold the index.md" in checked("reproduce", "--check", "-o", ".", status=2).err


def test_a_check_notices_an_edited_figure_and_a_missing_table_but_not_line_ends(runs, tmp_path):
    copy = shutil.copytree(runs.quick.folder, tmp_path / "copy")
    for name, old, new in [
        ("tables/pairs.csv", b",99.0,99.0,", b",98.0,99.0,"),
        ("index.md", b"\n", b"\r\n"),
    ]:
        (copy / name).write_bytes((copy / name).read_bytes().replace(old, new))
    (copy / "tables" / "best.csv").unlink()
    home = runs.db.parent
    with pytest.raises(sb.InputError, match=r"no experiment file toy\.toml\. Name each suite"):
        run_and_compare(Scope(), copy, runs.db, RunOptions(1), home)
    with tuned_on_toy():
        request = Scope((str(home / "toy.toml"),))
        found = run_and_compare(request, copy, runs.db, RunOptions(1), home)
    missing = found["file"] == "tables/best.csv"
    assert missing.any() and found.loc[missing, "kept"].isna().all()
    assert found[~missing].to_numpy().tolist() == [
        ["tables/pairs.csv", "halves / Ann–Bob", "published", "98.0", "99.0"]
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--suite", "bibel"], "Did you mean 'bible'?"),
        (
            ["--suite", "toy.toml", "--suite", "long-form"],
            "put 'historians_la' in the current folder",
        ),
        (["--suite", "toy.toml", "-o", "toy.toml"], "Cannot write in toy.toml"),
    ],
)
def test_bad_input_stops_before_any_work(
    checked, tmp_path, monkeypatch, toy_corpus, arguments, cause
):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(tmp_path / "data"))
    (tmp_path / "toy.toml").write_text(f"corpus = '{toy_corpus}'\ndecomposers = 'random'")
    assert cause in checked("reproduce", *arguments, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["toy.toml"]


def test_the_command_finds_a_supplied_folder_in_the_data_folder(
    checked, tmp_path, monkeypatch, toy_corpus
):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(toy_corpus.parent))
    (tmp_path / "mine.toml").write_text("corpus = 'toy'\ndecomposers = 'one-author'")
    checked("reproduce", "--suite", "mine.toml", "--jobs", 1)
    page = (tmp_path / "reproduction" / "index.md").read_text(encoding="utf-8")
    assert "| one-author | 0.3333 |" in page
