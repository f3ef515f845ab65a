"""Which files in a user's folder are documents, and in what order."""

import re
import unicodedata
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath

from sudmad_bench.errors import InputError


def is_stray(name: str) -> bool:
    """Whether a file is hidden, is one of Word's locks, or is what macOS leaves in an archive."""
    return name.startswith((".", "~$", "__MACOSX"))


def is_note(name: str) -> bool:
    """Whether a file is about the texts, like a README, and not one of them."""
    return PurePath(name).stem.casefold() in ("readme", "license", "licence", "source")


def is_document(file: Path | zipfile.Path) -> bool:
    """Whether a file in a folder is one of its texts. An XML file may be only a list of them."""
    from sudmad_bench.text import formats  # Plugins import this module before any file is read.

    suffix = PurePath(file.name).suffix.lower()
    if suffix not in formats.suffixes() or is_note(file.name) or file.is_dir():
        return False
    if suffix != ".xml":
        return True
    roots = "|".join(root for known in formats.registry() for root in known.xml_roots)
    with file.open("rb") as opened:
        opening = opened.read(100_000).replace(b"\0", b"")
    return bool(re.search(rf"<(?:\w+:)?(?:{roots})\b".encode(), opening))


def included_files(documents: Iterable[Path]) -> set[Path]:
    """Those of the documents that another reads as a part of itself, as LaTeX does its inputs."""
    from sudmad_bench.text import files, formats

    finders = {end: known.included for known in formats.registry() for end in known.suffixes}
    parts: dict[Path, set[Path]] = {}
    for file in documents:
        if find := finders.get(file.suffix.lower()):
            with suppress(InputError):  # The error is raised when the file itself is read.
                parts[file] = find(files.read_bytes(file).decode(errors="replace"), str(file))
    covered: set[Path] = set()
    wholes = set()
    for file in sorted(parts, key=lambda file: -len(parts[file])):  # So a cycle keeps one.
        if file.resolve() not in covered:
            wholes.add(file)
            covered |= parts[file]
    return parts.keys() - wholes


def natural_key(name: str) -> tuple[list[str | int], str]:
    """A sort key that orders numbers by value and ignores case: `ch2` before `Ch10`."""
    pieces = re.split(r"(\d+)", composed(name).casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], name


def composed(name: str) -> str:
    """The name in NFC, since macOS decomposes the accents in file names."""
    return unicodedata.normalize("NFC", name)
