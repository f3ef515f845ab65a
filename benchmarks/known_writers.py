"""Measure how well authors are named from samples, beside the rolling classifier.

    python benchmarks/known_writers.py [books] [main] [single] [eltec] [federalist] [-d METHOD]

All but the last withhold the count, and give 2,500 words of each candidate and of one outsider.

books       the `names` suite: two-author books, with samples cut out of them
main        the same, with a sample of the main author alone
single      the books by one author
eltec       merges of a novel each by two or three authors, with samples from their other novels
federalist  the disputed papers, clustered with half of each writer's, or with one of Jay's. The
            samples are the rest.

The last two need folders: see docs/books.md, and `federalist/{hamilton,madison,jay,disputed}`.
"""

from dataclasses import replace

import pandas as pd
from common import ELTEC, parse_sections, parser_for, parts

import sudmad_bench as sb

METRICS = ["naming-accuracy", "outsider-share", "matching-accuracy"]
# stylo's slices, and shorter ones, which suit quick turns better.
ROLLING = [
    f"rolling-classifier[classifier={classifier},slice_words={words},overlap={words * 9 // 10}]"
    for classifier in ("svm", "delta")
    for words in (5000, 1000)
]
SETTINGS = {
    "books": {},
    "main": {"merge": "natural-with-samples[candidates=main]", "repeats": 2},
    "single": {"parts": "single-author", "repeats": 1},
    "eltec": {"corpus": ELTEC, "parts": [], "merge": "uniform-with-samples", "repeats": 1}
    | {"group_size": [2, 3], "max_groups": 6},
}


def without_samples(problem, seed):
    """Run style-hmm as if no samples had been given."""
    from sudmad_decomposers.style_hmm.method import StyleHmm

    return StyleHmm().decompose(replace(problem, samples={}), seed)


without_samples.estimates_count = True


def suite(name, method, db):
    """Return each method's mean scores in one setting of the `names` suite."""
    settings = SETTINGS[name] | {"decomposers": [method, without_samples, *ROLLING]}
    rows = sb.run("names", db, jobs=1, name=f"names-{name}", metrics=METRICS, **settings)
    table = 100 * rows.pivot_table("value", "method", "metric")[METRICS]
    return table.round(1).assign(problems=rows.groupby("method").problem_id.nunique())


def federalist(method):
    """Return how many of each writer's papers were given to each name."""
    (corpus,) = parts("federalist")
    papers = {a: [d.sentences for d in corpus.documents if d.author == a] for a in corpus.authors}
    signed = {name: papers[name] for name in ("hamilton", "madison", "jay")}
    trials = [("halves", {n: own[half::2] for n, own in signed.items()}) for half in (0, 1)]
    trials += [("one of Jay's", {"jay": [paper]}) for paper in papers["jay"]]
    rows = []
    for kind, judged in trials:
        samples = {n: [p for p in own if p not in judged.get(n, ())] for n, own in signed.items()}
        judged["disputed"] = papers["disputed"]
        texts = [(name, paper) for name, own in judged.items() for paper in own]
        result = sb.cluster([paper for _, paper in texts], None, method, samples=samples)
        names = map(result.name_of, result.labels)
        rows += [(kind, writer, name) for (writer, _), name in zip(texts, names, strict=True)]
    table = pd.DataFrame(rows, columns=["judged", "papers", "given to"]).fillna("nobody")
    return pd.crosstab([table["judged"], table["papers"]], table["given to"])


def main():
    """Print a table for each chosen section."""
    parser = parser_for(__doc__)
    parser.add_argument("-d", "--decomposer", default="style-hmm")
    parser.add_argument("--db", help="Where the trials are kept.")
    options = parse_sections(parser, [*SETTINGS, "federalist"])
    for part in options.sections:
        method = options.decomposer
        table = federalist(method) if part == "federalist" else suite(part, method, options.db)
        print(f"{part}\n{table.to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
