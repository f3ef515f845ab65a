import pytest

from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry


@pytest.fixture(scope="session")
def load():
    registry = Registry.discover()
    return lambda source, catalogue=None: load_corpus(str(source), registry, catalogue)


@pytest.fixture
def documents_in(load):
    def read(source):
        (corpus,) = load(source).parts
        return [(d.author, d.name, *d.sentences) for d in corpus.documents]

    return read


@pytest.fixture
def problems_in(load):
    def read(source):
        return {
            part.part: [(unit, d.author) for d in part.documents for unit in d.sentences]
            for part in load(source).parts
        }

    return read


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files, given as path to content, under an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write_files(contents):
        for name, content in contents.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    return write_files
