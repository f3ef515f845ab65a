"""The page of `decompose`."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import sudmad_bench as sb
from browser import VIEWS, broken_links, contrast, expect, expect_at, pixels, printed
from pages.answers import book, findings_of, read, words
from sudmad_bench.model import Boundary, Stability
from sudmad_bench.report.manuscript import text_page
from sudmad_bench.report.manuscript.records import summary_json
from sudmad_bench.report.manuscript.terminal import print_findings

pytestmark = pytest.mark.slow

# Two one-sentence passages close together, and a handover inside the fourth chapter.
LABELS = np.repeat([0, 1, 0, 1, 0, 1], [150, 1, 2, 1, 171, 275])
CONFIDENCE = np.full(600, 0.97)
CONFIDENCE[[20, 21, 150, 400]] = 0.8, 0.7, 0.55, 0.6
NAMED = findings_of(
    [book(LABELS)],
    LABELS,
    CONFIDENCE,
    names=("Ann <b>", None),
    verdict="undecided",
    p_several=0.62,
    grounds=("Of 23 <i>books, 9 divide as sharply.",),
    warnings=("Weak <i>evidence",),
)


@pytest.fixture
def page_of(show, tmp_path):
    def page(findings, view="desktop"):
        path = tmp_path / f"{view}-{id(findings)}.html"
        path.write_text(text_page.text_page(findings), encoding="utf-8")
        return show(path, view)

    return page


def halves(text):
    manuscript = read(text)
    size = len(manuscript.sentences)
    return findings_of([manuscript], np.arange(size) * 2 // size, 0.95)


def test_the_command_puts_the_whole_text_under_its_authors(command, using, two_styles, show):
    assert command("decompose", two_styles, "--html", "page.html", *using("halves")).status == 0
    page = show("page.html")
    for label, half in enumerate(two_styles.read_text().split("\n\n")):
        assert " ".join(words(page.locator(f".passage.by{label} .prose"))) == half.strip()
        assert set(words(page.locator(f".passage.by{label} .margin .badge"))) == {"AB"[label]}
    assert page.locator(".words tbody tr").first.inner_text().split() == ["sat", "400.0", "0.0"]
    filled = page.eval_on_selector(
        ".lane.by1 path",
        "(path, points) => points.map(([x, y]) => path.isPointInFill(new DOMPoint(x, y)))",
        [[100, -3], [100, -5], [300.5, -59], [300.5, -61], [500, -95], [500, -97]],
    )
    assert filled == [True, False] * 3
    lane, whole = (page.locator(at).bounding_box() for at in (".lane.by1", ".timeline"))
    on_lane = {
        "x": lane["x"] - whole["x"] + 0.757 * lane["width"],
        "y": lane["y"] - whole["y"] + 10,
    }
    page.locator(".timeline").click(position=on_lane)
    expect_at(page, "s453")


def test_the_verdict_comes_first_and_passages_go_by_chapter(page_of):
    page = page_of(NAMED)
    opening = words(page.locator("main > *"))
    assert re.match(r"Undecided.* 62%\. Of 23 <i>books, 9 divide as sharply\.", opening[0])
    assert opening[1] == "Warning. Weak <i>evidence"
    assert words(page.locator(".sections li"))[1:4] == [
        "CHAPTER 2 A98%",
        "CHAPTER 3 A",
        "CHAPTER 4 B75%",
    ]
    first, *_, last = words(page.locator(".passages > li"))
    assert first.startswith("A Ann <b> CHAPTER 1, line 3 to CHAPTER 2, line 33 sentences 1–150")
    assert last.startswith("B Author B CHAPTER 4, line 73 to CHAPTER 6, line 131")
    assert re.search(
        r"The runner-up is Ann <b> \(3%\)\. Typical habits, here against Ann <b>:", last
    )
    assert "the word “ran”: 250 in 1,000 words, against 0 A dog ran and ran," in last
    assert words(page.locator(".passages > li").last.locator("mark"))[0] == "ran"
    assert "silent does not say what decided it" in page.inner_text("main")
    assert broken_links(page) == []


def test_a_warning_hides_no_doubtful_sentence_and_each_leads_to_the_next(page_of):
    page = page_of(NAMED)
    marked = page.eval_on_selector_all(".prose .doubtful", "all => all.map(each => each.id)")
    assert marked == ["s21", "s22", "s151", "s401"]
    assert words(page.locator(".entries.doubts .measures b")) == ["75%", "55%", "60%"]
    page.locator(".entries.doubts a").first.press("Enter")
    expect_at(page, "s21")
    for following in ("s151", "s401", "doubts"):
        page.keyboard.press("Tab")
        expect(page.locator(".next:focus")).to_have_attribute("href", f"#{following}")
        page.keyboard.press("Enter")
        expect_at(page, following)


def test_one_threshold_marks_whole_stretches_however_much_is_doubtful(page_of, capsys):
    confidence = np.concatenate([np.linspace(0.505, 0.514, 450), [0.9] * 149, [0.8999]])
    findings = findings_of(NAMED.manuscripts, np.repeat([0, 1], 300), confidence)
    page = page_of(findings)
    marked = page.eval_on_selector_all(".prose .doubtful", "all => all.map(each => each.id)")
    assert marked == [f"s{number}" for number in (*range(1, 451), 600)]
    assert words(page.locator(".entries.doubts .measures b")) == ["51%", "51%", "89%"]
    said = "451 of the 600 sentences have a confidence under 90%."
    (note,) = words(page.locator("#doubts + .note"))
    assert note.startswith(said) and "Confidence takes the division as real." in note

    stretches = [range(300), range(300, 450), range(599, 600)]
    assert findings.result.doubtful == stretches
    summary = json.loads(summary_json(findings))
    assert [range(each["start"], each["stop"]) for each in summary["doubtful"]] == stretches
    print_findings(findings, "table")
    assert f"{said} See 1–300; 301–450; 600." in capsys.readouterr().out


@pytest.mark.parametrize("view", ["desktop", "phone"])
def test_wherever_a_jump_lands_the_reason_and_the_next_change_are_a_click_away(page_of, view):
    for link, anchor in (("Why this author", "p155"), ("Next change of author", "p326")):
        page = page_of(NAMED, view)
        page.locator(".places a[href='#s241']").click()
        expect_at(page, "s241")
        beside = page.locator(".block:has(:target)").get_by_text(link)
        expect(beside).to_be_in_viewport()
        beside.click()
        expect_at(page, anchor)
        expect(page.locator(f"#{anchor} .habits").first).to_be_in_viewport()


def test_confidence_needs_no_pointer(page_of):
    page = page_of(NAMED)

    def note(sentence):
        return page.eval_on_selector(sentence, "at => getComputedStyle(at, '::after').content")

    assert (note("#s22 + .sure"), note("#s23")) == ('"75%"', "none")
    page.locator("#numbers").press("Space")
    expect(page.locator("#numbers")).to_be_checked()
    assert note("#s23") == '"[23] 97%"'


@pytest.mark.parametrize("view", ["desktop", "phone"])
def test_short_passages_can_be_hit_and_the_keyboard_reaches_all(page_of, view):
    page = page_of(NAMED, view)
    pins = page.locator(".pin").all()
    for pin, sentence in zip(pins, ["p151", "p152", "p154"], strict=True):
        assert pin.bounding_box()["width"] > 12
        pin.click(position={"x": 3, "y": 7})
        expect_at(page, sentence)
    page.locator(".contents a").last.focus()
    for start in ("#p1", "#p151", "#p152", "#p154", "#p155", "#p326"):
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_attribute("href", start)


def test_a_phone_always_has_the_author_and_the_place_in_view(page_of):
    page = page_of(NAMED, "phone")
    in_view = """at => {
        document.getElementById(at).scrollIntoView({block: 'center'});
        const seen = label => (b => b.top >= 0 && b.bottom < 800)(label.getBoundingClientRect());
        return [...document.querySelectorAll('.margin')].filter(seen).map(each => each.innerText);
    }"""
    for sentence in range(420, 480, 7):
        labels = page.evaluate(in_view, f"s{sentence}")
        assert re.match(
            r"B Author B CHAPTER 5 sentence 4\d\d Why this", " ".join(labels[0].split())
        )


def test_every_printed_sheet_of_one_long_paragraph_has_its_author_and_place(page_of):
    findings = findings_of([read("The cat sat upon the mat again. " * 600)], LABELS, CONFIDENCE)
    sheets = printed(page_of(findings, "print"))
    front = ["Text A Author A" in sheet for sheet in sheets].index(True)
    assert all(f"sentences {span}" in " ".join(sheets[:front]) for span in ("1–150", "326–600"))
    assert len(sheets) - front > 4
    assert all(re.search(r"Author [AB] sentence \d+", sheet) for sheet in sheets[front:-1])
    assert "75%" in sheets[front]


@pytest.mark.parametrize("view", VIEWS)
def test_the_marks_show_in_every_view(page_of, view):
    page = page_of(NAMED, view)
    assert (pixels(page.locator("#verdict")).mean() < 0.3) == (view in ("dark", "contrast"))
    for mark, least in {
        ".timeline .badge": 7,
        ".bars": 3,
        ".sections li:nth-child(4) svg": 1.5,
    }.items():
        assert contrast(page.locator(mark).first) > least, mark
    lane, pin = (page.locator(at).first.bounding_box() for at in (".lane.by1", ".pin"))
    assert lane["y"] <= pin["y"] < lane["y"] + lane["height"]


def test_support_and_intervals(page_of):
    boundaries = [Boundary(p.start, p.start, p.start, 0.3) for p in NAMED.passages[1:-1]]
    support = np.where(np.arange(600) < 325, 1, 0.8)
    stability = Stability(20, 0.9, support, [*boundaries, Boundary(325, 295, 340, 0.85)])
    page = page_of(replace(NAMED, result=replace(NAMED.result, stability=stability)))
    last = words(page.locator(".passages > li"))[-1]
    assert "support 80%" in last
    assert last.endswith(
        "in 85% of reruns. 90% interval: sentences 296 (CHAPTER 3, line 65) to 341 (CHAPTER 4,"
        " line 77)."
    )
    inside = "path => [290, 300, 335, 345].map(x => path.isPointInFill(new DOMPoint(x, -50)))"
    assert page.eval_on_selector(".spans", inside) == [False, True, True, False]
    high = inside.replace("-50", "-90")
    assert page.eval_on_selector(".supported", high) == [True, True, False, False]


def test_the_division_with_nothing_ignored_has_the_matching_colours(page_of):
    earlier = sb.Decomposition(np.repeat([1, 0], [200, 400]))
    request = replace(NAMED.request, ignore=("names",))
    result = replace(NAMED.result, diagnostics={"share_ignored": 0.05})
    page = page_of(replace(NAMED, request=request, result=result, unabridged=earlier))
    strip = pixels(page.locator(".unabridged"))[5]
    blue = strip[:, 2] > strip[:, 0]
    assert blue[5:300].all()
    assert not blue[330:-5].any()
    assert "with what the method ignored" in page.inner_text("main")


def test_under_one_author_the_strongest_division_is_an_alternative(page_of):
    page = page_of(findings_of(NAMED.manuscripts, LABELS * 0, verdict="one", rejected=LABELS))
    assert page.inner_text("#verdict") == "One author."
    assert words(page.locator("#alternative li"))[-1].startswith("Part 2 CHAPTER 4, line 73")
    assert "Author B" not in page.inner_text("main")
    assert broken_links(page) == []


def test_bare_labels_with_gaps_claim_no_confidence_and_no_runner_up(page_of):
    labels = np.repeat([0, -1, 2, 7], 50)
    page = page_of(findings_of([book(labels)], labels))
    assert words(page.locator(".passages .who")) == [
        "A Author A",
        "? Unassigned",
        "C Author C",
        "H Author H",
    ]
    assert page.locator("#verdict, #doubts, [data-sure], .second").count() == 0


def test_markup_in_the_text_is_shown_and_not_obeyed(page_of):
    sentence = 'Say </span><script>alert(1)</script> <img src="x.png"> {{ 1 }} &amp; go.'
    page = page_of(halves(f"{sentence}\n\n" * 12))
    assert page.inner_text("#s1") == sentence
    assert page.locator("script, img").count() == 0


def test_hebrew_runs_from_the_right_and_a_phone_clips_none_of_it(page_of):
    hebrew = "P בראשית ברא אלהים את השמים. והארץ היתה תהו ובהו וחשך על פני תהום ורוח אלהים מרחפת."
    findings = halves(f"{hebrew}\n\nIt is English.\n\n" * 6)
    page = page_of(findings)
    first, second, english = (page.locator(f"#s{n}").bounding_box()["x"] for n in (1, 2, 3))
    assert english < second < first
    edges = """line => {
        const range = document.createRange();
        range.selectNodeContents(line);
        return (box => [line.dir, box.left, box.right])(range.getBoundingClientRect());
    }"""
    direction, left, right = page_of(findings, "phone").eval_on_selector(".opening", edges)
    assert (direction, right) == ("rtl", pytest.approx(375 - 16, abs=1))
    assert left >= 16


def test_a_hebrew_title_leaves_its_place_in_order(page_of):
    text = "".join(f"# פרק {n}\n\n" + "בראשית ברא אלהים. " * 6 + "\n\n" for n in (7, 8))
    page = page_of(findings_of([read(text, "book.md")], np.repeat([0, 1], 6)))
    from_the_left = """place => [...place.textContent].map((letter, at) => {
        const range = document.createRange();
        range.setStart(place.firstChild, at);
        range.setEnd(place.firstChild, at + 1);
        return [range.getBoundingClientRect().left, letter];
    }).sort((a, b) => a[0] - b[0]).map(pair => pair[1]).join("")"""
    seen = page.eval_on_selector(".passages .where bdi", from_the_left)
    assert re.sub(r"[^\w,]", "", seen) == "7קרפ,para1"


def test_a_long_distinctive_word_stays_whole(page_of):
    word, labels = "donaudampfschifffahrtsgesellschaftskapitän", np.repeat([0, 1], 100)
    text = book(labels, lines=(f"Der {word} kam.", "Die Frau ging fort."))
    cell = page_of(findings_of([text], labels), "phone").locator(".words bdi", has_text=word)
    assert cell.evaluate("word => word.getClientRects().length") == 1


def test_japanese_gains_no_spaces_and_fits_a_phone(page_of):
    text = "吾輩は猫である。名前はまだ無い。" * 10
    page = page_of(halves(text), "phone")
    assert "".join(page.locator(".prose[lang=ja]").all_inner_texts()) == text


def test_a_huge_text_is_abridged_and_every_link_still_leads_somewhere(page_of, monkeypatch):
    monkeypatch.setattr(text_page, "MAX_SENTENCES", 599)
    page = page_of(NAMED)
    assert words(page.locator("#text + .note"))[0].startswith(
        "The text is too long for one page. Here are the first sentences of its 6 longest passages"
    )
    kept = page.eval_on_selector_all(".prose span", "all => all.map(s => +s.dataset.number)")
    assert kept == [*range(1, 6), *range(151, 160), *range(326, 331)]
    assert words(page.locator(".prose .note")) == [
        f"{count} more sentences not shown." for count in (145, 166, 270)
    ]
    assert broken_links(page) == []
