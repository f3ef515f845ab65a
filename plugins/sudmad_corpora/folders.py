"""Corpora whose folder or file names are the authors."""

import logging
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, ClassVar, Literal

import sudmad_bench as sb
from sudmad_bench.errors import unknown_name
from sudmad_bench.text.names import composed, included_files, is_document, is_note, natural_key
from sudmad_corpora import sources
from sudmad_corpora.pan import PanClustering, PanStyleChange
from sudmad_corpora.sources import Entry
from sudmad_corpora.tables import LabelledTexts

if TYPE_CHECKING:
    from sudmad_bench.text.manuscript import Manuscript

# Plainly documents, so leaving them out in silence would change the corpus.
_UNREADABLE = (".doc", ".rtf", ".pages")
_OTHERWISE = 'If that is wrong, set the option file_names = "{}" in corpora.toml.'

_Named = tuple[str, Entry]

_log = logging.getLogger("sudmad_bench.text")


class Folders(sb.CorpusLoader):
    """Prose in `author/document.txt`, `Author_Title.txt` or `author.txt` files, also in a zip."""

    name = "folders"
    by_line: ClassVar[bool] = False

    inside: str = ""
    """The subfolder, or the folder in the archive, that holds the authors."""
    only: tuple[str, ...] = ()
    """The authors to read, spelt as they should appear. By default, all of them."""
    encoding: str | None = None
    """The encoding of the text files. By default it is detected for each."""
    errors: Literal["strict", "replace"] = "strict"
    """Whether bytes that do not fit the encoding are an error, or become U+FFFD."""
    sections: str = "auto"
    """How headings are found: auto, none, or a regular expression that finds their lines."""
    verbatim: bool = False
    """Whether to keep all of the text, with its headings, notes and labels, as one section."""
    file_names: Literal["auto", "author", "author_title"] = "auto"
    """What the name of a file outside any author's folder gives. Stylo's are `author_title`."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        others = (PanStyleChange, PanClustering, LabelledTexts)
        if cls.by_line or any(loader.recognises(path) for loader in others):
            return False
        return sources.holds(path, _files_by_author)

    def load(self, paths: Sequence[Path]) -> sb.Corpus:
        from sudmad_bench.text.account import account_of

        with sources.opened(sources.only_path(paths, self.name), self.inside) as folder:
            offered = _without_parts(_files_by_author(folder))
            by_author, notices = self._regrouped(offered)
            found = [
                (natural_key(name), natural_key(author), author, name, file)
                for author, own in self._chosen(by_author).items()
                for name, file in own
            ]
            found.sort(key=lambda document: document[:2])
            for first, second in pairwise(found):
                if first[:2] == second[:2]:
                    raise sb.InputError(
                        f"{first[-1]} and {second[-1]} look like one document twice. "
                        "Remove or rename one."
                    )
            manuscripts = [self._read(document[-1]) for document in found]
            known = {str(file) for own in offered.values() for _, file in own}
            others = [name for name, file in _files_below(folder) if str(file) not in known]
        for notice in (*notices, *account_of(manuscripts, others)):
            _log.warning("%s: %s", paths[0].name, notice)
        # With one file an author, where a file starts would tell a method the truth.
        in_chapters = len(found) > len({document[2] for document in found})
        return sb.Corpus(
            tuple(
                _document(author, name, manuscript, in_chapters)
                for (_, _, author, name, _), manuscript in zip(found, manuscripts, strict=True)
            )
        )

    def _regrouped(
        self, by_author: dict[str, list[_Named]]
    ) -> tuple[dict[str, list[_Named]], list[str]]:
        """Return the files by author, read as stylo's names if they are, and any notice."""
        named = [(author, *entry) for author, own in by_author.items() for entry in own]
        is_flat = all(
            name == author != composed(PurePath(str(file)).parent.name)
            for author, name, file in named
        )
        if not is_flat or self.file_names == "author" or not any("_" in name for name in by_author):
            return by_author, []
        works: dict[str, list[_Named]] = {}
        for stem, _, file in named:
            author, _, title = stem.partition("_")
            works.setdefault(author or stem, []).append((title or stem, file))
        if self.file_names == "author_title":
            return works, []
        if self.only and not {*map(str.casefold, self.only)} <= {*map(str.casefold, works)}:
            return by_author, []
        if 1 < len(works) < len(by_author):
            return works, [f"File names were read as Author_Title. {_OTHERWISE.format('author')}"]
        return by_author, [f"Each file was read as one author. {_OTHERWISE.format('author_title')}"]

    def _chosen(self, by_author: dict[str, list[_Named]]) -> dict[str, list[_Named]]:
        """Return the files of the authors that `only` names, or of all."""
        if not self.only:
            return by_author
        folded = {author.casefold(): own for author, own in by_author.items()}
        for author in self.only:
            if author.casefold() not in folded:
                raise unknown_name("author", author, by_author)
        return {author: folded[author.casefold()] for author in self.only}

    def _read(self, file: Entry) -> "Manuscript":
        """Return a file's sentences, sections and paragraphs."""
        from sudmad_bench.text.manuscript import parse_manuscript

        if file.name.lower().endswith(_UNREADABLE):
            raise sb.InputError(
                f"Cannot read the format of {file}. Save it as .docx or plain text."
            )
        return parse_manuscript(
            sources.content(file),
            str(file),
            self.encoding,
            lines=self.by_line,
            sections=self.sections,
            errors=self.errors,
            verbatim=self.verbatim,
        )


class Lines(Folders):
    """A sentence a line, in `author.txt` files or `author/` folders, also inside a zip."""

    name = "lines"
    by_line = True

    verbatim: bool = True
    """Whether to keep every line, as files that were prepared a sentence a line need."""


def _files_by_author(folder: Entry) -> dict[str, list[_Named]]:
    """Return each author's files, with their paths below the author's folder as names."""
    nested = {sub: own for sub in sources.subfolders(folder) if (own := list(_documents(sub)))}
    loose = [(name, file) for file in sources.children(folder) if (name := _document_name(file))]
    if len(nested) == 1 and len(loose) > 1:
        raise sb.InputError(
            f"{folder} holds texts and also one folder of texts, so its authors are unclear. "
            "Give every author a folder, or every author one file."
        )
    if len(nested) == 1 and not loose and not isinstance(folder, Path):
        # Archives usually wrap the authors in one folder.
        return _files_by_author(next(iter(nested)))
    if nested:
        return {composed(sub.name): own for sub, own in nested.items()}
    by_author: dict[str, list[_Named]] = {}
    for name, file in loose:
        by_author.setdefault(name, []).append((name, file))
    return by_author


def _without_parts(by_author: dict[str, list[_Named]]) -> dict[str, list[_Named]]:
    """Return the files by author, less those that another file inputs."""
    files = (file for own in by_author.values() for _, file in own)
    parts = set(map(str, included_files(file for file in files if isinstance(file, Path))))
    wholes = {name: [n for n in own if str(n[1]) not in parts] for name, own in by_author.items()}
    return {name: own for name, own in wholes.items() if own}


def _documents(folder: Entry) -> Iterator[_Named]:
    """Yield each document below a folder, with its path less the suffix as its name."""
    for path, file in _files_below(folder):
        if name := _document_name(file):
            yield path.removesuffix(file.name) + name, file


def _files_below(folder: Entry, prefix: str = "") -> Iterator[_Named]:
    """Yield every file below a folder, with its path from there."""
    for entry in sources.children(folder):
        if entry.is_dir():
            yield from _files_below(entry, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry


def _document_name(entry: Entry) -> str | None:
    """Return a file's name without its suffix, or None if it is not a document."""
    name = PurePath(composed(entry.name))
    is_unreadable = name.suffix.lower() in _UNREADABLE and not is_note(name.name)
    return name.stem if is_document(entry) or (is_unreadable and not entry.is_dir()) else None


def _document(author: str, name: str, manuscript: "Manuscript", structured: bool) -> sb.Document:
    """Return a manuscript as a document, with its sections and paragraphs if `structured`."""

    def starts(numbers: Sequence[int]) -> tuple[str, ...]:
        return tuple("1" if a != b else "" for a, b in pairwise([-1, *numbers]))

    layers = {
        "section_start": starts(manuscript.sections),
        "paragraph_start": starts(manuscript.paragraphs),
    }
    return sb.Document(author, name, tuple(manuscript.sentences), layers if structured else {})
