"""Compiling LaTeX with a real engine."""

import re
import shutil
import subprocess
from functools import partial

import pypdfium2
import pytest


def typeset(source, folder, options=""):
    """The text of the PDF. Fails on an error, and on anything too wide or too tall for the page.

    The document loads only the packages that the source's own comments ask for.
    """
    if shutil.which("pdflatex") is None:
        pytest.skip("no pdflatex")
    packages = "".join(sorted(set(re.findall(r"^% Needs (.*)", source, re.MULTILINE))))
    document = f"\\documentclass[{options}]{{article}}{packages}\n"
    document += f"\\begin{{document}}\n{source}\\end{{document}}\n"
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "paper"]
    run = partial(subprocess.run, cwd=folder, capture_output=True, timeout=120)
    if "\\bibliography{" in source:
        run(command)
        bibtex = run(["bibtex", "paper"])
        assert bibtex.returncode == 0 and b"Warning" not in bibtex.stdout, bibtex.stdout
    done = run(command)
    log = (folder / "paper.log").read_text(encoding="latin-1")
    assert done.returncode == 0, log[-2000:]
    faults = re.findall(r"Overfull.*|Float too large.*", log)
    assert not faults, faults
    pages = pypdfium2.PdfDocument((folder / "paper.pdf").read_bytes())
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())
