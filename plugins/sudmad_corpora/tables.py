"""Tables with a column of authors and a column of texts."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import sudmad_bench as sb
from sudmad_bench.text import files
from sudmad_bench.text.names import composed
from sudmad_corpora import sources
from sudmad_corpora.labelled import JSON_LINES, LabelledTexts

_MAX_TITLE_LINES = 50

_Record = tuple[int, dict[str, str]]
"""A row's first line number, and its cells by folded column name."""


class _Row(NamedTuple):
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
        is_table = path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".tab", *JSON_LINES)
        return is_table and not LabelledTexts.recognises(path)

    def load(self, paths: Sequence[Path]) -> sb.Corpus:
        path = sources.only_path(paths, self.name)
        text = files.read_text(path, self.encoding)
        is_json = path.suffix.lower() in JSON_LINES
        records = self._json_records(text, path) if is_json else self._csv_records(text, path)
        documents = groupby(self._rows(records, path), lambda row: (row.author, row.document))
        return sb.Corpus(
            tuple(
                sb.Document(author, name, tuple(s for row in rows for s in row.sentences))
                for (author, name), rows in documents
            )
        )

    def _rows(self, records: Iterator[_Record], path: Path) -> Iterator[_Row]:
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
            yield _Row(
                author, normalise(document) or f"row-{number}", sentences or [normalise(text)]
            )

    def _columns(self) -> list[str]:
        return [_fold(c) for c in (self.author_column, self.text_column, self.document_column)]

    def _json_records(self, text: str, path: Path) -> Iterator[_Record]:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if not line.strip():
                continue
            try:
                cells = {_fold(key): value for key, value in json.loads(line).items()}
            except (ValueError, AttributeError, RecursionError) as error:
                raise sb.InputError(
                    f"Line {number} of {path} is not a JSON object. Write one object a line."
                ) from error
            kept = {key: cells[key] for key in self._columns() if cells.get(key) is not None}
            for key, value in kept.items():
                if isinstance(value, list | dict):
                    raise sb.InputError(f"'{key}' on line {number} of {path} must be a string.")
            yield number, {key: str(value) for key, value in kept.items()}

    def _csv_records(self, text: str, path: Path) -> Iterator[_Record]:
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
        """Read up to the line that names both columns, which also shows the delimiter."""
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
    return " ".join(composed(column).replace("_", " ").casefold().split())


def _repeats(header: list[str], cells: list[str]) -> bool:
    return all(_fold(cell) == column for cell, column in zip(cells, header, strict=False))


def _is_well_quoted(lines: io.StringIO, delimiter: str) -> bool:
    start, well_quoted = lines.tell(), False
    with suppress(csv.Error):
        well_quoted = all(True for _ in csv.reader(lines, delimiter=delimiter, strict=True))
    lines.seek(start)
    return well_quoted
