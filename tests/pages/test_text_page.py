import pytest

from sudmad_bench.report.manuscript import text_page


@pytest.fixture
def page_of(command, using, show):
    def page(text, method="halves", view="desktop"):
        arguments = ("--html", "page.html", "--encoding", "utf-8", *using(method))
        assert command("decompose", *arguments, stdin=text.encode()).status == 0
        return show("page.html", view)

    return page


def test_the_whole_text_stands_under_its_authors_names(page_of, two_styles):
    page = page_of(two_styles.read_text(), 'halves[warning="Weak <i>evidence"]')
    assert page.locator(".prose").all_inner_texts() == [
        half.strip() for half in two_styles.read_text().split("\n\n")
    ]
    assert page.locator(".margin .badge").all_inner_texts() == ["A", "B"]
    assert page.locator(".prose .doubtful").get_attribute("id") == "s301"
    assert page.inner_text("[role=alert]") == "Warning. Weak <i>evidence"
    assert page.locator("[role=alert]").bounding_box()["y"] < 200
    assert page.locator(".words tbody tr").first.inner_text().split() == ["sat", "400.0", "0.0"]


def test_the_timeline_draws_the_probabilities_and_leads_into_the_text(page_of, two_styles):
    page = page_of(two_styles.read_text())
    filled = page.eval_on_selector(
        ".lane.by1 path",
        "(path, points) => points.map(([x, y]) => path.isPointInFill(new DOMPoint(x, y)))",
        [[100, -3], [100, -5], [300.5, -59], [300.5, -61], [500, -95], [500, -97]],
    )
    assert filled == [True, False] * 3
    box = page.locator(".timeline").bounding_box()
    page.mouse.click(box["x"] + 0.757 * box["width"], box["y"] + 10)
    assert page.locator(":target").get_attribute("id") == "s453"
    assert 0 < page.locator("#s453").bounding_box()["y"] < 800


def test_markup_in_the_text_is_shown_and_not_obeyed(page_of):
    sentence = 'Say </span><script>alert(1)</script> <img src="x.png"> {{ 1 }} &amp; go.'
    page = page_of(f"{sentence}\n\n" * 12)
    assert page.inner_text("#s1") == sentence
    assert page.locator("script, img").count() == 0


def test_hebrew_runs_from_the_right_even_after_a_latin_word(page_of):
    page = page_of("P בראשית ברא אלהים את השמים. והארץ היתה תהו ובהו.\n\nIt is English.\n\n" * 6)
    first, second, english = (page.locator(f"#s{n}").bounding_box()["x"] for n in (1, 2, 3))
    assert english < second < first


def test_japanese_gains_no_spaces_and_fits_a_phone(page_of):
    text = "吾輩は猫である。名前はまだ無い。" * 10
    page = page_of(text, view="phone")
    assert "".join(page.locator(".prose[lang=ja]").all_inner_texts()) == text
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_huge_text_is_abridged_and_every_link_still_leads_somewhere(page_of):
    size = text_page.MAX_SENTENCES + 1
    page = page_of("It is so.\n" * size, f"cycle[labels={(0,) * 20 + (1,) * 10}]")
    assert "too long for one page" in page.inner_text("main")
    assert page.locator(".prose span").count() == 5000
    broken = "links => links.filter(link => !document.querySelector(link.hash)).length"
    assert page.eval_on_selector_all("a", broken) == 0
