"""The figures in the repository come from its present code."""

import re
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb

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


def test_a_few_figures_come_out_the_same_again(real_corpora, tmp_path, monkeypatch):
    """For the code that the digests leave out, such as the runner and the store."""
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
    methods, db = ["cosine-delta", "sequential-ud"], tmp_path / "results.db"
    pair = {"corpus": "bible", "authors": "Isa,Job", "merge": "alternating", "repeats": 10}
    sb.run(db=db, decomposers=methods, jobs=1, **pair)
    found = sb.table(db, percent=True).frame.set_index("row")
    kept = pd.read_csv(RESULTS / "tables" / "bible-different-genres.csv", index_col="row")
    figures = ["measured", "ci_low", "ci_high"]
    expected = kept[kept["column"] == "Isa–Job"].loc[methods, figures].to_numpy()
    # Another processor's rounding may move a few sentences.
    assert found.loc[methods, figures].to_numpy() == pytest.approx(expected, abs=0.1)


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
