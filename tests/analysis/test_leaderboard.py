"""Leaderboards over trials whose scores are chosen here, so that they can be checked on paper."""

import json
import math
import re

import pytest
from scipy import stats

import sudmad_bench as sb
from report.stored import PROVENANCE
from sudmad_bench.plugin.contract import Score
from sudmad_bench.report.benchmark.standings import print_leaderboard
from sudmad_bench.store import writing
from sudmad_bench.store.experiments import choose_metrics
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.records import (
    MethodRecord,
    MetricRecord,
    ProblemRecord,
    RunRecord,
    TrialOutcome,
    TrialRecord,
    now,
)

METRICS = [
    MetricRecord("p", "purity", "1", "", 1, 0),
    MetricRecord("m", "matching-accuracy", "1", "", 1, 0),
    MetricRecord("w", "window-diff", "1", "", 0, 1),
]
TRUTH = [(0, 6, "A"), (6, 10, "B")]


def store(db, scores, *, unit="sentences", corpus="c", repeats=1, params="{}"):
    """`scores[method][n]` is problem n's purity, or a status, or None for no trial."""
    records = []
    for label, values in scores.items():
        method = MethodRecord(label + params, label.partition("[")[0], label, params, "1", "", 0)
        for number, value in enumerate(values):
            key, (group, repetition) = f"{corpus}{unit}{number}", divmod(number, repeats)
            problem = ProblemRecord(
                key, corpus, "", f"g{group}", "u", "u", "{}", repetition, 0, unit, 10, 2, 1, 0
            )
            if isinstance(value, str):
                outcome = TrialOutcome(value, error="Because.")
            elif value is not None:
                half = 0 if math.isinf(value) else value / 2
                found = {"purity": value, "matching-accuracy": half, "window-diff": 1 - value}
                outcome = TrialOutcome(
                    "ok",
                    1.0,
                    runs=[(0, 5, 0), (5, 10, 1)],
                    scores={k: Score(None if math.isnan(v) else v) for k, v in found.items()},
                )
            else:
                continue
            records.append(
                TrialRecord(key + label + params, key + label, 0, problem, TRUTH, method, outcome)
            )
    with open_database(db, create=True) as database:
        provenance = PROVENANCE | {"corpora": {corpus: {"source": corpus, "checksums": {}}}}
        record = RunRecord("run" + params, "e", now(), "{}", json.dumps(provenance))
        run = database.write(lambda connection: writing.save_run(connection, record, METRICS))
        database.write(lambda connection: choose_metrics(connection, "e", run.metric_ids.values()))
        database.write(lambda connection: writing.save_trials(connection, run, records))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "r.db"


def means(board):
    return dict(zip(board.method, board["mean"].round(9), strict=True))


@pytest.mark.slow
def test_means_intervals_ranks_and_tests(db):
    scores = {
        "best": [0.9, 0.92, 0.8, 0.84, 0.95, 0.97],
        "close": [0.93, 0.95, 0.7, 0.72, 0.94, 0.96],
        "poor": [0.6, 0.61, 0.5, 0.55, 0.66, 0.66],
    }
    store(db, scores, repeats=2)
    board = sb.leaderboard(db).set_index("method")
    by_group = {
        name: [sum(values[n : n + 2]) / 2 for n in (0, 2, 4)] for name, values in scores.items()
    }
    assert board["rank"].to_dict() == {"best": 1, "close": 2, "poor": 3}
    assert board.mean_rank.tolist() == pytest.approx([8 / 6, 10 / 6, 3])
    assert board.tied_with_best.tolist() == [True, True, False]
    assert board.p_holm["poor"] == pytest.approx(
        3 * stats.ttest_rel(by_group["best"], by_group["poor"]).pvalue
    )
    interval = stats.ttest_1samp(by_group["poor"], 0).confidence_interval()
    assert board.loc["poor", ["ci_low", "ci_high"]].tolist() == pytest.approx(interval)
    assert board.ci_high["best"] == 1
    assert board.matching_accuracy.tolist() == pytest.approx((board["mean"] / 2).tolist())
    assert board.loc["best", ["one_author", "problems", "groups"]].tolist() == [
        pytest.approx(0.6),
        6,
        3,
    ]

    [difference] = sb.compare("close", "best", db).itertuples()
    peer = stats.ttest_rel(by_group["close"], by_group["best"])
    assert (difference.ci_low, difference.ci_high) == pytest.approx(peer.confidence_interval())
    assert (difference.difference, difference.p_value) == pytest.approx((-0.03, peer.pvalue))
    assert (difference.wins, difference.ties, difference.losses) == (2, 0, 4)


def test_failing_or_skipping_hard_problems_never_helps(db):
    easy = [0.95, 0.95]
    store(
        db,
        {
            "steady": [0.9, 0.9, 0.6],
            "fails": [*easy, "failed"],
            "hangs": [*easy, "timeout"],
            "picky": [*easy, "skipped"],
        },
    )
    board = sb.leaderboard(db)
    assert board.method.tolist() == ["steady", "fails", "hangs", "picky"]
    assert board["mean"][:3].tolist() == pytest.approx([0.8, 1.9 / 3, 1.9 / 3])
    assert board["rank"].fillna(0).tolist() == [1, 2, 2, 0]
    assert (board.failed.tolist(), board.skipped.tolist()) == ([0, 1, 1, 0], [0, 0, 0, 1])
    assert "picky is not ranked" in board.attrs["notes"][0]

    lower_is_better = sb.leaderboard(db, metric="window-diff")
    assert lower_is_better["mean"][:2].tolist() == pytest.approx([0.2, 1.1 / 3])
    assert sb.compare("picky", "steady", db).problems.item() == 2
    assert sb.compare("fails", "steady", db, metric="window-diff").wins.item() == 2


def test_repeating_one_result_on_one_text_proves_nothing(file):
    store(file, {"a": [0.9] * 10, "b": [0.8] * 10}, repeats=10)
    assert sb.compare("a", "b", file).p_value.isna().item()
    assert sb.leaderboard(file).tied_with_best.all()


@pytest.mark.slow
def test_a_method_beaten_by_the_runner_up_cannot_be_the_best(file, command):
    second = [0.80, 0.70, 0.75, 0.72]
    third = [0.70, 0.601, 0.649, 0.62]
    store(file, {"first": [1.0, 0.5, 1.0, 0.55], "second": second, "third": third})
    board = sb.leaderboard(file)
    assert board.tied_with_best.tolist() == [True, True, False]
    assert board.beaten_by[2] == "second"
    assert "second beats third" in command("leaderboard", "--db", file).out
    assert "since second beats it" in sb.compare("first", "third", file).verdict.item()


def test_a_metric_must_say_which_way_is_better():
    with pytest.raises(sb.InputError, match="unequal"):
        type("ErrorRate", (sb.Metric,), {"best": 0.0})


def ranked(board):
    return dict(board.loc[board["rank"].notna(), ["method", "problems"]].to_numpy())


@pytest.mark.parametrize(
    ("counts", "repeats", "expected"),
    [
        ({"a": 12, "smoke": 1}, 1, {"a": 12}),
        ({"a": 3, "b": 3} | {f"smoke{n}": 1 for n in range(9)}, 1, {"a": 3, "b": 3}),
        ({"a": 12, "b": 12, "nearly": 11}, 1, {"a": 12, "b": 12}),
        ({"a": 12, "b": 12, "smoke": 1}, 12, {"a": 12, "b": 12}),
        ({"more": 20, "b": 4, "smoke": 1}, 1, {"more": 4, "b": 4}),
        ({"a": 5, "b": 5, "c": 4, "d": 4, "e": 4}, 1, dict.fromkeys("abcde", 4)),
        ({"a": 12, "b": 12, "slow": 3}, 12, {"a": 3, "b": 3, "slow": 3}),
    ],
)
def test_an_incomplete_method_is_listed_apart(file, counts, repeats, expected):
    store(file, {method: [0.9] * count for method, count in counts.items()}, repeats=repeats)
    board = sb.leaderboard(file)
    assert ranked(board) == expected and set(board.method) == set(counts)


def test_named_methods_are_ranked_on_whatever_they_share(file):
    store(file, {"all": [0.9, 0.7, 0.1], "some": [0.8, 0.6, None]})
    board = sb.leaderboard(file)
    assert board["mean"][0] == pytest.approx(1.7 / 3)
    assert "some is not ranked, having run on 2 of the 3 problems" in board.attrs["notes"][0]
    both = sb.leaderboard(file, methods=["all", "some"])
    assert means(both) == {"all": 0.8, "some": 0.7}
    assert "1 problems are left out" in both.attrs["notes"][0]
    assert sb.compare("all", "some", file).difference.item() == pytest.approx(0.1)


def test_methods_that_overlap_in_part_are_ranked_on_the_overlap(file):
    store(file, {"a": [0.9] * 6, "b": [None] * 3 + [0.8] * 6})
    assert ranked(sb.leaderboard(file)) == {"a": 3, "b": 3}


def test_a_method_that_shares_nothing_is_set_aside(file):
    store(file, {"a": [0.9, 0.7], "b": [0.8, 0.6]})
    store(file, {"elsewhere": [1.0]}, corpus="d")
    assert sb.leaderboard(file)["rank"].fillna(0).tolist() == [1, 2, 0]
    assert sb.leaderboard(file, by="corpus")["rank"].tolist() == [1, 2, 1]
    with pytest.raises(sb.InputError, match="share no"):
        sb.compare("a", "elsewhere", file)


def test_sentences_and_documents_are_never_mixed(file):
    store(file, {"a": [0.9], "b": [0.8]})
    store(file, {"a": [0.2], "b": [0.4]}, unit="documents")
    assert sb.leaderboard(file)[["unit", "method", "mean"]].to_numpy().tolist() == [
        ["sentences", "a", 0.9],
        ["sentences", "b", 0.8],
        ["documents", "b", 0.4],
        ["documents", "a", 0.2],
    ]
    assert sb.compare("a", "b", file).difference.tolist() == pytest.approx([0.1, -0.2])


def test_parameter_settings_stay_apart_and_can_be_named_in_full(file):
    store(file, {"m": [0.9]}, params='{"r": 15.0}')
    store(file, {"m[r=5]": [0.7]}, params='{"r": 5.0}')
    assert means(sb.leaderboard(file)) == {"m": 0.9, "m[r=5]": 0.7}
    assert sb.compare("M[r=15]", "m[r=5.0]", file).difference.item() == pytest.approx(0.2)


def test_a_parameter_that_a_release_added_is_no_new_setting(file):
    for label, params, tried in [
        ("m", '{"r": 1}', 1),
        ("m", '{"added": 5, "r": 1}', 1),
        ("m[added=6]", '{"added": 6, "r": 1}', 2),
        ("m", '{"added": 5, "r": 2}', 3),
    ]:
        store(file, {label: [0.9]}, params=params)
        assert set(sb.leaderboard(file).settings_tried) == {tried}


@pytest.mark.parametrize(
    ("values", "mean"), [(["failed", "timeout"], "0.0"), (["skipped"], ""), ([0.5], "0.5")]
)
def test_any_board_can_be_printed(file, capsys, values, mean):
    store(file, {"lonely": values})
    board = sb.leaderboard(file, by=["corpus", "n_authors"])
    for form in ("table", "csv", "markdown", "latex"):
        print_leaderboard(board, form)
        assert re.search(f"lonely.*{mean}", capsys.readouterr().out)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scores", "ranks", "tied"),
    [
        ({"a": [math.inf, 0.1, 0.2], "b": [0.9, 0.8, 0.7]}, [1, 2], [True, False]),
        ({"a": [0.3, 0.1, 0.2], "b": [math.inf, -math.inf, 0.7]}, [1, 2], [True, False]),
        ({"a": [-math.inf, 0.1, 0.2], "b": [-math.inf] * 3}, [1, 1], [False, False]),
    ],
)
def test_infinite_means_of_either_sign(file, command, scores, ranks, tied):
    store(file, scores)
    for metric in ("purity", "window-diff"):
        board = sb.leaderboard(file, metric=metric)
        assert board[["method", "rank", "tied_with_best"]].T.to_numpy().tolist() == [
            ["a", "b"],
            ranks,
            tied,
        ]
    for arguments in (["leaderboard"], ["compare", "a", "b"], ["report"]):
        done = command(*arguments, "--db", file)
        assert done.status == 0 and "nan" not in done.out


def test_a_problem_is_left_out_only_where_every_score_is_undefined(file):
    nan = math.nan
    store(file, {"a": [0.9, nan, nan, "failed"], "b": [0.9, 0.6, nan, "failed"]})
    board = sb.leaderboard(file)
    assert means(board) == {"b": 0.5, "a": 0.3}
    assert "undefined on 1 problems, which are left out" in board.attrs["notes"][0]


@pytest.mark.slow
def test_several_metrics_give_a_board_each(file, command):
    store(file, {"a": [0.9, 0.7], "b": [0.8, 0.6]})
    names = ["window-diff", "purity", "PURITY"]
    board = sb.leaderboard(file, metric=names)
    assert board.metric.tolist() == ["window-diff"] * 2 + ["purity"] * 2
    assert board["mean"].tolist() == pytest.approx([0.2, 0.3, 0.8, 0.7])
    assert sb.compare("a", "b", file, metric=names).difference.tolist() == pytest.approx(
        [-0.1, 0.1]
    )
    flags = ["--metric", "window-diff", "--metric", "purity", "--db", file]
    for arguments in (["leaderboard"], ["compare", "a", "b"]):
        out = command(*arguments, *flags).out
        assert out.index("window-diff") < out.index("0.3000") < out.index("purity")
