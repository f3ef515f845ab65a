"""The report on awkward databases."""

import json
import shlex
import shutil
from dataclasses import replace

import pytest

import sudmad_bench as sb
from browser import VIEWS, contrast, expect, pixels, printed
from report.stored import Attempt, Case, cells, noisy, random_case, store
from sudmad_bench.api.reports import write_report
from sudmad_bench.plugin.registry import Registry

pytestmark = pytest.mark.slow

CASES = [random_case(authors) for authors in ("AB", "CD", "EF")]
SHORT = [Case("AAB"), Case("ABB", repetition=1)]
MARKUP = '_</text></svg></title><b id="x">$\\a$ &amp;'


def all_of(methods, cases=CASES):
    return [noisy(case, name, 0.1 + n / 20) for case in cases for n, name in enumerate(methods)]


def chartless(methods, cases=SHORT):
    """Trials that are too short and untimed for any chart, which is most of a page's cost."""
    return [replace(trial, seconds=None) for trial in all_of(methods, cases)]


def headings(page):
    return page.locator(".task h2").all_inner_texts()


def test_one_trial(database, open_report):
    store(database, [Attempt(Case("A"), "only", [0], seconds=0.0)])
    page = open_report()
    assert page.inner_text(".lead") == "1 trial of 1 method on 1 problem."
    assert cells(page, ".leaderboard")[0][:4] == ["1", "only", "1.0000", "–"]
    assert page.locator(".example").count() == 1


def test_only_failures(database, open_report):
    failures = [
        Attempt(case, method, status=status, error=f"Cause {status}\nat line 3", seconds=None)
        for case in CASES
        for method, status in (("a", "failed"), ("b", "timeout"))
    ]
    store(database, failures)
    page = open_report()
    assert [(row[2], row[-1]) for row in cells(page, ".leaderboard")] == [("0.0000", "3")] * 2
    assert cells(page, "#failures") == [
        ["a", "failed", "3", "Cause failed", "1"],
        ["b", "timeout", "3", "Cause timeout", "2"],
    ]
    assert page.locator("#failures pre").first.text_content() == "Cause failed\nat line 3"


def test_only_skips(database, open_report):
    store(database, [Attempt(case, "a", status="skipped", error="No tags.") for case in CASES])
    page = open_report()
    assert "a is not ranked, having skipped 3 problems. No tags." in page.inner_text(".task")
    assert cells(page, "#failures") == [["a", "skipped", "3", "No tags.", "1"]]


def test_a_method_that_skips_a_corpus_appears_where_it_ran(database, open_report):
    plain, tagged = Case("AAB"), Case("ABB", corpus="tagged")
    skip = Attempt(plain, "tagger", status="skipped", error="No tags.")
    store(database, [*chartless("ab", [plain, tagged]), skip, noisy(tagged, "tagger", 0)])
    page = open_report()
    assert sorted(row[1] for row in cells(page, ".leaderboard")) == ["a", "b"]
    assert cells(page, ".heat")[-1] == ["tagger", "–", "1.000"]


@pytest.mark.filterwarnings("error::UserWarning")
def test_fifteen_methods_with_long_labels(database, open_report):
    methods = [f"method[first_long_parameter={n},second={'long' * 20}]" for n in range(15)]
    store(database, all_of(methods, [Case("AABB")]))
    page = open_report()
    assert sorted(row[1] for row in cells(page, ".leaderboard")) == sorted(methods)
    assert [len(row) for row in cells(page, ".duels")] == [16] * 15
    fits = "all => all.every(box => box.scrollWidth <= box.clientWidth)"
    assert page.eval_on_selector_all(".scroll", fits)
    legend = [t for t in page.locator(".time text").all_text_contents() if t.startswith("method")]
    assert len(set(legend)) == 15


def test_users_text_stays_text(database, open_report):
    case = Case("<<&&", corpus=MARKUP)
    swept = [f"grid[word={json.dumps(MARKUP)}]", "grid[word=plain]"]
    failure = Attempt(case, "broken", status="failed", error=f"{MARKUP}\x1b[2J\n</pre>{MARKUP}")
    store(database, [*all_of([MARKUP, *swept], [case]), failure], MARKUP)
    page = open_report()
    assert page.locator("#x, script, img").count() == 0
    assert page.title() == page.inner_text("h1") == MARKUP
    assert MARKUP in [row[1] for row in cells(page, ".leaderboard")]
    assert MARKUP in page.locator(".time text").all_text_contents()
    assert MARKUP in page.inner_text(".heat thead")
    assert page.text_content("#failures pre") == f"{MARKUP}\\x1b[2J\n</pre>{MARKUP}"
    assert page.locator(".key").all_inner_texts()[:2] == ["&", "<"]


def test_experiments_on_the_same_problems_share_a_leaderboard(database, open_report):
    store(database, chartless("ab"), "first")
    store(database, chartless("c"), "second")
    assert sorted(row[1] for row in cells(open_report(), ".leaderboard")) == ["a", "b", "c"]
    assert [row[1] for row in cells(open_report(experiment="second"), ".leaderboard")] == ["c"]


def test_experiments_that_differ_have_their_own_sections(database, open_report):
    store(database, chartless("ab"), "first")
    store(database, chartless("cd", [Case("XYY")]), "second")
    page = open_report()
    assert headings(page) == ["second: Labelling sentences", "first: Labelling sentences"]
    for number, name in enumerate(["second", "first"], 1):
        board = sb.leaderboard(database, experiment=name)
        assert [row[1:3] for row in cells(page, f"#task-{number}-1 .leaderboard")] == [
            [row.method, f"{row.mean:.4f}"] for row in board.itertuples()
        ]
    store(database, chartless("e"), "third")
    assert headings(open_report())[0] == "All experiments: Labelling sentences"


def test_the_page_does_not_grow_with_the_trials(database, tmp_path):
    def page_with(repetitions):
        cases = [Case("AABB", repetition=r) for r in repetitions]
        failures = [Attempt(c, "c", status="failed", error=f"{c}\n{'x' * 500}") for c in cases]
        store(database, [replace(t, seconds=None) for t in all_of("a", cases) + failures])
        write_report(tmp_path / "page.html", database, Registry.discover(), None, None)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    few, many = page_with(range(45)), page_with(range(45, 100))
    assert len(many) < 1.01 * len(few)
    for page, left_out in ((few, 5), (many, 60)):
        assert (page.count('<td class="cause">'), page.count('<figure class="example">')) == (40, 4)
        assert f"Not shown: {left_out} more causes" in page


def test_no_password_reaches_the_page(postgres, open_report):
    db = postgres.new_database().replace("test@", "test:sesame@") + "?sslpassword=sesame"
    error = f"Cannot reach {db}\nwith password='open sesame'"
    skipped = Attempt(Case("AAB"), "c", status="skipped", error=error)
    store(db, [*chartless("a"), skipped], "first")
    store(db, chartless("b"), "second")
    page = open_report(db)
    assert "Cannot reach postgresql://test:***@" in page.content()
    assert "sesame" not in page.content()


def test_bad_input_leaves_an_earlier_page(database, tmp_path):
    store(database, chartless("a"))
    page = tmp_path / "page.html"
    page.write_text("earlier")
    for path, db, experiment, metric, message in [
        (page, database, "quik", None, "Did you mean 'quick'"),
        (page, database, None, "purty", "Did you mean 'purity'"),
        (page, tmp_path / "absent.db", None, None, "There are no results"),
        (database, database, None, None, r"End it in \.html"),
    ]:
        with pytest.raises(sb.InputError, match=message):
            write_report(path, db, Registry.discover(), experiment, metric)
    assert page.read_text() == "earlier"
    assert not list(tmp_path.glob(".draft*"))


def test_from_a_run_to_a_page_and_back(checked, toy_corpus, show, tmp_path):
    shutil.copytree(toy_corpus, tmp_path / "toy")
    asked = (
        "--corpus",
        tmp_path / "toy",
        "--authors",
        "ann,bob",
        "-d",
        "one-author",
        "--repeats",
        1,
    )
    checked("run", *asked, "--metric", "guest-f1", "--db", "toy.db", "-j", 1)
    done = checked("report", "-o", "toy.html", "--db", "toy.db", "--metric", "bcubed-f")
    assert (done.stdout, done.stderr) == ("", "Wrote toy.html.\n")
    page = show("toy.html")
    # One cluster of two equal authors has precision 1/2 and recall 1.
    assert cells(page, ".leaderboard")[0][1:3] == ["one-author", "0.6667"]
    definition = json.loads(page.inner_text("#provenance dd > code"))
    assert (definition["corpus"], definition["decomposers"]) == (["toy"], ["one-author"])

    before = (tmp_path / "toy.db").read_bytes()
    checked(*shlex.split(page.inner_text(".rerun"))[1:], "-j", 1)
    assert (tmp_path / "toy.db").read_bytes() == before
    scores = "SELECT metric, value, seed FROM results ORDER BY metric"
    assert sb.query(scores, db="toy-trial-1.db").equals(sb.query(scores, db="toy.db"))


def test_the_metrics_are_defined_and_none_stands_twice(database, open_report, checked):
    store(database, chartless("ab"))
    defined = open_report().inner_text(".definitions")
    assert "purity\nThe share of units by the commonest author of their cluster." in defined
    assert "matching-accuracy\nThe share of units that are right" in defined
    page = open_report(metric="matching-accuracy")
    columns = page.locator(".leaderboard thead th:not(.plot)").all_inner_texts()
    assert columns == ["#", "Method", "Mean", "95% interval", "Mean rank", "Time (s)"]
    assert page.inner_text(".definitions").count("matching-accuracy") == 1
    board = checked("leaderboard", "--db", database, "--metric", "matching-accuracy")
    assert board.out.count("matching") == 1


def test_any_methods_worst_problems_open_from_the_keyboard(database, open_report):
    trials = chartless("abc", [Case("AABB", repetition=r) for r in range(2)])
    store(database, trials)
    page = open_report()
    *_, last = page.locator(".examples").all()
    method = last.locator("summary bdi").inner_text()
    worst = min(trial.purity() for trial in trials if trial.method == method)
    expect(last.locator(".example").last).to_be_hidden()
    last.locator("summary").press("Enter")
    expect(last.locator(".example").last).to_be_visible()
    assert last.locator(".example p").last.inner_text().startswith(f"Worst {worst:.4f}")
    assert f" -d {method} " in last.locator(".rerun").last.inner_text()


def test_whatever_is_collapsed_is_printed(database, open_report):
    failure = Attempt(SHORT[0], "c", status="failed", error="Cause\nat line 3", seconds=None)
    store(database, [*chartless("ab"), failure])
    page = open_report()
    collapsed = page.locator("details:not([open]) :is(pre, figcaption)")
    expect(collapsed.first).to_be_hidden()
    page.emulate_media(media="print")
    paper = " ".join(printed(page))
    assert "at line 3" in paper
    assert paper.count("sentences wrong.") == page.locator(".example").count() > 2


def test_the_marks_show_in_every_view(database, show, tmp_path):
    store(database, all_of("ab", CASES[:1]))
    write_report(tmp_path / "page.html", database, Registry.discover(), None, None)
    for view in VIEWS:
        page = show(tmp_path / "page.html", view)
        assert (pixels(page.locator(".time")).mean() < 0.3) == (view in ("dark", "contrast"))
        for mark in ("td.plot", ".heat .best", ".strips .wrong", ".time text"):
            assert contrast(page.locator(mark).first) > 4, (view, mark)
