"""The numbers and drawings on the report's page, against answers worked out independently."""

import re
from dataclasses import replace
from itertools import combinations, takewhile
from statistics import fmean, median

import numpy as np
import pytest
from scipy import stats

import sudmad_bench as sb
from browser import pixels
from report.stored import Attempt, Case, cells, noisy, random_case, store
from sudmad_bench.analysis.board import boards
from sudmad_bench.analysis.breakdowns import sweeps
from sudmad_bench.analysis.results import load_results
from sudmad_bench.store.lifecycle import open_database

pytestmark = pytest.mark.slow

NOISE = {"close": 0.2, "rebuilt": 0.3, "far": 0.8}
NAMES = ["close", "rebuilt (R)", "far"]
GROUPS = {"AB": "letters", "CD": "letters", "EFG": "novels", "HI": "novels"}
CASES = [random_case(a, corpus=c, repetition=r) for a, c in GROUPS.items() for r in range(3)]
TRIALS = {method: [noisy(case, method, n) for case in CASES] for method, n in NOISE.items()}
TRIALS["far"][0] = Attempt(CASES[0], "far", status="failed", error="KeyError: 1\nTraceback")
PURITY = {method: np.array([t.purity() for t in own]) for method, own in TRIALS.items()}


def interval(group_means):
    return stats.t.interval(0.95, len(group_means) - 1, fmean(group_means), stats.sem(group_means))


def painted(strip):
    """The colour of each step of a strip, or None."""
    colours = [None] * int(strip.get_attribute("viewBox").split()[2])
    for path in strip.locator("path").all():
        colour = path.get_attribute("stroke")
        for start, stop in re.findall(r"M(\d+) 0H(\d+)", path.get_attribute("d")):
            colours[int(start) : int(stop)] = [colour] * (int(stop) - int(start))
    return colours


def strips(page):
    return [painted(strip) for strip in page.locator(".example svg").all()]


def test_the_figures_are_right(db, open_report):
    documents = [noisy(random_case("AB", unit="documents"), "far", 0)]
    store(db, [trial for own in TRIALS.values() for trial in own] + documents)
    page = open_report(db)
    titles = page.locator(".task h2").all_inner_texts()
    assert titles == ["Labelling sentences", "Clustering documents"]
    assert [row[1:3] for row in cells(page, "#task-1-2 .leaderboard")] == [["far", "1.0000"]]

    board = cells(page, "#task-1-1 .leaderboard")
    for row, name, (method, values) in zip(board, NAMES, PURITY.items(), strict=True):
        low, high = interval(values.reshape(4, 3).mean(axis=1))
        assert row[1:4] == [name, f"{values.mean():.4f}", f"{low:.3f} to {high:.3f}"]
        seconds = median(trial.seconds for trial in TRIALS[method])
        assert row[-2:] == [f"{seconds:.3f}", str(int(method == "far"))]
    baseline = fmean(max(map(case.truth.count, case.truth)) / len(case.truth) for case in CASES)
    assert f"to one author, {baseline:.4f}." in page.inner_text("#task-1-1")

    assert cells(page, "#task-1-1 .heat") == [
        [name, f"{values[:6].mean():.3f}", f"{values[6:].mean():.3f}"]
        for name, values in zip(NAMES, PURITY.values(), strict=True)
    ]
    assert [row[1:] for row in cells(page, ".duels")] == [
        ["" if a is b else f"{sum(a > b)}–{sum(a < b)}" for b in PURITY.values()]
        for a in PURITY.values()
    ]
    bold = page.eval_on_selector_all(".duels td", "all => all.map(c => c.className == 'best')")
    means = {name: values.reshape(4, 3).mean(axis=1) for name, values in PURITY.items()}
    tests = sorted(
        (stats.ttest_rel(means[a], means[b]).pvalue, a, b) for a, b in combinations(means, 2)
    )
    shown = [
        (a, b)
        for n, (p, a, b) in takewhile(lambda t: t[1][0] < 0.05 / (3 - t[0]), enumerate(tests))
    ]
    assert bold == [(a, b) in shown for a in PURITY for b in PURITY]
    assert any(bold)
    ordered = sorted(PURITY["close"], reverse=True)
    shown = page.locator("#task-1-1 [open] .example .kind + b").all_inner_texts()
    assert shown == [f"{value:.4f}" for value in ordered[:2] + ordered[-2:]]
    assert set(NAMES) <= set(page.locator(".time svg text").all_text_contents())
    assert cells(page, "#failures") == [["far", "failed", "1", "KeyError: 1", "25"]]
    for fact in ("Python 3.11.0 on Linux", "numpy 2.0.1", "ab12" * 16, '{"repeats": 2}', "c0de"):
        assert fact in page.text_content("#provenance")


def test_marks_stand_at_their_values(database, open_report):
    store(database, [replace(trial, seconds=None) for trial in TRIALS["close"]])
    page = open_report()
    ticks = page.locator(".plot span").all()

    def x(element, share=0.5):
        box = element.bounding_box()
        return box["x"] + share * box["width"]

    axis = [x(tick) for tick in ticks], [float(tick.inner_text()) for tick in ticks]
    dot, bar = page.locator(".dot").first, page.locator(".range").first
    drawn = np.interp([x(dot), x(bar, 0), x(bar, 1)], *axis)
    means = PURITY["close"].reshape(4, 3).mean(axis=1)
    assert drawn == pytest.approx([means.mean(), *interval(means)], abs=0.005)


def test_a_metric_for_which_lower_is_better(database, open_report):
    # Windows span two gaps. One change too early spoils two of the six, and too many spoil all.
    first, second = Case("AAAABBBB"), Case("CCCCDDDD")
    perfect, early, restless = [0] * 4 + [1] * 4, [0] * 3 + [1] * 5, [0, 1] * 4
    good = [Attempt(first, "good", early), Attempt(second, "good", perfect)]
    bad = [Attempt(first, "bad", restless), Attempt(second, "bad", status="timeout", error="Late.")]
    store(database, [replace(trial, seconds=None) for trial in bad + good])
    page = open_report(metric="window-diff")
    assert "lower is better" in page.inner_text(".evidence")
    board = cells(page, ".leaderboard")
    assert [row[1:3] for row in board] == [["good", "0.1667"], ["bad", "1.0000"]]
    assert cells(page, ".duels")[0][2] == "2–0"
    assert page.locator(".heat .best").all_inner_texts() == ["0.333", "0.000"]
    reds = [pixels(cell)[5, 5, 0] for cell in page.locator(".heat td").all()]
    assert reds[1] < reds[0] < reds[2] == reds[3]
    assert page.locator("[open] .example b").all_inner_texts() == [
        "Best",
        "0.0000",
        "Worst",
        "0.3333",
    ]


def test_clusters_take_the_colours_of_their_authors(database, open_report):
    store(database, [Attempt(Case("AAAAABBBBB"), "method", [9, 9, 9, 2, -1, 2, 2, 2, 2, 5])])
    page = open_report()
    true, predicted, wrong = strips(page)
    a, b, unassigned, spare = true[0], true[-1], predicted[4], predicted[9]
    assert len({a, b, unassigned, spare}) == 4
    assert true == [a] * 5 + [b] * 5
    assert predicted == [a, a, a, b, unassigned, b, b, b, b, spare]
    assert np.flatnonzero(wrong).tolist() == [3, 4, 9]
    assert "3 of 10 sentences wrong" in page.inner_text(".example")


def test_a_long_text_is_sampled_but_counted_exactly(database, open_report):
    labels = [1] * 5001 + [0] * 14_999
    store(database, [Attempt(Case("A" * 10_000 + "B" * 10_000), "method", labels)])
    page = open_report()
    assert np.flatnonzero(strips(page)[2]).tolist() == list(range(250, 500))
    strip, tick = (page.locator(at).bounding_box() for at in (".wrong", ".axis :text-is('5,000')"))
    assert tick["x"] + tick["width"] / 2 == pytest.approx(strip["x"] + strip["width"] / 4, abs=1)
    assert "4,999 of 20,000 sentences wrong" in page.inner_text(".example")


def test_problems_with_only_change_points(database, open_report):
    store(database, [Attempt(Case("AABBC", changes_only=True), "method", [0, 0, 1, 0, 0])])
    page = open_report()
    assert page.inner_text(".task h2") == "Finding changes of author between sentences"
    # One change and one non-change are right, and one of each is wrong.
    assert page.inner_text(".mean") == page.inner_text(".pooled") == "0.5000"
    marked = [[gap for gap in range(1, 5) if strip[200 * gap]] for strip in strips(page)]
    assert marked == [[2, 4], [2, 3], [3, 4]]
    assert "2 of the 4 boundaries" in page.inner_text(".example")
    assert "No method can be ranked by purity" in open_report(metric="purity").inner_text(".task")


def test_a_boundary_beside_an_unassigned_unit_is_wrong(database, open_report):
    store(database, [Attempt(Case("AABBB", changes_only=True), "method", [0, 0, -1, 1, 1])])
    marked = [[gap for gap in range(1, 5) if strip[200 * gap]] for strip in strips(open_report())]
    assert marked == [[2], [], [2, 3]]


def test_sweeps_vary_one_parameter_at_a_time(database, open_report):
    merges = {run: f"uniform[max_run={run}]" for run in (20, 200)}
    cases = [random_case(a, merge=m) for a in ("AB", "CD", "EF") for m in merges.values()]
    at_one_value = random_case("XY", merge=merges[20])
    trials = [
        noisy(case, f"grid[fold={fold},size={size}]", 0.3 + size / 30)
        for case in [*cases, at_one_value]
        for fold in ("true", "false")
        for size in (5, 10)
    ]
    store(database, trials)
    with open_database(database) as opened:
        [board] = boards(load_results(opened))
    fold, size, merge = sweeps(board, sb.leaderboard(database))
    assert [s.parameter for s in (fold, size, merge)] == ["fold", "size", "max_run"]

    [folded] = [curve for curve in size.curves if curve.label == "grid[fold=true]"]
    assert {point.x: point.mean for point in folded.points} == pytest.approx(
        {
            value: fmean(t.purity() for t in trials if t.method == f"grid[fold=true,size={value}]")
            for value in (5, 10)
        }
    )
    assert [len(curve.points) for curve in merge.curves] == [2] * 4
    for curve in merge.curves:
        own = [t for t in trials if t.method == curve.label and t.case != at_one_value]
        for point in curve.points:
            values = [t.purity() for t in own if t.case.merge == merges[point.x]]
            expected = [fmean(values), *np.clip(interval(values), 0, 1)]
            assert [point.mean, point.low, point.high] == pytest.approx(expected)
    written = set(open_report().locator(".sweeps text").all_text_contents())
    assert {"true", "false", "5", "10", "20", "200", "uniform merge", "grid[size=5]"} <= written
