"""Rewrite every part of the manual that comes from the code or from the shipped results.

    python docs/refresh.py               # everything; downloads the texts that the examples read
    python docs/refresh.py PAGE.md ...   # only these pages

That is the reference pages, the README's tables, the output of every example, the results of the
standard benchmark, and the pictures.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from examples import with_outputs
from headlines import with_tables
from references import PAGES
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import fetch

DOCS = Path(__file__).resolve().parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "SUDMAD_BENCH_DB"} | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def run(folder: Path, command: str) -> str:
    """Run a command in a folder, with any of the real books that it names. Return its output."""
    for book in read_catalogue()["books"].downloads:
        if Path(book.file).name in shlex.split(command):
            shutil.copy(fetch(book), folder)
    print(f"$ {command}", file=sys.stderr)
    return subprocess.check_output(
        command, shell=True, cwd=folder, env=ENVIRONMENT, encoding="utf-8"
    )


def refresh(page: Path) -> None:
    """Rewrite one page."""
    if page.name in PAGES:
        text = PAGES[page.name]()
    else:
        with tempfile.TemporaryDirectory() as folder:
            text = with_tables(page.read_text("utf-8"))
            text = with_outputs(text, Path(folder), partial(run, Path(folder)))
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    pages = list(map(Path, sys.argv[1:]))
    if not pages:
        run(DOCS, "sudmad-bench site -o results/standard")
        run(DOCS, "python make_images.py")
    for page in pages or [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]:
        refresh(page)
