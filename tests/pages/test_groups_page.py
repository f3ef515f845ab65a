"""The page of `cluster`."""

import csv
import re
from itertools import combinations, product

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from browser import VIEWS, broken_links, contrast, expect_at, pixels, printed
from pages.answers import findings_of, read, words
from sudmad_bench.manuscript.delta import DeltaProfiles
from sudmad_bench.report.manuscript import groups_page
from sudmad_bench.testing.texts import sample_corpus

pytestmark = pytest.mark.slow


def essays(each):
    """By two authors in turn."""
    documents = sample_corpus(2, each, 40).documents
    return [read(" ".join(d.sentences), f"essays/no. {n}.txt") for n, d in enumerate(documents, 1)]


def write(folder, findings):
    (folder / "page.html").write_text(groups_page.groups_page(findings), encoding="utf-8")
    return folder / "page.html"


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """86 documents. The 5th is in the wrong group, and the method is unsure of the 8th."""
    labels, confidence = np.arange(86) % 2, np.full(86, 0.98)
    labels[4], confidence[7] = 1, 0.6
    findings = findings_of(essays(43), labels, confidence, warnings=("Weak.",))
    return write(tmp_path_factory.mktemp("crowd"), findings)


BOXES = "all => all.map(e => e.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"


def assert_that_no_label_hides_anything(page):
    links, labels, texts, dots = (
        page.eval_on_selector_all(f".map {part}", BOXES) for part in ("a", "rect", "text", "circle")
    )
    assert links == labels  # A link's box is what a browser would ring.
    assert all(a[0] < b[0] and b[2] < a[2] for a, b in zip(labels, texts, strict=True))
    assert all(0 <= left < right <= groups_page.WIDTH for left, _, right, _ in labels)
    assert all(
        a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        for a, b in (*combinations(labels, 2), *product(labels, dots))
    )


def test_every_point_has_its_own_name_and_hides_no_other(show, crowd):
    page = show(crowd)
    assert_that_no_label_hides_anything(page)
    names = [label[2:] for label in page.locator(".map text").all_text_contents()]
    assert names == [f"no. {number}" for number in range(1, 87)]
    assert not re.search(r"\b[AB]\d", page.text_content("main"))
    page.locator("#m86").press("Enter")
    expect_at(page, "d86")
    assert words(page.locator(":target .who")) == ["B no. 86"]
    assert broken_links(page) == []


def test_long_names_stay_distinct_on_the_map(show, tmp_path):
    text = essays(1)[0].text
    names = [f"Letter to her sister, number {n}, of the second series" for n in range(30)]
    documents = [read(text, f"{name}.txt") for name in (*names, "手紙" * 14)]
    page = show(write(tmp_path, findings_of(documents, [0] * 31)))
    assert_that_no_label_hides_anything(page)
    assert len(set(page.locator(".map text").all_text_contents())) == 31


def test_large_branches_also_have_transfer_support(show, crowd):
    pairs = [fork.split("/") for fork in words(show(crowd).locator(".support:has(i)"))]
    assert all(int(exact) <= int(near) for exact, near in pairs)
    assert any(int(exact) + 20 < int(near) for exact, near in pairs)


def test_doubtful_documents_are_listed_and_marked(show, crowd):
    page = show(crowd)
    listed = words(page.locator(".doubtful-documents li"))
    assert "B no. 8 confidence 60%" in listed
    assert any(line.startswith("B no. 5 nearest to no. ") for line in listed)
    assert len(listed) < 8
    marked = page.locator(".map .unsure rect + text").all_text_contents()
    assert marked == [" ".join(line.split()[:3]) for line in listed]


@pytest.mark.parametrize("view", VIEWS)
def test_the_marks_show_in_every_view(show, crowd, view):
    page = show(crowd, view)
    assert (pixels(page.locator(".warning")).mean() < 0.3) == (view in ("dark", "contrast"))
    for mark in ("#m1 rect", ".twig"):
        assert contrast(page.locator(mark).first) > 4, mark
    if view == "print":
        assert " ".join(printed(page)).count("Nearest") == 86


def test_the_tree_and_the_neighbours_follow_the_distances(show, tmp_path):
    documents = essays(4)
    distances = DeltaProfiles.of(documents).distances()
    page = show(write(tmp_path, findings_of(documents, np.arange(8) % 2)))
    order = [int(name[4:]) - 1 for name in words(page.locator(".tree bdi"))]
    joined = squareform(cophenet(linkage(squareform(distances, checks=False), "average")))
    ticks = page.locator(".tree .axis span").all()
    places = [(box := tick.bounding_box())["x"] + box["width"] / 2 for tick in ticks]
    axis = places[::-1], [float(tick.inner_text()) for tick in ticks][::-1]
    forks = {
        row: (np.interp(fork.bounding_box()["x"], *axis), int(fork.inner_text()))
        for row, line in enumerate(page.locator(".tree li").all())
        for fork in line.locator(".support").all()
    }
    assert sorted(forks) == [1, 2, 3, 5, 6, 7]
    for row, (distance, _) in forks.items():
        assert distance == pytest.approx(joined[order[row - 1], order[row]], abs=0.005)
    # The two authors are far better supported than any pair of one author's essays.
    for rows in ([1, 2, 3], [5, 6, 7]):
        closest, _, whole = sorted(forks[row] for row in rows)
        assert whole[1] > 90 > closest[1]
    assert words(page.locator("#d1 .nearest > span"))[1:] == [
        f"A no. {at + 1} {distances[0, at]:.2f}" for at in distances[0].argsort()[1:4]
    ]
    assert words(page.locator(".distances thead bdi")) == [f"no. {at + 1}" for at in order]
    row = words(page.locator(".distances tbody tr").first.locator("td"))
    assert row == ["–", *(f"{distances[order[0], at]:.2f}" for at in order[1:])]


def test_the_distances_are_saved_without_a_script_and_names_stay_text(
    command, using, show, tmp_path
):
    names = ["=1+1.txt", '<b>$a$ & "שלום", x.txt', "-2;@a.md"]
    documents = essays(2)[:3]
    for name, document in zip(names, documents, strict=True):
        (tmp_path / name).write_text(document.text)
    outputs = ("--html", "page.html", "--distances", "all.csv")
    assert command("cluster", *outputs, *using("halves"), "--", *names).status == 0
    page = show("page.html")
    assert sorted(words(page.locator(".documents .who bdi"))) == sorted(names)
    with page.expect_download() as saving:
        page.locator("[download]").press("Enter")
    saved = saving.value.path().read_text(encoding="utf-8-sig")
    assert saved == (tmp_path / "all.csv").read_text(encoding="utf-8")
    header, *rows = csv.reader(saved.splitlines())
    assert re.fullmatch(r"Cosine Delta on \d+ words", header[0])
    assert header[1:] == ["'=1+1.txt", names[1], "'-2;@a.md"]
    assert [row[0] for row in rows] == header[1:]
    table = np.array([row[1:] for row in rows], dtype=float)
    assert table == pytest.approx(DeltaProfiles.of(documents).distances(), abs=1e-5)


def test_an_alternative_and_too_many_documents_for_labels(show, tmp_path, monkeypatch):
    monkeypatch.setattr(groups_page, "MAX_LEAVES", 3)
    monkeypatch.setattr(groups_page, "MAX_LABELLED", 3)
    findings = findings_of(essays(2), [0] * 4, verdict="one", rejected=np.array([0, 1, 0, 1]))
    page = show(write(tmp_path, findings))
    assert words(page.locator("#alternative li"))[1] == "Part 2 A no. 2 A no. 4"
    assert page.locator(".map a:has(circle) title").all_text_contents()[3] == "no. 4"
    assert "A tree is drawn for 3 to 3 documents" in page.inner_text("main")
    assert broken_links(page) == []
