"""Made `0001-mixed.db`. It needs the code of revision 0001 (commit b528d19) on PYTHONPATH.

Each experiment runs three repetitions, has one thing edited, and runs the first two again.
"""

import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = Path(__file__).resolve().with_name("0001-mixed.db")
PLUGINS = {
    "method": """
class Own(sb.Decomposer):
    name = "cut"
    def decompose(self, problem, rng):
        return sb.Decomposition([int(n >= {edit}) for n in range(len(problem.sentences))])
@sb.hookimpl
def sudmad_decomposers(): return [Own]
""",
    "merge": """
class Own(sb.MergeStrategy):
    name = "drawn"
    def merge(self, corpus, rng):
        return sb.Layout(rng.permutation(len(corpus.sentences))[{edit}:])
@sb.hookimpl
def sudmad_merge_strategies(): return [Own]
""",
    "metric": """
class Own(sb.Metric):
    name = "own"
    def score(self, truth, predicted): return {edit} / 10
@sb.hookimpl
def sudmad_metrics(): return [Own]
""",
}


def run(name, repeats, edited=None):
    """Run an experiment on a corpus of its own, with the second version of what is `edited`."""
    for author in ("Ann", "Bob"):
        Path(name, author).mkdir(parents=True, exist_ok=True)
        size = 5 if edited == "text" else 4
        Path(name, author, "a.txt").write_text(f"{author} wrote this line. " * size)
    options = ["--name", name, "--corpus", name, "--repeats", str(repeats), "-j", "1"]
    for kind, source in PLUGINS.items():
        file = Path(f"{kind}_plugin", f"own_{kind}.py")
        file.parent.mkdir(exist_ok=True)
        file.write_text("import sudmad_bench as sb" + source.format(edit=1 + (edited == kind)))
        options += ["--plugin", file]
    options += ["-d", "cut", "--merge", "drawn", "--metric", "own"]
    subprocess.run([sys.executable, "-B", "-m", "sudmad_bench", "run", *options], check=True)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name in ("nothing", "text", "method", "merge", "metric"):
        run(name, 3)
        run(name, 2, edited=name)
    with contextlib.closing(sqlite3.connect("sudmad-bench.db", isolation_level=None)) as connection:
        # Leave out what describes the machine that ran this.
        connection.executescript(
            f"""
            UPDATE runs SET definition = replace(definition, '{folder}/', ''),
                provenance = json_set(replace(provenance, '{folder}/', ''), '$.catalogue', NULL,
                    '$.platform', 'Linux', '$.packages', json('{{"sudmad-bench": "0.1.0"}}'));
            PRAGMA journal_mode = DELETE;
            PRAGMA page_size = 1024;
            VACUUM INTO '{TARGET}';
            """
        )
