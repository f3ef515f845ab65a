"""No table, caption or results page holds a path of the machine that made it."""

import pandas as pd
import pytest

import sudmad_bench as sb
from sudmad_bench.api.reproduction import Scope, run_and_write
from sudmad_bench.execution.options import RunOptions
from synthetic import write_corpus

pytestmark = pytest.mark.slow

# Plain letters, which no format escapes and no line wraps.
PRIVATE = "zebra"
METHODS = """
from pathlib import Path
import sudmad_bench as sb

class Cut(sb.Decomposer):
    name = "cut"
    model: Path | None = None
    def decompose(self, problem, seed):
        length = int(self.model.read_text()) if self.model else 7
        return [n // length % 2 for n in range(len(problem.sentences))]

class Shy(sb.Decomposer):
    name = "shy"
    def decompose(self, problem, seed):
        raise sb.Unsupported(f"See {__file__}")

class Taught(sb.TrainedDecomposer):
    name = "taught"
    def train(self, examples, seed):
        return 0
    def predict(self, model, problem, seed):
        return [model] * len(problem.sentences)

@sb.hookimpl
def sudmad_decomposers():
    return [Cut, Shy, Taught]
"""
SUITE = """
description = "The letters in {home}/toy"
corpus = '{home}/toy'
train = '{home}/lessons'
plugins = '{home}/methods.py'
group_size = 2
merge = "natural"
decomposers = [
    "cut", "cut[model={home}/long/m.txt,{home}/short/m.txt]", "shy", "taught",
]
"""
CONTENTS = """
featured = "cut"
suites = {{}}

[[tables]]
name = "all"
title = "From {home}/toy"
suite = "mine"
columns = [{{ each = "corpus" }}]
rows = [{{ each = "method" }}, {{ label = "Rival", best_baseline = true }}]
chart = {{ kind = "bars", axis = "Corpus" }}

[[tables]]
name = "models"
title = "Models"
suite = "mine"
columns = [{{ method = "cut[model={home}/long/m.txt,{home}/short/m.txt]" }}]
rows = [{{ each = "corpus" }}]
chart = {{ kind = "bars", axis = "Model" }}
"""
PUBLISHED = """\
paper,table,corpus,merge,authors,method,percent,upper_percent
p,1,toy,natural,"Ann,Bob Ann,Cy Bob,Cy",cut[model={home}/short/m.txt],99.0,
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A reproduction whose corpus, training set, plugin, models and database are all in here."""
    home = tmp_path_factory.mktemp("paths") / PRIVATE / "work"
    write_corpus(home / "toy"), write_corpus(home / "lessons", authors=["Di", "Ed"])
    files = {"mine.toml": SUITE, "contents.toml": CONTENTS, "published.csv": PUBLISHED}
    files = {name: text.format(home=home) for name, text in files.items()}
    files |= {"methods.py": METHODS, "long/m.txt": "40", "short/m.txt": "3"}
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    request = Scope((str(home / "mine.toml"),))
    assert run_and_write(request, home / "out", home / "r.db", RunOptions(1), home)
    return home


def test_no_file_of_a_reproduction_holds_a_path(home):
    texts = {file.name: file.read_text("utf-8") for file in (home / "out").rglob("*.*")}
    assert len(texts) == 9
    assert [name for name, text in texts.items() if PRIVATE in text] == []
    for section in ("is behind", "### Leaderboard", "## Shortfalls"):
        assert "m.txt" in texts["index.md"].partition(section)[2].partition("\n## ")[0]
    assert "--suite mine.toml`" in texts["index.md"] and "taught@lessons" in texts["all.csv"]


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown", "latex"])
def test_no_table_holds_a_path(home, checked, form):
    commands = [["table", "--title", f"From {home}/r.db"], ["ablation", "cut"]]
    if form != "table":  # A terminal's leaderboard gives the names that other commands take.
        commands += [["leaderboard"], ["compare", "cut", f"cut[model={home}/long/m.txt]"]]
    for words in commands:
        done = checked(*words, "--db", home / "r.db", "--format", form)
        assert "m.txt" in done.out and PRIVATE not in done.out + done.err, words


def test_settings_that_differ_in_a_folder_alone_keep_their_own_figures(home):
    table = sb.table(home / "r.db")
    scores = pd.Series(table.frame["measured"].to_numpy(), table.frame["row"])
    assert scores["cut[model=long/m.txt]"] == 1 > scores["cut[model=short/m.txt]"]
    assert any("See methods.py" in note for note in table.notes)
    assert PRIVATE not in f"{table!r} {table.notes} {table.frame.to_csv()}"
