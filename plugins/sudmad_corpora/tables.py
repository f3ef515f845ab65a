"""Corpora in tables: a row for each document, for each sentence, or for each labelled text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import sudmad_bench as sb
from sudmad_bench.text.names import is_note
from sudmad_corpora import exports, sources
from sudmad_corpora.labelled import LabelledText, name_of, notify, ready_made, set_option
from sudmad_corpora.records import (
    JSON_LINES,
    PARQUET,
    SUFFIXES,
    NoHeader,
    Record,
    fold,
    read_records,
)
from sudmad_corpora.sources import Entry

_KEYS = re.compile(rb'"(sentences|authors)"\s*:\s*\[', re.IGNORECASE)
_LABEL = str | int | float | None
_DOCUMENT_COLUMNS = ("document id", "doc id", "doc")
"""Other names for the column of a document with several authors."""


class _TextRow(NamedTuple):
    """A row with an author and a text. `document` is its split and its document's name."""

    record: Record
    author: str
    text: str
    document: tuple[str, str]


class Table(sb.CorpusLoader):
    """A CSV, JSON or Parquet table of texts and authors, or a Label Studio or doccano export."""

    name = "table"
    gives_way = True

    author_column: str = "author"
    """The column that names the author, or that holds the labels or the spans."""
    text_column: str = "text"
    """The column that holds the text."""
    document_column: str = "document"
    """The column that says which rows form one document. Without it, each row is one."""
    lines: bool = False
    """Whether each line of a document by one author is a sentence, so that none is split."""
    encoding: str | None = None
    """The file's encoding. By default it is detected."""
    ready_made: bool | None = None
    """Whether each document is a problem. By default it is if any has several authors."""
    anonymous: bool | None = None
    """Whether labels hold only within a document. By default, 0 and 1 or A and B do."""
    annotator: str = ""
    """Whose spans count, in a text that several people annotated."""
    unlabelled: str | None = None
    """The author of the text outside any span. By default that text is left out."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.is_file() and path.suffix.lower() in SUFFIXES

    def load(self, paths: Sequence[Path]) -> sb.Corpus | list[sb.Corpus]:
        records = self._records(sources.only_path(paths, self.name))
        if not records:
            return []
        first, (author, text, _) = records[0], self._columns()
        is_plain = {author, text} <= first.cells.keys() and first.items(text) is None
        sentences, labels = self._lists(first)
        if is_plain:
            is_listed = sentences is not None and first.items("authors") is not None
        else:
            is_listed = "sentences" in first.cells or None not in (sentences, labels)
        if is_listed:
            has_splits = first.file != records[-1].file
            return ready_made([self._listed(r, has_splits) for r in records], self.anonymous)
        if exports.is_export(records, is_plain):
            from sudmad_corpora.spans import marked_texts

            found = exports.annotations(records, author, text)
            return ready_made(marked_texts(found, self.annotator, self.unlabelled), self.anonymous)
        rows = list(self._rows(records))
        if _are_problems(rows) if self.ready_made is None else self.ready_made:
            return ready_made(self._documents(rows), self.anonymous)
        return self._to_merge(rows)

    def _columns(self) -> list[str]:
        """Return the folded names of the author, text and document columns."""
        return [fold(c) for c in (self.author_column, self.text_column, self.document_column)]

    def _records(self, path: Path) -> list[Record]:
        """Return the records of a file, or of all the tables in a folder or a zip archive."""

        def is_header(columns: list[str]) -> bool:
            """Return whether a line of a CSV names the columns of any form of table."""
            author, text, document = wanted = self._columns()
            has = set(columns).intersection
            is_known = (
                len(has([author, text])) == 2
                or (has(["sentences"]) and has(["labels", "authors"]))
                or (has([document, *_DOCUMENT_COLUMNS]) and has([author, "label"]))
                or has(["annotation id"])
            )
            if is_known and (twice := [column for column in wanted if columns.count(column) > 1]):
                raise sb.InputError(f"{path} has two columns '{twice[0]}'. Rename one.")
            return bool(is_known)

        try:
            if not sources.is_folder(path):
                return read_records(path, self.encoding, is_header)
            with sources.opened(path) as folder:
                return [
                    r for f in _tables(folder) for r in read_records(f, self.encoding, is_header)
                ]
        except NoHeader:
            raise sb.InputError(
                f"{path} has no header with the columns '{self.author_column}' and "
                f"'{self.text_column}'. Add one, or set `author_column` and `text_column` in "
                "corpora.toml."
            ) from None

    def _rows(self, records: Sequence[Record]) -> Iterator[_TextRow]:
        """Yield the rows, with each author spelt as on first appearance."""
        from sudmad_bench.text.sentences import normalise

        spellings: dict[str, str] = {}
        author_column, text_column, document_column = self._columns()
        present = set().union(*(record.cells for record in records))
        document_column = _first_of(present, document_column, *_DOCUMENT_COLUMNS)
        if document_column in present:
            author_column = _first_of(present, author_column, "label")
            text_column = _first_of(present, text_column, "sentence")
        for record in records:
            author, text = normalise(record.text(author_column)), record.text(text_column)
            if not author or not text.strip():
                missing = text_column if author else author_column
                raise sb.InputError(f"{record} has no '{missing}'. Fill it in, or delete the row.")
            document = (str(record.cells.get("split", "")), normalise(record.text(document_column)))
            yield _TextRow(record, spellings.setdefault(author.casefold(), author), text, document)

    def _to_merge(self, rows: Sequence[_TextRow]) -> sb.Corpus:
        """Return documents by single authors, joining neighbouring rows of the same document."""
        from sudmad_bench.text.sentences import normalise, split_sentences

        column = self._columns()[2]
        named = (
            (row.author, normalise(row.record.text(column)) or f"row-{number}", row.text)
            for number, row in enumerate(rows, 1)
        )
        documents = []
        for (author, name), own in groupby(named, lambda row: row[:2]):
            texts = (
                split_sentences(text, lines=self.lines) or [normalise(text)] for *_, text in own
            )
            documents.append(sb.Document(author, name, tuple(s for text in texts for s in text)))
        return sb.Corpus(tuple(documents))

    def _documents(self, rows: Sequence[_TextRow]) -> list[LabelledText]:
        """Return each document as a text whose units are its rows, in the table's order."""
        from sudmad_bench.text.sentences import normalise

        documents = defaultdict(list)
        for row in rows:
            if not row.document[1]:
                raise sb.InputError(
                    f"{row.record} has no '{self.document_column}'. Where a document has several"
                    " authors, every row must name its document."
                )
            documents[tuple(map(str.casefold, row.document))].append(row)
        return [
            LabelledText(
                own[0].record,
                *own[0].document,
                [normalise(row.text) for row in own],
                [row.author for row in own],
            )
            for own in documents.values()
        ]

    def _lists(self, record: Record) -> tuple[list[Any] | None, list[Any] | None]:
        """Return a record's list of sentences and its list of labels, where it has them."""
        author, text, _ = self._columns()
        return record.items("sentences", text), record.items("authors", author, "labels", "label")

    def _listed(self, record: Record, has_splits: bool) -> LabelledText:
        """Return a row of sentences and labels. With `has_splits`, its file may name its split."""
        from sudmad_bench.text.sentences import normalise

        sentences, given = self._lists(record)
        if not (sentences and given and _are(str, sentences) and _are(_LABEL, given)):
            raise sb.InputError(
                f'{record} needs "sentences" and "labels" or "authors", each a list of strings.'
            )
        labels = [normalise(str(label)) for label in given if label is not None]
        if {len(given), sum(map(bool, labels))} != {len(sentences)}:
            raise sb.InputError(
                f"{record} has {len(sentences)} sentences, but {sum(map(bool, labels))} authors'"
                " names. Give one for each."
            )
        starts = record.items("paragraph starts") or []
        is_given = record.cells.get("paragraph starts") not in (None, "", "[]", [])
        if is_given and not (starts and _are(int, starts) and {*starts} <= {*range(len(labels))}):
            raise sb.InputError(f'{record} needs "paragraph_starts" to number sentences, from 0.')
        split = record.text("split") or record.file.stem * has_splits
        name = name_of(record, "id", self._columns()[2], *_DOCUMENT_COLUMNS)
        return LabelledText(record, split, name, list(map(normalise, sentences)), labels, starts)


class LabelledTexts(Table):
    """A folder or zip of JSON Lines, JSON or Parquet files, each read as `table` reads it."""

    name = "labelled-texts"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return sources.holds(path, _own_tables)


def _own_tables(folder: Entry) -> list[Entry]:
    """Return a folder's tables if they are its corpus, and not just lying beside its texts."""
    tables = _tables(folder)
    others = (PurePath(each.name) for each in sources.children(folder) if not is_note(each.name))
    if all(other.suffix.lower() in SUFFIXES for other in others):
        return tables
    for file in tables[:1]:
        # Without its zero bytes, UTF-16 can be searched too.
        first = sources.content(file).replace(b"\0", b"").partition(b"{")[2].partition(b"\n")[0]
        if len({key.lower() for key in _KEYS.findall(first)}) == 2:
            return tables
    return []


def _tables(folder: Entry) -> list[Entry]:
    """Return a folder's JSON Lines files or, failing those, its Parquet or else its JSON files."""
    entries = sources.children(folder)
    kinds = (JSON_LINES, PARQUET, (".json",))
    found = (
        [e for e in entries if e.name.lower().endswith(kind) and e.is_file()] for kind in kinds
    )
    return next(filter(None, found), [])


def _are_problems(rows: Sequence[_TextRow]) -> bool:
    """Return whether some document has several authors, and tell the user of any doubt.

    Authors may also give works of their own the same name, such as `1`. Their rows then lie apart,
    or each row is a whole work.
    """
    from sudmad_bench.text.sentences import sentence_spans

    runs = [key for key, _ in groupby((r.document, r.author) for r in rows) if key[0][1]]
    authors = Counter(document for document, _ in dict.fromkeys(runs))
    shared = [name for (_, name), count in authors.items() if count > 1]
    if not shared:
        return False
    lie_apart = all(first[0] != second[0] for first, second in pairwise(runs))
    if len(runs) == authors.total() and (
        lie_apart
        or (
            len(runs) == len(rows)
            and 2 * sum(len(sentence_spans(row.text)) > 1 for row in rows) > len(rows)
        )
    ):
        notify(
            rows[0].record,
            f"Several authors have a document '{shared[0]}', which was read as a separate work by"
            f" each. If they wrote it together, {set_option('ready_made = true')}.",
        )
        return False
    if len(shared) < len(authors):
        notify(
            rows[0].record,
            f"Some documents, such as '{shared[0]}', have several authors. So all {len(authors):,}"
            " were read as ready-made problems, including those by one author.",
        )
    return True


def _first_of(present: set[str], *columns: str) -> str:
    """Return the first of these columns that is present, or else the first."""
    return next((column for column in columns if column in present), columns[0])


def _are(kind: Any, values: list[Any]) -> bool:
    """Return whether all the values are of this type."""
    return all(isinstance(value, kind) for value in values)
