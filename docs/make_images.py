"""Remakes the pictures in docs/images from public-domain texts. It downloads one book.

Run it from a clone with the `dev` extra installed, and Chromium on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import fetch

COMMAND = [sys.executable, "-m", "sudmad_bench"]
BOOK = "books/st_ives.txt"
DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests"))

from browser import Tab, chromium  # noqa: E402


def photograph(page: Path, name: str, hidden: str) -> None:
    """Save a picture of a page in docs/images, without the elements that `hidden` selects."""
    style = f"{hidden} {{ display: none }}</style>"
    page.write_text(page.read_text("utf-8").replace("</style>", style, 1), "utf-8")
    with chromium() as browser:
        seen = Tab(browser, width=960, scale=1.5).open(page)
        seen.screenshot(full_page=True, path=DOCS / "images" / name)


def picture_of_decompose(scratch: Path) -> None:
    """Picture the page of a novel that a second author finished."""
    [book] = (each for each in read_catalogue()["books"].downloads if each.file == BOOK)
    page = scratch / "page.html"
    subprocess.run([*COMMAND, "decompose", fetch(book), "--stability", "--html", page], check=True)
    # Keep the verdict, the timeline and the passages.
    photograph(
        page,
        "decompose.png",
        "nav.contents, .reading, #sections, #sections + .note, .sections, #authors, #authors ~ *,"
        " footer",
    )


def picture_of_report(scratch: Path) -> None:
    """Picture the report on the quick suite."""
    page, database = scratch / "report.html", ["--db", str(scratch / "results.db")]
    subprocess.run([*COMMAND, "run", "quick", *database], check=True, cwd=scratch)
    subprocess.run([*COMMAND, "report", "-o", page, *database], check=True, cwd=scratch)
    # Keep the leaderboard, the heat map, and the best and the worst problem.
    photograph(
        page,
        "report.png",
        "nav.contents, footer, #failures, #provenance, .time, h3:has(+ .time), figure:has(.duels),"
        " h3:has(+ figure .duels), .examples + .examples, .example + .example:has(+ .example)",
    )


if __name__ == "__main__":
    (DOCS / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        picture_of_decompose(Path(folder))
        picture_of_report(Path(folder))
