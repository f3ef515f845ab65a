"""Check what style-hmm's parts contribute, its confidence, a background, and the use of names.

    python benchmarks/style_hmm_checks.py [ablation] [confidence] [background] [names]

It prints Markdown tables for docs/style-hmm.md, with the bundled weights and merges that they were
not fitted on. It needs the same corpora as the fit, and `becker_posner_posts`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import style_hmm_problems as problems
from common import REGISTRY, SAME_GENRE, parse_sections, parser_for, parts, print_table
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from style_hmm_problems import UNSEEN, Case, case, merges, percent, score

import sudmad_bench as sb
from sudmad_bench.plugin.contract import apply_decomposer, in_scored_units

NAMES = re.compile(r"\b(gary|becker|richard|dick|judge|posner)\w*(['’]s)?", re.IGNORECASE)
GERMAN_BOOKS = ("marx_engels", "schiller_goethe", "seldwyla", "luxemburg_briefe")
PARTS = [
    "word_pairs", "discount_bursts", "follow_subjects", "discount_repeats", "soften_outliers",
    "prefer_clean", "english_background", "learn_temper", "quick_turns",
]  # fmt: skip

Rows = Iterator[Sequence[str]]


@cache
def sets() -> dict[str, list[Case]]:
    """Return the cases for each column of the tables."""

    def drawn(name: str, merge: str, count: int, number: int) -> list[Case]:
        return list(merges("", name, merge, count, number, UNSEEN))

    (bible,), pairs = parts("bible"), enumerate(SAME_GENRE * 3, UNSEEN)
    return {
        "Collaborations": [book for book in problems.books() if book.kind == "collaborations"],
        "Same genre": [case("", "", bible.only(pair), "alternating", n) for n, pair in pairs],
        "Novelists": drawn("novels_en", "uniform", 2, 5),
        "Quick turns": drawn("becker-posner", "uniform[max_run=20]", 2, 2),
        "Short": drawn("nyt", "exponential[mean_run=50]", 4, 30),
        "Speeches": drawn("speeches", "documents", 2, 1),
    }


def answer(each: Case, method: str = "style-hmm") -> sb.Decomposition:
    """Return a method's answer to a case."""
    return apply_decomposer(REGISTRY.create_one("decomposer", method), each.problem, 0)


def accuracy(cases: Sequence[Case], method: str = "style-hmm") -> str:
    """Return a method's mean matching accuracy, in percent."""
    answers = (in_scored_units(answer(each, method), each.problem) for each in cases)
    return percent(score("matching-accuracy", *pair) for pair in zip(cases, answers, strict=True))


def ablation() -> Rows:
    """Yield the table of accuracy with each part switched off."""
    yield "Without", *sets()
    yield "Nothing", *map(accuracy, sets().values())
    for part in PARTS:
        yield (
            f"`{part}`",
            *(accuracy(cases, f"style-hmm[{part}=false]") for cases in sets().values()),
        )


def confidence() -> Rows:
    """Yield the table of how often confident sentences are right."""
    yield "Problems", "Warned", "Right", "Mean confidence", "At 0.9 or more", "Of those, right"
    columns = {
        "Columnists' documents": list(merges("", "opensource_com", "documents", 8, 5, UNSEEN))
    }
    for title, cases in (sets() | columns).items():
        answers, right = [answer(each) for each in cases], []
        for each, found in zip(cases, answers, strict=True):
            labels = np.unique(found.labels, return_inverse=True)[1]
            paired = np.zeros((labels.max() + 1, each.count), dtype=bool)
            paired[linear_sum_assignment(-contingency_matrix(labels, each.authors))] = True
            right += paired[labels, each.authors].tolist()
        sure = np.concatenate([found.confidence for found in answers])
        shares = map(percent, (right, sure, sure >= 0.9, np.array(right)[sure >= 0.9]))
        yield title, f"{sum(bool(found.warnings) for found in answers)} of {len(cases)}", *shares


def background() -> Rows:
    """Yield the table of German books with and without a background."""
    yield "Book", "Authors", "`p_several`, without and with", "Accuracy, without and with"
    (novels,) = parts("novels_de")
    writings = {a: tuple(d.sentences for d in novels.only([a]).documents) for a in novels.authors}
    for book in parts("books"):
        if (name := book.part.partition("/")[2]) in GERMAN_BOOKS:
            plain = case("", "", book, "natural")
            both = plain, replace(plain, problem=replace(plain.problem, background=writings))
            withheld = (replace(c, problem=replace(c.problem, n_authors=None)) for c in both)
            chances = ", ".join(f"{answer(each).p_several:.2f}" for each in withheld)
            right = ", ".join(accuracy([each]) for each in both) if plain.count > 1 else ""
            yield f"`{name}`", str(plain.count), chances, right


def names() -> Rows:
    """Yield the table of the blog with and without its authors' names."""
    yield "`becker_posner_posts`", "`uniform`", "`documents`"
    (posts,) = parts("becker_posner_posts")
    nameless = tuple(
        replace(post, sentences=tuple(NAMES.sub("", sentence) for sentence in post.sentences))
        for post in posts.documents
    )
    for title, corpus in (("As written", posts), ("Names removed", sb.Corpus(nameless))):
        yield (
            title,
            *(accuracy([case("", "", corpus, m, UNSEEN)]) for m in ("uniform", "documents")),
        )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (ablation, confidence, background, names)}
    for name in parse_sections(parser_for(__doc__), tables).sections:
        rows = tables[name]()
        print_table(next(rows), rows)
        print()
