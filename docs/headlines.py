"""Makes the README's tables from the shipped results. Each follows a comment that names it."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pandas as pd

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.manifest import read_manifest
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.review.reference import shipped_suite
from sudmad_bench.review.submissions import Submission, file_name, read_file

RESULTS = Path(__file__).resolve().parent / "results"
TRACKS = {
    "merges": "Two or four writers take turns, and their number is given (matching accuracy)",
    "hands": "Divide a book, report or debate, or leave it whole (matching accuracy)",
    "guest": "Find a short passage by another writer, or leave the text whole (F1)",
    "documents": "Group 10 to 500 documents by writer (BCubed F)",
    "names": "Name the writers from samples, which may lack one of them (accuracy)",
    "overall": "The mean of the five tracks",
}
ONE_WRITER = {
    "hands/book": "Chapters of one book by one writer",
    "hands/pieces": "Separate short works by one writer",
    "hands/omnibus": "Two novels by one writer",
}
SEVERAL_WRITERS = {
    "hands/continuation": "Novels by two or three writers",
    "hands/report": "Short works by several writers",
    "hands/volume": "An edited volume or a magazine",
    "hands/debate": "A debate in a parliament",
}
PAPERS = {
    "Becker–Posner": "The Becker–Posner blog",
    "Columnists, pairs": "Pairs of columnists",
    "Bible, different genres": "Biblical books of different genres",
    "Bible, same genre": "Biblical books of one genre",
    "Four columnists, mean run 25": "Four columnists in about 200 sentences",
    "Single-topic threads": "Becker and Posner on one topic",
}


def tracks() -> str:
    """Return our score in each track of the standard benchmark, beside the best baseline's."""
    results = pd.read_csv(RESULTS / "standard" / "results.csv")
    rows = []
    for track, task in TRACKS.items():
        scores = 100 * results[results["track"] == track].set_index("method")["mean"]
        # By default `by-sections` wraps style-hmm, so it is no rival.
        rivals = scores.drop(["style-hmm", "by-sections", "one-author"], errors="ignore")
        best = f"{rivals.max():.1f} {marked(rivals.idxmax())}"
        ours, one_label = (f"{scores[method]:.1f}" for method in ("style-hmm", "one-author"))
        rows.append([track.capitalize(), task, ours, best, one_label])
    header = ["Track", "Task", "`style-hmm`", "Best baseline", "One label for everything"]
    return markdown_table(header, rows)


def sections() -> str:
    """Return our scores on each kind of text in `hands`, with sections and without."""
    listed = read_manifest(read_catalogue()["standard"].manifest).problems
    has_sections = {problem.part: bool(problem.sections) for problem in listed}
    shipped = shipped_suite("standard")
    ours = read_file(Submission, shipped.folder / "methods" / file_name("style-hmm"))
    accuracy = list(ours.metrics).index("matching-accuracy")
    scores = defaultdict(list)
    for trial in ours.trials:
        part = shipped.suite.by_digest[trial.problem].record.part
        kind = part.rpartition("/")[0]
        score = len(set(trial.labels)) == 1 if kind in ONE_WRITER else trial.scores[accuracy][0]
        scores[kind, has_sections[part]].append(score)

    def cell(values: list[float]) -> str:
        return f"{100 * fmean(values):.0f}% ({len(values)})" if values else "none"

    rows = [
        [text, measure, cell(scores[kind, True]), cell(scores[kind, False])]
        for kinds, measure in ((ONE_WRITER, "Left whole"), (SEVERAL_WRITERS, "Matching accuracy"))
        for kind, text in kinds.items()
    ]
    return markdown_table(["Text", "Score", "With sections", "Without sections"], rows)


def papers() -> str:
    """Return our purity on the papers' texts, beside the best baseline's."""
    summary = pd.read_csv(RESULTS / "tables" / "summary.csv").set_index(["row", "column"])
    rows = []
    for row, text in PAPERS.items():
        ours, rival = (summary.loc[row, column] for column in ("style-hmm", "Best baseline"))
        figures = [f"{f.measured:.1f}{'†' * int(f.seen_in_tuning)}" for f in (ours, rival)]
        rows.append([text, figures[0], f"{figures[1]} {marked(rival.method)}"])
    return markdown_table(["Texts", "`style-hmm`", "Best baseline"], rows)


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    """Return a table in Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def marked(label: str) -> str:
    """Return a method's label as code, with the mark of a reconstruction if it is one."""
    declared = Registry.discover().classes("decomposer")[label.partition("[")[0]]
    return f"`{label}`{' (R)' * declared.reconstruction}"


def with_tables(page: str) -> str:
    """Return a page with each table that follows `<!-- table: NAME -->` made anew."""
    makers = {make.__name__: make for make in (tracks, sections, papers)}
    return re.sub(
        r"(<!-- table: (\w+) -->\n\n)(?:\|.*\n)*",
        lambda found: f"{found[1]}{makers[found[2]]()}\n",
        page,
    )
