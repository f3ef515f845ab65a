"""Write the manifests of `standard`, `standard-development` and `development-writers`.

    python benchmarks/make_standard.py LABELS COPIES

LABELS holds the prepared labels that standard_sources.toml names, and COPIES a git repository at
OWNER+NAME/repo for each source. The files are also put in the data folder. A published version
never changes, so raise VERSION if a manifest's digest does.
"""

import argparse
import gzip
from collections import Counter
from itertools import accumulate, groupby
from pathlib import Path

import standard_works
from standard_drawing import Draft, TrackDrawer
from standard_problems import TRACKS, writers_corpus
from standard_works import SETTINGS, WritersWork, is_test_writer

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.manifest import Manifest, problem_texts
from sudmad_bench.support.digests import digest_bytes

VERSION = 1
BOOKS_SOURCE = {"loader": "catalogued-books", "licence": read_catalogue()["books"].licence}


def drawn(works, part):
    """Yield the name, track and draft of each problem of a part."""
    for draw in TRACKS:
        track, numbers = TrackDrawer(works, f"{part} {draw.__name__}"), Counter()
        draw(track)
        for draft in sorted(track.drafts, key=lambda d: (d.kind, d.passages[0][0].language)):
            stem = f"{draw.__name__}/{draft.kind}/{draft.passages[0][0].language}"
            numbers[stem] += 1
            yield f"{stem}-{numbers[stem]:03}", draw.__name__, draft


def real_books():
    """Yield the catalogue's `books`, whole, as `drawn` yields problems."""
    for name, book, documents, file in standard_works.catalogued_books():
        authors = {document.author for document in documents}
        works = {
            a: WritersWork("books", file, a, book.title, book.language, "book", None)
            for a in authors
        }
        starts = accumulate((len(document.sentences) for document in documents), initial=0)
        placed = list(zip(documents, starts, strict=False))
        draft = Draft(
            "collaboration" if len(authors) > 1 else "book",
            [(works[d.author], range(at, at + len(d.sentences))) for d, at in placed],
            [at for d, at in placed if any(d.annotations.get("section_start", ()))],
            paragraphs=not book.sections_are_pages,
        )
        yield f"hands/{draft.kind}/{name}", "hands", draft


def listed(problems):
    """Return the manifest of these problems, with the digest of each one's text."""
    files, works = {}, {}

    def passage(work, numbers):
        source = SETTINGS["sources"].get(work.source, BOOKS_SOURCE)
        credit = {"source": work.source, "licence": source["licence"]}
        record = work.file | credit | {"loader": source.get("loader", "prose")}
        file, _ = files.setdefault(work.file["file"], (len(files), record))
        facts = (file, work.author, work.title, work.language, work.genre)
        runs = (list(run) for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
        return works.setdefault(facts, len(works)), [(r[0][1], r[-1][1] + 1) for r in runs]

    rows = [
        {
            "part": part,
            "track": track,
            "language": draft.passages[0][0].language,
            "genre": draft.passages[0][0].genre,
            "unit": draft.unit,
            "passages": [passage(*each) for each in draft.passages],
            "samples": [passage(*each) for each in draft.samples],
            "sections": draft.sections,
            "paragraphs": draft.paragraphs,
        }
        for part, track, draft in problems
    ]
    shared = {"version": VERSION, "files": [f for _, f in files.values()], "works": list(works)}
    bare = Manifest(**shared, problems=rows)
    texts = problem_texts(bare, bare.problems, standard_works.read_file)
    digests = [{"digest": digest_bytes(text)} for text in texts]
    return Manifest(**shared, problems=[a | b for a, b in zip(rows, digests, strict=True)])


def main():
    """Write the three manifests where the catalogue expects them."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labels", type=Path)
    parser.add_argument("copies", type=Path)
    given = parser.parse_args()
    works = [
        work
        for source in SETTINGS["sources"]
        for work in standard_works.works_of(source, given.labels, given.copies)
    ]
    test = [work for work in works if is_test_writer(work.author)]
    development = [work for work in works if not is_test_writer(work.author)]
    corpora = {
        "standard-development": [*drawn(development, "development"), *real_books()],
        "development-writers": [(d.kind, "", d) for d in writers_corpus(development) if d.passages],
        "standard": list(drawn(test, "test")),
    }
    for name, problems in corpora.items():
        manifest = listed(problems)
        packed = gzip.compress(manifest.model_dump_json(exclude_defaults=True).encode(), mtime=0)
        read_catalogue()[name].manifest.write_bytes(packed)
        print(f"{name}: version {VERSION}, {len(problems):,} problems, digest {manifest.digest}")


if __name__ == "__main__":
    main()
