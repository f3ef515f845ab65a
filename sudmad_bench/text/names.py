"""Which files in a user's folder are documents, and in what order."""

import re
import unicodedata
import zipfile
from pathlib import Path, PurePath

from sudmad_bench.text.files import SUFFIXES

_PROSE_ROOT = re.compile(rb"<(?:\w+:)?(?:TEI|teiCorpus|html)\b")


def is_stray(name: str) -> bool:
    """A hidden file, one of Word's locks, or what macOS leaves in an archive."""
    return name.startswith((".", "~$", "__MACOSX"))


def is_note(name: str) -> bool:
    """A file about the texts, and not one of them."""
    return PurePath(name).stem.casefold() in ("readme", "license", "licence", "source")


def is_document(file: Path | zipfile.Path) -> bool:
    """Whether a file in a folder is one of its texts. An XML file may be only a list of them."""
    suffix = PurePath(file.name).suffix.lower()
    if suffix not in SUFFIXES or is_note(file.name) or file.is_dir():
        return False
    if suffix != ".xml":
        return True
    with file.open("rb") as opened:
        return bool(_PROSE_ROOT.search(opened.read(100_000).replace(b"\0", b"")))


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts numbers by value and ignores case, so that `ch2` comes before `Ch10`."""
    pieces = re.split(r"(\d+)", composed(name).casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], name


def composed(name: str) -> str:
    """macOS decomposes the accents in file names."""
    return unicodedata.normalize("NFC", name)
