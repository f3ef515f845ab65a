"""The manual's links lead somewhere, and what it takes from the code and the results is current."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from examples import with_outputs
from headlines import with_tables
from references import PAGES
from sudmad_bench.review.reference import shipped_suite
from sudmad_bench.review.submissions import Submission, file_name, read_file

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
REFRESH = "Run python docs/refresh.py"
FOLDERS = ("benchmarks", "docs", "experiments", "plugins")


@cache
def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them: a repeated heading is numbered from its second use."""
    tokens, seen = tokens_of(page), Counter()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[at + 1].children)
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def broken_links(page):
    for token in tokens_of(page):
        for child in token.children or ():
            link = child.attrs.get("href") or child.attrs.get("src")
            if not link or (parts := urlsplit(link)).scheme:
                continue
            target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
            anchor = unquote(parts.fragment)
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield link


def test_every_link_resolves():
    pages = [*ROOT.glob("*.md"), *(p for name in FOLDERS for p in (ROOT / name).rglob("*.md"))]
    assert ROOT / "docs" / "tutorial.md" in pages
    assert [
        f"{page.relative_to(ROOT)}: {link}" for page in pages for link in broken_links(page)
    ] == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# The `papers'` merge\n## Twice\n## Twice\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n[a](#top) [b](other.md#the-papers-merge) [c](other.md#twice-1) `[d](code.md)`\n"
        "[e](#bottom) [f](other.md#twice-2) ![g](gone.png) [h](https://example.org/gone)\n"
    )
    assert list(broken_links(page)) == ["#bottom", "other.md#twice-2", "gone.png"]


@pytest.mark.slow
@pytest.mark.parametrize("name", PAGES)
def test_a_reference_page_is_what_the_code_gives(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == PAGES[name](), f"{REFRESH} docs/{name}"


@pytest.mark.slow
def test_the_readmes_tables_are_what_the_shipped_results_give():
    without_figures = re.sub(r"(<!-- table: \w+ -->\n\n)(\|.*\n)+", r"\1", README)
    assert README.count("<!-- table: ") == 3 and "| Overall |" not in without_figures
    assert with_tables(without_figures) == README, f"{REFRESH} README.md"


@pytest.mark.slow
def test_the_readmes_books_left_whole_are_those_that_the_metric_counts():
    shipped = shipped_suite("standard")
    ours = read_file(Submission, shipped.folder / "methods" / file_name("style-hmm"))
    divided = [
        trial.scores[list(ours.metrics).index("wrongly-divided")][0]
        for trial in ours.trials
        if shipped.suite.by_digest[trial.problem].record.part.startswith("hands/book/")
    ]
    cells = re.findall(r"(\d+)% \((\d+)\)", re.search(r"\| Chapters of one book.*", README)[0])
    assert sum(int(count) for _, count in cells) == len(divided)
    whole = sum(int(percent) * int(count) / 100 for percent, count in cells)
    assert whole == pytest.approx(divided.count(0), abs=len(divided) / 200)


def test_examples_are_run_in_order_and_their_old_output_is_replaced(tmp_path):
    page = (
        '```text title="a"\none\ntwo\n```\n```diff title="a"\n one\n-two\n+2\n```\n'
        "<!-- $ hidden -->\n```sh\nnever\n```\n```console\n$ first \\\n  more\n%s$ second\n%s```\n"
    )
    commands = []

    def run(command):
        commands.append(command)
        return (tmp_path / "a").read_text()

    assert with_outputs(page % ("old\n", ""), tmp_path, run) == page % ("one\n2\n", "one\n2\n")
    assert commands == ["hidden", "first \\\n  more", "second"]
