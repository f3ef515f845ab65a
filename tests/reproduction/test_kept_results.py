"""The figures in the repository come from its present code."""

import re
from pathlib import Path

import pandas as pd

from sudmad_bench.report.paper.sources import changed

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "docs" / "results"
HEADLINES = {
    "Becker–Posner blog": "Becker–Posner",
    "Pairs of columnists": "Columnists, pairs",
    "Biblical books, different genres": "Bible, different genres",
    "Biblical books, same genre": "Bible, same genre",
    "Short: four columnists in about 200 sentences": "Four columnists, mean run 25",
    "Short: Becker and Posner on one topic": "Single-topic threads",
}


def readme_row(heading):
    [row] = re.findall(rf"^\| {heading} \|(.*)\|$", (ROOT / "README.md").read_text("utf-8"), re.M)
    return [cell.strip() for cell in row.split("|")]


def test_they_are_not_stale():
    assert changed(RESULTS) == [], "Remake docs/results, as docs/reproduce.md describes."


def test_the_readme_repeats_the_summary():
    summary = pd.read_csv(RESULTS / "tables" / "summary.csv", index_col=["row", "column"])
    for heading, row in HEADLINES.items():
        ours, rival = (summary.loc[row, column] for column in ("style-hmm", "Best baseline"))
        ours_shown, rival_shown, _ = readme_row(heading)
        figures = [f"{f.measured:.1f}{'†' * int(f.seen_in_tuning)}" for f in (ours, rival)]
        assert ours_shown == figures[0]
        assert rival_shown.startswith(f"{figures[1]} `{rival.method}`")


def test_the_readme_repeats_the_baselines_on_real_books():
    books = pd.read_csv(RESULTS / "tables" / "books.csv").query("column == 'With sections'")
    for heading in ("Given", "Withheld"):
        scores = books[books["panel"] == f"Count {heading.lower()}"].set_index("method")["measured"]
        rivals = scores.drop(["style-hmm", "by-sections"])  # The second is style-hmm too.
        _, rival, one_label = readme_row(heading)
        assert rival.startswith(f"{rivals.max():.1f} `{rivals.idxmax()}`")
        assert one_label == f"{scores['one-author']:.1f}"
