"""Every output gives the same answer to the same question, and says which question it is."""

import itertools
import json
import re

import numpy as np
import pytest
from scipy import stats

import sudmad_bench as sb
from report.stored import noisy, random_case, store
from sudmad_bench.analysis.board import boards
from sudmad_bench.analysis.ranking import as_pooled
from sudmad_bench.analysis.results import load_results
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.benchmark.standings import print_leaderboard
from sudmad_bench.store.lifecycle import open_database

NOISE = {"good": 0.1, "close": 0.13, "middling": 0.3, "poor": 0.9}
PAIRS = ["".join(pair) for pair in itertools.combinations("ABCDE", 2)]


def fill(db, groups, repeats, methods=NOISE, **details):
    cases = [random_case(g, repetition=r, **details) for g in groups for r in range(repeats)]
    store(db, [noisy(case, name, noise) for case in cases for name, noise in methods.items()])


@pytest.fixture
def file(tmp_path):
    return tmp_path / "r.db"


@pytest.mark.parametrize(
    ("question", "stars", "answer"),
    [("new-authors", 2, "2 of the 4 methods could be"), ("these-texts", 1, "good does")],
)
@pytest.mark.slow
def test_leaderboard_compare_and_report_agree(
    file, command, capsys, tmp_path, question, stars, answer
):
    fill(file, PAIRS, 2)
    board = sb.leaderboard(file, question=question).set_index("method")
    beaten = set()
    for a, b in itertools.combinations(board.index, 2):
        [row] = sb.compare(a, b, file, question=question).itertuples()
        assert (row.question, row.pairs) == (question, 6)
        assert row.p_holm * (1 + 1e-9) >= row.p_adjusted
        assert row.p_adjusted * (1 + 1e-9) >= max(row.p_value, board.p_adjusted[b])
        beaten |= {(a, b)} if row.better == a else set()
    losers = {b for _, b in beaten}
    assert set(board.index[~board.tied_with_best]) == losers == set(list(NOISE)[stars:])

    [verdict] = set(board.verdict)
    assert question.replace("-", " ") in verdict and answer in verdict
    flags = ["--db", file, "--question", question]
    assert verdict in command("leaderboard", *flags).out
    for form in ("csv", "json", "markdown", "latex"):
        print_leaderboard(board.reset_index(), form)
        assert verdict in capsys.readouterr().out
    assert f"{question.replace('-', ' ')}? good" in command("compare", "poor", "good", *flags).out
    command("report", *flags)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert verdict in page and page.count('<tr class="leading">') == stars
    duels = re.findall(r'<td style="[^"]*"( class="best")? title=', page)
    assert list(map(bool, duels)) == [p in beaten for p in itertools.permutations(board.index, 2)]


@pytest.mark.slow
def test_two_authors_answer_only_for_these_texts(file, command):
    fill(file, ["AB"], 10)
    board = sb.leaderboard(file)
    assert board[["ci_low", "p_holm"]].isna().all(axis=None) and board.tied_with_best.all()
    out = command("leaderboard", "--db", file).out
    assert "too little to tell" in out and "--question these-texts" in out and "*" not in out
    [row] = sb.compare("poor", "good", file, question="these-texts").itertuples()
    assert row.verdict == "Who wins on these texts? good does, judging from 10 merges."


@pytest.mark.parametrize("question", ["new-authors", "these-texts"])
def test_shuffled_documents_are_no_evidence(file, question):
    fill(file, ["AB"], 10, unit="documents")
    found = sb.compare("good", "poor", file, question=question)
    assert found[["ci_low", "p_value", "better"]].isna().all(axis=None)


def test_compare_says_when_its_extra_problems_change_the_verdict(file):
    fill(file, PAIRS[:3], 1, NOISE | dict.fromkeys("uvwxy", 0.5))
    fill(file, PAIRS[3:], 1, {"good": 0.1, "poor": 0.9})
    [row] = sb.compare("good", "poor", file).itertuples()
    assert (row.better, row.problems) == ("good", 10)
    assert "On the 3 problems that the whole leaderboard shares, it is undecided" in row.verdict


def test_a_pooled_score_has_the_jackknife_of_its_counts(file):
    fill(file, ["AB", "CD", "EF", "GH"], 1, {"only": 0.1}, changes_only=True)
    registry = Registry.discover()
    with open_database(file) as database:
        [board] = boards(load_results(database))
        found = as_pooled(board).mean_of("only")
    score = registry.create_one("metric", "change-f1").from_tally
    counts = np.array([json.loads(tally) for tally in board.trials["tally"]])
    without = [score(np.delete(counts, row, axis=0).sum(axis=0).tolist()) for row in range(4)]
    value = score(counts.sum(axis=0).tolist())
    low = value - stats.t.ppf(0.975, 3) * np.sqrt(3 * np.var(without))
    assert (found.mean, found.low) == pytest.approx((value, low))


def test_an_unknown_question_is_refused(file):
    with pytest.raises(sb.InputError, match="Did you mean 'these-texts'"):
        sb.leaderboard(file, question="these_texts")
