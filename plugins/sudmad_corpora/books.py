"""Plain-text books as they were published, with a description of who wrote which lines."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import sudmad_bench as sb
from sudmad_corpora.sources import only_path

if TYPE_CHECKING:
    from sudmad_corpora.book_descriptions import BookDescription

CATALOGUED = Path(__file__).parent / "data" / "books.toml"


class Books(sb.CorpusLoader):
    """A TOML file that gives books, and the lines of each that each author wrote."""

    name = "books"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.suffix.lower() == ".toml"

    def load(self, paths: Sequence[Path]) -> list[sb.Corpus]:
        from sudmad_corpora.book_descriptions import read_descriptions

        description = only_path(paths, self.name)
        books = read_descriptions(description)
        return _problems(books, {name: description.parent / b.file for name, b in books.items()})


class CataloguedBooks(sb.CorpusLoader):
    """The catalogue's real collaborations and books by one author."""

    name = "catalogued-books"

    def load(self, paths: Sequence[Path]) -> list[sb.Corpus]:
        from sudmad_corpora.book_descriptions import read_descriptions

        books = read_descriptions(CATALOGUED)
        names = {book.file: name for name, book in books.items()}
        if not paths or any(path.name not in names for path in paths):
            raise sb.InputError(
                f"The loader '{self.name}' reads only the catalogue's own books. Describe yours in"
                " a TOML file, and give that as the corpus."
            )
        return _problems(books, {names[path.name]: path for path in paths})


def _problems(books: Mapping[str, "BookDescription"], files: Mapping[str, Path]) -> list[sb.Corpus]:
    """Return a ready-made problem for each book that `files` has."""
    problems = []
    for name, file in files.items():
        book, lines = books[name], _lines(file, books[name])
        read = _by_turns if book.sections_are_pages else _by_sections
        documents = tuple(read(book, lines))
        if empty := next((document for document in documents if not document.sentences), None):
            raise sb.InputError(f"{file} has no words in {empty.name}. Check the line numbers.")
        several = len({document.author for document in documents}) > 1
        dataset = "collaborations" if several else "single-author"
        problems.append(sb.Corpus(documents, part=f"{dataset}/{name}"))
    return problems


def _lines(file: Path, book: "BookDescription") -> list[str]:
    """Return a book's lines, which must be as many as its description needs."""
    from sudmad_bench.text import files

    text = files.decode(files.read_bytes(file), str(file), book.encoding)
    lines = text.removesuffix("\n").split("\n")
    if (last := book.sections[-1].last) > len(lines):
        raise sb.InputError(
            f"{file} has {len(lines):,} lines, but its description goes to line {last:,}. Lines are"
            " counted from 1, by line feeds."
        )
    return lines


def _by_sections(book: "BookDescription", lines: Sequence[str]) -> Iterator[sb.Document]:
    """Yield a document for each section, with its paragraphs marked."""
    from sudmad_bench.text.sentences import split_paragraphs

    # A section is shown to methods only where a reader would see it: after a heading or the like.
    # A handover within a chapter is not, or the structure would give the truth away.
    visible = [True] + [
        any(line.strip() for line in lines[before.last : after.first - 1])
        for before, after in pairwise(book.sections)
    ]
    for section, is_visible in zip(book.sections, visible, strict=True):
        text = "\n\n".join("\n".join(lines[first - 1 : last]) for first, last in section.lines)
        paragraphs = split_paragraphs(text)
        places = [place for paragraph in paragraphs for place in range(len(paragraph))]
        layers = {
            "section_start": tuple("1" * (is_visible and n == 0) for n in range(len(places))),
            "paragraph_start": tuple("1" * (place == 0) for place in places),
        }
        sentences = tuple(sentence for paragraph in paragraphs for sentence in paragraph)
        yield sb.Document(
            section.author, f"lines {section.first}-{section.last}", sentences, layers
        )


def _by_turns(book: "BookDescription", lines: Sequence[str]) -> Iterator[sb.Document]:
    """Yield a document for each run of pages by one author, with no structure marked."""
    from sudmad_bench.text.sentences import split_sentences

    for author, pages in groupby(book.sections, lambda section: section.author):
        spans = [span for page in pages for span in page.lines]
        text = "\n".join(line for first, last in spans for line in lines[first - 1 : last])
        yield sb.Document(
            author, f"lines {spans[0][0]}-{spans[-1][1]}", tuple(split_sentences(text))
        )
