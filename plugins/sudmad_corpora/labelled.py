"""Texts with an author for each sentence, such as CoAuthor's, as ready-made problems."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import sudmad_bench as sb
from sudmad_bench.text import files
from sudmad_corpora import sources

JSON_LINES = (".jsonl", ".ndjson")
_KEYS = re.compile(rb'"(sentences|authors)"\s*:\s*\[', re.IGNORECASE)


class LabelledTexts(sb.CorpusLoader):
    """JSON Lines with a text a line: its `sentences`, and the name of each one's author."""

    name = "labelled-texts"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        for file in _files(path)[:1]:
            # Without its zero bytes, UTF-16 can be searched too.
            data = files.read_bytes(file).replace(b"\0", b"")
            first = data.partition(b"{")[2].partition(b"\n")[0]
            return len({key.lower() for key in _KEYS.findall(first)}) == 2
        return False

    def load(self, paths: Sequence[Path]) -> list[sb.Corpus]:
        problems: dict[str, sb.Corpus] = {}
        spellings: dict[str, str] = {}
        found = _files(sources.only_path(paths, self.name))
        for file in found:
            for line, record in _records(file):
                where = f"Line {line} of {file}"
                split = record.get("split") or (file.stem if found[1:] else "")
                name = record.get("id", f"line-{line}")
                part = "/".join(str(each).replace("/", "-") for each in (split, name) if each != "")
                if not part or part in problems:
                    raise sb.InputError(f"{where} needs an id of its own, not '{name}'.")
                problems[part] = sb.Corpus(tuple(_passages(record, where, spellings)), part)
        return list(problems.values())


def _files(path: Path) -> list[Path]:
    entries = sources.children(path) if path.is_dir() else [path]
    return [e for e in entries if isinstance(e, Path) and e.suffix.lower() in JSON_LINES]


def _records(file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(files.decode(files.read_bytes(file), str(file)).split("\n"), 1):
        if line.strip():
            try:
                yield number, {key.casefold(): value for key, value in json.loads(line).items()}
            except (ValueError, AttributeError, RecursionError) as error:
                raise sb.InputError(
                    f"Line {number} of {file} is not a JSON object. Write one object a line."
                ) from error


def _passages(
    record: dict[str, Any], where: str, spellings: dict[str, str]
) -> Iterator[sb.Document]:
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
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
