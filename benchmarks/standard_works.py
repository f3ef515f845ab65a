"""The works from which make_standard.py builds problems: who wrote what, and which of it is prose.

Each file is read by the loader that users will read it with. The prepared labels hold another
reading of the same file, without bylines or boilerplate, and only what both agree on is used.
"""

import hashlib
import json
import lzma
import re
import subprocess
import sys
import tomllib
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from urllib.parse import quote

import numpy as np
from common import REGISTRY

from sudmad_bench import InputError
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import data_folder, fetch
from sudmad_bench.corpora.loading import read_documents
from sudmad_corpora.book_descriptions import read_descriptions
from sudmad_corpora.books import CATALOGUED

read_file = partial(read_documents, REGISTRY)
SETTINGS = tomllib.loads(Path(__file__).with_name("standard_sources.toml").read_text("utf-8"))
LARGEST_FILE = 1_600_000
LAST_YEAR = 2022
"""A later piece may have had a language model's help."""
SHORTEST_WORK = 150
BOILERPLATE = re.compile(
    r"(?i)copyright ©|copyright \(c\)|about the author|published in issue|project gutenberg"
    r"|transcriber|\w@\w+\.\w|\{[{%]|//"
)


@dataclass(eq=False)
class WritersWork:
    """A book, article, chapter or speech, as the paragraphs of its file that are its writer's.

    `spans` has each paragraph's first sentence and end, `ends` the words up to its end, and `opens`
    whether it starts a section. Works with the same `collection` were published together.
    """

    source: str
    file: dict
    author: str
    title: str
    language: str
    genre: str
    year: int | None
    collection: str = ""
    spans: list = field(default_factory=list)
    ends: np.ndarray = None
    opens: list = field(default_factory=list)

    @property
    def words(self):
        """The work's length."""
        return int(self.ends[-1])


def is_test_writer(name):
    """Say whether a writer belongs to the test part."""
    letters = unicodedata.normalize("NFKD", name.split()[-1])
    key = "".join(c for c in letters if not unicodedata.combining(c)).casefold()
    return hashlib.sha256(key.encode()).digest()[0] % 2 == 1 and name not in SETTINGS["tuned"]


def works_of(name, labels, copies):
    """Return a source's works, having put their files in the data folder."""
    source = SETTINGS["sources"][name]
    with lzma.open(labels / source["labels"], "rt", encoding="utf-8") as file:
        rows = _chapters(json.load(file)) if "volumes/" in source["labels"] else _rows(file)
    git = ["git", "-C", copies / source["repository"].replace("/", "+") / "repo"]
    read = _speeches if "sittings" in source else _texts
    return [work for work in read(name, source, rows, git) if work.words >= SHORTEST_WORK]


def _rows(file):
    """Return the labels of a source that has a work on each line."""
    return [row for row in map(json.loads, file) if (row["year"] or 0) <= LAST_YEAR]


def _chapters(volume):
    """Return the labels of a volume's chapters."""
    shared = {"language": volume["language"], "year": None, "collection": volume["title"]}
    return [shared | {"work": chapter["path"]} | chapter for chapter in volume["sections"]]


def _saved(name, source, path, git):
    """Copy a file to where a download would go, and return the manifest's record of it."""
    show = [*git, "cat-file", "blob", f"{source['commit']}:{path}"]
    data = subprocess.run(show, capture_output=True, check=True).stdout
    digest = hashlib.sha256(data).hexdigest()
    file = f"standard/{name}-{digest[:8]}{Path(path).suffix}"
    (data_folder() / "standard").mkdir(parents=True, exist_ok=True)
    (data_folder() / file).write_bytes(data)
    url = f"https://raw.githubusercontent.com/{source['repository']}/{source['commit']}/"
    return {"url": url + quote(path), "file": file, "sha256": digest, "size": len(data)}


def _texts(name, source, rows, git):
    """Yield the works of a source that has one in each file."""
    for row in rows:
        path = row.get("path", row["work"])
        file = _saved(name, source, path, git)
        if file["size"] > LARGEST_FILE:
            continue
        try:
            (document,) = read_file(source.get("loader", "prose"), data_folder() / file["file"])
        except InputError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        author = SETTINGS["aliases"].get(row["author"], row["author"])
        genre = source.get("genre") or row["genre"]
        issue = path.partition("/")[0] if name == "linux-gazette" else row.get("collection", "")
        work = WritersWork(
            name, file, author, row["work"], row["language"], genre, row["year"], issue
        )
        if kept := _prose(document, row):
            yield _with_paragraphs(work, document, kept)


def _prose(document, row):
    """Return the paragraphs of a document that are its writer's prose."""
    paragraphs = _paragraphs(document)
    prepared = _letters(row.get("text") or " ".join(row["sections"]))

    def agrees(span):
        own = [_letters(sentence)[:30] for sentence in document.sentences[slice(*span)]]
        return 2 * sum(len(each) for each in own if each in prepared) > len("".join(own))

    def is_fragment(span):
        text = " ".join(document.sentences[slice(*span)])
        return len(text) < 50 and text[-1:].isalnum()

    def is_landmark(span):
        return len("".join(document.sentences[slice(*span)])) > 80 and agrees(span)

    if "text" in row:
        kept = [span for span in paragraphs if agrees(span) and not is_fragment(span)]
    else:  # The labels have only some of a book's chapters, which show where its body lies.
        first = next(filter(is_landmark, paragraphs), (0, 0))
        last = next(filter(is_landmark, reversed(paragraphs)), (0, 0))
        kept = [span for span in paragraphs if first <= span <= last]
    texts = {span: " ".join(document.sentences[slice(*span)]) for span in kept}
    signature = row["author"].casefold()
    return [
        span
        for span, text in texts.items()
        if signature not in text.casefold() and not BOILERPLATE.search(text)
    ]


def _speeches(name, source, rows, git):
    """Yield the members' turns in sittings that are spread evenly over the years."""
    listing = [*git, "ls-tree", "-r", "--name-only", source["commit"], source["sittings"]["folder"]]
    names = subprocess.run(listing, capture_output=True, check=True, text=True).stdout.splitlines()
    paths = {Path(path).stem: path for path in names}
    by_sitting = defaultdict(list)
    for row in rows:
        by_sitting[row["work"].partition(".")[0]].append(row)
    sittings, members, files = sorted(by_sitting), {}, {}
    for sitting in sittings:
        # The labels give the speaker's name for some turns, and the file their id for all.
        show = [*git, "cat-file", "blob", f"{source['commit']}:{paths[sitting]}"]
        text = subprocess.run(show, capture_output=True, check=True).stdout.decode()
        for row in by_sitting[sitting]:
            tag = re.search(rf'<u\s[^>]*"{re.escape(row["work"])}"[^>]*>', text)[0]
            members[re.search(r'who="#(.*?)"', tag)[1]] = row["author"]
    usual = _common_words(" ".join(row["text"] for row in rows[::10]), 12)
    for at in np.linspace(0, len(sittings) - 1, source["sittings"]["count"]).astype(int):
        sitting, row = sittings[at], by_sitting[sittings[at]][0]
        files[sitting], start = _saved(name, source, paths[sitting], git), 0
        for turn in read_file("parlamint", data_folder() / files[sitting]["file"]):
            # The first and last paragraphs are greetings and thanks, or cut off by the chair.
            kept = _paragraphs(turn)[1:-1]
            in_language = len(usual & _common_words(" ".join(turn.sentences), 30)) >= 9
            if kept and turn.author in members and in_language:
                facts = (members[turn.author], turn.name, row["language"], "speech", row["year"])
                work = WritersWork(name, files[sitting], *facts, sitting)
                yield _with_paragraphs(work, turn, kept, start)
            start += len(turn.sentences)


def catalogued_books():
    """Return each of the catalogue's `books`: its description, documents and file's record."""
    described = {book.file: (name, book) for name, book in read_descriptions(CATALOGUED).items()}
    return [
        (
            *described[Path(each.file).name],
            read_file("catalogued-books", fetch(each)),
            each.model_dump() | {"size": fetch(each).stat().st_size},
        )
        for each in read_catalogue()["books"].downloads
    ]


def _paragraphs(document):
    """Return each paragraph's first sentence and end."""
    starts = [at for at, mark in enumerate(document.annotations.get("paragraph_start", ())) if mark]
    return list(pairwise([*starts, len(document.sentences)]))


def _with_paragraphs(work, document, kept, offset=0):
    """Give a work these paragraphs of a document, which starts at `offset` in its file."""
    texts = [" ".join(document.sentences[slice(*span)]) for span in kept]
    # Japanese has no spaces, and about two characters to a word.
    lengths = [len(text) // 2 if work.language == "ja" else len(text.split()) for text in texts]
    sections = np.cumsum(list(map(bool, document.annotations["section_start"])))
    runs = groupby(sections[start] for start, _ in kept)
    work.opens = [place == 0 for _, run in runs for place, _ in enumerate(run)]
    work.spans = [(start + offset, stop + offset) for start, stop in kept]
    work.ends = np.cumsum(lengths)
    return work


def _letters(text):
    """Return a text's letters alone, so that two readings of it can be compared."""
    return re.sub(r"[\W\d_]+", "", unicodedata.normalize("NFKD", text).casefold())


def _common_words(text, count):
    """Return a text's commonest words, which stand for its language."""
    return {word for word, _ in Counter(re.findall(r"\w+", text.lower())).most_common(count)}
