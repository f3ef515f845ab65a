import re
from pathlib import Path

import pytest
import pythonbible

from sudmad_bench import InputError
from sudmad_bench.corpora import load_corpus
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.loading import _recognise
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.plugin.registry import Registry

TEXTS = {"texts/al/1.txt": "One.", "texts/bo/2.txt": "Two."}
BIBLE = {
    "Eze": (48, 1273),
    "Isa": (35, 676),
    "Jer": (52, 1364),
    "Job": (39, 1018),
    "Prov": (31, 915),
}
PLUGIN = """
import sudmad_bench as sb
from sudmad_corpora import Folders

class Mine({base}):
    name = "mine"
    recognises = classmethod(lambda cls, path: True)

@sb.hookimpl
def sudmad_corpus_loaders():
    return [Mine]
"""


@pytest.fixture
def load_real(real_corpora, load, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
    for entry in read_catalogue().values():  # Otherwise loading would go to the network.
        assert all((real_corpora / download.file).is_file() for download in entry.downloads)
    return lambda name: load(name).parts


def sizes(corpus):
    return {a: (len(corpus.documents_by(a)), len(corpus.sentences_by(a))) for a in corpus.authors}


def test_the_english_bible_has_the_papers_verses(load):
    (corpus,) = load("Bible-EN").parts
    assert sizes(corpus) == BIBLE
    assert corpus.sentences[0].startswith("The words of Jeremiah the son of Hilkiah")


def test_the_quick_suite_has_each_of_26_books_in_one_pair(load):
    quick = load_experiment("quick")
    (corpus,) = load(*quick.corpus).parts
    assert sorted(book for pair in quick.authors for book in pair) == sorted(corpus.authors)
    assert len(corpus.authors) == 26 and sizes(corpus).items() >= BIBLE.items()
    assert all(corpus.sentences) and min(verses for _, verses in sizes(corpus).values()) >= 100


def test_any_other_english_bible_is_refused_with_the_versions_to_install(load, monkeypatch):
    project = Path(__file__).parents[2] / "pyproject.toml"
    pins = " ".join(re.findall(r'"(pythonbible.*)"', project.read_text("utf-8")))
    verse = pythonbible.get_verse_text
    monkeypatch.setattr(pythonbible, "get_verse_text", lambda n: verse(n) + "!" * (n == 20031031))
    with pytest.raises(InputError, match=f"another text .* pip install {pins}$"):
        load("bible-en")

    def lacking(number):
        raise LookupError(number)

    monkeypatch.setattr(pythonbible, "get_verse_text", lacking)
    with pytest.raises(InputError, match="another text"):
        load("bible-en")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bible", BIBLE),
        ("becker-posner", {"Becker": (344, 14689), "Posner": (344, 12233)}),
        ("nyt", {"GC": (274, 11327), "MD": (298, 11660), "PK": (331, 12634), "TF": (279, 11230)}),
    ],
)
def test_sentence_counts_are_the_papers(load_real, name, expected):
    assert sizes(load_real(name)[0]) == expected


@pytest.mark.slow
def test_sanditon_and_the_speeches(load_real):
    chapters = [(d.author, d.name) for d in load_real("sanditon")[0].documents]
    assert chapters == [("Austen" if n <= 11 else "Lady", f"sandition_{n}") for n in range(1, 31)]
    speeches = sizes(load_real("speeches")[0])
    assert (speeches["Obama"][0], speeches["McCain"][0]) == (27, 20)


def test_single_topic_threads(load_real):
    threads = {part.part: part for part in load_real("single-topic")}
    assert len(threads) == 6
    posts = [(d.author, len(d.sentences)) for d in threads["traffic-congestion"].documents]
    assert posts == [("Becker", 57), ("Posner", 34), ("Becker", 21)]
    assert all("tenure" in " ".join(d.sentences) for d in threads["tenure"].documents)


@pytest.mark.slow
def test_the_annotated_bible_agrees_with_the_plain_one_chapter_by_chapter(load_real):
    (annotated,), (plain,) = load_real("bible-oshb"), load_real("bible")
    assert sizes(annotated) == BIBLE
    first = annotated.documents[0]
    assert first.sentences[0].startswith("דברי ירמיהו בן חלקיהו מן הכהנים")
    assert first.annotations["lemmas"][0].startswith("1697 3414 1121 2518 4480 3548")
    assert first.annotations["tags"][0].startswith("HNc HNp HNc HNp HR HTd_Nc")
    assert first.annotations["chapter_start"][:2] == ("1", "")
    openings = {(d.author, d.name): d.sentences[0].split()[0] for d in plain.documents}
    for chapter in annotated.documents:
        assert chapter.sentences[0].split()[0] == openings[chapter.author, chapter.name]
        for layer in ("lemmas", "tags"):
            lengths = [len(verse.split()) for verse in chapter.annotations[layer]]
            assert lengths == [len(verse.split()) for verse in chapter.sentences]


def test_own_catalogue_overrides_and_its_paths_are_relative_to_it(write, load):
    entry = "[Bible]\r\nPath = '..\\texts'\r\nAuthors = ['BO']\r\n".encode("utf-8-sig")
    write(TEXTS | {"config/mine.toml": entry})
    corpus = load("bible", Path("config/mine.toml"))
    assert (corpus.name, corpus.parts[0].sentences) == ("bible", ("Two.",))


def test_the_checksum_follows_the_text_not_its_encoding(write, load):
    write(TEXTS)
    before = load("texts").checksums
    write({"texts/al/1.txt": "One.\r\n".encode("utf-16")})
    assert load("texts").checksums == before
    write({"texts/al/1.txt": "Other."})
    assert load("texts").checksums != before


@pytest.mark.parametrize(
    ("catalogue", "name", "cause"),
    [
        ("", "bibel", "Did you mean 'bible'"),
        ("", "./absent", "is not at absent"),
        ("[c", "c", "not valid TOML"),
        ("path = 'texts'", "c", "under a heading"),
        ("[c]", "c", "give a `path`"),
        ("[c]\npaht = 'texts'", "c", "Did you mean 'path'"),
        ("[c]\npath = 'texts'\n[C]\npath = 'other'", "c", "twice"),
        ("[c]\nloader = 'lines'", "c", "reads one file or folder"),
        ("[c]\npath = 'texts'\nloader = 'folder'", "c", "Did you mean 'folders'"),
        ("[c]\npath = 'texts'\nauthors = ['boo']", "c", "Did you mean 'bo'"),
        ("[c]\npath = 'texts'\noptions.inside = 'x'", "c", "no folder"),
        ("[c]\npath = 'texts'\nloader = 'pan-clustering'", "c", "is empty"),
    ],
)
def test_a_bad_catalogue_or_name_gets_its_cause(write, load, catalogue, name, cause):
    write(TEXTS | {"corpora.toml": catalogue})
    with pytest.raises(InputError, match=cause):
        load(name)


def test_the_more_specific_loader_wins_and_a_tie_is_reported(write):
    write(TEXTS | {"a.py": PLUGIN.format(base="Folders")})
    write({"b.py": PLUGIN.format(base="sb.CorpusLoader")})
    assert load_corpus("texts", Registry.discover(["a.py"])).loader.name == "mine"
    with pytest.raises(InputError, match="Several loaders can read texts: folders, mine"):
        load_corpus("texts", Registry.discover(["b.py"]))


def test_a_plugins_loader_keeps_the_json_files_that_it_recognises(write):
    write({"own.json": "{}", "b.py": PLUGIN.format(base="sb.CorpusLoader")})
    assert _recognise(Path("own.json"), Registry.discover(["b.py"])) == "mine"
