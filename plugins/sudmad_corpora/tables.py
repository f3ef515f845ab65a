"""Corpora with a record a line: tables of authors and texts, and texts labelled by sentence."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import sudmad_bench as sb
from sudmad_bench.text import files
from sudmad_bench.text.names import composed
from sudmad_corpora import sources

_MAX_TITLE_LINES = 50
_JSON_LINES = (".jsonl", ".ndjson")
_KEYS = re.compile(rb'"(sentences|authors)"\s*:\s*\[', re.IGNORECASE)


_Record = tuple[int, dict[str, str]]
"""A row's first line number, and its cells by folded column name."""


class _TextRow(NamedTuple):
    """One row of a table, with its text split into sentences."""

    author: str
    document: str
    sentences: list[str]


class Table(sb.CorpusLoader):
    """A CSV, TSV or JSON Lines table of author and text, with an optional document column."""

    name = "table"
    author_column: str = "author"
    """The column that names the author."""
    text_column: str = "text"
    """The column that holds the text."""
    document_column: str = "document"
    """Neighbouring rows that agree here are one document. Without it, each row is one."""
    lines: bool = False
    """Whether each line of a text is one sentence, so that none is split further."""
    encoding: str | None = None
    """The file's encoding. By default it is detected."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        is_table = path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".tab", *_JSON_LINES)
        return is_table and not LabelledTexts.recognises(path)

    def load(self, paths: Sequence[Path]) -> sb.Corpus:
        path = sources.only_path(paths, self.name)
        text = files.read_text(path, self.encoding)
        is_json = path.suffix.lower() in _JSON_LINES
        records = self._json_records(text, path) if is_json else self._csv_records(text, path)
        documents = groupby(self._rows(records, path), lambda row: (row.author, row.document))
        return sb.Corpus(
            tuple(
                sb.Document(author, name, tuple(s for row in rows for s in row.sentences))
                for (author, name), rows in documents
            )
        )

    def _rows(self, records: Iterator[_Record], path: Path) -> Iterator[_TextRow]:
        """Yield the rows, with each author spelt as on first appearance."""
        from sudmad_bench.text.sentences import normalise, split_sentences

        spellings: dict[str, str] = {}
        for number, (line, cells) in enumerate(records, 1):
            author, text, document = (cells.get(column, "") for column in self._columns())
            author = normalise(author)
            sentences = split_sentences(text, lines=self.lines)
            if not author or not text.strip():
                missing = self.text_column if author else self.author_column
                raise sb.InputError(
                    f"Line {line} of {path} has no '{missing}'. Fill it in, or delete the row."
                )
            author = spellings.setdefault(author.casefold(), author)
            yield _TextRow(
                author, normalise(document) or f"row-{number}", sentences or [normalise(text)]
            )

    def _columns(self) -> list[str]:
        """Return the folded names of the author, text and document columns."""
        return [_fold(c) for c in (self.author_column, self.text_column, self.document_column)]

    def _json_records(self, text: str, path: Path) -> Iterator[_Record]:
        """Yield the records of a JSON Lines file."""
        for number, written in sources.json_lines(io.StringIO(text, newline=None), path):
            cells = {_fold(key): value for key, value in written.items()}
            kept = {key: cells[key] for key in self._columns() if cells.get(key) is not None}
            for key, value in kept.items():
                if isinstance(value, list | dict):
                    raise sb.InputError(f"'{key}' on line {number} of {path} must be a string.")
            yield number, {key: str(value) for key, value in kept.items()}

    def _csv_records(self, text: str, path: Path) -> Iterator[_Record]:
        """Yield the records below the header, without blank rows and repeated headers."""
        csv.field_size_limit(files.MAX_FILE_BYTES)
        lines = io.StringIO(text, newline="")
        header_line, delimiter, header = self._header(lines, path)
        # A tab-separated file is often written with no quoting, so that `"` is only a character.
        quoted = delimiter != "\t" or _is_well_quoted(lines, delimiter)
        reader = csv.reader(
            lines,
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = header_line + 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise csv.Error("it has more cells than the header")
                if any(map(str.strip, cells)) and not _repeats(header, cells):
                    yield line, dict(zip(header, cells, strict=False))
                line = header_line + reader.line_num + 1
        except csv.Error as error:
            raise sb.InputError(
                f"Cannot read line {line} of {path}: {error}. Put each text in double quotes, "
                "and double any quote inside it."
            ) from error

    def _header(self, lines: io.StringIO, path: Path) -> tuple[int, str, list[str]]:
        """Read up to the header, and return its line number, its delimiter and its columns."""
        wanted = self._columns()
        for number, line in enumerate(islice(lines, _MAX_TITLE_LINES), 1):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                header = [_fold(cell) for cell in cells]
                if wanted[0] in header and wanted[1] in header:
                    if twice := [column for column in wanted if header.count(column) > 1]:
                        raise sb.InputError(f"{path} has two columns '{twice[0]}'. Rename one.")
                    while not header[-1]:
                        header.pop()
                    return number, delimiter, header
        raise sb.InputError(
            f"{path} has no header with the columns '{self.author_column}' and "
            f"'{self.text_column}'. Add one, or set `author_column` and `text_column` in "
            "corpora.toml."
        )


def _fold(column: str) -> str:
    """Return a column's name in a form that ignores case, spacing and underscores."""
    return " ".join(composed(column).replace("_", " ").casefold().split())


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Return whether a row is the header again, as in files that were joined."""
    return all(_fold(cell) == column for cell, column in zip(cells, header, strict=False))


def _is_well_quoted(lines: io.StringIO, delimiter: str) -> bool:
    """Return whether the remaining lines parse with quoting, without consuming them."""
    start, well_quoted = lines.tell(), False
    with suppress(csv.Error):
        well_quoted = all(True for _ in csv.reader(lines, delimiter=delimiter, strict=True))
    lines.seek(start)
    return well_quoted


class LabelledTexts(sb.CorpusLoader):
    """JSON Lines with a text a line: its `sentences`, and the name of each one's author."""

    name = "labelled-texts"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        for file in _json_files(path)[:1]:
            # Without its zero bytes, UTF-16 can be searched too.
            data = files.read_bytes(file).replace(b"\0", b"")
            first = data.partition(b"{")[2].partition(b"\n")[0]
            return len({key.lower() for key in _KEYS.findall(first)}) == 2
        return False

    def load(self, paths: Sequence[Path]) -> list[sb.Corpus]:
        problems: dict[str, sb.Corpus] = {}
        spellings: dict[str, str] = {}
        found = _json_files(sources.only_path(paths, self.name))
        for file in found:
            lines = files.decode(files.read_bytes(file), str(file)).split("\n")
            for line, written in sources.json_lines(lines, file):
                record = {key.casefold(): value for key, value in written.items()}
                where = f"Line {line} of {file}"
                split = record.get("split") or (file.stem if found[1:] else "")
                name = record.get("id", f"line-{line}")
                part = "/".join(str(each).replace("/", "-") for each in (split, name) if each != "")
                if not part or part in problems:
                    raise sb.InputError(f"{where} needs an id of its own, not '{name}'.")
                problems[part] = sb.Corpus(tuple(_passages(record, where, spellings)), part)
        return list(problems.values())


def _json_files(path: Path) -> list[Path]:
    """Return the JSON Lines files in a folder, or the path itself if it is one."""
    entries = sources.children(path) if path.is_dir() else [path]
    return [e for e in entries if isinstance(e, Path) and e.suffix.lower() in _JSON_LINES]


def _passages(
    record: dict[str, Any], where: str, spellings: dict[str, str]
) -> Iterator[sb.Document]:
    """Yield a text's runs by one author. `spellings` gathers each name's first spelling."""
    from sudmad_bench.text.sentences import normalise

    sentences, authors = record.get("sentences"), record.get("authors")
    if not (_is_list_of(str, sentences) and sentences and _is_list_of(str | int, authors)):
        raise sb.InputError(f'{where} needs "sentences" and "authors", each a list of strings.')
    names = [normalise(str(author)) for author in record["authors"]]
    if len(names) != len(sentences) or not all(names):
        raise sb.InputError(
            f"{where} has {len(sentences)} sentences, but {sum(map(bool, names))} authors' names."
            " Give one for each."
        )
    starts = record.get("paragraph_starts")
    if starts is not None and not (_is_list_of(int, starts) and {*starts} <= {*range(len(names))}):
        raise sb.InputError(f'{where} needs "paragraph_starts" to number sentences, from 0.')
    names = [spellings.setdefault(name.casefold(), name) for name in names]
    for author, run in groupby(range(len(names)), names.__getitem__):
        own = list(run)
        layers = {"paragraph_start": tuple("1" * (at in starts) for at in own)} if starts else {}
        yield sb.Document(
            author, str(own[0]), tuple(normalise(sentences[at]) for at in own), layers
        )


def _is_list_of(kind: Any, value: Any) -> bool:
    """Return whether a value is a list of items of this type."""
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
