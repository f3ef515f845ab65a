"""Remakes the pictures in docs/images from public-domain texts. It downloads one book.

Run it from a clone with the `dev` extra installed, and Chromium on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import fetch

BOOK = "books/st_ives.txt"
DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests"))

from browser import Tab, chromium  # noqa: E402


def picture_of_decompose(scratch: Path) -> None:
    [book] = (each for each in read_catalogue()["books"].downloads if each.file == BOOK)
    page, command = scratch / "page.html", [sys.executable, "-m", "sudmad_bench", "decompose"]
    subprocess.run([*command, fetch(book), "--stability", "--html", page], check=True)
    with chromium() as browser:
        seen = Tab(browser, width=960, scale=1.5).open(page)
        # Keep the verdict, the timeline and the passages.
        seen.add_style_tag(
            content="nav.contents, .reading, #sections, #sections + .note, .sections, #authors,"
            " #authors ~ *, footer { display: none }"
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
