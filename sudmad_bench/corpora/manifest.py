"""A manifest: ready-made problems as stretches of pinned public files, with none of their text.

A problem is read once, and then kept in the cache under the digest of its text. What is found there
is checked against that digest, so it can be neither stale nor damaged.
"""

import contextlib
import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from sudmad_bench.corpora.catalogue import Download
from sudmad_bench.corpora.downloads import fetch_surviving, location
from sudmad_bench.errors import InputError
from sudmad_bench.model import STRUCTURE, Corpus, Document, Unit
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.places import cache_folder
from sudmad_bench.support.progress import stage

Reader = Callable[[str, Path], Sequence[Document]]
"""Given a loader's name and a file, it returns the file's documents."""
Excerpt = list[tuple[str, str]]
"""Sentences, each with its mark in the layer of paragraphs."""


class SourceFile(Download):
    """A pinned file, with the loader that reads it and its credit."""

    size: int
    loader: str
    source: str
    licence: str


class Work(NamedTuple):
    """A book, article or speech. `file` is a position in the manifest's files."""

    file: int
    author: str
    title: str
    language: str
    genre: str


class WorkSpans(NamedTuple):
    """Stretches of one work. Each span is a first sentence and an end, counted through its file."""

    work: int
    spans: tuple[tuple[int, int], ...]


class ListedProblem(BaseModel):
    """A problem's passages in order, and the digest of the text that they must give.

    `sections` has the sentences at which sections start, and `paragraphs` says whether those are
    shown. A candidate's `samples` stand together.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    part: str
    track: str
    language: str
    genre: str
    unit: Unit = "sentences"
    passages: tuple[WorkSpans, ...]
    samples: tuple[WorkSpans, ...] = ()
    sections: tuple[int, ...] = ()
    paragraphs: bool = True
    digest: str = ""

    def without_text(self) -> Corpus:
        """Return the problem with no documents."""
        facts = self.model_dump(include={"part", "unit", "track", "language", "genre"})
        return Corpus((), **facts)


class Manifest(BaseModel):
    """One version of a corpus of ready-made problems."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int
    files: tuple[SourceFile, ...]
    works: tuple[Work, ...]
    problems: tuple[ListedProblem, ...]

    @cached_property
    def digest(self) -> str:
        """The digest of all the problems: their names, text, structure and truth."""
        return digest([(each.part, each.unit, each.digest) for each in self.problems])

    def files_of(self, problem: ListedProblem) -> list[SourceFile]:
        """Return the files that a problem is made from."""
        numbers = {self.works[each.work].file for each in (*problem.passages, *problem.samples)}
        return [self.files[number] for number in sorted(numbers)]


def read_manifest(path: Path) -> Manifest:
    """Return the manifest in a file of gzipped JSON."""
    try:
        return Manifest.model_validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{path} is not a readable manifest. Restore the file.") from error


def cached_problem(problem: ListedProblem) -> Corpus | None:
    """Return a problem from the cache, or None if it is not there whole."""
    with contextlib.suppress(OSError):
        text = (cache_folder() / "problems" / problem.digest).read_bytes()
        if digest_bytes(text) == problem.digest:
            return _corpus(problem, text)
    return None


def read_problems(
    manifest: Manifest, problems: Sequence[ListedProblem], read: Reader
) -> tuple[dict[str, Corpus], dict[str, str]]:
    """Download and read problems. Return them by name, and why any of them cannot be had."""
    needed = {problem.part: manifest.files_of(problem) for problem in problems}
    gone = fetch_surviving({file: file.size for files in needed.values() for file in files})
    missing = {part: gone[f] for part, files in needed.items() for f in files if f in gone}
    rest, found = [problem for problem in problems if problem.part not in missing], {}
    for problem, text in zip(rest, problem_texts(manifest, rest, read), strict=True):
        if digest_bytes(text) == problem.digest:
            found[problem.part] = _corpus(problem, text)
            _keep(text, cache_folder() / "problems" / problem.digest)
        else:
            missing[problem.part] = (
                f"The files no longer give the text of version {manifest.version}."
            )
    return found, missing


def problem_texts(
    manifest: Manifest, problems: Sequence[ListedProblem], read: Reader
) -> Iterable[bytes]:
    """Return each problem's documents and samples as JSON, reading each file once."""
    by_file = defaultdict(set)
    for passage in (each for p in problems for each in (*p.passages, *p.samples)):
        by_file[manifest.files[manifest.works[passage.work].file]].add(passage)
    excerpts = {}
    with stage("Reading the texts, once", len(by_file)) as advance:
        for file, passages in by_file.items():
            try:
                whole = [row for d in read(file.loader, location(file)) for row in _excerpt(d)]
            except InputError:  # Its problems then fail their digests, and the others stand.
                whole = []
            for passage in passages:
                excerpts[passage] = [row for span in passage.spans for row in whole[slice(*span)]]
            advance(1)
    return (_text(problem, manifest.works, excerpts) for problem in problems)


def _excerpt(document: Document) -> Excerpt:
    """Return a whole document as an excerpt."""
    marks = document.annotations.get(STRUCTURE["paragraphs"], ("",) * len(document.sentences))
    return list(zip(document.sentences, marks, strict=True))


def _text(
    problem: ListedProblem, works: Sequence[Work], excerpts: Mapping[WorkSpans, Excerpt]
) -> bytes:
    """Return the JSON of a problem: the fields of each document, and those of each sample."""
    documents, start, sections = [], 0, set(problem.sections)
    for passage in problem.passages:
        work, rows, layers = works[passage.work], excerpts[passage], {}
        if problem.paragraphs:
            layers[STRUCTURE["paragraphs"]] = [mark for _, mark in rows]
        if sections:
            numbers = range(start, start + len(rows))
            layers[STRUCTURE["sections"]] = ["1" * (number in sections) for number in numbers]
        documents.append((work.author, work.title, [sentence for sentence, _ in rows], layers))
        start += len(rows)
    samples: list[object] = [
        (author, "sample", [sentence for each in own for sentence, _ in excerpts[each]], {})
        for author, own in groupby(problem.samples, lambda each: works[each.work].author)
    ]
    return json.dumps([documents, samples], ensure_ascii=False, separators=(",", ":")).encode()


def _corpus(problem: ListedProblem, text: bytes) -> Corpus:
    """Return a problem, given its JSON."""
    documents, samples = (
        tuple(
            Document(author, name, tuple(sentences), {k: tuple(v) for k, v in layers.items()})
            for author, name, sentences, layers in rows
        )
        for rows in json.loads(text)
    )
    return replace(problem.without_text(), documents=documents, samples=samples)


def _keep(text: bytes, path: Path) -> None:
    """Put a problem in the cache. If that cannot be written, it is read again the next time."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
