"""Tracks, their halves and the overall figure, against means that are taken here."""

import re
from dataclasses import replace
from statistics import fmean

import pytest

import sudmad_bench as sb
from report.stored import METRICS, Attempt, noisy, random_case, store
from sudmad_bench.analysis.results import load_results
from sudmad_bench.store.lifecycle import open_database

SCORED = (*METRICS, "wrongly-divided", "several-auc")
KINDS = {"merges": ["ab", "cd", "ef"], "hands": ["a", "ac", "bd", "ef"], "documents": ["abc", "de"]}


def case(track, authors, number):
    """Each number has six writers of its own. Latin lacks the texts by one writer."""
    writers = "".join(chr(0x4E00 + 6 * number + ord(letter)) for letter in authors)
    return random_case(
        writers,
        corpus="tracked",
        part=f"{track}/kind/{number}{authors}",
        track=track,
        language="la" if number > 5 else "de",
        count_given=track == "merges",
    )


CASES = [
    case(track, authors, number)
    for number in range(10)
    for track, groups in KINDS.items()
    for authors in groups
    if len(authors) > 1 or number <= 5
]
ATTEMPTS = [
    *(noisy(each, "style-hmm", 0.05) for each in CASES),
    *(noisy(each, "rival", 0.3) for each in CASES),
    *(noisy(each, "partial", 0) for each in CASES if each.track == "merges"),
    noisy(CASES[0], "smoke", 0),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    db = tmp_path_factory.mktemp("tracks") / "results.db"
    store(db, ATTEMPTS, metrics=SCORED)
    return db


@pytest.fixture
def database(tmp_path):
    return tmp_path / "r.db"


def expected(db, method, language=None):
    """Each track's figure, from the stored values of single problems."""
    rows = sb.query(f"SELECT * FROM results WHERE method = '{method}'", db)
    rows = rows[rows["language"] == language] if language else rows
    values = rows.groupby(["track", "metric", rows["n_authors"] == 1])["value"].mean()
    metrics = {"merges": "matching-accuracy", "hands": "matching-accuracy", "documents": "bcubed-f"}
    return {track: values[track, metric].mean() for track, metric in metrics.items()}


@pytest.mark.slow
def test_halves_and_tracks_weigh_equally(results):
    board = sb.leaderboard(results)
    assert list(board["track"].unique()) == [*KINDS, "overall"]
    rows, own = board.set_index(["method", "track"]), expected(results, "rival")
    assert rows.loc["rival", "mean"].tolist() == pytest.approx([*own.values(), fmean(own.values())])
    overall = board[board["track"] == "overall"].set_index("method")
    assert overall["rank"].fillna(0).to_dict() == {
        "style-hmm": 1,
        "rival": 2,
        "partial": 0,
        "smoke": 0,
    }
    assert overall.loc["partial", "track_merges"] == 1 == rows.loc[("partial", "merges"), "rank"]
    assert overall.loc["rival", "track_hands"] == pytest.approx(own["hands"])
    assert "these tracks alone: merges, hands, documents" in overall["verdict"].iloc[0]
    alone = [a for a in ATTEMPTS if a.method == "rival" and len(set(a.case.truth)) == 1]
    divided = fmean(set(attempt.labels) != {0} for attempt in alone)
    assert rows.loc[("rival", "hands"), "wrongly_divided"] == pytest.approx(divided)
    auc = sb.leaderboard(results, metric="several-auc").set_index(["method", "track"])["mean"]
    assert rows.loc[("rival", "hands"), "several_auc"] == pytest.approx(auc["rival", "hands"])


@pytest.mark.slow
def test_a_track_that_lacks_a_half_says_so_and_counts_in_no_overall(results):
    rows = sb.leaderboard(results, by="language").set_index(["method", "language", "track"])
    german, latin = (expected(results, "rival", language) for language in ("de", "la"))
    assert rows.loc[("rival", "de", "overall"), "mean"] == pytest.approx(fmean(german.values()))
    assert rows.loc[("rival", "la", "hands"), "mean"] == pytest.approx(latin.pop("hands"))
    assert "No text here is by one author" in rows.loc[("rival", "la", "hands"), "verdict"]
    assert rows.loc[("rival", "la", "overall"), "mean"] == pytest.approx(fmean(latin.values()))


@pytest.mark.slow
def test_every_output_has_the_same_tracks(results, checked, tmp_path):
    board = sb.leaderboard(results).set_index(["method", "track"])
    ours, theirs = board.loc["style-hmm"], board.loc["rival"]
    compared = sb.compare("style-hmm", "rival", results).set_index("track")
    assert compared["difference"].to_dict() == pytest.approx(
        (ours["mean"] - theirs["mean"]).to_dict()
    )
    assert compared["p_adjusted"]["overall"] == theirs["p_adjusted"]["overall"] < 0.05
    assert sb.compare("partial", "rival", results)["track"].tolist() == ["merges"]
    table = sb.table(results).frame.set_index(["row", "column"])
    for column, name in {"measured": "mean", "ci_low": "ci_low"}.items():
        assert table.loc["rival", column].to_dict() == pytest.approx(theirs[name].to_dict())
    checked("report", "--db", results)
    page = (tmp_path / "report.html").read_text("utf-8")
    shown = re.findall(r'rival.*\n<td class="number mean">([\d.]+)', page)
    assert shown == [f"{mean:.4f}" for mean in theirs["mean"]]


def test_a_run_on_one_language_is_ranked_among_those_that_have_it(results):
    with open_database(results) as database:
        whole = load_results(database)
    own = whole.trials.query("method == 'rival' and language == 'la'")["trial_id"]
    kept = whole.around(own).trials
    assert set(kept["language"]) == {"la"}
    assert set(kept["method"]) == {"rival", "style-hmm", "partial"}


def test_ready_made_problems_are_ranked_by_matching_accuracy(database):
    merged = random_case("AB")
    store(database, [noisy(c, "m", 0.3) for c in (merged, replace(merged, corpus="x", part="1"))])
    assert sb.leaderboard(database, by="corpus")["metric"].tolist() == [
        "purity",
        "matching-accuracy",
    ]


@pytest.mark.parametrize("listed", [False, True])
def test_nothing_is_starred_unless_a_trivial_baseline_is_ruled_out(database, checked, listed):
    cases = [random_case(group) for group in ("AB", "CD", "EF", "GH")]
    # It is perfect on one text, and gives the others one label.
    attempts = [Attempt(each, "lucky", [0] * len(each.truth)) for each in cases[1:]]
    attempts += [noisy(cases[0], "lucky", 0)]
    attempts += [Attempt(each, "mute", [-1] * len(each.truth)) for each in cases]
    attempts += [Attempt(each, "one-author", [0] * len(each.truth)) for each in cases if listed]
    store(database, attempts)
    assert sb.compare("lucky", "mute", database)["better"].item() == "lucky"
    out = checked("leaderboard", "--db", database).out
    assert "The evidence is too little" in out and "*" not in out
    assert ("trivial baseline one-author" in out) == listed
    marks = sb.table(database).frame
    assert marks.loc[marks["bold"] | marks["tied"], "method"].tolist() == ["lucky"]


def test_only_the_development_part_was_seen_in_tuning(database):
    cases = [random_case("AB", corpus=name) for name in ("standard", "standard-development")]
    store(database, [noisy(each, "style-hmm", 0.1) for each in cases])
    assert sb.leaderboard(database, by="corpus")["seen_in_tuning"].tolist() == [False, True]
