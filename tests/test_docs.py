"""Every relative link in the repository's Markdown leads to a file, and to a heading in it."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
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
