"""Weigh each hand-written step against its library equivalent, and print a Markdown table.

    python benchmarks/hand_written.py [counts] [directions] [mixture] [cut] [ngrams]

A step is judged by the whole method that uses it, which is run on the same merges with the step
and with its replacement, on one thread. Time is the median over merges, and purity the mean.
The error is the standard error of the difference in purity, in points.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, count
from unittest.mock import Mock, patch

import numpy as np
from common import REGISTRY, parse_sections, parser_for, parts, print_table
from method_speed import merged
from scipy import sparse
from scipy.stats import sem
from sklearn.cluster import spectral_clustering
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_bench.text.counts import TokenCounts
from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.shared.base import Floats

CORPORA = ("becker-posner", "bible-en")


def counts_by_tokenize(sentences: Sequence[str], **options: bool) -> TokenCounts:
    """Count tokens the quickest way we know without the kernel: each distinct piece once."""
    pieces, by_piece = _tally([sentence.split() for sentence in sentences])
    vocabulary, by_token = _tally([tokenize(piece, **options) for piece in pieces])
    return TokenCounts((by_piece @ by_token).tocsc().tocsr(), vocabulary)


def _tally(rows: list[list[str]]) -> tuple[list[str], sparse.csr_array]:
    """Return the distinct items, and how often each row has each."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int32)
    pointers = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    entries = (np.ones_like(columns), columns, pointers)
    return list(numbers), sparse.csr_array(entries, shape=(len(rows), len(numbers)))


def directions_by_pca(vectors: sparse.csr_array, count: int, rng: np.random.Generator) -> Floats:
    """Stand in for `leading_directions`."""
    return PCA(count, svd_solver="arpack", random_state=0).fit_transform(normalize(vectors))


def mixture_by_scikit_learn(
    points: Floats, n_clusters: int, rng: np.random.Generator, starts: int
) -> Labels:
    """Stand in for `spherical_mixture`."""
    seed = rng.integers(2**32)
    model = GaussianMixture(
        n_clusters, covariance_type="spherical", n_init=starts, random_state=seed
    )
    return model.fit_predict(points)


def cut_by_scikit_learn(similarity: Floats, n_clusters: int, seed: int, floor: float) -> Labels:
    """Stand in for `normalised_cut`."""
    graph = similarity + floor
    return spectral_clustering(graph, n_clusters=n_clusters, n_init=5, random_state=seed).astype(
        int
    )


def ngrams_by_vectorizer(
    sentences: Sequence[Sequence[str]], unit_of: Indices, shortest: int, longest: int
) -> sparse.csr_array:
    """Stand in for `count_ngrams`."""
    units: list[list[str]] = [[] for _ in range(unit_of[-1] + 1)]
    for sentence, unit in zip(sentences, unit_of, strict=True):
        units[unit] += sentence
    vectorizer = CountVectorizer(
        preprocessor=list, tokenizer=list, token_pattern=None, ngram_range=(shortest, longest)
    )
    return sparse.csr_array(vectorizer.fit_transform(units))


@dataclass(frozen=True)
class Swap:
    """A step, its replacement and the methods to try. `also_at` are the step's imported names."""

    step: str
    replacement: Callable[..., object]
    methods: tuple[str, ...]
    merges: int = 5
    also_at: tuple[str, ...] = ()


SWAPS = {
    "counts": Swap(
        "sudmad_bench.text.counts.count_tokens",
        counts_by_tokenize,
        ("sequential-ud-refined", "cosine-delta"),
        also_at=("sudmad_decomposers.sequential_ud.steps.count_tokens",),
    ),
    "directions": Swap(
        "sudmad_decomposers.shared.mixture.leading_directions",
        directions_by_pca,
        ("sequential-ud-refined",),
        merges=40,
    ),
    "mixture": Swap(
        "sudmad_decomposers.shared.mixture.spherical_mixture",
        mixture_by_scikit_learn,
        ("sequential-ud-refined",),
        merges=20,
    ),
    "cut": Swap(
        "sudmad_decomposers.baselines.clustering.normalised_cut",
        cut_by_scikit_learn,
        ("akiva-koppel-2013",),
        merges=20,
    ),
    "ngrams": Swap(
        "sudmad_decomposers.baselines.daks_clark.count_ngrams",
        ngrams_by_vectorizer,
        ("daks-clark",),
        merges=1,
    ),
}


def row(swap: Swap, name: str, corpus_name: str) -> list[str]:
    """Measure one method on one corpus, with the step and with its replacement."""
    method = REGISTRY.create_one("decomposer", name)
    purity = REGISTRY.create_one("metric", "purity")
    (corpus,) = parts(corpus_name)
    merge = REGISTRY.create_one("merge", "uniform")
    method.warm_up()
    seconds, scores = np.zeros((2, swap.merges)), np.zeros((2, swap.merges))
    for seed in range(swap.merges):
        problem, authors = merged(corpus, merge, 1, first_seed=seed)
        replacement = Mock(wraps=swap.replacement)
        for side, places in enumerate(((), (swap.step, *swap.also_at))):
            with ExitStack() as patches, threadpool_limits(1):
                for place in places:
                    patches.enter_context(patch(place, replacement))
                start = time.process_time()
                labels = apply_decomposer(method, problem, seed).labels
                seconds[side, seed] = time.process_time() - start
            scores[side, seed] = purity.score(sb.Truth(authors, problem.n_authors), labels)
        replacement.assert_called()  # Or the step would be compared with itself.
    ours, theirs = np.median(seconds, axis=1)
    return [
        f"`{swap.step.rpartition('.')[2]}`",
        f"{name} on {corpus_name}",
        f"{ours:.2f} / {theirs:.2f}",
        f"{ours / theirs:.2f}",
        " / ".join(f"{score:.1%}" for score in scores.mean(axis=1)),
        f"{100 * sem(scores[0] - scores[1]):.1f}" if swap.merges > 1 else "",
    ]


def main() -> None:
    """Print the table for the chosen steps."""
    swaps = [SWAPS[step] for step in parse_sections(parser_for(__doc__), SWAPS).sections]
    header = ["Step", "Method", "CPU s, with it / replaced", "Ratio", "Purity, each", "Error"]
    rows = (row(s, name, corpus) for s in swaps for name in s.methods for corpus in CORPORA)
    print_table(header, rows, labels=2)


if __name__ == "__main__":
    main()
