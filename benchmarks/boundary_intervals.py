"""Whether `--stability`'s intervals hold the true boundary as often as they claim.

    python benchmarks/boundary_intervals.py [-d METHOD] [--flat]

It reads the catalogue's collaborations, and gives the method the count. An interval holds if a
true change between the same two authors, in the same direction, lies within it. A boundary is real
if most of each of its two passages is rightly attributed; one that is not has no truth to hold.
The exit status is 1 if the intervals of real boundaries fall short of their claim.
"""

import sys

import numpy as np
import pandas as pd
from common import REGISTRY, parser_for
from scipy.stats import binomtest

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.experiment.problems import ProblemMaker
from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript.stability import aligned
from sudmad_bench.plugin.configured import expand


def collaborations(merge):
    """Each book by several authors, with its problem."""
    corpus, (strategy,) = load_corpus("books", REGISTRY), expand("merge", merge, REGISTRY)
    maker = ProblemMaker(corpus, 0)
    for number, book in enumerate(corpus.parts):
        if len(book.authors) > 1:
            (made,) = maker.make((number, book.authors), strategy, [0], withhold=False)
            yield book, made.recipe.problem(book)


def boundaries(result, truth):
    """A row for each boundary found: whether it is real, and whether its interval holds."""
    labels = aligned(result.labels, truth)
    right = {at: np.mean(truth[at:stop] == label) > 0.5 for at, stop, label in to_runs(labels)}
    for previous, boundary in zip(right, result.stability.boundaries, strict=False):
        at = boundary.at
        changes = 1 + np.flatnonzero((truth[:-1] == labels[at - 1]) & (truth[1:] == labels[at]))
        yield {
            "real": right[previous] and right[at],
            "support": boundary.support,
            "holds": np.any((boundary.earliest <= changes) & (changes <= boundary.latest)),
            "exact": at in changes,
            "width": boundary.latest - boundary.earliest + 1,
        }


def summary(table):
    """The coverage and width of a table's intervals."""
    return {
        "boundaries": len(table),
        "books": table.book.nunique(),
        "hold": f"{table.holds.mean():.1%}",
        "hold, mean of books": f"{table.groupby('book').holds.mean().mean():.1%}",
        "exact": f"{table.exact.mean():.1%}",
        "median width": table.width.median(),
    }


def main():
    """Print the coverage, and return whether it falls significantly short of the claim."""
    parser = parser_for(__doc__)
    parser.add_argument("-d", "--decomposer")
    parser.add_argument("--flat", action="store_true", help="Hide sections and paragraphs.")
    options = parser.parse_args()
    rows, sentences = [], []
    for book, problem in collaborations(f"natural[sections={str(not options.flat).lower()}]"):
        structure = {"sections": problem.sections, "paragraphs": problem.paragraphs}
        result = sb.decompose(
            problem.sentences, problem.n_authors, options.decomposer, stability=True, **structure
        )
        if result.stability:
            truth, level = book.author_of_sentence, result.stability.level
            rows += [row | {"book": book.part} for row in boundaries(result, truth)]
            right = aligned(result.labels, truth) == truth
            sentences.append(pd.DataFrame({"support": result.stability.support, "right": right}))
        print(book.part, file=sys.stderr)
    table, units = pd.DataFrame(rows), pd.concat(sentences)
    kinds = {
        "real": table[table.real],
        f"support of {level:.0%} or more": table[table.support >= level],
        "all": table,
    }
    print(pd.DataFrame({kind: summary(part) for kind, part in kinds.items()}).T.to_string())
    bands = pd.cut(units.support, [0, 0.5, level, 1], include_lowest=True)
    print(units.groupby(bands, observed=True).right.agg(["size", "mean"]).round(3).to_string())
    real = kinds["real"]
    return binomtest(real.holds.sum(), len(real), level, alternative="less").pvalue < 0.05


if __name__ == "__main__":
    sys.exit(int(main()))
