"""The files, folders and standard input that a command is given."""

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.support.progress import collected, stage
from sudmad_bench.text import files, formats
from sudmad_bench.text.manuscript import Manuscript, parse_manuscript
from sudmad_bench.text.names import composed, is_document, is_stray, natural_key

STANDARD_INPUT = Path("-")


def read_input(path: Path, encoding: str | None, lines: bool, sections: str = "auto") -> Manuscript:
    if path == STANDARD_INPUT:
        source, data = "Standard input", sys.stdin.buffer.read(files.MAX_FILE_BYTES + 1)
    else:
        source, data = shown_name(path), files.read_bytes(path)
    with stage("Reading the text"):  # Not sooner, or it would be drawn over what is being typed.
        return parse_manuscript(data, source, encoding, lines=lines, sections=sections)


def read_inputs(paths: Sequence[Path], encoding: str | None, lines: bool) -> list[Manuscript]:
    manuscripts = (read_input(path, encoding, lines) for path in paths)
    return collected("Reading files", manuscripts, len(paths))


def shown_name(path: Path) -> str:
    return composed(os.fsencode(path).decode(errors="replace"))


def find_documents(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The files given and the documents below the folders given, and what else is there."""
    found: dict[str, Path] = {}
    others: dict[str, Path] = {}
    for path in paths:
        documents = [path]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise.
            below = sorted(_files_below(path), key=lambda file: natural_key(file.as_posix()))
            documents = list(filter(is_document, below))
            others |= {os.path.realpath(file): file for file in below}
        if not documents:
            raise InputError(
                f"{path} holds no documents. A folder is searched for files that end in"
                f" {', '.join(formats.suffixes())}; name any others one by one."
            )
        for document in documents:
            found.setdefault(os.path.realpath(document), document)
    return list(found.values()), [file for real, file in others.items() if real not in found]


def _files_below(folder: Path) -> Iterator[Path]:
    """With the links to folders, which are not followed."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = filterfalse(is_stray, folders)
        links = (name for name in folders if Path(parent, name).is_symlink())
        yield from (Path(parent, name) for name in (*filterfalse(is_stray, names), *links))
