"""Time the framework against its peers, and print a Markdown table.

    python benchmarks/framework_speed.py [overhead] [loop] [resume] [workers] [leaderboard] [start]

Times are wall-clock times of whole commands, start-up included, so use an idle machine. `loop`
counts the CPU time of all processes instead. The script needs Optuna, and `workers` needs the `nyt`
corpus.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from common import parse_sections, parser_for

COMMAND = [sys.executable, "-m", "sudmad_bench"]
TRIALS = 10_000
OPTUNA = f"""
import optuna
optuna.logging.set_verbosity(optuna.logging.ERROR)
study = optuna.create_study(storage="sqlite:///optuna.db", sampler=optuna.samplers.RandomSampler(0))
study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials={TRIALS})
"""
IDLE = """
import sudmad_bench as sb

class Idle(sb.Decomposer):
    name = "idle"
    setting: int = 0
    def decompose(self, problem, seed):
        return [0] * len(problem.sentences)

@sb.hookimpl
def sudmad_decomposers():
    return [Idle]
"""
LOOP = """
import functools, psutil, sudmad_bench as sb

def idle(sentences, setting=0):
    return [0] * len(sentences)

def spent():
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(member.cpu_times()[:4]) for member in family)

for n in range(10, 18):
    before = spent()
    rows = sb.run(corpus="bible-en", authors="Jer,Eze", decomposers=[{method}], name="sweep")
    psutil.wait_procs(psutil.Process().children(recursive=True)[1:])
    print(spent() - before - rows["seconds"][0])
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Ratio:
    measure: str
    ours: float
    peer: float
    target: str
    unit: str = "s"

    def __str__(self) -> str:
        figures = f"{self.ours:.2f} {self.unit} | {self.peer:.2f} {self.unit}"
        return f"| {self.measure} | {figures} | {self.ours / self.peer:.3f} | {self.target} |"


def measure(folder: Path, *command: object) -> Usage:
    """The time of a command, and the peak memory of its own process without its workers."""
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(list(map(str, command)), cwd=folder, **quiet)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"Failed with status {process.returncode}: {command}")
    return Usage(time.perf_counter() - started, peak / 2**20)


def fastest(folder: Path, *command: object, runs: int = 3) -> float:
    return min(measure(folder, *command).seconds for _ in range(runs))


def idle_run(folder: Path, problems: int, settings: int, db: str) -> list[object]:
    """Trials that do nothing, on 40 sentences. They are still scored by every metric and stored."""
    (folder / "idle.py").write_text(IDLE)
    for author in "AB":
        (folder / "tiny" / author).mkdir(parents=True, exist_ok=True)
        (folder / "tiny" / author / "1.txt").write_text(f"A line by {author} stands here.\n\n" * 20)
    method = f"idle[setting={','.join(map(str, range(settings)))}]"
    problem = ["--corpus", "tiny", "--merge", "uniform[max_run=10]", "--repeats", problems]
    return [*COMMAND, "run", *problem, "--plugin", "idle.py", "-d", method, "--db", db]


def overhead(folder: Path) -> Iterator[Ratio]:
    command = [*idle_run(folder, TRIALS, 1, "idle.db"), "--jobs", 1]
    ours = measure(folder, *command).seconds
    peer = measure(folder, sys.executable, "-c", OPTUNA).seconds
    yield Ratio("10,000 idle trials on one worker, against Optuna", ours, peer, "≤ 0.1")
    yield Ratio("Resuming those, against their first run", fastest(folder, *command), ours, "≤ 0.1")


def loop(folder: Path) -> Iterator[Ratio]:
    """The overhead of `sb.run` on one trial: its CPU time, less the method's own."""
    methods = {
        "a plain function": "functools.partial(idle, setting=n)",
        "`sequential-ud-refined`": "f'sequential-ud-refined[threshold={n}]'",
    }
    for name, method in methods.items():
        command = [sys.executable, "-c", LOOP.format(method=method)]
        output = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)
        first, second, *later = map(float, output.split())
        for which, seconds in (("The second", second), ("A later", statistics.median(later))):
            yield Ratio(f"{which} `sb.run` of {name}, against the first", seconds, first, "≤ 0.33")


def resume(folder: Path) -> Iterator[Ratio]:
    pairs = [*COMMAND, "run", "--corpus", "bible-en", "--group-size", 2, "--repeats", TRIALS // 20]
    command = [*pairs, "-d", "one-author", "-d", "random", "--name", "pairs"]
    first = measure(folder, *command).seconds
    again = fastest(folder, *command)
    yield Ratio(
        "Resuming 10,000 `one-author` and `random` trials on `bible-en`", again, first, "≤ 0.1"
    )

    more = [*pairs[:-1], 50, "-d", "random", "--seed", 1]
    full, empty = (measure(folder, *more, *db).megabytes for db in ([], ["--db", "empty.db"]))
    yield Ratio(
        "Coordinator's memory with those labels stored, against none", full, empty, "≈ 1", "MB"
    )


def workers(folder: Path) -> Iterator[Ratio]:
    trials = ["--corpus", "nyt", "--group-size", 2, "-d", "sequential-ud-refined"]
    measure(folder, *COMMAND, "run", *trials, "--db", "compiled.db")
    one, two = (
        measure(
            folder, *COMMAND, "run", *trials, "--repeats", 40, "-j", n, "--db", f"{n}.db"
        ).seconds
        for n in (1, 2)
    )
    yield Ratio(
        "One worker against two, on 240 trials of `sequential-ud-refined`", one, two, "≥ 1.7"
    )


def leaderboard(folder: Path) -> Iterator[Ratio]:
    seconds = []
    for size in (10 * TRIALS, TRIALS):
        measure(folder, *idle_run(folder, size // 10, 10, f"{size}.db"))
        seconds.append(fastest(folder, *COMMAND, "leaderboard", "--db", f"{size}.db"))
    yield Ratio("`leaderboard` on 100,000 trials, against 10,000", *seconds, "≤ 12")


def start(folder: Path) -> Iterator[Ratio]:
    ours = fastest(folder, *COMMAND, "--help", runs=5)
    peer = fastest(
        folder, sys.executable, "-c", "import pandas, sklearn.mixture, sqlalchemy", runs=5
    )
    yield Ratio(
        "`--help`, against importing pandas, `sklearn.mixture` and SQLAlchemy", ours, peer, "≤ 0.4"
    )


def main() -> None:
    sections = {run.__name__: run for run in (overhead, loop, resume, workers, leaderboard, start)}
    names = parse_sections(parser_for(__doc__), sections).sections
    print("| Measure | First | Second | Ratio | Target |\n|---|---:|---:|---:|---|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for ratio in sections[name](Path(folder)):
                print(ratio, flush=True)


if __name__ == "__main__":
    main()
