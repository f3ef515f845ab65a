"""Time the decomposers against their peers, and print a Markdown table.

    python benchmarks/method_speed.py [vectorizer] [assembly] [scale] [methods] [first_run] [memory]

Each contender runs in a fresh process on one thread, from sentences to labels. Its time is the
median CPU time of up to ten runs, after a short one that loads and compiles its code. Its memory
is the whole process's peak, and its purity is over sentences. A method that refuses merged
sentences is given whole documents. `first_run` times the whole `decompose` command on St. Ives,
with no compiled code and then with it. The script needs hmmlearn, `becker-posner` and `nyt`.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing import get_context

import numpy as np
from common import REGISTRY, parse_sections, parser_for, parts, print_table
from threadpoolctl import threadpool_limits

import sudmad_bench as sb
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import fetch
from sudmad_bench.model import Labels
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_bench.text.tokens import word_counts

VECTORIZER = "CountVectorizer"
ASSEMBLY = "GaussianMixture + hmmlearn"
PLAIN, REFINED, STYLE = "sequential-ud", "sequential-ud-refined", "style-hmm"
SECONDS_FOR_REPEATS = 2
BOOK = "books/st_ives.txt"


@dataclass(frozen=True)
class Task:
    """A contender on `copies` merges of a corpus, joined end to end."""

    contender: str
    corpus: str = "becker-posner"
    copies: int = 1
    merge: str = "uniform"
    count_given: bool = True

    def __str__(self) -> str:
        copies = f" × {self.copies}" if self.copies > 1 else ""
        withheld = "" if self.count_given else ", count withheld"
        return f"{self.contender} on {self.corpus}{copies}, {self.merge}{withheld}"


@dataclass(frozen=True)
class Measurement:
    """A task's median CPU time, peak memory and purity."""

    seconds: float
    megabytes: float
    purity: float | None


Row = list[str]


def vectorizer() -> Iterator[Row]:
    """Compare the main methods with merely counting words."""
    yield row(Task(REFINED), Task(VECTORIZER), 1.2)
    yield row(Task(STYLE), Task(VECTORIZER), 1.5)
    yield row(Task(STYLE, count_given=False), Task(VECTORIZER), 1.5)


def assembly() -> Iterator[Row]:
    """Compare SequentialUD with the same steps taken from libraries."""
    for corpus in ("becker-posner", "nyt"):
        yield row(Task(REFINED, corpus), Task(ASSEMBLY, corpus), 0.2)


def scale() -> Iterator[Row]:
    """Compare ten times the text with the text once."""
    for name in (REFINED, STYLE):
        yield row(Task(name, copies=10), Task(name), 12)


def methods() -> Iterator[Row]:
    """Compare each untrained method with `sequential-ud`."""
    for name, method in REGISTRY.classes("decomposer").items():
        # trained_methods.py measures the trained and the neural ones.
        if name != PLAIN and not hasattr(method, "encoder"):
            yield row(Task(name), Task(PLAIN), 100)


def first_run() -> Iterator[Row]:
    """Compare the first `decompose` after installing, which compiles, with a later one."""
    [book] = (each for each in read_catalogue()["books"].downloads if each.file == BOOK)
    command = [sys.executable, "-m", "sudmad_bench", "decompose", str(fetch(book))]
    times = []
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty, "OMP_NUM_THREADS": "1"}
        for _ in range(4):
            before = os.times()
            subprocess.run(command, env=environment, check=True, capture_output=True)
            after = os.times()
            times.append(
                after.children_user
                + after.children_system
                - before.children_user
                - before.children_system
            )
    first, later = times[0], np.median(times[1:])
    figures = f"{first:.2f} / {later:.2f}", f"{first / later:.2f}", "≤ 1.5"
    yield ["The first decompose of St. Ives", "a later one", *figures, "", ""]


def memory() -> Iterator[Row]:
    """Give the peak memory for the fewest copies of a corpus that have a million words."""
    (corpus,) = parts("becker-posner")
    words = int(word_counts(corpus.sentences).sum())
    task = Task(STYLE, copies=-(-1_000_000 // words), count_given=False)
    found = measure(task)
    figures = f"{found.seconds:.2f}", "", "≤ 1,000 MB", f"{found.megabytes:.0f}"
    yield [f"{task}: {task.copies * words:,} words", "", *figures, ""]


SECTIONS = {
    section.__name__: section
    for section in (vectorizer, assembly, scale, methods, first_run, memory)
}


def contender(name: str) -> Callable[[sb.Problem], Labels | None]:
    """Return a function that runs a method or a peer on a problem."""
    if name == VECTORIZER:
        from sklearn.feature_extraction.text import CountVectorizer

        def only_count(problem: sb.Problem) -> None:
            CountVectorizer().fit_transform(problem.sentences)

        return only_count
    if name == ASSEMBLY:
        from library_assembly import sequential_ud

        return sequential_ud
    method = REGISTRY.create_one("decomposer", name)
    return lambda problem: apply_decomposer(method, problem, 0).labels


def merged(
    corpus: sb.Corpus, merge: sb.MergeStrategy, copies: int, first_seed: int = 0
) -> tuple[sb.Problem, Labels]:
    """Return a problem made of merges joined end to end, and each sentence's author."""
    seeds = range(first_seed, first_seed + copies)
    layouts = [merge.merge(corpus, np.random.default_rng(seed)) for seed in seeds]
    order = np.concatenate([layout.order for layout in layouts])
    sources = corpus.document_of_sentence[order]
    numbers = tuple(np.cumsum(np.diff(sources, prepend=sources[0]) != 0).tolist())
    documents = numbers if layouts[0].unit == "documents" else None
    problem = sb.Problem(tuple(corpus.sentences[i] for i in order), len(corpus.authors), documents)
    return problem, corpus.author_of_sentence[order]


def measure_here(task: Task) -> Measurement:
    """Measure a task in this process."""
    (corpus,) = parts(task.corpus)
    problem, authors = merged(corpus, REGISTRY.create_one("merge", task.merge), task.copies)
    truth, run = sb.Truth(authors, problem.n_authors), contender(task.contender)
    problem = problem if task.count_given else replace(problem, n_authors=None)
    documents = problem.documents and problem.documents[:600]
    run(replace(problem, sentences=problem.sentences[:600], documents=documents))
    times: list[float] = []
    with threadpool_limits(1):
        while len(times) < 10 and sum(times) < SECONDS_FOR_REPEATS:
            start = time.process_time()
            labels = run(problem)
            times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measurement(
        float(np.median(times)),
        peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
        None if labels is None else REGISTRY.create_one("metric", "purity").score(truth, labels),
    )


@cache
def measure(task: Task) -> Measurement:
    """Measure a task in a new process."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(measure_here, task).result()


def row(task: Task, peer: Task, target: float) -> Row:
    """Return the table's row for a task, its peer and the greatest acceptable ratio of times."""
    try:
        ours, theirs = measure(task), measure(peer)
    except sb.Unsupported as error:
        if task.merge != "documents":
            return row(replace(task, merge="documents"), peer, target)
        return [str(task), peer.contender, f"not run: {error}", "", "", "", ""]
    return [
        str(task),
        peer.contender if peer.copies == task.copies else "the same, once",
        f"{ours.seconds:.2f} / {theirs.seconds:.2f}",
        f"{ours.seconds / theirs.seconds:.2f}",
        f"≤ {target:g}",
        f"{ours.megabytes:.0f}",
        " / ".join(f"{m.purity:.1%}" for m in (ours, theirs) if m.purity is not None),
    ]


def main() -> None:
    """Print the table for the chosen sections."""
    chosen = parse_sections(parser_for(__doc__), SECTIONS).sections
    header = ["Measured", "Peer", "CPU s, each", "Ratio", "Target", "Peak MB", "Purity, each"]
    print_table(header, (each for name in chosen for each in SECTIONS[name]()), labels=2)


if __name__ == "__main__":
    main()
