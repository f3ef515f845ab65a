"""The development writers' works, and backgrounds that lack some of the writers."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from common import REGISTRY, parts

import sudmad_bench as sb
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import fetch
from sudmad_bench.corpora.loading import read_documents
from sudmad_bench.corpora.manifest import read_manifest
from sudmad_decomposers.style_hmm.background import Background, learn_background

MODERN = ("article", "speech", "chapter")


class Sentence(NamedTuple):
    """A sentence, and whether it begins a paragraph."""

    text: str
    opens: bool


Passage = list[Sentence]
Work = list[Passage]


class Source(NamedTuple):
    """Writers who may meet in a problem. The `kind` of prose is "modern" or "literary"."""

    language: str
    kind: str
    name: str
    half: int


Library = dict[Source, dict[str, list[Work]]]
"""Each source's writers, with their works as lists of sections."""


def quarter_of(writer: str) -> int:
    """Return which quarter of the development writers a writer is in."""
    return zlib.crc32(writer.split()[-1].casefold().encode()) % 4


def half_of(writer: str) -> int:
    """Return a writer's half. Half h is the quarters h and h + 2."""
    return quarter_of(writer) % 2


@cache
def sources() -> Library:
    """Return the works of `development-writers`, and any further speeches by the same members.

    Those come from `standard-development`, and give some writers dozens of separate works.
    """
    found: Library = defaultdict(lambda: defaultdict(list))
    homes, seen = {}, set()
    for part in parts("development-writers"):
        kind = "modern" if part.genre in MODERN else "literary"
        name = "volumes" if part.genre == "chapter" else part.part
        for document in part.documents:
            if work := _sections(document, whole=kind == "modern"):
                source = Source(part.language, kind, name, half_of(document.author))
                homes[document.author] = own = found[source][document.author]
                own.append(work)
                seen.add(document.name)
    for part in parts("standard-development"):
        for document in (
            part.documents if (part.track, part.genre) == ("documents", "speech") else ()
        ):
            if document.name not in seen and document.author in homes:
                seen.add(document.name)
                homes[document.author] += filter(None, [_sections(document, whole=True)])
    return dict(found)


@cache
def whole_books() -> Library:
    """Return, whole, the long books of which `sources` has only ten stretches."""
    manifest = read_manifest(read_catalogue()["development-writers"].manifest)
    found: Library = defaultdict(lambda: defaultdict(list))
    for part in (p for p in manifest.problems if p.genre not in MODERN):
        for passage in part.passages:
            work, span = manifest.works[passage.work], (passage.spans[0][0], passage.spans[-1][1])
            if span[1] - span[0] > 1.3 * sum(stop - start for start, stop in passage.spans):
                file = manifest.files[work.file]
                (document,) = read_documents(REGISTRY, file.loader, fetch(file))
                source = Source(part.language, "literary", part.part, half_of(work.author))
                found[source][work.author].append(_sections(document, False, span))
    return dict(found)


def _sections(document: sb.Document, whole: bool, span: Sequence[int] = ()) -> Work:
    """Return a document, or a span of its sentences, in sections or `whole` as one."""
    first, end = span or (0, len(document.sentences))
    opens = map(bool, document.annotations.get("paragraph_start", document.sentences))
    sentences = list(map(Sentence, document.sentences, opens))
    marks = () if whole else document.annotations["section_start"][first:end]
    edges = [first, *first + np.flatnonzero(list(map(bool, marks))), end]
    return [sentences[start:stop] for start, stop in pairwise(edges) if stop - start > 3]


def learn_backgrounds(wanted: Callable[[Source, str], bool]) -> list[Background]:
    """Learn a background for each language and kind of prose, from the writers who are wanted."""
    writings: dict[tuple[str, str], dict[str, tuple]] = defaultdict(lambda: defaultdict(tuple))
    for source, writers in sources().items():
        for name in (name for name in writers if wanted(source, name)):
            writings[source.language, source.kind][name] += tuple(
                tuple(s.text for section in work for s in section[:100])
                for work in writers[name][:4]
            )
    return [
        replace(learn_background(own), language=language, kind=kind)
        for (language, kind), own in sorted(writings.items())
    ]


@cache
def backgrounds_without(*quarters: int) -> list[Background]:
    """Return the backgrounds of the writers outside these quarters."""
    return learn_backgrounds(lambda _, writer: quarter_of(writer) not in quarters)


@cache
def background_without_source(name: str) -> list[Background]:
    """Return the background of modern English without one source."""
    return learn_backgrounds(lambda s, _: s[:2] == ("en", "modern") and s.name != name)
