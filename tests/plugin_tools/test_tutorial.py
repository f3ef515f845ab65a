"""The documentation's own commands and examples, carried out."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb
from environments import readme_journeys
from sudmad_bench.testing import run_checks

DOCS = Path(__file__).parents[2] / "docs"
SCORES = (
    "SELECT decomposer, AVG(value) AS mean, MAX(trial_id) AS newest FROM results"
    " WHERE metric = 'purity' GROUP BY decomposer"
)


def code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)


def test_the_tutorial_ends_with_a_fresh_and_better_score(shell, tmp_path):
    source = tmp_path / "empty" / "my-method" / "src" / "sudmad_my_method.py"
    scores = []
    for language, code in code_blocks("tutorial.md"):
        if language == "diff":
            old, new = (line[1:] for line in code.splitlines())
            assert source.read_text().count(old) == 1
            source.write_text(source.read_text().replace(old, new))
            continue
        printed = shell(code)
        if "--train" in code:
            learnt = re.search(r"my-learner@bible-en\[authors=Eze,Isa,Jer] \(T\) +(\S+)", printed)
        elif "sudmad-bench run" in code:
            rows = sb.query(SCORES, tmp_path / "empty" / "sudmad-bench.db").to_dict("records")
            scores.append({row.pop("decomposer"): row for row in rows})
            assert re.search(rf"my-method +{scores[-1]['my-method']['mean']:.4f}", printed)
    before, after = scores
    assert float(learnt[1]) > 0.8
    assert after["my-method"]["mean"] > before["my-method"]["mean"] > 0.8
    assert after["sequential-ud-refined"] == before["sequential-ud-refined"]
    installed = subprocess.run([sys.executable, "-c", "import sudmad_my_method"], check=False)
    assert installed.returncode, "the tutorial's package leaked out of its own environment"

    # The README's second journey is part of the tutorial, so its third can go on from here.
    _, own_method, questions = readme_journeys()
    done = [line for _, code in code_blocks("tutorial.md") for line in code.splitlines()]
    steps = iter(line.removesuffix(" pytest") for line in done)
    assert all(step in steps for step in own_method.splitlines())
    printed = shell(questions)
    assert "my-method" in printed and "sequential-ud-refined" in printed
    folder, mean = tmp_path / "empty", after["my-method"]["mean"]
    assert f"{mean:.4f}" in (folder / "report.html").read_text("utf-8")
    exported = pd.read_parquet(folder / "results.parquet")
    own = exported.query("method == 'my-method' and metric == 'purity'")
    assert own["value"].mean() == pytest.approx(mean)
    rows = re.findall(r"^.*my-method.*&.*$", (folder / "table.tex").read_text("utf-8"), re.M)
    by_authors = own.groupby("authors")["value"].mean()
    assert len(by_authors) == 13
    assert all(f"{100 * score:.1f}" in "".join(rows) for score in by_authors)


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
