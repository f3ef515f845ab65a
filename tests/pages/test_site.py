"""The static site, in a browser."""

import pytest

import sudmad_bench as sb
from browser import VIEWS, Tab, broken_links, expect
from submissions.conftest import _prepared, benchmark  # noqa: F401

pytestmark = pytest.mark.slow

CITATION = "<script>document.title = 1</script> <img src=x> **Ann** & [Bob](x) " + "long" * 80


def column(table, number):
    return table.locator(f"tbody tr > :nth-child({number})")


def test_the_pages_have_the_leaderboards_figures_and_sort(benchmark, show):  # noqa: F811
    sb.submit("mine", path="submitted/mine.json.xz", citation=CITATION)
    sb.build_site("submitted", site := benchmark / "pages")
    for view in VIEWS:
        page = show(site / "index.html", view)
    assert not any("<style" in file.read_text("utf-8") for file in site.glob("*.html"))
    expect(page.locator("td.number").first).to_have_css("text-align", "right")
    headings = ["Overall", "Merges", "Hands", "By language", "Methods", "Notes"]
    assert page.locator("h2").all_inner_texts() == headings and not broken_links(page)
    assert CITATION in page.inner_text("#table-5") and not page.locator("img").count()
    assert "\\<img src=x\\> \\*\\*Ann" in (site / "results.md").read_text("utf-8")
    assert not {"nan", "<NA>"} & set(page.inner_text("body").split())
    board = sb.leaderboard("all.db", by="language").query("language == 'de' and track == 'overall'")
    figures = [f"{mean:.4f}" for mean in board["mean"]]
    assert sorted(column(page.locator("#table-4"), 2).all_inner_texts()) == sorted(figures)
    page.get_by_role("link", name="de", exact=True).click()
    expect(column(page.locator("#table-1"), 3)).to_have_text(figures)

    tab = Tab(page.context.browser, scripts=True)
    table = tab.open(site / "index.html").locator("#table-2")
    scores = sorted(column(table, 3).all_inner_texts(), key=float)
    table.get_by_role("button", name="matching accuracy").click()
    expect(column(table, 3)).to_have_text(scores)
    tab.page.keyboard.press("Enter")
    expect(column(table, 3)).to_have_text(scores[::-1])
    tab.page.keyboard.press("Shift+Tab")
    tab.page.keyboard.press("Space")
    expect(column(table, 2)).to_have_text(["middle-cut (S)", "mine", "one-author (S)"])
    expect(table.locator("[aria-sort=ascending]")).to_have_text("method")
    assert tab.page.title() == "Results on standard" and not tab.errors
    tab.page.close()
