"""The bytes and the text of a user's file."""

import logging
from pathlib import Path

from sudmad_bench.errors import InputError

MAX_FILE_BYTES = 500_000_000
"""The most that is read from one file, or unpacked from one archive."""

SUFFIXES = (
    *(".txt", ".text", ".md", ".markdown", ".docx", ".pdf"),
    *(".xml", ".tei", ".html", ".htm", ".xhtml", ".epub", ".odt"),
)
"""The files that count as documents when a folder is read."""

_log = logging.getLogger(__name__)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text without its markup. `encoding` replaces detection."""
    return extract_text(read_bytes(path), str(path), encoding)


def read_bytes(path: Path) -> bytes:
    """The file's content, or an `InputError` if it is missing, unreadable or too large."""
    try:
        check_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # A pipe has no size to check beforehand.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    check_size(len(data), str(path))
    return data


def check_size(size: int, source: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source} holds more than the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "Divide it into smaller files."
        )


def extract_text(
    data: bytes, source: str, encoding: str | None = None, errors: str = "strict"
) -> str:
    """The text of a file called `source`. Data such as CSV or JSON is returned as it stands."""
    from sudmad_bench.text.formats import extract

    found = extract(data, source, encoding, errors, prose_only=False)
    for notice in found.notices:
        _log.warning("%s: %s", source, notice)
    return found.text


def decode(data: bytes, source: str, encoding: str | None = None, errors: str = "strict") -> str:
    """Bytes as text, with line ends as they are and no byte-order mark. `source` names them."""
    from sudmad_bench.text.formats.encodings import decoded

    found = decoded(data, source, encoding, errors)
    for notice in found.notices:
        _log.warning("%s: %s", source, notice)
    return found.text
