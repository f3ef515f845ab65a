"""Check style-hmm's author counts, its confidence, and that names do not explain its results.

    python benchmarks/style_hmm_checks.py [counts] [calibration] [names]

It prints the Markdown tables of docs/style-hmm.md. Besides the catalogue's corpora it needs the
folders of the `long-form` and `pan` suites, and `becker_posner_posts`. Seeds count up from 0; the
method was tuned on seeds of 1000 and more.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.model import Labels
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_bench.plugin.registry import Registry

REGISTRY = Registry.discover()
NAMES = re.compile(r"\b(gary|becker|richard|dick|judge|posner)\w*(['’]s)?", re.IGNORECASE)
COUNTED = ("nyt", "novels_en", "novels_ja", "novels_de")
# Corpus, merge, authors in a problem, and problems.
CALIBRATED = [
    ("becker-posner", "uniform", 2, 2),
    ("becker-posner", "uniform[max_run=20]", 2, 2),
    ("nyt", "uniform", 4, 2),
    ("nyt", "articles[articles=5]", 3, 30),
    ("nyt", "exponential[mean_run=25]", 4, 40),
    ("nyt", "exponential[mean_run=100]", 4, 40),
    ("bible", "uniform", 2, 20),
    ("bible-en", "uniform", 2, 20),
    ("novels_en", "uniform", 3, 6),
    ("novels_en", "uniform[max_run=20]", 2, 4),
    ("novels_de", "uniform", 3, 6),
    ("novels_ja", "uniform", 3, 6),
    ("historians_la", "uniform", 3, 6),
    ("sanditon", "natural", 2, 1),
    ("collab_red_chamber", "natural", 2, 1),
    ("collab_gallic_war", "natural", 2, 1),
    ("bible-oshb", "documents", 2, 10),
    ("speeches", "documents", 2, 3),
    ("single-topic", "natural", 2, 6),
    ("pan22_style_change", "natural", 2, 100),
    ("pan17_clustering", "natural", 8, 60),
]


@dataclass(frozen=True)
class Trial:
    result: sb.Decomposition
    truth: Labels

    @property
    def right(self) -> NDArray[np.bool_]:
        """Which sentences are right, under the best one-to-one pairing of labels and authors."""
        found, true = (
            np.unique(x, return_inverse=True)[1] for x in (self.result.labels, self.truth)
        )
        overlaps = contingency_matrix(found, true)
        paired = np.zeros(overlaps.shape, dtype=bool)
        paired[linear_sum_assignment(-overlaps)] = True
        return paired[found, true]


@cache
def parts(name: str) -> tuple[sb.Corpus, ...]:
    return load_corpus(name, REGISTRY).parts


def some_authors(name: str, count: int, seed: int) -> sb.Corpus:
    corpus = parts(name)[seed % len(parts(name))]
    return corpus.only(np.random.default_rng([seed, count]).permutation(corpus.authors)[:count])


def excerpts(corpus: sb.Corpus, length: int, seed: int) -> sb.Corpus:
    """`length` consecutive sentences from each author, or all that there are."""
    rng, documents = np.random.default_rng(seed), []
    for author in corpus.authors:
        own = [corpus.sentences[number] for number in corpus.sentences_by(author)]
        start = rng.integers(max(1, len(own) - length))
        documents.append(sb.Document(author, "excerpt", tuple(own[start : start + length])))
    return sb.Corpus(tuple(documents))


def attempt(corpus: sb.Corpus, merge: str, seed: int, given: int | None) -> Trial:
    layout = REGISTRY.create_one("merge", merge).merge(corpus, np.random.default_rng(seed))
    sources = corpus.document_of_sentence[layout.order]
    numbers = tuple(np.cumsum(np.diff(sources, prepend=sources[0]) != 0).tolist())
    problem = sb.Problem(
        tuple(corpus.sentences[number] for number in layout.order),
        given,
        numbers if layout.unit == "documents" else None,
    )
    result = apply_decomposer(REGISTRY.create_one("decomposer", "style-hmm"), problem, seed)
    return Trial(result, corpus.author_of_sentence[layout.order])


def counts() -> Iterator[Sequence[str]]:
    yield "Corpus", "Merge", "1 author", "2", "3", "4", "All"
    for merge, name in product(("uniform", "natural"), COUNTED):
        exact = []
        for count in (1, 2, 3, 4) if merge == "uniform" else (2, 3):
            # Short and long texts alternate. The longest span all three of a novelist's books.
            lengths = (1000, 2500, 6000) * (4 if count == 1 else 2 if merge == "uniform" else 1)
            texts = (
                excerpts(some_authors(name, count, seed), length, seed)
                for seed, length in enumerate(lengths)
            )
            trials = (attempt(text, merge, seed, None) for seed, text in enumerate(texts))
            exact.append([trial.result.n_authors == count for trial in trials])
        cells = [f"{sum(each)} of {len(each)}" for each in exact]
        overall = percent([np.mean(each) for each in exact])
        yield (
            f"`{name}`",
            f"`{merge}`",
            *(cells if merge == "uniform" else ["", *cells, ""]),
            overall,
        )


def calibration() -> Iterator[Sequence[str]]:
    yield (
        "Corpus",
        "Merge",
        "Problems",
        "Warned",
        "Right",
        "Mean confidence",
        "Confident",
        "Of those, right",
    )
    for name, merge, count, problems in CALIBRATED:
        corpora = (some_authors(name, count, seed) for seed in range(problems))
        trials = [attempt(c, merge, seed, len(c.authors)) for seed, c in enumerate(corpora)]
        right = np.concatenate([trial.right for trial in trials])
        confidence = np.concatenate([trial.result.confidence for trial in trials])
        warned = sum(bool(trial.result.warnings) for trial in trials)
        shares = map(percent, (right, confidence, confidence >= 0.9, right[confidence >= 0.9]))
        yield f"`{name}`", f"`{merge}`", str(problems), str(warned), *shares


def names() -> Iterator[Sequence[str]]:
    yield "`becker_posner_posts`", "`uniform`", "`documents`"
    (posts,) = parts("becker_posner_posts")
    nameless = tuple(
        replace(post, sentences=tuple(NAMES.sub("", sentence) for sentence in post.sentences))
        for post in posts.documents
    )
    for title, corpus in (("As written", posts), ("Names removed", sb.Corpus(nameless))):
        cells = (
            percent([attempt(corpus, merge, seed, 2).right.mean() for seed in range(3)])
            for merge in ("uniform", "documents")
        )
        yield title, *cells


def percent(values: Sequence[float] | NDArray[np.generic]) -> str:
    return f"{100 * np.mean(values):.1f}" if len(values) else "–"


if __name__ == "__main__":
    tables = {table.__name__: table for table in (counts, calibration, names)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="*", metavar="|".join(tables))
    chosen = parser.parse_args().tables or list(tables)
    if unknown := set(chosen) - set(tables):
        parser.error(f"there is no table '{unknown.pop()}'")
    for table in chosen:
        for number, row in enumerate(tables[table]()):
            rule = "" if number else f"\n|{'---|' * len(row)}"
            print(f"| {' | '.join(row)} |{rule}", flush=True)
        print()
