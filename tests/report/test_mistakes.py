"""A trial's errors, on cases worked by hand and against the stored scores."""

import json
import re
import shutil
import socket
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb
from plugin_files import write_metric
from report.stored import Attempt, Case, store
from sudmad_bench.analysis.board import boards
from sudmad_bench.analysis.breakdowns import error_profile
from sudmad_bench.analysis.results import load_results
from sudmad_bench.analysis.trial import find_errors
from sudmad_bench.corpora import load_corpus
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import reading
from sudmad_bench.store.lifecycle import open_database
from synthetic import sentences_by, write_corpus

LENGTHS = {"Ann": [2, 6, 6, 12], "Bob": [3, 7, 7, 7, 25]}
TEXTS = {who: [f"{who}{' word' * (n - 1)}." for n in own] for who, own in LENGTHS.items()}


def by_hand(sentences):
    return sb.Decomposition(
        [1, 1, 1, 0, 0, 0, -1, 1, 1],
        confidence=[0.9, 1, 0.9, 0.6, 0.6, 0.9, 0.1, 0.3, 0.7],
        diagnostics={"rounds": 3},
    )


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    """One trial, on four sentences by Ann and then five by Bob."""
    folder = tmp_path_factory.mktemp("worked")
    for author, sentences in TEXTS.items():
        (folder / "two" / author).mkdir(parents=True)
        (folder / "two" / author / "0.txt").write_text("\n\n".join(sentences))
    sb.run(corpus=folder / "two", merge="natural", decomposers=by_hand, db=folder / "r.db", jobs=1)
    return folder / "r.db"


def profile_of(db, method):
    with open_database(db) as database:
        [board] = boards(load_results(database))
        return error_profile(database, Rebuilder(database), board, [method])


def bins(table):
    return {row.bin: (row.units, round(row.units * row.wrong)) for row in table.itertuples()}


@pytest.mark.slow
def test_each_sentence_has_its_text_truth_and_answer(worked):
    rows = sb.trial_sentences(1, worked)
    assert list(rows.text) == TEXTS["Ann"] + TEXTS["Bob"]
    assert list(rows.truth) == ["Ann"] * 4 + ["Bob"] * 5
    assert "".join(rows.prediction.fillna("-").str[0]) == "AAABBB-AA"
    assert list(rows.sentence[rows.wrong]) == [3, 6, 7, 8]
    assert list(rows.length) == LENGTHS["Ann"] + LENGTHS["Bob"]
    assert list(rows.distance) == [3, 2, 1, 0, 0, 1, 2, 3, 4]
    assert list(rows.confidence) == [0.9, 1, 0.9, 0.6, 0.6, 0.9, 0.1, 0.3, 0.7]
    stored = sb.query("SELECT * FROM results WHERE metric = 'matching-accuracy'", worked)
    assert 1 - rows.wrong.mean() == pytest.approx(stored.value[0])
    assert json.loads(stored.diagnostics[0]) == {"rounds": 3}


@pytest.mark.slow
def test_show_lists_the_wrong_passages(worked, checked):
    listed = json.loads(checked("show", 1, "--errors", "--db", worked, "--format", "json").out)
    assert [(p["start"], p["stop"], p["prediction"], p["length"]) for p in listed] == [
        (3, 4, "Bob", 12),
        (6, 7, None, 7),
        (7, 9, "Ann", 32),
    ]
    assert listed[2]["text"] == " ".join(TEXTS["Bob"][3:])
    assert list(sb.wrong_passages(1, worked).confidence) == [0.6, 0.1, 0.5]
    shown = checked("show", 1, "--errors", "--db", worked).out
    assert "(unassigned)" in shown
    assert shown.splitlines()[:5] == [
        "Trial 1 has 4 of its 9 sentences wrong.",
        "They form 3 passages, and 2 of the sentences lie within 3 of a true change of author.",
        "  2 of the 5 by Bob went to Ann",
        "  1 of the 4 by Ann went to Bob",
        "  1 of the 5 by Bob went to (unassigned)",
    ]
    assert (
        checked("show", 1, "--sentences", "--db", worked, "--format", "csv").out.count("\n") == 10
    )


@pytest.mark.slow
def test_errors_are_pooled_by_distance_length_and_confidence(worked, checked):
    found = profile_of(worked, "by_hand")
    assert bins(found.by_distance) == {"0": (2, 1), "1": (2, 0), "2": (2, 1), "3–4": (3, 2)}
    assert bins(found.by_length) == {"0–4": (2, 0), "5–9": (5, 2), "10–14": (1, 1), "20–29": (1, 1)}
    sure = {"30–40%": (1, 1), "60–70%": (2, 1), "70–80%": (1, 1), "90–100%": (4, 0)}
    assert bins(found.by_confidence) == sure
    assert list(found.by_confidence["mean"]) == [30, 60, 70, 92.5]
    checked("report", "--db", worked)
    assert "<td>40.0%<small>5</small></td>" in Path("report.html").read_text()


@pytest.mark.slow
def test_where_only_changes_are_known_the_boundaries_are_marked(database, checked):
    case = Case("AABBBBC" * 2, changes_only=True)
    store(database, [Attempt(case, "m", [0, 0, 0, 1, 1, -1, 0, 1, 1, 0, 0, 0, 0, 1])])
    with open_database(database) as opened:
        errors = find_errors(opened.read(lambda c: reading.stored_labels(c, [1]))[0])
    assert errors.wrong.nonzero()[0].tolist() == [2, 3, 5, 6]
    assert errors.distance[:7].tolist() == [2, 1, 0, 1, 2, 1, 0]
    found = profile_of(database, "m")
    assert bins(found.by_distance) == {"0": (5, 2), "1": (6, 2), "2": (2, 0)}
    assert found.by_length.empty
    checked("report", "--db", database)
    assert "leaves out 1 problem whose text cannot be rebuilt" in Path("report.html").read_text()


def test_a_report_downloads_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(tmp_path))
    with socket.socket() as ours:  # Bound and not listening, so an attempt would fail at once.
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/a.zip"
        entry = f'{{url = "{url}", file = "a.zip", sha256 = "{"0" * 64}"}}'
        (tmp_path / "corpora.toml").write_text(f"[far]\ndownloads = [{entry}]\n")
        with pytest.raises(sb.InputError, match="not downloaded"):
            load_corpus("far", Registry.discover(), tmp_path / "corpora.toml", download=False)


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The database of revision 0001, beside the corpus that it was made from."""
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "toy", authors=["Ann", "Zoë"], documents=2, sentences=6)
    return shutil.copy(Path(__file__).parents[1] / "store/revisions/0001.db", tmp_path)


def test_the_problems_of_revision_0001_are_merged_again(released):
    author_of = {s: a for a in ("Ann", "Zoë") for n in (0, 1) for s in sentences_by(a, 6, n)}
    trials = sb.query("SELECT * FROM results WHERE metric = 'matching-accuracy'", released)
    assert set(trials.unit) == {"sentences", "documents"}
    for trial in trials.drop_duplicates("trial_id").itertuples():
        rows = sb.trial_sentences(trial.trial_id, released)
        assert list(rows.truth) == [author_of[text] for text in rows.text]
        if trial.unit == "documents":
            assert rows.distance.isna().all()
            rows = rows.drop_duplicates("document")
            assert len(sb.wrong_passages(trial.trial_id, released)) == rows.wrong.sum()
        assert 1 - rows.wrong.mean() == pytest.approx(trial.value)
    failed = sb.query("SELECT trial_id FROM results WHERE status = 'failed'", released).trial_id[0]
    with pytest.raises(sb.InputError, match="has no labels"):
        sb.trial_sentences(failed, released)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("""merge_params = '{"max_run": 1}'""", "corpus is unchanged, but uniform[max_run=9] now"),
        ("merge_strategy = 'gone'", "its merge cannot be repeated"),
        (None, "no longer has the text"),
    ],
)
def test_an_old_problem_that_cannot_be_rebuilt_says_why(released, change, cause):
    if change:
        with closing(sqlite3.connect(released, isolation_level=None)) as connection:
            connection.execute(f"UPDATE problems SET {change}")
    else:
        Path("toy/Ann/0.txt").write_text("Another text.")
    [number] = sb.query("SELECT id FROM problems WHERE merge_label LIKE '%=9]'", released).id
    with pytest.raises(sb.InputError, match=re.escape(cause)):
        sb.problem(number, released)


def test_sql_has_standard_deviations(db):
    store(db, [Attempt(Case("AB"), "m", [0, 1])])
    values = [1.5, 2.0, 4.0, 9.0]
    rows = " UNION ALL ".join(f"SELECT 1 AS g, {v} AS x" for v in [*values, "NULL"])
    median = "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)" if "://" in db else "median(x)"
    found = sb.query(
        f"SELECT stddev(x) AS s, stddev_pop(x) AS p, {median} AS m"
        f" FROM ({rows} UNION ALL SELECT 2, 7.0) t GROUP BY g ORDER BY g",
        db,
    )
    expected = [statistics.stdev(values), statistics.pstdev(values), 3]
    assert list(found.iloc[0]) == pytest.approx(expected)
    assert pd.isna(found.s[1])
    assert list(found.iloc[1, 1:]) == [0, 7]


def test_a_built_in_metric_is_known_by_its_version_and_range(released):
    def purity():
        with open_database(released) as database:
            return load_results(database).code_of("purity")

    def change(column, value):
        with closing(sqlite3.connect(released, isolation_level=None)) as connection:
            connection.execute(f"UPDATE metrics SET {column} = ?", [value])

    assert purity().name == "purity"
    change("source_digest", "another")
    assert purity().name == "purity"
    change("version", "0")
    assert purity() is None
    change("version", "1")
    change("dependencies", json.dumps({"declaration": "another", "module:gone.py": "0"}))
    assert purity().name == "purity"
    change("worst", -1)
    assert purity() is None


@pytest.mark.slow
def test_a_users_metric_is_not_taken_for_the_one_that_scored_once_edited(toy_corpus, tmp_path):
    db, plugin = tmp_path / "r.db", tmp_path / "metric.py"

    def own():
        with open_database(db) as database:
            return load_results(database, registry=Registry.discover([plugin])).code_of("own")

    write_metric(plugin, "predicted.mean()")
    sb.run(db=db, corpus=toy_corpus, decomposers="random", metrics="own", plugins=plugin, jobs=1)
    assert own().name == "own"
    write_metric(plugin, "1 - predicted.mean()")
    assert own() is None
