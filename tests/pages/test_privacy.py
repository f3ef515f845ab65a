"""Nothing that is made for others holds a path of the machine, and reruns work elsewhere."""

import contextlib
import html
import json
import re
import shlex
import shutil
import sqlite3
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sudmad_bench as sb
from report import stored
from sudmad_bench.api.reports import export_rows, write_report
from sudmad_bench.plugin.registry import Registry
from synthetic import sentences_by, write_corpus

pytestmark = pytest.mark.slow

SECRET = "Ann Private"
PLUGIN = '''
from pathlib import Path

import numpy as np
import sudmad_bench as sb

class Blocks(sb.TrainedDecomposer):
    """Takes turns in blocks whose length is in a file."""
    name = "blocks"
    file: Path = Path("absent")

    def train(self, examples, seed):
        return len(examples)

    def predict(self, model, problem, seed):
        labels = np.arange(len(problem.sentences)) // int(self.file.resolve().read_text()) % 2
        return sb.Decomposition(labels, diagnostics={"code": __file__})

class Blames(sb.Decomposer):
    """Names its files in a warning."""
    name = "blames"
    estimates_count = True
    file: Path = Path("absent")

    def decompose(self, problem, seed):
        labels = np.arange(len(problem.sentences)) * 2 // len(problem.sentences)
        return sb.Decomposition(labels, warnings=(f"{__file__} distrusts {self.file}.",))

@sb.hookimpl
def sudmad_decomposers():
    return [Blocks, Blames]
'''
SCORES = "SELECT metric, value, seed FROM results WHERE {} ORDER BY metric"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with an experiment that uses every kind of file. One of its methods fails."""
    folder = tmp_path_factory.mktemp("machine") / SECRET / "thesis"
    write_corpus(folder / "data" / "toy", ("Ann", "Bob"), 1, 20)
    write_corpus(folder / "data" / "lessons", ("Di", "Ed"), 1, 20)
    files = {"code/mine.py": PLUGIN, "short/n.txt": "3", "long/n.txt": "11", "etc/own.toml": ""}
    for name, text in files.items():
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)
    lengths = ",".join(json.dumps(str(folder / n / "n.txt")) for n in ("short", "long", "lost"))
    with contextlib.chdir(folder), pytest.warns(RuntimeWarning, match="FileNotFoundError"):
        sb.run(
            corpus="data/toy",
            train=f"{folder}/data/lessons[repeats=1]",
            decomposers=f"blocks[file={lengths}]",
            merge="uniform[max_run=6]",
            plugins=[folder / "code" / "mine.py"],
            catalogue="etc/own.toml",
            repeats=1,
            db="results.db",
            jobs=1,
        )
    return folder


def report_on(db, folder):
    write_report(folder / "report.html", db, Registry.discover(), None, None)
    return (folder / "report.html").read_text(encoding="utf-8")


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def reruns_in(page):
    return [shlex.split(text_of(c)) for c in re.findall(r'<code class="rerun">(.*?)</code>', page)]


def assert_no_path(text, *more):
    """The folders above the project's, and the place where this package is installed."""
    for part in ("Private", "machine0", str(Path(sb.__file__).parent.parent), *more):
        assert part not in text


def test_a_report_has_no_path_and_its_command_works_in_a_copy(project, tmp_path, checked):
    page = report_on(project / "results.db", tmp_path)
    text = text_of(page)
    assert_no_path(page + text)
    assert 'File "mine.py", line' in text
    assert "No such file or directory: 'lost/n.txt'" in text
    legends = re.findall(r">([^<]*)</text>", page)
    assert {"short/n.txt", "long/n.txt", "lost/n.txt"} <= set(legends)

    copy = shutil.copytree(project, tmp_path / "elsewhere" / "renamed")
    [command] = [words for words in reruns_in(page) if any("long/n.txt" in w for w in words)]
    away = project.rename(project.with_name("away"))
    try:
        with contextlib.chdir(copy):
            checked(*command[1:], "-j", 1)
    finally:
        away.rename(project)
    again = sb.query(SCORES.format("value IS NOT NULL"), copy / command[command.index("--db") + 1])
    first = sb.query(
        SCORES.format("value IS NOT NULL AND method LIKE '%long%'"), copy / "results.db"
    )
    assert len(first) > 3
    assert again.equals(first)


def test_exports_keep_methods_apart_and_json_readable(project, tmp_path, db, checked):
    checked("db", "merge", project / "results.db", "--db", db)
    everything = "SELECT * FROM trials, runs, methods"
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        for sql in (everything, None):
            export_rows(out := tmp_path / name, db, sql=sql)
            is_parquet = name.endswith("parquet")
            assert_no_path(str(pq.read_table(out).to_pylist()) if is_parquet else out.read_text())
    rows = pq.read_table(out).to_pylist()
    assert {(row["method"], json.loads(row["params"])["file"]) for row in rows} == {
        (f'blocks[file="{name}/n.txt"]@lessons[repeats=1]', f"{name}/n.txt")
        for name in ("short", "long", "lost")
    }
    assert SECRET in sb.query("SELECT method FROM results", db)["method"][0]


@pytest.mark.parametrize("form", ["csv", "json", "markdown", "latex"])
def test_a_leaderboard_for_others_names_files_alone(project, checked, form):
    done = checked("leaderboard", "--db", project / "results.db", "--format", form)
    assert_no_path(done.out + done.err)
    assert set(re.findall(r"(\w+)/[\\ ]*n\.txt", done.out)) == {"short", "long", "lost"}


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_an_earlier_release_on_another_system(tmp_path, checked, revision):
    db = tmp_path / "old.db"
    shutil.copy(Path(__file__).parents[1] / "store" / "revisions" / f"{revision}.db", db)
    home = rf"C:\Users\{SECRET}"
    with contextlib.closing(sqlite3.connect(db)) as old, old:
        old.execute(
            "UPDATE runs SET definition = json_set(definition, '$.corpus[0]', 'texts\\toy'),"
            " provenance = json_set(provenance, '$.corpora.toy.source', ?, '$.catalogue', ?,"
            " '$.plugin_files', json_array(?))",
            [rf"{home}\thesis\texts\toy", rf"{home}\own.toml", rf"{home}\code\mine.py"],
        )
        old.execute("UPDATE trials SET error = ? WHERE status = 'failed'", [rf"No {home}\a.txt"])
    write_report(tmp_path / "report.html", db, Registry.discover(), "first", None)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    cited = checked("cite", "--experiment", "first", "--db", db).out
    export_rows(tmp_path / "runs.csv", db, sql="SELECT * FROM runs, trials")
    assert_no_path(page + cited + (tmp_path / "runs.csv").read_text(), "Users")
    assert "No a.txt" in page
    assert "own.toml is not here: give --catalogue" in cited
    files = [word for word in reruns_in(page)[0] if word.startswith("./")]
    assert files == ["./texts/toy", "./own.toml", "./mine.py"]


@pytest.mark.parametrize(
    ("source", "catalogue", "expected"),
    [
        ("bible-en", "/home/ann/clone/corpora.toml", "bible-en"),
        ("/home/ann/work/data/toy", "/home/ann/work/corpora.toml", "./data/toy"),
        ("/home/ann/toy", "/home/corpora.toml", "./toy"),
        ("/home/ann/toy", None, "./toy"),
    ],
)
def test_a_command_names_neither_the_usual_catalogue_nor_a_home(
    database, tmp_path, monkeypatch, source, catalogue, expected
):
    monkeypatch.chdir("/")
    stored.store(database, [stored.Attempt(stored.Case("AB"), "method", [0, 1])])
    with contextlib.closing(sqlite3.connect(database)) as edited, edited:
        edited.execute(
            "UPDATE runs SET provenance ="
            " json_set(provenance, '$.corpora.letters.source', ?, '$.catalogue', ?)",
            [source, catalogue],
        )
    [command] = reruns_in(report_on(database, tmp_path))
    assert " ".join(command) == (
        f"sudmad-bench run --corpus {expected} --authors A,B --merge uniform -d method --seed 0"
        " --repetition 0 --db results-trial-1.db --force"
    )


@pytest.mark.parametrize("task", ["decompose", "cluster"])
def test_a_manuscripts_files_lose_their_folders_and_its_words_stay(project, checked, task):
    own = "It lay in /home/hero/attic/will.txt all along."
    texts = project / task
    for name in ("ann/1.txt", "bob/1.txt", "bob/2.txt"):
        (texts / name).parent.mkdir(parents=True, exist_ok=True)
        (texts / name).write_text(" ".join([own, *sentences_by(name, 20)]))
    (texts / "scan.png").write_bytes(b"\x89PNG")
    method = ("--plugin", project / "code" / "mine.py", "-d", f'blames[file="{project}/m.bin"]')
    source = texts if task == "cluster" else texts / "ann" / "1.txt"
    done = checked(task, source, *method, "--html", "page.html", "--summary", "summary.json")
    page, summary = Path("page.html").read_text(), Path("summary.json").read_text()
    rows = checked(task, source, *method, "--format", "csv")
    assert_no_path(page + summary + done.out + rows.out + rows.err, "thesis")
    assert own in page
    assert "mine.py distrusts m.bin." in page
    found = json.loads(summary)
    assert found["method"] == 'blames[file="m.bin"]'
    assert ([each["document"] for each in found["read"]], found["passed_over"]) == (
        (["ann/1.txt", "bob/1.txt", "bob/2.txt"], ["scan.png"])
        if task == "cluster"
        else (["1.txt"], [])
    )
