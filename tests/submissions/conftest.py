"""A small benchmark of two tracks and two languages, shipped in place of the real one."""

import importlib.util
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import sudmad_bench as sb
from plugin_files import write_methods
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.review import reference
from sudmad_bench.store.lifecycle import open_untouched

LOADER = """
import random
import sudmad_bench as sb

def problem(track, language, number, edition):
    rng, name = random.Random(f"{track}{language}{number}"), f"{language}{number}"
    authors = [f"{track} {name} {n}" for n in range(1 + (track == "merges" or number % 2))]
    words = edition if (track, name) == ("merges", "de0") else ""
    documents = tuple(
        sb.Document(a, a, tuple(f"Unpublished {a} {n}{words}." for n in range(rng.randint(4, 9))))
        for a in authors
    )
    part = f"{track}/kind/{name}"
    return sb.Corpus(documents, part, track=track, language=language, genre="tale")

class Tracks(sb.CorpusLoader):
    name = "tracks"

    def load(self, paths):
        edition = paths[0].read_text()
        return [
            problem(track, language, number, edition)
            for track in ("merges", "hands") for language in ("de", "en") for number in range(4)
        ]

@sb.hookimpl
def sudmad_corpus_loaders():
    return [Tracks]
"""
BUILT_IN = ["middle-cut", "one-author"]
SUITE = {
    "name": "standard",
    "corpus": "tracks",
    "plugins": ["loader.py", "mine.py"],
    "decomposers": BUILT_IN,
    "problems": [{"track": "merges"}, {"track": "hands", "withhold_count": True}],
}


def update_reference(db, folder):
    path = Path(__file__).parents[2] / "benchmarks" / "update_reference.py"
    spec = importlib.util.spec_from_file_location("update_reference", path)
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    with open_untouched(db) as database:
        script.update(database, load_experiment(SUITE), folder / "standard")


@pytest.fixture(scope="session")
def _prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    with chdir(folder):
        Path("loader.py").write_text(LOADER)
        Path("edition.txt").write_text("")
        Path("corpora.toml").write_text('[tracks]\npath = "edition.txt"\nloader = "tracks"')
        members = 'citation, estimates_count = "Ann (2027)", True'
        write_methods(Path("mine.py"), members=members, mine="cut = 6")
        sb.run(SUITE, "sudmad-bench.db", decomposers="mine", jobs=1)
        shutil.copy("sudmad-bench.db", "all.db")
        sb.run(SUITE, "all.db", jobs=1)
        update_reference("all.db", folder / "reference")
    return folder


@pytest.fixture
def benchmark(_prepared, tmp_path, monkeypatch):
    """The default database has the method `mine`, and `all.db` the built-in ones as well."""
    shutil.copytree(_prepared, tmp_path, dirs_exist_ok=True)
    (tmp_path / "submitted").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUDMAD_BENCH_DB", raising=False)
    monkeypatch.setattr(reference, "FOLDER", tmp_path / "reference")
    return tmp_path
