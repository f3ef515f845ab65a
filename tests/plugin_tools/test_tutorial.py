"""The documentation's own commands and examples, carried out."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb
from environments import readme_journeys
from examples import with_outputs
from sudmad_bench.testing import run_checks

DOCS = Path(__file__).parents[2] / "docs"
PURITY = "SELECT AVG(value) FROM results WHERE metric = 'purity'"


def code_blocks(page):
    return re.findall(r"^```(\w+)[^\n]*\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)


def outline(output):
    """The words of an output's first line, which do not depend on the machine as figures do."""
    return re.findall(r"[a-z]{3,}", output.strip().partition("\n")[0])


def follow(page, shell, folder):
    """Carry out a page's examples. Return what each command prints, as the page must show."""
    text, printed = (DOCS / page).read_text("utf-8"), {}

    def run(command):
        if not re.search(r"run standard|submit", command):  # Those need the downloads.
            printed[command] = shell(command)
            shown = re.split(r"\n\$ |\n```", text.partition(f"$ {command}")[2])[0]
            assert outline(printed[command]) == outline(shown), command
        return ""

    with_outputs(text, folder, run)
    return printed


def test_the_tutorial_ends_with_a_fresh_and_better_score(shell, tmp_path):
    printed = follow("tutorial.md", shell, tmp_path / "empty")
    ranked = (output for command, output in printed.items() if " run " in command)
    before, after = (float(re.search(r"chunk-means\S* +(\S+)", each)[1]) for each in ranked)
    assert after > before > 0.8
    [[stored]] = sb.query(PURITY, tmp_path / "empty" / "sudmad-bench.db").to_numpy()
    assert after == pytest.approx(stored, abs=1e-4)

    package, learner = (shell(code) for kind, code in code_blocks("tutorial.md") if kind == "sh")
    assert float(re.search(r"my-method +(0\.\d+)", package)[1]) > 0.8
    learnt = re.search(r"my-learner@bible-en\[authors=Eze,Isa,Jer] \(T\) +(\S+)", learner)
    assert float(learnt[1]) > 0.8
    installed = subprocess.run([sys.executable, "-c", "import sudmad_my_method"], check=False)
    assert installed.returncode, "the tutorial's package leaked out of its own environment"


def test_the_queries_give_the_same_scores_in_every_form(shell, tmp_path):
    folder = tmp_path / "empty"
    printed = follow("queries.md", shell, folder)
    exported = pd.read_parquet(folder / "results.parquet")
    own = exported.query("method == 'cosine-delta' and metric == 'purity'")
    mean = f"{own['value'].mean():.4f}"
    assert mean in printed["sudmad-bench leaderboard --experiment quick"]
    assert mean in (folder / "report.html").read_text("utf-8")
    rows = re.findall(r"^.*cosine-delta.*&.*$", (folder / "table.tex").read_text("utf-8"), re.M)
    by_authors = own.groupby("authors")["value"].mean()
    assert len(by_authors) == 13
    assert all(f"{100 * score:.1f}" in "".join(rows) for score in by_authors)


def test_the_readme_takes_its_commands_from_those_pages():
    for page, commands in zip(["tutorial.md", "queries.md"], readme_journeys()[1:], strict=True):
        for line in commands.splitlines():
            assert f"$ {line.partition('#')[0].strip()}" in (DOCS / page).read_text("utf-8")


@pytest.mark.slow
def test_the_examples_in_the_reference_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUDMAD_BENCH_DB", raising=False)
    names = {"__name__": "__main__"}  # As in a notebook.
    for language, code in code_blocks("plugins.md"):
        if language == "python":
            exec(code, names)
    assert {each.status for each in run_checks(names["ByLength"], new_process=False)} == {"passed"}
    assert set(names["results"].status) == {"ok"}
    assert set(names["labels"][:100]).isdisjoint(names["labels"][100:])
