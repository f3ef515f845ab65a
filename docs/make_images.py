"""Remakes the pictures in docs/images from the public-domain American Standard Version.

Run it from a clone with the `dev` extra installed, and Chromium on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.contract import apply_merge
from sudmad_bench.plugin.registry import Registry

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests"))

from browser import Tab, chromium  # noqa: E402


def write_mixture(path: Path) -> None:
    """Ezekiel and Job in alternating runs, a verse a line."""
    registry = Registry.discover()
    books = load_corpus("bible-en", registry).parts[0].only(["Eze", "Job"])
    layout = apply_merge(registry.create_one("merge", "uniform"), books, seed=0)
    path.write_text("\n".join(books.sentences[at] for at in layout.order), encoding="utf-8")


def picture_of_decompose(scratch: Path) -> None:
    text, page = scratch / "ezekiel-and-job.txt", scratch / "page.html"
    write_mixture(text)
    command = [sys.executable, "-m", "sudmad_bench", "decompose"]
    subprocess.run([*command, text, "--lines", "--html", page], check=True)
    with chromium() as browser:
        seen = Tab(browser, width=960, scale=1.5).open(page)
        # Shorten the first two passages, so that a change of author is in view.
        seen.add_style_tag(
            content=".passage:nth-child(n+3), footer { display: none }"
            " .prose p { max-height: 6lh; overflow: hidden }"
        )
        seen.screenshot(full_page=True, path=DOCS / "images" / "decompose.png")


def picture_of_report(scratch: Path) -> None:
    page, database = scratch / "report.html", ["--db", str(scratch / "results.db")]
    command = [sys.executable, "-m", "sudmad_bench"]
    subprocess.run([*command, "run", "quick", *database], check=True)
    subprocess.run([*command, "report", "-o", page, *database], check=True)
    with chromium() as browser:
        seen = Tab(browser, width=960, scale=1.5).open(page)
        # Keep the leaderboard, the heat map, and the best and the worst problem.
        seen.add_style_tag(
            content="nav, footer, #failures, #provenance, .time, h3:has(+ .time),"
            " figure:has(.duels), h3:has(+ figure .duels), .example + .note,"
            " .example + .example:has(+ .example) { display: none }"
        )
        seen.screenshot(full_page=True, path=DOCS / "images" / "report.png")


if __name__ == "__main__":
    (DOCS / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        picture_of_decompose(Path(folder))
        picture_of_report(Path(folder))
