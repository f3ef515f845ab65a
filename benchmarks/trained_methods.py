"""Measure the trained and neural methods against their targets, through the real command.

    python benchmarks/trained_methods.py [plain] [encoder] [coauthor] [cache]
    python benchmarks/trained_methods.py held-out -d 'trained-changes[n_trees=50,150]'

It needs `pan25_train.zip`, `pan25_style_change` and `coauthor` in SUDMAD_BENCH_DATA, and for
`encoder` and `cache` the neural extra. A time is the CPU time of a whole command with one worker,
from start-up to the leaderboard, and its memory is the peak of all its processes together. The exit
status is 1 if a target is missed.

`held-out` is for choosing settings. It trains on four fifths of PAN's training problems and scores
the rest; with `--coauthor`, it trains on CoAuthor's `train` and scores `valid`.
"""

import contextlib
import os
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
import timeit
import zipfile
from pathlib import Path
from typing import NamedTuple

import psutil
from common import parser_for, parts
from sklearn.feature_extraction.text import TfidfVectorizer

import sudmad_bench as sb
from sudmad_bench.corpora.downloads import data_folder

TRAIN, TEST = "pan25_train.zip", "pan25_style_change"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Run(NamedTuple):
    """A finished command's database, CPU time and peak memory."""

    db: Path
    seconds: float
    megabytes: float


class Measurement(NamedTuple):
    """A measured value, with the bounds of its target."""

    name: str
    value: float
    least: float | None = None
    most: float | None = None

    @property
    def missed(self):
        """Whether the value is outside its bounds."""
        return (
            not (self.least or 0) <= self.value <= (self.value if self.most is None else self.most)
        )


def run(scratch, *arguments, **environment):
    """Run an experiment through the real command, in a new database."""
    db = Path(tempfile.mkdtemp(dir=scratch), "results.db")
    words = [sys.executable, "-m", "sudmad_bench", "run", *arguments, "--withhold-count"]
    words += ["--db", db, "--jobs", "1", "--threads", "1"]
    before, peak = children_seconds(), 0
    process = psutil.Popen(words, env=os.environ | environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    return Run(db, children_seconds() - before, peak / 1e6)


def children_seconds():
    """Return the CPU time of all the child processes that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_level(scratch, level, method):
    """Train and test on one of PAN's levels. Return the run and its pooled macro F1."""
    done = run(scratch, "--corpus", TEST, "--part", level, "--train", TRAIN, "-d", method)
    return done, 100 * sb.leaderboard(done.db, metric="change-f1")["pooled"].item()


def plain(scratch):
    """Yield the scores, times and memory without an encoder."""
    every = [*parts(TRAIN), *parts(TEST)]
    for level, target in {"easy": 94, "medium": 80, "hard": 76}.items():
        done, score = run_level(scratch, level, "trained-changes")
        sentences = [s for part in every if part.part.startswith(level) for s in part.sentences]
        yield Measurement(f"Pooled macro F1, {level}", score, least=target)
        yield Measurement(f"CPU s, {level}", done.seconds)
        yield Measurement(
            f"Time over tf-idf's, {level}", done.seconds / tf_idf_seconds(sentences), most=30
        )
        yield Measurement(f"Peak MB, {level}", done.megabytes, most=2000)


def tf_idf_seconds(sentences):
    """Return the peer's least CPU time in three runs."""
    peer = TfidfVectorizer(analyzer="char", ngram_range=(4, 4))
    return min(timeit.repeat(lambda: peer.fit_transform(sentences), "", time.process_time, 3, 1))


def encoder(scratch):
    """Yield the scores with the encoder."""
    for level, target in {"easy": 95.5, "medium": 82, "hard": 78}.items():
        _, score = run_level(scratch, level, f"trained-changes[encoder={ENCODER}]")
        yield Measurement(f"Pooled macro F1 with the encoder, {level}", score, least=target)


def coauthor(scratch):
    """Yield the score of `trained-authors`."""
    done = run(scratch, "coauthor", "-d", "trained-authors")
    kappa = sb.leaderboard(done.db, metric="cohen-kappa")["mean"].item()
    yield Measurement("Cohen's kappa on CoAuthor", kappa, least=0.4)


def cache(scratch):
    """Yield how many sentences two runs embed, with other settings and an empty cache at first."""
    some = [word for n in range(1, 21) for word in ("--part", f"hard/problem-{n}")]
    folder, written = Path(scratch, "cache"), 0
    for name, penalty, bound in (("first", 0.4, {"least": 1}), ("second", 0.8, {"most": 0})):
        method = f"embedding-clusters[penalty={penalty}]"
        run(scratch, "--corpus", TEST, *some, "-d", method, SUDMAD_BENCH_CACHE=str(folder))
        with contextlib.closing(sqlite3.connect(folder / "cache.db")) as db:
            # Each row that is written, even over itself, takes a higher number.
            [(total,)] = db.execute("SELECT max(rowid) FROM items")
        yield Measurement(f"Sentences embedded by the {name} run", total - written, **bound)
        written = total


def held_out(scratch, methods, on_coauthor):
    """Return the methods' scores on held-out training problems."""
    chosen = [word for method in methods for word in ("-d", method)]
    if on_coauthor:
        done = run(
            scratch, "coauthor", "--part", "valid", "--train", "coauthor[parts=train]", *chosen
        )
        return sb.leaderboard(done.db, metric="cohen-kappa")[["method", "mean"]]
    with zipfile.ZipFile(data_folder() / TRAIN) as archive:
        for name in archive.namelist():
            fifth = int(re.search(r"\d+", name)[0]) % 5
            archive.extract(name, Path(scratch, "kept" if fifth else "held"))
    done = run(scratch, "--corpus", f"{scratch}/held", "--train", f"{scratch}/kept", *chosen)
    board = sb.leaderboard(done.db, metric="change-f1", by="dataset")
    return board.pivot(index="method", columns="dataset", values="pooled")


SECTIONS = {section.__name__: section for section in (plain, encoder, coauthor, cache)}


def main():
    """Print the chosen sections, and return 1 if a target is missed."""
    parser = parser_for(__doc__)
    parser.add_argument("sections", nargs="*", help=f"held-out, or any of {', '.join(SECTIONS)}")
    parser.add_argument("-d", dest="methods", action="append", help="a method, for held-out")
    parser.add_argument("--coauthor", action="store_true", help="hold out CoAuthor's texts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.sections == ["held-out"]:
            methods = arguments.methods or [
                "trained-authors" if arguments.coauthor else "trained-changes"
            ]
            print(held_out(scratch, methods, arguments.coauthor).round(4).to_string())
            return 0
        if unknown := set(arguments.sections) - set(SECTIONS):
            parser.error(f"unknown section {min(unknown)}")
        print("| Figure | Measured | Target |\n|---|--:|--:|")
        missed = False
        for section in arguments.sections or SECTIONS:
            for figure in SECTIONS[section](scratch):
                bounds = (("≥", figure.least), ("≤", figure.most))
                target = "".join(f"{sign} {n:g}" for sign, n in bounds if n is not None)
                target += ", missed" * figure.missed
                print(f"| {figure.name} | {figure.value:.4g} | {target} |", flush=True)
                missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
