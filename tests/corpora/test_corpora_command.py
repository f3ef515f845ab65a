import json

from typer.testing import CliRunner

from sudmad_bench.cli import app


def rows(*arguments):
    result = CliRunner().invoke(app, ["corpora", *arguments, "--format", "json"])
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)


def test_list_says_which_files_are_at_hand(write, monkeypatch):
    write({"corpora.toml": "[gone]\npath = 'gone'", "data/daks-clark-data.zip": "x"})
    monkeypatch.setenv("SUDMAD_BENCH_DATA", "data")
    files = {row["name"]: row["files"] for row in rows("list")}
    assert [files[name] for name in ("bible-en", "sanditon", "nyt", "gone")] == [
        *("present", "present", "to fetch", "missing")
    ]


def test_fetch_counts_each_authors_text(write):
    write({"t.csv": "author,text\nBo,One. Two.\nAl,Three.\nBo,Four."})
    assert rows("fetch", "t.csv") == [
        {"author": "Al", "documents": 1, "sentences": 1},
        {"author": "Bo", "documents": 2, "sentences": 3},
    ]


def test_fetch_counts_ready_made_problems(write):
    write({"c/easy/problem-1.txt": "a\nb", "c/easy/truth-problem-1.json": '{"changes": [1]}'})
    assert rows("fetch", "c") == [{"dataset": "easy", "problems": 1, "sentences": 2}]


def test_a_loader_that_crashes_gets_one_message(write, command):
    plugin = """import sudmad_bench as sb
class Broken(sb.CorpusLoader):
    name = "broken"
    def load(self, paths): return 1 / 0
@sb.hookimpl
def sudmad_corpus_loaders(): return [Broken]
"""
    write({"p.py": plugin, "corpora.toml": "[mine]\nloader = 'broken'"})
    done = command("corpora", "fetch", "mine", "--plugin", "p.py")
    assert done.status == 2
    assert done.err == "Error: The loader of 'mine' failed: ZeroDivisionError: division by zero\n"
