"""Reference results stand in exactly for the trials that the user has not run."""

import hashlib
import io
import json
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb
from plugin_files import write_metric
from submissions.conftest import BUILT_IN, SUITE, update_reference

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("benchmark")]

FIGURES = ["track", "method", "rank", "mean", "ci_low", "ci_high", "p_adjusted", "one_author"]
TRIALS = "SELECT DISTINCT trial_id, problem_id, method, part, reference FROM results ORDER BY 1"


def assert_same(ours, theirs, columns):
    pd.testing.assert_frame_equal(ours[columns], theirs[columns])


def suite_file():
    lines = [f"{key} = {json.dumps(value)}" for key, value in SUITE.items() if key != "problems"]
    Path("suite.toml").write_text("\n".join(lines))
    return "suite.toml"


def digests(pattern):
    return {f.name: hashlib.sha256(f.read_bytes()).digest() for f in Path().glob(pattern)}


def test_the_figures_are_those_of_running_every_method(db, checked):
    checked("db", "merge", "sudmad-bench.db", "--db", db)
    before = sb.query("SELECT * FROM results", db)
    board = sb.leaderboard(db, reference=True)
    assert_same(board, sb.leaderboard("all.db"), [*FIGURES, "several_auc"])
    assert set(board["track"]) == {"merges", "hands", "overall"}
    assert set(board.loc[board["reference"], "method"]) == set(BUILT_IN)
    pair = ("mine", "middle-cut")
    tested = ["difference", "p_value", "wins", "losses"]
    assert_same(sb.compare(*pair, db, reference=True), sb.compare(*pair, "all.db"), tested)
    joined = sb.query(TRIALS, db, reference=True)
    own = joined[joined["reference"] == 0]
    assert len(joined) == 3 * len(own) and own.equals(sb.query(TRIALS, db))
    assert sb.query("SELECT * FROM results", db).equals(before)


def test_every_output_marks_them_and_the_database_keeps_its_bytes(checked):
    before = digests("sudmad-bench.db")
    for command in (["leaderboard"], ["compare", "mine", "middle-cut"], ["table"]):
        printed = checked(*command, "--reference").out
        assert "middle-cut (S)" in printed and "mine (S)" not in printed
        assert "another machine" in printed
    checked("report", "--reference")
    page = Path("report.html").read_text("utf-8")
    assert "another machine" in page and "sudmad-bench.db" in page
    assert digests("sudmad-bench.db") == before


def test_with_no_database_they_are_shown_alone_and_none_is_made():
    board = sb.leaderboard("none.db", reference=True)
    assert_same(board, sb.leaderboard("all.db", methods=BUILT_IN), FIGURES)
    assert "reference results alone" in board.attrs["notes"][0]
    assert len(sb.query(TRIALS, "none.db", reference=True)) == 32
    assert not list(Path().glob("none.db*"))
    with pytest.raises(sb.InputError, match=r"Unknown experiment 'other'.*standard"):
        sb.leaderboard("none.db", experiment="other", reference=True)


def test_a_run_of_one_track_shows_them_unasked_and_other_problems_do_not(checked):
    run = ["run", suite_file(), "-d", "mine", "--track", "merges", "-j1", "--format", "csv"]
    board = pd.read_csv(io.StringIO(checked(*run, "--language", "de", "--db", "new.db").out))
    assert dict(zip(board["method"], board["problems"], strict=True)) == dict.fromkeys(
        ["mine", *BUILT_IN], 4
    )
    assert "one-author" not in checked(*run, "--seed", "1", "--db", "new.db").out


def test_a_problem_with_another_digest_is_never_paired():
    Path("edition.txt").write_text(" revised")
    sb.run(SUITE, "new.db", decomposers="mine", track="merges", jobs=1)
    board = sb.leaderboard("new.db", reference=True)
    assert board["problems"].tolist() == [7, 7, 7]
    assert "1 of the 8 problems" in board.attrs["notes"][0] and "digest" in board.attrs["notes"][0]
    trials = sb.query(TRIALS, "new.db", reference=True)
    assert trials.loc[trials["part"] == "merges/kind/de0", "method"].tolist() == ["mine"]


def test_the_users_own_run_of_a_method_stands_only_once_it_is_complete():
    def marks_of_middle_cut():
        return sb.query(TRIALS, reference=True).query("method == 'middle-cut'")["reference"]

    sb.run(SUITE, decomposers="middle-cut", parts="merges/kind/de0", jobs=1)
    assert marks_of_middle_cut().tolist() == [1] * 16
    board = sb.leaderboard(reference=True)
    assert_same(board, sb.leaderboard("all.db"), FIGURES)
    assert "middle-cut lack some problems" in board.attrs["notes"][0]
    sb.run(SUITE, decomposers="middle-cut", jobs=1)
    assert marks_of_middle_cut().tolist() == [0] * 16
    board = sb.leaderboard(reference=True)
    assert set(board.loc[board["reference"], "method"]) == {"one-author"}
    assert "in place of the reference results of middle-cut" in board.attrs["notes"][0]


def test_a_small_run_of_a_built_in_method_prints_its_own_trials(checked):
    run = ["run", suite_file(), "-d", "middle-cut", "--part", "merges/kind/de0", "-j1"]
    board = pd.read_csv(io.StringIO(checked(*run, "--format", "csv").out))
    marks = dict(zip(board["method"], board["reference"], strict=True))
    assert marks == {"mine": False, "middle-cut": False, "one-author": True}


def test_a_metric_of_the_users_scores_their_labels():
    plugins = [write_metric(Path("own.py"), "float(predicted.mean())")]
    for db in ("sudmad-bench.db", "all.db"):
        sb.rescore("own", db, plugins=plugins)
    board = sb.leaderboard(metric="own", plugins=plugins, reference=True)
    assert_same(board, sb.leaderboard("all.db", metric="own", plugins=plugins), FIGURES)


def test_a_reference_id_means_the_same_without_the_option(checked):
    row = sb.query(TRIALS, "none.db", reference=True).iloc[5]
    printed = checked("show", row["trial_id"], "--db", "none.db").out
    assert row["part"] in printed and f"{row['method']} (a shipped reference" in printed
    assert "no trial" in checked("show", row["trial_id"] + 9_000, status=2).err


def test_remaking_one_method_touches_only_its_file(benchmark):
    before = digests("reference/**/*.xz")
    update_reference("all.db", benchmark / "again")
    assert digests("again/**/*.xz") == before and len(before) == 3
    sb.run(SUITE, "new.db", decomposers="middle-cut", jobs=1)
    update_reference("new.db", benchmark / "reference")
    assert dict(digests("reference/**/*.xz").items() - before.items()).keys() == {
        "middle-cut.json.xz"
    }
    with pytest.raises(sb.InputError, match="with one-author"):
        update_reference("new.db", benchmark / "empty")
