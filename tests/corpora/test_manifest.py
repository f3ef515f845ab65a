"""Problems that a manifest rebuilds from files on a server, here one on loopback."""

import gzip
import hashlib
import json
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sudmad_bench import InputError
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry

FILES = {
    "ann.md": "By Ann\n\n“Ann wrote this,” she said. It rained.\n\nThe sun came out.\n",
    "ben.txt": "Ben wrote this -- or so. He left.\n",
    "cleo.txt": "Cleo schrieb dies. Es regnete.\n",
}
ANN = ['"Ann wrote this," she said.', "It rained.", "The sun came out."]
BEN = ["Ben wrote this — or so.", "He left."]
CLEO = ["Cleo schrieb dies.", "Es regnete."]


def problem(part, language, documents, samples=(), /, **fields):
    """A manifest's problem, whose digest comes from the text that is expected of it."""
    text = json.dumps([documents, samples], ensure_ascii=False, separators=(",", ":"))
    digest = hashlib.sha256(text.encode()).hexdigest()[:32]
    facts = {"part": part, "track": part.partition("/")[0], "language": language, "genre": "tale"}
    return facts | {"digest": digest} | fields


PROBLEMS = [
    problem(
        "hands/report/en-1",
        "en",
        [
            ["Ann", "A", ANN, {"paragraph_start": ["1", "", "1"], "section_start": ["1", "", "1"]}],
            ["Ben", "B", BEN, {"paragraph_start": ["1", ""], "section_start": ["", ""]}],
        ],
        passages=[[0, [[1, 4]]], [1, [[0, 2]]]],
        sections=[0, 2],
    ),
    problem(
        "names/absent/en-1",
        "en",
        [["Ann", "A", ANN[::2], {}]],
        [["Ben", "sample", BEN[1:], {}]],
        passages=[[0, [[1, 2], [3, 4]]]],
        samples=[[1, [[1, 2]]]],
        paragraphs=False,
    ),
    problem(
        "hands/book/de-1",
        "de",
        [["Cleo", "C", CLEO, {}]],
        passages=[[2, [[0, 2]]]],
        paragraphs=False,
    ),
]


class Handler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.asked.append(self.path.lstrip("/"))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(write, monkeypatch, tmp_path):
    """Serves the folder `upstream`, from which the corpus `mine` is made."""
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Handler, directory=tmp_path / "upstream")
    )
    server.asked = []
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    files = [
        {"url": f"http://127.0.0.1:{server.server_port}/{name}", "file": f"mine/{name}"}
        | {"sha256": hashlib.sha256(text.encode()).hexdigest(), "size": len(text.encode())}
        | {"loader": "prose", "source": "tales", "licence": "CC0"}
        for name, text in FILES.items()
    ]
    works = [[0, "Ann", "A", "en", ""], [1, "Ben", "B", "en", ""], [2, "Cleo", "C", "de", ""]]
    manifest = {"version": 3, "files": files, "works": works, "problems": PROBLEMS}
    write({f"upstream/{name}": text for name, text in FILES.items()})
    write({"corpora.toml": "[mine]\nmanifest = 'mine.json.gz'"})
    write({"mine.json.gz": gzip.compress(json.dumps(manifest).encode())})
    monkeypatch.setenv("SUDMAD_BENCH_DATA", "data")
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def mine():
    return partial(load_corpus, "mine", Registry.discover())


def names(parts):
    return [part.part for part in parts]


def test_problems_are_the_listed_stretches_with_their_structure_and_samples(server, mine):
    report, absent, book = mine().parts
    assert (report.authors, report.sentences) == (("Ann", "Ben"), (*ANN, *BEN))
    assert report.documents[0].annotations["section_start"] == ("1", "", "1")
    assert [(each.author, each.sentences) for each in absent.samples] == [("Ben", ("He left.",))]
    assert (book.track, book.language, book.genre) == ("hands", "de", "tale")
    assert sorted(server.asked) == list(FILES)


@pytest.mark.parametrize(
    ("wanted", "part", "files"),
    [
        (lambda part: part.language == "de", "hands/book/de-1", ["cleo.txt"]),
        (lambda part: part.track == "names", "names/absent/en-1", ["ann.md", "ben.txt"]),
    ],
)
def test_a_selection_needs_only_its_own_files(server, mine, wanted, part, files):
    chosen = mine(wanted=wanted)
    assert (names(chosen.parts), sorted(server.asked)) == ([part], files)
    assert len(chosen.listed) == 3 and not chosen.missing
    assert mine(wanted=wanted, download=False).parts == chosen.parts
    with pytest.raises(InputError, match="corpora fetch mine"):
        mine(download=False)
    assert chosen.parts[0] in mine().parts
    assert chosen.checksums["version"] == mine().checksums["version"]


def test_a_vanished_file_costs_only_its_own_problems(server, mine):
    Path("upstream/ben.txt").unlink()
    corpus = mine()
    assert names(corpus.parts) == ["hands/book/de-1"]
    assert list(corpus.missing) == ["hands/report/en-1", "names/absent/en-1"]
    assert corpus.missing["hands/report/en-1"].endswith("/ben.txt is gone.")


def test_with_no_network_there_is_one_error(server, mine, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="the server cannot be reached"):
        mine()


@pytest.mark.parametrize("loader", ["aozora", "parlamint"], ids=["other text", "an error"])
def test_a_problem_that_is_now_read_otherwise_is_left_out(server, mine, loader):
    manifest = json.loads(gzip.decompress(Path("mine.json.gz").read_bytes()))
    manifest["files"][2]["loader"] = loader
    manifest["problems"][2]["passages"] = [[2, [[1, 2]]]]
    Path("mine.json.gz").write_bytes(gzip.compress(json.dumps(manifest).encode()))
    assert mine().missing == {"hands/book/de-1": "The files no longer give the text of version 3."}


def test_problems_are_read_once_and_a_damaged_copy_again(server, mine):
    first = mine().parts
    for file in Path("data/mine").iterdir():
        file.unlink()
    server.asked.clear()
    assert (mine().parts, server.asked) == (first, [])
    kept = Path("cache/problems", PROBLEMS[2]["digest"])
    kept.write_bytes(kept.read_bytes().replace(b"Cleo", b"Theo"))
    assert (mine().parts, server.asked) == (first, ["cleo.txt"])


def test_a_cache_that_cannot_be_written_is_done_without(server, mine, write):
    write({"cache": "a file"})
    assert len(mine().parts) == 3


@pytest.mark.parametrize("content", [b"{}", gzip.compress(b"{}"), gzip.compress(b"{}")[:-9]])
def test_a_damaged_manifest_is_named(server, mine, write, content):
    write({"mine.json.gz": content})
    with pytest.raises(InputError, match=r"mine\.json\.gz is not a readable manifest"):
        mine()
